"""The section with the maps of effects."""

import nibabel

from morphograph.config.parcel_measures import CHECK_MEASURES, PARCEL_MEASURES
from morphograph.io.tables import read_table
from morphograph.report.page import Page
from morphograph.report.results import Results
from morphograph.report.warps import figures
from morphograph.report.warps.findings import MEASURES

# Later contrasts are in the tables and the map files only.
MAX_DRAWN_CONTRASTS = 4


def add(page: Page, results: Results) -> None:
    """Add the section."""
    alpha = results.settings.warps.alpha
    page.section("Effects")
    page.text(
        "A contrast B - A is positive where B is higher, and a slope where the measure rises. For the mean "
        "log-Jacobian of a subject-to-template warp, negative means smaller there, and positive larger. A higher "
        "spread means more uneven deformation within a parcel. A lower degree means that a parcel is less like the "
        "rest of the subject's brain, whether it is too small or too large. One large lesion lowers degree everywhere, "
        "so trust a degree finding where a local measure supports it: the mean, the spread or the reference degree "
        "(similarity to controls). g is the effect in SDs between subjects, adjusted like q."
    )
    columns = {"contrast": "Contrast", "measure": "Measure", "parcel_voxels": "Parcel size", "tested": "Tested"}
    columns |= {"found": f"q < {alpha}", "higher": "Higher", "lower": "Lower", "found_fwe": "Family-wise"}
    page.table(
        results.table("findings"),
        columns | {f"supported_by_{name}": f"Also in {name}" for name in CHECK_MEASURES},
        "Parcels found by each measure (findings.tsv). A parcel that is constant, or wholly folded in a subject, is "
        "not tested.",
    )
    _maps(page, results, alpha)


def _maps(page: Page, results: Results, alpha: float) -> None:
    parcels = nibabel.Nifti1Image.from_filename(results.files["labels"])
    tables = {name: read_table(results.files["tests"][name]) for name in MEASURES}
    contrasts = list(results.table("findings")["contrast"].unique()[:MAX_DRAWN_CONTRASTS])
    views = {}
    for index, contrast in enumerate(contrasts):
        for name, table in tables.items():
            own = table[table["contrast"] == contrast].reset_index(drop=True)
            views[name if len(contrasts) == 1 else f"{name}, {contrast}"] = own
            if (own["q"] < alpha).any():
                page.figure(
                    f"map_{name}_{index + 1}" if index else f"map_{name}",
                    figures.brain_map(parcels, own, alpha),
                    f"{PARCEL_MEASURES[name].title}, {contrast}: g where q < {alpha}; z in mm.",
                )
    caption = (
        "Click a slice or move a slider. The subject's left is on the left; colours show effect size, significant "
        "or not, unless the box is ticked."
    )
    page.add("viewer", data=figures.viewer_data(parcels, views, alpha), caption=caption)
    first = dict(zip(MEASURES, views.values(), strict=False))
    page.figure(
        "volcanoes", figures.volcanoes(first, alpha), f"Every parcel, {contrasts[0]}; coloured where q < {alpha}."
    )
