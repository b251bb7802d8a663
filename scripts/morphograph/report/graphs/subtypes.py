"""The section on subtypes."""

from typing import Any

import pandas as pd

from morphograph.errors import listing
from morphograph.report.effect_charts import Panel, subject_plots
from morphograph.report.graphs.cohort import CohortView
from morphograph.report.page import Link, Page
from morphograph.report.results import ALPHA
from morphograph.report.wording import figure_text, interval, p_text, sentence_case, with_unit
from morphograph.stats.partition_threats import partition_threats
from morphograph.stats.subtypes_tree import MIN_MEMBERS
from morphograph.stats.verdict import SUBTYPES

MAX_PANELS, NAMED_MARKERS = 6, 2
COLUMNS = {
    "example": "Typical member",
    "subtype": "Subtype",
    "n": "Samples",
    "n_subjects": "Subjects",
    "stability": "Stability",
    "marks": "Marked by",
    "caution": "Caution",
}


def typical_samples(cohort: CohortView) -> list[str]:
    """The most typical member of each subtype."""
    summary = cohort.subtype_table("subtype_summary")
    known = set(cohort.design.samples)
    # A name may hold the separator itself.
    return [
        next(name for count in range(1, len(parts) + 1) if (name := "; ".join(parts[:count])) in known)
        for parts in (text.split("; ") for text in summary.get("typical", ()))
    ]


def were_sought(cohort: CohortView) -> bool:
    """Whether the analysis ran on enough samples for two subtypes, or was told how many to make."""
    summary = cohort.subtype_table("subtype_summary")
    return len(summary) > 1 or sum(summary.get("n", ())) >= 2 * MIN_MEMBERS


def add(page: Page, cohort: CohortView) -> None:
    """Add the section."""
    summary = cohort.subtype_table("subtype_summary")
    if summary.empty:
        return
    if len(summary) == 1:
        outcome = "found" if were_sought(cohort) else "sought"
        page.section("Subtypes", f"None was {outcome}: {summary['note'].iloc[0]}.")
        return
    numbers = (
        cohort.subtype_table("subtypes").set_index("sample")["subtype"].loc[list(cohort.design.samples)].to_numpy()
    )
    threats = partition_threats(cohort.results.table("qc"), cohort.design, numbers)
    threat_of = dict(zip(threats["part"].astype(int), threats["threat"], strict=True))
    if len(summary) == 2:  # the larger is just the rest
        threat_of.pop(1, None)
    cautions = [
        " ".join(
            filter(
                None,
                [
                    sentence_case(f"{row.warning}.") if row.warning else "",
                    threat_of.get(row.subtype, ""),
                    sentence_case(row.note),
                ],
            )
        )
        for row in summary.itertuples()
    ]
    markers = cohort.subtype_table("subtype_markers")
    marks = [_marks(cohort, markers[markers["subtype"] == subtype]) for subtype in summary["subtype"]]
    table = summary.assign(example=typical_samples(cohort), marks=marks, caution=cautions)
    tests, is_needed = _tests(cohort), {"caution": any(cautions), "n_subjects": bool(cohort.design.subject_column)}
    page.section("Subtypes", _result(cohort, table, tests))
    page.table(
        "subtypes",
        table,
        {key: name for key, name in COLUMNS.items() if is_needed.get(key, True)},
        "Found without the labels (subtype_summary.tsv). Stability is the overlap when subjects are resampled; marks "
        "are medians against the other samples.",
        lambda row: Link("sample", row.example),
    )
    if len(tests):
        page.fold("Their shares")
        percent = tests.drop_duplicates("subtype").head(MAX_PANELS)
        panels = [
            Panel(
                f"Share of subtype {row.subtype}",
                "%",
                100.0 * (numbers == row.subtype),
                row,
                cohort.comparisons[row.contrast],
                bounds=(0, 100),
            )
            for row in percent.itertuples()
        ]
        caption = (
            "Each subject's share, with the estimate and its 95% interval in percentage points (subtype_tests.tsv)."
        )
        page.figure("subtype_shares", subject_plots(panels, cohort.design), caption)


def _marks(cohort: CohortView, markers: pd.DataFrame) -> str:
    def words(row: Any) -> str:
        definition = cohort.definition(row.feature)
        more = definition.higher if row.median > row.median_rest else definition.lower
        return (
            f"{more} ({figure_text(float(row.median))} against {with_unit(row.median_rest, cohort.unit(row.feature))})"
        )

    return "; ".join(map(words, markers.head(NAMED_MARKERS).itertuples()))


def _tests(cohort: CohortView) -> pd.DataFrame:
    """In percent, the clearest first."""
    tests, corrected = cohort.subtype_table("subtype_tests"), cohort.results.table("verdict")
    if tests.empty or corrected.empty:
        return pd.DataFrame()
    tests = tests.merge(corrected.loc[corrected["analysis"] == SUBTYPES, ["feature", "contrast", "p_study"]])
    in_percent = {name: 100 * tests[name] for name in ("estimate", "ci_low", "ci_high", "mean_a")}
    return tests.assign(**in_percent).sort_values(["p_study", "p"], kind="stable")


def _result(cohort: CohortView, table: pd.DataFrame, tests: pd.DataFrame) -> str:
    sentences = [f"The samples fall into {len(table)} subtypes, of {listing(map(figure_text, table['n'].tolist()))}."]
    sentences += [f"Subtype {row.subtype}: {row.caution}" for row in table[table["caution"] != ""].head(2).itertuples()]
    for best in tests.head(1).itertuples():
        if best.p_study >= ALPHA:
            sentences.append(f"Their shares were not shown to differ (smallest corrected {p_text(best.p_study)}).")
            continue
        size, direction = f"{figure_text(abs(best.estimate))} points", "higher" if best.estimate > 0 else "lower"
        words = cohort.comparisons[best.contrast].says(f"the share of subtype {best.subtype}", size, direction)
        sentences.append(f"{sentence_case(words)} ({interval(best.ci_low, best.ci_high)}; {p_text(best.p_study)}).")
    return " ".join(sentences)
