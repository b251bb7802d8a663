"""Gzipped volumes are written and read as nibabel does it."""

import gzip

import nibabel
import numpy as np
import pytest

from morphograph import InputError
from morphograph.brain.parcellation import Parcellation, save_volume
from morphograph.brain.volumes import Grid, image_data, open_image

VALUES = np.random.default_rng(0).normal(size=(30, 40, 50))
GRID = Grid(VALUES.shape, np.diag([2.0, 1, 3, 1]))


def read(path):
    return image_data(open_image(path), path)


@pytest.mark.parametrize("name", ["map.nii", "map.nii.gz"])
def test_a_painted_map_opens_in_nibabel_and_is_the_same_file_each_time(tmp_path, name):
    numbers = np.random.default_rng(0).integers(0, 4, GRID.shape, np.int32)
    save_volume(numbers, GRID, tmp_path / "parcels.nii.gz")
    parcels = Parcellation(tmp_path / "parcels.nii.gz")
    for prefix in "ab":
        parcels.paint(np.array([0.5, np.nan, -2]), tmp_path / f"{prefix}{name}", background=1)
    image = nibabel.load(tmp_path / f"a{name}")
    assert np.array_equal(image.dataobj, np.array([1, 0.5, 1, -2])[numbers])
    assert np.array_equal(image.affine, GRID.affine)
    assert (tmp_path / f"a{name}").read_bytes() == (tmp_path / f"b{name}").read_bytes()


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize("packing", ["whole", "in parts", "padded"])
def test_scaled_big_endian_files_read_as_in_nibabel(tmp_path, kind, packing):
    raw = kind(VALUES, GRID.affine, kind.header_class(endianness=">"), dtype=np.int16).to_bytes()
    packed = {
        "whole": gzip.compress(raw),
        "in parts": gzip.compress(raw[:5000]) + gzip.compress(raw[5000:]),
        "padded": gzip.compress(raw) + bytes(512),
    }
    (path := tmp_path / "MAP.NII.GZ").write_bytes(packed[packing])
    assert np.array_equal(read(path), nibabel.load(path).dataobj)
    assert read(path) == pytest.approx(VALUES, abs=1e-3)


@pytest.mark.parametrize("fault", ["cut short", "cut before packing", "overwritten"])
def test_damaged_files_are_refused(tmp_path, fault):
    save_volume(VALUES, GRID, path := tmp_path / "map.nii.gz")
    whole = path.read_bytes()
    half = len(whole) // 2
    damaged = {
        "cut short": whole[:half],
        "cut before packing": gzip.compress(gzip.decompress(whole)[:half]),
        "overwritten": whole[:half] + bytes(8) + whole[half + 8 :],
    }
    path.write_bytes(damaged[fault])
    with pytest.raises(InputError, match="not a readable NIfTI image"):
        read(path)
