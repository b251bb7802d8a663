"""What the page's brain viewer draws."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import nibabel
import numpy as np
import pandas as pd
from scipy.special import ndtr

from morphograph.arrays import Array, position_decimals
from morphograph.config.parcel_measures import VOLUME
from morphograph.plan.steps.warps import z_map
from morphograph.report.packing import packed
from morphograph.report.warps.tests import MEASURES, BrainTests, measure_title
from morphograph.study.areas import REGION

# What keeps the page under 15 MB: a finer grid is thinned, and later maps are in the files only.
MAX_VOXELS, MAX_VALUES, MAX_VIEWS = 6_000_000, 550_000, 60
MARGIN = 0.06
# The colours span this share of the findings, so that a few extreme ones do not pale the rest.
FOUND_SHARE = 0.85


def colour_limit(values: pd.Series, share: float = 0.98) -> float:
    """A round number that about this share of the values stay within."""
    return float(f"{values.abs().quantile(share):.2g}") if values.abs().max() > 0 else 1.0


def in_grey_levels(anatomy: Array) -> Array:
    """From 0 to 255, whatever a few bright voxels do."""
    low, high = np.percentile(np.nan_to_num(anatomy[::2, ::2, ::2]), [1, 99.7])
    return np.clip((np.nan_to_num(anatomy) - low) / ((high - low) or 1), 0, 1) * 255


def viewer_data(tests: BrainTests) -> dict[str, Any]:
    """The volumes in RAS order, cropped to the labels, and the maps that there is room for."""
    names = {"parcels": "labels", "regions": "regions"} | ({"anatomy": "anatomy"} if tests.settings.template else {})
    upright = {name: nibabel.as_closest_canonical(tests.image(file)) for name, file in names.items()}
    window = _window(np.asarray(upright["regions"].dataobj))
    cropped = {name: image.slicer[window] for name, image in upright.items()}
    volumes = {name: packed(image.dataobj, "int32") for name, image in cropped.items() if name != "anatomy"}
    if "anatomy" in cropped:
        volumes["anatomy"] = packed(in_grey_levels(cropped["anatomy"].get_fdata()), "uint8")
    affine = cropped["regions"].affine
    room = min(max(MAX_VALUES // tests.results.table("findings")["parcels"].iloc[0], 2), MAX_VIEWS)
    return {
        "alpha": tests.alpha,
        "shape": cropped["regions"].shape,
        "affine": affine[:3].tolist(),
        "inverse": np.linalg.inv(affine)[:3].tolist(),
        "decimals": position_decimals(affine),
        "regionNames": tests.results.table("coverage")["region"].tolist(),
        "volumes": volumes,
        "views": list(islice(_views(tests), room)),
    }


def about_labels(regions: Array) -> list[slice]:
    """For each axis, the span of the labels with a margin."""
    occupied = [np.flatnonzero(regions.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
    margins = [int(np.ceil(MARGIN * len(own))) + 1 for own in occupied]
    return [
        slice(max(own[0] - margin, 0), min(own[-1] + 1 + margin, size))
        for own, margin, size in zip(occupied, margins, regions.shape, strict=True)
    ]


def _window(regions: Array) -> tuple[slice, ...]:
    spans = about_labels(regions)
    stride = int(np.ceil((np.prod([span.stop - span.start for span in spans]) / MAX_VOXELS) ** (1 / 3)))
    return tuple(slice(span.start, span.stop, stride) for span in spans)


def _views(tests: BrainTests) -> Iterator[dict[str, Any]]:
    """The most telling first: volume, from the clearest contrast on, then single patients, then other measures."""
    comparisons = sorted(tests.tested, key=lambda own: tests.smallest_p[own.name])
    for comparison in comparisons:
        by_parcel = _of_tests(tests, VOLUME, comparison.name, tests.parcels(VOLUME, comparison.name))
        yield by_parcel
        regions = tests.volumes[(tests.volumes["contrast"] == comparison.name) & (tests.volumes["scale"] == REGION)]
        by_region = {"name": f"Regional volume: {comparison.title}", "on": "regions", "start": by_parcel["start"]}
        yield _of_tests(tests, VOLUME, comparison.name, regions.assign(x=0, y=0, z=0)) | by_region
    yield from (_of_sample(tests, sample) for sample in tests.single_cases)
    for comparison in comparisons:
        for measure in MEASURES[1:]:
            yield _of_tests(tests, measure, comparison.name, tests.parcels(measure, comparison.name))


def _of_tests(tests: BrainTests, measure: str, contrast: str, table: pd.DataFrame) -> dict[str, Any]:
    comparison, is_volume = tests.comparisons[contrast], measure == VOLUME
    effect = table["percent" if is_volume else "estimate"]
    found = effect[table["p_study"] < tests.alpha]
    clearest = table.sort_values(["p_study", "p"])
    thresholds = {"corrected p": "p_study", "TFCE p": "p_tfce", "q": "q"}
    low, high = ("smaller", "larger") if is_volume and not comparison.modifier else ("lower", "higher")
    where = comparison.modified or (f"with {comparison.predictor}" if comparison.predictor else f"in {comparison.b}")
    return {
        "name": tests.view_name(measure, contrast),
        "on": "parcels",
        "label": "Change in volume (%)" if is_volume else f"Effect on {measure_title(measure)}",
        "low": f"{low} {where}",
        "high": high,
        "limit": colour_limit(found, FOUND_SHARE) if len(found) else colour_limit(effect),
        "start": clearest.iloc[0][["x", "y", "z"]].astype(float).tolist(),
        "effect": packed(effect),
        "tests": [[name, packed(table[column])] for name, column in thresholds.items() if column in table],
    }


def _of_sample(tests: BrainTests, sample: str) -> dict[str, Any]:
    parcels = tests.parcels(VOLUME).drop_duplicates("parcel")
    z, path = np.zeros(len(parcels) + 1), tests.results.folder / z_map(sample)
    if path.exists():
        z[np.asarray(tests.image("labels").dataobj)] = nibabel.Nifti1Image.from_filename(path).get_fdata()
    return {
        "name": f"z of {sample}",
        "on": "parcels",
        "label": "z against the reference",
        "low": "smaller",
        "high": "larger",
        "limit": 4,
        "start": parcels.iloc[np.abs(z[1:]).argmax()][["x", "y", "z"]].astype(float).tolist(),
        "effect": packed(z[1:]),
        "tests": [["uncorrected p", packed(2 * ndtr(-np.abs(z[1:])))]],
    }
