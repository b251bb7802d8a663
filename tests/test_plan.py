"""The planners, the fingerprints, and whose a results folder is."""

import shutil
import subprocess
import sys

import pytest

from morphograph import InputError
from morphograph.io.files import PACKAGE, RESOURCES
from morphograph.plan.batches import make_batches
from morphograph.plan.code import code_files, imported_modules
from morphograph.plan.fingerprints import Fingerprints, InputHashes
from morphograph.plan.identity import identity_of, is_same_cohort
from morphograph.plan.steps import STEPS
from morphograph.study.members import Member
from planning import load, sheet_text
from running import ROOT

SHEET = sheet_text(group="a a a b b b", age="61 75 62 77 63 78")
WARP = {"kind": "warp", "labels": "a.swc", "groups": ["a", "b"]}


def results_of(dataset):
    outputs = (path for job in dataset.jobs.values() for path in job.outputs.values())
    return {path for path in outputs if not path.startswith("work/")}


def test_the_default_results_of_graphs(tmp_path):
    tables = [
        "qc",
        "qc_subjects",
        "distances",
        "differences",
        "clustering",
        "embedding",
        "importances",
        "classification",
        "per_class",
        "confusion",
        *("verdict", "threats", "families", "held_out"),
        *("sholl", "sholl_subjects", "sholl_tests", "sholl_differences"),
    ]
    by_set = [
        f"{kind}/full/{name}" for kind in ("features", "subjects", "correlations") for name in ("invariant", "extended")
    ]
    assert results_of(load(tmp_path, SHEET)) == {
        "report.html",
        "summary.txt",
        "whole_cells.json",
        *(f"{name}.tsv" for name in tables + by_set),
    }


@pytest.mark.parametrize(
    ("sheet", "settings", "present", "absent"),
    [
        (sheet_text(note="x y"), {}, ["embedding.tsv"], ["differences.tsv", "classification.tsv"]),
        (sheet_text(group="a b _"), {}, ["predictions.tsv"], []),
        (SHEET, {"predictor": "age"}, ["differences.tsv"], ["distances.tsv", "classification.tsv"]),
        (SHEET, {"analyses": [], "branch_table": True}, ["branches.tsv"], ["embedding.tsv"]),
        (SHEET, {"reduce": {"resolutions": [0.5]}}, ["reduction.tsv", "features/0.5/extended.tsv"], []),
        (SHEET, {"analyses": []}, ["sholl.tsv"], ["sholl_tests.tsv"]),
        (SHEET, {"classify": {"paper_grid": True}}, ["svm_grid.tsv"], []),
        (SHEET, {"feature_sets": ["gromov_wasserstein"]}, ["clustering.tsv"], ["distances.tsv", "classification.tsv"]),
        (
            SHEET,
            WARP | {"thresholds": {"nearest": [9]}},
            ["parcels/15/values/kl_k9.npz", "region_tests.tsv"],
            ["classification.tsv"],
        ),
    ],
)
def test_results_follow_the_settings_and_the_sheet(tmp_path, sheet, settings, present, absent):
    results = results_of(load(tmp_path, sheet, **settings))
    assert set(present) <= results and not set(absent) & results


def test_networks_have_sholl_curves_only_with_a_step(tmp_path):
    (tmp_path / "a.graphml").touch()
    sheet = SHEET.replace("a.swc", "a.graphml")
    assert "sholl.tsv" not in results_of(load(tmp_path, sheet, kind="network"))
    assert {"sholl.tsv", "sholl_tests.tsv"} <= results_of(load(tmp_path, sheet, kind="network", sholl_step=100))


def test_the_report_waits_for_every_job(tmp_path):
    settings = {
        "reduce": {},
        "branch_table": True,
        "covariates": ["age"],
        "feature_sets": ["boeing", "gromov_wasserstein"],
    }
    for dataset in (load(tmp_path, SHEET, **settings), load(tmp_path, SHEET, **WARP, communities={})):
        reached, pending = set(), [dataset.jobs[dataset.report_step]]
        while pending:
            reached.add(job := pending.pop())
            pending += {read.job for read in job.reads} - reached
        assert reached == set(dataset.jobs.values())
        for job in reached:  # or Snakemake would not find it outdated behind a current job
            if any(read.job.gate for read in job.reads):
                assert job.gate or any(read.name == "design" for read in job.reads)


def test_a_limit_that_the_sheet_shows_is_checked_before_any_job(tmp_path):
    with pytest.raises(InputError, match="3,001 samples for gromov_wasserstein"):
        load(tmp_path, sheet_text(group="a " * 3001), feature_sets=["gromov_wasserstein"])


def fingerprints(dataset):
    known = Fingerprints(InputHashes())
    return {name: known.of(job) for name, job in dataset.jobs.items()}


def changed_steps(before, after):
    return {name.partition("/")[0] for name in after if before.get(name) != after[name]}


def test_a_change_reaches_only_the_jobs_that_depend_on_it(tmp_path):
    settings = {"reduce": {"resolutions": [0.5]}, "analyses": ["compare"]}
    before = fingerprints(load(tmp_path, SHEET, **settings))
    analyses = {"compare_groups", "compare_curves", "correct_cohort", "gather_table", "report_cohort"}
    assert (
        changed_steps(before, fingerprints(load(tmp_path, SHEET, **settings, compare={"permutations": 99}))) == analyses
    )
    relabelled = fingerprints(load(tmp_path, SHEET.replace("b,", "c,"), **settings))
    assert changed_steps(before, relabelled) == {"check_quality", "feature_table", *analyses}
    assert not before.items() & fingerprints(load(tmp_path, SHEET, **settings, prune_spurs=1)).items()
    (tmp_path / "a.swc").write_text("other")
    assert not before.items() & fingerprints(load(tmp_path, SHEET, **settings)).items()


def test_the_sholl_step_and_other_batches_measure_no_graph_again(tmp_path):
    before = fingerprints(load(tmp_path, SHEET, analyses=[]))
    after = fingerprints(load(tmp_path, SHEET, analyses=[], sholl_step=5))
    assert changed_steps(before, after) == {"survey_graphs", "feature_table", "report_cohort"}
    for job in load(tmp_path, SHEET, reduce={}).jobs.values():
        if "batch" in job.wildcards:
            assert all(read.job.wildcards.get("batch") == job.wildcards["batch"] for read in job.reads)


def test_a_config_that_names_neurites_takes_cells_as_they_are(tmp_path):
    jobs = load(tmp_path, SHEET, neurites=["axon", "dendrite"]).jobs
    assert not jobs["survey_graphs"].params["may_cut_axons"]
    assert not jobs["measure_graphs/full/extended/b"].params["also_without_axon"]


def test_a_registration_depends_on_the_images_content_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name)

    def registration(folder, **settings):
        dataset = load(folder, SHEET.replace("path", "image"), **WARP, template="b.swc", **settings)
        return fingerprints(dataset)["register_image/s00000"]

    (tmp_path / "copy").mkdir()
    before = registration(tmp_path)
    (tmp_path / "a.swc").chmod(0o640)
    assert registration(tmp_path, parcel_voxels=[30]) == registration(tmp_path / "copy") == before
    (tmp_path / "b.swc").write_text("another template")
    assert registration(tmp_path) != before


def test_one_more_sample_changes_one_batch():
    members = [Member(f"s{k}", f"{k}.swc", f"/{k}.swc", 1000) for k in range(2697)]
    before, after = (make_batches(some, "swc", 500) for some in (members[1:], members[::-1]))
    assert max(map(len, after.values())) <= 500
    assert sum(batch != before.get(name) for name, batch in after.items()) == 1


def test_every_form_of_import_is_followed():
    source = "from morphograph.a import b, c as d\n    import morphograph.e\nfrom morphograph.f import (\n g,\n h,\n)\n"
    assert [name.removeprefix("morphograph.") for name in imported_modules(source)] == ["a.b", "a.c", "e", "f.g", "f.h"]


@pytest.mark.parametrize("step", [step for step in STEPS if step not in ("register_image", "train_network")])
def test_a_job_s_fingerprint_covers_every_module_that_python_loads_for_it(step):
    script = (ROOT / "scripts" / STEPS[step].track / f"{step}.py").read_text()
    loaded = "print(*(m.__file__ for name, m in sys.modules.items() if name.startswith('morphograph')), sep='\\n')"
    code = f"import sys\n{script.partition('snakemake: Any')[0]}{loaded}"
    files = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split("\n")[
        :-1
    ]
    assert len(files) > 5 and set(files) <= set(map(str, code_files(step)))


def test_code_that_is_loaded_by_name_counts_too_and_unused_code_does_not(tmp_path):
    jobs = load(tmp_path, SHEET).jobs

    def files(name):
        return code_files(jobs[name].step, jobs[name].modules)

    assert PACKAGE / "readers/swc.py" in files("read_graphs/b")
    assert PACKAGE / "features/boxes.py" in files("measure_graphs/full/invariant/b") - files("read_graphs/b")
    assert PACKAGE / "learning/auto.py" in files("classify/full/extended/auto") - files(
        "classify/full/invariant/forest"
    )
    assert {PACKAGE / "report/graphs/shapes.py", RESOURCES / "report/page.css"} <= files("report_cohort")


@pytest.mark.parametrize(
    ("sheet", "samples", "first_remains", "is_same"),
    [
        ("exp1/s.tsv", "a1 b2 c3 d9 e5", True, True),
        ("exp1/s.tsv", "a6 b7 c8 d9", True, True),  # every file exported again
        ("exp1/s.tsv", "w6 x7 y8 z9", True, False),
        ("exp1/s2.tsv", "a1 b2 c3", True, True),
        ("exp2/s.tsv", "a1 b2 c3 d4", True, True),  # a copy
        ("exp2/s.tsv", "a6 b7 c8 d9", True, False),
        ("exp2/s.tsv", "a1 b2 c3 d9", True, False),  # another experiment with the same controls
        ("exp2/s.tsv", "a1 b2 c3 d9", False, True),  # moved and corrected
        ("exp2/s.tsv", "a6 b7 c8 d9", False, False),
    ],
)
def test_whose_results_these_are(tmp_path, sheet, samples, first_remains, is_same):
    def identity(sheet, samples):
        return identity_of(str(tmp_path / sheet), tmp_path / "results/d", dict(samples.split()))

    if first_remains:
        (tmp_path / "exp1").mkdir()
        (tmp_path / "exp1/s.tsv").touch()
    assert (
        is_same_cohort(identity("exp1/s.tsv", "a1 b2 c3 d4"), identity(sheet, samples), tmp_path / "results/d")
        == is_same
    )


@pytest.mark.parametrize("folder", ["overlays", "graphs/0.4", "registered", "source/files", "work"])
def test_inputs_among_the_outputs_are_refused_also_behind_a_link(tmp_path, folder):
    (tmp_path / "results/d" / folder).mkdir(parents=True)
    (tmp_path / "results/d" / folder / "c.swc").touch()
    (tmp_path / "link.swc").symlink_to(tmp_path / "results/d" / folder / "c.swc")
    for path in (f"results/d/{folder}/c.swc", "link.swc"):
        with pytest.raises(InputError, match="inputs lie among the outputs"):
            load(tmp_path, f"sample,path\nc,{path}\n")
