"""The steps from traces, masks and networks to tables of features."""

from morphograph.plan.steps.step import CHECKED, COMPARING, MEASURING, READING, REDUCING, Step

_FEATURES, _SUBJECTS = "features/{level}/{feature_set}.tsv", "subjects/{level}/{feature_set}.tsv"

STEPS = {
    "read_graphs": Step(
        "graphs", READING, {"graphs": "work/graphs/full/{batch}.npz", "records": "work/graphs/records/{batch}.npz"}
    ),
    "check_quality": Step("graphs", READING, CHECKED),
    "overlay_masks": Step("graphs", MEASURING, {"index": "work/overlays.json"}, "overlays"),
    "reduce_graphs": Step(
        "graphs", REDUCING, {"graphs": "work/graphs/reduced/{batch}.npz", "sizes": "work/reduction/{batch}.tsv"}
    ),
    "export_graphs": Step("graphs", REDUCING, {"done": "work/exported/{level}.txt"}, "graphs/{level}"),
    "measure_graphs": Step("graphs", MEASURING, {"features": "work/features/{store}/{feature_set}/{batch}.npz"}),
    "measure_masks": Step("graphs", MEASURING, {"features": "work/features/masks/{feature_set}/{batch}.npz"}),
    "survey_graphs": Step(
        "graphs", MEASURING, {"table": "sholl.tsv", "curves": "work/sholl.npz", "whole_cells": "whole_cells.json"}
    ),
    "compare_curves": Step(
        "graphs",
        COMPARING,
        {name: f"{name}.tsv" for name in ("sholl_tests", "sholl_differences", "sholl_subjects")}
        | {"searches": "work/sholl_searches.npz"},
    ),
    "feature_table": Step("graphs", MEASURING, {"table": _FEATURES, "subjects": _SUBJECTS}),
    "list_branches": Step("graphs", MEASURING, {"table": "work/branches/{batch}.tsv"}),
    "sample_clouds": Step("graphs", MEASURING, {"clouds": "work/clouds/{level}.npz"}),
    "sample_spaces": Step("graphs", MEASURING, {"spaces": "work/spaces/{level}.npz"}),
}
