"""Training for a fixed number of epochs. The test samples are seen once, by the last epoch's network."""

import numpy as np
import torch
from torch.nn import functional

from morphograph.arrays import Array
from morphograph.learning.neural.morphognn import MorphoGNN
from morphograph.learning.neural.svarm import SVarM

# model -> (network, Adam's learning rate)
NETWORKS: dict[str, tuple[type[torch.nn.Module], float]] = {"morphognn": (MorphoGNN, 1e-3), "svarm": (SVarM, 1e-2)}
BATCH = 16


def fit_predict(
    model: str, train: Array, labels: Array, test: Array, epochs: int, seed: int, threads: int = 1
) -> Array:
    """Class probabilities for `test`. Both hold the rows of `features.clouds.cloud`, and labels count from 0."""
    torch.set_num_threads(threads)
    torch.manual_seed(seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    dim = train.shape[2] // 2
    # One scale for the whole training fold, so that size remains something to learn from.
    scale = np.array([train[..., :dim].std()] * dim + [1] * dim + [train[..., -1].sum(axis=1).mean()])
    clouds, unseen = (torch.tensor(values / scale, dtype=torch.float32, device=device) for values in (train, test))
    targets = torch.tensor(labels, device=device)
    counts = torch.bincount(targets).clamp_min(1)
    make, rate = NETWORKS[model]
    network = make(dim, len(counts)).to(device)
    optimiser = torch.optim.Adam(network.parameters(), rate)
    for _ in range(epochs):
        # Nearly equal batches, since batch normalisation fails on a last batch of one.
        for batch in torch.randperm(len(clouds)).tensor_split(-(-len(clouds) // BATCH)):
            logits, extra = network(clouds[batch], targets[batch])
            optimiser.zero_grad()
            (functional.cross_entropy(logits, targets[batch], weight=1 / counts) + extra).backward()
            optimiser.step()
    with torch.no_grad():
        # Running statistics lag behind the weights when there are few batches, so they are measured afresh.
        torch.optim.swa_utils.update_bn(
            clouds[torch.randperm(len(clouds))[:512]].tensor_split(-(-min(len(clouds), 512) // BATCH)), network
        )
        network.eval()
        return torch.cat([network(part)[0].softmax(dim=1) for part in unseen.split(BATCH)]).cpu().numpy()
