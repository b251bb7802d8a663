"""TFCE, the family-wise p over all searches, regions, clusters and single subjects."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import ndimage, stats

from morphograph import InputError, weighted_degree
from morphograph.brain.clusters import clusters_and_peaks
from morphograph.brain.cutting import parcellate
from morphograph.brain.individuals import deviant_regions
from morphograph.brain.measures import by_compartment
from morphograph.brain.parcellation import Parcellation, save_volume
from morphograph.brain.profiles import COLUMNS
from morphograph.brain.regions import Regions
from morphograph.brain.sparse_graph import edge_list
from morphograph.brain.volumes import Grid
from morphograph.config.parcel_measures import Recipe
from morphograph.stats import family
from morphograph.stats.deviations import deviations, family_wise_p
from morphograph.stats.engine import CLUSTERS, EXPLORATORY, effects_in_columns
from morphograph.stats.searches import Search, share_as_large, study_p
from morphograph.stats.tfce import STEP, Neighbourhood
from morphograph.study.areas import areas_of, named_areas
from morphograph.study.label_table import Label
from planning import design_of
from reference import parcel_distances, similarity


def parcellation(folder, numbers):
    save_volume(numbers.astype(np.int32), Grid(numbers.shape, np.diag([2.0, 2, 2, 1])), folder / "p.nii")
    parcels = Parcellation(folder / "p.nii")
    return parcels, Neighbourhood.of(parcels.touching, np.bincount(parcels.owner))


def voxelwise_tfce(volume):
    """The definition, height by height."""
    scores = np.zeros(volume.shape)
    for sign in (1, -1):
        for height in np.arange(1, int(np.abs(volume).max() / STEP) + 1) * STEP:
            sets, _ = ndimage.label(sign * volume >= height)
            scores += np.where(sets > 0, np.bincount(sets.ravel())[sets] ** 0.5 * height**2 * STEP, 0)
    return scores


@pytest.mark.parametrize("seed", range(4))
def test_tfce_of_parcels_is_that_of_their_painted_voxels(tmp_path, seed):
    rng = np.random.default_rng(seed)
    labels = np.digitize(ndimage.gaussian_filter(rng.normal(size=(16, 14, 12)), 1.5), [-0.05, 0.05])
    numbers = parcellate(labels, 4, np.ones(3))
    parcels, touching = parcellation(tmp_path, numbers)
    t = rng.normal(0.5, 2, parcels.size).astype(np.float32)
    t[::17] = np.nan
    expected = voxelwise_tfce(np.nan_to_num(np.append(0, t))[numbers])
    assert np.append(0, touching.scores(t))[numbers] == pytest.approx(expected)


def test_tfce_agrees_with_nilearn(tmp_path):
    from nilearn.mass_univariate._utils import calculate_tfce

    t = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(14, 14, 14)), 1.5)
    t *= 100.001 * STEP / np.abs(t).max()  # nilearn takes 100 steps up to the peak, and leaves the step out of its sum
    _, touching = parcellation(tmp_path, np.arange(t.size).reshape(t.shape) + 1)
    theirs = np.abs(calculate_tfce(t[..., None], ndimage.generate_binary_structure(3, 1))).ravel()
    assert np.percentile(np.abs(touching.scores(t.ravel()) - STEP * theirs) / (STEP * theirs + 1), 98) < 1e-3


def test_the_null_of_tfce_is_that_of_plain_relabelling_in_any_batches(tmp_path, monkeypatch):
    _, touching = parcellation(tmp_path, np.arange(1, 217).reshape(6, 6, 6))
    rng, design = np.random.default_rng(0), design_of({"group": ["a"] * 10 + ["b"] * 10})
    values = ndimage.gaussian_filter(rng.normal(size=(20, 6, 6, 6)), (0, 1, 1, 1)).reshape(20, -1)
    ours = effects_in_columns(values, design, 499, 0, touching=touching).searches[CLUSTERS]
    shuffled = (np.split(rng.permutation(values), 2) for _ in range(300))
    plain = [touching.scores(stats.ttest_ind(*halves, equal_var=False).statistic).max() for halves in shuffled]
    assert stats.ks_2samp(np.expm1(ours.maxima), plain).pvalue > 0.01
    monkeypatch.setattr(family, "MAX_HELD_STATISTICS", 1)
    again = effects_in_columns(values, design, 499, 0, touching=touching).searches[CLUSTERS]
    assert again.p_fwe == pytest.approx(ours.p_fwe)


def search_of(statistics):
    """The first is the observed one."""
    return Search(statistics[:1], share_as_large(statistics[1:], statistics[:1]), statistics[1:])


def test_the_study_s_p_is_uniform_over_unlike_and_correlated_searches():
    rng, least = np.random.default_rng(0), []
    for _ in range(1000):
        shared = rng.normal(size=100)
        searches = [search_of(np.exp(scale * (shared + rng.normal(size=100)))) for scale in (0.1, 0.5, 2)]
        least.append(min(p[0] for p in study_p(searches, [5, 1, 1])))
    assert np.mean(np.array(least)[:, None] <= [0.05, 0.2], axis=0) == pytest.approx([0.05, 0.2], abs=0.025)


def test_copies_of_a_search_cost_nothing_and_independent_ones_what_sidak_says():
    rng = np.random.default_rng(0)
    searches = [search_of(np.append(4.0, rng.exponential(size=50_000))) for _ in range(3)]
    own = searches[0].p_fwe[0]
    assert study_p([searches[0]] * 3, [1, 1, 1])[0][0] == own
    assert study_p(searches, [1, 1, 1])[0][0] == pytest.approx(1 - (1 - own) ** 3, rel=0.1)


def test_without_relabellings_the_study_s_p_is_bonferroni_s():
    values = np.random.default_rng(0).normal(size=(6, 4)) + 20 * (np.arange(6) > 2)[:, None]
    found = effects_in_columns(values, design_of({"group": list("aaabbb")}), 99, 0)
    (first, second) = study_p([found.searches[EXPLORATORY]] * 2, [3, 1])
    assert first == pytest.approx(found.table["p_fwe"] * 4 / 3) and second == pytest.approx(found.table["p_fwe"] * 4)


@pytest.mark.parametrize("size", [2, 15, 240])
def test_scraps_are_no_parcels(size):
    labels = np.zeros((30, 12, 12), np.int32)
    labels[:20], labels[22, ::2, ::2], labels[25:27, :2, :2] = 1, 2, 3
    parcels = parcellate(labels, size, np.ones(3))
    assert (parcels[:20] > 0).all() and not parcels[22].any() and parcels[25:].any() == (size <= 16)
    assert np.bincount(parcels.ravel())[1:].min() >= max(size / 2, 2)


ATLAS = [
    Label("Left-Hippocampus", "deep"),
    Label("Right-Hippocampus", "deep"),
    Label("Insula (L)", "left_cortex"),
    Label("Insula (R)", "right_cortex"),
    Label("Cuneus (L)", "left_cortex"),
    Label("Brainstem", "deep"),
]


def test_both_sides_can_be_named_where_they_are_all_that_there_is():
    areas = areas_of(ATLAS[:2])
    assert [area.name for area in areas] == ["Left-Hippocampus", "Right-Hippocampus", "All labels"]
    assert named_areas(areas, ["hippocampus"]) == [True, True, True]
    assert named_areas(areas, ["deep"]) == [False, False, True]


def test_areas_and_the_names_that_users_give_them():
    areas = areas_of(ATLAS)
    assert {area.name: area.regions for area in areas[len(ATLAS) :]} == {
        "All labels": (0, 1, 2, 3, 4, 5),
        "deep": (0, 1, 5),
        "left_cortex": (2, 4),
        "Cortex (both sides)": (2, 3, 4),
        "Hippocampus (both sides)": (0, 1),
        "Insula (both sides)": (2, 3),
    }

    def named(*names):
        return [area.name for area, is_named in zip(areas, named_areas(areas, names), strict=True) if is_named]

    assert named("hippocampus") == ["Left-Hippocampus", "Right-Hippocampus", "Hippocampus (both sides)"]
    assert named("left insula", "DEEP") == ["Insula (L)", "deep"]
    assert named("Insula (both sides)") == ["Insula (both sides)"]
    with pytest.raises(InputError, match="hippocampus"):
        named("hipocampus")


def test_a_region_s_mean_counts_parcels_by_size_and_leaves_out_the_folded():
    regions = Regions(pd.DataFrame({"region": ["A", "B", "C"], "compartment": "x", "voxels": [45, 20, 14]}))
    parcels = pd.DataFrame({"region": list("AAAB"), "compartment": "x", "voxels": [10, 30, 5, 10]})
    means = regions.means(np.array([[1, 2, np.nan, 7], [0, 0, 9, 5]]), parcels)
    assert means == pytest.approx(np.array([[1.75, 7, np.nan, 2.8], [0, 5, np.nan, 1]]), nan_ok=True)
    assert np.isnan(regions.log_volumes(regions.volumes(np.ones((1, 3))))).tolist() == [[False, False, True, False]]


def test_clusters_have_one_sign_and_their_local_peaks(tmp_path):
    t = np.array([3, 5, 4, 6, -4, -5, 0, 9.0])
    parcels, _ = parcellation(tmp_path, np.arange(1, 9).reshape(8, 1, 1))
    tests = pd.DataFrame({"t": t, "p_tfce": np.where(t, 0.01, 1), "parcel": range(1, 9), "region": list("ABBBCCCD")})
    others = [
        "x",
        "y",
        "z",
        "estimate",
        "ci_low",
        "ci_high",
        "percent",
        "percent_low",
        "percent_high",
        "p_fwe",
        "p_study",
    ]
    tests = tests.assign(contrast="b - a", voxels=1, **dict.fromkeys(others, 0))
    found = clusters_and_peaks(tests, parcels.touching, parcels.voxel_volume, 0.05)
    assert found[["cluster", "direction", "parcels", "regions", "parcel"]].to_numpy().tolist() == [
        [1, "higher", 4, "B; A", 4],
        [1, "higher", 4, "B; A", 2],
        [2, "lower", 2, "C", 6],
        [3, "higher", 1, "D", 8],
    ]
    assert found["volume"].tolist() == pytest.approx([32, 32, 16, 8])


def test_a_deviation_is_the_place_in_the_other_controls_prediction_interval():
    rng = np.random.default_rng(0)
    age, values = rng.uniform(20, 80, 14).round(1), rng.normal(size=(14, 3))
    columns = {"group": ["a"] * 12 + ["b"] * 2, "age": age, "subject": [0, 0, *range(1, 13)]}
    design = design_of(columns, groups=["a", "b"], covariates=["age"])
    found = {deviation.row: deviation for deviation in deviations(values, design)}
    for row, controls in {13: [0, *range(2, 12)], 1: list(range(2, 12)), 5: [0, 2, 3, 4, *range(6, 12)]}.items():
        fit = sm.OLS(values[controls, 1], sm.add_constant(age[controls])).fit()
        predicted = fit.get_prediction([1, age[row]])
        t = (values[row, 1] - predicted.predicted_mean[0]) / predicted.se_obs[0]
        assert (found[row].t[1], found[row].freedom) == pytest.approx((t, fit.df_resid))
        assert stats.norm.cdf(found[row].z[1]) == pytest.approx(stats.t.cdf(t, fit.df_resid))


def test_a_patient_from_a_site_without_controls_is_not_judged():
    columns = {"group": ["a"] * 8 + ["b"] * 3, "site": list("xxxxyyyyxzz")}
    design = design_of(columns, groups=["a", "b"], covariates=["site"])
    assert {own.row for own in deviations(np.random.default_rng(0).normal(size=(11, 2)), design)} == set(range(9))


def test_subjects_who_are_noisy_everywhere_are_seldom_called_deviant_but_a_lesion_is():
    rng, design = np.random.default_rng(0), design_of({"group": ["a"] * 20 + ["b"] * 6}, groups=["a", "b"])
    healthy, lesions = [], []
    for _ in range(60):
        values = rng.normal(size=(26, 100)) * rng.lognormal(0, 0.3, (26, 1))
        values[25, 7] -= 15
        found = sorted(deviations(values, design), key=lambda deviation: deviation.row)
        p = np.array(list(family_wise_p(found, design)))
        healthy.append(p[20:25].min(axis=1) < 0.05)
        lesions.append(p[25, 7] < 0.05)
    assert np.mean(healthy) < 0.08 and np.mean(lesions) > 0.9


@pytest.fixture
def profiles():
    rng = np.random.default_rng(0)
    return np.column_stack([np.sort(rng.normal(size=(60, 15)), axis=1), rng.uniform(0.1, 1, (60, 4))])


def test_degree_within_a_compartment_ignores_the_others(profiles):
    compartments = np.array(["cortex"] * 40 + ["csf"] * 19 + ["lone"])
    degrees = by_compartment(profiles, Recipe("kl", "inverse", within_compartments=True), 1, compartments)
    assert degrees[:40] == pytest.approx(weighted_degree(profiles[:40, COLUMNS["kl"]], "kl")) and np.isnan(degrees[-1])


@pytest.mark.parametrize("metric", list(COLUMNS))
def test_a_sparse_graph_has_each_parcel_s_strongest_edges_once(profiles, metric):
    own = profiles[1:, COLUMNS[metric]]
    weights = similarity(parcel_distances(own, own, metric), "inverse") - 2 * np.eye(len(own))
    nearest = np.argsort(-weights, axis=1)[:, :3]
    expected = {(min(a, b) + 2, max(a, b) + 2): weights[a, b] for a, row in enumerate(nearest) for b in row}
    profiles[0] = np.nan
    edges = edge_list(profiles, Recipe(metric, "inverse", nearest=3)).set_index(["parcel_a", "parcel_b"])["weight"]
    assert len(edges) == len(expected) and edges.to_dict() == pytest.approx(expected, abs=1e-5)


def test_a_region_named_in_advance_needs_less_to_deviate():
    design = design_of({"group": ["a"] * 30 + ["b"]}, groups=["a", "b"])
    logs = np.random.default_rng(0).normal(size=(31, 100))
    logs[30, 0] = logs[:30, 0].mean() + 3.4 * logs[:30, 0].std()
    areas = pd.DataFrame({"region": range(100), "scale": "region", "primary": 0})
    for primary in (0, 1):
        areas.loc[0, "primary"] = primary
        found = deviant_regions(logs, areas, design, 0.05)
        assert found.query("group == 'b' and region == 0")["deviant"].item() == primary
