"""From a file's own coordinates to lengths, and the unit that these are in."""

from dataclasses import replace
from typing import NamedTuple

from morphograph.config.settings import Reading
from morphograph.config.units import IN_METRES, PIXELS, factor, unit_named, usual_unit
from morphograph.errors import InputError
from morphograph.graph.normal import Segments


class Calibration(NamedTuple):
    """The size of a voxel along x, y[, z], and its unit. None stands for what a file leaves unsaid."""

    sizes: tuple[float | None, ...]
    unit: str | None

    @property
    def is_placeholder(self) -> bool:
        """Whether it is what writers fill in when they are told nothing."""
        return self.unit is None and set(self.sizes) == {1}


def scale_of(settings: Reading, dim: int, has_depth: bool) -> list[float]:
    """The factor for each of `dim` axes, from `voxel_size`. It may leave out z only where z does not count."""
    size = settings.voxel_size or (1.0, 1.0, 1.0)
    if len(size) == 2 and has_depth and not settings.project_xy:
        raise InputError("is 3D, but `voxel_size` has two values. Give x, y and z.")
    return [*size, min(size)][:dim]


def voxel_size_of(stated: Calibration | None, settings: Reading, dim: int) -> tuple[list[float], str | None]:
    """The size of an image's voxels and its unit: by `voxel_size`, or else by the file, or else in pixels."""
    wanted = unit_named(settings.unit)
    if settings.voxel_size:
        return scale_of(settings, dim, has_depth=dim == 3), wanted
    if stated is None or stated.is_placeholder or (wanted == PIXELS and stated.unit != PIXELS):
        return [1.0] * dim, PIXELS
    known = [size for size in stated.sizes if size]
    if len(known) < dim and not (settings.project_xy and all(stated.sizes[:2])):
        raise InputError("states the size of its voxels along some axes only. Give x, y and z as `voxel_size`.")
    sizes = [size or min(known) for size in stated.sizes]
    if stated.unit is None or stated.unit == PIXELS:
        return sizes, stated.unit or wanted
    unit = wanted or usual_unit(stated.unit, min(sizes))
    return [size * factor(stated.unit, unit) for size in sizes], unit


def in_unit(segments: Segments, settings: Reading) -> Segments:
    """Convert to `unit` from the one that the reader found. Where it found none, `unit` names the file's own."""
    found, wanted = segments.info.get("unit"), unit_named(settings.unit)
    if wanted is None or found == wanted:
        return segments
    if found is None:
        return replace(segments, info=segments.info | {"unit": wanted})
    if found not in IN_METRES or wanted not in IN_METRES:
        return segments  # whoever asked for it says what cannot be converted
    return scaled(replace(segments, info=segments.info | {"unit": wanted}), factor(found, wanted))


def scaled(segments: Segments, scale: float) -> Segments:
    """With coordinates, radii and the lengths that the reader noted all multiplied by `scale`."""
    noted = {name: length * scale for name, length in segments.info.items() if name.startswith("length_")}
    radii = None if segments.radii is None else segments.radii * scale
    return replace(segments, vertices=segments.vertices * scale, radii=radii, info=segments.info | noted)
