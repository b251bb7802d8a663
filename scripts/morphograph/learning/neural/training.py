"""Training for a fixed number of epochs. The test samples are seen once, by the last epoch's network."""

import math

import numpy as np
import torch
from torch import Tensor

from morphograph.arrays import Array
from morphograph.config.catalogue import MODELS, load
from morphograph.learning.neural.network import Network

BATCH = 16
# Training samples from which batch normalisation's statistics are measured at the end.
NORMALISING_SAMPLES = 512


def fit_predict(
    model: str, train: Array, labels: Array, test: Array, epochs: int, seed: int, threads: int = 1
) -> Array:
    """Class probabilities for `test`. Both hold clouds as a `Network` takes them, and labels count from 0."""
    torch.set_num_threads(threads)
    torch.manual_seed(seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    dim = train.shape[2] // 2
    units = _units(train, dim)
    seen = torch.tensor(train / units, dtype=torch.float32, device=device)
    unseen = torch.tensor(test / units, dtype=torch.float32, device=device)

    network = load(MODELS[model].target)(dim, int(labels.max()) + 1).to(device)
    _train(network, seen, torch.tensor(labels, device=device), epochs)
    network.eval()
    with torch.no_grad():
        logits = torch.cat([network(batch) for batch in unseen.split(BATCH)])
    # In single precision, confident predictions would all round to 1.
    return logits.cpu().double().softmax(dim=1).numpy()


def _units(train: Array, dim: int) -> Array:
    """What each column is divided by. One scale serves the whole fold, so that size remains something to learn from."""
    position_sd = train[..., :dim].std()
    mean_total_length = train[..., -1].sum(axis=1).mean()
    return np.concatenate([np.full(dim, position_sd), np.ones(dim), [mean_total_length]])


def _train(network: Network, clouds: Tensor, labels: Tensor, epochs: int) -> None:
    class_weights = 1 / torch.bincount(labels).clamp_min(1)
    optimiser = torch.optim.Adam(network.parameters(), network.learning_rate)
    for _ in range(epochs):
        for batch in _batches(torch.randperm(len(clouds))):
            optimiser.zero_grad()
            network.loss(clouds[batch], labels[batch], class_weights).backward()
            optimiser.step()
    # Running statistics lag behind the weights when there are few batches, so they are measured afresh.
    chosen = torch.randperm(len(clouds))[:NORMALISING_SAMPLES]
    torch.optim.swa_utils.update_bn(_batches(clouds[chosen]), network)


def _batches(rows: Tensor) -> tuple[Tensor, ...]:
    """Nearly equal batches, since batch normalisation fails on a last batch of one."""
    return rows.tensor_split(math.ceil(len(rows) / BATCH))
