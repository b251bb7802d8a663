"""Whole runs that must destroy nothing of the user's, and leave nothing that is not current."""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from morphograph.io.tables import read_table
from running import COMMAND, ROOT, call, clone, contents, make_cohort, run, save_config, save_sheet, stamps

pytestmark = pytest.mark.folders
CELLS = {"kind": "swc", "samples": "cells/samples.tsv", "feature_sets": ["boeing"], "analyses": ["compare"]}


def snakemake(folder, *flags, config="my.yaml", **options):
    command = [Path(sys.executable).with_name("snakemake"), "-s", ROOT / "Snakefile", "-c2", *flags]
    return call(*command, "--configfile", config, cwd=folder, **options)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    make_cohort(folder / "cells", "swc")
    save_config(folder, {"d": CELLS | {"reduce": {"resolutions": [0.5]}, "branch_table": True}})
    run(folder)
    return folder


@pytest.fixture
def project(finished, tmp_path):
    """A plain copy of a finished project: new dates, another place, and no .snakemake."""
    ignored = shutil.ignore_patterns(".snakemake")
    return shutil.copytree(finished, tmp_path / "copy", ignore=ignored, copy_function=shutil.copyfile)


def rows_of(project):
    return read_table(project / "cells/samples.tsv").to_dict("records")


def assert_like_a_fresh_run(project, extra=()):
    """The same files, and the same tables and page, as a run of the same config into an empty folder."""
    snakemake(project, "--config", "results=fresh")
    found, fresh = (contents(project / name / "d") for name in ("results", "fresh"))
    assert found.keys() - set(extra) == fresh.keys()
    assert [name for name in fresh if name.endswith((".tsv", ".txt", ".html")) and found[name] != fresh[name]] == []


@pytest.mark.parametrize("runner", [run, snakemake])
def test_a_folder_that_is_not_morphograph_s_is_refused(tmp_path, runner):
    make_cohort(tmp_path / "cells", "swc")
    save_config(tmp_path, {"d": CELLS})
    (tmp_path / "results/d/figures").mkdir(parents=True)
    for name in ("figures/mine.svg", "summary.txt"):
        (tmp_path / "results/d" / name).write_text("mine")
    before = contents(tmp_path / "results")
    console = runner(tmp_path, succeeds=False)
    assert "was not made by morphograph" in console and "Traceback" not in console
    assert contents(tmp_path / "results") == before


def test_masks_that_lie_where_overlays_go_are_refused(tmp_path):
    (tmp_path / "retina/overlays").mkdir(parents=True)
    Image.fromarray(np.eye(30, dtype=bool)).save(tmp_path / "retina/overlays/a.png")
    (tmp_path / "s.csv").write_text("sample,path\na,retina/overlays/a.png\n")
    save_config(tmp_path, {"retina": {"kind": "mask", "samples": "s.csv"}}, results=".")
    assert "inputs lie among the outputs" in snakemake(tmp_path, succeeds=False)
    assert list(contents(tmp_path / "retina")) == ["overlays/a.png"]


def test_another_cohort_s_results_are_refused(project):
    rows = make_cohort(project / "other", "swc", seed=1)
    assert [row["path"] for row in rows] == [row["path"] for row in rows_of(project)]
    save_config(project, {"d": CELLS | {"samples": "other/samples.tsv"}})
    before = contents(project / "results")
    assert "results of another cohort" in run(project, succeeds=False) and contents(project / "results") == before


def test_a_copy_is_current_and_a_dry_run_changes_nothing(project):
    for path in (project / "cells/files").iterdir():
        path.chmod(0o600)
    before = stamps(project, "results/**/*")
    assert "Nothing to be done" in snakemake(project)
    save_config(project, {"d": CELLS | {"prune_spurs": 40}})
    assert "read_graphs" in run(project, "-n") and stamps(project, "results/**/*") == before


def test_a_changed_setting_is_applied_in_a_copy_and_from_another_folder(project):
    edges = read_table(project / "results/d/qc.tsv")["n_edges"].sum()
    save_config(project, {"d": CELLS | {"prune_spurs": 40}}, results=str(project / "results"))
    (project / "elsewhere").mkdir()
    snakemake(project / "elsewhere", config=project / "my.yaml")
    assert read_table(project / "results/d/qc.tsv")["n_edges"].sum() < edges
    assert_like_a_fresh_run(project)


def test_what_was_dropped_goes_and_what_the_user_added_or_edited_stays(project):
    results = project / "results/d"
    added = ["notes.txt", "figures/mine.svg", "graphs/0.5/mine.swc", "features/0.5/mine.tsv", "work/mine", "logs/mine"]
    for name in [*added, "figures/gallery.svg", "branches.tsv"]:
        (results / name).write_text("mine")
    save_sheet(project / "cells", [row | {"group": row["group"].upper()} for row in rows_of(project)[1:]])
    save_config(project, {"d": CELLS | {"feature_sets": ["summary17"], "groups": ["TORTUOUS", "POLAR"]}})
    assert "kept as gallery.edited.svg" in run(project)
    kept = [*added, "figures/gallery.edited.svg", "branches.edited.tsv"]
    assert {(results / name).read_text() for name in kept} == {"mine"}
    assert_like_a_fresh_run(project, kept)


def test_a_user_s_file_under_a_name_that_is_needed_later_is_kept(project):
    (project / "results/d/embedding.tsv").write_text("mine")
    (project / "results/d/figures/embedding.svg").write_text("mine")
    save_config(project, {"d": CELLS | {"analyses": ["cluster"], "cluster": {"starts": 1}}})
    assert "embedding.tsv" in run(project, succeeds=False)
    (project / "results/d/embedding.tsv").rename(project / "results/d/mine.tsv")
    assert "embedding.svg: was not made by morphograph" in run(project, succeeds=False)
    assert (project / "results/d/figures/embedding.svg").read_text() == "mine"


def test_a_deleted_result_is_made_again_and_deleted_intermediates_are_not_missed(project):
    (project / "results/d/distances.tsv").unlink()
    before = stamps(project, "results/d/work/graphs/**/*")
    run(project)
    assert (project / "results/d/distances.tsv").exists() and stamps(project, "results/d/work/graphs/**/*") == before
    for folder in ("graphs", "features", "reduction", "branches"):
        shutil.rmtree(project / "results/d/work" / folder)
    assert "Nothing to be done" in run(project)


def test_a_failed_run_leaves_no_report(project):
    for row in rows_of(project)[:2]:
        (project / "cells" / row["path"]).write_text("nothing")
    console = snakemake(project, succeeds=False)
    assert "2 of 12 samples would be excluded" in console and "Excluded stellate_01" in console
    assert [
        name for name in contents(project / "results/d") if not name.startswith(("work", "logs", "provenance"))
    ] == []


def test_no_later_step_sees_an_excluded_sample(tmp_path):
    rows = make_cohort(tmp_path / "cells", "swc", 7)
    (tmp_path / "cells/flat.swc").write_text("1 1 0 0 0 1 -1\n2 3 2 3 0 1 1\n")
    star = [f"{k + 2} 3 {np.cos(k)} {np.sin(k)} {k / 9000} 1 1" for k in range(15_001)]
    (tmp_path / "cells/huge.swc").write_text("\n".join(["1 1 0 0 0 1 -1", *star]))
    save_sheet(
        tmp_path / "cells", rows + [{"sample": n, "path": f"{n}.swc", "group": "polar"} for n in ("flat", "huge")]
    )
    save_config(tmp_path, {"d": CELLS | {"reduce": {"resolutions": [0.5]}, "branch_table": True}})
    console = run(tmp_path)
    assert "Excluded flat" in console and "Excluded huge: has 15,001 edges" in console
    for name in ("branches.tsv", "reduction.tsv", "features/full/boeing.tsv"):
        assert set(read_table(tmp_path / "results/d" / name)["sample"]) == {row["sample"] for row in rows}
    assert len(list((tmp_path / "results/d/graphs/0.5").glob("*.graphml"))) == len(rows)


def test_a_sample_that_is_no_longer_excluded_is_measured_although_its_batch_is_unchanged(tmp_path):
    rows = make_cohort(tmp_path / "cells", "swc")
    for k in range(30):
        (tmp_path / f"cells/flat{k}.swc").write_text(f"1 1 0 0 0 1 -1\n2 3 2 {k + 1} 0 1 1\n")
    flat = [{"sample": f"flat{k}", "path": f"flat{k}.swc", "group": "polar"} for k in range(30)]
    save_config(tmp_path, {"d": CELLS | {"analyses": []}}, batch_size=1)
    for sheet, kept in (([*rows[-2:], flat[0]], 2), ([rows[-1], *flat[:2]], 2)):
        save_sheet(tmp_path / "cells", sheet)
        run(tmp_path, "results/d/features/full/boeing.tsv")
        assert len(read_table(tmp_path / "results/d/features/full/boeing.tsv")) == kept


def test_a_source_keeps_the_user_s_columns_and_drops_the_samples_that_it_no_longer_has(tmp_path):
    settings = {key: value for key, value in CELLS.items() if key != "samples"}
    save_config(tmp_path, {"d": settings | {"source": {"synthetic": {"per_group": 4}}}})
    run(tmp_path)
    source = tmp_path / "results/d/source"
    save_sheet(source, [row | {"litter": "x"} for row in read_table(source / "samples.tsv").to_dict("records")])
    save_config(tmp_path, {"d": settings | {"source": {"synthetic": {"per_group": 3}}}})
    snakemake(tmp_path)
    assert read_table(tmp_path / "results/d/qc.tsv")["litter"].tolist() == ["x"] * 9
    assert len(list((source / "files").iterdir())) == 9 and "Nothing to be done" in run(tmp_path)


def test_swapped_groups_leave_no_map_of_the_opposite_sign_and_registrations_are_not_redone(tmp_path):
    rows = make_cohort(tmp_path / "one/brains", "warp", 3)
    # Stands in for ANTs: the "image" is a finished warp, which it copies.
    tool = tmp_path / "bin/antsRegistration"
    tool.parent.mkdir()
    tool.write_text(
        f"#!/bin/sh\necho >> {tmp_path}/calls\ncp moving.nii.gz out_1Warp.nii.gz\n: > out_0GenericAffine.mat\n"
    )
    tool.chmod(0o755)
    variables = {"env": os.environ | {"PATH": f"{tool.parent}{os.pathsep}{os.environ['PATH']}"}}
    save_sheet(
        tmp_path / "one/brains", [{"sample": r["sample"], "image": r["path"], "group": r["group"]} for r in rows]
    )
    settings = {"kind": "warp", "samples": "brains/samples.tsv", "template": "brains/labels.nii.gz", "permutations": 19}
    settings |= {"labels": "brains/labels.nii.gz", "label_table": "brains/labels.tsv", "parcel_voxels": [200]}
    save_config(tmp_path / "one", {"d": settings | {"groups": ["control", "atrophy"], "thresholds": {"nearest": [5]}}})
    run(tmp_path / "one", **variables)
    t = read_table(tmp_path / "one/results/d/parcels/200/tests/mean.tsv")["t"]
    moved = shutil.copytree(tmp_path / "one", tmp_path / "two", copy_function=shutil.copyfile)
    save_config(moved, {"d": settings | {"groups": ["atrophy", "control"]}})
    run(moved, **variables)
    assert read_table(moved / "results/d/parcels/200/tests/mean.tsv")["t"].tolist() == pytest.approx((-t).tolist())
    assert not list(moved.glob("results/**/*_k5*")) and (tmp_path / "calls").read_text() == "\n" * 6


def test_an_edit_of_the_code_reruns_what_uses_it(project, tmp_path):
    checkout = clone(tmp_path / "checkout")
    with (checkout / "scripts/morphograph/report/graphs/shapes.py").open("a") as file:
        file.write("# changed\n")
    planned = snakemake(project, "-n", "-s", checkout / "Snakefile")
    assert (
        "report_cohort" in planned and "compare_groups" not in planned.partition("Job stats")[2].partition("total")[0]
    )


def test_init_of_two_experiments_gives_two_results(tmp_path):
    for seed, name in enumerate(("exp1", "exp2")):
        make_cohort(tmp_path / name / "swc", "swc", 1, seed)
        (tmp_path / name / "swc/samples.tsv").unlink()
        call(COMMAND, "init", f"{name}/swc", cwd=tmp_path)
        snakemake(tmp_path, "--until", "check_quality", config=f"{name}/swc/config.yaml")
    assert len({path.read_text() for path in tmp_path.glob("results/*/qc.tsv")}) == 2
