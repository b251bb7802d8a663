"""A paragraph for a paper's methods section, with the settings and versions that were used."""

from dataclasses import asdict

from morphograph.errors import counted
from morphograph.report import classification
from morphograph.report.study import exclusion_sentence, model_sentences, software_sentence
from morphograph.report.warps.tests import BrainTests
from morphograph.report.wording import in_words, sentence_case

_TRANSFORMS = {"exp": "exp(-d)", "inverse": "1 / (1 + d)"}
_THRESHOLDS = {
    "top_percent": "the strongest {}% of edges",
    "min_weight": "edges of a weight of at least {}",
    "nearest": "each parcel's {} strongest edges",
}


def methods_paragraph(tests: BrainTests) -> str:
    """From the warps to the tests."""
    results = tests.results
    warps, design, findings = results.settings.warps, results.design, results.table("findings")
    source = "Ready-made Jacobian maps, as logarithms,"
    if warps.jacobians.input == "warp":
        source = f"Log-Jacobian determinants of ANTs warps ({warps.jacobians.jacobian.replace('_', ' ')} form)"
    groups = " and ".join(f"{design.count_subjects(group)} '{group}'" for group in design.compared)
    counts = dict(zip(findings["parcel_voxels"], findings["parcels"], strict=True))
    parcels = " and ".join(f"{count:,} parcels of about {size} voxels" for size, count in counts.items())
    weights = {name: " and by ".join(_TRANSFORMS[how] for how in own) for name, own in asdict(warps.similarity).items()}
    thresholds = "; ".join(
        _THRESHOLDS[name].format(in_words([f"{value:g}" for value in values]))
        for name, values in asdict(warps.thresholds).items()
        if values
    )
    sentences = [
        f"{source} were taken for {counted(design.count_subjects(), 'subject')}{f' ({groups})' if groups else ''}, "
        f"{'including' if warps.jacobians.include_affine else 'without'} the affine part, leaving out folded voxels.",
        exclusion_sentence(results),
        f"Anatomical labels were cut into {parcels}, leaving out scraps of under half that size.",
        f"For each subject, a dense graph of parcels was weighted by {weights['wasserstein']} of the Wasserstein "
        f"distance between 15 quantiles, by {weights['kl']} of the symmetrised Gaussian Kullback-Leibler divergence, "
        f"and by {weights['median_iqr']} of the difference of medians over the mean interquartile range; a parcel's "
        "degree is its mean weight to all others.",
        "Degree was also taken within each compartment." if warps.within_compartments else "",
        f"Thresholded graphs ({thresholds}) served as a sensitivity analysis." if thresholds else "",
        "The measures were these degrees, each parcel's mean and log standard deviation, and its mean similarity to a "
        f"pool of parcels from {tests.reference}{'' if design.predictor else ', without its own subject'}.",
        *_testing(tests),
        f"Each scan was compared with {tests.reference} by a prediction interval that allows for any covariates, "
        "leaving out its own subject.",
        *classification.methods_sentences(results),
        software_sentence(results),
    ]
    return " ".join(filter(None, sentences))


def _testing(tests: BrainTests) -> list[str]:
    if not tests.tested:
        return []
    is_relabelled = tests.regions["relabellings"].any()
    clusters = (
        "Touching parcels were also tested by TFCE (extent to the power 0.5, height to the power 2, steps of 0.1)."
    )
    areas = tests.volumes.loc[tests.volumes["primary"] == 1, "region"].unique().tolist()
    named = f"{in_words(areas)} {'was' if len(areas) == 1 else 'were'} named in advance." if areas else ""
    return [
        "Regions, their two sides together, compartments and all labels were tested on the log of their volume and on "
        "the means of the other measures.",
        model_sentences(tests.results, "each measure of each parcel and region", tests.regions),
        clusters if is_relabelled else "",
        "One family-wise p over all measures, scales and contrasts came from "
        f"{'the same relabellings' if is_relabelled else 'weighted Bonferroni correction'}, with as much weight on "
        f"volume as on the other measures together, and was judged at {tests.alpha}.",
        sentence_case(named),
    ]
