"""Which flag, acquisition fact or column of the sheet goes with a part of the samples, such as a subtype."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from morphograph.arrays import Array, group_means
from morphograph.stats.adjustment import Baseline
from morphograph.stats.cohort import codes
from morphograph.stats.suspects import Suspect, find_suspects, has_flag, rows_of
from morphograph.stats.threats import FALSE_ALARMS
from morphograph.study.design import Design
from morphograph.study.flags import FLAG_TITLES, figure

COLUMNS = ["part", "column", "explained", "threat"]
# The share of who is in a part that a column must explain.
MIN_EXPLAINED = 0.25
# A flag says it more plainly than the fact behind it, and is named unless that explains this much more.
_FLAG_PREFERENCE = 0.05


def partition_threats(qc: pd.DataFrame, design: Design, parts: Sequence[Any] | Array) -> pd.DataFrame:
    """A row for each part that some column goes with, naming the one that explains most of who is in it.

    `parts` has a label for each of the design's samples, in order. The link must also hold between subjects.
    """
    rows, counted = rows_of(qc, design), list(design.counted)
    labels, numbered = np.unique(np.asarray(parts)[counted], return_inverse=True)
    members, subjects = np.eye(len(labels))[numbered], codes(np.array(design.subjects)[counted])
    by_sample, by_subject = (Baseline(own, own[:, :0]) for own in (members, group_means(members, subjects)))
    best: dict[int, tuple[float, tuple[Any, ...]]] = {}
    for whole in (*_flags(rows), *find_suspects(rows, design)):
        suspect = whole._replace(values=whole.values[counted])
        columns = suspect.model_columns()
        shares, p = by_sample.explained_by(columns).share, by_subject.explained_by(group_means(columns, subjects)).p
        for part in np.flatnonzero((shares >= MIN_EXPLAINED) & (p <= FALSE_ALARMS / len(labels))).tolist():
            weight = shares[part] + _FLAG_PREFERENCE * (suspect.values.dtype == bool)
            if part not in best or weight > best[part][0]:
                best[part] = weight, (labels[part], suspect.column, shares[part], _sentence(suspect, numbered == part))
    return pd.DataFrame([best[part][1] for part in sorted(best)], columns=COLUMNS)


def _flags(rows: pd.DataFrame) -> Iterator[Suspect]:
    for name, title in FLAG_TITLES.items():
        if (flagged := has_flag(rows, name)).any():
            yield Suspect(name, title, flagged)


def _sentence(suspect: Suspect, inside: Array) -> str:
    values, opening = suspect.values, f"Goes with {suspect.title}:"
    if suspect.is_numeric:
        own, rest = (figure(pd.Series(values[side]).median()) for side in (inside, ~inside))
        return f"{opening} its median is {own}, against {rest} in the other samples."
    typical = max(np.unique(values), key=lambda own: np.mean(values[inside] == own) - np.mean(values[~inside] == own))
    marked, what = values == typical, f"have {typical or 'no value'}"
    if values.dtype == bool:
        what = "are flagged for it" if typical else "are not flagged for it"
    return (
        f"{opening} {marked[inside].sum():,} of its {inside.sum():,} samples {what}, "
        f"against {marked[~inside].sum():,} of the other {(~inside).sum():,}."
    )
