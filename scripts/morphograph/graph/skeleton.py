"""A boolean array to the segments of its skeleton. Coordinates are array indices times the spacing."""

from dataclasses import replace

import numpy as np

from morphograph.arrays import Array, group_means, norms
from morphograph.errors import check_limit
from morphograph.graph.normal import Segments, component_labels, normal_form, spanning_links, to_segments
from morphograph.graph.peeling import centre_lines
from morphograph.graph.pixels import (
    Canvas,
    clear_around,
    links_between,
    radii_at,
    shore_of,
    steps_within,
    tree_of,
    where,
)
from morphograph.graph.runs import Objects
from morphograph.graph.sections import links_between_sections, within_slices, without_grazing_loops, without_terraces
from morphograph.graph.shape import ShapeGraph
from morphograph.graph.territories import territories
from morphograph.graph.thinning import thin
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


def _is_anisotropic(spacing: Array) -> bool:
    """Whether voxels are too far from cubes for ordinary thinning."""
    return bool(spacing.max() > _MAX_CUBE_ASPECT * spacing.min())


def skeleton_segments(mask: Array, spacing: Array, min_pixels: int, max_gap: float = 0) -> Segments:
    """The skeleton without its small fragments, with the distance to the background as radius.

    A line that slips between coarse slices is followed across gaps of up to `max_gap`.
    """
    if mask.ndim == 2:
        canvas = Canvas.of(mask)
        pixels, links = _linked(canvas, thin(canvas, np.flatnonzero(canvas.flat)))
    elif _is_anisotropic(spacing) and len(shore_of(mask)) < _BARE_LINE_SHORE * np.count_nonzero(mask):
        pixels, links = _peel(mask, spacing, min_pixels, max_gap)
    else:
        pixels, links = _thin_in_3d(mask, spacing)
    steps = pixels.take(links[:, 0], axis=0) - pixels.take(links[:, 1], axis=0)
    labels = component_labels(len(pixels), links)
    fragment_sizes = np.bincount(labels, minlength=1)
    links = links.compress(fragment_sizes[labels[links[:, 0]]] >= min_pixels, axis=0)
    info = {"length_read": float(norms(steps * spacing).sum())}
    return Segments(pixels * spacing, links, radii_at(mask, pixels, spacing), info=info)


def refined_in_3d(segments: Segments, mask: Array, spacing: Array) -> Segments:
    """Undo what coarse slices do to the skeleton of a stack, and put its tips where the tubes end."""
    if _is_anisotropic(spacing):
        segments = without_terraces(without_grazing_loops(segments, spacing), spacing)
    return with_centred_tips(segments, mask, spacing)


def _peel(mask: Array, spacing: Array, min_pixels: int = 0, max_gap: float = 0) -> tuple[Array, Array]:
    """A skeleton by true depth, and its links. It is slower than thinning, but suits voxels of any shape."""
    check_limit(np.count_nonzero(mask), MAX_PEELED_VOXELS, "object voxels", "Crop or downsample it.")
    voxels = where(mask)
    half_widths = radii_at(mask, voxels, within_slices(spacing))
    if max_gap:
        added = np.unique(links_between_sections(mask, voxels, half_widths, spacing, min_pixels, max_gap), axis=0)
        added = added[~mask[tuple(added.T)]]
        voxels, half_widths = np.concatenate([voxels, added]), np.append(half_widths, np.zeros(len(added)))
    radii = np.maximum(radii_at(mask, voxels, spacing), spacing.min())
    # Coarse slices give many voxels one radius. The width within the slice tells which of them are central.
    depths = radii + half_widths
    lines = centre_lines(voxels, spacing, radii, depths)

    core = Canvas.blank(mask.shape)
    in_scan_order = lines.core[np.lexsort(voxels[lines.core].T[::-1])]
    cells = core.cells(voxels[in_scan_order])
    core.flat[cells] = True
    used, links = np.unique(np.concatenate([lines.links, in_scan_order[_linked(core, cells)[1]]]), return_inverse=True)
    _check_size(len(used))
    return voxels[used], links.reshape(-1, 2)


def _check_size(pixels: int) -> None:
    check_limit(pixels, MAX_SKELETON_PIXELS, "skeleton pixels", "Crop it, or remove its noise.")


def _linked(skeleton: Canvas, cells: Array) -> tuple[Array, Array]:
    """The pixels of the skeleton's sorted `cells`, and the links between those that touch."""
    _check_size(len(cells))
    return skeleton.pixels(cells), links_between(skeleton, cells)


def _thin_in_3d(mask: Array, spacing: Array) -> tuple[Array, Array]:
    """3D thinning can eat a bar of even width whole. Such objects are peeled instead."""
    canvas = Canvas.of(mask)
    cells = np.flatnonzero(canvas.flat)
    objects = Objects.of(canvas, cells)
    voxels, links = _linked(canvas, thin(canvas, cells))
    lost = _lost_objects(mask, objects, voxels, spacing)
    if not len(lost):
        return voxels, links
    kept_links = links[~np.isin(objects.labels_at(voxels), lost)[links[:, 0]]]
    lost_mask = np.zeros(mask.shape, bool)
    lost_mask[tuple(objects.voxels_of(lost).T)] = True
    new_voxels, new_links = _peel(lost_mask, spacing)
    return np.concatenate([voxels, new_voxels]), np.concatenate([kept_links, new_links + len(voxels)])


def _lost_objects(mask: Array, objects: Objects, skeleton: Array, spacing: Array) -> Array:
    """The labels of objects with a voxel that is far from the skeleton, or nearest to another object's skeleton."""
    sample = _thinly_sampled(mask)
    if not len(skeleton):
        return np.unique(objects.labels_at(where(sample)))
    beyond = Canvas.of(sample, margin=_LOST_SLACK)
    slack, _ = steps_within(_LOST_SLACK, 3, (0, 1, 2))
    clear_around(beyond.flat, beyond.cells(skeleton), beyond.offsets(slack))
    cells, nearest, gaps = territories(beyond.flat.reshape(beyond.shape), np.ones(3), tree_of(skeleton + beyond.margin))
    labels = objects.labels_at(beyond.pixels(cells))
    measured = np.flatnonzero(np.bincount(nearest[gaps > _LOST_RADII + _LOST_SLACK]))  # no radius is below 1
    radii = np.ones(len(skeleton))
    radii[measured] = radii_at(mask, skeleton[measured], spacing) / spacing.min()
    far = gaps > _LOST_RADII * radii[nearest] + _LOST_SLACK
    astray = objects.labels_at(skeleton)[nearest] != labels
    return np.unique(labels[far | astray])


def _thinly_sampled(mask: Array) -> Array:
    stride = np.count_nonzero(mask) // _SAMPLED_VOXELS
    if stride <= 1:
        return mask
    sample = np.zeros(mask.shape, bool)
    sample.flat[np.flatnonzero(mask)[::stride]] = True
    return sample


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
