"""A batch of samples to graphs and their records. A bad file becomes a record, not a failure."""

import hashlib
from collections.abc import Iterable

from morphograph.config.catalogue import ESTIMATED, ESTIMATED_ON_TREES, EXACT_NODES, load
from morphograph.config.settings import Reading
from morphograph.errors import InputError
from morphograph.graph.shape import ShapeGraph
from morphograph.readers import read_whole
from morphograph.readers.acquisition import signature, tracing_facts
from morphograph.study.exclusions import Record, read_or_exclude
from morphograph.study.members import Member

# What readers note about a graph, and qc.tsv shows.
FACTS = ("n_components", "length_read", "length_added", "length_lost", "mask_cover", "pixel", "frame_size", "unit")


def read_batch(members: Iterable[Member], kind: str, settings: Reading) -> tuple[dict[str, ShapeGraph], list[Record]]:
    """The graphs by sample, and a record of each sample and of each file that could not be read."""
    graphs: dict[str, ShapeGraph] = {}

    def read(member: Member) -> list[Record]:
        found = _graphs_of(member, kind, member.own(settings))
        graphs.update(found)
        return [record_of(name, member.sample, graph, kind) for name, graph in found.items()]

    records = [record for member in members for record in read_or_exclude(member, read)]
    return graphs, records


def _graphs_of(member: Member, kind: str, settings: Reading) -> dict[str, ShapeGraph]:
    if settings.objects == "whole":
        return {member.sample: read_whole(member.path, settings, kind, member.centre)}
    read_objects = load("readers.mask:read_objects")
    objects = {f"{member.sample}#{number}": graph for number, graph in read_objects(member.path, settings)}
    if not objects:
        raise InputError("holds only specks, with no skeleton of `min_pixels`. Check the mask.", member.path)
    return objects


def row_of(sample: str, settings: Reading) -> str:
    """The name of the sheet's row that a sample came from."""
    return sample if settings.objects == "whole" else sample.rpartition("#")[0]


def record_of(sample: str, source: str, graph: ShapeGraph, kind: str) -> Record:
    """What quality control knows of a graph. `source` is the sheet's row that it came from."""
    estimated = ESTIMATED_ON_TREES if graph.cycles == 0 else ESTIMATED
    facts = {
        "dim": graph.dim,
        "n_nodes": graph.n_nodes,
        "n_edges": graph.n_edges,
        "length_kept": graph.length,
        "gyration": graph.gyration,
        **{fact: graph.info[fact] for fact in FACTS if fact in graph.info},
        **(tracing_facts(graph) if kind == "swc" else {}),
        "estimated": " ".join(estimated) if graph.n_nodes > EXACT_NODES else "",
    }
    checksum = hashlib.sha256(graph.points.tobytes()).hexdigest()[:20]
    return Record(sample, source, facts, checksum, signature=signature(graph))
