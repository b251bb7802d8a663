"""What sets a subtype apart. Nothing here is tested: the subtypes were chosen to differ in these very features."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.errors import counted
from morphograph.stats.subtypes_space import RESTATES, correlate, distinct_columns

MARKER_COLUMNS = ["subtype", "feature", "median", "median_rest", "auc"]
MAX_MARKERS, MAX_CANDIDATES, MIN_AUC, MIN_DEFINED_SHARE = 5, 100, 0.7, 0.5
# Markers of one subtype all correlate through it, so restatements are told by how they vary within subtypes.
RESTATES_WITHIN = 0.7
TYPICAL_MEMBERS = 3
FEW_SUBJECTS, MOST = 2, 0.8


def markers(features: pd.DataFrame, ranks: pd.DataFrame, subtypes: Array) -> pd.DataFrame:
    """For each subtype, the few features that best tell it from the rest, the best first.

    `auc` is the chance that a member has a higher value than a sample of the rest.
    """
    return pd.DataFrame(
        [row for subtype in np.unique(subtypes) for row in _markers_of(subtype, features, ranks, subtypes)],
        columns=MARKER_COLUMNS,
    )


def _markers_of(
    subtype: int, features: pd.DataFrame, ranks: pd.DataFrame, subtypes: Array
) -> Iterator[tuple[int, str, float, float, float]]:
    is_member = subtypes == subtype
    members, rest = features[is_member], features[~is_member]
    auc = (ranks[is_member].mean() - (members.count() + 1) / 2) / rest.count()
    is_defined = (members.notna().mean() >= MIN_DEFINED_SHARE) & (rest.notna().mean() >= MIN_DEFINED_SHARE)
    # Several features may part the two perfectly; then the wider gap wins.
    distance = (members.mean() - rest.mean()).abs() / features.std()
    merit = pd.DataFrame({"auc": np.maximum(auc, 1 - auc).round(9), "distance": distance})[is_defined]
    names = merit[merit["auc"] >= MIN_AUC].nlargest(MAX_CANDIDATES, ["auc", "distance"]).index
    if names.empty:
        return
    own = ranks[names]
    within = own - own.groupby(subtypes).transform("mean")
    is_alike = correlate(own.to_numpy(), RESTATES) | correlate(within.to_numpy(), RESTATES_WITHIN)
    for name in names[distinct_columns(is_alike)[:MAX_MARKERS]]:
        yield subtype, name, members[name].median(), rest[name].median(), auc[name]


def typical_members(quantiles: Array, subjects: Array) -> Array:
    """The rows nearest to the median of all, from different subjects as far as there are any."""
    nearest = np.argsort(np.square(quantiles - np.median(quantiles, axis=0)).sum(axis=1), kind="stable")
    turn = pd.Series(nearest).groupby(subjects[nearest]).cumcount()
    return nearest[np.argsort(turn.to_numpy(), kind="stable")[:TYPICAL_MEMBERS]]


def few_subjects_warning(subjects: Array) -> str:
    """Names the one or two subjects from which most of the members come, if there are such."""
    names, counts = np.unique(subjects, return_counts=True)
    largest = np.argsort(-counts, kind="stable")[:FEW_SUBJECTS]
    for number, members in enumerate(np.cumsum(counts[largest]), start=1):
        if members >= MOST * len(subjects):
            who = " and ".join(sorted(names[largest[:number]]))
            return f"made of {counted(number, 'subject')}: {members} of {len(subjects)} samples come from {who}"
    return ""
