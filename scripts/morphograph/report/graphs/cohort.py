"""A cohort of graphs or features, as the sections of its page read it."""

from functools import cached_property

import numpy as np
import pandas as pd

from morphograph.config.definitions import FAMILIES, OTHER, Definition, describe, unit_text
from morphograph.io.tables import read_table
from morphograph.report.browsing import Described
from morphograph.report.results import ALPHA, Results
from morphograph.report.wording import MAX_SPELT_OUT, comparisons_of
from morphograph.study.feature_choice import not_excluded
from morphograph.study.flags import FRAME_SIZE, is_setting

# Two features that rank the samples this much alike restate each other.
RESTATES = 0.7
MAX_CANDIDATES = 300
FOREGROUND_SHARE = "area_fraction"
# The first screen is filled up to so many effects, and has room for so many outcomes that were named in advance.
LEADING, MAX_NAMED = 4, 6
# What definitions say of a soma, and what stands in its place for samples that have none.
_WITHOUT_SOMA = {
    ", volume and the soma's size": " and volume",
    **dict.fromkeys([", with the soma", ", without the soma", ", outside the soma", " other than the soma"], ""),
}


class CohortView:
    """Only the full level is shown. A feature that several sets have stands once, as the largest of them gives it."""

    def __init__(self, results: Results) -> None:
        self.results, self.design = results, results.design
        self.comparisons = comparisons_of(results.design)
        self._subtype_tables: dict[str, pd.DataFrame] = {}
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
        parts = [own[[feature for feature in own if self.set_of.get(feature) == name]] for name, own in tables.items()]
        whole = pd.concat([pd.DataFrame(index=list(self.design.samples)), *parts], axis=1)
        values = whole[list(self.set_of)].to_numpy(float, na_value=np.nan)
        return pd.DataFrame(np.where(np.isfinite(values), values, np.nan), whole.index, list(self.set_of))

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
        return Described(
            feature, own.title, self.unit(feature), own.family, f"{self._suited(own.definition)} ({feature})."
        )

    def family_definition(self, family: str) -> str:
        """As a sentence."""
        return f"{self._suited(FAMILIES[family])}."

    def _suited(self, definition: str) -> str:
        if self.results.settings.kind in ("mask", "network"):
            for words, others in _WITHOUT_SOMA.items():
                definition = definition.replace(words, others)
        return definition

    @cached_property
    def effects(self) -> pd.DataFrame:
        """A row for each contrast and feature: those named in advance first, and then the clearest."""
        table = self.results.table("differences", "full")
        if table.empty:
            return table
        table = table[table["feature"].isin(self.set_of.keys())]
        table = table.sort_values(["p_study", "p_fwe"], kind="stable").drop_duplicates(["contrast", "feature"])
        return table.sort_values(["primary", "p_study", "p"], ascending=[False, True, True], kind="stable")

    @cached_property
    def tested(self) -> pd.DataFrame:
        """The `effects` that count as tests: no near-copies."""
        effects = self.effects
        return effects[effects["p_study"].notna() & (effects["same_as"] == "")] if len(effects) else effects

    @cached_property
    def of_the_crop(self) -> list[str]:
        """The features that measure how the images were cropped, where each has a frame of its own."""
        if not self.results.is_image:
            return []
        frames = self.results.kept.set_index("sample")[FRAME_SIZE].dropna()
        return [] if frames.nunique() <= 1 or is_setting(frames.to_dict(), self.design) else [FOREGROUND_SHARE]

    def distinct(self, rows: pd.DataFrame, count: int) -> pd.DataFrame:
        """The first rows that do not restate each other: by family, or by how the features rank the samples.

        Each contrast has one row before any has a second. A feature of the crop is taken only for want of any other.
        """
        of_shape = rows[~rows["feature"].isin(self.of_the_crop) | (rows["primary"] == 1)]
        rows = (of_shape if len(of_shape) else rows).groupby("contrast").head(MAX_CANDIDATES)
        chosen: list[int] = []
        while len(chosen) < count and len(rows):
            taken = self.effects.loc[chosen, "contrast"].value_counts()
            row = rows.loc[rows["contrast"].map(taken).fillna(0).idxmin()]
            chosen.append(row.name)
            rows = rows[~self._restates(rows, row)].drop(row.name, errors="ignore")
        return self.effects.loc[chosen]

    def asks_the_same(self, rows: pd.DataFrame, contrast: str) -> pd.Series:
        """Which rows are of a contrast of this kind. How an effect depends on something is another question."""
        modifier = self.comparisons[contrast].modifier
        return rows["contrast"].isin([name for name, own in self.comparisons.items() if own.modifier == modifier])

    def _restates(self, rows: pd.DataFrame, row: pd.Series) -> pd.Series:
        is_alike = (self._ranks[row["feature"]] @ self._ranks).abs() >= RESTATES
        is_kin = (rows["family"] == row["family"]) & (row["family"] != OTHER)
        return self.asks_the_same(rows, row["contrast"]) & (rows["feature"].map(is_alike) | is_kin)

    @cached_property
    def _ranks(self) -> pd.DataFrame:
        """Centred and of length 1, so that the product of two columns is their rank correlation."""
        ranks = self.values.rank()
        centred = (ranks - ranks.mean()).fillna(0)
        return centred / np.linalg.norm(centred, axis=0).clip(min=np.finfo(float).tiny)

    @cached_property
    def found(self) -> pd.DataFrame:
        """The findings: of the whole study, or among the outcomes that were named in advance."""
        tested = self.tested
        return tested[(tested["p_study"] < ALPHA) | ((tested["primary"] == 1) & (tested["p_fwe"] < ALPHA))]

    @cached_property
    def named(self) -> pd.DataFrame:
        """Of each outcome named in advance, the clearest main comparison, and the clearest interaction if found."""
        rows = self.tested[self.tested["primary"] == 1]
        is_interaction = rows["contrast"].isin([name for name, own in self.comparisons.items() if own.modifier])
        found_first = rows.assign(is_interaction=is_interaction, is_unshown=~rows.index.isin(self.found.index))
        found_first = found_first.sort_values("is_unshown", kind="stable").query("not (is_interaction and is_unshown)")
        return rows.loc[found_first.drop_duplicates(["feature", "is_interaction"]).index]

    @cached_property
    def leading(self) -> pd.DataFrame:
        """The rows of the first screen: the named outcomes, other findings, and all that the verdict needs."""
        named = self.named[self.named["feature"].isin(self.named["feature"].unique()[:MAX_NAMED])]
        others = self.found[self.found["primary"] == 0]
        for _, row in named[named["p_study"] < ALPHA].iterrows():
            others = others[~self._restates(others, row)]
        chosen = [*named.index, *self.distinct(others, LEADING - len(named)).index]
        return self.effects.loc[self._with_grounds_of_verdict(chosen)]

    def _with_grounds_of_verdict(self, chosen: list[int]) -> list[int]:
        """Each comparison that the verdict names needs a finding, and the first needs the one whose p it quotes."""
        found = self.found[self.found["p_study"] < ALPHA].sort_values(["p_study", "p"], kind="stable")
        for rank, contrast in enumerate(found["contrast"].unique()[:MAX_SPELT_OUT]):
            own, told = found[found["contrast"] == contrast], self.effects.loc[chosen]
            told_p = own.loc[own["feature"].isin(told.loc[self.asks_the_same(told, contrast), "feature"]), "p_study"]
            clearest = self.distinct(own, 1)
            if told_p.empty or (rank == 0 and clearest["p_study"].item() < told_p.min()):
                chosen = [*chosen, *clearest.index]
        return chosen

    def subtype_table(self, name: str) -> pd.DataFrame:
        """One of the subtypes' tables; empty if they were not looked for."""
        if name not in self._subtype_tables:
            path, is_made = self.results.folder / f"{name}.tsv", "subtypes" in self.results.files
            self._subtype_tables[name] = read_table(path) if is_made else pd.DataFrame()
        return self._subtype_tables[name]
