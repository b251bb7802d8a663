"""Figures of a warp dataset."""

import base64
import zlib
from typing import Any

import nibabel
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from nilearn import plotting

from morphograph.arrays import Array
from morphograph.report.style import GREY, heat_map, look, panels, short


def _limit(table: pd.DataFrame) -> float:
    return max(round(table["hedges_g"].fillna(0).abs().quantile(0.995), 1), 0.5)


def brain_map(parcels: nibabel.Nifti1Image, table: pd.DataFrame, alpha: float) -> Figure:
    """Axial slices of Hedges' g in the significant parcels, one of them through the strongest."""
    numbers = np.asarray(parcels.dataobj)
    found = table[table["q"] < alpha]
    shown = np.append(0, table["hedges_g"].where(table["q"] < alpha, 0)).astype(np.float32)
    heights = table["z"].quantile(np.linspace(0.12, 0.92, 6)).to_numpy().copy()
    peak = found.loc[found["p"].idxmin(), "z"]
    heights[np.abs(heights - peak).argmin()] = peak
    figure = Figure((9.6, 2.1))
    plotting.plot_stat_map(
        nibabel.Nifti1Image(shown[numbers], parcels.affine),
        nibabel.Nifti1Image((numbers > 0).astype(np.uint8), parcels.affine),
        cut_coords=np.unique(heights.round()).tolist(),
        display_mode="z",
        axes=figure.add_axes((0, 0, 0.97, 1)),
        cmap="RdBu_r",
        vmax=max(_limit(table), round(found["hedges_g"].abs().quantile(0.9), 1)),
        symmetric_cbar=True,
        black_bg=False,
        dim=0,
        resampling_interpolation="nearest",
    )
    for image in (image for axes in figure.axes for image in axes.images if image.get_cmap().name == "gray"):
        image.set_clim(-8, 2.5)  # the parcelled tissue as a pale ground
    figure.text(0.99, 0.5, "Hedges' g", rotation=90, ha="center", va="center")
    return figure


def volcanoes(tests: dict[str, pd.DataFrame], alpha: float) -> Figure:
    """A panel for each measure."""
    figure, axes = panels(len(tests), 3, 3.2, 2.5, sharex=True, sharey=True)
    for own, (name, table) in zip(axes, tests.items(), strict=True):
        found = table["q"] < alpha
        height = -np.log10(table["p"].clip(lower=1e-300))
        for rows, colour in (
            (~found, GREY),
            (found & (table["t"] < 0), look(0)[0]),
            (found & (table["t"] > 0), look(5)[0]),
        ):
            own.plot(table["hedges_g"][rows], height[rows], ".", color=colour, ms=2.5, mew=0, rasterized=True)
        own.set_title(f"{name}: {found.sum():,} found")
    figure.supxlabel("Hedges' g", size=9)
    figure.supylabel("-log10 p", size=9)
    return figure


def agreement_map(agreement: pd.DataFrame, column: str, scale: str) -> Figure:
    """A matrix of analyses, named by whatever differs between them."""
    keys = [key for key in ("dataset", "measure", "parcel_voxels") if agreement.filter(like=key).stack().nunique() > 1]
    a, b = (agreement[[f"{key}_{side}" for key in keys]].astype(str).agg(" / ".join, axis=1) for side in "ab")
    if "dataset" in keys:
        a, b = (side.str.removeprefix(f"{agreement['dataset_a'].iloc[0]} / ") for side in (a, b))
    names = list(dict.fromkeys([*a, *b]))
    values = np.full((len(names),) * 2, np.nan)
    rows, columns = a.map(names.index).to_numpy(), b.map(names.index).to_numpy()
    values[rows, columns] = values[columns, rows] = agreement[column]
    notes = np.array([["" if np.isnan(value) else f"{value:.2f}" for value in row] for row in values], object)
    return heat_map(values, names, names, scale, (-1 if column == "spearman" else 0, 1), notes)


def subjects(qc: pd.DataFrame, groups: list[str]) -> Figure:
    """Two signs of a poor registration, for each subject."""
    figure, axes = panels(2, 2, 4.6, 2.8)
    labels = {"distance_from_median": "RMS distance from the median map (log J)", "folded_voxels": "Folded voxels"}
    for own, (column, label) in zip(axes, labels.items(), strict=True):
        for index, group in enumerate(groups):
            rows = qc[qc["group"] == group]
            at = index + np.linspace(-0.3, 0.3, len(rows))
            own.scatter(at, rows[column], 16, look(index)[0], marker=look(index)[1], clip_on=False)
            for x, row in zip(at, rows.itertuples(), strict=True):
                if row.outlier and own is axes[0]:
                    own.annotate(
                        short(row.sample, 16), (x, row.distance_from_median), (4, 0), textcoords="offset points", size=7
                    )
        own.set_xticks(range(len(groups)), [short(group) for group in groups])
        own.set_ylim(0, 1.1 * (qc[column].max() or 1))
        own.set_ylabel(label, size=8)
    return figure


def viewer_data(parcels: nibabel.Nifti1Image, tests: dict[str, pd.DataFrame], alpha: float) -> dict[str, Any]:
    """What viewer.js draws: the parcels in RAS order, cropped, and each of the `tests` by its name."""
    upright = nibabel.as_closest_canonical(parcels)
    occupied = np.nonzero(np.asarray(upright.dataobj))
    upright = upright.slicer[tuple(slice(axis.min(), axis.max() + 1) for axis in occupied)]
    numbers = np.asarray(upright.dataobj)
    first = next(iter(tests.values()))
    region_of, regions = pd.factorize(first["region"])
    strongest = first["parcel"][first["p"].fillna(1).idxmin()]
    return {
        "alpha": alpha,
        "shape": numbers.shape,
        "affine": upright.affine[:3].tolist(),
        "spacing": nibabel.affines.voxel_sizes(upright.affine).tolist(),
        "cursor": np.argwhere(numbers == strongest)[0].tolist(),
        "parcels": _packed(numbers, "<i4"),
        "regions": list(regions),
        "regionOf": _packed(region_of, "<i4"),
        "measures": [
            {
                "name": name,
                "limit": _limit(table),
                "g": _packed(table["hedges_g"].round(2), "<f4"),
                "q": _packed(table["q"], "<f4"),
            }
            for name, table in tests.items()
        ],
    }


def _packed(values: Array, dtype: str) -> str:
    return base64.b64encode(zlib.compress(np.ascontiguousarray(values, dtype).tobytes())).decode()
