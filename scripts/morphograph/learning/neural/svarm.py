"""SVarM: a linear classifier of varifolds, whose test function is a small network."""

import torch
from torch import Tensor, nn

from morphograph.learning.neural.network import Network

WIDTH = 32


class SVarM(Network):
    """logits = sum over the points of length x h(position, tangent), plus a bias."""

    learning_rate = 1e-2

    def __init__(self, dim: int, classes: int) -> None:
        super().__init__(dim, classes)
        self.hidden = nn.Sequential(
            nn.Linear(dim + dim * dim, WIDTH), nn.ReLU(inplace=True), nn.Linear(WIDTH, WIDTH), nn.ReLU(inplace=True)
        )
        # The test function's last layer is affine, so it can follow the sum. Sums differ little between samples,
        # and normalising them there makes training converge without changing what the model can express.
        self.last = nn.Sequential(nn.BatchNorm1d(WIDTH), nn.Linear(WIDTH, classes))

    def forward(self, clouds: Tensor) -> Tensor:
        """Integrate the test function over each cloud."""
        positions, projectors, lengths = self.undirected(clouds)
        points = torch.cat([positions, projectors], dim=2).flatten(0, 1)
        values = self.hidden(points).unflatten(0, clouds.shape[:2])
        return self.last((lengths * values).mean(dim=1))
