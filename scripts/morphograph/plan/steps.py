"""The steps of the workflow: each is one rule and one script. Paths are relative to a dataset's results folder."""

from string import Formatter
from typing import NamedTuple

# The stages that the console shows, in their order.
FETCHING, REGISTERING, READING, REDUCING, MEASURING = "Fetching", "Registering", "Reading", "Reducing", "Measuring"
COMPARING, CLUSTERING, CLASSIFYING, REPORTING = "Comparing", "Clustering", "Classifying", "Reporting"
STAGES = (FETCHING, REGISTERING, READING, REDUCING, MEASURING, COMPARING, CLUSTERING, CLASSIFYING, REPORTING)

REPORT, SUMMARY, QC, SOURCE, FIGURES = "report.html", "summary.txt", "qc.tsv", "source", "figures"
# What users do not open, and may delete.
WORK, LOGS = "work", "logs"
PROVENANCE = "provenance"
GATHERED_TABLES = (
    *("distances", "differences", "clustering", "embedding", "importances", "predictions", "svm_grid"),
    *("reduction", "branches"),
)
_DESIGN = "work/design.json"
_FEATURES, _SUBJECTS = "features/{level}/{feature_set}.tsv", "subjects/{level}/{feature_set}.tsv"
_MODEL = "work/classify/{level}/{feature_set}/{model}"
_PARCELS, _PARCEL_WORK = "parcels/{voxels}", "work/parcels/{voxels}"


class Step(NamedTuple):
    """`outputs` are the files that Snakemake knows of. A job may `claim` more, in the `folder` named here.

    What a `costly` step made is removed only after a run has succeeded without it, and a step that `reuses` its
    files finds them still there when it runs again.
    """

    track: str
    stage: str
    outputs: dict[str, str]
    folder: str | None = None
    costly: bool = False
    reuses: bool = False

    @property
    def wildcards(self) -> list[str]:
        """Their names, in the order in which they stand in paths."""
        return [name for _, name, _, _ in Formatter().parse(next(iter(self.outputs.values()))) if name]


def _per_set(table: str) -> str:
    return f"work/{table}/{{level}}/{{feature_set}}.tsv"


# Snakemake empties a folder that is an output, so it gets copies of the figures for its own report.
_PAGE = {"page": REPORT, "summary": SUMMARY, "figures": "work/figures"}

STEPS = {
    "fetch_samples": Step("sources", FETCHING, {"done": "work/fetched.txt"}, SOURCE, costly=True, reuses=True),
    "register_image": Step(
        "sources",
        REGISTERING,
        {"warp": "registered/{key}_1Warp.nii.gz", "affine": "registered/{key}_0GenericAffine.mat"},
        costly=True,
    ),
    "read_graphs": Step(
        "graphs", READING, {"graphs": "work/graphs/full/{batch}.npz", "records": "work/graphs/records/{batch}.npz"}
    ),
    "check_quality": Step("graphs", READING, {"table": QC, "design": _DESIGN}),
    "overlay_masks": Step("graphs", MEASURING, {"index": "work/overlays.json"}, "overlays"),
    "reduce_graphs": Step(
        "graphs", REDUCING, {"graphs": "work/graphs/reduced/{batch}.npz", "sizes": "work/reduction/{batch}.tsv"}
    ),
    "export_graphs": Step("graphs", REDUCING, {"done": "work/exported/{level}.txt"}, "graphs/{level}"),
    "measure_graphs": Step("graphs", MEASURING, {"features": "work/features/{store}/{feature_set}/{batch}.npz"}),
    "feature_table": Step("graphs", MEASURING, {"table": _FEATURES, "subjects": _SUBJECTS}),
    "list_branches": Step("graphs", MEASURING, {"table": "work/branches/{batch}.tsv"}),
    "sample_clouds": Step("graphs", MEASURING, {"clouds": "work/clouds/{level}.npz"}),
    "sample_spaces": Step("graphs", MEASURING, {"spaces": "work/spaces/{level}.npz"}),
    "read_table": Step(
        "cohort",
        READING,
        {"table": QC, "design": _DESIGN, "features": "features/full/table.tsv", "subjects": "subjects/full/table.tsv"},
    ),
    "compare_groups": Step(
        "cohort",
        COMPARING,
        {
            "distances": _per_set("distances"),
            "differences": _per_set("differences"),
            "correlations": "correlations/{level}/{feature_set}.tsv",
        },
    ),
    "gromov_wasserstein": Step("cohort", CLUSTERING, {"distances": "work/gromov_wasserstein/{level}/{part}.npz"}),
    "cluster": Step("cohort", CLUSTERING, {"clustering": _per_set("clustering"), "embedding": _per_set("embedding")}),
    "classify": Step(
        "cohort", CLASSIFYING, {name: f"{_MODEL}/{name}.tsv" for name in ("held_out", "importances", "unlabelled")}
    ),
    "train_network": Step(
        "cohort", CLASSIFYING, {name: f"{_MODEL}/{name}-{{part}}.tsv" for name in ("held_out", "unlabelled")}
    ),
    "search_paper_grid": Step("cohort", CLASSIFYING, {"svm_grid": _per_set("svm_grid")}),
    "score_classifiers": Step(
        "cohort", CLASSIFYING, {name: f"{name}.tsv" for name in ("classification", "per_class", "confusion")}
    ),
    "gather_table": Step("cohort", REPORTING, {"table": "{table}.tsv"}),
    "report_cohort": Step("cohort", REPORTING, _PAGE, FIGURES),
    "parcellate": Step("warps", READING, {"labels": f"{_PARCELS}/labels.nii.gz", "table": f"{_PARCELS}/parcels.tsv"}),
    "profile_warps": Step(
        "warps", READING, {name: f"{_PARCEL_WORK}/{name}/{{batch}}.npz" for name in ("profiles", "records")}
    ),
    "check_subjects": Step("warps", READING, {"table": QC, "design": _DESIGN}),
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
    "report_warps": Step("warps", REPORTING, _PAGE, FIGURES),
}


def name_pattern(step: str) -> str:
    """A job's name, such as `classify/full/extended/auto`, with its wildcards still open."""
    return "/".join([step, *(f"{{{name}}}" for name in STEPS[step].wildcards)])


def log_of(job_name: str) -> str:
    """The path of a job's log."""
    return f"{LOGS}/{job_name}.log"


def is_internal(path: str) -> bool:
    """Whether the file is one that nobody is meant to open or keep."""
    return path.startswith((f"{WORK}/", f"{LOGS}/"))
