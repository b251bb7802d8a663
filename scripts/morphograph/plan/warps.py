"""The planner for brain warps."""

import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from morphograph.config.parcel_measures import EDGE_METRICS, PARCEL_MEASURES, Recipe
from morphograph.config.settings import Atlas
from morphograph.errors import InputError
from morphograph.io.files import InputFile, file_name
from morphograph.io.sheets import Row, Sheet, read_sheet
from morphograph.plan.batches import make_batches, megabytes
from morphograph.plan.dataset import CheckedSheet, Dataset
from morphograph.plan.jobs import Job, JobList, Output, module_of
from morphograph.plan.steps.step import SOURCE
from morphograph.study.design import Design
from morphograph.study.estimability import size_problems
from morphograph.study.label_table import chosen_labels, read_labels
from morphograph.study.members import FileFinder, Member

MAX_WARPS_IN_BATCH = 32
# So few headers settle the grid that adding a subject seldom redoes the parcellation.
GRID_VOTERS = 5
_THRESHOLD_TAGS = {"top_percent": "top", "min_weight": "min", "nearest": "k"}


class _Tested(NamedTuple):
    """The jobs up to the parcel tests, by parcel size and then by batch or measure."""

    check: Job
    parcels: dict[int, Job]
    profiles: dict[int, dict[str, Job]]
    tests: dict[int, dict[str, Job]]


class WarpDataset(Dataset):
    """Warps become profiles of parcels, then measures, then tests."""

    check_step, report_step = "check_subjects", "report_warps"
    keeps_unlabelled = False

    @cached_property
    def atlas(self) -> Atlas:
        """A source makes its own labels."""
        atlas, made = self.settings.warps.atlas, self.folder / SOURCE
        if not self.settings.source:
            return atlas
        return replace(atlas, labels=InputFile(made / "labels.nii.gz"), label_table=InputFile(made / "labels.tsv"))

    @cached_property
    def recipes(self) -> dict[str, Recipe]:
        """Every measure by name. Thresholded degrees are named like `kl_top10`."""
        warps = self.settings.warps
        default = warps.similarity.wasserstein
        recipes = {name: Recipe(name, getattr(warps.similarity, name, default)) for name in PARCEL_MEASURES}
        for name in EDGE_METRICS:
            for threshold, tag in _THRESHOLD_TAGS.items():
                for value in getattr(warps.thresholds, threshold):
                    recipes[f"{name}_{tag}{value:g}"] = recipes[name]._replace(**{threshold: value})
        return recipes

    def setting_problems(self) -> Iterator[str]:
        """Also labels and groups, which have no default."""
        yield from super().setting_problems()
        study, atlas = self.settings.study, self.settings.warps.atlas
        if not atlas.labels and not self.settings.source:
            yield "`labels` is required: the path of a label volume in the template's space."
        if not study.groups and not study.predictor:
            yield "`groups` is required: the groups to compare, the reference first. For a slope, give `predictor`."
        if atlas.labels and (not atlas.label_table or os.path.isfile(atlas.label_table)):
            try:
                chosen_labels(read_labels(atlas.label_table), atlas.compartments)
            except InputError as error:
                yield str(error)

    def read_sheet(self) -> Sheet:
        """With a `template`, rows may have an image in place of a warp."""
        return read_sheet(self.sheet_path, ["sample", "image" if self.settings.warps.template else "path"])

    def _needs_registration(self, row: Row) -> bool:
        return bool(self.settings.warps.template and not row.get("path"))

    def member(self, finder: FileFinder, row: Row, line: int) -> Member | None:
        """A warp and perhaps its affine, or an image that is still to be registered."""
        if self._needs_registration(row):
            return finder.member(row, "image", line)
        member = finder.member(row, "path", line)
        if member and self.settings.warps.jacobians.include_affine and not member.path.lower().endswith(".h5"):
            affine = finder.member(row, "affine", line)
            return member._replace(affine=affine and affine.path)
        return member

    def design_problems(self, design: Design, members: list[Member]) -> Iterator[str]:
        """Tests are all that this track gives, so each group needs enough subjects for them."""
        yield from size_problems(design, every_group_needed=True)

    def tool_problems(self, sheet: CheckedSheet) -> Iterator[str]:
        """A missing ANTs."""
        registers = any(map(self._needs_registration, sheet.rows.values()))
        if registers and not self.run.with_conda and not shutil.which("antsRegistration"):
            yield "registering the `image` column needs ANTs, which is not on the PATH. Add `--sdm conda`."

    def plan(self, jobs: JobList) -> None:
        """After the tests, their summaries, the communities and the report."""
        warps, tested = self.settings.warps, self.tested
        related = [self, *(other for other in self.siblings if self._shares_parcels_with(other))]
        analyses = [
            [dataset.name, voxels, measure, job["table"], dataset.tested.parcels[voxels]["labels"]]
            for dataset in related
            if isinstance(dataset, WarpDataset)
            for voxels, tests in dataset.tested.tests.items()
            for measure, job in tests.items()
        ]
        summary = jobs.add(
            "summarise_parcels",
            inputs={"tests": [row[3] for row in analyses], "labels": [row[4] for row in analyses]},
            params={"analyses": [row[:3] for row in analyses], "alpha": warps.alpha},
        )
        size = warps.parcel_voxels[0]
        files = {
            "design": tested.check["design"],
            "tables": {"qc": tested.check["table"], **{name: summary[name] for name in summary.outputs}},
            "labels": tested.parcels[size]["labels"],
            "tests": {measure: tested.tests[size][measure]["table"] for measure in PARCEL_MEASURES},
            "communities": [self._plan_communities(jobs, voxels) for voxels in tested.parcels if warps.communities],
        }
        self.plan_report(jobs, files)

    def _shares_parcels_with(self, other: Dataset) -> bool:
        if other is self or not isinstance(other, WarpDataset) or other.atlas != self.atlas:
            return False
        return bool(set(self.settings.warps.parcel_voxels) & set(other.settings.warps.parcel_voxels))

    @cached_property
    def tested(self) -> _Tested:
        """Planned apart from the rest, since other datasets compare their findings with these."""
        jobs, sizes = self._jobs, self.settings.warps.parcel_voxels
        members = [self._registered(jobs, member) for member in self.checked.members]
        parcels = {voxels: self._plan_parcels(jobs, voxels, members[:GRID_VOTERS]) for voxels in sizes}
        batches = make_batches(members, "warp", min(self.run.batch_size, MAX_WARPS_IN_BATCH))
        profiles = {
            voxels: {name: self._plan_profiles(jobs, parcels[voxels], name, batch) for name, batch in batches.items()}
            for voxels in sizes
        }
        first = profiles[sizes[0]].values()
        inputs = {name: [job[name] for job in first] for name in ("records", "profiles")}
        check = jobs.add(self.check_step, inputs=inputs, params={"study": self.planned_study})
        tests = {voxels: self._plan_tests(jobs, parcels[voxels], profiles[voxels], check["design"]) for voxels in sizes}
        return _Tested(check, parcels, profiles, tests)

    def _registered(self, jobs: JobList, member: Member) -> Member:
        """The member with the outputs of its registration as its files, if it has an image."""
        if not self._needs_registration(self.checked.rows[member.sample]):
            return member
        job = jobs.add(
            "register_image",
            {"key": file_name(member.sample)},
            params={"image": member.path, "template": self.settings.warps.template, "seed": self.run.seed + 1},
            megabytes=(member.size + os.path.getsize(self.settings.warps.template or "")) / 1e6,
        )
        made: dict[str, Any] = {"path": job["warp"], "affine": job["affine"]}
        return member._replace(**made)

    def _made_files(self, members: Sequence[Member]) -> list[Output]:
        """Those of the members' files that registration makes."""
        files: list[Any] = [file for member in members for file in (member.path, member.affine)]
        return [file for file in files if isinstance(file, Output)]

    def _plan_parcels(self, jobs: JobList, voxels: int, voters: list[Member]) -> Job:
        return jobs.add(
            "parcellate",
            {"voxels": voxels},
            inputs={"made": self._made_files(voters)},
            params={"atlas": self.atlas, "warps": [member.path for member in voters]},
            megabytes=megabytes(voters),
        )

    def _plan_profiles(self, jobs: JobList, parcels: Job, batch: str, members: list[Member]) -> Job:
        return jobs.add(
            "profile_warps",
            {**parcels.wildcards, "batch": batch},
            inputs={"labels": parcels["labels"], "made": self._made_files(members)},
            params={"members": members, "settings": self.settings.warps.jacobians},
            megabytes=megabytes(members),
        )

    def _plan_tests(self, jobs: JobList, parcels: Job, profiles: dict[str, Job], design: Output) -> dict[str, Job]:
        size, seed = parcels.wildcards, self.run.seed
        every_batch = [job["profiles"] for job in profiles.values()]
        pool = jobs.add(
            "pool_controls", size, inputs={"design": design, "profiles": every_batch}, params={"seed": seed}
        )
        tests = {}
        for name, recipe in self.recipes.items():
            measure = PARCEL_MEASURES[recipe.measure]
            pooled = {"design": design, "pool": pool["pool"]} if measure.needs_pool else {}
            measured = [
                jobs.add(
                    "measure_parcels",
                    {**size, "measure": name, "batch": batch},
                    inputs={"profiles": job["profiles"], **pooled},
                    params={"recipe": recipe},
                    modules=[module_of(measure.target)],
                )["measured"]
                for batch, job in profiles.items()
            ]
            tests[name] = jobs.add(
                "test_parcels",
                {**size, "measure": name},
                inputs={
                    "design": design,
                    "labels": parcels["labels"],
                    "parcels": parcels["table"],
                    "measured": measured,
                },
                params={"permutations": self.settings.warps.permutations, "seed": seed},
            )
        return tests

    def _plan_communities(self, jobs: JobList, voxels: int) -> Output:
        tested = self.tested
        inputs = {
            "design": tested.check["design"],
            "labels": tested.parcels[voxels]["labels"],
            "profiles": [job["profiles"] for job in tested.profiles[voxels].values()],
        }
        params = {"settings": self.settings.warps.communities, "seed": self.run.seed}
        return jobs.add("find_communities", {"voxels": voxels}, inputs=inputs, params=params)["index"]
