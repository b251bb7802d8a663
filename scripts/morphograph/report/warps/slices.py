"""Slices through the brain, as figures."""

from typing import Any

import nibabel
import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from morphograph.arrays import Array, position_decimals
from morphograph.report.style import look, panels
from morphograph.report.warps.tests import BrainTests
from morphograph.report.warps.viewer import FOUND_SHARE, about_labels, colour_limit, in_grey_levels

# Grey levels of the ground where no template is given.
OUTSIDE, TISSUE, BORDER = 255, 235, 150
_HEIGHT_QUANTILES = np.linspace(0.12, 0.92, 6)
_UNDER = {"ha": "center", "va": "top", "size": 8}
_PLANES = (("Sagittal", 1, 2, "P", "A"), ("Coronal", 0, 2, "L", "R"), ("Axial", 0, 1, "L", "R"))


def effect_slices(tests: BrainTests, table: pd.DataFrame, column: str, label: str) -> Figure:
    """Axial slices of the effect and of the corrected p where that is below alpha, one through the peak."""
    found = table[table["p_study"] < tests.alpha]
    names = ["labels", "regions", *(["anatomy"] if tests.settings.template else [])]
    upright = {name: nibabel.as_closest_canonical(tests.image(name)) for name in names}
    volumes, affine = {name: np.asarray(image.dataobj) for name, image in upright.items()}, upright["labels"].affine
    heights = _heights(table, found["t"].abs().idxmax(), affine)
    across, along, _ = about_labels(volumes["regions"])

    def side_by_side(volume: Array) -> Array:
        return np.concatenate([volume[across, along, height] for height in heights]).T

    if tests.settings.template:
        ground = side_by_side(in_grey_levels(volumes["anatomy"]))
    else:
        ground = _outlined(side_by_side(volumes["regions"]))
    parcels, sizes = side_by_side(volumes["labels"]).astype(int), nibabel.affines.voxel_sizes(affine)
    limit, evidence = colour_limit(found[column], FOUND_SHARE), -np.log10(found["p_study"])
    rows = (
        (found[column], label, {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}),
        (evidence, "-log10 of the corrected p", {"cmap": "autumn", "vmin": -np.log10(tests.alpha)}),
    )
    centres = [[(own.start + own.stop - 1) / 2 for own in (across, along)] + [height] for height in heights]
    titles = [f"z = {z:z.{position_decimals(affine)}f}" for *_, z in nibabel.affines.apply_affine(affine, centres)]
    figure, shared = Figure((9.6, 4.2)), {"origin": "lower", "interpolation": "none", "aspect": sizes[1] / sizes[0]}
    for bottom, (values, title, colours) in zip((0.54, 0.06), rows, strict=True):
        axes = figure.add_axes((0.005, bottom, 0.89, 0.43))
        axes.imshow(ground, "gray", vmin=0, vmax=255, **shared)
        by_parcel = np.append(np.nan, values.reindex(table.index))
        image = axes.imshow(by_parcel[parcels], **colours, **shared)
        figure.colorbar(image, figure.add_axes((0.91, bottom + 0.02, 0.012, 0.39))).set_label(title, size=8)
        _name_slices(axes, titles)
    return figure


def _heights(table: pd.DataFrame, peak: int, affine: Array) -> Array:
    """Voxel numbers, spread over the parcels. The nearest to the row `peak` is moved onto it."""
    voxels = nibabel.affines.apply_affine(np.linalg.inv(affine), table[["x", "y", "z"]])
    of_parcels = pd.Series(voxels[:, 2], table.index)
    heights = np.quantile(of_parcels, _HEIGHT_QUANTILES)
    heights[np.abs(heights - of_parcels[peak]).argmin()] = of_parcels[peak]
    return np.unique(np.rint(heights).astype(int))


def _outlined(regions: Array) -> Array:
    """The ground where no template is given."""
    is_border = (regions != np.roll(regions, 1, axis=0)) | (regions != np.roll(regions, 1, axis=1))
    return np.select([is_border, regions > 0], [BORDER, TISSUE], OUTSIDE)


def _name_slices(axes: Any, titles: list[str]) -> None:
    """Under each slice of a row, its height between its left and its right."""
    axes.set_axis_off()
    for index, title in enumerate(titles):
        for share, text in ((0.12, "L"), (0.5, title), (0.88, "R")):
            axes.text((index + share) / len(titles), -0.02, text, transform=axes.transAxes, **_UNDER)


def labels_over_anatomy(tests: BrainTests) -> Figure:
    """The regions' outlines in three planes."""
    anatomy, labels = (nibabel.as_closest_canonical(tests.image(name)) for name in ("anatomy", "regions"))
    grey, regions = in_grey_levels(anatomy.get_fdata()), np.asarray(labels.dataobj)
    occupied = np.nonzero(regions[::2, ::2, ::2] if regions.size > 1e6 else regions)
    scale = 2 if regions.size > 1e6 else 1
    # Off the midline in x, where there is more to see than the fissure.
    cursor = [scale * int(np.quantile(own, share)) for own, share in zip(occupied, (0.35, 0.5, 0.55), strict=True)]
    position = nibabel.affines.apply_affine(labels.affine, cursor)
    sizes, decimals = nibabel.affines.voxel_sizes(labels.affine), position_decimals(labels.affine)
    figure, axes = panels(3, 3, 3.2, 3.4)
    for axis, (own, (name, across, up, low, high)) in enumerate(zip(axes, _PLANES, strict=True)):
        own.imshow(
            grey.take(cursor[axis], axis).T, "gray", vmin=0, vmax=255, origin="lower", aspect=sizes[up] / sizes[across]
        )
        borders = list(_borders(regions.take(cursor[axis], axis)))
        own.add_collection(LineCollection(borders, colors=look(1)[0], linewidths=0.5, rasterized=True))
        own.set(title=f"{name}, {'xyz'[axis]} = {position[axis]:.{decimals}f} mm", xticks=[], yticks=[], frame_on=False)
        own.set_xlabel(low, loc="left")
        own.annotate(high, (1, 0), (0, -4), xycoords="axes fraction", textcoords="offset points", ha="right", va="top")
    return figure


def _borders(regions: Array) -> Array:
    """The edges between unlike pixels, as line segments."""
    across = np.argwhere(regions[1:] != regions[:-1])[:, None] + [[0.5, -0.5], [0.5, 0.5]]
    up = np.argwhere(regions[:, 1:] != regions[:, :-1])[:, None] + [[-0.5, 0.5], [0.5, 0.5]]
    return np.concatenate([across, up])
