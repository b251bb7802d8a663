"""Warps, affines, headers and label tables as other tools write them."""

import shutil

import h5py
import nibabel
import numpy as np
import pytest

from builders import save_warp
from morphograph import InputError, log_jacobian
from morphograph.brain.itk_transforms import affine_determinant
from morphograph.brain.log_jacobians import log_values
from morphograph.brain.warps import Grid, grid_beside, grid_of, is_inverse_composite, open_image, read_grid, read_warp
from morphograph.config.settings import Jacobians
from morphograph.io.warp_names import is_inverse
from morphograph.study.label_table import chosen_labels, read_labels
from morphograph.study.members import Member

STILL = np.zeros((6, 6, 6, 3))
GRID = Grid((6, 6, 6), np.eye(4))
FIELD = ("DisplacementFieldTransform", STILL.ravel(), [6, 6, 6, 0, 0, 0, 1, 1, 1, *np.eye(3).ravel()])
DOUBLING = ("AffineTransform", [*np.diag([2, 1, 1]).ravel(), 0, 0, 0], [0, 0, 0])


def save_composite(path, *parts, spelling="Transform"):
    with h5py.File(path, "w") as file:
        file["TransformGroup/0/TransformType"] = [b"CompositeTransform_float_3_3"]
        for number, (kind, parameters, fixed) in enumerate(parts, 1):
            group = file.create_group(f"TransformGroup/{number}")
            group["TransformType"] = [f"{kind}_float_3_3".encode()]
            group[f"{spelling}Parameters"], group[f"{spelling}FixedParameters"] = parameters, fixed
    return path


@pytest.mark.parametrize(
    "name",
    [
        "s_1InverseWarp.nii.gz",
        "sInverseComposite.h5",
        "s_inverse_warp.nii",
        "s_invwarp.nii.gz",
        "s_warp_inv.nii.gz",
        "s_1InverseWarp_logjac.nii.gz",
        "s_TemplateToSubject0Warp.nii.gz",
        "mni2t1_1Warp.nii.gz",
        "sub-01_from-MNI152NLin2009cAsym_to-T1w_mode-image_xfm.h5",
        "sub-01_from-MNIInfant+2_to-T2w_mode-image_xfm.h5",
        "sub-01_T1w_space-MNI152NLin2009cAsym_target-T1w_warp.h5",
    ],
)
def test_inverse_names_are_refused(tmp_path, name):
    with pytest.raises(InputError, match="named as an inverse"):
        log_jacobian(tmp_path / name)


@pytest.mark.parametrize(
    "name",
    [
        "inverse_study/s_1Warp.nii.gz",
        "inverse_study_01_1Warp.nii.gz",
        "Inverness_1Warp.nii.gz",
        "NDARINV0A4P_1Warp.nii.gz",
        "sub-01_inv-2_MP2RAGE1Warp.nii.gz",
        "MelvinvWarp.nii.gz",
        "s_MNI152T1_1Warp.nii.gz",
        "s_SubjectToTemplate1Warp.nii.gz",
        "sub-01_from-T1w_to-MNI152NLin2009cAsym_mode-image_xfm.h5",
    ],
)
def test_innocent_names_are_not(name):
    assert not is_inverse(name)


def test_an_inverse_is_known_behind_a_link_or_by_its_layout(tmp_path):
    (tmp_path / "s.nii").symlink_to(save_warp(tmp_path / "s_1InverseWarp.nii", STILL))
    with pytest.raises(InputError, match="links to s_1InverseWarp"):
        log_jacobian(tmp_path / "s.nii")
    with pytest.raises(InputError, match="is an inverse transform"):
        log_jacobian(save_composite(tmp_path / "s.h5", FIELD, DOUBLING))
    assert is_inverse_composite(tmp_path / "s.h5")
    assert not is_inverse_composite(save_composite(tmp_path / "t.h5", DOUBLING, FIELD))


@pytest.mark.parametrize("spelling", ["Transform", "Tranform"])
def test_every_linear_part_of_a_composite_counts(tmp_path, spelling):
    rigid = ("Euler3DTransform", [0.1, 0.2, 0.3, 4, 5, 6], [0, 0, 0, 0])
    similarity = ("Similarity3DTransform", [0.1, 0, 0, 1, 2, 3, 1.5], [0, 0, 0])
    path = save_composite(tmp_path / "s.h5", rigid, similarity, DOUBLING, FIELD, spelling=spelling)
    assert read_warp(path).affine_determinant == pytest.approx(2 * 1.5**3)


def test_a_spline_in_a_composite_is_not_dropped(tmp_path):
    with pytest.raises(InputError, match="BSplineTransform"):
        read_warp(save_composite(tmp_path / "s.h5", ("BSplineTransform", [0.0] * 24, [0.0] * 18), FIELD))


def test_text_affines(tmp_path):
    path = tmp_path / "a.txt"
    # The determinant is that of the points that SimpleITK maps with these parameters.
    parameters = "0.1 0.2 -0.1 1 2 3 0.9 1.1 1.2 0.1 0 -0.2 0.1 0.1 0"
    path.write_bytes(
        f"#Insight Transform File V1.0\r\n#Transform 0\r\nTransform: ScaleSkewVersor3DTransform_double_3_3\r\n"
        f"Parameters: {parameters}\r\nFixedParameters: 0 0 0\r\n".encode()
    )
    assert affine_determinant(path) == pytest.approx(1.1930172)
    np.savetxt(tmp_path / "flirt.mat", np.eye(4))
    with pytest.raises(InputError, match="ANTs affine"):
        affine_determinant(tmp_path / "flirt.mat")


def test_impossible_displacements_are_refused(tmp_path):
    field = STILL.copy()
    field[2, 2, 2] = np.finfo(np.float32).max
    with pytest.raises(InputError, match="in 1 of its voxels"):
        log_jacobian(save_warp(tmp_path / "a.nii", field))


def image_with(qform_x, sform_x, sform_code=4, shape=GRID.shape, unit="mm", voxel=1):
    image = nibabel.Nifti1Image(np.zeros(shape, np.float32), None)
    image.set_qform(nibabel.affines.from_matvec(voxel * np.eye(3), [qform_x, 0, 0]), 1)
    image.set_sform(nibabel.affines.from_matvec(voxel * np.eye(3), [sform_x, 0, 0]), sform_code)
    image.header.set_xyzt_units(unit)
    return image


def test_labels_take_the_reading_of_their_header_that_gives_the_cohorts_grid():
    for image in (image_with(0, 6), image_with(6, 0), image_with(0, 0, unit="micron", voxel=1000)):
        assert grid_beside(image, GRID).matches(GRID)
    finer = grid_beside(image_with(500, 500, unit="micron", voxel=500), GRID)
    assert np.allclose(finer.affine[0], [0.5, 0, 0, 0.5])
    with pytest.raises(InputError, match="up to 6 mm apart"):
        grid_beside(image_with(3, 9), GRID)


def test_a_warp_lies_where_ants_reads_it_and_a_map_at_its_sform():
    warp = (6, 6, 6, 1, 3)
    images = [image_with(3, 9, shape=warp), image_with(3, 9, sform_code=1, shape=warp), image_with(3, 9)]
    assert [grid_of(image).affine[0, 3] for image in images] == [3, 9, 9]


@pytest.mark.parametrize(("kind", "value"), [("log_jacobian", np.log(1.2)), ("jacobian", 1.2)])
def test_a_masked_map_is_read_within_the_labels(tmp_path, kind, value):
    def logs_of(values):
        nibabel.save(nibabel.Nifti1Image(values, np.eye(4)), tmp_path / "a.nii")
        return log_values(Member("a", "a.nii", str(tmp_path / "a.nii"), 1), GRID, inside, Jacobians(input=kind))

    inside = np.pad(np.ones((4, 4, 4), bool), 1)
    values = np.where(inside, value, np.nan)
    assert logs_of(values) == pytest.approx([np.log(1.2)] * 64)
    values[1, 1, 1] = np.nan
    assert np.isnan(logs_of(values)).sum() == 1
    values[2, 2, 2] = np.inf
    with pytest.raises(InputError, match="maximum of inf"):
        logs_of(values)
    values[:4] = np.nan
    with pytest.raises(InputError, match="NaN in 75%"):
        logs_of(values)


def test_files_that_ants_wrote(data, tmp_path):
    folder = data / "misread_files/warps"
    refused = {"s_1InverseWarp.nii.gz": "inverse", "synonly_InverseComposite.h5": "inverse", "huge_1Warp.nii.gz": "27"}
    for name, cause in refused.items():
        with pytest.raises(InputError, match=cause):
            log_jacobian(shutil.copy(folder / name, tmp_path))
    for case in ("sform", "um"):
        cohort = read_grid(folder / f"w_{case}.nii.gz")
        assert grid_beside(open_image(folder / f"labels_{case}.nii.gz"), cohort).matches(cohort)
    assert read_warp(folder / "sim_Composite.h5").affine_determinant == pytest.approx(0.956, rel=0.002)
    old, new = read_warp(folder / "old_Tranform_Composite.h5"), read_warp(folder / "c_Composite.h5")
    assert np.array_equal(old.values, new.values) and old.affine_determinant == new.affine_determinant
    assert affine_determinant(folder / "Affine.txt") == pytest.approx(1.32)


TABLES = {
    "dseg.tsv": "index\tname\tcolor\n0\tUnknown\t#000\n2\t{0}\t#fff\n17\t{1}\t#fff\n2024\t{2}\t#fff\n",
    "FreeSurferColorLUT.txt": "#No. Name R G B A\n\n0 Unknown 0 0 0 0\n2   {0}  245 245 245 0\n17 {1} 2 2 2 0\n"
    "2024\t{2}\t6 2 2 0\n",
    "snap.label": '# ITK-SnAP\n 2 255 0 0 1 1 1 "{0}"\n 17 0 9 0 0.5 1 1 "{1}"\n2024 0 0 9 1 1 1 "{2}"\n',
    "fsleyes.lut": "2 1.0 0.5 0.5 {0}\n17 0 0 1 {1}\n2024 0.1 0.1 0.1 {2}\n",
    "plain.txt": "2 {0}\r\n17 {1}\r\n2024 {2}\r\n",
}


@pytest.mark.parametrize("name", TABLES)
def test_label_tables_of_other_tools(tmp_path, name):
    names = ["Left-Cerebral-White-Matter", "Left-Hippocampus", "ctx-rh-precentral"]
    (tmp_path / name).write_text(TABLES[name].format(*names))
    labels = read_labels(tmp_path / name)
    assert [label[:3] for label in labels.values()] == [
        (names[0], "white_matter", "left"),
        (names[1], "subcortical", "left"),
        (names[2], "right_cortex", "right"),
    ]
    assert chosen_labels(labels, None) == {17, 2024}


def test_a_lone_letter_is_a_side_only_beside_the_other(tmp_path):
    (tmp_path / "aal.txt").write_text("1 Precentral_L 2001\n2 Precentral_R 2002\n3 Vermis_1_2 9100\n")
    found = [(label.name, label.side) for label in read_labels(tmp_path / "aal.txt").values()]
    assert found == [("Precentral_L", "left"), ("Precentral_R", "right"), ("Vermis_1_2", "")]
    (tmp_path / "bird.txt").write_text("1 Field L\n2 Area 2\n")
    assert [label[::2] for label in read_labels(tmp_path / "bird.txt").values()] == [("Field L", ""), ("Area 2", "")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("index,name,compartments\n1,A,x\n", "name it compartment"),
        ("index,name,compartment\n1,Left A,right_cortex\n", "other side"),
        ("1 A\n2 B\nC\n", "line 3"),
    ],
)
def test_mistakes_in_label_tables(tmp_path, text, cause):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_labels(tmp_path / "a.txt")
