"""MorphoGNN: densely connected EdgeConv layers on a point cloud, with a triplet loss on its embedding."""

import torch
from torch import Tensor, nn
from torch.nn import functional

NEIGHBOURS, WIDTHS, MARGIN = (8, 16, 32, 64), (32, 64, 128, 256), 0.5


class EdgeConv(nn.Module):
    """max_j of a linear map of (x_j - x_i, x_i). The map is applied per point, before the maximum, not per edge."""

    def __init__(self, inputs: int, outputs: int, neighbours: int) -> None:
        super().__init__()
        self.neighbours = neighbours
        self.linear = nn.Linear(inputs, 2 * outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        other, own = self.linear(x).chunk(2, dim=2)
        with torch.no_grad():
            near = torch.cdist(x, x).topk(min(self.neighbours, x.shape[1]), largest=False, sorted=False).indices
            near = (near + x.shape[1] * torch.arange(len(x), device=x.device)[:, None, None]).flatten(0, 1)
        strongest = functional.embedding_bag(near, other.flatten(0, 1).contiguous(), mode="max")
        edges = strongest + (own - other).flatten(0, 1)
        return functional.leaky_relu(self.norm(edges), 0.2).unflatten(0, x.shape[:2])


def _dense(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.LeakyReLU(0.2)]


class MorphoGNN(nn.Module):
    def __init__(self, dim: int, classes: int) -> None:
        super().__init__()
        self.dim = dim
        self.layers = nn.ModuleList(
            EdgeConv(dim + sum(WIDTHS[:k]), WIDTHS[k], NEIGHBOURS[k]) for k in range(len(WIDTHS))
        )
        self.widen = nn.Sequential(*_dense(sum(WIDTHS), 1024))
        self.embed = nn.Sequential(*_dense(2048, 512), nn.Dropout(0.5), *_dense(512, 256))
        self.head = nn.Sequential(nn.Dropout(0.5), nn.Linear(256, classes))

    def forward(self, clouds: Tensor, labels: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Logits, and the loss beyond cross-entropy."""
        x = clouds[..., : self.dim]
        for layer in self.layers:
            x = torch.cat([x, layer(x)], dim=2)
        wide = self.widen(x[..., self.dim :].flatten(0, 1)).unflatten(0, x.shape[:2])
        embedding = self.embed(torch.cat([wide.max(dim=1).values, wide.mean(dim=1)], dim=1))
        return self.head(embedding), embedding.new_zeros(()) if labels is None else batch_hard_triplets(
            embedding, labels
        )


def batch_hard_triplets(embedding: Tensor, labels: Tensor) -> Tensor:
    unit = functional.normalize(embedding, dim=1)
    distances = (2 - 2 * unit @ unit.T).clamp_min(1e-8).sqrt()
    same = labels[:, None] == labels
    farthest_alike, nearest_other = (distances * same).amax(dim=1), distances.masked_fill(same, 1e3).amin(dim=1)
    return functional.relu(farthest_alike - nearest_other + MARGIN).mean()
