"""The few facts about each graph from which a cohort's Sholl step and its whole cells are chosen."""

from collections.abc import Iterable
from typing import NamedTuple

from morphograph.features.axon import axon_share
from morphograph.features.sholl import Reach, is_one_arbor, reach_of
from morphograph.graph.shape import ShapeGraph


class Survey(NamedTuple):
    """`axon_shares` and `reaches` are by sample."""

    axon_shares: dict[str, float | None]
    reaches: dict[str, Reach]
    is_mostly_arbors: bool


def survey(graphs: Iterable[tuple[str, ShapeGraph]]) -> Survey:
    """One pass over the named graphs, none of which is kept in memory."""
    axon_shares, reaches, n_arbors = {}, {}, 0
    for name, graph in graphs:
        axon_shares[name], reaches[name] = axon_share(graph), reach_of(graph)
        n_arbors += is_one_arbor(graph)
    return Survey(axon_shares, reaches, is_mostly_arbors=2 * n_arbors >= len(reaches))
