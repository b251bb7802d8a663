"""Graphs that were read well, but cannot go on with the others."""

from collections import Counter

from morphograph.config.catalogue import REDUCTION_METHODS
from morphograph.config.settings import Reduce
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
