"""A paragraph for a paper's methods section, with the settings and versions that were used."""

from dataclasses import asdict

from morphograph.io.tables import read_table
from morphograph.report.results import Results
from morphograph.report.study import model_sentences, software_sentence

_TRANSFORMS = {"exp": "exp(-d)", "inverse": "1 / (1 + d)"}


def methods_paragraph(results: Results) -> str:
    """From the warps to the tests."""
    warps, design, findings = results.settings.warps, results.design, results.table("findings")
    source = "Ready-made Jacobian maps, as logarithms,"
    if warps.jacobians.input == "warp":
        source = f"Log-Jacobian determinants of ANTs warps ({warps.jacobians.jacobian.replace('_', ' ')} form)"
    groups = " and ".join(f"{design.count_subjects(group)} '{group}'" for group in design.compared)
    counts = dict(zip(findings["parcel_voxels"], findings["parcels"], strict=True))
    parcels = " and ".join(f"{count:,} parcels of about {size} voxels" for size, count in counts.items())
    weights = {name: _TRANSFORMS[how] for name, how in asdict(warps.similarity).items()}
    thresholds = ", ".join(f"{name} = {list(values)}" for name, values in asdict(warps.thresholds).items() if values)
    sentences = [
        f"{source} were taken for {groups or design.count_subjects()} subjects, "
        f"{'including' if warps.jacobians.include_affine else 'without'} the affine part, leaving out folded voxels.",
        f"Anatomical labels were cut into {parcels}.",
        f"For each subject, a dense graph of parcels was weighted by {weights['wasserstein']} of the Wasserstein "
        f"distance between 15 quantiles, by {weights['kl']} of the symmetrised Gaussian Kullback-Leibler divergence, "
        f"and by {weights['median_iqr']} of the difference of medians over the mean interquartile range; a parcel's "
        "degree is its mean weight to all others.",
        f"Thresholded graphs ({thresholds}) served as a sensitivity analysis." if thresholds else "",
        "The measures were these degrees, each parcel's mean and log standard deviation, and its mean similarity to a "
        f"pool of other {'' if design.predictor else 'control '}subjects' parcels.",
        model_sentences(results, "each measure of each parcel", read_table(results.files["tests"]["mean"])),
        f"Corrections were made within each measure, both within and over all contrasts, at a rate of {warps.alpha}.",
        software_sentence(results),
    ]
    return " ".join(filter(None, sentences))
