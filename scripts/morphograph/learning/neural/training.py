"""Training for a fixed number of epochs. The test samples are seen once, by the last epoch's network."""

import math

import numpy as np
import torch
from torch import Tensor

from morphograph.arrays import Array
from morphograph.config.catalogue import MODELS, load
from morphograph.learning.neural.network import Network
from morphograph.learning.neural.views import Views

# Batches grow with the cohort, between these sizes: a small cohort needs the steps, and a large one only pays for them.
SMALL_BATCH, LARGE_BATCH = 16, 64
BATCHES_PER_EPOCH = 32
# Training samples from which batch normalisation's statistics are measured at the end.
NORMALISING_SAMPLES = 512


def fit_predict(
    model: str, train: Array, labels: Array, test: Array, epochs: int, seed: int, threads: int = 1
) -> Array:
    """Class probabilities for `test`. Both hold clouds as `framed_cloud` makes them, and labels count from 0."""
    torch.set_num_threads(threads)
    torch.manual_seed(seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    dim = train.shape[2] // 2
    units = _units(train, dim)
    seen = torch.tensor(train / units, dtype=torch.float32, device=device)
    unseen = torch.tensor(test / units, dtype=torch.float32, device=device)

    network = load(MODELS[model].target)(dim, int(labels.max()) + 1).to(device)
    views = Views(seen, network.parts)
    _train(network, views, seen, torch.tensor(labels, device=device), epochs)
    network.eval()
    with torch.no_grad():
        logits = torch.cat([_mean_logits(network, views, batch) for batch in unseen.split(LARGE_BATCH)])
    # In single precision, confident predictions would all round to 1.
    return logits.cpu().double().softmax(dim=1).numpy()


def _units(train: Array, dim: int) -> Array:
    """What each column is divided by. One scale serves the whole fold, so that size remains something to learn from."""
    position_sd = train[..., :dim].std()
    mean_length = train[..., -1].mean()
    return np.concatenate([np.full(dim, position_sd), np.ones(dim), [mean_length]])


def _train(network: Network, views: Views, clouds: Tensor, labels: Tensor, epochs: int) -> None:
    class_weights = 1 / torch.bincount(labels).clamp_min(1)
    batch_size = int(np.clip(len(clouds) // BATCHES_PER_EPOCH, SMALL_BATCH, LARGE_BATCH))
    optimiser = torch.optim.Adam(network.parameters(), network.learning_rate, fused=True)
    # The rate falls to nothing, so that the last epoch is as good as any and none has to be picked.
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
    for _ in range(epochs):
        for batch in _batches(torch.randperm(len(clouds)), batch_size):
            optimiser.zero_grad()
            network.loss(views.drawn(clouds[batch]), labels[batch], class_weights).backward()
            optimiser.step()
        schedule.step()
    # Running statistics lag behind the weights when there are few batches, so they are measured afresh.
    chosen = torch.randperm(len(clouds))[:NORMALISING_SAMPLES]
    torch.optim.swa_utils.update_bn(_batches(views.drawn(clouds[chosen]), batch_size), network)


def _mean_logits(network: Network, views: Views, clouds: Tensor) -> Tensor:
    return torch.stack([network(view) for view in views.every(clouds)]).mean(dim=0)


def _batches(rows: Tensor, size: int) -> tuple[Tensor, ...]:
    """Nearly equal batches, since batch normalisation fails on a last batch of one."""
    return rows.tensor_split(math.ceil(len(rows) / size))
