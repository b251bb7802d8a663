"""The steps that analyse tables of features."""

from morphograph.plan.steps.step import (
    CHECKED,
    CLASSIFYING,
    CLUSTERING,
    COMPARING,
    FIGURES,
    MEASURING,
    PAGE,
    READING,
    REPORTING,
    Step,
)

GATHERED_TABLES = (
    *("distances", "clustering", "embedding", "importances", "predictions", "svm_grid"),
    *("families", "reduction", "branches"),
)
_MODEL = "work/classify/{level}/{feature_set}/{model}"
_NEW = "work/classify_new/{level}/{feature_set}/{model}"
_OF_A_FIT = ("held_out", "importances", "families")


def _per_set(table: str) -> str:
    return f"work/{table}/{{level}}/{{feature_set}}.tsv"


STEPS = {
    "read_table": Step(
        "cohort",
        READING,
        {**CHECKED, "features": "features/full/table.tsv", "subjects": "subjects/full/table.tsv"},
    ),
    "check_features": Step("cohort", MEASURING, {"passed": "work/features_checked"}),
    "compare_groups": Step(
        "cohort",
        COMPARING,
        {
            "distances": _per_set("distances"),
            "differences": _per_set("differences"),
            "threats": _per_set("threats"),
            "searches": "work/searches/{level}/{feature_set}.npz",
            "correlations": "correlations/{level}/{feature_set}.tsv",
        },
    ),
    "correct_cohort": Step(
        "cohort", COMPARING, {name: f"{name}.tsv" for name in ("differences", "threats", "verdict")}
    ),
    "gromov_wasserstein": Step("cohort", CLUSTERING, {"distances": "work/gromov_wasserstein/{level}/{part}.npz"}),
    "cluster": Step("cohort", CLUSTERING, {"clustering": _per_set("clustering"), "embedding": _per_set("embedding")}),
    "classify": Step("cohort", CLASSIFYING, {name: f"{_MODEL}/{name}.tsv" for name in (*_OF_A_FIT, "unlabelled")}),
    "match_cohorts": Step("cohort", CLASSIFYING, {"features": "work/usable_features.json"}),
    "classify_new": Step("cohort", CLASSIFYING, {name: f"{_NEW}/{name}.tsv" for name in (*_OF_A_FIT, "predictions")}),
    "train_network": Step(
        "cohort", CLASSIFYING, {name: f"{_MODEL}/{name}-{{part}}.tsv" for name in ("held_out", "unlabelled")}
    ),
    "search_paper_grid": Step("cohort", CLASSIFYING, {"svm_grid": _per_set("svm_grid")}),
    "score_classifiers": Step(
        "cohort",
        CLASSIFYING,
        {name: f"{name}.tsv" for name in ("classification", "per_class", "confusion", "held_out")},
    ),
    "gather_table": Step("cohort", REPORTING, {"table": "{table}.tsv"}),
    "report_cohort": Step("cohort", REPORTING, PAGE, FIGURES),
}
