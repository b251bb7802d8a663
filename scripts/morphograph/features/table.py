"""The measurements of many batches as one table."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence

import pandas as pd

from morphograph.errors import StrPath
from morphograph.features import Features, level_without_axon
from morphograph.features.columns import cohort_columns
from morphograph.io.archives import load_records

_AXON = "axon_"
# Features with these prefixes describe one part of a cell, whichever other parts were traced.
_PARTS = (_AXON, "dendrite_", "basal_", "apical_", "soma_")


def gather_features(
    batches: Sequence[StrPath],
    level: str,
    samples: Sequence[str],
    without_axon: bool = False,
    left_out: Collection[str] = (),
) -> pd.DataFrame:
    """The `feature_table` of stored batches."""
    return feature_table(map(load_records, batches), level, samples, without_axon, left_out)


def feature_table(
    batches: Iterable[Mapping[str, Mapping[str, Features]]],
    level: str,
    samples: Sequence[str],
    without_axon: bool = False,
    left_out: Collection[str] = (),
) -> pd.DataFrame:
    """A row for each of the samples, in their order. Those `left_out` keep only the features of their parts.

    A batch holds features by level and sample. Samples may allow different features. The columns follow the fullest
    row, so that batches do not affect their order.
    """
    parts, layouts, kept, left_out = [], set(), set(samples), set(left_out)
    for levels in batches:
        measured = {name: row for name, row in levels.get(level, {}).items() if name in kept}
        cut = levels.get(level_without_axon(level), {}) if without_axon else {}
        measured |= {name: _with_own_axon(cut[name], measured[name]) for name in measured.keys() & cut.keys()}
        measured |= {name: _of_parts(measured[name]) for name in measured.keys() & left_out}
        layouts |= {tuple(row) for row in measured.values()}
        if measured:
            parts.append(pd.DataFrame(list(measured.values()), index=list(measured)))
    fullest_first = sorted(layouts, key=lambda names: (-len(names), names))
    columns = list(dict.fromkeys(name for layout in fullest_first for name in layout))
    return cohort_columns(pd.concat(parts).loc[list(samples), columns])


def _with_own_axon(cut: Features, whole: Features) -> Features:
    return cut | {name: value for name, value in whole.items() if name.startswith(_AXON)}


def _of_parts(row: Features) -> Features:
    return {name: value if name.startswith(_PARTS) else math.nan for name, value in row.items()}
