"""The section on how the features are distributed among the samples."""

import pandas as pd

from morphograph.errors import listing
from morphograph.report.graphs import charts
from morphograph.report.graphs.effects import strongest_first
from morphograph.report.page import Page
from morphograph.report.results import Results

# A set with more features than the first shows only as many as the second.
ALL_UP_TO, LEADING, MAX_GROUPS = 20, 12, 40


def add(page: Page, results: Results) -> None:
    """Add the section."""
    if not results.features:
        return
    page.section("Features")
    for name, table in results.features.items():
        values = table.drop(columns=["sample", "group"])
        if len(table) == 1:
            single = pd.DataFrame({"feature": values.columns, "value": values.iloc[0].to_numpy()})
            page.table(single, {"feature": "Feature", "value": "Value"}, f"The set '{name}'.")
            continue
        shown, which = _shown(values, name, results)
        groups = results.ordered(table["group"])[:MAX_GROUPS]
        page.figure(
            f"distributions_{name}",
            charts.distributions(table, groups, shown, results.unit, results.dim),
            f"The set '{name}', {which}: median, middle half, and 5th to 95th percentile of the samples.",
        )
        if len(missing := values.isna().sum().loc[lambda counts: counts > 0]):
            counts = listing((f"{feature} ({count:,})" for feature, count in missing.items()), 6)
            page.text(
                f"Undefined in some samples: {counts}. Tests and distances use the defined values; clustering fills in "
                "the cohort's median, and classifiers the training fold's."
            )


def _shown(values: pd.DataFrame, feature_set: str, results: Results) -> tuple[list[str], str]:
    """The features to draw, and the words for them."""
    defined = [feature for feature in values if values[feature].notna().any()]
    if len(defined) <= ALL_UP_TO:
        return defined, "all features"
    differences = results.table("differences", "full")
    if len(differences):
        strongest = strongest_first(differences[differences["feature_set"] == feature_set])["feature"].unique()
        if len(strongest):
            shown = list(strongest[:LEADING])
            return shown, f"the {len(shown)} of {values.shape[1]} features with the clearest effect"
    return defined[:LEADING], f"the first {LEADING} of {values.shape[1]} features"
