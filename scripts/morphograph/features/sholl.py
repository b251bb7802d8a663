"""Sholl curves: how often each neurite type crosses spheres about a cell's centre, at one step for the cohort."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array, norms
from morphograph.config.neurites import AXON, NEURITES, UNDEFINED
from morphograph.errors import InputError
from morphograph.features.arbor import sholl
from morphograph.graph.loops import is_nearly_a_tree
from morphograph.graph.normal import split_between
from morphograph.graph.rooted import centre_node, root_graph
from morphograph.graph.shape import ShapeGraph

# The default step gives the median cell at least so many radii. No curve has more than the limit.
MIN_USUAL_RADII, MAX_RADII = 10, 2_000
ROUND_NUMBERS = (1, 2, 5)
# In a mask of one arbor, bridges between its pieces make at most this share of the length.
MAX_BRIDGED_SHARE = 0.1
# A mask's thickest place is taken for its soma if it is this many times as thick as its median point.
SOMA_THICKNESS = 2
_ROUNDING = 1e-9


class Reach(NamedTuple):
    """How far a graph gets from its centre: `farthest` with any part, and `usual` without its axon."""

    farthest: float
    usual: float


def sholl_centre(graph: ShapeGraph) -> Array:
    """The root; failing that a mask's soma, and failing that the junction nearest to the centroid."""
    if graph.root < 0 and graph.radii is not None and "pixel" in graph.info:
        thickest = graph.radii.max()
        if thickest >= SOMA_THICKNESS * np.median(graph.radii):
            return graph.points[graph.radii.argmax()]
    return graph.nodes[centre_node(graph)]


def is_one_arbor(graph: ShapeGraph) -> bool:
    """Whether a mask's graph has a centre to speak of, which a field of cells and a mesh of vessels have not."""
    if graph.info.get("length_added", 0) > MAX_BRIDGED_SHARE * graph.length:
        return False
    return graph.cycles == 0 or is_nearly_a_tree(graph, root_graph(graph))


def reach_of(graph: ShapeGraph) -> Reach:
    """A cell that is only an axon has that as its usual reach."""
    distances = norms(graph.points - sholl_centre(graph))
    by_step = np.maximum(distances[graph.step_starts], distances[graph.step_starts + 1])
    others = by_step if graph.step_types is None else by_step[graph.step_types != AXON]
    return Reach(farthest=float(by_step.max()), usual=float(others.max() if len(others) else by_step.max()))


def choose_step(reaches: Mapping[str, Reach], given: float | None) -> float:
    """The given step, checked, or else a round one: 1, 2 or 5 times a power of ten."""
    longest = max(sorted(reaches), key=lambda name: reaches[name].farthest)
    finest = _round_numbers_about(reaches[longest].farthest / MAX_RADII)[1]
    if given is None:
        usual = float(np.median([reach.usual for reach in reaches.values()]))
        return max(_round_numbers_about(usual / MIN_USUAL_RADII)[0], finest)
    if reaches[longest].farthest > MAX_RADII * given:
        raise InputError(
            f"`sholl_step` is {given:g}, but {longest} reaches {reaches[longest].farthest:.4g} from its centre, and "
            f"the limit is {MAX_RADII:,} radii. Check its unit, or set a step of {finest:g} or more."
        )
    return given


def _round_numbers_about(value: float) -> tuple[float, float]:
    """The greatest round number that is no more than the value, and the next one."""
    power = math.floor(math.log10(value))
    numbers = [float(f"{digit}e{exponent}") for exponent in range(power - 1, power + 2) for digit in ROUND_NUMBERS]
    above = int(np.searchsorted(numbers, value * (1 + _ROUNDING), side="right"))
    return numbers[above - 1], numbers[above]


def sholl_crossings(graph: ShapeGraph, step: float, with_axon: bool = True) -> dict[str, Array]:
    """The crossings at step, 2 step and so on, of `all` and of each neurite type that the graph has."""
    centre = sholl_centre(graph)
    radii = step * np.arange(1, norms(graph.points - centre).max() // step + 2)
    by_type = {code: sholl(part, centre, radii)[0] for code, part in _parts(graph).items()}
    curves = {"all": [counts for code, counts in by_type.items() if with_axon or code != AXON]}
    curves |= {name: [by_type[code] for code in codes if code in by_type] for name, codes in NEURITES.items()}
    return {name: np.sum(parts, axis=0) for name, parts in curves.items() if parts}


def _parts(graph: ShapeGraph) -> Mapping[int, ShapeGraph]:
    """The branches of each type, cut where the type changes."""
    if graph.mixed_types is not None:
        graph = split_between(graph, graph.mixed_types)
    if graph.types is None:
        return {UNDEFINED: graph}
    codes: Sequence[int] = np.unique(graph.types).tolist()
    return {code: graph if len(codes) == 1 else graph.select(graph.types == code) for code in codes}
