"""MD and its relabellings."""

import numpy as np
import ot
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from morphograph.config.settings import Compare
from morphograph.stats.cohort import cohort_to_classify
from morphograph.stats.compare import compare
from morphograph.stats.distances import group_distances
from morphograph.stats.wasserstein import wasserstein
from planning import design_of


def features_of(sizes, shift=0.0, seed=0, per_subject=1, width=5):
    """The features and the sheet's columns. Only the first feature differs; cells of one subject are nearly alike."""
    rng, group = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    subject = np.arange(len(group)) // per_subject
    values = rng.normal(size=(len(group), width))[subject] + rng.normal(0, 0.1, (len(group), width))
    values[:, 0] += shift * group
    return pd.DataFrame(values).add_prefix("f"), {"group": [f"g{k:02}" for k in group], "subject": subject}


def distances_of(features, columns, permutations=99, **settings):
    return group_distances(features, design_of(columns, **settings), Compare(permutations), 0).distances


def test_wasserstein_matches_pot_with_ties_and_gaps():
    rng = np.random.default_rng(0)
    values, labels = rng.normal(size=(40, 4)).round(1), rng.random((6, 40)) < 0.3
    values[::7, 2] = np.nan
    for in_b, found in zip(labels, wasserstein(values, labels), strict=True):
        assert found == pytest.approx([ot.wasserstein_1d(c[in_b & (c == c)], c[~in_b & (c == c)]) for c in values.T])


@pytest.mark.parametrize("form", ["identity", "printed"])
def test_md_and_what_describes_the_samples_follow_their_formulas(form):
    features, columns = features_of((20, 20, 20), shift=2)
    found = compare(features, design_of(columns), Compare(199, form), (), 0)
    scaled = ((features - features.min()) / (features.max() - features.min())).to_numpy()
    d = np.array([stats.wasserstein_distance(column[:20], column[20:40]) for column in scaled.T])
    r = stats.spearmanr(scaled).statistic
    weights = (r if form == "printed" else np.eye(5)) - np.abs(r - np.eye(5)) / 10
    assert found.distances["md"][0] ** 2 == pytest.approx(d @ weights @ d)
    holm = multipletests(found.distances["p_uncorrected"], method="holm")[1]
    assert found.distances["p"].tolist() == pytest.approx(holm)
    a, b, first = features["f0"][:20], features["f0"][20:40], found.differences.iloc[0]
    assert first.cliffs_delta == pytest.approx(stats.mannwhitneyu(b, a).statistic / 200 - 1)
    assert (first.wasserstein, first.median_b) == pytest.approx((d[0], b.median()))
    assert first.q < 0.05 and found.distances["p"][1] < 0.05


def test_subjects_keep_the_false_positive_rate_also_where_their_ids_are_reused():
    draws = [features_of((80, 80), seed=seed, per_subject=10) for seed in range(60)]

    def rate(change=lambda subjects: subjects, **settings):
        tables = (distances_of(f, c | {"subject": change(c["subject"])}, **settings) for f, c in draws)
        return np.mean([table["p"][0] <= 0.05 for table in tables])

    assert rate() < 0.13 and rate(lambda subjects: subjects % 8) < 0.13
    assert rate(subject="none") > 0.8


@pytest.mark.parametrize(("subjects", "smallest"), [("012345", 0.1), ("012012", 0.25)])
def test_the_smallest_p_that_three_animals_allow(subjects, smallest):
    features, columns = features_of((30, 30), shift=30, per_subject=10, width=1)
    row = distances_of(features, columns | {"subject": np.repeat(list(subjects), 10)}, 999).iloc[0]
    assert row["p_smallest"] == smallest <= row["p"] < 1.3 * smallest
    assert row[["n_a", "subjects_a"]].tolist() == [30, 3]


def test_md_is_adjusted_for_covariates():
    def p_values(shift, seed):
        features, columns = features_of((25, 25), shift, seed)
        columns["age"] = np.repeat([60, 68], 25) + np.random.default_rng([seed, 1]).normal(0, 7, 50)
        features = features.add(0.2 * columns["age"], axis=0)
        return [distances_of(features, columns, covariates=named)["p"][0] for named in ([], ["age"])]

    unadjusted, adjusted = np.mean(np.array([p_values(0, seed) for seed in range(30)]) < 0.05, axis=0)
    assert unadjusted > 0.7 and adjusted < 0.1 and p_values(8, 0)[1] < 0.05


def test_many_groups_can_still_reach_significance():
    assert (distances_of(*features_of((10,) * 12, shift=30, width=1))["p"] < 0.05).all()


def test_the_clearest_of_many_pairs_gets_a_p_as_fine_as_a_lone_pair_s():
    found = distances_of(*features_of((15,) * 4, shift=2, width=1), permutations=199)
    assert found["p"].min() == pytest.approx(1 / 200) and (found["permutations"] > 239).sum() == 1


def test_copies_reach_neither_md_nor_a_split():
    features, columns = features_of((10, 10), shift=1)
    design = design_of(columns)
    twice = {name + tail: name for name in design.samples for tail in ("", "copy")}
    doubled, repeated = design.of_measured(twice, twice), features.loc[features.index.repeat(2)]
    pd.testing.assert_frame_equal(
        group_distances(repeated, doubled, Compare(99), 0).distances, distances_of(features, columns)
    )
    assert tuple(cohort_to_classify(doubled, repeated).samples) == design.samples
