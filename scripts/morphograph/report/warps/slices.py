"""Slices through the brain, as figures."""

import warnings

import nibabel
import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from nilearn import plotting

from morphograph.arrays import Array, position_decimals
from morphograph.report.style import look, panels
from morphograph.report.warps.tests import BrainTests
from morphograph.report.warps.viewer import FOUND_SHARE, colour_limit, in_grey_levels

# Grey levels of the ground where no template is given.
TISSUE, BORDER = 235, 150
_PLANES = (("Sagittal", 1, 2, "P", "A"), ("Coronal", 0, 2, "L", "R"), ("Axial", 0, 1, "L", "R"))


def effect_slices(tests: BrainTests, table: pd.DataFrame, column: str, label: str) -> Figure:
    """Axial slices of the effect and of the corrected p where that is below alpha, one through the peak."""
    parcels, is_found = tests.image("labels"), table["p_study"] < tests.alpha
    found, numbers = table[is_found], np.asarray(parcels.dataobj)
    heights = table["z"].quantile(np.linspace(0.12, 0.92, 6)).to_numpy().copy()
    peak = found.loc[found["t"].abs().idxmax(), "z"]
    heights[np.abs(heights - peak).argmin()] = peak
    figure, ground = Figure((9.6, 4.2)), _ground(tests)
    rows = (
        (
            table[column],
            label,
            {"cmap": "RdBu_r", "vmax": colour_limit(found[column], FOUND_SHARE), "symmetric_cbar": True},
        ),
        (
            -np.log10(table["p_study"]),
            "-log10 of the corrected p",
            {"cmap": "autumn", "symmetric_cbar": False, "vmin": 1},
        ),
    )
    for row, (values, title, colours) in enumerate(rows):
        shown = np.append(0, values.where(is_found, 0)).astype(np.float32)
        with warnings.catch_warnings(action="ignore"):  # of slices that hold no finding
            display = plotting.plot_stat_map(
                nibabel.Nifti1Image(shown[numbers], parcels.affine),
                ground,
                cut_coords=np.unique(heights).tolist(),
                display_mode="z",
                axes=figure.add_axes((0, 0.5 - 0.5 * row, 0.97, 0.5)),
                black_bg=False,
                dim=0,
                annotate=False,
                resampling_interpolation="nearest",
                cbar_tick_format="%.3g",
                **colours,
            )
        display.annotate(size=8, decimals=position_decimals(parcels.affine))
        figure.text(0.99, 0.75 - 0.5 * row, title, rotation=90, ha="center", va="center", size=8)
    for image in (image for axes in figure.axes for image in axes.images if image.get_cmap().name == "gray"):
        image.set_clim(0, 255)
    return figure


def _ground(tests: BrainTests) -> nibabel.Nifti1Image:
    """The template, or else the regions' outlines within each axial slice."""
    if tests.settings.template:
        anatomy = tests.image("anatomy")
        return nibabel.Nifti1Image(in_grey_levels(anatomy.get_fdata()).astype(np.uint8), anatomy.affine)
    upright = nibabel.as_closest_canonical(tests.image("regions"))
    regions = np.asarray(upright.dataobj)
    is_border = (regions != np.roll(regions, 1, axis=0)) | (regions != np.roll(regions, 1, axis=1))
    return nibabel.Nifti1Image(np.where(is_border, BORDER, TISSUE * (regions > 0)).astype(np.uint8), upright.affine)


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
