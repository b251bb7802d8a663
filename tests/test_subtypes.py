"""Subtypes, on synthetic feature tables and on real traces."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from morphograph import measure, read_graph
from morphograph.stats import subtypes as module
from morphograph.stats.subtypes import find_subtypes
from morphograph.stats.subtypes_shares import POOLED_ERROR, share_tests
from morphograph.stats.subtypes_valley import Evidence
from planning import design_of

ANIMALS = np.repeat(np.arange(12), 15)
GROUPS = np.where(ANIMALS < 6, "a", "b")


def noise(seed=0, features=20):
    return np.random.default_rng(seed).normal(size=(len(ANIMALS), features))


def planted(kinds, seed=0):
    """Each kind lies 3 SDs higher in four features of its own."""
    return noise(seed) + 3 * (np.arange(20) // 4 == kinds[:, None])


def find(values, count=None, design=None):
    design = design or design_of({"group": GROUPS, "animal": ANIMALS})
    return find_subtypes(pd.DataFrame(values).add_prefix("f"), design, count, 199, 0)


def sized(rng):
    return noise() + 3 * rng.normal(size=(len(ANIMALS), 1))


SINGLE_POPULATIONS = {
    "normal": lambda rng: noise(),
    "skewed, through size": lambda rng: np.exp(sized(rng) / 3),
    "heavy tails": lambda rng: noise() / np.sqrt(rng.chisquare(2, (len(ANIMALS), 1))),
    "counts and flags": lambda rng: np.hstack([values := sized(rng), np.round(values / 2), values > 0]),
    "a median on two steps": lambda rng: np.hstack([noise(), np.where(noise()[:, :1] > 0, 9, 6) + noise(1, 1) / 200]),
    "missing together": lambda rng: np.where((ANIMALS[:, None] % 4 == 0) & (np.arange(20) < 9), np.nan, sized(rng)),
    "outliers": lambda rng: noise() + 50 * (np.arange(len(ANIMALS)) < 4)[:, None],
    "animals differ": lambda rng: noise() + 2 * rng.normal(size=(12, 20))[ANIMALS],
}


@pytest.mark.parametrize("name", SINGLE_POPULATIONS)
def test_one_population_has_no_subtypes(name):
    found = find(SINGLE_POPULATIONS[name](np.random.default_rng(1)))
    assert set(found.subtypes["subtype"]) == {1} and found.subtype_summary["note"].tolist() == [module.NO_VALLEY]
    assert found.subtype_markers.empty and found.subtype_tests.empty


def test_three_subtypes_in_two_groups_and_the_shift_in_their_shares_are_recovered():
    rng = np.random.default_rng(0)
    kinds = np.concatenate([rng.choice(3, 90, p=shares) for shares in ([0.7, 0.1, 0.2], [0.3, 0.5, 0.2])])
    found = find(np.exp(planted(kinds) / 3))
    assert adjusted_rand_score(kinds, found.subtypes["subtype"]) > 0.95
    assert found.subtype_summary["n"].is_monotonic_decreasing and found.subtype_summary["stability"].min() > 0.85
    assert set(found.subtype_summary["warning"]) == {""}
    subtype_of_kind = found.subtypes["subtype"].groupby(kinds).median()
    assert (found.subtype_tests.set_index("subtype")["q"][subtype_of_kind] < 0.05).tolist() == [True, True, False]
    shares = pd.Series(found.subtypes["subtype"] == 2).groupby(ANIMALS).mean()
    assert sorted(found.subtype_shares["subtype_2"]) == pytest.approx(sorted(shares))
    assert found.subtype_tests["estimate"][1] == pytest.approx(shares[6:].mean() - shares[:6].mean())


def test_markers_are_the_planted_features_without_restatements_and_typical_members_are_central():
    kinds = (np.arange(len(ANIMALS)) % 3 == 0).astype(int)
    values = noise() + 6 * kinds[:, None] * (np.arange(20) < 3)
    values = np.column_stack([values, -np.exp(values[:, 0])])
    found = find(values)
    is_member = found.subtypes["subtype"] == 2
    marks = found.subtype_markers.query("subtype == 2").set_index("feature")
    assert set(marks.index) in ({"f0", "f1", "f2"}, {"f20", "f1", "f2"})
    expected = [
        np.median(values[is_member, 1]),
        np.median(values[~is_member, 1]),
        roc_auc_score(is_member, values[:, 1]),
    ]
    assert marks.loc["f1", ["median", "median_rest", "auc"]].tolist() == pytest.approx(expected)
    rows = found.subtypes.index[found.subtypes["sample"].isin(found.subtype_summary["typical"][1].split("; "))]
    radii = np.linalg.norm(noise(), axis=1)
    assert is_member[rows].all() and len(set(ANIMALS[rows])) == 3 and radii[rows].max() < np.median(radii)


def test_an_island_of_two_animals_is_called_that():
    summary = find(planted(np.isin(ANIMALS, [3, 7]).astype(int))).subtype_summary
    assert summary["warning"].tolist() == ["", "made of 2 subjects: 30 of 30 samples come from 3 and 7"]
    assert summary["stability"][1] < summary["stability"][0]


def test_subtypes_that_each_have_their_own_animals_are_found_and_tested():
    found = find(planted((ANIMALS < 6).astype(int)))
    assert adjusted_rand_score(GROUPS, found.subtypes["subtype"]) == 1
    assert (found.subtype_tests["q"] < 0.05).all() and set(found.subtype_tests["note"]) == {POOLED_ERROR}


def test_a_given_count_stops_early_or_forces_cuts_and_says_so():
    kinds = np.arange(len(ANIMALS)) % 3
    assert find(planted(kinds), 2).subtype_summary["note"].tolist() == ["", ""]
    assert sorted(find(planted(kinds), 4).subtype_summary["note"]) == ["", "", module.FORCED, module.FORCED]
    forced = find(noise(), 3).subtype_summary
    assert len(forced) == 3 and forced["stability"].max() < 0.75


def test_exact_copies_count_once_and_share_their_subtype():
    values = planted(np.arange(len(ANIMALS)) % 2)
    values[:20] = values[0] + 30
    design = design_of({"group": GROUPS, "animal": ANIMALS})
    design = replace(design, copy_of=tuple((copy, design.samples[0]) for copy in design.samples[1:20]))
    found = find(values, design=design)
    assert len(found.subtype_summary) == 2 and found.subtypes["subtype"][:20].nunique() == 1
    assert found.subtype_summary["n"].sum() == found.subtype_shares["n"].sum() == len(ANIMALS) - 19


def test_samples_beyond_the_searched_ones_follow(monkeypatch):
    monkeypatch.setattr(module, "MAX_EMBEDDED", 100)
    kinds = np.arange(len(ANIMALS)) % 2
    assert adjusted_rand_score(kinds, find(planted(kinds)).subtypes["subtype"]) > 0.95


@pytest.mark.parametrize("count", [None, 3])
@pytest.mark.parametrize("samples", [1, 2, 5, 14, 40])
def test_poor_tables_get_an_answer(samples, count):
    design = design_of({"group": ["a"] * samples})
    for values in (np.ones((samples, 2)), np.full((samples, 2), np.nan), np.empty((samples, 0))):
        note = module.TOO_FEW if samples < 14 else module.NO_FEATURES
        assert find(values, count, design).subtype_summary["note"].tolist() == [note]
    for values in (noise()[:samples, :1], np.where(noise() > 2, np.inf, noise())[:samples]):
        assert find(values, count, design).subtypes["subtype"].nunique() == min(count or 1, samples)


def test_the_valleys_p_is_the_binomial_one():
    assert Evidence(valley=3, heap=14).p == pytest.approx(stats.binomtest(3, 17, alternative="less").pvalue)


def test_a_small_group_without_members_is_no_finding():
    subtypes = np.array([2] * 7 + [1] * 17)
    is_small = np.arange(24) >= 20
    assert stats.ttest_ind(subtypes[is_small] + [0, 0, 0, 1e-3], subtypes[~is_small], equal_var=False).pvalue < 0.01
    tests = share_tests(subtypes, design_of({"group": np.where(is_small, "b", "a")}), 199, 0)
    pooled = stats.chi2_contingency([[7, 13], [0, 4]], correction=False).pvalue
    assert tests["p"].tolist() == pytest.approx([pooled] * 2, abs=0.02)
    assert (tests["ci_low"] < 0).all() and (tests["ci_high"] > 0).all() and (tests["q"] >= tests["p"]).all()


@pytest.mark.parametrize("strays", [0, 1])
def test_the_interval_of_a_difference_in_shares_ends_at_100_points(strays):
    subtypes = np.array([2] * (12 - strays) + [1] * (12 + strays))
    tests = share_tests(subtypes, design_of({"group": ["a"] * 12 + ["b"] * 12}), 199, 0).set_index("subtype")
    assert tests["estimate"].tolist() == pytest.approx(np.array([1, -1]) * (12 - strays) / 12)
    assert 0.3 < tests["ci_low"][1] < tests["estimate"][1] <= tests["ci_high"][1] + 1e-12
    assert [tests["ci_high"][1], tests["ci_low"][2]] == pytest.approx([1, -1])


@pytest.mark.real
def test_real_pyramidal_and_basket_cells_are_told_apart(data):
    folder = data / "markram_rat_cortex"
    sheet = pd.read_csv(folder / "samples.tsv", sep="\t").query("group in ('pyramidal', 'basket')")
    sheet = sheet.groupby("group").sample(30, random_state=0)
    features = pd.DataFrame([measure(read_graph(folder / path), "extended") for path in sheet["path"]])
    found = find(features, design=design_of({"group": ["a"] * len(sheet)}))
    assert adjusted_rand_score(sheet["group"], found.subtypes["subtype"]) > 0.8
