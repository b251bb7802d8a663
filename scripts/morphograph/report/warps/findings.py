"""The findings of a warp dataset."""

import pandas as pd

from morphograph.config.parcel_measures import PARCEL_MEASURES
from morphograph.errors import counted
from morphograph.report import study
from morphograph.report.page import Page
from morphograph.report.results import Results

# The plain measures come first, since a degree is read by them.
MEASURES = sorted(PARCEL_MEASURES, key=lambda name: (PARCEL_MEASURES[name].needs_pool, PARCEL_MEASURES[name].is_degree))


def shown_rows(results: Results, name: str) -> pd.DataFrame:
    """The rows of a summary table for the first parcel size and the measures without a threshold."""
    table = results.table(name)
    return table[(table["parcel_voxels"] == results.settings.warps.parcel_voxels[0]) & table["measure"].isin(MEASURES)]


def add(page: Page, results: Results) -> None:
    """Add the findings."""
    findings, regions, design = shown_rows(results, "findings"), shown_rows(results, "regions"), results.design
    sizes = [f"{group} ({design.count_subjects(group)})" for group in design.compared if not design.predictor]
    page.findings.append(
        f"{counted(design.count_subjects(), 'subject')}{': ' if sizes else ''}{', '.join(sizes)}, in "
        f"{findings['parcels'].iloc[0]:,} parcels. {study.subject_sentence(results)} {study.design_sentence(design)} "
        f"Findings are at a false discovery rate of {results.settings.warps.alpha} within each measure; nothing "
        "corrects across the measures."
    )
    cautions = study.confounders(design)
    for contrast, rows in findings.groupby("contrast", sort=False):
        title = f"Slope on {contrast}" if design.predictor and contrast == design.predictor.name else contrast
        sentence = _of_contrast(rows.set_index("measure"), regions[regions["contrast"] == contrast])
        page.findings.append(f"{title}: {sentence}{cautions.get(str(contrast), '')}")


def _of_contrast(findings: pd.DataFrame, regions: pd.DataFrame) -> str:
    if not findings["tested"].any():
        return "not tested, since one of its cells has a single subject."
    found = [name for name in MEASURES if findings.loc[name, "found"]]
    if not found:
        return "no finding in any measure, which does not show that there is no effect."
    first, *others = found
    row, own = findings.loc[first], regions[regions["measure"] == first]
    sides = [
        f"{side} in {row[side]:,.0f}, most often in {', '.join(own[own[side] > 0].nlargest(2, side)['region'])}"
        for side in ("higher", "lower")
        if row[side]
    ]
    sentence = (
        f"{PARCEL_MEASURES[first].title} shows an effect in {counted(int(row.found), 'parcel')} ({row.found_fwe:,.0f} "
        f"under family-wise correction). It is {'; and '.join(sides)}.{_support(row, ' ', '.')}"
    )
    if others:
        counts = (
            f"{name} in {findings.loc[name, 'found']:,.0f}{_support(findings.loc[name], ' (', ')')}" for name in others
        )
        sentence += f" Other measures: {'; '.join(counts)}."
    return sentence


def _support(row: pd.Series, before: str, after: str) -> str:
    """For a degree, in how many of its parcels the mean, the spread or the reference degree has a finding too."""
    return "" if pd.isna(row.supported) else f"{before}{row.supported:,.0f} supported by a local measure{after}"
