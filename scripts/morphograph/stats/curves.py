"""Curves by neurite type under a design: their means by subject, the effect at each radius, and one test of each."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.io.tables import stack
from morphograph.stats.blocks import block_means, subject_means, within_variances
from morphograph.stats.engine import EXPLORATORY, effects_in_columns
from morphograph.stats.searches import Search, unshared
from morphograph.study.design import Design

# A radius is tested if this share of the samples cross it. Farther out nearly all counts are 0, and intervals fail.
MIN_CROSSING_SHARE = 0.1
SELDOM_CROSSED = "crossed by too few samples"
N_BANDS = 4
_CONTRAST = ["contrast", "group_a", "group_b"]
_AT_RADIUS = ["estimate", "ci_low", "ci_high"]
DIFFERENCES = ["neurite", *_CONTRAST, "radius", *_AT_RADIUS, "p", "p_fwe", "n_a", "n_b", "mean_a", "mean_b", "note"]
TESTS = ["neurite", *_CONTRAST, "p", "p_fwe", "radius", *_AT_RADIUS, "n_a", "n_b", "radii_tested", "same_as", "note"]
_MEANS = ["neurite", "radius", "crossings"]
# The families of columns that are corrected together.
_RADII, _BANDS, _NOT_COUNTED = 0, 1, -1


class CurveEffects(NamedTuple):
    """`tests` has a row for each neurite type and contrast, and `differences` one for each radius too.

    `searches` are by neurite type, and have an entry for each row of `tests`.
    """

    tests: pd.DataFrame
    differences: pd.DataFrame
    searches: dict[str, Search]


class _Curve(NamedTuple):
    """One neurite type's rows of both tables. `search` has an entry for each contrast."""

    whole: pd.DataFrame
    at_radii: pd.DataFrame
    search: Search


def curve_effects(curves: Mapping[str, pd.DataFrame], design: Design, permutations: int, seed: int) -> CurveEffects:
    """Each curve table has the design's samples as its rows, in order, and the radii as its columns.

    A curve's p allows for all its radii and all contrasts. Its `p_fwe` also allows for the other neurite types, by
    Bonferroni's rule; a type that repeats an earlier one is not counted again.
    """
    same_as = {neurite: _first_like(curves, neurite) for neurite in curves}
    found = {name: _one_curve(curves[name], design, permutations, seed) for name in dict.fromkeys(same_as.values())}
    tests, differences = [pd.DataFrame(columns=TESTS)], [pd.DataFrame(columns=DIFFERENCES)]
    for neurite, first in same_as.items():
        whole, at_radii, _ = found[first]
        p_fwe = (whole["p"] * len(found)).clip(upper=1)
        tests.append(whole.assign(neurite=neurite, p_fwe=p_fwe, same_as="" if first == neurite else first)[TESTS])
        differences.append(at_radii.assign(neurite=neurite)[DIFFERENCES])
    table = stack(tests)
    searches = {name: _among(own.search, (table["neurite"] == name).to_numpy(bool)) for name, own in found.items()}
    return CurveEffects(table, stack(differences), searches)


def _among(search: Search, rows: Array) -> Search:
    """The search, as one that covers these rows of a longer table."""
    evidence, p_fwe = np.full((2, len(rows)), np.nan)
    evidence[rows], p_fwe[rows] = search.evidence, search.p_fwe
    return Search(evidence, p_fwe, search.maxima)


def _first_like(curves: Mapping[str, pd.DataFrame], neurite: str) -> str:
    return next(name for name, other in curves.items() if other.equals(curves[neurite]))


def _one_curve(curve: pd.DataFrame, design: Design, permutations: int, seed: int) -> _Curve:
    """The test is the least family-wise p of the radii.

    Where subjects are too few to relabel, Bonferroni's rule takes neighbouring radii for separate tests, and misses
    a broad difference. There half of the error rate goes to the curve's means over a few bands of radii.
    """
    values = curve.to_numpy(float)
    is_counted = _is_often_crossed(values[list(design.tested)])
    bands = [values[:, band].mean(axis=1) for band in np.array_split(np.flatnonzero(is_counted), N_BANDS) if len(band)]
    families = np.append(np.where(is_counted, _RADII, _NOT_COUNTED), np.full(len(bands), _BANDS))
    values = np.column_stack([values, *bands])
    means, units = block_means(design, values), within_variances(design, values)
    table, searches = effects_in_columns(means, design, permutations, seed, families, units)
    is_seldom = families[table["column"].to_numpy(int)] == _NOT_COUNTED
    table.loc[is_seldom, ["ci_low", "ci_high", "p", "note"]] = [np.nan, np.nan, np.nan, SELDOM_CROSSED]

    at_radii = table[table["column"] < curve.shape[1]]
    at_radii = at_radii.assign(radius=curve.columns.to_numpy(float)[at_radii["column"].to_numpy(int)])
    whole = _strongest(at_radii)
    if EXPLORATORY in searches and not (table["relabellings"] == 0).any():
        radii = searches[EXPLORATORY]
        evidence = pd.Series(radii.evidence).groupby(table["contrast"], sort=False).max().to_numpy()
        search = Search(evidence, whole["p_fwe"].to_numpy(float), radii.maxima)
    else:
        least_of_both = whole["contrast"].map(table.groupby("contrast")["p_fwe"].min())
        search = unshared((2 * least_of_both).clip(upper=1).to_numpy(float))
    return _Curve(whole.assign(p=search.p_fwe), at_radii, search)


def _is_often_crossed(values: Array) -> Array:
    return (values > 0).sum(axis=0) >= np.maximum(MIN_CROSSING_SHARE * np.isfinite(values).sum(axis=0), 1)


def _strongest(at_radii: pd.DataFrame) -> pd.DataFrame:
    """For each contrast, the row of the radius with the most evidence."""
    counted = at_radii.assign(radii_tested=at_radii.groupby("contrast")["p_fwe"].transform("count"))
    best = counted.sort_values(["p_fwe", "p"], kind="stable").drop_duplicates("contrast").sort_index()
    untested = best["radii_tested"] == 0
    return best.assign(**{name: best[name].mask(untested) for name in ("radius", *_AT_RADIUS)})


def curve_subject_means(curves: Mapping[str, pd.DataFrame], design: Design) -> pd.DataFrame:
    """A row for each subject, condition, neurite type and radius. `n` counts its samples that have that type."""
    parts = [pd.DataFrame(columns=["subject", "group", "n", *_MEANS])]
    for neurite, curve in curves.items():
        has_neurite = curve.iloc[:, :1].notna().astype(float)
        shares = subject_means(design, has_neurite)
        keys = shares.iloc[:, :-1].assign(n=(shares["n"] * shares.iloc[:, -1]).round().astype(int))
        keys = keys.rename(columns={name: f"sheet_{name}" for name in _MEANS})
        means = subject_means(design, curve).iloc[:, keys.shape[1] :].to_numpy(float)
        rows, columns = np.nonzero(np.isfinite(means))
        radii = curve.columns.to_numpy(float)[columns]
        parts.append(keys.iloc[rows].assign(neurite=neurite, radius=radii, crossings=means[rows, columns]))
    return stack(parts)
