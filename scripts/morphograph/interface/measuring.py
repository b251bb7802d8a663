"""Many samples to tables: features, Sholl curves and branches."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.config.catalogue import FEATURE_SETS, load
from morphograph.config.settings import Reading
from morphograph.errors import InputError
from morphograph.features import Features, branches, check_feature_set, level_without_axon, measure
from morphograph.features.axon import has_axon_and_more, without_axon
from morphograph.features.sholl import choose_step, sholl_crossings
from morphograph.features.sholl_curves import ShollCurves, collect_curves, curve_summaries, curve_table
from morphograph.features.survey import survey
from morphograph.features.table import feature_table
from morphograph.graph.shape import ShapeGraph
from morphograph.interface.notes import Notes, with_notes
from morphograph.interface.notices import with_warnings
from morphograph.interface.reading import ReadCohort, bare, read_cohort, samples_for
from morphograph.interface.sources import Sources
from morphograph.interface.working import cores_to_use, mapped
from morphograph.io.tables import DIGITS, labelled, stack
from morphograph.plan.measuring import SETS_WITH_SHOLL
from morphograph.study.members import Member

UNNAMED_UNIT = "unnamed"


@with_warnings
def measure_all(
    sources: Sources,
    feature_set: str = "extended",
    *,
    kind: str | None = None,
    bending_scale: float | None = None,
    sholl_step: float | None = None,
    cores: int | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Measure a cohort, and give the table that the workflow would.

    Its rules hold here too, and warnings say where they applied. A file that cannot be read is left out, and so is a
    2D sample among 3D ones or the reverse. Where many cells lack a traced axon, all are measured without theirs. So
    measure the samples that you will compare in one call.

    Parameters
    ----------
    sources
        A folder, a pattern such as "cells/*.swc", a list of files or graphs, a dict of them by name, or a sample sheet
        with `sample` and `path`, as a DataFrame or a file. A sheet may give each row a `voxel_size`. Files in a list
        are named without their ending, and graphs by their place in it.
    feature_set
        The name of a set, such as "extended" or "invariant". docs/features.md defines them all.
    kind
        "swc", "mask" or "network"; by default what the files' endings say.
    bending_scale
        The length over which corners are spread, as for `measure`.
    sholl_step
        The distance between the radii of Sholl curves. By default a round number that suits the cohort.
    cores
        The most processes to use; by default one for each core. Short work stays in this one.
    **settings
        Reading settings, such as `voxel_size`, `unit` or `neurites`, as for `read_graph`. For masks also
        `objects="each"`, which makes each object a sample.

    Returns
    -------
    pandas.DataFrame
        `sample`, then a column for each feature, with rows in the order given. NaN is undefined. The table remembers
        what `quality` shows, also through a selection of its rows or columns, but not through a merge.

    Raises
    ------
    InputError
        For a wrong argument, a missing file, samples in different units, or if over a tenth would be left out.

    Examples
    --------
    >>> import morphograph as mg
    >>> sheet = mg.synthetic_cohort("swc")
    >>> table = mg.measure_all(sheet, "invariant")
    >>> table.shape, table["sample"][0]
    ((36, 20), 'stellate_01')
    """
    check_feature_set(feature_set)
    measuring = {"feature_sets": [feature_set], "bending_scale": bending_scale, "sholl_step": sholl_step}
    samples, cores = samples_for(measure_all, sources, kind, settings, **measuring), cores_to_use(cores)
    from_mask = FEATURE_SETS[feature_set].from_mask
    if from_mask and samples.graphs:
        raise InputError(
            f"'{feature_set}' is measured on a mask's pixels, which a graph does not hold. Give the files."
        )
    cohort = read_cohort(samples, cores)
    features = _of_pixels(cohort, feature_set, cores) if from_mask else _of_graphs(cohort, feature_set, cores)
    table = pd.DataFrame(_rounded(features.to_numpy(float)), columns=features.columns)
    return with_notes(labelled(table, sample=list(cohort.graphs)), Notes(feature_set, cohort.records))


@with_warnings
def sholl_curves(
    sources: Sources,
    sholl_step: float | None = None,
    *,
    kind: str | None = None,
    cores: int | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Count how often each sample crosses spheres about its root, or about its centre if it has none.

    Parameters
    ----------
    sources
        One sample or many, as for `measure_all`.
    sholl_step
        The distance between radii. By default a round number that gives the median sample ten radii or more.
    kind, cores, **settings
        As for `measure_all`. The files are read anew, so give the same `voxel_size`, `unit` and other settings.

    Returns
    -------
    pandas.DataFrame
        The workflow's sholl.tsv: `sample`, `neurite` ("all", or a type), `radius` and `crossings`. Curves go on with
        zeros to the cohort's last radius, so that their means are right. `length_unit` is the unit of the radii, or
        "unnamed" if neither the files nor `unit` name one.

    Raises
    ------
    InputError
        As `measure_all` does, and for a step that gives over 2,000 radii.

    Examples
    --------
    >>> import morphograph as mg
    >>> fork = mg.ShapeGraph.from_arrays([[0, 0], [0, 5], [3, 9], [-3, 9]], [[0, 1], [1, 2], [1, 3]], root=0)
    >>> mg.sholl_curves({"fork": fork}, 4)
      sample neurite  radius  crossings length_unit
    0   fork     all     4.0          1     unnamed
    1   fork     all     8.0          2     unnamed
    2   fork     all    12.0          0     unnamed
    """
    cores = cores_to_use(cores)
    cohort = read_cohort(samples_for(sholl_curves, sources, kind, settings, sholl_step=sholl_step), cores)
    step = choose_step(survey(_each(cohort)).reaches, cohort.settings.measuring.sholl_step)
    count = partial(_crossings, step=step, with_axon=not cohort.whole_cells.without_axon)
    curves = _curves(cohort, mapped(count, list(cohort.graphs.values()), cores, "Counting"), step)
    return _with_unit(curve_table(curves).astype({"sample": str, "radius": float}).reset_index(drop=True), cohort)


@with_warnings
def branch_table(
    sources: Sources,
    *,
    kind: str | None = None,
    bending_scale: float | None = None,
    cores: int | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """List every branch of every sample.

    Parameters
    ----------
    sources
        One sample or many, as for `measure_all`.
    kind, bending_scale, cores, **settings
        As for `measure_all`. The files are read anew, so give the same `voxel_size`, `unit` and other settings.

    Returns
    -------
    pandas.DataFrame
        The workflow's branches.tsv: `sample`, and each branch's length, tortuosity and curvature, with its orders,
        type, radius and taper where the sample has them. `length_unit` is as for `sholl_curves`.

    Raises
    ------
    InputError
        As `measure_all` does.

    Examples
    --------
    >>> import morphograph as mg
    >>> bend = mg.ShapeGraph.from_arrays([[0, 0], [3, 0], [3, 4]], [[0, 1], [1, 2]])
    >>> mg.branch_table({"bend": bend})[["sample", "length", "tortuosity"]]
      sample  length  tortuosity
    0   bend     7.0         1.4
    """
    cores = cores_to_use(cores)
    cohort = read_cohort(samples_for(branch_table, sources, kind, settings, bending_scale=bending_scale), cores)
    describe = partial(_branches, bending_scale=cohort.settings.measuring.bending_scale)
    return _with_unit(stack(mapped(describe, list(cohort.graphs.items()), cores, "Measuring")), cohort)


def _with_unit(table: pd.DataFrame, cohort: ReadCohort) -> pd.DataFrame:
    """In a column, where a call that lacks the `voxel_size` and `unit` of an earlier one shows."""
    first = next(iter(cohort.graphs.values()))
    return table.assign(length_unit=first.info.get("unit") or UNNAMED_UNIT)


def _branches(named: tuple[str, ShapeGraph], bending_scale: float | None) -> pd.DataFrame:
    name, graph = named
    return pd.DataFrame({"sample": name, **branches.branch_table(bare(graph), bending_scale)})


class _Measured(NamedTuple):
    """`cut` is for a cell that is compared without its axon, and `crossings` for a table with Sholl summaries."""

    whole: Features
    cut: Features | None
    crossings: dict[str, Array]


def _of_graphs(cohort: ReadCohort, feature_set: str, cores: int) -> pd.DataFrame:
    names, cells = list(cohort.graphs), cohort.whole_cells
    step = _step_for_summaries(cohort) if feature_set in SETS_WITH_SHOLL else None
    scale = cohort.settings.measuring.bending_scale
    work = partial(_measured, feature_set=feature_set, scale=scale, cuts_axon=cells.without_axon, step=step)
    found = dict(zip(names, mapped(work, list(cohort.graphs.values()), cores, "Measuring"), strict=True))
    levels = {
        "full": {name: own.whole for name, own in found.items()},
        level_without_axon("full"): {name: own.cut for name, own in found.items() if own.cut},
    }
    features = feature_table([levels], "full", names, cells.without_axon, cells.left_out)
    if step is None:
        return features
    return features.join(curve_summaries(_curves(cohort, [own.crossings for own in found.values()], step)))


def _measured(
    graph: ShapeGraph, feature_set: str, scale: float | None, cuts_axon: bool, step: float | None
) -> _Measured:
    graph, cut = bare(graph), None
    if cuts_axon and has_axon_and_more(graph):
        cut = measure(without_axon(graph), feature_set, bending_scale=scale)
    crossings = sholl_crossings(graph, step, not cuts_axon) if step else {}
    return _Measured(measure(graph, feature_set, bending_scale=scale), cut, crossings)


def _step_for_summaries(cohort: ReadCohort) -> float | None:
    """Unless a step is given, networks have no curves, and masks only if most show one arbor."""
    kind, given = cohort.settings.kind, cohort.settings.measuring.sholl_step
    if kind == "network" and given is None:
        return None
    found = survey(_each(cohort))
    return choose_step(found.reaches, given) if given or kind == "swc" or found.is_mostly_arbors else None


def _each(cohort: ReadCohort) -> Iterator[tuple[str, ShapeGraph]]:
    return ((name, bare(graph)) for name, graph in cohort.graphs.items())


def _crossings(graph: ShapeGraph, step: float, with_axon: bool) -> dict[str, Array]:
    return sholl_crossings(bare(graph), step, with_axon)


def _curves(cohort: ReadCohort, crossings: list[dict[str, Array]], step: float) -> ShollCurves:
    by_sample = dict(zip(cohort.graphs, crossings, strict=True))
    for name in cohort.whole_cells.left_out:
        by_sample[name].pop("all", None)
    return collect_curves(by_sample, step)


def _of_pixels(cohort: ReadCohort, feature_set: str, cores: int) -> pd.DataFrame:
    kept: dict[Member, list[str]] = {}
    for record in cohort.records:
        if not record.reason:
            kept.setdefault(cohort.members[record.source], []).append(record.sample)
    work = partial(_pixel_features, feature_set=feature_set, reading=cohort.settings.reading)
    batches = [{"full": own} for own in mapped(work, list(kept.items()), cores, "Measuring")]
    return feature_table(batches, "full", list(cohort.graphs))


def _pixel_features(kept: tuple[Member, list[str]], feature_set: str, reading: Reading) -> dict[str, Features]:
    from morphograph.readers.mask import pixels_by_sample

    member, names = kept
    pixels = pixels_by_sample(member.sample, member.path, member.own(reading))
    return {name: load(FEATURE_SETS[feature_set].target)(pixels[name]) for name in names}


def _rounded(values: Array) -> Array:
    """To the digits of the workflow's files. Powers of ten are exact only above 1, so large values are divided."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        places = DIGITS - 1 - np.floor(np.log10(np.abs(values)))
        power = 10 ** np.abs(places)
        rounded = np.where(places >= 0, np.rint(values * power) / power, np.rint(values / power) * power)
    return np.where(np.isfinite(rounded), rounded, values)
