"""The steps that make a cohort's files."""

from morphograph.plan.steps.step import FETCHING, REGISTERING, SOURCE, Step

STEPS = {
    "fetch_samples": Step("sources", FETCHING, {"done": "work/fetched.txt"}, SOURCE, costly=True, reuses=True),
    "register_image": Step(
        "sources",
        REGISTERING,
        {"warp": "registered/{key}_1Warp.nii.gz", "affine": "registered/{key}_0GenericAffine.mat"},
        costly=True,
    ),
}
