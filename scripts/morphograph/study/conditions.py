"""The conditions under which a cohort was measured, and whether one cohort's features mean what another's do."""

import math
from collections.abc import Iterator
from dataclasses import fields
from typing import NamedTuple

from morphograph.config.settings import DatasetSettings, Reading
from morphograph.config.units import IN_METRES, METRES, MICROMETRES, PIXELS, default_bending_scale, unit_named
from morphograph.io.sheets import Sheet, number
from morphograph.study.quality import OK

# These say how a file holds its shape, and so may differ between batches.
_OF_THE_FILE = ("channel", "mask_values", "threshold", "foreground", "objects", "crs", "layer", "crossings")
# These are judged by their outcome.
_BY_OUTCOME = ("unit", "voxel_size", "project_xy")
# Files come to these without a `unit` in the config.
_USUAL_UNITS = (None, MICROMETRES, METRES, PIXELS)


class Facts(NamedTuple):
    """What reading has shown. Each is None where it is not known, and `unit` also where it has no name."""

    dim: int | None = None
    unit: str | None = None
    pixel: float | None = None


class Conditions(NamedTuple):
    """The settings and facts that give a cohort's features their meaning."""

    kind: str
    reading: Reading
    bending_scale: float | None
    sholl_step: float | None
    facts: Facts = Facts()

    @property
    def unit(self) -> str | None:
        """A trace that names no unit is in micrometres, by SWC's convention."""
        return self.facts.unit or (MICROMETRES if self.kind == "swc" else None)

    @property
    def scale(self) -> float:
        """The bending scale in effect."""
        return self.bending_scale or default_bending_scale(self.facts.unit, self.facts.pixel)

    def having_read(self, qc: Sheet) -> "Conditions":
        """With the facts in a qc.tsv. All kept samples agree in them, or in what follows from them."""
        first = next((row for row in qc.rows if row["status"] == OK), None)
        if first is None or self.kind == "table":
            return self
        dim, unit = number(first.get("dim", "")), unit_named(first.get("unit"))
        pixel = number(first.get("pixel", "")) if self.kind == "mask" else None
        if unit is None and pixel == 1 and not self.reading.voxel_size:  # the first release did not name pixels
            unit = PIXELS
        return self._replace(facts=Facts(int(dim) if dim else None, unit, pixel))

    def expecting(self, facts: Facts) -> "Conditions":
        """Before any file is read: with these facts, except where the settings rule them out."""
        dim = 2 if self.reading.project_xy and facts.dim else facts.dim
        return self._replace(facts=facts._replace(dim=dim, unit=unit_named(self.reading.unit) or facts.unit))


def conditions_of(settings: DatasetSettings) -> Conditions:
    """Those that a config states."""
    measuring = settings.measuring
    stated = Facts(unit=unit_named(settings.reading.unit))
    return Conditions(settings.kind, settings.reading, measuring.bending_scale, measuring.sholl_step, stated)


def mismatches(earlier: Conditions, new: Conditions) -> Iterator[str]:
    """Each difference that keeps a classifier of the earlier cohort from applying to the new one."""
    if earlier.kind != new.kind:
        yield f"it is of kind {earlier.kind}, and this dataset of kind {new.kind}. Train on one of the same kind."
        return
    here = _settings_in_effect(new)
    for key, there in _settings_in_effect(earlier).items():
        if there != here[key]:
            yield _differs(key, there, here[key])
    if earlier.sholl_step and new.sholl_step and earlier.sholl_step != new.sholl_step:
        yield _differs("sholl_step", earlier.sholl_step, new.sholl_step)
    yield from _dimension_mismatches(earlier, new)
    yield from _scale_mismatches(earlier, new)


def _settings_in_effect(conditions: Conditions) -> dict[str, object]:
    """The reading settings that shape a graph, with one spelling for each meaning."""
    reading, kind = conditions.reading, conditions.kind
    shaping = [member.name for member in fields(Reading) if member.name not in (*_OF_THE_FILE, *_BY_OUTCOME)]
    return {key: getattr(reading, key) for key in shaping} | {
        "components": "join" if reading.joins_pieces(kind) else "largest",
        "neurites": reading.neurites and sorted(set(reading.neurites), key=str),
        # Only masks are smoothed by default.
        "smoothing": reading.smoothing if kind == "mask" else reading.smoothing or None,
    }


def _dimension_mismatches(earlier: Conditions, new: Conditions) -> Iterator[str]:
    if earlier.reading.project_xy and not new.reading.project_xy:
        yield _differs("project_xy", True, False)
    elif new.reading.project_xy and earlier.facts.dim == 3:
        yield _differs("project_xy", False, True)
    elif earlier.facts.dim and new.facts.dim and earlier.facts.dim != new.facts.dim:
        where = "here" if earlier.facts.dim == 2 else "for both"
        yield f"its samples are {earlier.facts.dim}D, and these are {new.facts.dim}D. Set `project_xy: true` {where}."


def _scale_mismatches(earlier: Conditions, new: Conditions) -> Iterator[str]:
    are_calibrated = earlier.facts.unit in IN_METRES and new.facts.unit in IN_METRES
    if unit_named(earlier.reading.unit) not in _USUAL_UNITS and not new.reading.unit:
        yield _differs("unit", earlier.reading.unit, None)
    elif earlier.reading.voxel_size != new.reading.voxel_size and not are_calibrated:
        difference = _differs("voxel_size", earlier.reading.voxel_size, new.reading.voxel_size)
        yield f"{difference} It may differ only where both cohorts name their `unit`."
    elif earlier.unit != new.unit:
        there, here = (one.unit or "an unnamed unit" for one in (earlier, new))
        yield f"its lengths are in {there}, and these are in {here}. Bring both to one `unit`."
    elif not math.isclose(earlier.scale, new.scale):
        yield _differs("bending_scale", earlier.scale, new.scale)


def _differs(key: str, there: object, here: object) -> str:
    remedy = "Remove it here." if there is None else f"Set `{key}: {_written(there)}` here."
    return f"`{key}` was {_written(there)} there, and is {_written(here)} here. {remedy}"


def _written(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_written, value))}]"
    return "not set" if value is None else f"{value:g}" if isinstance(value, float) else str(value).lower()
