"""The words that the pages use, defined."""

SHARED = {
    "Subject": "What counts as independent, and may give several samples. Those are averaged before any test.",
    "Estimate": "Group B minus group A, or a slope, in the feature's unit and adjusted for any covariates.",
    "95% interval": "Of one estimate on its own. It does not allow for its having been picked as the clearest.",
    "Corrected p": (
        "The column p_study: the chance that a study without any effect would show something as clear, anywhere in all "
        "that was searched. The verdict and the first screen use it."
    ),
    "q": "The false discovery rate among the tests of one feature set or measure. It finds more, and some are false.",
    "Balanced accuracy": "The mean over groups of the share of held-out samples that were named rightly.",
}
OF_GRAPHS = {
    "g": "An estimate in standard deviations between subjects (Hedges' g).",
    "Family": "Features that describe one aspect of shape, such as size or curvature.",
    "Sholl curve": "How many branches cross a sphere about the root, for each radius.",
    "MD": "Morphological distance: one figure for how far two groups' distributions of all features lie apart.",
    "ARI": "Adjusted Rand index: the agreement of clusters with the groups. 0 is chance, and 1 a perfect match.",
    "t-SNE": "A flat picture that keeps similar samples near each other. Its longer distances mean nothing.",
}
OF_WARPS = {
    "Jacobian": "How many times larger a piece of the subject is than the same piece of the template.",
    "Parcel": "A small, compact piece of one region.",
    "TFCE": (
        "Threshold-free cluster enhancement: a parcel's evidence grows with that of the parcels about it. It shows an "
        "effect in or near the parcel."
    ),
    "Degree": "A parcel's mean similarity to all other parcels of the same brain, by their log-Jacobians.",
    "Reference degree": "A parcel's mean similarity to parcels of other control subjects.",
    "z": "How far one subject lies from what the controls predict for it, as a normal deviate.",
}
