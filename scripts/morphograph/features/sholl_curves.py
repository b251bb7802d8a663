"""A cohort's Sholl curves as arrays: their table, their summaries and their stored form."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.config.neurites import NEURITES
from morphograph.errors import StrPath
from morphograph.io.archives import load_archive, save_archive
from morphograph.io.tables import stack

COLUMNS = ["sample", "neurite", "radius", "crossings"]
_CONTENT = "Sholl curves"


class ShollCurves(NamedTuple):
    """For each neurite type, a row of `crossings` for each sample, at `step`, 2 `step` and so on.

    A sample without that type has a row of NaN. A cohort for which the curves mean nothing has no `crossings`.
    """

    samples: list[str]
    step: float
    crossings: dict[str, Array]

    def radii(self, neurite: str) -> Array:
        """Those of the columns of `crossings[neurite]`."""
        return self.step * np.arange(1, self.crossings[neurite].shape[1] + 1)

    def by_neurite(self) -> dict[str, pd.DataFrame]:
        """Samples by radii."""
        return {name: pd.DataFrame(own, self.samples, self.radii(name)) for name, own in self.crossings.items()}


def collect_curves(by_sample: Mapping[str, Mapping[str, Array]], step: float) -> ShollCurves:
    """Every curve is carried on with zeros to the first radius that no sample reaches, so that means are right."""
    samples = sorted(by_sample)
    present = {neurite for own in by_sample.values() for neurite in own}
    if "apical" not in present:
        present.discard("basal")  # it would repeat `dendrite`
    crossings = {}
    for neurite in (name for name in ("all", *NEURITES) if name in present):
        rows = {row: by_sample[name][neurite] for row, name in enumerate(samples) if neurite in by_sample[name]}
        rows = {row: np.trim_zeros(counts, "b") for row, counts in rows.items()}
        table = crossings[neurite] = np.full((len(samples), max(map(len, rows.values())) + 1), np.nan)
        for row, counts in rows.items():
            table[row] = 0
            table[row, : len(counts)] = counts
    return ShollCurves(samples, step, crossings)


def curve_table(curves: ShollCurves) -> pd.DataFrame:
    """The rows of sholl.tsv, by sample, neurite and radius."""
    parts = [pd.DataFrame(columns=COLUMNS)]
    for neurite, crossings in curves.crossings.items():
        rows, columns = np.nonzero(np.isfinite(crossings))
        values = (rows, neurite, curves.radii(neurite)[columns], crossings[rows, columns].astype(int))
        parts.append(pd.DataFrame(dict(zip(COLUMNS, values, strict=True))))
    table = stack(parts).sort_values("sample", kind="stable")
    return table.assign(sample=np.array(curves.samples, object)[table["sample"].to_numpy(int)])


def curve_summaries(curves: ShollCurves) -> pd.DataFrame:
    """By sample: each curve's peak, the first radius at which it is reached, and the area under the curve."""
    columns = {}
    for neurite, crossings in curves.crossings.items():
        prefix, peak = "" if neurite == "all" else f"{neurite}_", crossings.max(axis=1)
        columns[f"{prefix}sholl_peak"] = peak
        columns[f"{prefix}sholl_peak_radius"] = np.where(peak > 0, curves.radii(neurite)[crossings.argmax(1)], np.nan)
        columns[f"{prefix}sholl_area"] = curves.step * crossings.sum(axis=1)
    return pd.DataFrame(columns, index=curves.samples)


def save_curves(curves: ShollCurves, path: StrPath) -> None:
    """Store the curves for the jobs that follow."""
    save_archive(path, _CONTENT, {"samples": curves.samples, "step": curves.step}, curves.crossings)


def load_curves(path: StrPath) -> ShollCurves:
    """What `save_curves` stored."""
    header, crossings = load_archive(path, _CONTENT)
    return ShollCurves(header["samples"], header["step"], crossings)
