"""`morphograph init` on synthetic BIDS derivatives."""

from itertools import product

import h5py
import nibabel
import numpy as np
import pytest
import yaml
from scipy import ndimage

from morphograph import InputError
from morphograph.cli.scaffold import Options, scaffold
from morphograph.io.sheets import read_sheet
from morphograph.io.tables import read_table
from morphograph.plan.project import load_project
from morphograph.study.contrasts import contrasts_of
from running import COMMAND, call

MNI, OTHER = "MNI152NLin2009cAsym", "MNI152NLin6Asym"
SUBJECTS = [f"sub-{number:02}" for number in range(1, 9)]
PARTICIPANTS = "participant_id\tage\tdiagnosis\n" + "".join(
    f"{subject}\t{'n/a' if k == 0 else 60 + k}\t{'control' if k < 4 else 'AD'}\n" for k, subject in enumerate(SUBJECTS)
)
SIDE = 14


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def add_scan(root, *names, spaces=(MNI, OTHER)):
    """Empty files under fMRIPrep's names. Returns the first forward transform."""
    anat, stem = root.joinpath(*names, "anat"), "_".join(names)
    for rest in ("desc-preproc_T1w.nii.gz", "from-T1w_to-fsnative_mode-image_xfm.txt"):
        write(anat / f"{stem}_{rest}")
    for space in spaces:
        write(anat / f"{stem}_from-{space}_to-T1w_mode-image_xfm.h5")
    return [write(anat / f"{stem}_from-T1w_to-{space}_mode-image_xfm.h5") for space in spaces][:1]


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda _: "")
    write(tmp_path / "participants.tsv", PARTICIPANTS)
    return tmp_path / "derivatives" / "fmriprep"


def init(folder, labels="labels.nii.gz", **options):
    """What was printed, the sheet's rows, and the design that the planner reads from them."""
    said = scaffold(folder, Options(labels=str(write(folder / labels)), **options))
    config = yaml.safe_load((folder / "config.yaml").read_text())
    (dataset,) = load_project(config, [folder / "config.yaml"]).datasets.values()
    return said, read_sheet(folder / "samples.tsv", ["sample"]).rows, dataset.checked.design


def contrasts(design):
    return [contrast.name for contrast in contrasts_of(design)]


@pytest.mark.parametrize("levels_up", [0, 2])
def test_one_direction_one_template_and_the_groups_of_the_raw_dataset(root, levels_up):
    for subject in SUBJECTS:
        add_scan(root, subject)
    write(root / "sourcedata/freesurfer/sub-01/surf/lh.pial.asc")
    said, rows, design = init([root, *root.parents][levels_up])
    assert [row["sample"] for row in rows] == SUBJECTS
    assert all(f"from-T1w_to-{MNI}" in row["path"] for row in rows)
    assert [row["age"] for row in rows[:2]] == ["", "61"]
    assert contrasts(design) == ["AD - control"]
    assert f"--space {OTHER}" in said and "Passed over 16 files" in said


@pytest.mark.parametrize("options", [{"space": OTHER}, {"labels": f"tpl-{OTHER}_atlas-A_dseg.nii.gz"}])
def test_the_flag_or_the_labels_choose_the_template(root, options):
    for subject in SUBJECTS:
        add_scan(root, subject, spaces=[MNI] if subject == "sub-08" else [MNI, OTHER])
    said, rows, _ = init(root, **options)
    assert len(rows) == 7 and all(OTHER in row["path"] for row in rows)
    assert f"no transform to {OTHER} for sub-08" in said


def test_sessions_are_repeated_measures_with_their_own_variables(root):
    for subject in [*SUBJECTS, "sub-09"]:
        add_scan(root, subject)
        for session in ("ses-pre", "ses-post")[: 1 if subject == "sub-02" else 2]:
            add_scan(root, subject, session)
    sessions = "session_id\tacq_time\tage\nses-post\t2021-07-02T10:00:00\t63.5\nses-pre\t2020-01-01T10:00:00\tn/a\n"
    write(root.parents[1] / "sub-03/sub-03_sessions.tsv", sessions)
    said, rows, design = init(root)
    assert contrasts(design) == ["ses-post - ses-pre", "(ses-post - ses-pre) x (diagnosis: AD - control)"]
    assert (len(design), design.count_subjects()) == (15, 8) and "leaves out sub-09" in said
    own = {row["session"]: (row["age"], float(row["years"])) for row in rows if row["subject"] == "sub-03"}
    assert own == {"ses-pre": ("62", 0), "ses-post": ("63.5", pytest.approx(1.5, abs=0.001))}


@pytest.mark.parametrize(
    "names",
    [
        "1 2 10",
        "baseline followup",
        "screening bl 6mo 1yr 18mo final",
        "day3 week2 month1",
        "initial followup2 followup10",
        "test retest",
        "preop mid postop",
        "block1 block2 end",
    ],
)
def test_sessions_without_dates_are_ordered_by_what_their_names_say(root, names):
    first, *later = sessions = [f"ses-{name}" for name in names.split()]
    for subject, session in product(SUBJECTS[:3], sessions):
        add_scan(root, subject, session, spaces=[MNI])
    said, rows, design = init(root)
    assert contrasts(design) == [f"{session} - {first}" for session in later] and "by their names" in said
    assert all(sessions[int(row["visit"]) - 1] == row["session"] for row in rows)


def test_subjects_who_join_late_do_not_reorder_the_sessions(root):
    for k, subject in enumerate(SUBJECTS):
        for session in ("ses-1", "ses-2") if k % 2 else ("ses-3", "ses-4"):
            add_scan(root, subject, session, spaces=[MNI])
    assert contrasts(init(root)[2])[:3] == ["ses-2 - ses-1", "ses-3 - ses-1", "ses-4 - ses-1"]


def test_dates_overrule_names_even_if_few_subjects_have_them(root):
    for subject, session in product(SUBJECTS, ("ses-a", "ses-b")):
        add_scan(root, subject, session, spaces=[MNI])
    write(root / "sub-01/sub-01_sessions.tsv", "session_id\tacq_time\nses-a\t2022-01-01\nses-b\t2021-01-01\n")
    assert contrasts(init(root)[2])[0] == "ses-a - ses-b"


def test_sessions_named_by_their_day_become_visits(root):
    for k, subject in enumerate(SUBJECTS):
        for day in (k + 2, k + 100):
            add_scan(root, subject, f"ses-d{day}")
    _, rows, design = init(root)
    assert contrasts(design)[0] == "2 - 1"
    assert {row["session"]: row["visit"] for row in rows[:2]} == {"ses-d2": "1", "ses-d100": "2"}


def test_sessions_that_share_a_transform_are_one_scan(root):
    for subject in SUBJECTS:
        add_scan(root, subject)
        for session in ("ses-1", "ses-2"):
            add_scan(root, subject, session, spaces=[])
    said, _, design = init(root)
    assert contrasts(design) == ["AD - control"] and "sessionwise" in said


def test_ants_names_in_subject_folders_and_groups_in_any_column(root):
    for subject in SUBJECTS:
        for name in ("1Warp.nii.gz", "1InverseWarp.nii.gz", "0GenericAffine.mat"):
            write(root / subject / f"out_{name}")
    write(root / "participants.tsv", "participant_id,arm\n" + "".join(f"{k},{'ab'[k % 2]}\n" for k in range(1, 9)))
    _, rows, design = init(root, groups=["b", "a"])
    assert contrasts(design) == ["a - b"]
    assert (rows[1]["affine"], rows[1]["age"]) == ("sub-02/out_0GenericAffine.mat", "61")


def test_without_a_table_nobody_is_a_group(tmp_path):
    for subject in SUBJECTS:
        add_scan(tmp_path, subject)
    assert "Set `groups`" in scaffold(tmp_path, Options(labels="a.nii", label_table="a.tsv"))
    assert list(read_sheet(tmp_path / "samples.tsv", ["sample"]).columns) == ["sample", "path", "subject"]


def test_mistakes_write_nothing(root):
    for subject in SUBJECTS:
        add_scan(root, subject)
    add_scan(root.parent / "smriprep", "sub-01")
    mistakes = {
        "no transform to the template": (root, Options(space="MNI")),
        "by its name": (root, Options(labels="tpl-OASIS_dseg.nii.gz")),
        "No column holds": (root, Options(groups=["control", "MCI"])),
        "several folders": (root.parent, Options()),
    }
    for cause, (folder, options) in mistakes.items():
        with pytest.raises(InputError, match=cause):
            scaffold(folder, options)
        assert not (folder / "samples.tsv").exists()


def save_composite(path, vectors):
    """On a grid of 1 mm whose axes are LPS, like the vectors."""
    with h5py.File(path, "w") as file:
        file["TransformGroup/0/TransformType"] = [b"CompositeTransform_float_3_3"]
        field = file.create_group("TransformGroup/1")
        field["TransformType"] = [b"DisplacementFieldTransform_float_3_3"]
        field["TransformFixedParameters"] = [SIDE, SIDE, SIDE, 0, 0, 0, 1, 1, 1, *np.eye(3).ravel()]
        field["TransformParameters"] = vectors.transpose(2, 1, 0, 3).ravel()


@pytest.mark.real
def test_a_planted_difference_in_change_is_recovered_from_init_to_tests(root, tmp_path):
    rng, at = np.random.default_rng(0), np.moveaxis(np.indices([SIDE] * 3), 0, -1)
    for k, subject in enumerate(SUBJECTS):
        for session in ("ses-1", "ses-2"):
            strain = -0.05 if k >= 4 and session == "ses-2" else 0
            noise = ndimage.gaussian_filter(rng.normal(0, 0.2, at.shape), (2, 2, 2, 0))
            save_composite(*add_scan(root, subject, session), strain * at + noise)
    labels = np.pad(np.full([SIDE - 6] * 3, 16, np.int16), 3)
    nibabel.save(nibabel.Nifti1Image(labels, np.diag([-1, -1, 1, 1])), tmp_path / "labels.nii.gz")
    call(COMMAND, "init", root, "--labels", "labels.nii.gz", cwd=tmp_path, input="")
    call(COMMAND, "run", root / "config.yaml", "--cores", "1", cwd=tmp_path)
    estimates = read_table(tmp_path / "results/fmriprep/parcels/15/tests/mean.tsv").groupby("contrast")["estimate"]
    assert estimates.mean()["(ses-2 - ses-1) x (diagnosis: AD - control)"] == pytest.approx(3 * np.log(0.95), abs=0.01)
