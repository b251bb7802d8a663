"""Columns outside the model that threaten a finding or a subtype, and those that only seem to."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from morphograph import measure, read_graph
from morphograph.stats.adjustment import Baseline
from morphograph.stats.features import feature_tests
from morphograph.stats.partition_threats import partition_threats
from morphograph.stats.suspects import find_suspects, rows_of
from morphograph.stats.threats import find_threats
from morphograph.study.design import load_design
from planning import design_of, named
from test_flags import read_cohort, saved

GROUPS = np.repeat(["a", "b"], 20)
IS_B = GROUPS == "b"
IS_LATE = np.arange(40) % 20 < np.where(IS_B, 16, 4)
BATCH = np.where(IS_LATE, "late", "early")


def noise(rows, columns=6, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("f")


def qc_of(sheet, **facts):
    return pd.concat([named(sheet)[["sample"]].assign(**facts, duplicate_of=""), pd.DataFrame(sheet)], axis=1)


def effects_of(features, design):
    return feature_tests(features, design, [], 99, 0).table


def threats_of(features, sheet, facts=None, **settings):
    design = design_of(sheet, **settings)
    return find_threats(qc_of(sheet, **facts or {}), features, design, effects_of(features, design))


def test_the_partial_f_test_with_gaps():
    values, model, added = noise(30, 3).to_numpy(copy=True), noise(30, 2, 1).to_numpy(), noise(30, 2, 2).to_numpy()
    values[:7, 1] = np.nan
    found = Baseline(values, model).explained_by(added)
    for column, p in zip(values.T, found.p, strict=True):
        small, large = (
            sm.OLS(column, sm.add_constant(own), missing="drop").fit() for own in (model, np.hstack([model, added]))
        )
        assert p == pytest.approx(large.compare_f_test(small)[1])


def test_a_batch_effect_is_marked_and_a_true_effect_is_not():
    features = noise(40)
    features["f0"] += 5 * IS_LATE
    features["f1"] += 5 * IS_B
    findings, cohort = threats_of(features, {"group": GROUPS, "batch": BATCH})
    assert findings[["contrast", "feature", "column"]].values.tolist() == [["b - a", "f0", "batch"]]
    assert findings["threat"][0].startswith("Adjusted for 'batch', which goes with the groups, the estimate goes from")
    assert cohort[["column", "goes_with", "n_features", "n_findings"]].values.tolist() == [["batch", "b - a", 1, 1]]
    assert threats_of(features, {"group": GROUPS, "batch": BATCH}, covariates=["batch"]).cohort.empty


@pytest.mark.parametrize(
    ("columns", "settings"),
    [
        ({"group": np.where(np.arange(40) % 5 == 0, "c", GROUPS)}, {}),
        ({"group": GROUPS, "weight": noise(40, 1, 5)["f0"]}, {"covariates": ["weight"]}),
        ({"depth": 3 * IS_B + noise(40, 1, 5)["f0"]}, {"predictor": "depth"}),
        ({"group": GROUPS, "animal": np.arange(40) // 2}, {}),
    ],
)
def test_the_adjusted_estimate_is_that_with_the_column_as_a_covariate(columns, settings):
    features, sheet = noise(40).add(8 * IS_LATE, axis=0), columns | {"batch": BATCH}
    features.iloc[::7, 1] = np.nan
    found = threats_of(features, sheet, **settings).findings
    covariates = [*settings.get("covariates", []), "batch"]
    refitted = found.merge(effects_of(features, design_of(sheet, **settings | {"covariates": covariates})))
    assert set(refitted["feature"]) == set(features)
    assert refitted["adjusted"].to_numpy() == pytest.approx(refitted["estimate"].to_numpy())


def test_a_batch_within_subjects_is_seen_through_their_differences():
    animal = np.arange(40) % 20
    features = noise(40).add(5 * IS_LATE + 30 * noise(20, 1, 3)["f0"].to_numpy()[animal], axis=0)
    found = threats_of(features, {"group": GROUPS, "animal": animal, "batch": BATCH}).findings
    assert len(found) == 6 and found["adjusted"].abs().max() < 1.5


def test_a_batch_that_is_the_groups_cannot_be_adjusted_for():
    features = noise(40).assign(f0=lambda own: own["f0"] + 5 * IS_B)
    found = threats_of(features, {"group": GROUPS, "scanner": np.where(IS_B, "Zeiss", "Leica")}).findings
    row = found.set_index("feature").loc["f0"]
    assert np.isnan(row["adjusted"]) and row["threat"].startswith("This cannot be told from an effect of 'scanner'")


def test_a_floor_on_radii_that_is_the_groups_threatens_calibre_alone():
    features = noise(40, 2).add(5 * IS_B, axis=0).set_axis(["radius_mean", "n_edges"], axis=1)
    found = threats_of(features, {"group": GROUPS}, {"min_radius": np.where(IS_B, 0.5, 0.3)})
    assert found.findings["feature"].tolist() == ["radius_mean"]
    assert found.cohort["threat"].item() == (
        "Smallest radius goes with the groups. It could account for the effect in 1 feature with q < 0.05: "
        "'Branch radius (mean)'. To check, see 'Adjusting for a column' in docs/checks.md."
    )


def test_a_feature_at_risk_in_two_contrasts_counts_once():
    groups = np.repeat(["a", "b", "c"], [20, 10, 10])
    features, sheet = noise(40).assign(f0=lambda own: own["f0"] + 8 * IS_LATE), {"group": groups}
    features["f0"] += 4 * IS_B
    findings, cohort = threats_of(features, sheet | {"batch": np.where(IS_LATE & IS_B, "late", "early")})
    assert (findings["feature"] == "f0").sum() > 1 and cohort["n_findings"].item() == 1


def test_a_column_that_matters_to_one_feature_of_many_is_not_said_to_explain_little():
    features = noise(40, 60).assign(f0=lambda own: own["f0"] + 8 * IS_LATE)
    sentence = threats_of(features, {"group": GROUPS, "batch": BATCH}).cohort["threat"].item()
    assert "is linked to 1 feature. It could account for the effect in 1 feature" in sentence and "%" not in sentence


def test_axons_that_hide_a_difference():
    features = noise(40, 1).assign(f0=lambda own: own["f0"] + 5 * IS_LATE - 3 * IS_B)
    found = threats_of(features, {"group": GROUPS}, {"neurite_types": np.where(IS_LATE, "axon+dendrite", "dendrite")})
    assert found.findings["adjusted"].item() == pytest.approx(-3, abs=0.7)


def test_a_balanced_column_explains_much_and_threatens_nothing():
    is_male = np.arange(40) % 2
    features = noise(40).add(2 * is_male + 2 * IS_B, axis=0)
    findings, cohort = threats_of(features, {"group": GROUPS, "sex": np.where(is_male, "M", "f")})
    assert findings.empty and cohort["explained"].item() == pytest.approx(1 / 3, abs=0.08)
    assert cohort["threat"].item().endswith("No finding was shown to depend on it.")


def test_labels_and_outcomes_are_no_suspects():
    animal, features = np.arange(40) // 2, noise(40).add(4 * IS_B, axis=0)
    sheet = {
        "group": np.where(IS_B, "old_F", "young_M"),
        "animal": animal,
        "sex": np.where(IS_B, "F", "M"),
        "treated": IS_B,
        "cage": [f"c{own // 2}" for own in animal],
        "tag": 100 + animal,
        "row": np.arange(40),
        "cell_id": 7 * np.arange(40),
        "source": [f"files/{row}.swc" for row in range(40)],
        "neurolucida_length": 2 * features["f0"],
        "empty": np.nan,
    }
    facts = {"n_edges": 9 + 9 * IS_B, "min_radius": np.exp(features["f1"]), "frame_size": np.exp(features["f2"])}
    assert all(table.empty for table in threats_of(features, sheet, facts))


def test_columns_as_people_write_them():
    sheet = {
        "group": GROUPS,
        "run": np.arange(40) % 10,
        "sex": ["m", "M", "F", "n/a"] * 10,
        "weight": ["n/a", *(f"{20 + row % 13},5" for row in range(39))],
    }
    design = design_of(sheet)
    widths = {own.column: own.model_columns().shape[1] for own in find_suspects(rows_of(qc_of(sheet), design), design)}
    assert widths == {"run": 9, "sex": 2, "weight": 1}


def test_random_columns_of_subjects_rarely_alarm():
    rng, animal = np.random.default_rng(0), np.arange(120) // 10
    sheet = {"group": np.where(animal < 6, "a", "b"), "animal": animal}
    features = noise(120, 20) + noise(12, 20, 1).to_numpy()[animal] + 3 * (animal < 6)[:, None]
    random = {f"c{k}": rng.choice(["x", "y"], 12)[animal] for k in range(100)}
    assert len(threats_of(features, sheet | random).cohort) <= 5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("groups", "settings"), [(["", "c", *GROUPS[2:]], {}), (GROUPS, {"interaction": "sex"})])
def test_awkward_features_and_samples(groups, settings):
    features = noise(40).assign(f0=1.0, f1=np.nan, f2=np.where(IS_B, np.nan, np.arange(40)), f3=np.inf)
    features["f4"] += 9 * IS_LATE
    sheet = {"group": groups, "batch": BATCH, "sex": list("mf") * 20}
    assert set(threats_of(features, sheet, **settings).findings["feature"]) == {"f4"}


def test_what_goes_with_a_part():
    sheet = {"group": GROUPS, "batch": BATCH, "age": 60 + noise(40, 1)["f0"]}
    qc, design = qc_of(sheet, flags=np.where(np.arange(40) < 4, "pixel outlier", "")), design_of(sheet)
    parts = np.where(np.arange(40) < 4, "odd", np.where(IS_LATE, "one", "two"))
    found = partition_threats(qc, design, parts).set_index("part")
    assert found["column"].to_dict() == {"odd": "pixel", "one": "batch", "two": "batch"}
    assert found["threat"]["one"] == "Goes with 'batch': 16 of its 16 samples have late, against 4 of the other 24."
    assert set(partition_threats(qc, design, sheet["age"] > 60)["column"]) == {"age"}
    assert partition_threats(qc, design, np.arange(40) % 2).empty and partition_threats(qc, design, [0] * 40).empty


@pytest.mark.real
def test_the_radius_findings_of_microglia_are_marked(tmp_path, data):
    folder = data / "microglia_ketamine"
    records, study = read_cohort(pd.read_csv(folder / "samples.tsv", sep="\t"), folder, "swc")
    qc = saved(tmp_path, records, study)
    design, paths = load_design(tmp_path / "design.json"), qc.loc[qc["status"] == "ok", "path"]
    features = pd.DataFrame([measure(read_graph(folder / path), "extended") for path in paths])
    effects = effects_of(features, design)
    findings = effects[effects["q"] < 0.05].merge(find_threats(qc, features, design, effects).findings, how="left")
    assert set(findings.loc[findings["feature"] == "radius_mean", "column"]) == {"point_spacing"}
    assert findings["threat"].notna().mean() < 0.5
