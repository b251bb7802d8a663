"""MorphoGNN: densely connected EdgeConv layers on a point cloud, with a triplet loss on its embedding."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from morphograph.learning.neural.network import Network

# Of each EdgeConv layer. With a quarter of the points at a time, a quarter of the authors' neighbours reach as far.
NEIGHBOURS = (2, 4, 8, 16)
# All widths are an eighth of the authors'.
WIDTHS = (4, 8, 16, 32)
POOLED_WIDTH = 128
HIDDEN_WIDTH = 64
EMBEDDING_WIDTH = 32
LEAK = 0.2
DROPOUT = 0.5
TRIPLET_MARGIN = 0.5
# The square root has no gradient at 0.
LEAST_SQUARED_DISTANCE = 1e-8


class MorphoGNN(Network):
    """Reads each point's direction and length beside its position.

    The authors give positions alone, of thousands of points. Among a few dozen, neighbours seldom share a branch.
    """

    learning_rate = 3e-3
    parts = 4

    def __init__(self, dim: int, classes: int) -> None:
        super().__init__(dim, classes)
        self.layers = nn.ModuleList()
        inputs = dim + dim * dim + 1
        for width, neighbours in zip(WIDTHS, NEIGHBOURS, strict=True):
            self.layers.append(EdgeConv(inputs, width, neighbours))
            inputs += width  # Each layer sees the points and the output of every layer before it.
        self.widen = _dense(sum(WIDTHS), POOLED_WIDTH)
        self.narrow = nn.Sequential(
            _dense(2 * POOLED_WIDTH, HIDDEN_WIDTH), nn.Dropout(DROPOUT), _dense(HIDDEN_WIDTH, EMBEDDING_WIDTH)
        )
        self.head = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(EMBEDDING_WIDTH, classes))

    def embed(self, clouds: Tensor) -> Tensor:
        """One vector for each cloud, from the maximum and the mean of its points' learnt channels."""
        channels = torch.cat(self.undirected(clouds), dim=2)
        for layer in self.layers:
            channels = torch.cat([channels, layer(channels)], dim=2)
        learnt = channels[..., -sum(WIDTHS) :]
        wide = self.widen(learnt.flatten(0, 1)).unflatten(0, clouds.shape[:2])
        return self.narrow(torch.cat([wide.max(dim=1).values, wide.mean(dim=1)], dim=1))

    def forward(self, clouds: Tensor) -> Tensor:
        """Logits, linear in the embedding."""
        return self.head(self.embed(clouds))

    def loss(self, clouds: Tensor, labels: Tensor, class_weights: Tensor) -> Tensor:
        """Cross-entropy plus the triplet loss of the embedding."""
        embedding = self.embed(clouds)
        cross_entropy = functional.cross_entropy(self.head(embedding), labels, weight=class_weights)
        return cross_entropy + batch_hard_triplets(embedding, labels)


class EdgeConv(nn.Module):
    """max_j of A (x_j - x_i) + B x_i, over the points j nearest to i.

    That is max_j A x_j + (B - A) x_i, so the maps are applied to each point and not to each edge.
    """

    def __init__(self, inputs: int, outputs: int, neighbours: int) -> None:
        super().__init__()
        self.neighbours = neighbours
        self.linear = nn.Linear(inputs, 2 * outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, channels: Tensor) -> Tensor:
        """From (samples, points, inputs) to (samples, points, outputs)."""
        a_x, b_x = self.linear(channels).flatten(0, 1).chunk(2, dim=1)
        # embedding_bag takes the maximum over rows without gathering them first.
        strongest = functional.embedding_bag(self._nearest(channels), a_x.contiguous(), mode="max")
        edges = strongest + (b_x - a_x)
        return functional.leaky_relu(self.norm(edges), LEAK).unflatten(0, channels.shape[:2])

    def _nearest(self, channels: Tensor) -> Tensor:
        """Each point's neighbours in its own cloud, with the points of all clouds numbered in one sequence."""
        n_clouds, n_points, _ = channels.shape
        with torch.no_grad():
            distances = torch.cdist(channels, channels)
        within_cloud = distances.topk(min(self.neighbours, n_points), largest=False, sorted=False).indices
        first_points = n_points * torch.arange(n_clouds, device=channels.device)
        return (within_cloud + first_points[:, None, None]).flatten(0, 1)


def batch_hard_triplets(embedding: Tensor, labels: Tensor) -> Tensor:
    """The mean of max(0, distance to the farthest alike - distance to the nearest unlike + margin)."""
    unit = functional.normalize(embedding, dim=1)
    # Between unit vectors, |a - b|^2 = 2 - 2 a.b
    distances = (2 - 2 * unit @ unit.T).clamp_min(LEAST_SQUARED_DISTANCE).sqrt()
    alike = labels[:, None] == labels
    farthest_alike = distances.masked_fill(~alike, 0).amax(dim=1)
    nearest_unlike = distances.masked_fill(alike, torch.inf).amin(dim=1)
    return functional.relu(farthest_alike - nearest_unlike + TRIPLET_MARGIN).mean()


def _dense(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.LeakyReLU(LEAK))
