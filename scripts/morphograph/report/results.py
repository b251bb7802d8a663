"""A dataset's finished results, as its planner names them."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from morphograph.config.settings import DatasetSettings
from morphograph.config.units import MICROMETRES, PIXELS, SPELLINGS
from morphograph.io.tables import read_table
from morphograph.plan.receipts import Receipt
from morphograph.report.style import ordered_groups
from morphograph.study.design import load_design

# Findings on features are counted at this rate.
ALPHA = 0.05
UNNAMED_UNIT = "units"
_PLURALS = {"animal": "animals", "mouse": "mice", "rat": "rats", "patient": "patients", "donor": "donors"}


class Results:
    """`files` has the paths of the design, of the `tables` by name, and of whatever else the track has made.

    `receipts` are those of all other jobs, by name.
    """

    def __init__(
        self, folder: Path, files: dict[str, Any], settings: DatasetSettings, seed: int, receipts: dict[str, Receipt]
    ) -> None:
        self.folder, self.files, self.settings, self.seed, self.receipts = folder, files, settings, seed, receipts
        self._tables: dict[str, pd.DataFrame] = {}
        self.design = load_design(files["design"])
        qc = self.table("qc")
        self.kept = qc[qc["status"] == "ok"]
        self.groups = [group for group in self.ordered(self.design.groups) if group]

    def has(self, name: str) -> bool:
        """Whether the analysis behind this table was run."""
        return name in self.files["tables"]

    def table(self, name: str, level: str | None = None) -> pd.DataFrame:
        """Empty if the analysis was not run."""
        if name not in self._tables:
            path = self.files["tables"].get(name)
            self._tables[name] = read_table(path) if path else pd.DataFrame(columns=["level"])
        table = self._tables[name]
        return table[table["level"] == level] if level else table

    def ordered(self, groups: Any) -> list[str]:
        """These groups in the order that every figure has them."""
        return ordered_groups(groups, self.design.compared)

    @cached_property
    def features(self) -> dict[str, pd.DataFrame]:
        """The tables of the full level, by feature set."""
        return {name: read_table(path) for name, path in self.files["features"].items()}

    @cached_property
    def levels(self) -> list[str]:
        """From the full graphs to the most reduced."""
        return list(self.table("reduction")["level"].unique()) or ["full"]

    @property
    def dim(self) -> int:
        """Of the graphs; 0 for a table of features."""
        return int(self.kept["dim"].iloc[0]) if "graphs" in self.files else 0

    @property
    def is_image(self) -> bool:
        """Whether y points down."""
        return self.settings.kind == "mask"

    @cached_property
    def unit(self) -> str:
        """Of length; empty for a table of features."""
        if "graphs" not in self.files:
            return ""
        # The sheet may have a column of this name too.
        units = set(self.kept.get("unit", ()))
        if len(units) == 1 and units <= set(SPELLINGS):
            return str(units.pop()).replace(MICROMETRES, "\N{MICRO SIGN}m")
        return PIXELS if self.is_image and (self.kept["pixel"] == 1).all() else UNNAMED_UNIT

    @property
    def noun(self) -> str:
        """What the samples are, in the plural."""
        return {"swc": "cells", "warp": "scans"}.get(self.settings.kind, "samples")

    @property
    def independent(self) -> str:
        """What counts as independent, in the plural."""
        if column := self.design.subject_column:
            return _PLURALS.get(column.partition("_")[0], "subjects")
        if self.settings.kind == "warp":
            return "subjects"
        return "fields" if self.settings.reading.objects == "each" else self.noun
