"""`classify.train_on`, on synthetic cohorts and on results folders as each release left them."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from morphograph import InputError
from morphograph.config.schema import as_written, build
from morphograph.config.settings import Classify, DatasetSettings, Study
from morphograph.io.tables import read_table
from morphograph.learning.classify import classify
from morphograph.learning.transfer import note_overlap, pair_cohorts, transfer
from morphograph.plan.fingerprints import Fingerprints, InputHashes
from morphograph.plan.training import training_of
from morphograph.study.conditions import Facts, conditions_of, mismatches
from morphograph.study.earlier import Earlier, Measurement, read_qc, stored_design, usable_features
from planning import load
from running import run, save_config
from test_learning import cohort_of

QC = """sample	group	status	dim	duplicate_of	animal
a	x	ok	3		m1
b	x	ok	3	a	m1
c	y	ok	3		m2
d	y	excluded			m3
"""
TABLE = "sample\tgroup\tn_tips\ttaper\na\tx\t1\t2\nb\tx\t1\t2\nc\ty\t5\t6\n"
FIRST_METHODS = (
    "<p>SWC traces (n = 3) were converted to 3D shape graphs with nodes of degree 2 merged, joining separate pieces by "
    "the shortest straight bridges (voxel_size = [0.4, 0.4, 0.5], neurites = [&#39;axon&#39;, 3], prune_spurs = 2). "
    "They were described by things. Groups were classified by a forest, keeping each &#39;cage&#39; on one side. The "
    "analysis used morphograph 0.1.0 with seed 0.</p>"
)
FIRST_SETTINGS = {"voxel_size": [0.4, 0.4, 0.5], "neurites": [3, "axon"], "prune_spurs": 2}


def stored(folder, release="0.2.0", **settings):
    (folder / "old/features/full").mkdir(parents=True)
    (folder / "old/features/full/extended.tsv").write_text(TABLE)
    (folder / "old/qc.tsv").write_text(QC)
    if release == "0.1.0":
        (folder / "old/report.html").write_text(FIRST_METHODS)
        return
    written = build(DatasetSettings, {"kind": "swc", **settings})
    record = {"format": 2, "morphograph": release, "settings": as_written(written, written.kind)}
    (folder / "old/provenance").mkdir()
    (folder / "old/provenance/dataset.json").write_text(json.dumps(record))


def new_dataset(folder, **settings):
    return load(folder, **{"classify": {"train_on": "old"}} | settings)


@pytest.mark.parametrize(
    ("there", "here", "words"),
    [
        ({"kind": "mask"}, {}, "of kind mask"),
        ({"neurites": ["axon"]}, {}, r"Set `neurites: \[axon\]` here"),
        ({}, {"smoothing": 2}, "`smoothing` was not set there, and is 2 here"),
        ({}, {"components": "largest"}, "`components` was join"),
        ({}, {"bending_scale": 5}, "Set `bending_scale: 3`"),
        ({}, {"unit": "nm"}, "in um, and these are in nm"),
        ({}, {"voxel_size": [2, 2, 2]}, "`voxel_size`"),
        ({}, {"project_xy": True}, "`project_xy`"),
        ({}, {"feature_sets": ["lmeasure"]}, "only the feature sets extended"),
        ({}, {"analyses": ["cluster"]}, "needs `classify`"),
        ({"release": "99.0.0"}, {}, "later release"),
        ({"release": "0.1.0"}, FIRST_SETTINGS | {"prune_spurs": 0}, "`prune_spurs` was 2"),
        ({}, {"classify": {"train_on": "olde"}}, "there is no folder"),
        ({}, {"classify": {"train_on": "old/features"}}, "does not say how"),
        ({}, {"classify": {"train_on": "results/d"}}, "own folder"),
    ],
)
def test_what_does_not_fit_is_refused_before_any_job(tmp_path, there, here, words):
    stored(tmp_path, **there)
    with pytest.raises(InputError, match=words):
        new_dataset(tmp_path, **here)


def test_other_spellings_of_the_same_settings_fit(tmp_path):
    stored(tmp_path, neurites=["axon", "basal"])
    same = {"neurites": ["basal", "axon"], "smoothing": 0, "components": "join", "unit": "microns", "bending_scale": 3}
    assert "classify_new/full/extended/auto" in new_dataset(tmp_path, **same).jobs


def test_the_first_release_s_settings_are_read_from_its_report(tmp_path):
    stored(tmp_path, "0.1.0")
    earlier = training_of(new_dataset(tmp_path, **FIRST_SETTINGS)).earlier
    assert (earlier.release, earlier.study.subject) == ((0, 1), "cage")
    both = Measurement({"extended": ["n_tips", "taper"]})
    usable = usable_features(earlier, both, both, ())
    assert usable.features == {"extended": {"n_tips": "n_tips"}} and "meaning has changed" in usable.notices[0]


@pytest.mark.parametrize(
    ("there", "here", "words"),
    [(Facts(2, "px", 1), Facts(2, "um", 0.5), "in px"), (Facts(2, "um", 1), Facts(3, "um", 1), "are 2D")],
)
def test_what_only_the_files_show_is_refused_after_reading(there, here, words):
    masks = conditions_of(build(DatasetSettings, {"kind": "mask"}))
    (problem,) = mismatches(masks._replace(facts=there), masks._replace(facts=here))
    assert words in problem


def test_whole_cells_with_and_without_axons_are_not_mixed():
    earlier = Earlier("old", (0, 2), conditions_of(build(DatasetSettings, {"kind": "swc"})), Study(), ())
    columns = ["n_tips", "dendrite_n_tips", "axon_n_tips"]
    cut = Measurement({"extended": columns}, without_axon=True)
    assert list(usable_features(earlier, cut, Measurement(cut.columns), ()).features["extended"]) == columns[1:]
    no_axons = Measurement({"extended": columns[:2]})
    assert list(usable_features(earlier, cut, no_axons, ()).features["extended"]) == columns[:2]


def test_subjects_and_copies_come_from_the_stored_qc(tmp_path):
    stored(tmp_path)
    design = stored_design(read_qc(tmp_path / "old/qc.tsv"), Study())
    assert (design.subjects, design.tested) == (("m1", "m1", "m2"), (0, 2))


def test_the_jobs_follow_the_stored_tables_content_and_not_their_place(tmp_path):
    def fingerprint(name):
        job = new_dataset(tmp_path, classify={"train_on": f"{name}/old"}).jobs["classify_new/full/extended/auto"]
        return Fingerprints(InputHashes()).of(job)

    stored(tmp_path / "first")
    shutil.copytree(tmp_path / "first", tmp_path / "copy")
    assert fingerprint("first") == fingerprint("copy")
    (tmp_path / "copy/old/features/full/extended.tsv").write_text(TABLE.replace("5", "7"))
    assert fingerprint("first") != fingerprint("copy")


def test_predictions_are_those_that_one_sheet_of_both_cohorts_gives():
    cohort, is_new = cohort_of((15, 15), shift=2), np.arange(30) % 5 == 0
    cohort.groups[is_new] = ""
    found = transfer(pair_cohorts(cohort.rows(~is_new), cohort.rows(is_new), []), "forest", Classify(splits=1), 0)
    expected = classify(cohort, "forest", Classify(splits=1), 0).unlabelled
    pd.testing.assert_frame_equal(found.predictions[expected.columns], expected)
    assert found.held_out.empty


def test_copies_and_unknown_groups_are_not_scored_and_shared_subjects_are_named(caplog):
    train, new = cohort_of((10, 10), shift=5), cohort_of((2, 2, 1), shift=5, seed=1)
    new = replace(new, subjects=np.array(["n", "7", "o", "p", "q"]))
    new.values[0] = train.values[3] * (1 + 1e-9)
    pairing = pair_cohorts(train, new, new.samples)
    found = transfer(pairing, "logistic", Classify(), 0)
    note_overlap(pairing)
    assert found.held_out["sample"].tolist() == new.samples[1:4].tolist()
    assert found.predictions["sample_in_training"].tolist() == [1, 0, 0, 0, 0]
    assert found.predictions["subject_in_training"].tolist() == [0, 1, 0, 0, 0]
    assert all(words in caplog.text for words in ("not scored: 2", "1 sample (s0000)", "same name (7)"))


def test_a_run_trains_on_another_dataset_of_its_config(tmp_path):
    for seed, name in enumerate(["first", "second"]):
        cohort = cohort_of((12, 12), shift=8, seed=seed, width=3)
        table = pd.DataFrame(cohort.values, columns=["total_length", "n_tips", "taper"])
        table["taper"] += 100 * seed
        table.assign(sample=name + cohort.samples, group=cohort.groups).to_csv(tmp_path / f"{name}.csv", index=False)
    classifying = {"train_on": "results/first", "models": ["logistic"]}
    second = {"analyses": ["classify"], "classify": classifying, "features": {"exclude": ["calibre"]}}
    datasets = {"first": {"analyses": []}, "second": second}
    save_config(tmp_path, {name: {"kind": "table", "table": f"{name}.csv", **own} for name, own in datasets.items()})
    run(tmp_path)
    results = tmp_path / "results/second"
    predictions = read_table(results / "predictions.tsv")
    assert predictions["predicted"].tolist() == list(cohort.groups) and predictions["unlike_training"].sum() < 3
    scores = read_table(results / "classification.tsv").iloc[0]
    assert scores[["accuracy", "protocol", "n"]].tolist() == [1, "earlier cohort", 24]
    assert read_table(results / "held_out.tsv")["times_right"].tolist() == [1] * 24
    assert read_table(results / "importances.tsv")["family"].tolist() == ["size", "topology"]
    assert read_table(results / "families.tsv").set_index("family")["loss"].idxmax() == "size"
    assert "taper" in read_table(results / "features/full/table.tsv")
