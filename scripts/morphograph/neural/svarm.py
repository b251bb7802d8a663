"""SVarM: a linear classifier of varifolds, whose test function is a small network."""

import torch
from torch import Tensor, nn

WIDTH = 64


class SVarM(nn.Module):
    def __init__(self, dim: int, classes: int) -> None:
        super().__init__()
        self.dim = dim
        self.test_function = nn.Sequential(
            nn.Linear(dim + dim * dim, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, classes)
        )
        self.bias = nn.Parameter(torch.zeros(classes))

    def forward(self, clouds: Tensor, labels: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Logits, and the loss beyond cross-entropy."""
        positions, tangents, lengths = clouds.split([self.dim, self.dim, 1], dim=2)
        # The projector u u' is the same for u and -u, so h is even in the tangent.
        projectors = (tangents[..., None] * tangents[..., None, :]).flatten(2)
        values = self.test_function(torch.cat([positions, projectors], dim=2))
        return (lengths * values).sum(dim=1) + self.bias, values.new_zeros(())
