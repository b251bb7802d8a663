"""SVarM: a linear classifier of varifolds, whose test function is a small network."""

import torch
from torch import Tensor, nn

from morphograph.learning.neural.network import Network

WIDTH = 64


class SVarM(Network):
    """logits = sum over the points of length x h(position, tangent), plus a bias."""

    learning_rate = 1e-2

    def __init__(self, dim: int, classes: int) -> None:
        super().__init__(dim, classes)
        self.hidden = nn.Sequential(nn.Linear(dim + dim * dim, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU())
        # The test function's last layer is affine, so it can follow the sum. Sums differ little between samples,
        # and normalising them there makes training converge without changing what the model can express.
        self.last = nn.Sequential(nn.BatchNorm1d(WIDTH), nn.Linear(WIDTH, classes))

    def forward(self, clouds: Tensor) -> Tensor:
        """Integrate the test function over each cloud."""
        positions, tangents, lengths = clouds.split([self.dim, self.dim, 1], dim=2)
        # The projector u u' is the same for u and -u, so the test function is even in the tangent.
        projectors = (tangents[..., None] * tangents[..., None, :]).flatten(2)
        values = self.hidden(torch.cat([positions, projectors], dim=2))
        return self.last((lengths * values).sum(dim=1))
