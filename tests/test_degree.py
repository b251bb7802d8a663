import os
import sys

import numpy as np
import pytest

from morphograph import InputError, weighted_degree
from morphograph.brain.degree import nearest_neighbours, percentile, reference_degree
from morphograph.brain.degree.kernels import sum_weights
from reference import parcel_distances, similarity
from running import call

METRICS = ["wasserstein", "kl", "median_iqr"]


def profiles_of(metric, kind="smooth", n=1700):
    rng = np.random.default_rng(n)
    voxels = rng.normal(0, 0.3, (n, 1)) + rng.lognormal(-3.5, 0.6, (n, 1)) * rng.normal(size=(n, 15))
    if kind == "ties":
        voxels = voxels[rng.integers(30, size=n)]
    if kind == "constant":
        voxels[::2] = voxels[::2, :1]
    if kind == "wide":
        voxels = voxels * 40 + 500
    if kind == "outliers":
        voxels[:3] += [[60], [-900], [3000]]
    voxels.sort(axis=1)
    columns = {
        "wasserstein": voxels.T,
        "kl": [voxels.mean(axis=1), voxels.var(axis=1)],
        "median_iqr": [voxels[:, 7], voxels[:, 11] - voxels[:, 3]],
    }
    return np.column_stack(columns[metric])


def assert_between(found, distances, weights, cut):
    """Edges within rounding of the cut-off may fall either way."""
    least, most = (
        (weights * (distances <= limit)).sum(axis=1) / (len(found) - 1)
        for limit in (cut * (1 - 2e-6) - 1e-7, cut * (1 + 2e-6) + 1e-7)
    )
    assert (found >= least * (1 - 1e-5) - 1e-300).all() and (found <= most * (1 + 1e-5) + 1e-300).all()


@pytest.mark.parametrize("kind", ["smooth", "ties", "constant", "wide", "outliers"])
@pytest.mark.parametrize("transform", ["exp", "inverse"])
@pytest.mark.parametrize("metric", METRICS)
def test_degrees_match_the_full_matrix(metric, transform, kind):
    profiles = profiles_of(metric, kind)
    distances = parcel_distances(profiles, profiles, metric)
    weights, n = similarity(distances, transform), len(profiles)
    np.fill_diagonal(weights, 0)

    def degree(**threshold):
        return weighted_degree(profiles, metric, transform, **threshold)

    np.testing.assert_allclose(degree(), weights.sum(axis=1) / (n - 1), rtol=1e-5, atol=1e-300)
    np.testing.assert_allclose(
        degree(nearest=20), np.sort(weights)[:, -20:].sum(axis=1) / (n - 1), rtol=1e-5, atol=1e-300
    )
    assert_between(degree(min_weight=0.8), distances, weights, -np.log(0.8) if transform == "exp" else 0.25)
    pairs = np.sort(distances[np.triu_indices(n, 1)])
    for percent in (5, 100):
        assert_between(degree(top_percent=percent), distances, weights, pairs[round(percent / 100 * len(pairs)) - 1])


@pytest.mark.parametrize("metric", METRICS)
def test_the_cut_off_is_exact_when_first_bracketed_by_sampling(metric):
    profiles = profiles_of(metric, n=8300)
    distances = np.concatenate(
        [parcel_distances(rows, profiles, metric).astype(np.float32) for rows in np.split(profiles, 10)]
    )
    np.fill_diagonal(distances, np.inf)
    rank = 2 * round(0.1 * 8300 * 8299 / 2) - 1
    assert_between(
        weighted_degree(profiles, metric, "inverse", top_percent=10),
        distances,
        1 / (1 + distances),
        np.partition(distances.ravel(), rank)[rank],
    )


@pytest.mark.parametrize("guessed_distances", [(0, 1e-4), (5, 6)])
def test_a_wrong_first_bracket_gives_the_same_cut_off(monkeypatch, guessed_distances):
    profiles = profiles_of("wasserstein")
    expected = weighted_degree(profiles, top_percent=10)
    wrong = percentile._Bracket(*np.array(guessed_distances, np.float32).view(np.int32).tolist())
    monkeypatch.setattr(percentile, "MANY_PARCELS", 0)
    monkeypatch.setattr(percentile, "_guess", lambda *_: wrong)
    assert np.array_equal(weighted_degree(profiles, top_percent=10), expected)


def test_far_apart_tiles_and_threads_give_the_same_sums():
    profiles = profiles_of("wasserstein", n=5000)
    expected = (similarity(parcel_distances(profiles, profiles, "wasserstein"), "exp").sum(axis=1) - 1) / 4999
    np.testing.assert_allclose(weighted_degree(profiles, threads=1), expected, rtol=2e-6)
    assert np.array_equal(weighted_degree(profiles, threads=1), weighted_degree(profiles, threads=3))


def test_two_parcels_and_other_numbers_of_quantiles():
    assert weighted_degree([[0, 1], [1, 3]], "wasserstein", "inverse") == pytest.approx([0.4, 0.4])
    assert weighted_degree(np.zeros((700, 21))) == pytest.approx(1)
    assert weighted_degree([[0, 1], [1, 1]], "kl", nearest=5) == pytest.approx([2 / 3] * 2)


def test_reference_degree_and_neighbours():
    profiles, pool = profiles_of("wasserstein"), profiles_of("wasserstein", n=900)
    assert np.allclose(
        reference_degree(profiles, pool, "exp"),
        np.exp(-parcel_distances(profiles, pool, "wasserstein")).mean(axis=1),
        rtol=1e-5,
    )
    nearest = np.argsort(parcel_distances(pool, pool, "wasserstein"), axis=1)[:, 1:4]
    assert np.array_equal(np.sort(nearest_neighbours(pool, 3, "exp")[1]), np.sort(nearest))


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((np.ones((5, 15)), "kl"), {}, r"needs \(N, 2\)"),
        ((np.full((5, 15), np.nan),), {}, "non-finite"),
        ((np.ones((5, 15)), "wasserstien"), {}, "'wasserstein'"),
        ((np.ones((5, 15)), "wasserstein", "cosine"), {}, "exp, inverse"),
        ((np.ones((5, 15)),), {"nearest": 2, "top_percent": 1}, "one threshold"),
        ((np.ones((5, 15)),), {"top_percent": 101}, "maximum of 100"),
    ],
)
def test_bad_input(arguments, options, message):
    with pytest.raises(InputError, match=message):
        weighted_degree(*arguments, **options)


def test_all_degrees_share_one_compilation():
    quantiles = np.sort(np.random.default_rng(0).normal(size=(20, 15)).astype(np.float32))
    weighted_degree(quantiles)
    compiled = list(sum_weights.signatures)
    reference_degree(quantiles, quantiles[:5], "exp")
    weighted_degree(np.abs(quantiles[:, :2]), "kl")
    assert sum_weights.signatures == compiled


@pytest.mark.folders
def test_the_run_that_compiles_gives_the_digits_of_later_runs(tmp_path):
    code = (
        "import numpy, morphograph; profiles = numpy.random.default_rng(0).uniform(0.01, 1, (1500, 15));"
        "print(morphograph.weighted_degree(numpy.sort(profiles)).tolist(),"
        "morphograph.weighted_degree(profiles[:, :2], 'kl').tolist())"
    )
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    cold, warm = (call(sys.executable, "-c", code, cwd=tmp_path, env=variables) for _ in range(2))
    assert hash(cold) == hash(warm) and len(cold) > 30_000
