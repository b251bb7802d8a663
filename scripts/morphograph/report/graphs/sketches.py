"""Every sample's shape, simplified until all fit into the page."""

import base64
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from morphograph.arrays import Array
from morphograph.graph.drawing import NEURITES, in_plane, neurite_of_steps
from morphograph.graph.shape import ShapeGraph
from morphograph.graph.store import load_level
from morphograph.report.graphs.overlays import mask_alone
from morphograph.report.packing import packed
from morphograph.report.results import Results

# What keeps the page under 15 MB. A point takes about two bytes.
MAX_POINTS, MAX_MASK_BYTES = 2_400_000, 2_000_000
# A drawing's longer side is divided into so many steps, and needs no more points than one in every few.
STEPS, LEAST_STEPS_APART = 500, 3
PEN_UP = 0


class _Sketch(NamedTuple):
    """Whole-number points, and for each the neurite of the step that ends there, counted from 1, or PEN_UP."""

    points: Array
    kinds: Array


def sketches(
    results: Results, full: dict[str, ShapeGraph], samples: Sequence[str], by_priority: Sequence[str]
) -> dict[str, Any]:
    """A drawing of each of the `samples` at each level, as long as there is room: the first `by_priority` first."""
    stores, wanted = results.files["graphs"], set(samples)
    graphs = [full, *(load_level(stores["reduced"], level, wanted) for level in results.levels[1:])]
    allowed = MAX_POINTS // (2 * len(samples) * len(graphs))
    masks = _masks(results, by_priority)
    drawings: dict[str, Any] = {}
    parts: list[_Sketch] = []
    total = 0
    for name in by_priority:
        flat = [in_plane(level[name], graphs[0][name]) for level in graphs]
        corner, far = flat[0].min(axis=0), flat[0].max(axis=0)
        step = (far - corner).max() / STEPS or 1.0
        own = [
            _sketch(level[name], (points - corner) / step, allowed) for level, points in zip(graphs, flat, strict=True)
        ]
        starts = total + np.cumsum([0, *(len(sketch.kinds) for sketch in own)])
        if starts[-1] <= MAX_POINTS:
            total, box = starts[-1], _rounded([*corner, *far], step)
            drawings[name] = {
                "starts": starts.tolist(),
                "box": box,
                "step": float(f"{step:.5g}"),
                "mask": masks.get(name),
            }
            parts += own
    nothing = _Sketch(np.empty((0, 2), int), np.empty(0, int))
    points, kinds = map(np.concatenate, zip(nothing, *parts, strict=True))
    x, y = _with_sign_last(np.diff(points, axis=0, prepend=0)).T
    return {
        "levels": results.levels,
        "unit": results.unit,
        "isImage": results.is_image,
        "neurites": [neurite._asdict() for neurite in NEURITES],
        "drawings": [drawings.get(name) for name in samples],
        "x": packed(x, "int32"),
        "y": packed(y, "int32"),
        "kinds": packed(kinds, "uint8"),
    }


def _rounded(values: Sequence[float], step: float) -> list[float]:
    return np.round(values, 1 - int(np.floor(np.log10(step)))).tolist()


def _with_sign_last(steps: Array) -> Array:
    """Small steps of either sign become small numbers, whose upper bytes pack to nothing."""
    return 2 * np.abs(steps) - (steps < 0)


def _sketch(graph: ShapeGraph, points: Array, allowed: int) -> _Sketch:
    """The ends of every branch, and about `allowed` points between them, evenly by length."""
    kinds = np.full(len(points), PEN_UP)
    kinds[graph.step_starts + 1] = neurite_of_steps(graph) + 1
    along = np.cumsum(np.where(kinds == PEN_UP, 0, np.hypot(*np.diff(points, axis=0, prepend=0).T)))
    spacing = max(along[-1] / max(allowed, 1), LEAST_STEPS_APART)
    is_kept = (np.diff(along // spacing, prepend=-1) > 0) | (kinds == PEN_UP) | (kinds != np.append(kinds[1:], PEN_UP))
    return _Sketch(np.rint(points[is_kept]).astype(int), kinds[is_kept])


def _masks(results: Results, by_priority: Sequence[str]) -> dict[str, Any]:
    if "overlays" not in results.files:
        return {}
    index, masks, size = json.loads(Path(results.files["overlays"]).read_bytes()), {}, 0
    for name in by_priority:
        file = io.BytesIO()
        mask_alone(Image.open(results.folder / index[name]["file"])).save(file, "png", bits=1, transparency=0)
        if (size := size + file.tell()) > MAX_MASK_BYTES:
            break
        source = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
        masks[name] = {"source": source, "box": index[name]["box"]}
    return masks
