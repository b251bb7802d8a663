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
def _template(folder: Path) -> tuple[Array, Array]:
    """Writes the labels and their table; returns the affine and every voxel's position."""
    from nilearn.datasets import GM_MNI152_FILE_PATH

    grey = nibabel.Nifti1Image.from_filename(GM_MNI152_FILE_PATH).slicer[::VOXEL, ::VOXEL, ::VOXEL]
    positions = nibabel.affines.apply_affine(grey.affine, np.moveaxis(np.indices(grey.shape), 0, -1))
    deep = np.linalg.norm((positions - [0, -10, 2]) / [34, 32, 22], axis=-1) < 1
    labels = 1 + 3 * (positions[..., 0] > 0) + np.where(deep, 2, positions[..., 2] < 10)
    density = grey.get_fdata()
    nibabel.save(
        nibabel.Nifti1Image((labels * (density > 0.3 * density.max())).astype(np.int16), grey.affine),
        folder / "labels.nii.gz",
    )
    (folder / "labels.tsv").write_text(LABEL_TABLE)
    return grey.affine, positions


def write_sample(path: Path, group: str, rng: np.random.Generator) -> dict[str, int]:
    affine, positions = _template(path.parents[1])
    field = gaussian_filter(rng.normal(size=positions.shape), (2.5, 2.5, 2.5, 0), mode="wrap")
    field *= 0.6 / field.std()
    if group == "atrophy":
        outward = positions - LESION_CENTRE
        field -= SHRINKAGE * outward * np.exp(-np.square(outward / LESION_RADIUS).sum(axis=-1, keepdims=True) / 2)
    warp = nibabel.Nifti1Image((field * [-1, -1, 1])[:, :, :, None].astype(np.float32), affine)
    warp.header.set_intent("vector")
    nibabel.save(warp, path)
    return {"age": int(rng.integers(60, 85))}
