"""Graphs drawn on their masks."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from morphograph.arrays import Array
from morphograph.errors import StrPath
from morphograph.graph.shape import ShapeGraph
from morphograph.io.files import file_name

# Background, mask, branches, nodes.
PALETTE = [255, 255, 255, 196, 202, 208, 0, 90, 160, 213, 94, 0]
SMALLEST, LARGEST = 300, 900


def overlay_path(folder: StrPath, sample: str) -> Path:
    return Path(folder, f"{file_name(sample)}.png")


def draw_overlays(mask: Array, spacing: Array, graphs: dict[str, ShapeGraph], folder: StrPath, crop: bool) -> None:
    """One picture for each graph; a stack is seen along z. With `crop`, only the graph's surroundings."""
    flat, pixel = mask.max(axis=0) if mask.ndim == 3 else mask, spacing[::-1][:2]
    for name, graph in graphs.items():
        low, high = np.zeros(2, int), np.array(flat.shape[::-1])
        if crop:
            at = (graph.points[:, :2] / pixel).astype(int)
            low, high = np.maximum(at.min(axis=0) - 10, low), np.minimum(at.max(axis=0) + 11, high)
        extent = (high - low) * pixel
        zoom = np.clip((high - low).max(), SMALLEST, LARGEST) / extent.max()
        size = np.maximum(np.rint(extent * zoom), 1).astype(int)
        grey = Image.fromarray(flat[low[1] : high[1], low[0] : high[0]].astype(np.uint8) * 255)
        image = grey.resize(tuple(size), Image.Resampling.BOX).point(lambda value: int(value > 60))
        image.putpalette(PALETTE)
        draw = ImageDraw.Draw(image)
        points, nodes = ((values[:, :2] - (low - 0.5) * pixel) * zoom for values in (graph.points, graph.nodes))
        for line in np.split(points, graph.offsets[1:-1]):
            draw.line(line.ravel().tolist(), 2, width=2 if graph.n_edges < 200 else 1)
        for x, y in nodes.tolist():
            draw.circle((x, y), 2.5 if graph.n_edges < 200 else 1.5, 3)
        image.save(overlay_path(folder, name), bits=2)
