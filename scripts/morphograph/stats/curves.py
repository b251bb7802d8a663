"""Curves by neurite type under a design: their means by subject, the effect at each radius, and one test of each."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.io.tables import labelled, stack
from morphograph.stats.blocks import block_means, subject_means, within_variances
from morphograph.stats.engine import effects_in_columns
from morphograph.study.design import Design

# A radius counts in the test of the curve if this share of the samples cross it. Farther out, nearly all counts are 0.
MIN_CROSSING_SHARE = 0.1
_CONTRAST = ["contrast", "group_a", "group_b"]
_AT_RADIUS = ["estimate", "ci_low", "ci_high"]
DIFFERENCES = ["neurite", *_CONTRAST, "radius", *_AT_RADIUS, "p", "p_fwe", "n_a", "n_b", "mean_a", "mean_b", "note"]
TESTS = ["neurite", *_CONTRAST, "p", "p_fwe", "radius", *_AT_RADIUS, "n_a", "n_b", "radii_tested", "same_as", "note"]
_MEANS = ["neurite", "radius", "crossings"]
_COUNTED, _NOT_COUNTED = 0, -1


class CurveEffects(NamedTuple):
    """`tests` has a row for each neurite type and contrast, and `differences` one for each radius too."""

    tests: pd.DataFrame
    differences: pd.DataFrame


def curve_effects(curves: Mapping[str, pd.DataFrame], design: Design, permutations: int, seed: int) -> CurveEffects:
    """Each curve table has the design's samples as its rows, in order, and the radii as its columns.

    A curve's p is the least family-wise p of its radii, which allows for all contrasts too. Its `p_fwe` also allows for
    the other neurite types, by Bonferroni's rule; a type that repeats an earlier one is not counted again.
    """
    same_as = {neurite: _first_like(curves, neurite) for neurite in curves}
    distinct = dict.fromkeys(same_as.values())
    at_radii = {neurite: _at_radii(curves[neurite], design, permutations, seed) for neurite in distinct}
    tests, differences = [pd.DataFrame(columns=TESTS)], [pd.DataFrame(columns=DIFFERENCES)]
    for neurite, first in same_as.items():
        own = labelled(at_radii[first], neurite=neurite)
        whole = _strongest(own).assign(same_as="" if first == neurite else first)
        tests.append(whole.assign(p=whole["p_fwe"], p_fwe=(whole["p_fwe"] * len(distinct)).clip(upper=1))[TESTS])
        differences.append(own[DIFFERENCES])
    return CurveEffects(stack(tests), stack(differences))


def _first_like(curves: Mapping[str, pd.DataFrame], neurite: str) -> str:
    return next(name for name, other in curves.items() if other.equals(curves[neurite]))


def _at_radii(curve: pd.DataFrame, design: Design, permutations: int, seed: int) -> pd.DataFrame:
    values = curve.to_numpy(float)
    families = np.where(_is_often_crossed(values[list(design.tested)]), _COUNTED, _NOT_COUNTED)
    means, units = block_means(design, values), within_variances(design, values)
    table = effects_in_columns(means, design, permutations, seed, families, units)
    return table.assign(radius=curve.columns.to_numpy(float)[table["column"].to_numpy(int)])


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
