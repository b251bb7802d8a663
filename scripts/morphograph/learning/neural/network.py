"""What training expects of a neural classifier."""

from typing import ClassVar

from torch import Tensor, nn
from torch.nn import functional


class Network(nn.Module):
    """A classifier of clouds in `dim` dimensions. A subclass sets `learning_rate`, for Adam, and defines `forward`.

    Clouds have the shape (samples, points, 2 dim + 1): each point's position, its unit tangent, and the length that it
    stands for.
    """

    learning_rate: ClassVar[float]

    def __init__(self, dim: int, classes: int) -> None:
        super().__init__()
        self.dim = dim
        self.classes = classes

    def forward(self, clouds: Tensor) -> Tensor:
        """Logits, of shape (samples, classes)."""
        raise NotImplementedError

    def loss(self, clouds: Tensor, labels: Tensor, class_weights: Tensor) -> Tensor:
        """What training minimises: the weighted cross-entropy, unless a subclass says otherwise."""
        return functional.cross_entropy(self(clouds), labels, weight=class_weights)
