"""Samples of outlying shape. Each is judged within its own condition, so that no true effect makes one."""

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from morphograph.arrays import Array
from morphograph.study.design import Design
from morphograph.study.exclusions import Record
from morphograph.study.flags import OUTLIER, figures
from morphograph.study.variables import FEW_CODES

GRAPH_SIZES = {"n_edges": "branch count", "length_kept": "length", "gyration": "radius of gyration"}
# However alike the graphs of a cohort are, their log sizes are taken to have this SD.
MIN_LOG_SD = 0.1
# A value is far beyond this many SDs, or where the SD rests on few samples, beyond this tail of Student's t.
FAR_SDS, FAR_TAIL = 4, 0.0005
# Among many features some are far by chance, so this share must be.
FAR_SHARE = 0.1
MIN_PEERS = 4
_UNLABELLED = -1
# For normal values: the median absolute deviation in SDs, and the degrees of freedom that each gives it.
_MAD, _MAD_EFFICIENCY = ndtri(0.75), 0.37


def with_outlying_graphs(records: list[Record], planned: Design) -> list[Record]:
    """The records, with a flag on graphs whose branch count, length or extent is far from that of their peers."""
    facts = pd.DataFrame([record.facts for record in records], [record.sample for record in records])
    sizes = facts.reindex(columns=list(GRAPH_SIZES)).rename(columns=GRAPH_SIZES)
    return with_outliers(records, sizes, planned, MIN_LOG_SD)


def with_outliers(records: list[Record], measures: pd.DataFrame, planned: Design, min_sd: float = 0) -> list[Record]:
    """The records, with a flag on those that are far out in `measures`, which has a row for each sample by name.

    Columns of positive numbers are compared as ratios. An unlabelled sample is held against the nearest condition.
    """
    condition_of = dict(zip(planned.samples, _conditions(planned), strict=True))
    kept = sorted((record for record in records if not record.reason), key=lambda record: record.sample)
    conditions = np.array([condition_of[record.source] for record in kept], int)
    table = measures.loc[[record.sample for record in kept]].astype(float)
    details = _details(table, conditions, min_sd, "most of its group" if planned.pairs else "most")
    return [record.flagged(OUTLIER, details.get(record.sample)) for record in records]


def _conditions(design: Design) -> Array:
    """A number for each sample's group and categories, unless it has no group where others have."""
    keys = pd.DataFrame({"group": design.groups})
    for variable in (design.predictor, design.interaction):
        if variable and len(set(variable.values)) <= FEW_CODES:
            keys[f"by {variable.name}"] = variable.values
    numbers = keys.groupby(list(keys), dropna=False).ngroup().to_numpy()
    return np.where((keys["group"] == "") & any(design.groups), _UNLABELLED, numbers)


def _details(table: pd.DataFrame, conditions: Array, min_sd: float, peers: str) -> dict[str, str]:
    _, place, sizes = np.unique(conditions, return_inverse=True, return_counts=True)
    has_peers = (conditions != _UNLABELLED) & (sizes[place] >= MIN_PEERS)
    if not has_peers.any():
        return {}
    values = table.to_numpy(copy=True)
    is_positive = (table.min() > 0).to_numpy()
    values[:, is_positive] = np.log(values[:, is_positive])
    centres, reaches = _usual_ranges(pd.DataFrame(values[has_peers]), conditions[has_peers], min_sd)
    is_usual = ~has_peers & (conditions != _UNLABELLED)
    for (condition, centre), reach in zip(centres.iterrows(), reaches, strict=True):
        rows = np.isin(conditions, [condition, _UNLABELLED])
        is_usual[rows] |= ~_is_far(np.abs(values[rows] - centre.to_numpy()) / reach)
    medians, details = table[has_peers].groupby(conditions[has_peers]).median(), {}
    for row in np.flatnonzero(~is_usual):
        candidates = (centres.index == conditions[row]) | (conditions[row] == _UNLABELLED)
        distances = np.abs(values[row] - centres[candidates].to_numpy()) / reaches[candidates]
        nearest = np.nanmax(distances, axis=1).argmin()
        column = np.nanargmax(distances[nearest])
        value, typical = figures(table.iat[row, column], medians[candidates].iat[nearest, column])
        others = peers if has_peers[row] else "most of the nearest group"
        details[table.index[row]] = f"{table.columns[column]} {value}, where {others} have about {typical}"
    return details


def _is_far(distances: Array) -> Array:
    """For each row, whether enough of its defined distances are over 1."""
    return (distances > 1).sum(axis=1) >= np.maximum(FAR_SHARE * np.isfinite(distances).sum(axis=1), 1)


def _usual_ranges(values: pd.DataFrame, conditions: Array, min_sd: float) -> tuple[pd.DataFrame, Array]:
    """Each condition's medians, and how far from them a value is not yet far; NaN where most values are the same."""
    by_condition = values.groupby(conditions)
    deviations = (values - by_condition.transform("median")).abs()
    # The value that is the median lies at no distance from it, which would shrink a small group's SD.
    deviations = deviations.mask(deviations.groupby(conditions).rank(method="first") == 1)
    own, pooled = deviations.groupby(conditions).median().to_numpy(), deviations.median().to_numpy()
    sds = np.fmax(np.fmax(own, pooled) / _MAD, min_sd)
    freedom = _MAD_EFFICIENCY * (values.count().to_numpy() - by_condition.ngroups)
    reaches = sds * np.maximum(-stdtrit(freedom, FAR_TAIL), FAR_SDS)
    return by_condition.median(), np.where(sds > 0, reaches, np.nan)
