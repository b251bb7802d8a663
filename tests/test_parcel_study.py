"""From subjects' profiles and the sheet to parcel tests and their summaries."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from builders import save_warp
from morphograph.brain.cohort import control_pool, pool_without, stacked_values
from morphograph.brain.cutting import parcellate
from morphograph.brain.parcellation import Parcellation, save_volume
from morphograph.brain.profiles import save_values
from morphograph.brain.subjects import profile_batch
from morphograph.brain.summaries import Analysis, agreement, summarise
from morphograph.brain.testing import Testing as ParcelTesting
from morphograph.brain.warps import Grid
from morphograph.config.settings import Jacobians
from morphograph.stats.blocks import block_means
from morphograph.study.members import Member
from planning import design_of, load


def test_subjects_are_read_counted_or_excluded(tmp_path):
    grid = Grid((12, 13, 14), np.eye(4))
    save_volume(parcellate(np.ones(grid.shape, np.int32), 30, np.ones(3)), grid, tmp_path / "parcels.nii")
    field = np.zeros((*grid.shape, 3))
    field[6, 6, 6] = 9

    def record(path, **settings):
        members, parcels = [Member("a", path.name, str(path), 0)], Parcellation(tmp_path / "parcels.nii")
        return profile_batch(members, parcels, parcels, Jacobians(**settings)).records[0]

    assert record(save_warp(tmp_path / "a.nii", field)).facts["folded_voxels"] > 0
    assert record(save_warp(tmp_path / "a.nii", field[1:])).reason.startswith("a.nii: its grid")
    save_volume(np.full(grid.shape, 1.2), grid, tmp_path / "map.nii")
    assert record(tmp_path / "map.nii", input="jacobian").facts["mean_log_jacobian"] == pytest.approx(np.log(1.2))
    assert "does not fit" in record(tmp_path / "map.nii", input="log_jacobian").reason
    assert "scalar image" in record(tmp_path / "map.nii").reason


def test_covariates_and_rescans_from_the_sheet_through_to_t(tmp_path):
    rng, subject = np.random.default_rng(0), np.append(np.arange(24), [3, 3, 20])
    sheet = pd.DataFrame({"sample": [f"scan{k}" for k in range(27)], "path": "a.swc", "Patient": subject})
    sheet = sheet.assign(
        group=np.where(subject < 14, "young", "old"), age=rng.uniform(20, 80, 27).round(1), site=subject % 3 + 1
    )
    text = sheet.assign(sex=np.array(["F", "m", "f", "M"])[subject % 4]).to_csv(index=False, sep=";", decimal=",")
    settings = {"groups": ["young", "old"], "covariates": ["Age", "sex", "site"], "categorical": ["site"]}
    design = load(tmp_path, text, kind="warp", labels="a.swc", **settings).checked.design
    values = rng.normal(size=(27, 6))
    values[:, 4], values[5, 5] = 0.7, np.nan
    for batch, rows in enumerate((slice(0, 10), slice(10, 27))):
        save_values(tmp_path / f"{batch}.npz", dict(zip(sheet["sample"][rows], values[rows], strict=True)))
    means = block_means(design, stacked_values([tmp_path / "0.npz", tmp_path / "1.npz"], design.samples))
    found = ParcelTesting("mean", design, 99, 0).of_parcels(means, pd.DataFrame({"parcel": range(1, 7)})).table
    people = (
        sheet.assign(y=values[:, 0], old=subject >= 14, male=subject % 2).groupby("Patient").mean(numeric_only=True)
    )
    fit = smf.ols("y ~ old + age + male + C(site)", people).fit(cov_type="HC2")
    assert found.loc[0, ["estimate", "t", "n_a", "n_b"]].tolist() == pytest.approx(
        [fit.params["old"], fit.tvalues["old"], 14, 10]
    )
    assert found.loc[4:, ["t", "p", "q", "p_fwe", "hedges_g"]].isna().all(axis=None)


def test_single_precision_in_blocks_gives_welch_s_t_and_a_null_that_holds():
    values = (0.9 + 0.01 * np.random.default_rng(0).normal(size=(30, 20_000))).astype(np.float32)
    values[:11, :50] -= 0.05
    design = design_of({"group": ["b"] * 11 + ["a"] * 19})
    found = ParcelTesting("mean", design, 199, 0).of_parcels(values, pd.DataFrame(index=range(20_000))).table
    assert np.allclose(found[["t", "p"]].T, stats.ttest_ind(*np.split(values.astype(float), [11]), equal_var=False))
    assert (found["p_fwe"][:50] < 0.05).all() and (found["q"][50:] < 0.05).sum() <= 6


def test_a_control_is_compared_with_the_other_controls_only(tmp_path):
    design = design_of({"group": list("aaaabb"), "subject": list("xxyzpq")}, groups=["a", "b"])
    profiles = {name: np.full((3000, 19), float(row)) for row, name in enumerate(design.samples)}
    save_values(tmp_path / "p.npz", profiles)
    pool = control_pool([tmp_path / "p.npz"], design, 0)

    def owners(row):
        rows, counts = np.unique(pool_without(pool, design, design.samples[row])[:, 0], return_counts=True)
        assert set(counts) == {1366}
        return rows.tolist()

    assert (owners(0), owners(1), owners(2), owners(4)) == ([2, 3], [2, 3], [0, 3], [0, 2, 3])


def table_of(q, t=(3, -3, 3, 1)):
    places = {"parcel": [1, 2, 3, 4], "region": list("AABB"), "compartment": "cortex", "contrast": "b - a"}
    corrected = dict.fromkeys(("p_fwe", "p_tfce", "p_study"), np.multiply(q, 3))
    return pd.DataFrame(places | {"t": t, "hedges_g": t, "p": q, "q": q} | corrected)


def test_summaries_count_findings_their_sides_and_their_support():
    q = {
        "kl": [0.01, 0.02, 0.03, 0.5],
        "mean": [0.01, 0.5, 0.5, 0.01],
        "spread": [0.01, 0.01, 1, 1],
        "reference": [1] * 4,
    }
    found = summarise({Analysis("d", 15, name): table_of(own) for name, own in q.items()}, 0.05)
    kl = found.findings.set_index("measure").loc["kl"]
    assert kl[["found", "higher", "lower", "found_fwe", "supported", "supported_by_mean"]].tolist() == [
        3,
        2,
        1,
        1,
        2,
        1,
    ]
    assert found.findings["supported"][1:].isna().all()
    assert found.top_parcels["supported_by"][:4].tolist() == ["mean, spread", "spread", "", ""]
    assert found.regions[:2][["region", "found", "share_found", "mean_g"]].to_numpy().tolist() == [
        ["A", 2, 1, 0],
        ["B", 1, 0.5, 2],
    ]


def test_agreement_is_voxel_by_voxel(tmp_path):
    numbers = np.array([1, 1, 1, 2, 3, 4], np.int32)
    save_volume(numbers.reshape(6, 1, 1), Grid((6, 1, 1), np.eye(4)), tmp_path / "l.nii")
    tests = {
        Analysis("d", 15, "mean"): table_of([0.01, 0.01, 1, 1], (1, 2, 3, 4)),
        Analysis("d", 15, "kl"): table_of([0.01, 1, 0.01, 1], (2, 1, 4, 3)),
    }
    row = agreement(tests, dict.fromkeys(tests, str(tmp_path / "l.nii")), 0.05).iloc[0]
    expected = stats.spearmanr(*(table["hedges_g"].to_numpy()[numbers - 1] for table in tests.values())).statistic
    assert (row["spearman"], row["dice"]) == pytest.approx((expected, 2 * 3 / 8))
