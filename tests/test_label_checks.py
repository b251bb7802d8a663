"""Labels against their table and against the anatomy. The brains are synthetic unless a test takes `data`."""

import nibabel
import numpy as np
import pytest
from scipy import ndimage

from morphograph import InputError
from morphograph.brain.label_checks import check_labels
from morphograph.brain.log_jacobians import whole_maps
from morphograph.brain.volumes import Grid, Volume, grid_of, image_data, open_image, read_template
from morphograph.config.settings import Jacobians
from morphograph.study.label_table import Label, read_labels
from running import make_cohort

SHAPE, REGIONS = (32, 36, 28), 12
# A human about x = 0, and a mouse far from it whose first axis runs to the left.
AFFINES = {
    "human": nibabel.affines.from_matvec(4 * np.eye(3), [-62, -70, -50]),
    "mouse": nibabel.affines.from_matvec(np.diag([-0.3, 0.3, 0.3]), [25, 4, 7]),
}
NAMES = {
    1 + region + REGIONS * half: Label(f"{side} {name}", f"tissue_{region % 3}", side, name)
    for half, side in enumerate(["left", "right"])
    for region, name in enumerate("abcdefghijkl")
}
SIDELESS = {index: Label(f"Label {index}", label.compartment) for index, label in NAMES.items()}


def smooth_noise(seed, shape=SHAPE):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.5)
    return noise / noise.std()


def brain(scale="human"):
    """An ellipsoid of ragged regions, with the left as a mirror image of the right."""
    at = np.moveaxis(np.indices((16, *SHAPE[1:])), 0, -1) - [-0.5, 17.5, 13.5]
    seeds = np.random.default_rng(0).uniform([1, -12, -9], [11, 12, 9], (REGIONS, 3))
    ragged = [np.linalg.norm(at - seed, axis=-1) + 2 * smooth_noise(k, at.shape[:3]) for k, seed in enumerate(seeds)]
    half = (np.argmin(ragged, axis=0) + 1) * (np.linalg.norm(at / [14, 16, 12], axis=-1) < 1)
    values = np.concatenate([half[::-1], np.where(half, half + REGIONS, 0)])
    return Volume(values if scale == "human" else values[::-1], Grid(SHAPE, AFFINES[scale]))


def template_of(labels):
    return labels._replace(values=np.where(labels.values, 1 + (labels.values - 1) % 3, 0) + 0.2 * smooth_noise(50))


def shifted(labels, voxels):
    affine = labels.grid.affine @ nibabel.affines.from_matvec(np.eye(3), voxels)
    return Volume(labels.values, Grid(labels.grid.shape, affine))


def read_volume(path):
    image = open_image(path)
    return Volume(image_data(image, path).astype(np.int32), grid_of(image))


@pytest.mark.parametrize("scale", AFFINES)
def test_right_labels_pass_and_mirrored_ones_do_not(scale):
    labels = brain(scale)
    assert check_labels(labels, NAMES, labels.grid, template_of(labels)) == []
    mirrored = labels._replace(values=labels.values[::-1])
    with pytest.raises(InputError, match="is mirrored"):
        check_labels(mirrored, NAMES, labels.grid)
    assert check_labels(mirrored, SIDELESS, labels.grid) == []


@pytest.mark.parametrize("scale", AFFINES)
def test_one_hemisphere_passes_on_its_own_side(scale):
    labels = brain(scale)
    left = labels._replace(values=labels.values * (labels.values <= REGIONS))
    assert check_labels(left, NAMES, labels.grid) == []
    slabs = np.where(left.values, 1 + np.arange(SHAPE[1])[:, None] // 3, 0)
    assert check_labels(left._replace(values=slabs), {k: NAMES[k] for k in range(1, 13)}, labels.grid) == []
    (doubt,) = check_labels(left._replace(values=left.values[::-1]), NAMES, labels.grid)
    assert "other half" in doubt


def test_the_table_of_another_atlas_is_refused():
    labels = brain()
    alternating = {index: NAMES[1 + (index - 1) // 2 + REGIONS * (index % 2)] for index in NAMES}
    all_right = {index: label._replace(side="right") for index, label in NAMES.items()}
    reordered = NAMES | {index: NAMES[REGIONS + 1 - index] for index in range(1, REGIONS + 1)}
    one_swapped = NAMES | {2: NAMES[2 + REGIONS], 2 + REGIONS: NAMES[2]}
    causes = {"mixed": alternating, "both hemispheres": all_right, "unrelated places": reordered}
    for cause, names in causes.items():
        with pytest.raises(InputError, match=cause):
            check_labels(labels, names, labels.grid)
    small = np.where((labels.values % REGIONS == 2) & (smooth_noise(3) < 1), 0, labels.values)
    with pytest.raises(InputError, match="exchanged for b"):
        check_labels(labels._replace(values=small), one_swapped, labels.grid)


def test_what_may_be_meant_is_only_doubted():
    labels = brain()
    longer = NAMES | {index: Label(f"Unused {index}", "other") for index in range(100, 140)}
    assert "40 of the 64 regions" in check_labels(labels, longer, labels.grid)[0]
    turned = Volume(labels.values, Grid(SHAPE, AFFINES["human"][[2, 1, 0, 3]]))
    assert "not anatomical" in check_labels(turned, NAMES, turned.grid)[0]
    uneven = labels._replace(values=labels.values * (labels.values <= REGIONS + 3))
    assert "are named left" in check_labels(uneven, NAMES, labels.grid)[0]
    assert "not found" in check_labels(labels, NAMES, labels.grid, Volume(smooth_noise(1), labels.grid))[0]


@pytest.mark.parametrize(("scale", "shift"), [("human", "y -16"), ("mouse", "y -1.2")])
def test_misplaced_labels_are_refused_by_the_template(scale, shift):
    labels = brain(scale)
    with pytest.raises(InputError, match=shift):
        check_labels(shifted(labels, [0, 4, 0]), NAMES, labels.grid, template_of(labels))


def test_labels_that_are_back_to_front_are_noticed_within_a_symmetric_outline():
    labels = brain()
    (doubt,) = check_labels(labels._replace(values=labels.values[:, ::-1]), NAMES, labels.grid, template_of(labels))
    assert "mirrored front to back" in doubt


def test_warps_without_anatomy_say_nothing():
    labels = brain()
    boxes = np.zeros(SHAPE, int)
    boxes[4:16, 4:30, 4:24], boxes[16:28, 4:30, 4:24], boxes[8:13, 8:13, 8:13] = 1, 1 + REGIONS, 2
    lesion = 5 * np.roll(boxes == 2, 6, axis=1)
    maps = [Volume(smooth_noise(seed) + lesion, labels.grid) for seed in range(5)]
    for values in (labels.values, boxes):
        names = {index: NAMES[index] for index in np.unique(values)[1:]}
        assert check_labels(labels._replace(values=values), names, labels.grid, log_maps=maps) == []


def test_the_demo_passes(tmp_path):
    paths = [tmp_path / row["path"] for row in make_cohort(tmp_path, "warp", 3)]
    labels = read_volume(tmp_path / "labels.nii.gz")
    maps = list(whole_maps([tmp_path / "absent.nii", *paths], labels.grid, Jacobians()))
    assert len(maps) == 6
    assert check_labels(labels, read_labels(tmp_path / "labels.tsv"), labels.grid, log_maps=maps) == []


@pytest.mark.parametrize(("cohort", "size"), [("oasis1_dementia", "3mm"), ("oasis1_ageing", "1mm")])
def test_real_warps_show_where_the_labels_belong(data, cohort, size):
    labels, names = read_volume(data / f"template/labels_{size}.nii.gz"), read_labels(data / "template/labels.tsv")
    paths = sorted((data / cohort).glob("files/*1Warp.nii.gz"))[:5]
    grid = grid_of(open_image(paths[0]))
    maps = list(whole_maps(paths, grid, Jacobians()))
    assert check_labels(labels, names, grid, read_template(data / "template/T1w_3mm.nii.gz", grid), maps) == []
    with pytest.raises(InputError, match=r"the warps show.* about 1[5-8] mm"):
        check_labels(shifted(labels, [0, 17 / int(size[0]), 0]), names, grid, log_maps=maps)
