"""Graphs drawn on their masks."""

import numpy as np
from PIL import Image, ImageDraw

from morphograph.arrays import Array
from morphograph.graph.shape import ShapeGraph

# Background, mask, branches, nodes.
PALETTE = [255, 255, 255, 196, 202, 208, 0, 90, 160, 213, 94, 0]
BRANCH_COLOUR, NODE_COLOUR = 2, 3
# The longer side of a picture in pixels, and the margin about a cropped object.
SMALLEST, LARGEST, MARGIN = 300, 900, 10
# Graphs with more edges are drawn finer.
MANY_EDGES = 200


def draw_overlay(mask: Array, spacing: Array, graph: ShapeGraph, crop: bool) -> tuple[Image.Image, list[float]]:
    """The picture, and its least and greatest x and y in the graph's unit.

    A stack is seen along z. With `crop`, only the graph's surroundings are shown.
    """
    flat, pixel = mask.max(axis=0) if mask.ndim == 3 else mask, spacing[::-1][:2]
    low, high = np.zeros(2, int), np.array(flat.shape[::-1])
    if crop:
        at = (graph.points[:, :2] / pixel).astype(int)
        low, high = np.maximum(at.min(axis=0) - MARGIN, low), np.minimum(at.max(axis=0) + MARGIN + 1, high)
    extent = (high - low) * pixel
    zoom = np.clip((high - low).max(), SMALLEST, LARGEST) / extent.max()
    size = np.maximum(np.rint(extent * zoom), 1).astype(int)
    grey = Image.fromarray(flat[low[1] : high[1], low[0] : high[0]].astype(np.uint8) * 255)
    # A quarter of a shrunken pixel is enough to show it, or thin lines would vanish.
    image = grey.resize(tuple(size), Image.Resampling.BOX).point(lambda value: int(value > 60))
    image.putpalette(PALETTE)
    draw = ImageDraw.Draw(image)
    points, nodes = ((values[:, :2] - (low - 0.5) * pixel) * zoom for values in (graph.points, graph.nodes))
    width, radius = (2, 2.5) if graph.n_edges < MANY_EDGES else (1, 1.5)
    for line in np.split(points, graph.offsets[1:-1]):
        draw.line(line.ravel().tolist(), BRANCH_COLOUR, width=width)
    for x, y in nodes.tolist():
        draw.circle((x, y), radius, NODE_COLOUR)
    return image, ((np.array([low, high]) - 0.5) * pixel).ravel().tolist()


def mask_alone(overlay: Image.Image) -> Image.Image:
    """The graph becomes mask, so that any level can be drawn over it. A bridge is left as a thin grey line."""
    return overlay.point(lambda colour: min(colour, 1))
