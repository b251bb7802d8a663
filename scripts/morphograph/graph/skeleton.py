"""A boolean array to the segments of its skeleton. Coordinates are array indices times the spacing."""

from dataclasses import replace

import numpy as np
from scipy import ndimage, sparse
from scipy.spatial import KDTree
from skan.csr import skeleton_to_csgraph
from skimage.morphology import skeletonize

from morphograph.arrays import Array, group_means, norms
from morphograph.errors import check_limit
from morphograph.graph.normal import Segments, component_labels, normal_form, spanning_links, to_segments
from morphograph.graph.peeling import centre_lines
from morphograph.graph.sections import links_between_sections, within_slices, without_grazing_loops, without_terraces
from morphograph.graph.shape import ShapeGraph
from morphograph.graph.tips import with_centred_tips

MAX_SKELETON_PIXELS = 5_000_000
MAX_PEELED_VOXELS = 50_000_000
# Voxels whose sides differ by less than this factor are thinned as cubes.
_MAX_CUBE_ASPECT = 1.1
# A ready skeleton has about four background voxels beside each of its own, and any wider line fewer than this.
_BARE_LINE_SHORE = 3.5
# A voxel shows that thinning lost its object when it is this many radii, plus the slack in voxels, from the skeleton.
_LOST_RADII = 3
_LOST_SLACK = 4
_SAMPLED_VOXELS = 500_000
# The corner of a blunt end is sqrt(2) radii from its junction.
_CORNER_RADII = 1.6

# The neighbours, by (row, column), of a pixel x on a stair:    1 0 0
#                                                               1 x 0
#                                                               0 1 1
_STAIR_FOREGROUND = ((0, -1), (1, 0), (-1, -1), (1, 1))
_STAIR_BACKGROUND = ((-1, 0), (1, -1), (-1, 1), (0, 1))


def where(mask: Array) -> Array:
    """The indices of the true pixels, a row for each: `np.argwhere`, but faster on a large array."""
    return np.column_stack(np.unravel_index(np.flatnonzero(mask), mask.shape))


def tree_of(points: Array) -> KDTree:
    """A k-d tree that is quick to build."""
    return KDTree(points, leafsize=16, balanced_tree=False, compact_nodes=False)


def _is_anisotropic(spacing: Array) -> bool:
    """Whether voxels are too far from cubes for ordinary thinning."""
    return bool(spacing.max() > _MAX_CUBE_ASPECT * spacing.min())


def skeleton_segments(mask: Array, spacing: Array, min_pixels: int, max_gap: float = 0) -> Segments:
    """The skeleton without its small fragments, with the distance to the background as radius.

    A line that slips between coarse slices is followed across gaps of up to `max_gap`.
    """
    shore = tree_of(where(_shore(mask)) * spacing)
    if mask.ndim == 3 and _is_anisotropic(spacing) and shore.n < _BARE_LINE_SHORE * np.count_nonzero(mask):
        points, links = _peel(mask, spacing, shore, min_pixels, max_gap)
    elif mask.ndim == 3:
        points, links = _thin_in_3d(mask, spacing, shore)
    else:
        points, links = _thin(mask)
    pixel_length = float(norms((points[links[:, 0]] - points[links[:, 1]]) * spacing).sum())
    labels = component_labels(len(points), links)
    fragment_sizes = np.bincount(labels, minlength=1)
    links = links[fragment_sizes[labels[links[:, 0]]] >= min_pixels]
    radii, _ = shore.query(points * spacing)
    return Segments(points * spacing, links, radii, info={"length_read": pixel_length})


def refined_in_3d(segments: Segments, mask: Array, spacing: Array) -> Segments:
    """Undo what coarse slices do to the skeleton of a stack, and put its tips where the tubes end."""
    if _is_anisotropic(spacing):
        segments = without_terraces(without_grazing_loops(segments, spacing), spacing)
    return with_centred_tips(segments, where(mask), where(_shore(mask)), spacing)


def _shore(mask: Array) -> Array:
    """Background pixels beside the object. The nearest background is among them, so no full transform is needed."""
    grown = mask.copy()
    for axis in range(mask.ndim):
        source, target = np.moveaxis(mask, axis, 0), np.moveaxis(grown, axis, 0)
        target[1:] |= source[:-1]
        target[:-1] |= source[1:]
    return grown ^ mask


def _thin(mask: Array) -> tuple[Array, Array]:
    """The skeleton's pixels, and the links between those that touch."""
    return _linked(skeletonize(_without_stairs(mask) if mask.ndim == 2 else mask))


def _peel(mask: Array, spacing: Array, shore: KDTree, min_pixels: int = 0, max_gap: float = 0) -> tuple[Array, Array]:
    """As `_thin`, by true depth. It is slower, but suits voxels of any shape."""
    check_limit(np.count_nonzero(mask), MAX_PEELED_VOXELS, "object voxels", "Crop or downsample it.")
    voxels, apart = where(mask), within_slices(spacing)
    half_widths, _ = tree_of(shore.data / spacing * apart).query(voxels * apart)
    if max_gap:
        added = np.unique(links_between_sections(mask, voxels, half_widths, spacing, min_pixels, max_gap), axis=0)
        added = added[~mask[tuple(added.T)]]
        voxels, half_widths = np.concatenate([voxels, added]), np.append(half_widths, np.zeros(len(added)))
    radii = np.maximum(shore.query(voxels * spacing)[0], spacing.min())
    # Coarse slices give many voxels one radius. The width within the slice tells which of them are central.
    depths = radii + half_widths
    lines = centre_lines(voxels, spacing, radii, depths)

    core = np.zeros_like(mask)
    core[tuple(voxels[lines.core].T)] = True
    in_scan_order = lines.core[np.lexsort(voxels[lines.core].T[::-1])]
    used, links = np.unique(np.concatenate([lines.links, in_scan_order[_linked(core)[1]]]), return_inverse=True)
    _check_size(len(used))
    return voxels[used].astype(float), links.reshape(-1, 2)


def _check_size(pixels: int) -> None:
    check_limit(pixels, MAX_SKELETON_PIXELS, "skeleton pixels", "Crop it, or remove its noise.")


def _linked(skeleton: Array) -> tuple[Array, Array]:
    _check_size(int(np.count_nonzero(skeleton)))
    points = where(skeleton).astype(float)
    if not _any_touch(points):
        return points, np.empty((0, 2), np.int64)  # skan raises when no two pixels touch
    adjacency = sparse.triu(skeleton_to_csgraph(skeleton)[0], format="coo")
    return points, np.column_stack([adjacency.row, adjacency.col])[adjacency.data > 0].astype(np.int64)


def _without_stairs(mask: Array) -> Array:
    """2D thinning eats a falling diagonal two pixels wide from its end, so such stretches are made one wide first."""
    padded = np.pad(mask, 1)
    flat, width = padded.ravel(), padded.shape[1]
    # Only the last pixel of a run in its row can be on a stair, and there are few of those.
    stairs = np.flatnonzero(flat[:-1] > flat[1:])
    for row, column in _STAIR_BACKGROUND:
        stairs = stairs[flat[stairs + row * width + column] == 0]
    for row, column in _STAIR_FOREGROUND:
        stairs = stairs[flat[stairs + row * width + column] == 1]
    flat[stairs] = False
    return np.ascontiguousarray(padded[1:-1, 1:-1])


def _any_touch(points: Array) -> bool:
    """Whether any two pixels are neighbours. The first few settle it for any real skeleton."""
    if len(points) < 2:
        return False
    for some in (points[:64], points):
        distances, _ = tree_of(some).query(some, k=2)  # to the pixel itself, and to the nearest other
        if distances[:, 1].min() < 2:
            return True
    return False


def _thin_in_3d(mask: Array, spacing: Array, shore: KDTree) -> tuple[Array, Array]:
    """3D thinning can eat a bar of even width whole. Such objects are peeled instead."""
    points, links = _thin(mask)
    objects, count = ndimage.label(mask, np.ones((3, 3, 3)))
    is_lost = np.zeros(count + 1, bool)
    is_lost[_lost_objects(mask, objects, points, spacing, shore)] = True
    if not is_lost.any():
        return points, links
    kept_links = links[~is_lost[_labels_at(objects, points[links[:, 0]])]]
    new_points, new_links = _peel(is_lost[objects], spacing, shore)
    return np.concatenate([points, new_points]), np.concatenate([kept_links, new_links + len(points)])


def _labels_at(objects: Array, points: Array) -> Array:
    return objects[tuple(points.astype(int).T)]


def _lost_objects(mask: Array, objects: Array, skeleton: Array, spacing: Array, shore: KDTree) -> Array:
    """The labels of objects with a voxel that is far from the skeleton, or nearest to another object's skeleton."""
    stride = max(np.count_nonzero(mask) // _SAMPLED_VOXELS, 1)
    voxels = where(mask)[::stride]
    labels = _labels_at(objects, voxels)
    if not len(skeleton):
        return np.unique(labels)
    gap, nearest = tree_of(skeleton).query(voxels)
    radii = shore.query(skeleton * spacing)[0] / spacing.min()
    far = gap > _LOST_RADII * radii[nearest] + _LOST_SLACK
    astray = (_labels_at(objects, skeleton)[nearest] != labels) & (gap > _LOST_SLACK)
    return np.unique(labels[far | astray])


def tidy_junctions(segments: Segments, pixel: float) -> Segments:
    """Undo what thinning invents within a line's width: split crossings, and spurs into the corners of blunt ends."""
    graph = normal_form(segments)
    assert graph.radii is not None
    end_radii = np.column_stack([graph.radii[graph.offsets[:-1]], graph.radii[graph.offsets[1:] - 1]])
    tidied = to_segments(graph)
    dropped = np.zeros(graph.n_edges, bool)

    # The junctions of one crossing merge into the lowest of them, which moves to their mean.
    splits = _links_within_crossings(graph, end_radii, pixel)
    dropped[splits] = True
    merged_into = component_labels(graph.n_nodes, graph.edges[splits])
    tidied.vertices[: merged_into.max() + 1] = group_means(graph.nodes, merged_into)

    # Spurs go, unless their junction has nothing else: a blob that is all spurs keeps them.
    spurs, tips, bases = _corner_spurs(graph, end_radii)
    junctions = merged_into[bases]
    degrees = np.bincount(merged_into[graph.edges[~dropped]].ravel(), minlength=graph.n_nodes)
    other_branches = (degrees - np.bincount(junctions, minlength=graph.n_nodes))[junctions]
    dropped[spurs[other_branches > 0]] = True

    # A junction that is left as a tip was a blunt end. It moves out to the mean of its corners.
    blunt_ends = junctions[other_branches == 1]
    if len(blunt_ends):
        tidied.vertices[blunt_ends] = group_means(graph.nodes[tips], junctions)[blunt_ends]

    new_vertex = np.arange(len(tidied.vertices))
    new_vertex[: graph.n_nodes] = merged_into
    kept_links = tidied.links[~dropped[graph.step_edges]]
    return replace(tidied, links=new_vertex[kept_links])


def _links_within_crossings(graph: ShapeGraph, end_radii: Array, pixel: float) -> Array:
    """Branches between two junctions that are no longer than the line's radius, less any that would close a cycle."""
    between_junctions = (graph.degrees[graph.edges] > 2).all(axis=1)
    short = graph.arc_lengths <= end_radii.mean(axis=1) + pixel
    candidates = np.flatnonzero(between_junctions & short)
    return candidates[spanning_links(graph.n_nodes, graph.edges[candidates])]


def _corner_spurs(graph: ShapeGraph, end_radii: Array) -> tuple[Array, Array, Array]:
    """Terminal branches short enough to run into a corner, their tips, and the junctions that they leave."""
    degrees = graph.degrees[graph.edges]
    terminal = (degrees.min(axis=1) == 1) & (degrees.max(axis=1) > 2)
    short = graph.arc_lengths <= _CORNER_RADII * end_radii.max(axis=1)
    spurs = np.flatnonzero(terminal & short)
    tips = graph.edges[spurs, degrees[spurs].argmin(axis=1)]
    bases = graph.edges[spurs, degrees[spurs].argmax(axis=1)]
    return spurs, tips, bases
