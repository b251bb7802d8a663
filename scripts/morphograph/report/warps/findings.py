"""The first screen of a warp dataset: the design, the verdict and the leading effects."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from morphograph.config.parcel_measures import EDGE_METRICS, VOLUME
from morphograph.errors import counted
from morphograph.plan.parcels import recipes_of
from morphograph.report import study
from morphograph.report.page import Finding, Link, Page, to_feature
from morphograph.report.warps.subjects import deviant_words, weak_predictions
from morphograph.report.warps.tests import BrainTests, measure_title
from morphograph.report.wording import (
    Comparison,
    among_named,
    figure_text,
    in_words,
    interval,
    p_digits,
    p_text,
    sentence_case,
    verdict,
)
from morphograph.study.areas import BOTH_SIDES, REGION, WHOLE

# The first screen has room for about so many regions, and for so many contrasts and single patients.
MAX_REGIONS, MAX_CONTRASTS, MAX_CASES = 3, 3, 3
MAX_NAMED = 6
ONLY_REGIONS = "Only regional volumes were checked against it: it may also account for findings in parcels and degrees."


def add(page: Page, tests: BrainTests) -> None:
    """Fill the first screen."""
    page.design, page.verdict = _design(tests), _verdict(tests)
    cautions = study.confounders(tests.results.design)
    clearest = sorted(tests.tested, key=lambda own: tests.smallest_p[own.name])[:MAX_CONTRASTS]
    shown = [own for own in tests.tested if own in clearest]
    with_findings = sum(tests.smallest_p[own.name] < tests.alpha for own in shown)
    for comparison in shown:
        found = list(_of_contrast(tests, comparison, max(MAX_REGIONS // max(with_findings, 1), 1)))
        if found and comparison.name in cautions:
            found[0] = found[0]._replace(cautions=[cautions.pop(comparison.name), *found[0].cautions])
        page.findings += found
    page.notices += [*cautions.values(), *_threat(tests)]
    page.findings += [_hypothesis(tests, own) for own in clearest if not own.modifier and not own.predictor][:1]
    page.findings += [_single_case(tests, sample) for sample in tests.single_cases[:MAX_CASES]]


def _threat(tests: BrainTests) -> list[str]:
    """The gravest column that could account for what was found."""
    threats = tests.results.table("threats")
    is_found = (tests.smallest_p < tests.alpha).any()
    grave = threats[(threats["goes_with"] != "") | (threats["n_findings"] > 0)]
    return [f"{threat} {ONLY_REGIONS}" for threat in grave["threat"].head(1)] if is_found else []


def _design(tests: BrainTests) -> str:
    design = tests.results.design
    sizes = [f"{group} ({design.count_subjects(group)})" for group in design.compared if not design.predictor]
    subjects = f"{counted(design.count_subjects(), 'subject')}{': ' if sizes else ''}{', '.join(sizes)}."
    head = "" if tests.settings.jacobians.include_affine else "Volumes are relative to head size (without the affine)."
    return " ".join(
        filter(None, [subjects, study.subject_sentence(tests.results), study.design_sentence(design), head])
    )


def _verdict(tests: BrainTests) -> str:
    if tests.tested:
        findings = tests.results.table("findings")
        parcels = findings.drop_duplicates("parcel_voxels")["parcels"].sum()
        searched = (
            f"{findings['measure'].nunique()} measures of {parcels:,} parcels, their clusters and "
            f"{tests.regions.dropna(subset='p')['region'].nunique()} regions"
        )
        answer = verdict(tests.smallest_p, tests.comparisons, searched, tests.alpha)
        return answer + among_named(tests.volumes, tests.alpha)
    deviations = tests.results.table("deviations")
    own = deviations[deviations["sample"].isin(tests.single_cases)]
    if own.empty:
        return "Nothing could be tested: the subjects are too few for this model."
    p = min(own["p_fwe"].min() * own["sample"].nunique(), 1)
    answer = "Some regions deviate" if p < tests.alpha else "No region was shown to deviate"
    searched = f"{own['region'].nunique()} regions of {counted(own['sample'].nunique(), 'scan')}"
    evidence = f"{p_text(p)}, corrected for {searched}"
    return f"Too few patients for a test of groups. {answer} from {tests.reference} ({evidence})."


def leading_regions(tests: BrainTests, contrast: str, count: int) -> pd.DataFrame:
    """The clearest areas that share no region: those named in advance, and then those that were found."""
    rows = tests.volumes[tests.volumes["contrast"] == contrast].dropna(subset="t")
    rows = rows.assign(height=rows["t"].abs()).sort_values(["primary", "height"], ascending=False, kind="stable")
    taken: set[int] = set()
    chosen = []
    for row in rows[(rows["primary"] == 1) | (rows["p_study"] < tests.alpha)].itertuples():
        if taken.isdisjoint(tests.members[row.region]):
            index = _with_other_side(tests, rows, row)
            taken |= tests.members[rows.loc[index, "region"]]
            chosen.append(index)
    leading = rows.loc[chosen]
    return pd.concat([leading[leading["primary"] == 1].head(MAX_REGIONS), leading[leading["primary"] == 0].head(count)])


def _with_other_side(tests: BrainTests, rows: pd.DataFrame, row: Any) -> int:
    """Both sides together where they agree: naming the clearer one alone would suggest an asymmetry."""
    agrees = rows[(rows["t"] * row.t > 0) & (rows["p"] < tests.alpha) & (rows["primary"] == row.primary)]
    agreeing = {
        region for own in agrees[agrees["scale"] == REGION].itertuples() for region in tests.members[own.region]
    }
    for pair in agrees[(agrees["scale"] == BOTH_SIDES) & (agrees["p_study"] < tests.alpha)].itertuples():
        if tests.members[row.region] < tests.members[pair.region] <= agreeing:
            return pair.Index
    return row.Index


def _of_contrast(tests: BrainTests, comparison: Comparison, regions: int) -> Iterator[Finding]:
    leading = leading_regions(tests, comparison.name, regions)
    yield from (_region(tests, row, comparison) for row in leading[leading["primary"] == 1].itertuples())
    named = tests.volumes[(tests.volumes["contrast"] == comparison.name) & (tests.volumes["primary"] == 1)]
    if len(others := named.drop(leading.index, errors="ignore").dropna(subset="t")):
        yield _also_named(others.sort_values(["p_study", "p"], kind="stable"), comparison)
    yield from (_region(tests, row, comparison) for row in leading[leading["primary"] == 0].itertuples())
    if local := _place(tests, comparison) or _other_measures(tests, comparison):
        yield local


def _also_named(rows: pd.DataFrame, comparison: Comparison) -> Finding:
    """In brief, the named areas that overlap the leading ones or found no room among them."""
    shown = list(rows.head(MAX_NAMED).itertuples())
    areas = [
        f"{row.region} ({_percent(row, comparison, '')[1]}; {p_text(row.p_study)}, and {p_digits(row.p_fwe)} among "
        "the named regions alone)"
        for row in shown
    ]
    if len(rows) > len(shown):
        areas.append(f"{len(rows) - len(shown):,} more under Regions")
    cautions = [f"{row.region}: {row.threat}" for row in shown if row.threat][:1]
    return Finding(f"Also named in advance, {comparison.title}: {in_words(areas)}.", cautions, to_feature(shown[0]))


def _percent(row: Any, comparison: Comparison, quantity: str) -> tuple[str, str]:
    """The change in words, and its interval."""
    direction = ("smaller", "larger") if not comparison.modifier else ("lower", "higher")
    words = comparison.says(quantity, f"{figure_text(abs(row.percent))}%", direction[row.percent > 0])
    return words, f"change {figure_text(row.percent)}%, {interval(row.percent_low, row.percent_high, '%')}"


def _region(tests: BrainTests, row: Any, comparison: Comparison) -> Finding:
    words, change = _percent(row, comparison, f"the volume of {row.region}")
    if min(row.p_study, row.p_fwe) >= tests.alpha:
        words = f"no effect was shown in the volume of {row.region}, {comparison.title}"
    if not comparison.predictor and not comparison.modifier:
        adjusted = " before adjustment" if tests.results.design.covariates else ""
        b, a = (figure_text(np.exp(mean)) for mean in (row.mean_patients, row.mean_a))
        words += f": geometric means {b} against {a} mm³{adjusted}"
    text = f"{words} ({change}; {comparison.subjects(row, 'subjects')}; {p_text(row.p_study)})."
    if row.primary:
        is_shown_alone = row.p_fwe < tests.alpha <= row.p_study
        text = (
            f"{'Counting only what was named' if is_shown_alone else 'Named'} in advance: {text} Among the "
            f"named regions alone {p_text(row.p_fwe)}."
        )
    rows = tests.volumes[
        (tests.volumes["contrast"] == row.contrast) & tests.volumes["scale"].isin([REGION, BOTH_SIDES])
    ]
    within = rows[(rows["p_study"] < tests.alpha) & (rows["t"] * row.t > 0)]
    within = within[[tests.members[name] < tests.members[row.region] for name in within["region"]]]
    if row.scale not in (REGION, BOTH_SIDES) and len(within):
        text += f" It is clearest in {within.loc[within['t'].abs().idxmax(), 'region']}."
    return Finding(sentence_case(text), [row.threat] if row.threat else [], to_feature(row))


def _most_often(found: pd.DataFrame) -> str:
    return in_words(found["region"].value_counts().index[:2].tolist())


def _sides(found: pd.DataFrame, lower: str, higher: str) -> str:
    sides = {lower: found[found["t"] < 0], higher: found[found["t"] > 0]}
    return "; ".join(
        f"{word} in or near {counted(len(rows), 'parcel')}, most often in {_most_often(rows)}"
        for word, rows in sides.items()
        if len(rows)
    )


def _place(tests: BrainTests, comparison: Comparison) -> Finding | None:
    """Where parcels differ in volume, and the effect at the peak."""
    parcels = tests.parcels(VOLUME, comparison.name)
    found = parcels[parcels["p_study"] < tests.alpha]
    if found.empty:
        return None
    peak = next(found.loc[[found["t"].abs().idxmax()]].itertuples())
    words = ("smaller", "larger") if not comparison.modifier else ("lower", "higher")
    position = ", ".join(f"{value:g}" for value in (peak.x, peak.y, peak.z))
    text = (
        f"Locally ({comparison.title}), {'the effect on ' if comparison.modifier else ''}volume is "
        f"{_sides(found, *words)}. The peak is at ({position}) mm in {peak.region} "
        f"({_percent(peak, comparison, '')[1]}; {p_text(peak.p_study)})."
    )
    return Finding(text, link=place_link(tests, VOLUME, peak))


def place_link(tests: BrainTests, measure: str, row: Any) -> Link:
    """To a parcel in the viewer."""
    return Link("place", {"view": tests.view_name(measure, row.contrast), "position": [row.x, row.y, row.z]})


def _other_measures(tests: BrainTests, comparison: Comparison) -> Finding | None:
    """The clearest finding beyond the parcels' volumes, for a verdict that rests on it."""
    findings, regions = tests.results.table("findings"), tests.regions[tests.regions["measure"] != VOLUME]
    rows = pd.concat([findings.assign(region=""), regions], ignore_index=True)
    rows = rows[(rows["contrast"] == comparison.name) & (rows["p_study"] < tests.alpha)]
    if rows.empty:
        return None
    best = next(rows.nsmallest(1, "p_study").itertuples())
    if best.region:
        where, row = f"in {best.region}", best
    else:
        top = (
            tests.results.table("top_parcels")
            .set_index(["parcel_voxels", "measure", "contrast"])
            .sort_index(kind="stable")
        )
        row = next(top.loc[[(best.parcel_voxels, best.measure, best.contrast)]].itertuples())
        where = f"in {counted(int(best.found_study), 'parcel')}, at the peak in {row.region}"
    words = comparison.says(measure_title(best.measure), "", "higher" if row.estimate > 0 else "lower")
    figures = f"difference {figure_text(row.estimate)}, {interval(row.ci_low, row.ci_high)}; {p_text(row.p_study)}"
    return Finding(f"{sentence_case(words)} {where} ({figures}).")


def _hypothesis(tests: BrainTests, comparison: Comparison) -> Finding:
    """The parcel paper expects lower degree in patients. Thresholded degrees are left to the tables."""
    recipes = recipes_of(tests.settings).items()
    degrees = [name for name, own in recipes if own.measure in EDGE_METRICS and not own.is_thresholded]
    rows = tests.regions[(tests.regions["contrast"] == comparison.name) & tests.regions["measure"].isin(degrees)]
    is_whole = rows["scale"] == WHOLE
    rows = rows[is_whole] if is_whole.any() else rows
    by_answer: dict[str, list[str]] = {}
    for row in rows.dropna(subset="t").itertuples():
        answer = ("lower" if row.t < 0 else "higher") if row.p_study < tests.alpha else "not shown to differ"
        name = measure_title(row.measure).removesuffix(" degree")
        by_answer.setdefault(answer, []).append(
            f"{name} ({100 * row.estimate / row.mean_a:+.2g}%, {p_text(row.p_study)})"
        )
    parcels = pd.concat([tests.parcels(name, comparison.name) for name in degrees])
    found = parcels[parcels["p_study"] < tests.alpha]
    lower, higher = (found.loc[side, "parcel"].nunique() for side in (found["t"] < 0, found["t"] > 0))
    overall = "; ".join(f"{answer} for {in_words(names)}" for answer, names in by_answer.items())
    locally = (
        f"It is lower in {counted(lower, 'parcel')} and higher in {higher:,}."
        if len(found)
        else "No parcel stands out."
    )
    return Finding(
        f"Is degree lower in {comparison.b} than in {comparison.a}? Over all parcels it is {overall}. {locally}"
    )


def _single_case(tests: BrainTests, sample: str) -> Finding:
    rows = tests.results.table("deviations").query("sample == @sample")
    if rows.empty:
        return Finding(f"{sample} could not be compared: the reference is too small, or lacks its covariates.")
    deviant = rows[rows["deviant"] == 1]
    if len(deviant):
        text = f"{sample} deviates from {tests.reference} in {deviant_words(deviant)}."
    else:
        text = f"{sample} has no deviant region. Its most unusual is {deviant_words(rows.head(1))}."
    if len(named := rows[rows["primary"] == 1]):
        least = p_text(named["p_fwe"].min())
        text += f" Named in advance, with the least corrected {least}: {deviant_words(named, MAX_NAMED)}."
    cautions = weak_predictions(tests, [sample]) if len(deviant) else []
    return Finding(text, cautions, Link("place", {"view": f"z of {sample}"}))
