"""A graph dataset's finished tables."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from morphograph.config.schema import Settings
from morphograph.io.tables import read_table
from morphograph.report.style import ordered_groups


class Results:
    def __init__(self, files: dict[str, Any], settings: Settings) -> None:
        self.files, self.settings = files, settings
        qc = self.table("qc")
        self.kept = qc[qc["status"] == "ok"]
        self.groups = [group for group in ordered_groups(self.kept["group"]) if group]
        self.dim = int(self.kept["dim"].iloc[0])
        self.is_image = settings["kind"] == "mask"
        self.unit = "m" if "unit" in qc and (self.kept["unit"] == "m").all() else "units"
        if self.is_image and (self.kept["pixel"] == 1).all():
            self.unit = "px"

    def table(self, name: str, level: str | None = None) -> pd.DataFrame:
        """Empty if the analysis was not run."""
        table = read_table(self.files[name]) if name in self.files else pd.DataFrame(columns=["level"])
        return table[table["level"] == level] if level else table

    def by_set(self, name: str) -> dict[str, pd.DataFrame]:
        """`features` or `correlations` of the full graphs, by feature set."""
        return {
            Path(path).stem: read_table(path) for path in self.files.get(name, []) if Path(path).parent.name == "full"
        }

    @cached_property
    def features(self) -> dict[str, pd.DataFrame]:
        return self.by_set("features")

    @cached_property
    def levels(self) -> list[str]:
        return list(self.table("reduction")["level"].unique()) or ["full"]
