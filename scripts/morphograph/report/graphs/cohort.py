"""A cohort of graphs or features, as the sections of its page read it."""

from functools import cached_property

import numpy as np
import pandas as pd

from morphograph.config.definitions import Definition, describe, unit_text
from morphograph.io.tables import read_table
from morphograph.report.browsing import Described
from morphograph.report.results import ALPHA, Results
from morphograph.report.wording import comparisons_of
from morphograph.study.feature_choice import not_excluded

# Two features that rank the samples this much alike restate each other.
RESTATES = 0.7
MAX_CANDIDATES, FEW_CONTRASTS = 300, 3


class CohortView:
    """Only the full level is shown. A feature that several sets have stands once, as the largest of them gives it."""

    def __init__(self, results: Results) -> None:
        self.results, self.design = results, results.design
        self.comparisons = comparisons_of(results.design)
        self.set_of: dict[str, str] = {}
        for name, table in sorted(results.features.items(), key=lambda item: -item[1].shape[1]):
            features = list(table.columns.drop(["sample", "group"]))
            for feature in not_excluded(features, results.settings.analysing.features.exclude, name):
                self.set_of.setdefault(feature, name)

    @cached_property
    def values(self) -> pd.DataFrame:
        """The design's samples by the features that the analyses saw."""
        tables = {
            name: own.set_index("sample").loc[list(self.design.samples)] for name, own in self.results.features.items()
        }
        columns = {feature: tables[name][feature] for feature, name in self.set_of.items()}
        return pd.DataFrame(columns, index=list(self.design.samples), dtype=float).replace([np.inf, -np.inf], np.nan)

    def definition(self, feature: str) -> Definition:
        """Its family, title and words."""
        return describe(feature, self.set_of.get(feature))

    def unit(self, feature: str) -> str:
        """Empty for a pure number, and for another tool's feature."""
        results = self.results
        return unit_text(feature, results.unit, results.dim, self.set_of.get(feature)) if results.unit else ""

    def described(self, feature: str) -> Described:
        """For the page's scripts."""
        own = self.definition(feature)
        return Described(feature, own.title, self.unit(feature), own.family, f"{own.definition} ({feature}).")

    @cached_property
    def effects(self) -> pd.DataFrame:
        """A row for each contrast and feature: those named in advance first, and then the clearest."""
        table = self.results.table("differences", "full")
        if table.empty:
            return table
        table = table[table["feature"].isin(self.set_of.keys())]
        table = table.sort_values(["primary", "p_study", "p"], ascending=[False, True, True], kind="stable")
        return table.drop_duplicates(["contrast", "feature"])

    @cached_property
    def tested(self) -> pd.DataFrame:
        """The `effects` that count as tests: no near-copies."""
        effects = self.effects
        return effects[effects["p_study"].notna() & (effects["same_as"] == "")] if len(effects) else effects

    def distinct(self, rows: pd.DataFrame, count: int) -> pd.DataFrame:
        """The first rows that do not restate each other: by family, or by how the features rank the samples.

        Each contrast has one row before any has a second.
        """
        rows = rows.groupby("contrast").head(MAX_CANDIDATES)
        chosen: list[int] = []
        while len(chosen) < count and len(rows):
            taken = self.effects.loc[chosen, "contrast"].value_counts()
            row = rows.loc[rows["contrast"].map(taken).fillna(0).idxmin()]
            chosen.append(row.name)
            rows = rows[~self._restates(rows, row)].drop(row.name, errors="ignore")
        return self.effects.loc[chosen]

    def _restates(self, rows: pd.DataFrame, row: pd.Series) -> pd.Series:
        with np.errstate(divide="ignore", invalid="ignore"):
            alike = self._ranks[rows["feature"].unique()].corrwith(self._ranks[row["feature"]]).abs() >= RESTATES
        is_kin = (rows["family"] == row["family"]) & (row["family"] != "other")
        is_planned = rows["primary"] == 1
        # Among many contrasts, one odd group would otherwise fill the list with one feature.
        is_rival = (rows["contrast"] == row["contrast"]) | (len(self.comparisons) > FEW_CONTRASTS)
        return is_rival & (rows["feature"].map(alike) | is_kin) & ~is_planned

    @cached_property
    def _ranks(self) -> pd.DataFrame:
        ranks = self.values.rank()
        return ranks.fillna(ranks.mean())

    @cached_property
    def found(self) -> pd.DataFrame:
        """The tests that were named in advance or are findings of the whole study."""
        tested = self.tested
        return tested[(tested["primary"] == 1) | (tested["p_study"] < ALPHA)] if len(tested) else tested

    def subtype_table(self, name: str) -> pd.DataFrame:
        """One of the subtypes' tables; empty if they were not looked for."""
        return read_table(self.results.folder / f"{name}.tsv") if "subtypes" in self.results.files else pd.DataFrame()
