"""Skeletons of synthetic stacks whose slices are coarser than their pixels."""

import numpy as np
import pytest
import tifffile

from morphograph import read_graph


def stack(strokes, radius, voxel_size, seed=0, stretch=1):
    """The voxels within `radius` of strokes between (x, y, z), on a grid with a random origin."""
    squeeze, rng = np.array([1, 1, 1 / stretch]), np.random.default_rng(seed)
    corners, margin = np.concatenate(strokes), radius / squeeze + 2 * np.array(voxel_size)
    sides = zip(corners.min(axis=0) - margin, corners.max(axis=0) + margin, voxel_size, squeeze, strict=True)
    grid = np.ix_(*[np.float32(np.arange(low + rng.random() * step, high, step) * by) for low, high, step, by in sides])
    mask = False
    for start, end in np.float32(np.array(strokes) * squeeze):
        step, offsets = end - start, [axis - at for axis, at in zip(grid, start, strict=True)]
        along = (sum(offset * part for offset, part in zip(offsets, step, strict=True)) / (step @ step)).clip(0, 1)
        mask |= sum((offset - along * part) ** 2 for offset, part in zip(offsets, step, strict=True)) <= radius**2
    return mask.T


def heading(elevation, azimuth):
    up, around = np.radians([elevation, azimuth])
    return np.array([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])


def graph_of(tmp_path, mask, voxel_size, **settings):
    tifffile.imwrite(tmp_path / "a.tif", mask.astype(np.uint8), photometric="minisblack")
    return read_graph(tmp_path / "a.tif", voxel_size, **settings)


ORIGIN = np.zeros(3)


@pytest.mark.parametrize("voxel_size", [(1, 1, 1), (1, 1, 2), (0.5, 0.5, 3), (0.4, 0.4, 4)])
@pytest.mark.parametrize("radius", [2, 4, 8])
def test_a_tube_at_any_angle_is_one_branch_of_its_length(tmp_path, voxel_size, radius):
    for elevation in (0, 10, 35, 60, 80, 90):
        mask = stack([(ORIGIN, 100 * heading(elevation, elevation / 3))], radius, voxel_size, elevation)
        graph = graph_of(tmp_path, mask, voxel_size)
        assert (graph.n_edges, graph.length) == (1, pytest.approx(100, rel=0.05)), elevation


@pytest.mark.parametrize("elevation", [33, 35, 36, 38, 45])
def test_sections_that_graze_or_miss_each_other_are_one_line(tmp_path, elevation):
    voxel_size = (0.5, 0.5, 5)
    graph = graph_of(tmp_path, stack([(ORIGIN, 200 * heading(elevation, 20))], 2, voxel_size), voxel_size)
    assert (graph.n_edges, graph.length) == (1, pytest.approx(200, rel=0.05))


@pytest.mark.parametrize("tilt", [0, 30, 60, 90])
def test_forks_and_rings_keep_their_topology(tmp_path, tilt):
    voxel_size, across, up = (0.5, 0.5, 3), heading(0, 0), heading(tilt, 90)
    circle = [40 * (np.cos(angle) * across + np.sin(angle) * up) for angle in np.linspace(0, 2 * np.pi, 19)]
    fork = graph_of(tmp_path, stack([(ORIGIN, tip) for tip in circle[:-1:6]], 3, voxel_size), voxel_size)
    assert (fork.n_edges, fork.length) == (3, pytest.approx(120, rel=0.05))
    ring = graph_of(tmp_path, stack([circle[k : k + 2] for k in range(18)], 3, voxel_size), voxel_size)
    assert (ring.n_edges, ring.cycles, ring.length) == (1, 1, pytest.approx(250, rel=0.05))


def test_bends_within_a_slice_are_not_smoothed_away(tmp_path):
    voxel_size, x = (0.2, 0.2, 2), np.linspace(0, 60, 61)
    curve = np.column_stack([x, 1.5 * np.sin(x / 2), 0 * x])
    mask = stack([curve[k : k + 2] for k in range(60)], 0.5, (0.2, 0.2, 0.2)).any(axis=0)
    graph = graph_of(tmp_path, np.pad(mask[None], 2), voxel_size)
    assert graph.length == pytest.approx(np.linalg.norm(np.diff(curve, axis=0), axis=1).sum(), rel=0.03)


def test_a_tube_that_the_optics_stretched_along_z_grows_no_spurs(tmp_path):
    graph = graph_of(tmp_path, stack([(ORIGIN, 100 * heading(5, 20))], 3, (1, 1, 3), stretch=3), (1, 1, 3))
    assert (graph.n_edges, graph.length) == (1, pytest.approx(100, rel=0.05))


def test_the_coarse_axis_need_not_be_z(tmp_path):
    graph = graph_of(tmp_path, stack([(ORIGIN, 100 * heading(20, 30))], 4, (4, 1, 1)), (4, 1, 1))
    assert (graph.n_edges, graph.length) == (1, pytest.approx(100, rel=0.05))
