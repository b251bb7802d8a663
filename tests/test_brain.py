import errno
from unittest.mock import Mock

import h5py
import nibabel
import numpy as np
import pytest
from scipy import io, ndimage, stats
from scipy.spatial.transform import Rotation
from skimage.measure import label

from builders import save_warp
from morphograph import InputError, log_jacobian
from morphograph.brain.communities import communities
from morphograph.brain.cutting import parcellate
from morphograph.brain.parcels import common_grid, parcellate_file
from morphograph.brain.profiles import parcel_profiles
from morphograph.brain.warps import Grid
from morphograph.config.settings import Atlas, Communities

STRAIN = np.array([[0.1, 0.05, 0], [-0.02, -0.2, 0.07], [0.03, 0, 0.15]])
GRIDS = {
    "flipped": np.diag([-2.0, 2, 2]),
    "permuted": np.array([[0, 2.0, 0], [0, 0, -2], [2, 0, 0]]),
    "anisotropic": np.diag([1, 2, 3.5]),
    "oblique": Rotation.from_euler("xyz", [20, -15, 30], degrees=True).as_matrix() * [1, 2, 3],
}


def analytic(affine, shape=(12, 13, 14)):
    """A field with a quadratic term in RAS, as LPS vectors, and its exact log-Jacobian."""
    at = nibabel.affines.apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1))
    field, gradient = at @ STRAIN.T, np.broadcast_to(np.eye(3) + STRAIN, (*shape, 3, 3)).copy()
    field[..., 0] += 1e-4 * at[..., 0] ** 2
    gradient[..., 0, 0] += 2e-4 * at[..., 0]
    return field * [-1, -1, 1], np.log(np.linalg.det(gradient))


@pytest.mark.parametrize("form", ["finite_difference", "geometric"])
@pytest.mark.parametrize("grid", GRIDS)
def test_analytic_field_on_any_grid(tmp_path, grid, form):
    affine = nibabel.affines.from_matvec(GRIDS[grid], [5, -9, 3])
    field, expected = analytic(affine)
    found = log_jacobian(save_warp(tmp_path / "a.nii.gz", field, affine), form)
    assert np.allclose(found.affine, affine, atol=1e-5)
    assert np.abs(found.get_fdata() - expected)[2:-2, 2:-2, 2:-2].max() < (
        1e-5 if form == "finite_difference" else 3e-4
    )


@pytest.mark.parametrize("name", ["ras", "las", "oblique", "folded"])
@pytest.mark.parametrize(("form", "ending"), [("finite_difference", "fd"), ("geometric", "geometric")])
def test_ants_own_output(data, name, form, ending):
    expected = nibabel.load(data / f"oracle/{name}_logjac_{ending}.nii.gz").get_fdata()
    assert np.abs(log_jacobian(data / f"oracle/{name}_1Warp.nii.gz", form).get_fdata() - expected).max() < 1e-4


def test_composite_files_and_affines(tmp_path):
    affine = nibabel.affines.from_matvec(GRIDS["oblique"], [5, -9, 3])
    field, _ = analytic(affine)
    lps, spacing = np.diag([-1, -1, 1]) @ affine[:3], np.array([1, 2, 3])
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["TransformGroup/0/TransformType"] = [b"CompositeTransform_float_3_3"]
        file["TransformGroup/1/TransformType"] = [b"DisplacementFieldTransform_float_3_3"]
        file["TransformGroup/1/TransformFixedParameters"] = [
            *field.shape[:3],
            *lps[:, 3],
            *spacing,
            *(lps[:, :3] / spacing).ravel(),
        ]
        file["TransformGroup/1/TransformParameters"] = field.transpose(2, 1, 0, 3).ravel()
    plain = log_jacobian(save_warp(tmp_path / "a.nii", field, affine))
    assert np.allclose(log_jacobian(tmp_path / "a.h5").get_fdata(), plain.get_fdata(), atol=1e-5)
    assert np.allclose(log_jacobian(tmp_path / "a.h5").affine, affine)
    io.savemat(tmp_path / "a.mat", {"AffineTransform_float_3_3": np.append(2 * np.eye(3), [1, 2, 3])}, format="4")
    assert np.allclose(
        log_jacobian(tmp_path / "a.nii", affine=tmp_path / "a.mat").get_fdata() - plain.get_fdata(), np.log(8)
    )


def test_what_is_no_ants_field_is_refused(tmp_path):
    zeros, path = np.zeros((6, 6, 6, 3)), tmp_path / "a.nii"
    (tmp_path / "a.h5").write_text("no")
    writers = {
        "warped T1": lambda: nibabel.save(nibabel.Nifti1Image(zeros[..., 0], np.eye(4)), path),
        "convention is unknown": lambda: nibabel.save(nibabel.Nifti1Image(zeros, np.eye(4)), path),
        "intent 1006": lambda: save_warp(path, zeros, intent=1006),
        "FNIRT": lambda: save_warp(path, zeros, intent=2007),
        "non-finite": lambda: save_warp(path, zeros + np.nan),
        "holds positions": lambda: save_warp(path, np.moveaxis(np.indices((12, 12, 12)), 0, -1)),
    }
    for message, write in writers.items():
        write()
        with pytest.raises(InputError, match=message):
            log_jacobian(path)
    with pytest.raises(InputError, match="no ANTs composite"):
        log_jacobian(tmp_path / "a.h5")


def test_the_common_grid_is_that_of_most_readable_files(tmp_path):
    sides = {"odd": 5, "a": 6, "b": 6}
    paths = [save_warp(tmp_path / f"{name}.nii", np.zeros((side, side, side, 3))) for name, side in sides.items()]
    assert common_grid([tmp_path / "absent.nii", *paths]).shape == (6, 6, 6)


@pytest.mark.parametrize(
    ("failure", "expected"),
    [(OSError(errno.EIO, "file read failed"), OSError), (OSError("memory allocation failed for chunk"), MemoryError)],
)
def test_a_machine_fault_does_not_pass_for_a_bad_warp(tmp_path, monkeypatch, failure, expected):
    readable = save_warp(tmp_path / "a.nii", np.zeros((6, 6, 6, 3)))
    monkeypatch.setattr(h5py, "File", Mock(side_effect=failure))
    with pytest.raises(expected):
        common_grid([tmp_path / "b.h5", readable])


@pytest.mark.parametrize("seed", range(3))
def test_parcels_are_connected_compact_and_within_one_label(seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(40, 40, 40)), 2)
    labels = np.digitize(noise / noise.std(), [-0.3, 0.6]).astype(np.int32)
    parcels = parcellate(labels, 15, np.ones(3))
    pieces = label(labels, connectivity=1)
    is_scrap = np.bincount(pieces.ravel())[pieces] < 7.5
    assert np.array_equal(parcels > 0, (labels > 0) & ~is_scrap)
    assert label(parcels, connectivity=1).max() == parcels.max()
    assert len(np.unique((parcels + labels * 10**6)[parcels > 0])) == parcels.max()
    assert np.percentile(np.bincount(parcels.ravel())[1:], [10, 50, 90]) == pytest.approx([15] * 3, abs=5)
    assert np.median([max(side.stop - side.start for side in box) for box in ndimage.find_objects(parcels)]) <= 4


def test_freesurfer_labels_are_resampled_and_white_matter_is_left_out(tmp_path):
    labels = np.repeat([1024, 2, 53], 8)[:, None, None] * np.ones((1, 12, 12), np.int16)
    nibabel.save(nibabel.Nifti1Image(labels.astype(np.int16), np.eye(4)), path := tmp_path / "aseg.nii")
    coarse = Grid((12, 6, 6), nibabel.affines.from_matvec(2 * np.eye(3), [0.4] * 3))
    parcels, table, regions, coverage = parcellate_file(Atlas(path), coarse, 12)
    assert coverage["voxels"].tolist() == np.bincount(regions.ravel())[1:].tolist() == [144, 144]
    assert not parcels[4:8].any()
    assert table.groupby(["compartment", "region"])["voxels"].sum().to_dict() == {
        ("left_cortex", "Left precentral"): 144,
        ("subcortical", "Right hippocampus"): 144,
    }
    assert set(parcellate_file(Atlas(path, compartments=("White matter",)), coarse, 12)[1]["compartment"]) == {
        "white_matter"
    }
    with pytest.raises(InputError, match="misses"):
        parcellate_file(Atlas(path), Grid((12, 6, 6), nibabel.affines.from_matvec(np.eye(3), [90] * 3)), 12)
    (tmp_path / "names.csv").write_text("Index;Name;Compartment\n2;A;x\n")
    with pytest.raises(InputError, match="not in the label table: 53, 1024"):
        parcellate_file(Atlas(path, tmp_path / "names.csv"), coarse, 12)


def test_profiles_match_numpy_and_leave_out_folds():
    sizes = [1, 2, 15, 22]
    values = np.random.default_rng(0).normal(size=sum(sizes))
    values[-3:] = np.nan
    owner = np.repeat(range(4), sizes)
    for k, profile in enumerate(parcel_profiles(values, owner, np.concatenate([np.arange(n) for n in sizes]))):
        own = values[(owner == k) & np.isfinite(values)]
        quantiles = np.quantile(own, (np.arange(15) + 0.5) / 15, method="hazen")
        assert profile == pytest.approx(
            [*quantiles, own.mean(), own.var(), np.median(own), stats.iqr(own, interpolation="hazen")]
        )


@pytest.mark.parametrize(
    ("method", "settings"), [("leiden", Communities(resolution=0.1)), ("kmeans", Communities(clusters=2, pca=3))]
)
def test_communities_find_two_kinds_of_parcel(method, settings):
    truth = np.arange(200) % 2
    quantiles = truth[:, None] + np.random.default_rng(0).normal(0, 0.05, (200, 15))
    assert np.array_equal(communities(quantiles, method, settings, 0), truth + 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"path": np.zeros((4, 4, 4, 3))}, "`path` must be a path"),
        ({"path": "a.nii", "affine": np.eye(4)}, "`affine` must be a path"),
        ({"path": "a.nii", "jacobian": "geometrical"}, "Did you mean 'geometric'"),
    ],
)
def test_log_jacobian_names_a_wrong_argument(arguments, message):
    with pytest.raises(InputError, match=message):
        log_jacobian(**arguments)
