"""The steps from warps to their tests."""

from morphograph.plan.steps.step import (
    CLUSTERING,
    COMPARING,
    DESIGN,
    FIGURES,
    MEASURING,
    PAGE,
    QC,
    READING,
    REPORTING,
    Step,
)

_PARCELS, _PARCEL_WORK = "parcels/{voxels}", "work/parcels/{voxels}"

STEPS = {
    "parcellate": Step("warps", READING, {"labels": f"{_PARCELS}/labels.nii.gz", "table": f"{_PARCELS}/parcels.tsv"}),
    "profile_warps": Step(
        "warps", READING, {name: f"{_PARCEL_WORK}/{name}/{{batch}}.npz" for name in ("profiles", "records")}
    ),
    "check_subjects": Step("warps", READING, {"table": QC, "design": DESIGN}),
    "pool_controls": Step("warps", MEASURING, {"pool": f"{_PARCEL_WORK}/pool.npz"}),
    "measure_parcels": Step("warps", MEASURING, {"measured": f"{_PARCEL_WORK}/measures/{{measure}}/{{batch}}.npz"}),
    "test_parcels": Step(
        "warps",
        COMPARING,
        {
            "table": f"{_PARCELS}/tests/{{measure}}.tsv",
            "measured": f"{_PARCELS}/values/{{measure}}.npz",
            **{name: f"{_PARCELS}/maps/{{measure}}_{name}.nii.gz" for name in "tgq"},
        },
        f"{_PARCELS}/maps",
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
