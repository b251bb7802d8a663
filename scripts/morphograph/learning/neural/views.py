"""What a network is shown of a cloud: one of its parts, in one of the poses that its frame leaves open."""

from collections.abc import Iterator
from itertools import product

import torch
from torch import Tensor


def symmetries(dim: int) -> Tensor:
    """The eight matrices that take a framed cloud's rows from one pose to another.

    Any axis may be reversed. The fourfold axes of 2D may also be swapped, whereas the principal axes of 3D are ordered.
    """
    turns = [torch.diag(torch.tensor(signs)) for signs in product((1.0, -1.0), repeat=dim)]
    if dim == 2:
        turns += [turn.flip(0) for turn in turns]
    return torch.stack([torch.block_diag(turn, turn, torch.ones(1, 1)) for turn in turns])


class Views:
    """The views of clouds shaped like `clouds`, each with one in `parts` of the points."""

    def __init__(self, clouds: Tensor, parts: int) -> None:
        _, n_points, n_columns = clouds.shape
        self.poses = symmetries(n_columns // 2).to(clouds)
        self.parts = torch.randperm(n_points).tensor_split(parts)

    def drawn(self, clouds: Tensor) -> Tensor:
        """A fresh random view of each cloud, to train on."""
        n_clouds, n_points, _ = clouds.shape
        if len(self.parts) > 1:
            chosen = torch.rand(n_clouds, n_points).topk(len(self.parts[0]), sorted=False).indices
            clouds = clouds[torch.arange(n_clouds)[:, None], chosen]
        return clouds @ self.poses[torch.randint(len(self.poses), (n_clouds,))]

    def every(self, clouds: Tensor) -> Iterator[Tensor]:
        """Each part in each pose. A mean over them uses all points and is the same however a sample lay."""
        for part, pose in product(self.parts, self.poses):
            yield clouds[:, part] @ pose
