"""A boolean array to the segments of its skeleton. Coordinates are array indices."""

from dataclasses import replace

import numpy as np
from scipy import ndimage, sparse
from scipy.spatial import KDTree
from skan.csr import skeleton_to_csgraph
from skimage.morphology import skeletonize

from morphograph.arrays import Array, group_means, norms
from morphograph.errors import check_limit
from morphograph.graph.normal import Segments, component_labels, normal_form, spanning_links, to_segments

MAX_SKELETON_PIXELS = 5_000_000
MAX_REFINED_VOXELS = 30_000_000


def where(mask: Array) -> Array:
    return np.column_stack(np.unravel_index(np.flatnonzero(mask), mask.shape))


def tree_of(points: Array) -> KDTree:
    return KDTree(points, leafsize=16, balanced_tree=False, compact_nodes=False)


def skeleton_segments(mask: Array, spacing: Array, min_pixels: int) -> Segments:
    """The skeleton without its small fragments, with the distance to the background as radius."""
    shore = tree_of(where(_shore(mask)) * spacing)
    points, links = _thin(mask)
    if mask.ndim == 3:
        points, links = _restore_lost(mask, points, links)
    pixel_length = float(norms((points[links[:, 0]] - points[links[:, 1]]) * spacing).sum())
    labels = component_labels(len(points), links)
    links = links[np.bincount(labels, minlength=1)[labels[links[:, 0]]] >= min_pixels]
    radii = shore.query(points * spacing)[0]
    return Segments(points * spacing, links, radii, info={"length_read": pixel_length})


def _shore(mask: Array) -> Array:
    """Background pixels beside the object. The nearest background is among them, so no full transform is needed."""
    grown = mask.copy()
    for axis in range(mask.ndim):
        source, target = np.moveaxis(mask, axis, 0), np.moveaxis(grown, axis, 0)
        target[1:] |= source[:-1]
        target[:-1] |= source[1:]
    return grown ^ mask


def _thin(mask: Array) -> tuple[Array, Array]:
    skeleton = skeletonize(_without_stairs(mask) if mask.ndim == 2 else mask)
    check_limit(np.count_nonzero(skeleton), MAX_SKELETON_PIXELS, "skeleton pixels", "Crop it, or remove its noise.")
    points = where(skeleton).astype(float)
    if not _any_touch(points):
        return points, np.empty((0, 2), np.int64)  # skan raises when no two pixels touch
    adjacency = sparse.triu(skeleton_to_csgraph(skeleton)[0], format="coo")
    return points, np.column_stack([adjacency.row, adjacency.col])[adjacency.data > 0].astype(np.int64)


def _without_stairs(mask: Array) -> Array:
    """2D thinning eats a falling diagonal two pixels wide from its end, so such stretches are made one wide first."""
    padded = np.pad(mask, 1)
    flat, down = padded.ravel(), padded.shape[1]
    at = np.flatnonzero(flat[:-1] > flat[1:])
    for offset, wanted in (
        (-down, 0),
        (down - 1, 0),
        (-down + 1, 0),
        (-1, 1),
        (down, 1),
        (-down - 1, 1),
        (down + 1, 1),
    ):
        at = at[flat[at + offset] == wanted]
    flat[at] = False
    return np.ascontiguousarray(padded[1:-1, 1:-1])


def _any_touch(points: Array) -> bool:
    # The first few settle it for any real skeleton.
    return any(len(some) > 1 and tree_of(some).query(some, k=2)[0][:, 1].min() < 2 for some in (points[:64], points))


def _restore_lost(mask: Array, points: Array, links: Array) -> tuple[Array, Array]:
    """3D thinning can eat a bar of even width whole. Such objects are thinned again at half the voxel size.

    There each voxel is a closed cell, 3 wide and sharing its faces, so every width is odd and the topology is the same.
    """
    objects, _ = ndimage.label(mask, np.ones((3, 3, 3)))
    voxels = where(mask)[:: max(np.count_nonzero(mask) // 500_000, 1)]
    far = np.ones(len(voxels), bool)
    if len(points):
        gap, nearest = tree_of(points).query(voxels)
        radii = tree_of(where(_shore(mask))).query(points)[0]
        strays = objects[tuple(points[nearest].astype(int).T)] != objects[tuple(voxels.T)]
        far = (gap > 3 * radii[nearest] + 4) | (strays & (gap > 4))
    owner = objects[tuple(points.astype(int).T)]
    boxes = ndimage.find_objects(objects)
    lost = [
        label
        for label in np.unique(objects[tuple(voxels[far].T)])
        if objects[boxes[label - 1]].size < MAX_REFINED_VOXELS
    ]
    links = links[~np.isin(owner[links[:, 0]], lost)]
    for label in lost:
        box = boxes[label - 1]
        fine = np.zeros([2 * n + 1 for n in objects[box].shape], bool)
        fine[1::2, 1::2, 1::2] = objects[box] == label
        new_points, new_links = _thin(ndimage.maximum_filter(fine, 3))
        links = np.concatenate([links, new_links + len(points)])
        points = np.concatenate([points, (new_points - 1) / 2 + [part.start for part in box]])
    return points, links


def tidy_junctions(segments: Segments, pixel: float) -> Segments:
    """Undo what thinning invents within a line's width: split crossings, and spurs into the corners of blunt ends."""
    graph = normal_form(segments)
    assert graph.radii is not None
    radii = np.column_stack([graph.radii[graph.offsets[:-1]], graph.radii[graph.offsets[1:] - 1]])
    degrees = graph.degrees[graph.edges]
    inner = np.flatnonzero((degrees > 2).all(axis=1) & (graph.arc_lengths <= radii.mean(axis=1) + pixel))
    inner = inner[spanning_links(graph.n_nodes, graph.edges[inner])]
    group = component_labels(graph.n_nodes, graph.edges[inner])
    merged = to_segments(graph)
    merged.vertices[: group.max() + 1] = group_means(graph.nodes, group)
    dropped = np.isin(np.arange(graph.n_edges), inner)
    # A corner is sqrt(2) radii from its junction.
    spurs = np.flatnonzero(
        (degrees.min(axis=1) == 1) & (degrees.max(axis=1) > 2) & (graph.arc_lengths <= 1.6 * radii.max(axis=1))
    )
    tips, stems = (graph.edges[spurs, end(degrees[spurs], axis=1)] for end in (np.argmin, np.argmax))
    left = np.bincount(group[graph.edges[~dropped]].ravel(), minlength=group.max() + 1) - np.bincount(
        group[stems], minlength=group.max() + 1
    )
    dropped[spurs[left[group[stems]] > 0]] = True  # a blob that is all spurs keeps them
    if len(blunt := group[stems][left[group[stems]] == 1]):
        merged.vertices[blunt] = group_means(graph.nodes[tips], group[stems])[blunt]
    vertex = np.concatenate([group, np.arange(graph.n_nodes, len(merged.vertices))])
    return replace(merged, links=vertex[merged.links[~dropped[graph.step_edges]]])
