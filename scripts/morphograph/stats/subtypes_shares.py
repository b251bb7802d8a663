"""Tests of the subtypes' shares: those of any feature, but never surer than counting samples allows.

That floor holds only for counts, so it is laid over the engine's results. It can only widen an interval or raise a p,
except where the subjects show no spread and the engine gives none.
"""

from itertools import repeat

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from morphograph.arrays import Array
from morphograph.stats.blocks import block_means, layout_of
from morphograph.stats.features import LEADING, TRAILING, feature_tests
from morphograph.stats.fits import CONFIDENCE, MODERATED, NO_ERROR, two_sided_p
from morphograph.stats.linear import LinearModel
from morphograph.study.contrasts import Contrast, contrasts_of
from morphograph.study.design import Design

POOLED_ERROR = "error from the pooled share"


def membership(subtypes: Array) -> pd.DataFrame:
    """A feature for each subtype, which is 1 for its members. Its mean in a subject is the subtype's share."""
    numbers = range(1, subtypes.max() + 1)
    return pd.DataFrame({f"subtype_{number}": subtypes == number for number in numbers}, dtype=float)


def share_tests(subtypes: Array, design: Design, permutations: int, seed: int) -> pd.DataFrame:
    """A row for each contrast and subtype, with the columns of `feature_tests`. Subtypes are numbered from 1."""
    if subtypes.max() == 1 or not design.has_contrast or not design.blocks:
        return pd.DataFrame(columns=["subtype", *LEADING, *TRAILING])
    features = membership(subtypes)
    tests = feature_tests(features, design, (), permutations, seed).table
    tests.insert(0, "subtype", features.columns.get_indexer(tests["feature"]) + 1)
    tests = _with_least_error(tests, _least_errors(design, block_means(design, features.to_numpy())))
    largest = tests["contrast"].map({own.name: _largest_effect(design, own) for own in contrasts_of(design)})
    # Adjusting for covariates can carry the estimate itself beyond.
    bound = np.fmax(tests["estimate"].abs().astype(float), largest)
    return tests.assign(**{name: np.clip(tests[name].astype(float), -bound, bound) for name in ("ci_low", "ci_high")})


def _largest_effect(design: Design, contrast: Contrast) -> float:
    """Two shares differ by at most 1, and two such differences by 2. A slope has no bound."""
    if design.predictor:
        return np.inf
    if contrast.is_interaction:
        return 2 if design.interaction and design.interaction.levels else np.inf
    return 1


def _least_errors(design: Design, shares: Array) -> pd.DataFrame:
    """For each contrast and subtype, the estimate's error if all subjects had one share.

    `by_sample` takes the samples as independent draws, or between subjects their pooled spread if that is more.
    `by_subject` takes each subject in a condition as a single draw.
    """
    sizes = np.array([len(block.rows) for block in design.blocks])
    rows: list[tuple[float, float, float]] = []
    for contrast in contrasts_of(design):
        layout = layout_of(design, contrast)
        model = LinearModel(layout.term, layout.nuisance, layout.subjects, layout.strata())
        if not model.is_estimable:
            rows += [(np.nan, np.nan, np.nan)] * shares.shape[1]
            continue
        own, squared_weights = shares[layout.blocks], model.weights**2
        of_one_draw = own.mean(axis=0) * (1 - own.mean(axis=0))
        by_sample = of_one_draw * (squared_weights @ (1 / sizes[layout.blocks]))
        if len(model.starts) == len(own):
            pooled = np.square(model.residuals(own)).sum(axis=0) / max(model.residual_freedom, 1)
            by_sample = np.maximum(by_sample, pooled * squared_weights.sum())
        by_subject = of_one_draw * squared_weights.sum()
        rows += zip(np.sqrt(by_sample), np.sqrt(by_subject), repeat(model.design_freedom()))
    return pd.DataFrame(rows, columns=["by_sample", "by_subject", "freedom"])


def _with_least_error(tests: pd.DataFrame, errors: pd.DataFrame) -> pd.DataFrame:
    """A small group often has no member of a subtype by chance, and its spread of 0 then passes for certainty.

    So the least error is taken where it gives the wider interval, and where the subjects show no spread at all.
    """
    estimate, upper = tests["estimate"].astype(float), (1 + CONFIDENCE) / 2
    has_no_spread = tests["note"].str.startswith(NO_ERROR) & (errors["by_subject"] > 0)
    error = errors["by_sample"].mask(has_no_spread, errors["by_subject"])
    freedom = errors["freedom"].where(has_no_spread, np.inf)
    half_width = stdtrit(freedom, upper) * error
    t = estimate / error.where(error > 0)
    p = np.fmax(two_sided_p(t.to_numpy(), freedom.to_numpy()), tests["p"].astype(float))
    is_replaced = has_no_spread | (half_width > tests["ci_high"] - estimate)
    is_tested = has_no_spread | tests["p"].notna()
    bonferroni = (p * (is_tested & (tests["same_as"] == "")).sum()).clip(upper=1)
    corrected = {
        name: np.maximum(tests[name].astype(float), p).mask(has_no_spread, bonferroni) for name in ("q", "p_fwe")
    }
    replaced = {"ci_low": estimate - half_width, "ci_high": estimate + half_width, "t": t}
    replaced["df"] = freedom.where(has_no_spread)
    caveats = tests["note"].str.removeprefix(NO_ERROR).str.removeprefix(MODERATED).str.removeprefix("; ")
    replaced["note"] = (f"{POOLED_ERROR}; " + caveats).str.removesuffix("; ")
    return tests.assign(
        p=p.where(is_tested),
        **corrected,
        **{name: tests[name].mask(is_replaced, column) for name, column in replaced.items()},
    )
