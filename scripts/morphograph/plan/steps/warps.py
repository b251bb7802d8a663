"""The steps from warps to their tests."""

from morphograph.io.files import file_name
from morphograph.plan.steps.step import (
    CHECKED,
    CLUSTERING,
    COMPARING,
    FIGURES,
    MEASURING,
    PAGE,
    READING,
    REPORTING,
    Step,
)

_PARCELS, _PARCEL_WORK = "parcels/{voxels}", "work/parcels/{voxels}"

STEPS = {
    "parcellate": Step(
        "warps",
        READING,
        {
            "labels": f"{_PARCELS}/labels.nii.gz",
            "table": f"{_PARCELS}/parcels.tsv",
            "regions": f"{_PARCELS}/regions.nii.gz",
            "coverage": f"{_PARCELS}/coverage.tsv",
            "anatomy": f"{_PARCEL_WORK}/anatomy.nii.gz",
        },
    ),
    "profile_warps": Step(
        "warps", READING, {name: f"{_PARCEL_WORK}/{name}/{{batch}}.npz" for name in ("profiles", "volumes", "records")}
    ),
    "check_subjects": Step("warps", READING, {**CHECKED, "volumes": "volumes.tsv"}),
    "pool_controls": Step("warps", MEASURING, {"pool": f"{_PARCEL_WORK}/pool.npz"}),
    "measure_parcels": Step("warps", MEASURING, {"measured": f"{_PARCEL_WORK}/measures/{{measure}}/{{batch}}.npz"}),
    "test_parcels": Step(
        "warps",
        COMPARING,
        {
            "table": f"{_PARCEL_WORK}/tests/{{measure}}.tsv",
            "regions": f"{_PARCEL_WORK}/region_tests/{{measure}}.tsv",
            "searches": f"{_PARCEL_WORK}/searches/{{measure}}.npz",
            "measured": f"{_PARCELS}/values/{{measure}}.npz",
        },
        f"{_PARCELS}/maps",
    ),
    "correct_study": Step(
        "warps", COMPARING, {name: f"{name}.tsv" for name in ("region_tests", "clusters", "threats")}, "parcels"
    ),
    "compare_subjects": Step("warps", COMPARING, {"deviations": "deviations.tsv"}, "z_maps"),
    "export_sparse_graphs": Step(
        "warps", MEASURING, {"done": f"{_PARCEL_WORK}/graphs/{{batch}}.txt"}, f"{_PARCELS}/graphs"
    ),
    "summarise_parcels": Step(
        "warps",
        COMPARING,
        {name: f"{name}.tsv" for name in ("findings", "top_parcels", "regions", "compartments", "agreement")},
    ),
    "find_communities": Step(
        "warps", CLUSTERING, {"index": f"{_PARCEL_WORK}/communities.tsv"}, f"{_PARCELS}/communities"
    ),
    "report_warps": Step("warps", REPORTING, PAGE, FIGURES),
}


def parcel_tests(voxels: int, measure: str) -> str:
    """A finished table of parcel tests, as `correct_study` writes it."""
    return f"{_PARCELS.format(voxels=voxels)}/tests/{measure}.tsv"


def z_map(sample: str) -> str:
    """One sample's map against the controls."""
    return f"z_maps/{file_name(sample)}_z.nii.gz"
