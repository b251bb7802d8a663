"""What the type codes of a trace mean, since exporters use them in different ways."""

import numpy as np

from morphograph.arrays import Array, norms
from morphograph.config.neurites import SOMA, UNDEFINED
from morphograph.readers.trace import NO_PARENT, Trace

FORK, END = 5, 6
# Edits leave some marks stale, whereas most points of a real neurite lie between its forks and tips.
MIN_SHARE_IN_PLACE = 0.8
# Above this share of the points, type 1 may be a default that the exporter gave to neurites too.
MAX_SOMA_SHARE = 0.5


def marks_of(trace: Trace) -> Array:
    """The points whose 5 or 6 says "fork" or "tip". In other files these codes are neurite types like any other."""
    is_mark = np.zeros(len(trace.types), bool)
    if trace.types.max() < FORK:
        return is_mark
    n_children = np.bincount(trace.links[:, 0], minlength=len(is_mark))
    is_root = trace.parents == NO_PARENT
    for code, in_place in ((FORK, n_children > 1), (END, n_children == 0)):
        coded = trace.types == code
        if coded.any() and (in_place | is_root)[coded].mean() >= MIN_SHARE_IN_PLACE:
            is_mark |= coded
    return is_mark


def soma_points(trace: Trace, is_mark: Array) -> Array:
    """The points of type 1, unless they are the arbor itself."""
    is_soma = trace.types == SOMA
    if is_soma.mean() <= MAX_SOMA_SHARE or _is_outline(trace, is_soma, ~is_soma & ~is_mark):
        return is_soma
    return np.zeros_like(is_soma)


def _is_outline(trace: Trace, is_soma: Array, is_neurite: Array) -> bool:
    """Whether the soma points are lines, or rays from one centre, beyond which the neurites reach."""
    within_soma = trace.links[is_soma[trace.links].all(axis=1)]
    n_forks = np.count_nonzero(np.bincount(within_soma.ravel()) > 2)
    distances = norms(trace.positions - trace.positions[is_soma].mean(axis=0))
    return bool(n_forks <= 1 and distances[is_neurite].max(initial=0) > distances[is_soma].max())


def types_without(trace: Trace, is_mark: Array, is_soma: Array) -> Array:
    """Each point's neurite type. A mark or a stray soma point has that of the neurite before it, or else after it."""
    has_parent = trace.parents != NO_PARENT
    is_blank = is_mark | (is_soma & has_parent)
    if not is_blank.any():
        return trace.types
    is_typed = ~is_mark & ~is_soma

    # Each round doubles how far up a blank point looks, until it finds one that is not blank or has the soma above.
    looks_up = is_blank & has_parent & ~(is_soma & ~has_parent)[trace.parents]
    source = np.where(looks_up, trace.parents, np.arange(len(is_blank)))
    while (source[source] != source).any():
        source = source[source]

    types = np.where(is_typed, trace.types, UNDEFINED)
    heirs = np.flatnonzero(is_typed & has_parent & is_blank[trace.parents])[::-1]  # reversed, so that the first wins
    heirs = heirs[~is_typed[source[trace.parents[heirs]]]]
    types[source[trace.parents[heirs]]] = trace.types[heirs]
    return types[source]
