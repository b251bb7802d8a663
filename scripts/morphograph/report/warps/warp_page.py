"""The page of a warp dataset. Maps show the first parcel size; tables and agreement cover all."""

from pathlib import Path
from typing import Any

import nibabel
import pandas as pd

from morphograph.config.catalogue import CHECK_MEASURES, EDGE_METRICS
from morphograph.config.schema import Settings
from morphograph.errors import listing
from morphograph.io.tables import read_table
from morphograph.plan.jobs import cost
from morphograph.report.methods import warp_methods
from morphograph.report.page import Page
from morphograph.report.warps import brain_figures

DENSE = ("mean", "spread", *EDGE_METRICS, "reference")
NAMES = {"mean": "Mean log-Jacobian", "spread": "Spread within parcels", "reference": "Reference degree"}
NAMES |= {"wasserstein": "Wasserstein degree", "kl": "KL degree", "median_iqr": "Median-IQR degree"}


def warp_page(
    page: Page,
    files: dict[str, Any],
    settings: Settings,
    versions: dict[str, str],
    seed: int,
    logs: dict[str, list[str]],
) -> None:
    size, alpha = settings["parcel_voxels"][0], settings["alpha"]
    paths = {Path(path).stem: path for path in files["tests"] if Path(path).parents[1].name == str(size)}
    tests = {name: read_table(paths[name]) for name in DENSE}
    qc, findings, regions = (read_table(files[name]) for name in ("qc", "findings", "regions"))
    kept = qc[qc["status"] == "ok"]
    sizes = kept.groupby("group")[settings["subject"] or "sample"].nunique()
    regions = regions[(regions["parcel_voxels"] == size) & (regions["found"] > 0) & regions["measure"].isin(DENSE)]
    _findings(page, findings[findings["parcel_voxels"] == size].set_index("measure"), regions, sizes, settings)
    page.section("Quality control")
    page.exclusions(qc)
    if outliers := kept.loc[kept["outlier"] == 1, "sample"].tolist():
        page.notices.append(f"Far from the other subjects, and kept: {listing(outliers)}. Check their registration.")
    page.figure(
        "subjects",
        brain_figures.subjects(kept, settings["groups"]),
        "Each subject's distance from the cohort, and its folded voxels, which are left out of profiles (qc.tsv).",
    )
    _effects(page, nibabel.Nifti1Image.from_filename(files["labels"][0]), tests, findings, settings)
    if len(regions):
        _places(page, files, regions, size, alpha)
    _robustness(page, read_table(files["agreement"]))
    if "communities" in files:
        page.section("Communities")
        maps = [path for folder in files["communities"] for path in sorted(Path(folder).glob("*.nii.gz"))]
        rows = [
            {"map": "/".join(path.parts[-4:]), "count": int(nibabel.Nifti1Image.from_filename(path).get_fdata().max())}
            for path in maps
        ]
        page.table(
            pd.DataFrame(rows),
            {"map": "Label map", "count": "Communities"},
            "From each group's mean profiles, numbered from the most shrunken to the most expanded.",
        )
    _runtime(page, logs)
    page.section("Methods")
    parcels = dict(zip(findings["parcel_voxels"], findings["parcels"], strict=True))
    page.text(warp_methods(settings, sizes, parcels, versions, seed))


def _findings(page: Page, findings: pd.DataFrame, regions: pd.DataFrame, sizes: pd.Series, settings: Settings) -> None:
    reference, patients = settings["groups"]
    adjusted = f", adjusting for {', '.join(settings['covariates'])}" if settings["covariates"] else ""
    page.findings.append(
        f"{patients} ({sizes[patients]} subjects) was compared with {reference} ({sizes[reference]}) in "
        f"{findings['parcels'].iloc[0]:,} parcels{adjusted}, at a false discovery rate of {settings['alpha']} for "
        "each measure."
    )
    for name in DENSE:
        row, own = findings.loc[name], regions[regions["measure"] == name]
        if row.found:
            sides = [
                f"{side} in {row[side]:,.0f}, most strongly in "
                f"{', '.join(own[own[side] > 0].sort_values('mean_g', ascending=side == 'lower')['region'][:2])}"
                for side in ("higher", "lower")
                if row[side]
            ]
            support = (
                ""
                if name in CHECK_MEASURES
                else f" The mean, spread or reference degree supports {row.supported:,.0f}."
            )
            page.findings.append(
                f"{NAMES[name]} differs in {row.found:,.0f} parcel{'s' * int(row.found > 1)} ({row.found_fwe:,.0f} "
                f"under family-wise correction). In {patients} it is {'; and '.join(sides)}.{support}"
            )
    if empty := [name for name in DENSE if not findings.loc[name, "found"]]:
        which = "any measure" if len(empty) == len(DENSE) else ", ".join(empty)
        page.findings.append(f"No finding at this rate in {which}. That does not show that the groups are alike.")


def _effects(
    page: Page, parcels: nibabel.Nifti1Image, tests: dict[str, pd.DataFrame], findings: pd.DataFrame, settings: Settings
) -> None:
    (reference, patients), alpha = settings["groups"], settings["alpha"]
    page.section("Effects")
    page.text(
        f"A positive effect means higher in {patients} than in {reference}. For the mean log-Jacobian of a "
        f"subject-to-template warp, negative means that {patients} subjects are smaller there, and positive that "
        "they are larger. A higher spread means more uneven deformation within a parcel. A lower degree means that "
        "a parcel is less like the rest of the subject's brain, whether it is too small or too large. One large "
        "lesion lowers degree everywhere, so trust a degree finding where the mean, the spread or the reference "
        "degree (similarity to controls) supports it."
    )
    columns = {
        "measure": "Measure",
        "parcel_voxels": "Parcel size",
        "tested": "Tested",
        "found": f"q < {alpha}",
        "higher": "Higher",
        "lower": "Lower",
        "found_fwe": "Family-wise",
    }
    columns |= {f"supported_by_{name}": f"Also in {name}" for name in CHECK_MEASURES}
    page.table(
        findings,
        columns,
        "Parcels found by each measure (findings.tsv). A parcel that is constant, or wholly folded in a subject, is "
        "not tested.",
    )
    for name, table in tests.items():
        if (table["q"] < alpha).any():
            page.figure(
                f"map_{name}",
                brain_figures.brain_map(parcels, table, alpha),
                f"{NAMES[name]}: Hedges' g where q < {alpha}; z in mm.",
            )
    caption = (
        "Click a slice or move a slider. The subject's left is on the left; colours show effect size, significant "
        "or not, unless the box is ticked."
    )
    page.add("viewer", data=brain_figures.viewer_data(parcels, tests, alpha), caption=caption)
    page.figure("volcanoes", brain_figures.volcanoes(tests, alpha), f"Every parcel; coloured where q < {alpha}.")


def _places(page: Page, files: dict[str, Any], regions: pd.DataFrame, size: int, alpha: float) -> None:
    page.section("Parcels and regions")
    top, compartments = (read_table(files[name]) for name in ("top_parcels", "compartments"))
    top, compartments = (
        table[(table["parcel_voxels"] == size) & table["measure"].isin(DENSE)] for table in (top, compartments)
    )
    columns = {
        "measure": "Measure",
        "parcel": "Parcel",
        "region": "Region",
        "x": "x",
        "y": "y",
        "z": "z",
        "t": "t",
        "hedges_g": "g",
        "q": "q",
        "p_fwe": "Family-wise p",
        "supported_by": "Supported by",
    }
    page.table(
        top[top["q"] < alpha].groupby("measure").head(5).astype({"parcel": str}),
        columns,
        "The strongest findings of each measure, with positions in mm (top_parcels.tsv).",
    )
    counts = {
        "compartment": "Compartment",
        "parcels": "Parcels",
        "higher": "Higher",
        "lower": "Lower",
        "mean_g": "Mean g",
    }
    leading = regions.sort_values(["measure", "found"], ascending=[True, False]).groupby("measure").head(5)
    page.table(
        leading, {"measure": "Measure", "region": "Region", **counts}, "The regions with most findings (regions.tsv)."
    )
    page.table(
        compartments[compartments["found"] > 0],
        {"measure": "Measure", **counts},
        "Compartments with findings (compartments.tsv).",
    )


def _robustness(page: Page, agreement: pd.DataFrame) -> None:
    page.section("Robustness")
    figure = brain_figures.agreement_map(agreement, "spearman", "Spearman correlation of g")
    page.figure(
        "agreement_effects",
        figure,
        "Agreement of the effect maps between measures, and any thresholds, parcel sizes and datasets (agreement.tsv).",
    )
    if agreement["dice"].notna().any():
        page.figure(
            "agreement_findings",
            brain_figures.agreement_map(agreement, "dice", "Dice overlap"),
            "Overlap of the findings; grey where neither analysis has any.",
        )


def _runtime(page: Page, logs: dict[str, list[str]]) -> None:
    page.section("Runtime")
    rows = [(stage, *spent) for stage, paths in logs.items() for path in paths if (spent := cost(path))]
    table = pd.DataFrame(rows, columns=["stage", "seconds", "peak"]).groupby("stage", sort=False)
    summary = table.agg(jobs=("peak", "size"), seconds=("seconds", "sum"), peak=("peak", "max")).reset_index()
    page.table(
        summary,
        {"stage": "Stage", "jobs": "Jobs", "seconds": "CPU seconds", "peak": "Peak memory (MB)"},
        "From the jobs' logs, start-up included.",
    )
