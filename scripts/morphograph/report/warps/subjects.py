"""What the page says about single scans against the reference."""

import pandas as pd

from morphograph.errors import counted, listing
from morphograph.report.warps.tests import BrainTests
from morphograph.report.wording import in_words
from morphograph.stats.deviations import control_rows, outside_controls, scarce_categories, variables_of


def deviant_words(rows: pd.DataFrame, most: int = 3) -> str:
    """One sample's deviant regions."""
    return listing((f"{row.region} ({row.percent:+.0f}%, z = {row.z:.1f})" for row in rows.itertuples()), most)


def subjects_result(tests: BrainTests) -> str:
    """How many scans deviate, where and in which direction, and how much that rests on."""
    design, table = tests.results.design, tests.results.table("deviations")
    if table.empty:
        return "The reference has too few subjects to judge a single scan by."
    scans = table.groupby(["group", "sample"])["deviant"].max().groupby("group")
    counts = [f"{own.sum():,} of {len(own):,} {group} scans".replace("  ", " ") for group, own in scans]
    size = "" if design.predictor else f" ({counted(len(control_rows(design)), 'subject')})"
    allowed = [variable.name for variable in variables_of(design)]
    allowing = f", allowing for {in_words(allowed)}" if allowed else ""
    deviant = table[table["deviant"] == 1]
    sentences = [
        f"Against {tests.reference}{size}{allowing}, some region has a deviant volume in {in_words(counts)} "
        "(deviations.tsv, z_maps/).",
        _commonest(deviant),
        *weak_predictions(tests, deviant["sample"].unique().tolist()),
        f"About {tests.alpha:.0%} of scans deviate by chance. All share one reference, so their count is no test of "
        "an effect.",
    ]
    return " ".join(filter(None, sentences))


def _commonest(deviant: pd.DataFrame) -> str:
    if deviant.empty:
        return ""
    directed = deviant.assign(direction=(deviant["z"] > 0).map({True: "larger", False: "smaller"}))
    counts = directed.groupby(["region", "direction"]).size()
    (region, direction), most = counts.idxmax(), counts.max()
    if most > 1:
        return f"The commonest is {region}, {direction} than expected in {most:,} scans."
    row = next(directed.nsmallest(1, "p_fwe").itertuples())
    return f"The clearest is {row.region}, {row.direction} than expected in {row.sample}."


def weak_predictions(tests: BrainTests, samples: list[str]) -> list[str]:
    """Where what is expected of these deviant scans rests on few subjects, or on none like them."""
    design = tests.results.design
    rows = [design.samples.index(sample) for sample in samples]

    def scans(count: int) -> str:
        return samples[0] if len(samples) == 1 else f"{count:,} of the {len(samples):,} deviant scans"

    scarce = [
        f"For {scans(own.samples)}, with {own.variable} {own.level}, the prediction rests on only "
        f"{counted(own.controls, 'such subject')} of the reference. Each p allows for that, but if those are unusual, "
        "every scan that is judged by them seems so."
        for own in scarce_categories(design, rows)
    ]
    outside = [
        f"For {scans(count)}, {name} lies outside the reference's range, so the prediction assumes a straight line."
        for name, count in outside_controls(design, rows).items()
    ]
    return scarce + outside
