"""Graphs that were read well, but cannot go on with the others."""

from collections import Counter, defaultdict

from morphograph.config.catalogue import REDUCTION_METHODS
from morphograph.config.settings import Reduce
from morphograph.config.units import IN_METRES, PIXELS, default_bending_scale, unit_named
from morphograph.errors import InputError, listing
from morphograph.study.exclusions import Record


def check_graphs(records: list[Record], reduce: Reduce | None) -> list[Record]:
    """The records, with graphs of the rarer dimension excluded, and those too large to reduce.

    A sample goes from all levels or from none, so that the levels stay comparable.
    """
    dimensions = Counter(record.facts["dim"] for record in records if not record.reason)
    usual = max(dimensions, key=lambda dim: (dimensions[dim], dim), default=None)
    max_edges = REDUCTION_METHODS[reduce.method].max_edges if reduce else None
    return [
        record if record.reason else record._replace(reason=_reason(record, usual, max_edges)) for record in records
    ]


def _reason(record: Record, usual: int | None, max_edges: int | None) -> str:
    dim, edges = record.facts["dim"], record.facts["n_edges"]
    if dim != usual:
        return (
            f"is {dim}D in a {usual}D cohort, and their features cannot be compared. Set `project_xy: true` to use all "
            "in 2D."
        )
    if max_edges and edges > max_edges:
        return (
            f"has {edges:,} edges to reduce, and the limit is {max_edges:,}. Set `prune_spurs`, or `method: prune` "
            "under `reduce`."
        )
    return ""


def check_units(records: list[Record], unit: str | None, has_bending_scale: bool) -> None:
    """Stop unless all graphs are in one unit, which is `unit` if that is set, and are measured at one scale."""
    read, wanted = [record for record in records if not record.reason], unit_named(unit)
    samples = defaultdict(list)
    for record in sorted(read, key=lambda record: record.sample):
        samples[record.facts.get("unit")].append(record.sample)
    if len({*samples, *filter(None, [wanted])}) > 1:
        found = "; ".join(f"{name or 'an unnamed unit'} ({listing(names, 3)})" for name, names in samples.items())
        needed = f"`unit` is {wanted}" if wanted else "a cohort needs one unit"
        raise InputError(f"{needed}, but lengths are in {found}. {unit_remedy({*samples, wanted})}")
    scales = {default_bending_scale(record.facts.get("unit"), record.facts.get("pixel")) for record in read}
    if len(scales) > 1 and not has_bending_scale:
        finest, coarsest = (pick(read, key=lambda record: record.facts["pixel"]) for pick in (min, max))
        raise InputError(
            f"the pixels of {finest.sample} ({finest.facts['pixel']:g}) and {coarsest.sample} "
            f"({coarsest.facts['pixel']:g}) are far apart in size. Check their units; if they are right, set "
            "`bending_scale`, since no default suits both."
        )


def unit_remedy(units: set[str | None]) -> str:
    """What to do about a mix of these units."""
    if PIXELS not in units:
        return "Set `unit`: it converts the units that files state, and names that of the rest."
    if units.isdisjoint(IN_METRES):
        return "Give every sample a `voxel_size`, or none."
    return (
        "Pixels cannot be converted. Set `unit` to a length, and give each uncalibrated image a `voxel_size` in the "
        "sheet or the config. Or measure all images in pixels, with `unit: px`."
    )
