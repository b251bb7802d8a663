"""What could mislead in a brain study: columns outside the model, and predictions from few controls."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from morphograph.brain import testing
from morphograph.brain.individuals import deviant_regions
from morphograph.brain.threats import with_threats
from morphograph.report.warps.subjects import subjects_result
from morphograph.stats.blocks import block_means
from morphograph.stats.deviations import deviations
from planning import design_of

AREAS = pd.DataFrame({"region": list("ABCDEF"), "scale": "region", "primary": 0})
# Three of the controls are men, and all of those are old.
SHEET = {
    "group": ["a"] * 15 + ["b"] * 5,
    "sex": list("F" * 12 + "MMM" + "MMMMF"),
    "age": [*range(60, 84, 2), 74, 89, 90, 64, 70, 80, 45, 72],
}


def judged(columns, logs, **study):
    design = design_of(columns, groups=sorted(set(columns["group"])), **study)
    tests = testing.Testing("mean", design, 99, 0).of_regions(block_means(design, logs), AREAS).table
    qc = pd.DataFrame({"sample": design.samples, "duplicate_of": ""} | columns).drop(columns="group")
    return with_threats(tests.assign(measure="mean"), pd.DataFrame(logs, columns=AREAS["region"]), qc, design)


@pytest.fixture
def ageing():
    """Region A shrinks with age alone, and group b is older."""
    rng, is_b = np.random.default_rng(0), np.arange(40) >= 20
    age, logs = rng.normal(60 + 15 * is_b, 7).round(1), rng.normal(8, 0.03, (40, 6))
    logs[:, 0] -= 0.01 * age
    return {"group": np.where(is_b, "b", "a").tolist(), "age": age, "weight": rng.normal(70, 9, 40).round(1)}, logs


def test_a_confound_is_named_with_the_change_that_is_left(ageing):
    columns, logs = ageing
    tests, threats = judged(columns, logs)
    model = sm.add_constant(np.column_stack([np.arange(40) >= 20, columns["age"]]))
    left = 100 * np.expm1(sm.OLS(logs[:, 0], model).fit().params[1])
    assert threats["column"].tolist() == ["age"]
    assert "'age'" in tests["threat"][0] and f"{tests['percent'][0]:.3g}% to {left:.3g}%" in tests["threat"][0]


def test_a_covariate_and_a_random_column_are_no_threat(ageing):
    tests, threats = judged(*ageing, covariates=["age"])
    assert threats.empty and (tests["threat"] == "").all()


def test_a_single_patient_beside_two_groups_does_not_hide_a_confound(ageing):
    columns, logs = ageing
    columns["group"][-1] = "c"
    tests, _ = judged(columns, logs)
    assert tests.loc[tests["threat"].str.contains("'age'"), "contrast"].unique().tolist() == ["b - a"]


def test_p_holds_its_rate_where_few_controls_are_alike_and_beyond_their_range():
    design = design_of(SHEET, groups=["a", "b"], covariates=["age", "sex"])
    found = deviations(np.random.default_rng(0).normal(size=(20, 20_000)), design)
    assert [(own.p < 0.05).mean() for own in found] == pytest.approx([0.05] * 20, abs=0.006)


def test_deviant_scans_are_told_with_region_direction_and_what_their_prediction_rests_on():
    design = design_of(SHEET, groups=["a", "b"], covariates=["age", "sex"])

    def said(rows, change):
        logs = np.random.default_rng(0).uniform(7.95, 8.05, (20, 6))  # bounded, so that none deviates by chance
        logs[rows, 2] += change
        table = deviant_regions(logs, AREAS, design, 0.05)
        results = SimpleNamespace(design=design, table=lambda name: table)
        return subjects_result(SimpleNamespace(results=results, alpha=0.05, reference="the group 'a'"))

    text = said([15, 16, 17, 18, 19], 1)
    assert "The commonest is C, larger than expected in 5 scans." in text
    assert "For 4 of the 5 deviant scans, with sex M, the prediction rests on only 3 such subjects" in text
    assert "For 1 of the 5 deviant scans, age lies outside" in text
    text = said([19], -1)
    assert f"C, smaller than expected in {design.samples[19]}." in text and "prediction" not in text
