"""The data with which the page plots any feature, and shows any sample."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from morphograph.report.packing import packed
from morphograph.report.page import Page
from morphograph.report.placing import placing_of
from morphograph.report.style import UNLABELLED, look, ordered_groups
from morphograph.report.wording import Comparison
from morphograph.stats.blocks import block_means
from morphograph.study.design import Design

# What keeps the page under 15 MB. The tables always have everything.
MAX_SAMPLES, MAX_VALUES, MAX_EFFECTS = 3000, 1_200_000, 60_000
EFFECT_COLUMNS = ["estimate", "ci_low", "ci_high", "mean_a", "q", "p_study", "n_a", "n_b"]


class Described(NamedTuple):
    """A column of the values, for the reader."""

    name: str
    title: str
    unit: str
    family: str
    definition: str


class Browser:
    """`values` has the design's samples as its rows. Of too many samples, the `notable` ones are shown first."""

    def __init__(
        self, page: Page, design: Design, values: pd.DataFrame, features: Sequence[Described], notable: Iterable[str]
    ) -> None:
        self.page, self.design, self.features = page, design, list(features)
        self.values = values[[feature.name for feature in features]].to_numpy(float)
        self.limit = min(MAX_SAMPLES, MAX_VALUES // max(len(features), 1))
        row_of = {sample: row for row, sample in enumerate(design.samples)}
        first = [row_of[sample] for sample in dict.fromkeys(notable) if sample in row_of][: self.limit // 3]
        by_priority = list(dict.fromkeys([*first, *np.random.default_rng(0).permutation(len(design)).tolist()]))
        self.by_priority = [design.samples[row] for row in by_priority[: self.limit]]
        self.rows = sorted(by_priority[: self.limit])
        self.samples = [design.samples[row] for row in self.rows]
        self.placing, self.groups = placing_of(design), ordered_groups(design.groups, design.compared)
        page.data["samples"] = self._shared()

    @property
    def left_out(self) -> str:
        """A sentence on the samples that the page has no room for, with a space before it."""
        if len(self.rows) == len(self.design):
            return ""
        return (
            f" The page holds {len(self.rows):,} of the {len(self.design):,} samples: flagged and typical ones first, "
            "then a random draw. Estimates and tables rest on all."
        )

    def _shared(self) -> dict[str, Any]:
        design, rows = self.design, self.rows
        return {
            "names": self.samples,
            "subjects": [design.subjects[row] for row in rows] if design.subject_column else None,
            "groups": [
                {"name": group or UNLABELLED, "colour": look(index, group)[0], "marker": look(index)[1]}
                for index, group in enumerate(self.groups)
            ],
            "groupOf": [self.groups.index(design.groups[row]) for row in rows],
            "features": [feature._asdict() for feature in self.features],
            "values": packed(self.values[rows].T),
        }

    def add_explorer(
        self,
        effects: pd.DataFrame,
        comparisons: Mapping[str, Comparison],
        first: dict[str, str],
        is_ratio: bool = False,
    ) -> None:
        """`effects` has a row for each contrast and feature. With `is_ratio`, they are effects on the log.

        `first` names the feature and the contrast to begin with.
        """
        placing, names = self.placing, [feature.name for feature in self.features]
        shown = list(comparisons.values())[: max(MAX_EFFECTS // len(names), 1)] if len(effects) else []
        grid = pd.MultiIndex.from_product([[own.name for own in shown], names])
        numbers = effects.set_index(["contrast", "feature"]).reindex(grid)[EFFECT_COLUMNS] if shown else []
        data = {
            "first": first,
            "isRatio": is_ratio,
            "predictor": self.design.predictor and self.design.predictor.name,
            **{name: getattr(placing, name) for name in ("ticks", "kinds", "colours")},
            "x": packed(placing.sample_x[self.rows]),
            "kindOf": placing.sample_kind[self.rows].tolist(),
            "blocks": self._blocks(),
            "comparisons": [own._asdict() | {"title": own.title} for own in shown],
            "columns": EFFECT_COLUMNS,
            "effects": packed(pd.DataFrame(numbers).to_numpy(float, na_value=np.nan)),
        }
        but = "; an interaction has none" if any(own.modifier for own in comparisons.values()) else ""
        marks = f" Black marks show the estimate and its 95% interval{but}." if shown else ""
        fewer = f" The first {len(shown)} comparisons are here." if 0 < len(shown) < len(comparisons) else ""
        self.page.interactive("explorer", data, f"Click a dot to see its sample.{marks}{self.left_out}{fewer}")

    def _blocks(self) -> dict[str, Any] | None:
        """Subjects' means, unless each is one sample that no line joins to another, or they are too many."""
        design, placing = self.design, self.placing
        has_means = 0 < len(design.blocks) < len(design.tested)
        if not (has_means or len(placing.joined)) or len(design.blocks) > self.limit:
            return None
        return {
            "hasMeans": has_means,
            "subjects": [block.subject for block in design.blocks],
            "x": packed(placing.block_x),
            "kindOf": placing.block_kind.tolist(),
            "joined": placing.joined.tolist(),
            "values": packed(block_means(design, self.values).T),
        }

    def add_finder(self, notes: Mapping[str, Sequence[str]], shapes: dict[str, Any] | None, caption: str) -> None:
        """`notes` are sentences by sample, such as its flags and predictions."""
        by_group = pd.DataFrame(self.values).groupby(np.array(self.design.groups))
        quartiles = [by_group.quantile(level).loc[self.groups].to_numpy().T for level in (0.25, 0.5, 0.75)]
        sentences: dict[str, int] = {}
        numbered = [
            [sentences.setdefault(text, len(sentences)) for text in notes.get(name, ())] for name in self.samples
        ]
        data = {
            "first": self.by_priority[0],
            "quartiles": packed(np.stack(quartiles, axis=-1)),
            "sentences": list(sentences),
            "notes": numbered,
            "shapes": shapes,
        }
        self.page.interactive("finder", data, caption + self.left_out)
