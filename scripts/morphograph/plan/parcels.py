"""The jobs from a cohort's warps to its finished tests."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from morphograph.config.parcel_measures import EDGE_METRICS, PARCEL_MEASURES, VOLUME, Recipe
from morphograph.config.settings import Atlas, Warps
from morphograph.plan.batches import make_batches, megabytes
from morphograph.plan.jobs import Job, JobList, Output, module_of
from morphograph.study.members import Member
from morphograph.study.quality import PlannedStudy

MAX_WARPS_IN_BATCH = 32
# So few headers settle the grid that adding a subject seldom redoes the parcellation.
GRID_VOTERS = 5
_THRESHOLD_TAGS = {"top_percent": "top", "min_weight": "min", "nearest": "k"}


def recipes_of(settings: Warps) -> dict[str, Recipe]:
    """Every measure by name. A variant of a degree is named like `kl_top10`, `kl_exp` or `kl_within`."""
    default = settings.similarity.wasserstein
    transforms = {name: getattr(settings.similarity, name, default) for name in PARCEL_MEASURES}
    recipes = {name: Recipe(name, transforms[name][0]) for name in PARCEL_MEASURES}
    for name in EDGE_METRICS:
        for transform in transforms[name][1:]:
            recipes[f"{name}_{transform}"] = recipes[name]._replace(similarity=transform)
        if settings.within_compartments:
            recipes[f"{name}_within"] = recipes[name]._replace(within_compartments=True)
        for threshold, tag in _THRESHOLD_TAGS.items():
            for value in getattr(settings.thresholds, threshold):
                recipes[f"{name}_{tag}{value:g}"] = recipes[name]._replace(**{threshold: value})
    return recipes


class Size(NamedTuple):
    """The jobs of one parcel size. `profiles` are by batch."""

    parcels: Job
    profiles: dict[str, Job]

    def each_batch(self, output: str) -> list[Output]:
        """One output of every batch's profiles."""
        return [job[output] for job in self.profiles.values()]


class ParcelPlanner:
    """Plans on creation. Regions and single subjects are tested at the `first` of the `sizes`."""

    def __init__(
        self,
        jobs: JobList,
        settings: Warps,
        atlas: Atlas,
        members: list[Member],
        study: PlannedStudy,
        batch_size: int,
        seed: int,
    ) -> None:
        self.jobs, self.settings, self.seed = jobs, settings, seed
        self.batches = make_batches(members, "warp", min(batch_size, MAX_WARPS_IN_BATCH))
        self.sizes = {voxels: self._read(voxels, atlas, members[:GRID_VOTERS]) for voxels in settings.parcel_voxels}
        self.first = self.sizes[settings.parcel_voxels[0]]
        inputs: dict[str, Any] = {name: self.first.each_batch(name) for name in ("records", "profiles", "volumes")}
        inputs["coverage"] = self.first.parcels["coverage"]
        self.check = jobs.add("check_subjects", inputs=inputs, params={"study": study})
        self.design = self.check["design"]
        self.recipes = recipes_of(settings)
        self.tests = {
            (voxels, measure): job for voxels, size in self.sizes.items() for measure, job in self._test(size).items()
        }
        self.study = self._correct()

    def _read(self, voxels: int, atlas: Atlas, voters: list[Member]) -> Size:
        parcels = self.jobs.add(
            "parcellate",
            {"voxels": voxels},
            inputs={"made": _made_files(voters)},
            params={
                "atlas": atlas,
                "warps": [member.path for member in voters],
                "template": self.settings.template,
                "jacobians": self.settings.jacobians,
            },
            megabytes=megabytes(voters),
        )
        profiles = {
            batch: self.jobs.add(
                "profile_warps",
                {"voxels": voxels, "batch": batch},
                inputs={"labels": parcels["labels"], "regions": parcels["regions"], "made": _made_files(members)},
                params={"members": members, "settings": self.settings.jacobians},
                megabytes=megabytes(members),
            )
            for batch, members in self.batches.items()
        }
        return Size(parcels, profiles)

    def _test(self, size: Size) -> dict[str, Job]:
        keys, parcels = size.parcels.wildcards, size.parcels
        inputs = {"design": self.design, "profiles": size.each_batch("profiles")}
        pool = self.jobs.add("pool_controls", keys, inputs=inputs, params={"seed": self.seed})["pool"]
        params = {"permutations": self.settings.permutations, "seed": self.seed, "regions": self.settings.regions}
        tests = {}
        for name, recipe in self.recipes.items():
            shared = {"design": self.design, "labels": parcels["labels"], "measured": self._measure(size, name, pool)}
            if size is self.first:
                shared["coverage"] = parcels["coverage"]
            if size is self.first and recipe.measure == VOLUME:
                shared["volumes"] = self.check["volumes"]
                self.jobs.add(
                    "compare_subjects",
                    inputs=shared,
                    params={"alpha": self.settings.alpha, "regions": self.settings.regions},
                )
            own = shared | {"parcels": parcels["table"]}
            tests[name] = self.jobs.add("test_parcels", {**keys, "measure": name}, inputs=own, params=params)
        return tests

    def _measure(self, size: Size, name: str, pool: Output) -> Any:
        recipe = self.recipes[name]
        measure = PARCEL_MEASURES[recipe.measure]
        further = {"design": self.design, "pool": pool} if measure.needs_pool else {}
        if recipe.within_compartments:
            further["parcels"] = size.parcels["table"]
        return [
            self.jobs.add(
                "measure_parcels",
                {**size.parcels.wildcards, "measure": name, "batch": batch},
                inputs={"profiles": job["profiles"], **further},
                params={"recipe": recipe},
                modules=[module_of(measure.target)],
            )["measured"]
            for batch, job in size.profiles.items()
        ]

    def _correct(self) -> Job:
        inputs = {
            "tests": [job["table"] for job in self.tests.values()],
            "regions": [job["regions"] for job in self.tests.values()],
            "searches": [job["searches"] for job in self.tests.values()],
            "labels": [self.sizes[voxels].parcels["labels"] for voxels, _ in self.tests],
            "design": self.design,
            "qc": self.check["table"],
            "volumes": self.check["volumes"],
            "coverage": self.first.parcels["coverage"],
        }
        variants = [[voxels, name, self.recipes[name].measure] for voxels, name in self.tests]
        params = {"variants": variants, "alpha": self.settings.alpha, "regions": self.settings.regions}
        return self.jobs.add("correct_study", inputs=inputs, params=params)

    def plan_communities(self) -> list[Output]:
        """Each size's list of maps."""
        params = {"settings": self.settings.communities, "seed": self.seed}
        return [
            self.jobs.add(
                "find_communities",
                size.parcels.wildcards,
                inputs={
                    "design": self.design,
                    "labels": size.parcels["labels"],
                    "profiles": size.each_batch("profiles"),
                },
                params=params,
            )["index"]
            for size in (self.sizes.values() if self.settings.communities else ())
        ]

    def plan_sparse_graphs(self) -> None:
        """A job for each batch that has a wanted subject."""
        if (settings := self.settings.sparse_graphs) is None:
            return
        recipe = self.recipes[settings.metric]._replace(nearest=settings.nearest)
        for batch, members in self.batches.items():
            samples = [one.sample for one in members if not settings.samples or one.sample in settings.samples]
            for voxels, size in self.sizes.items() if samples else ():
                self.jobs.add(
                    "export_sparse_graphs",
                    {"voxels": voxels, "batch": batch},
                    inputs={"profiles": size.profiles[batch]["profiles"]},
                    params={"samples": samples, "recipe": recipe},
                )


def _made_files(members: Sequence[Member]) -> list[Output]:
    """Those of the members' files that registration makes."""
    files: list[Any] = [file for member in members for file in (member.path, member.affine)]
    return [file for file in files if isinstance(file, Output)]
