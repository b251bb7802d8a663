"""A cohort of graphs in memory, after the workflow's checks: who is excluded, who is a copy, what a whole cell is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from morphograph.config.schema import checked
from morphograph.config.settings import DatasetSettings, Measuring, Reading
from morphograph.errors import listing, log
from morphograph.features.axon import axon_share
from morphograph.graph.shape import ShapeGraph
from morphograph.interface.keywords import check_keywords
from morphograph.interface.sources import Samples, samples_of
from morphograph.interface.working import mapped
from morphograph.plan.measuring import may_cut_axons
from morphograph.readers.batch import read_batch, record_of
from morphograph.study.design import Design
from morphograph.study.exclusions import Record, design_of_kept
from morphograph.study.graph_checks import check_graphs, check_units
from morphograph.study.members import Member
from morphograph.study.whole_cells import WholeCells, choose_whole_cells


@dataclass(frozen=True)
class ReadCohort:
    """`graphs` are the kept ones, in the order given. `records` are of all, and `members` are the files by row."""

    graphs: dict[str, ShapeGraph]
    records: list[Record]
    members: dict[str, Member]
    settings: DatasetSettings

    @cached_property
    def whole_cells(self) -> WholeCells:
        """The decision is announced when it is first needed."""
        if not may_cut_axons(self.settings):
            return WholeCells()
        cells = choose_whole_cells({name: axon_share(bare(graph)) for name, graph in self.graphs.items()})
        if cells.sentence:
            log.warning(cells.sentence)
        return cells


def bare(graph: ShapeGraph) -> ShapeGraph:
    """The same arrays with nothing cached, which would take several times their memory."""
    return replace(graph)


def samples_for(
    function: Callable[..., Any], sources: Any, kind: str | None, reading: Mapping[str, Any], **measuring: Any
) -> Samples:
    """The samples of a call to `function`, whose further keywords are reading settings."""
    check_keywords(function, reading, Reading)
    return samples_of(sources, kind, checked(Reading, **reading), checked(Measuring, **measuring))


def read_cohort(samples: Samples, cores: int) -> ReadCohort:
    """Bad files and graphs of the rarer dimension are excluded and named. Too many, or mixed units, stop the call."""
    settings, graphs = samples.settings, dict(samples.graphs)
    records = [record_of(name, name, bare(graph), settings.kind) for name, graph in graphs.items()]
    # Tiles of one extract follow each other, so that it is parsed once.
    by_file = sorted(samples.members, key=lambda member: member.path)
    for found, own in mapped(partial(_read, settings=settings), by_file, cores, "Reading"):
        graphs |= found
        records += own
    place = {name: number for number, name in enumerate(samples.names)}
    records = check_graphs(sorted(records, key=lambda record: place[record.source]), None)
    check_units(records, settings.reading.unit, settings.measuring.bending_scale is not None)
    kept = design_of_kept(without_groups(samples.names), records)
    if kept.copy_of:
        copies = listing((f"{copy} (of {original})" for copy, original in kept.copy_of), 3)
        log.warning("Exact copies of another sample: %s. Tests and classifiers count each only once.", copies)
    return ReadCohort(
        {record.sample: graphs[record.sample] for record in records if not record.reason},
        records,
        {member.sample: member for member in samples.members},
        settings,
    )


def without_groups(names: list[str]) -> Design:
    """The design of samples about which nothing is known yet."""
    samples = tuple(sorted(names))
    return Design(samples, groups=("",) * len(samples), subjects=samples)


def _read(member: Member, settings: DatasetSettings) -> tuple[dict[str, ShapeGraph], list[Record]]:
    graphs, records = read_batch([member], settings.kind, settings.reading)
    return {name: bare(graph) for name, graph in graphs.items()}, records
