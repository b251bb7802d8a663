"""Synthetic warps on nilearn's bundled template: `atrophy` subjects have shrunk in the left temporal lobe."""

from functools import cache
from pathlib import Path

import nibabel
import numpy as np
from scipy.ndimage import gaussian_filter

from morphograph.arrays import Array

ENDING = "_1Warp.nii.gz"
GROUPS = ("control", "atrophy")
VOXEL = 4
LESION_CENTRE, LESION_RADIUS, SHRINKAGE = np.array([-52.0, -24, -12]), 13.0, 0.2
LABEL_TABLE = "index\tname\tcompartment\n" + "".join(
    f"{3 * k + j + 1}\t{side.title()} {part}\t{'subcortical' if part == 'deep grey' else side + '_cortex'}\n"
    for k, side in enumerate(["left", "right"])
    for j, part in enumerate(["upper cortex", "lower cortex", "deep grey"])
)


@cache
def template() -> tuple[nibabel.Nifti1Image, Array]:
    """The density of grey matter, and every voxel's position in millimetres."""
    from nilearn.datasets import GM_MNI152_FILE_PATH

    grey = nibabel.Nifti1Image.from_filename(GM_MNI152_FILE_PATH).slicer[::VOXEL, ::VOXEL, ::VOXEL]
    return grey, nibabel.affines.apply_affine(grey.affine, np.moveaxis(np.indices(grey.shape), 0, -1))


def write_labels(volume: Path, table: Path) -> None:
    """Upper cortex, lower cortex and deep grey matter, on each side."""
    grey, positions = template()
    deep = np.linalg.norm((positions - [0, -10, 2]) / [34, 32, 22], axis=-1) < 1
    part = np.select([deep, positions[..., 2] < 10], [3, 2], 1)
    labels = np.where(positions[..., 0] > 0, part + 3, part)
    density = grey.get_fdata()
    labels[density <= 0.3 * density.max()] = 0
    nibabel.save(nibabel.Nifti1Image(labels.astype(np.int16), grey.affine), volume)
    table.write_text(LABEL_TABLE)


def write_sample(path: Path, group: str, rng: np.random.Generator) -> dict[str, int]:
    """A smooth random warp, with the lesion in the `atrophy` group. Returns the subject's further columns."""
    _, positions = template()
    field = random_field(0.6, rng)
    if group == "atrophy":
        outward = positions - LESION_CENTRE
        field -= SHRINKAGE * outward * np.exp(-np.square(outward / LESION_RADIUS).sum(axis=-1, keepdims=True) / 2)
    save_warp(field, path)
    return {"age": int(rng.integers(60, 85))}


def random_field(size: float, rng: np.random.Generator) -> Array:
    """Smooth displacements of the template's voxels, with an SD of `size` millimetres."""
    _, positions = template()
    field = gaussian_filter(rng.normal(size=positions.shape), (2.5, 2.5, 2.5, 0), mode="wrap")
    return field * (size / field.std())


def save_warp(field: Array, path: Path) -> None:
    """Write displacements along RAS as ANTs does, along LPS."""
    grey, _ = template()
    warp = nibabel.Nifti1Image((field * [-1, -1, 1])[:, :, :, None].astype(np.float32), grey.affine)
    warp.header.set_intent("vector")
    nibabel.save(warp, path)
