"""Skeletons, their links, radii, objects and territories against scikit-image, skan and SciPy."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage, sparse
from scipy.spatial import KDTree
from skan.csr import skeleton_to_csgraph
from skimage.morphology import skeletonize

from morphograph.graph.pixels import Canvas, links_between, radii_at
from morphograph.graph.runs import Objects
from morphograph.graph.territories import territories
from morphograph.graph.thinning import thin

STAIR = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 1]], bool)
SHAPES = [(90, 70), (2, 40), (1, 9), (18, 21, 16), (2, 15, 12), (1, 25, 20), (14, 1, 17)]


def blobs(shape, seed):
    """From salt noise to smooth shapes, sparse to dense. They touch the border."""
    rng = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(rng.random(shape), [0, 0.7, 1.5, 3][seed % 4])
    return field > np.quantile(field, rng.uniform(0.1, 0.8))


def skeleton_of(mask):
    canvas = Canvas.of(mask)
    cells = thin(canvas, np.flatnonzero(canvas.flat))
    assert np.array_equal(cells, np.flatnonzero(canvas.flat))
    return canvas.pixels(cells)


def plain_skeleton(mask):
    if mask.ndim == 2:
        mask = mask & ~ndimage.binary_hit_or_miss(np.pad(mask, 1), STAIR)[1:-1, 1:-1]
    return np.argwhere(skeletonize(mask))


@pytest.mark.parametrize("shape", SHAPES)
def test_skeletons_are_those_of_scikit_image(shape):
    for seed in range(24):
        mask = blobs(shape, seed)
        assert np.array_equal(skeleton_of(mask), plain_skeleton(mask))
        assert np.array_equal(mask, blobs(shape, seed))


def test_every_pattern_of_four_by_four_pixels_thins_as_in_scikit_image():
    patterns = (np.arange(2**16)[:, None] >> np.arange(16) & 1).astype(bool).reshape(256, 256, 4, 4)
    sheet = np.pad(patterns, [(0, 0), (0, 0), (0, 1), (0, 1)]).transpose(0, 2, 1, 3).reshape(1280, 1280)
    assert np.array_equal(skeleton_of(sheet), plain_skeleton(sheet))


@pytest.mark.parametrize("shape", [(6, 9), (4, 4, 9), (3, 5, 9)])
@pytest.mark.parametrize("value", [False, True])
def test_empty_and_full_masks(shape, value):
    mask = np.full(shape, value)
    assert np.array_equal(skeleton_of(mask), plain_skeleton(mask))


@pytest.mark.real
def test_real_skeletons_are_those_of_scikit_image(data):
    for path in [*sorted((data / "retina_hrf/files").iterdir())[::15], data / "vessels_3d/files/vessels_100.tif"]:
        mask = tifffile.imread(path) > 0
        assert np.array_equal(skeleton_of(mask), plain_skeleton(mask))


@pytest.mark.parametrize("shape", [(60, 50), (12, 14, 11)])
@pytest.mark.parametrize("seed", range(4))
def test_links_are_those_of_skan(shape, seed):
    for pixels in (skeletonize(blobs(shape, seed)), blobs(shape, seed)):
        adjacency = sparse.triu(skeleton_to_csgraph(pixels)[0], format="coo")
        expected = np.column_stack([adjacency.row, adjacency.col])[adjacency.data > 0]
        canvas = Canvas.of(pixels)
        assert np.array_equal(links_between(canvas, np.flatnonzero(canvas.flat)), expected)


@pytest.mark.parametrize(
    ("shape", "spacing"),
    [
        ((70, 90), (1, 1)),
        ((70, 90), (1, 1.7)),
        ((20, 9, 24), (1, 1, 1)),
        ((9, 9, 9), (3, 1, 1)),
        ((3, 70, 40), (50, 1, 1)),
    ],
)
def test_radii_are_the_distance_transform(shape, spacing):
    deep = np.ones(shape, bool)
    deep.flat[shape[-1]] = False  # first in its row, so next in memory to the last of the row before
    for mask in (blobs(shape, 1), blobs(shape, 3), deep):
        expected = ndimage.distance_transform_edt(mask, sampling=spacing)[mask]
        assert radii_at(mask, np.argwhere(mask), np.array(spacing, float)) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("shape", [(18, 21, 16), (1, 25, 20), (14, 9, 1)])
def test_objects_are_those_of_scipy(shape):
    for seed in range(8):
        mask = blobs(shape, seed) & blobs(shape, seed + 8) & blobs(shape, seed + 16)
        canvas, (expected, count) = Canvas.of(mask), ndimage.label(mask, np.ones((3, 3, 3)))
        objects = Objects.of(canvas, np.flatnonzero(canvas.flat))
        labels = objects.labels_at(np.argwhere(mask))
        assert np.array_equal(np.unique(labels, return_inverse=True)[1] + 1, expected[mask])
        assert np.array_equal(objects.voxels_of(np.unique(labels)[::2]), np.argwhere(expected % 2))
        assert len(np.unique(labels)) == count


@pytest.mark.parametrize("spacing", [(1, 1, 1), (2.3, 1, 1.05)])
@pytest.mark.parametrize("shape", [(37, 22, 45), (1, 3, 2), (2, 70, 9)])
def test_territories_are_those_of_a_k_d_tree(shape, spacing):
    rng, mask, spacing = np.random.default_rng(0), blobs(shape, 2), np.array(spacing, float)
    tree = KDTree(rng.integers(0, shape, (60, 3)) * spacing)  # on the grid, so that many voxels are tied
    gaps, owners = tree.query(np.argwhere(mask) * spacing)
    for is_wanted in (None, rng.random(60) < 0.1):
        found = territories(mask, spacing, tree, is_wanted)
        places = np.searchsorted(np.flatnonzero(mask), found.cells)
        assert np.array_equal(found.owners, owners[places])
        assert found.gaps == pytest.approx(gaps[places])
        needed = np.arange(len(owners)) if is_wanted is None else np.flatnonzero(is_wanted[owners])
        assert np.isin(needed, places).all()
        assert len(np.unique(places)) == len(places)
