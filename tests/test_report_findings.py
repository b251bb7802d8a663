"""Which findings the first screen picks, and its words for them, from tables of tests with chosen p values."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from morphograph.config.settings import DatasetSettings
from morphograph.report import study
from morphograph.report.graphs import findings
from morphograph.report.graphs.cohort import CohortView
from morphograph.report.page import Page
from morphograph.stats.features import feature_tests
from morphograph.stats.verdict import correct_cohort
from planning import design_of

SHEET = {"group": np.repeat(["none", "low", "high"], 8), "sex": ["F", "M"] * 12}
DESIGN = design_of(SHEET, groups=["none", "low", "high"], interaction="sex")
LOW, HIGH, LOW_BY_SEX = "low - none", "high - none", "(low - none) x (sex: M - F)"
FEATURES = ["total_length", "n_tips", "n_edges", "circuity", *(f"own_{k}" for k in range(6))]
VALUES = pd.DataFrame(np.random.default_rng(0).normal(size=(24, len(FEATURES))), columns=FEATURES)
FOUND = {"p": 1e-5, "p_fwe": 0.002, "p_study": 0.002, "ci_low": -3.0, "ci_high": -1.0, "estimate": -2.0}


def first_screen(planted, primary=("total_length", "n_tips"), further=()):
    """`planted` has the columns to set, by feature and contrast. No other test shows anything."""
    tests = feature_tests(VALUES, DESIGN, primary, 0, 0).table.set_index(["feature", "contrast"])
    tests = tests.assign(p=0.5, p_fwe=1.0, p_study=1.0, ci_low=-9.0, ci_high=9.0, threat="")
    for key, columns in planted.items():
        tests.loc[key, list(columns)] = list(columns.values())
    tests = tests.reset_index()
    tables = {
        "differences": tests,
        "verdict": pd.concat([tests.assign(analysis="features"), pd.DataFrame(further)]),
        "threats": pd.DataFrame(columns=["goes_with", "explained", "n_findings", "threat"]),
    }
    results = SimpleNamespace(
        design=DESIGN,
        settings=DatasetSettings("swc"),
        features={"extended": VALUES.assign(sample=DESIGN.samples, group=DESIGN.groups)},
        table=lambda name, level=None: tables[name],
        has=tables.__contains__,
        is_image=False,
        noun="cells",
        independent="cells",
        unit="µm",
        dim=3,
        groups=[],
        levels=["full"],
    )
    page = Page("", None)
    findings.add(page, CohortView(results))
    return page


def lines(page):
    return [(own.link.target["feature"], own.link.target["contrast"]) for own in page.findings if own.link]


def test_each_named_outcome_has_one_line_and_the_finding_follows_with_its_caution():
    page = first_screen(
        {
            ("n_tips", HIGH): FOUND | {"p": 0.002, "p_fwe": 0.06, "p_study": 0.12},
            ("total_length", LOW): {"p": 0.2},
            ("total_length", LOW_BY_SEX): {"p": 0.1},
            ("n_edges", LOW): FOUND | {"threat": "A batch."},
        }
    )
    assert lines(page) == [("n_tips", HIGH), ("total_length", LOW), ("n_edges", LOW)]
    seen, unshown, found = page.findings
    assert "a decrease was seen in number of tips, high against none, but did not survive correction" in seen.text
    assert "no effect was shown in total length" in unshown.text and "clearest of 2 comparisons" in unshown.text
    assert found.text.startswith("Not named in advance: low cells have fewer") and found.cautions == ["A batch."]
    assert page.verdict.endswith("No difference in the effect by sex was shown (smallest p = 1).")


def test_an_interaction_that_was_found_stands_beside_the_main_comparison():
    page = first_screen({("n_tips", LOW_BY_SEX): FOUND, ("n_tips", HIGH): {"p": 0.1}}, ["n_tips"])
    assert lines(page) == [("n_tips", LOW_BY_SEX), ("n_tips", HIGH)]
    assert "depends on sex" in page.verdict and "No difference" not in page.verdict


def test_many_named_outcomes_do_not_crowd_out_either_comparison_of_the_verdict():
    named = [name for name in FEATURES if name not in ("n_edges", "circuity")]
    page = first_screen({("n_edges", LOW): FOUND, ("circuity", HIGH): FOUND | {"p_study": 0.04}}, named)
    assert lines(page)[6:] == [("n_edges", LOW), ("circuity", HIGH)]
    assert page.findings[-1].text.startswith("Also named in advance: 2 more features, with an effect in none.")


@pytest.mark.parametrize(("p_study", "is_shown"), [(0.001, True), (0.01, False)])
def test_a_restatement_of_a_named_outcome_stands_only_if_the_verdict_quotes_its_p(p_study, is_shown):
    page = first_screen({("n_tips", LOW): FOUND, ("n_edges", LOW): FOUND | {"p_study": p_study}})
    assert (("n_edges", LOW) in lines(page)) == is_shown


def test_a_named_outcome_names_its_other_findings():
    page = first_screen({("n_tips", LOW): FOUND, ("n_tips", HIGH): FOUND | {"p_study": 0.03}}, ["n_tips"])
    assert page.findings[0].text.endswith("It also differs for high against none (-2; p = 0.03).")


def test_a_comparison_that_only_a_curve_shows_is_explained():
    curve = {"analysis": "sholl", "feature": "all", "contrast": HIGH, "p_study": 0.01, "level": "full"}
    text = first_screen({("n_tips", LOW): FOUND}, further=[curve]).findings[-1].text
    assert text.startswith("For high against none, no single feature shows it: the effect is in the Sholl curve")


def test_many_exclusions_are_one_notice():
    qc = pd.DataFrame({"sample": list("abcdef"), "status": ["excluded"] * 5 + ["ok"], "group": "", "reason": "empty"})
    page = Page("", None)
    page.section("Quality control")
    study.notices(page, SimpleNamespace(table=lambda _: qc, receipts={}))
    assert page.notices == ["Excluded 5 of 6 samples (a, b, c and 2 more); qc.tsv has each reason."]


def test_one_hypothesis_has_one_p_for_the_study():
    design = design_of({"group": ["a", "b"] * 12})
    values = VALUES.add(0.7 * (np.arange(24) % 2), axis=0)
    sets = {"small": values[["circuity"]], "large": values, "other": 2 * values}
    tested = {name: feature_tests(own, design, [], 499, 0) for name, own in sets.items()}
    labelled = [own._replace(table=own.table.assign(level="full", feature_set=name)) for name, own in tested.items()]
    rows = correct_cohort(labelled, {}).differences.query("feature == 'circuity'").set_index("feature_set")
    small, large, of_another_estimate = rows["p_study"]
    assert rows.loc["small", "p_fwe"] <= small == large < of_another_estimate


def test_features_named_in_advance_are_corrected_among_themselves_whichever_sets_hold_them():
    values, design = VALUES + 1.5 * (SHEET["group"] == "high")[:, None], design_of(SHEET, groups=["none", "high"])
    sets = {"part": ["circuity"], "most": ["circuity", "n_tips"], "apart": ["total_length"]}
    tested = {name: feature_tests(values[own], design, own, 499, 0) for name, own in sets.items()}
    labelled = [own._replace(table=own.table.assign(level="full", feature_set=name)) for name, own in tested.items()]
    p = correct_cohort(labelled, {}).differences.groupby("feature_set")["p_fwe"].agg(list)
    assert p["most"] == pytest.approx(1.5 * tested["most"].table["p_fwe"].to_numpy())
    assert p["apart"] == pytest.approx(3 * tested["apart"].table["p_fwe"].to_numpy())
    assert p["part"] == p["most"][:1]
