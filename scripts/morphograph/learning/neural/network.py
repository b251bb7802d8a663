"""What training expects of a neural classifier."""

from typing import ClassVar

from torch import Tensor, nn
from torch.nn import functional


class Network(nn.Module):
    """A classifier of clouds in `dim` dimensions. A subclass sets `learning_rate`, for Adam, and defines `forward`.

    Clouds have the shape (samples, points, 2 dim + 1): each point's position, its unit tangent, and the length that it
    stands for, which is 1 on average. A network with several `parts` is shown one in that many of the points at a time.
    """

    learning_rate: ClassVar[float]
    parts: ClassVar[int] = 1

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

    def undirected(self, clouds: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Positions, flattened projectors u u' and lengths. A projector is the same for the tangents u and -u."""
        positions, tangents, lengths = clouds.split([self.dim, self.dim, 1], dim=2)
        return positions, (tangents[..., None] * tangents[..., None, :]).flatten(2), lengths
