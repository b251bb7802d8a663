"""From a file's own coordinates to lengths."""

from morphograph.config.settings import Reading
from morphograph.errors import InputError


def scale_of(settings: Reading, dim: int, has_depth: bool) -> list[float]:
    """The factor for each of `dim` axes, from `voxel_size`. It may leave out z only where z does not count."""
    size = settings.voxel_size or (1.0, 1.0, 1.0)
    if len(size) == 2 and has_depth and not settings.project_xy:
        raise InputError("is 3D, but `voxel_size` has two values. Give x, y and z.")
    return [*size, 1.0][:dim]
