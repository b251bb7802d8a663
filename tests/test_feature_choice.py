"""`features.primary` and `features.exclude`, by name and by family."""

import pytest

from morphograph import InputError
from morphograph.config.settings import Features
from morphograph.plan.fingerprints import Fingerprints, InputHashes
from morphograph.stats.cohort import load_features
from morphograph.study.design import Design
from morphograph.study.feature_choice import choice_problems, selected
from planning import load

SETS = {"invariant": ["n_edges", "circuity"], "extended": ["n_edges", "circuity", "radius_p50", "taper", "n_tips"]}
ANALYSES = ("compare_groups", "cluster", "classify", "search_paper_grid")


def test_names_and_families_choose_features_and_a_column_outranks_a_family():
    assert selected(SETS["extended"], ["Calibre", "N Tips"]) == ["radius_p50", "taper", "n_tips"]
    assert selected(["Size", "total_length"], ["size"], "table") == ["Size"]
    assert selected(["area", "total_length"], ["size"], "table") == ["total_length"]


def test_a_stored_table_is_loaded_without_the_excluded(tmp_path):
    (tmp_path / "extended.tsv").write_text("sample\tgroup\tn_tips\ttaper\tradius_p50\na\tx\t1\t2\t3\n")
    features = load_features(tmp_path / "extended.tsv", Design(("a",), ("x",), ("a",)), ["calibre"])
    assert features.to_dict("list") == {"n_tips": [1]}


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        ({"exclude": ["calibr"]}, "Did you mean 'calibre'"),
        ({"primary": ["taper"], "exclude": ["calibre"]}, "takes away 'taper'"),
        ({"primary": ["size"], "exclude": ["Size"]}, "takes away 'size'"),
    ],
)
def test_mistakes_that_names_show_stop_the_run_before_any_job(tmp_path, choice, words):
    with pytest.raises(InputError, match=words):
        load(tmp_path, features=choice)


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        (Features(exclude=("axon_n_tips",)), "not a feature or a family here"),
        (Features(exclude=("pose",)), "the family 'pose'"),
        (Features(exclude=("n_edges", "curvature")), "leaves no feature of 'invariant'"),
        (Features(primary=("calibre",), exclude=("taper", "radius_p50")), "takes away 'calibre'"),
    ],
)
def test_mistakes_that_only_the_measured_features_show(choice, words):
    (problem,) = choice_problems(choice, SETS)
    assert words in problem


def test_a_family_may_be_primary_without_one_member_and_in_one_set_only():
    assert not list(choice_problems(Features(primary=("calibre",), exclude=("taper",)), SETS))


def test_a_change_of_the_exclusions_runs_every_analysis_again_and_measures_nothing(tmp_path):
    def fingerprints(**settings):
        jobs = load(tmp_path, classify={"paper_grid": True}, **settings).jobs.values()
        return {(job.step, job.name): Fingerprints(InputHashes()).of(job) for job in jobs}

    before, after = fingerprints(), fingerprints(features={"exclude": ["calibre"]})
    changed = {step for (step, name), own in before.items() if own != after[step, name]}
    assert changed >= set(ANALYSES)
    assert changed.isdisjoint({"read_graphs", "measure_graphs", "feature_table"})
