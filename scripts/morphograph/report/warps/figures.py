"""Charts of a warp dataset."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from morphograph.report.style import heat_map, look, panels, short
from morphograph.report.warps.tests import measure_title


def agreement_map(agreement: pd.DataFrame, column: str, scale: str) -> Figure:
    """A matrix of analyses, named by whatever differs between them."""
    agreement = agreement.assign(**{key: agreement[key].map(measure_title) for key in ("measure_a", "measure_b")})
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
