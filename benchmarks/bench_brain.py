"""The warp track at 1 mm, against SciPy, NumPy, ANTs and nilearn."""

import shutil
import tempfile
from dataclasses import asdict
from functools import cache
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
from scipy import ndimage

from builders import save_warp
from morphograph import weighted_degree
from morphograph.arrays import Array
from morphograph.brain.parcellation import Parcellation, save_volume
from morphograph.brain.parcels import parcellate_file
from morphograph.brain.profiles import COLUMNS
from morphograph.brain.subjects import profile_batch
from morphograph.brain.testing import Testing
from morphograph.brain.warps import image_data, open_image, read_grid
from morphograph.config.settings import Atlas, Jacobians, Similarity
from morphograph.stats.tfce import Neighbourhood
from morphograph.study.members import Member
from planning import design_of
from reference import parcel_distances, similarity
from timing import DATA, clock_seconds, compare, cpu_each, cpu_of_command, cpu_seconds, report_python

SCRATCH = tempfile.TemporaryDirectory()
LABELS = DATA / "template/labels_1mm.nii.gz"
TRANSFORMS = {metric: first for metric, (first,) in asdict(Similarity()).items()}


def upsampled(source: Path, target: Path) -> Path:
    """A real warp on the grid of the 1 mm template."""
    coarse, grid = nibabel.load(source), read_grid(LABELS)
    mapping = np.linalg.solve(coarse.affine, grid.affine)
    parts = np.moveaxis(coarse.get_fdata()[:, :, :, 0], -1, 0)
    field = [
        ndimage.affine_transform(part, mapping, output_shape=grid.shape, order=2, mode="nearest") for part in parts
    ]
    return save_warp(target, np.stack(field, axis=-1), grid.affine)


@cache
def one_millimetre() -> tuple[Path, Path]:
    grid, parcels = read_grid(LABELS), Path(SCRATCH.name, "parcels.nii.gz")
    atlas = Atlas(str(LABELS), str(DATA / "template/labels.tsv"))
    spent = cpu_seconds(lambda: save_volume(parcellate_file(atlas, grid, 15)[0], grid, parcels))
    print(f"Parcellating the 1 mm template: {spent:.1f} s, {Parcellation(parcels).size} parcels")
    return upsampled(DATA / "oasis1_dementia/files/OAS1_0003_1Warp.nii.gz", Path(SCRATCH.name, "warp.nii.gz")), parcels


def profiles_of(warp: Path | str, parcels: Path | str) -> Array:
    cut = Parcellation(parcels)
    return profile_batch([Member("a", "a", str(warp), 0)], cut, cut, Jacobians()).profiles["a"].astype(float)


def three_degrees(warp: Path | str, parcels: Path | str) -> None:
    profiles = profiles_of(warp, parcels)
    for metric, columns in COLUMNS.items():
        weighted_degree(profiles[:, columns], metric)


def blocked(profiles: Array, metric: str) -> float:
    """Seconds for all rows, from the time for 2,048 of them."""
    blocks = np.split(profiles[:2048], 64)
    return (
        len(profiles)
        / 2048
        * cpu_seconds(
            lambda: [
                similarity(parcel_distances(rows, profiles, metric), TRANSFORMS[metric]).sum(axis=1) for rows in blocks
            ]
        )
    )


def degrees() -> None:
    real = profiles_of(*one_millimetre())
    for metric, columns in COLUMNS.items():
        profiles = np.ascontiguousarray(real[:, columns])
        thresholds = {"top_percent": 10, "min_weight": 0.9, "nearest": 100}
        for threshold in [{}, *({name: value} for name, value in thresholds.items())]:
            weighted_degree(profiles[:2000], metric, **threshold)
        dense = cpu_seconds(weighted_degree, profiles, metric)
        compare(f"Dense {metric} degree, against blocked NumPy", dense, blocked(profiles, metric))
        ratios = {
            name: round(cpu_seconds(weighted_degree, profiles, metric, **{name: value}) / dense, 2)
            for name, value in thresholds.items()
        }
        one, two = (clock_seconds(weighted_degree, profiles, metric, threads=threads) for threads in (1, 2))
        print(f"  thresholded over dense: {ratios}; gain from a second thread: {one / two:.2f}")
    rng = np.random.default_rng(0)
    noisy = np.sort(rng.normal(0, 0.2, (90_000, 1)) + rng.normal(0, 0.2, (90_000, 15)), axis=1)
    compare(
        "Dense wasserstein degree, synthetic parcels as wide as the brain's spread",
        cpu_seconds(weighted_degree, noisy),
        blocked(noisy, "wasserstein"),
    )


def subject() -> None:
    warp, parcels = one_millimetre()
    three_degrees(warp, parcels)
    report_python(
        "One subject in a new process",
        f"from bench_brain import three_degrees\nthree_degrees({str(warp)!r}, {str(parcels)!r})",
    )
    if shutil.which("CreateJacobianDeterminantImage"):
        command = ["CreateJacobianDeterminantImage", 3, warp, f"{SCRATCH.name}/ants.nii.gz", 1, 0]
        one_thread = {"ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS": "1"}
        rounds = [(cpu_seconds(three_degrees, warp, parcels), cpu_of_command(*command, **one_thread)) for _ in range(3)]
        compare(
            "Warp to three degrees, against ANTs' Jacobian alone",
            *np.median(rounds, axis=0),
        )
    else:
        print("ANTs is not on the PATH, so it was not timed.")


def maps() -> None:
    """Synthetic z values on the 1 mm parcels."""
    parcels, path = Parcellation(one_millimetre()[1]), Path(SCRATCH.name, "map.nii.gz")
    columns = np.random.default_rng(0).normal(size=(6, parcels.size)).round(2)

    def with_nibabel(values: Array) -> None:
        volume = np.append(0, values).astype(np.float32)[parcels.numbers]
        nibabel.save(nibabel.Nifti1Image(volume, parcels.grid.affine), path)

    ours = cpu_each(lambda values: parcels.paint(values, path), columns)
    compare("Paint and save a 1 mm map, against nibabel", ours, cpu_each(with_nibabel, columns))
    ours = cpu_each(lambda path: image_data(open_image(path), path), [path] * 6)
    compare("Load it, against nibabel", ours, cpu_each(lambda path: np.asarray(nibabel.load(path).dataobj), [path] * 6))


def study() -> tuple[Array, Array, Array]:
    rng = np.random.default_rng(0)
    return rng.standard_normal((300, 90_000), np.float32), np.arange(300) < 137, rng.normal(size=(300, 2))


def engine(values: Array, in_patients: Array, covariates: Array, touching: Neighbourhood | None = None) -> None:
    design = design_of(
        {"group": in_patients, "age": covariates[:, 0], "size": covariates[:, 1]}, covariates=["age", "size"]
    )
    Testing("mean", design, 1000, 0).of_parcels(values, pd.DataFrame(index=range(values.shape[1])), touching)


def tests() -> None:
    from nilearn.mass_univariate import permuted_ols

    values, in_patients, covariates = study()
    _, *peer = [  # the first call pays for imports
        cpu_seconds(permuted_ols, in_patients[:, None] * 1.0, values, covariates, n_perm=count, random_state=0)
        for count in (10, 10, 110)
    ]
    ours = cpu_seconds(engine, values, in_patients, covariates)
    compare(
        "300 x 90,000, 1,000 permutations, against permuted_ols (from 110)", ours, peer[0] + 9.9 * (peer[1] - peer[0])
    )
    report_python("The same in a new process", "from bench_brain import *\nengine(*study())")


def tfce() -> None:
    """24 smooth synthetic maps on the 1 mm parcels. nilearn is timed without and with two permutations."""
    from nilearn.maskers import NiftiMasker
    from nilearn.mass_univariate import permuted_ols

    parcels, rng = Parcellation(one_millimetre()[1]), np.random.default_rng(0)
    touching = Neighbourhood.of(parcels.touching, np.bincount(parcels.owner))
    noise = rng.standard_normal((parcels.size, 24), np.float32)
    values, in_patients, covariates = (noise + parcels.touching @ noise).T, np.arange(24) < 12, rng.normal(size=(24, 2))
    touching.scores(values[0])
    ours = cpu_seconds(engine, values, in_patients, covariates, touching)
    inside = parcels.numbers > 0
    masker = NiftiMasker(nibabel.Nifti1Image(inside.astype(np.uint8), parcels.grid.affine)).fit()
    options = {"tfce": True, "masker": masker, "random_state": 0}
    none, two = (
        cpu_seconds(
            permuted_ols,
            in_patients[:, None] * 1.0,
            values[:, parcels.numbers[inside] - 1],
            covariates,
            n_perm=count,
            **options,
        )
        for count in (0, 2)
    )
    compare(
        f"TFCE, 24 x {parcels.size:,}, 1,000 permutations, against permuted_ols (from 2)",
        ours,
        none + 500 * (two - none),
    )
