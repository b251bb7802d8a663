"""ANTs warps in BIDS layout, with a schematic atlas. The left hippocampus is smaller in patients."""

from pathlib import Path

import nibabel
import numpy as np
from nilearn.datasets import MNI152_FILE_PATH

from morphograph.arrays import Array
from morphograph.demo.brains import VOXEL, random_field, save_warp, template
from morphograph.io.files import write_text
from morphograph.io.sheets import write_sheet

SUBJECTS_A_GROUP, AGES = 16, (60, 85)
LOSS_IN_PATIENTS, LOSS_A_YEAR, SD_OF_VOLUME, NOISE_MM = 0.10, 0.005, 0.03, 0.3
PLANTED = f"the left hippocampus is {LOSS_IN_PATIENTS:.0%} smaller in patients, and both shrink with age."
SIDES = {"Left": -1, "Right": 1}
# The centre and the half-axes of an ellipsoid on the right side, in millimetres.
NUCLEI = {
    "hippocampus": ((28, -22, -14), (9, 20, 9)),
    "thalamus": ((11, -18, 8), (9, 14, 9)),
    "putamen": ((26, 4, 2), (7, 14, 9)),
}
# Grey matter is named after the nearest of these points.
LOBES = {
    "frontal cortex": (30, 30, 25),
    "parietal cortex": (35, -45, 50),
    "temporal cortex": (50, -15, -15),
    "occipital cortex": (22, -85, 12),
    "cerebellum": (25, -60, -38),
}
GREY_DENSITY = 0.3
# In half-axes: a nucleus is scaled evenly out to the first, and the tissue beyond takes that up over the second.
EVEN_REACH, FADING = 1.25, 1.0


def write_study(folder: Path, rng: np.random.Generator) -> None:
    """A folder for each subject, participants.tsv, and the atlas and template."""
    _write_atlas(folder / "atlas")
    participants = []
    for number, group in enumerate(["control", "patient"] * SUBJECTS_A_GROUP, 1):
        subject, age = f"sub-{number:02}", int(rng.integers(*AGES))
        participants.append({"participant_id": subject, "group": group, "age": age, "sex": rng.choice(["F", "M"])})
        field = random_field(NOISE_MM, rng)
        for side in SIDES:
            loss = LOSS_IN_PATIENTS if (side, group) == ("Left", "patient") else 0
            volume = (1 - loss) * (1 - LOSS_A_YEAR) ** (age - AGES[0]) * rng.normal(1, SD_OF_VOLUME)
            field += _scaling("hippocampus", side, volume)
        (folder / subject / "anat").mkdir(parents=True)
        save_warp(field, folder / subject / "anat" / f"{subject}_1Warp.nii.gz")
    write_text(folder / "participants.tsv", write_sheet(participants))


def _about(nucleus: str, side: str) -> tuple[Array, Array]:
    """Each voxel's offset from the centre in millimetres, and its distance in half-axes."""
    centre, half_axes = NUCLEI[nucleus]
    offsets = template()[1] - np.multiply(centre, [SIDES[side], 1, 1])
    return offsets, np.linalg.norm(offsets / half_axes, axis=-1)


def _scaling(nucleus: str, side: str, volume: float) -> Array:
    """The displacements that multiply the nucleus's volume by `volume`."""
    offsets, distance = _about(nucleus, side)
    weight = np.exp(-np.square(np.maximum(distance - EVEN_REACH, 0) / FADING))
    return (np.cbrt(volume) - 1) * offsets * weight[..., None]


def _write_atlas(folder: Path) -> None:
    grey, positions = template()
    density = grey.get_fdata()
    lobes = {f"{side} {lobe}": np.multiply(at, [SIDES[side], 1, 1]) for side in SIDES for lobe, at in LOBES.items()}
    nearest = np.argmin([np.linalg.norm(positions - point, axis=-1) for point in lobes.values()], axis=0)
    labels = np.where(density > GREY_DENSITY * density.max(), nearest + 1, 0).astype(np.int16)
    names = list(lobes)
    for side in SIDES:
        for nucleus in NUCLEI:
            names.append(f"{side} {nucleus}")
            labels[_about(nucleus, side)[1] < 1] = len(names)
    write_text(folder / "labels.tsv", write_sheet([{"index": k, "name": name} for k, name in enumerate(names, 1)]))
    nibabel.save(nibabel.Nifti1Image(labels, grey.affine), folder / "labels.nii.gz")
    anatomy = nibabel.Nifti1Image.from_filename(MNI152_FILE_PATH)
    nibabel.save(anatomy.slicer[::VOXEL, ::VOXEL, ::VOXEL], folder / "template.nii.gz")
