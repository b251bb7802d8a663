"""The sections on regional volumes, and on single subjects."""

from collections import defaultdict

import pandas as pd

from morphograph.report import classification
from morphograph.report.browsing import Browser, Described
from morphograph.report.effect_charts import Panel, estimate_caption, forest, subject_plots
from morphograph.report.page import Page, to_feature, to_sample
from morphograph.report.warps.findings import leading_regions
from morphograph.report.warps.subjects import deviant_words, subjects_result
from morphograph.report.warps.tests import BrainTests
from morphograph.study.areas import BOTH_SIDES

PANELS, FOREST_ROWS = 3, 30
UNIT = "mm³"
TESTS = {
    "region": "Region",
    "comparison": "Comparison",
    "percent": "Change (%)",
    "percent_low": "95% from",
    "percent_high": "to",
    "p": "p",
    "q": "q",
    "p_study": "Corrected p",
}
DEVIATIONS = {"sample": "Sample", "group": "Group", "region": "Region", "percent": "Against expected (%)", "z": "z"}


def add(page: Page, tests: BrainTests) -> None:
    """Add the sections."""
    results = tests.results
    volumes = results.table("volumes").set_index("sample").loc[list(results.design.samples)]
    areas = tests.volumes.drop_duplicates("region")
    described = [
        Described(row.region, row.region, UNIT, row.compartment or row.scale, "Its volume: the sum of its Jacobians.")
        for row in areas.itertuples()
    ]
    deviant = results.table("deviations").query("deviant == 1")
    browser = Browser(page, results.design, volumes, described, [*tests.single_cases, *deviant["sample"]])
    _volumes(page, tests, volumes, browser)
    _subjects(page, tests, deviant, browser)


def _volumes(page: Page, tests: BrainTests, volumes: pd.DataFrame, browser: Browser) -> None:
    page.section("Regions")
    rows = tests.volumes.dropna(subset="t").sort_values(["primary", "p_study", "p"], ascending=[False, True, True])
    leading = [row for own in tests.tested for row in leading_regions(tests, own.name, PANELS).itertuples()]
    shown = leading[: 2 * PANELS] or list(rows.head(PANELS).itertuples())
    if shown:
        panels = [
            Panel(row.region, UNIT, volumes[row.region].to_numpy(), row, tests.comparisons[row.contrast], is_ratio=True)
            for row in shown
        ]
        which = "The leading regions" if leading else "The regions nearest to a finding; none is one"
        caption = f"{which}. {estimate_caption(panels)}"
        page.figure("regions", subject_plots(panels, tests.results.design), caption)
    first = {"feature": shown[0].region, "contrast": shown[0].contrast} if shown else {}
    if not shown and len(deviations := tests.results.table("deviations").query("sample in @tests.single_cases")):
        first = {"feature": deviations["region"].iloc[0]}
    browser.add_explorer(tests.volumes, tests.comparisons, first, is_ratio=True)
    if not shown:
        return
    page.fold("Forest plot and table")
    own = rows[(rows["contrast"] == shown[0].contrast) & (rows["scale"] != BOTH_SIDES)].head(FOREST_ROWS)
    lines = own.assign(
        heading=own["compartment"].replace("", "all"), label=own["region"], is_found=own["p_study"] < tests.alpha
    )
    lines = lines.rename(columns={"percent": "size", "percent_low": "low", "percent_high": "high"})
    page.figure(
        "effects",
        forest(lines, f"Change in volume (%), {tests.comparisons[shown[0].contrast].title}"),
        f"The {len(own)} clearest regions by compartment, with 95% intervals; "
        f"filled where the corrected p is below {tests.alpha}.",
    )
    page.table(
        "region_tests",
        rows.assign(comparison=[tests.comparisons[name].title for name in rows["contrast"]]),
        TESTS | ({"threat": "Caution"} if (rows["threat"] != "").any() else {}),
        "Regional volumes (region_tests.tsv has the other measures too).",
        to_feature,
    )


def _subjects(page: Page, tests: BrainTests, deviant: pd.DataFrame, browser: Browser) -> None:
    page.section("Subjects", subjects_result(tests))
    page.fold("Find a subject")
    notes = defaultdict(list, classification.held_out_notes(tests.results))
    for sample, rows in deviant.groupby("sample"):
        notes[str(sample)].append(f"Deviant: {deviant_words(rows)}.")
    browser.add_finder(notes, None, "")
    if len(deviant):
        caption = "Deviant regions, corrected for all regions of that scan. A poor registration looks the same."
        columns = DEVIATIONS | {"p_fwe": "Corrected p"}
        page.table("deviations", deviant, columns, caption, to_sample)
