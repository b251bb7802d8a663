"""The planner for brain warps."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from morphograph.config.catalogue import MODELS
from morphograph.config.settings import Analysing, Atlas, Classify, Study
from morphograph.errors import InputError, suggest
from morphograph.io.files import InputFile, file_name
from morphograph.io.sheets import Row, Sheet, read_sheet
from morphograph.io.warp_names import inverse_problem
from morphograph.plan.analyses import AnalysisPlanner, Measured
from morphograph.plan.dataset import CheckedSheet, Dataset
from morphograph.plan.jobs import Job, JobList
from morphograph.plan.parcels import ParcelPlanner
from morphograph.plan.steps.step import SOURCE
from morphograph.study.areas import areas_of, named_areas
from morphograph.study.design import Design
from morphograph.study.estimability import size_problems
from morphograph.study.label_table import chosen_labels, read_labels
from morphograph.study.members import FileFinder, Member

# The feature set of the table of regional volumes, for classifiers.
VOLUMES = "volumes"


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
                labels = read_labels(atlas.label_table)
                chosen = [labels[index] for index in chosen_labels(labels, atlas.compartments)]
                named_areas(areas_of(list(dict.fromkeys(chosen))), self.settings.warps.regions)
            except InputError as error:
                yield str(error)
        if classify := self.settings.warps.classify:
            yield from _classifier_problems(classify, study)

    def read_sheet(self) -> Sheet:
        """With a `template`, rows may have an image in place of a warp."""
        sheet = read_sheet(self.sheet_path, ["sample"])
        registers = self.settings.warps.template and "image" in sheet.columns
        return sheet if registers else super().read_sheet()

    def _needs_registration(self, row: Row) -> bool:
        return bool(self.settings.warps.template and not row.get("path"))

    def member(self, finder: FileFinder, row: Row, line: int) -> Member | None:
        """A warp and perhaps its affine, or an image that is still to be registered."""
        if self._needs_registration(row):
            return finder.member(row, "image", line)
        member = finder.member(row, "path", line)
        if member and (problem := inverse_problem(member.path)):
            finder.note(line, f"{member.written} {problem}")
        if member and self.settings.warps.jacobians.include_affine and not member.path.lower().endswith(".h5"):
            affine = finder.member(row, "affine", line)
            return member._replace(affine=affine and affine.path)
        return member

    def design_problems(self, design: Design, members: list[Member]) -> Iterator[str]:
        """A group too small for tests is still compared with the reference, subject by subject."""
        yield from size_problems(design, single_cases=True)
        graphs = self.settings.warps.sparse_graphs
        for name in (graphs and graphs.samples) or ():
            if name not in design.samples:
                yield f"'{name}' under `sparse_graphs` is no sample of the study. {suggest(name, design.samples[:50])}"

    def tool_problems(self, sheet: CheckedSheet) -> Iterator[str]:
        """A missing ANTs."""
        registers = any(map(self._needs_registration, sheet.rows.values()))
        if registers and not self.run.with_conda and not shutil.which("antsRegistration"):
            yield "registering the `image` column needs ANTs, which is not on the PATH. Add `--sdm conda`."

    def plan(self, jobs: JobList) -> None:
        """After the tests, their summaries, whatever else was asked for, and the report."""
        tested, summary = self.tested, self._plan_summaries(jobs)
        tested.plan_sparse_graphs()
        tables = {"qc": tested.check["table"], VOLUMES: tested.check["volumes"]}
        for job in (tested.study, summary, jobs.by_name["compare_subjects"]):
            tables |= {name: job[name] for name in job.outputs}
        if classify := self.settings.warps.classify:
            settings = Analysing(analyses=("classify",), classify=classify)
            analyses = AnalysisPlanner(jobs, settings, self.checked.design, tested.check, self.run.seed)
            analyses.plan({"full": Measured({VOLUMES: tables[VOLUMES]})}, [VOLUMES])
            tables |= analyses.tables
        files = {
            "design": tested.design,
            "tables": tables | {"coverage": tested.first.parcels["coverage"]},
            **{name: tested.first.parcels[name] for name in ("labels", "regions", "anatomy")},
            "communities": tested.plan_communities(),
        }
        self.plan_report(jobs, files)

    def _plan_summaries(self, jobs: JobList) -> Job:
        related = [self, *(other for other in self.siblings if self._shares_parcels_with(other))]
        planners = {dataset.name: dataset.tested for dataset in related if isinstance(dataset, WarpDataset)}
        analyses: list[Any] = [
            [name, voxels, measure] for name, own in planners.items() for voxels, measure in own.tests
        ]
        inputs = {
            "studies": [planners[name].study["region_tests"] for name, _, _ in analyses],
            "labels": [planners[name].sizes[voxels].parcels["labels"] for name, voxels, _ in analyses],
        }
        params = {"analyses": analyses, "alpha": self.settings.warps.alpha}
        return jobs.add("summarise_parcels", inputs=inputs, params=params)

    def _shares_parcels_with(self, other: Dataset) -> bool:
        if other is self or not isinstance(other, WarpDataset) or other.atlas != self.atlas:
            return False
        return bool(set(self.settings.warps.parcel_voxels) & set(other.settings.warps.parcel_voxels))

    @cached_property
    def tested(self) -> ParcelPlanner:
        """Planned apart from the rest, since other datasets compare their findings with these."""
        members = [self._registered(self._jobs, member) for member in self.checked.members]
        warps, run = self.settings.warps, self.run
        return ParcelPlanner(self._jobs, warps, self.atlas, members, self.planned_study, run.batch_size, run.seed)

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


def _classifier_problems(settings: Classify, study: Study) -> Iterator[str]:
    if study.predictor:
        yield "`classify` needs `groups`, not a `predictor`. Remove one."
    if settings.train_on:
        yield "`train_on` applies to graphs and tables. Give the two cohorts' volumes.tsv as `kind: table`."
    for model in settings.models or ():
        if MODELS[model].neural:
            yield f"the model '{model}' reads curves, which warps do not have. Choose another."
