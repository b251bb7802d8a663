"""One dataset of a config: what is to be computed for it."""

from functools import cached_property
from pathlib import Path

from morphograph.config.catalogue import (
    CHECK_MEASURES,
    CURVES,
    EDGE_METRICS,
    GROMOV_WASSERSTEIN,
    NEURAL_MODELS,
    default_model,
)
from morphograph.config.schema import Settings
from morphograph.io.files import digest
from morphograph.plan.batches import Batch, make_batches
from morphograph.study.samples import Samples

READING = (
    *("kind", "voxel_size", "project_xy", "components", "max_gap", "min_fragment", "smoothing", "prune_spurs"),
    *("neurites", "threshold", "foreground", "closing", "min_pixels", "objects"),
    *("crs", "layer", "network_type", "tile_size"),
)
_THRESHOLD_TAGS = {"top_percent": "top", "min_weight": "min", "nearest": "k"}
PAIRS_PER_JOB = 1500


class Dataset:
    def __init__(self, name: str, settings: Settings, folder: Path, batch_size: int) -> None:
        self.name, self.settings, self.folder, self.batch_size = name, settings, folder, batch_size
        self.is_warp = settings["kind"] == "warp"
        self.has_source = "source" in settings
        self.sheet = settings["samples"] or str(folder / "source" / "samples.tsv")
        if self.is_warp and self.has_source:
            settings |= {
                "labels": str(folder / "source/labels.nii.gz"),
                "label_table": str(folder / "source/labels.tsv"),
            }

    def pick(self, *keys: str) -> Settings:
        return {key: self.settings[key] for key in keys if key in self.settings}

    @property
    def source_files(self) -> list[str]:
        return [osm["places"]] if (osm := self.settings["source"].get("osm")) else []

    @cached_property
    def samples(self) -> Samples:
        return Samples(self.sheet, self.settings, self.folder / "registered")

    @cached_property
    def batches(self) -> dict[str, Batch]:
        return make_batches(self.samples.members, self.settings["kind"], self.batch_size)

    @property
    def levels(self) -> list[str]:
        if "reduce" not in self.settings:
            return ["full"]
        return ["full", "trimmed", *(f"{r:g}" for r in sorted(self.settings["reduce"]["resolutions"], reverse=True))]

    @property
    def feature_tables(self) -> list[str]:
        return [name for name in self.settings["feature_sets"] if name != GROMOV_WASSERSTEIN]

    @property
    def analyses(self) -> list[str]:
        """Those asked for that the sheet allows: comparing and classifying need two groups."""
        groups = {row.get(self.settings["group"]) for row in self.samples.sheet.rows} - {None, ""}
        return [name for name in self.settings["analyses"] if len(groups) > 1 or name == "cluster"]

    @property
    def has_unlabelled(self) -> bool:
        return any(row.get(self.settings["group"]) == "" for row in self.samples.sheet.rows)

    @property
    def classifiers(self) -> list[tuple[str, str]]:
        """(feature set, model) pairs. Unless models are named, each set has its own."""
        models = self.settings["classify"]["models"] or []
        pairs = [(name, model) for name in self.feature_tables for model in models or [default_model(name)]]
        return [pair for pair in pairs if pair[1] not in NEURAL_MODELS] + [
            (CURVES, m) for m in models if m in NEURAL_MODELS
        ]

    @property
    def result_tables(self) -> list[str]:
        """The graph track's tables beyond QC and features."""
        analyses, has_tables = self.analyses, bool(self.feature_tables)
        classifies = "classify" in analyses and bool(self.classifiers)
        wanted = {
            ("distances", "differences"): "compare" in analyses and has_tables,
            ("clustering", "embedding"): "cluster" in analyses,
            ("classification", "per_class", "confusion"): classifies,
            ("importances",): classifies and self.classifiers[0][0] != CURVES,
            ("predictions",): classifies and self.has_unlabelled,
            ("svm_grid",): classifies and has_tables and self.settings["classify"]["paper_grid"],
            ("reduction",): "reduce" in self.settings,
            ("branches",): self.settings["branch_table"],
        }
        return [name for names, is_wanted in wanted.items() if is_wanted for name in names]

    @property
    def distance_parts(self) -> int:
        """How many jobs share the pairwise distances."""
        n = len(self.samples.members)
        return min(max(n * (n - 1) // 2 // PAIRS_PER_JOB, 2), 500)

    @property
    def measures(self) -> dict[str, Settings]:
        """The recipe of each parcel measure; thresholded degrees are named like `kl_top10`."""
        similarity, thresholds = self.settings["similarity"], self.settings["thresholds"]
        dense = {name: {"metric": name, "similarity": similarity[name], "threshold": {}} for name in EDGE_METRICS}
        checks = {name: {"metric": name} for name in CHECK_MEASURES}
        checks["reference"]["similarity"] = similarity["wasserstein"]
        cuts = {f"{tag}{value:g}": {key: value} for key, tag in _THRESHOLD_TAGS.items() for value in thresholds[key]}
        return (
            dense
            | checks
            | {f"{name}_{tag}": dense[name] | {"threshold": cut} for name in dense for tag, cut in cuts.items()}
        )

    @property
    def parcel_analyses(self) -> list[tuple[int, str]]:
        return [(voxels, measure) for voxels in self.settings["parcel_voxels"] for measure in self.measures]

    @property
    def grid_voters(self) -> Batch:
        """The few warps whose headers settle the grid, so that adding a subject does not redo the parcellation."""
        first = sorted(self.samples.members, key=lambda member: member.job["sample"])[:5]
        batches = make_batches([member._replace(key="") for member in first], "warp", 5)
        return batches["b"]

    @property
    def label_stamp(self) -> list[str]:
        return [digest(Path(path).read_bytes()) for path in self.pick("labels", "label_table").values() if path]

    def image_version(self, key: str) -> list[tuple[int, int]]:
        """Changes when the image or the template is replaced, also by an older file."""
        found = [Path(path).stat() for path in (self.samples.registrations[key], self.settings["template"])]
        return [(status.st_size, status.st_mtime_ns) for status in found]

    def shares_parcels_with(self, other: "Dataset") -> bool:
        keys = ("labels", "label_table", "compartments")
        sizes = set(self.settings["parcel_voxels"]) & set(other.settings.get("parcel_voxels", []))
        return other is not self and bool(sizes) and self.pick(*keys) == other.pick(*keys)
