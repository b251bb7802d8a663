"""The planner for traces, masks and networks."""

import os
from collections.abc import Iterator
from importlib.util import find_spec

from morphograph.config.catalogue import FEATURE_SETS, GROMOV_WASSERSTEIN, MAX_EMBEDDED, MODELS, REDUCTION_METHODS
from morphograph.errors import InputError
from morphograph.io.files import InputFile
from morphograph.io.formats import ending, format_of
from morphograph.io.nrrd_header import data_file_of
from morphograph.io.sheets import Row, Sheet, number, read_sheet
from morphograph.plan.analyses import AnalysisPlanner, Measured, analysis_problems, possible_analyses
from morphograph.plan.batches import make_batches, megabytes
from morphograph.plan.dataset import Dataset
from morphograph.plan.jobs import Job, JobList, Output, module_of
from morphograph.plan.measuring import MeasuringPlanner, Store, may_cut_axons
from morphograph.plan.training import training_of
from morphograph.study.design import Design
from morphograph.study.feature_choice import naming_problems
from morphograph.study.members import FileFinder, Member
from morphograph.study.voxel_sizes import check_row_units, voxel_size_of_row

# The files beside a layer that hold its CRS or its lines, and so count as its content.
SIDECARS = {".shp": (".prj",), ".tab": (".map",), ".csv": (".prj",), ".gml": (".gfs", ".xsd")}


class GraphDataset(Dataset):
    """Files become graphs, perhaps at several levels, and then tables of features."""

    check_step, report_step = "check_quality", "report_cohort"
    other_steps = ("feature_table",)

    @property
    def levels(self) -> list[str]:
        """`full`, and with `reduce` the trimmed graph and each resolution."""
        reduce = self.settings.measuring.reduce
        if not reduce:
            return ["full"]
        return ["full", "trimmed", *(f"{share:g}" for share in sorted(reduce.resolutions, reverse=True))]

    @property
    def _networks(self) -> list[str]:
        return [model for model in self.settings.analysing.classify.models or () if MODELS[model].neural]

    def setting_problems(self) -> Iterator[str]:
        """Also a feature set of another kind, a missing library, and a sheet of places that cannot be read."""
        yield from super().setting_problems()
        if conflict := self.settings.reading.conflict():
            yield conflict
        yield from self._feature_set_problems()
        yield from naming_problems(self.settings.analysing.features)
        if self._networks and not self.run.with_conda and not find_spec("torch"):
            yield (
                f"the model '{self._networks[0]}' needs PyTorch, which is not installed. Run `pip install \".[deep]\"` "
                "in the morphograph folder (or `pip install torch`), or add `--sdm conda` to the command."
            )
        osm = self.settings.source and self.settings.source.osm
        if osm and os.path.isfile(osm.places):
            try:
                read_sheet(osm.places, ["sample"])
            except InputError as error:
                yield str(error)

    def _feature_set_problems(self) -> Iterator[str]:
        kind = self.settings.kind
        for name in self.settings.measuring.feature_sets:
            if name in FEATURE_SETS and kind not in FEATURE_SETS[name].kinds:
                kinds = " or ".join(FEATURE_SETS[name].kinds)
                yield f"the feature set '{name}' is for datasets of kind {kinds}, not {kind}. Remove it."
            elif name == "boxcount" and not self.run.with_conda and not find_spec("porespy"):
                yield (
                    "the feature set 'boxcount' needs PoreSpy, which is not installed. Run `pip install "
                    '".[boxcount]"` in the morphograph folder (or `pip install porespy`), or add `--sdm conda` to the '
                    "command."
                )

    def read_sheet(self) -> Sheet:
        """With `tile_size`, it must also say where each tile is."""
        sheet = super().read_sheet()
        check_row_units(sheet.rows, self.settings.reading.unit, files_state_units=self.settings.kind == "mask")
        for column in ("lat", "lon") if self.settings.reading.tile_size else ():
            if column not in sheet.columns:
                raise InputError(f"has no column '{column}', which `tile_size` needs. Add it.")
        return sheet

    def member(self, finder: FileFinder, row: Row, line: int) -> Member | None:
        """A file of the dataset's kind, with its own voxel size, and for tiles their centre."""
        member = finder.member(row, "path", line)
        if member is None:
            return None
        try:
            format_of(member.path, self.settings.kind)
        except InputError as error:
            finder.note(line, f"{member.written} {error.message}")
        member = _with_voxel_size(member, finder, row, line, self.settings.reading.unit)
        member = _with_sidecars(_with_data_file(member))
        if not self.settings.reading.tile_size:
            return member
        lat, lon = number(row["lat"]), number(row["lon"])
        if lat is None or lon is None or abs(lat) > 90 or abs(lon) > 360:
            finder.note(line, "`tile_size` needs lat and lon in decimal degrees. Correct them.")
            return None
        return member._replace(centre=(lat, lon))

    def design_problems(self, design: Design, members: list[Member]) -> Iterator[str]:
        """Also more samples than pairwise distances allow."""
        yield from analysis_problems(self.settings.analysing, self.settings.study, design)
        if self._wants_distances and len(design) > MAX_EMBEDDED:
            yield (
                f"has {len(design):,} samples for {GROMOV_WASSERSTEIN}, and the limit is {MAX_EMBEDDED:,}. Compare it "
                "on a subset."
            )

    @property
    def _wants_distances(self) -> bool:
        settings = self.settings
        return GROMOV_WASSERSTEIN in settings.measuring.feature_sets and "cluster" in settings.analysing.analyses

    def plan(self, jobs: JobList) -> None:
        """Read, check, reduce, measure, analyse and report."""
        settings = self.settings
        batches = make_batches(self.checked.members, settings.kind, self.run.batch_size)
        readers = self._plan_reading(jobs, batches)
        check = jobs.add(
            self.check_step,
            inputs={"records": [job["records"] for job in readers.values()]},
            params={
                "study": self.planned_study,
                "reduce": settings.measuring.reduce,
                "unit": settings.reading.unit,
                "has_bending_scale": settings.measuring.bending_scale is not None,
            },
        )
        design, full = check["design"], {batch: job["graphs"] for batch, job in readers.items()}
        analyses = AnalysisPlanner(jobs, settings.analysing, self.checked.design, check, self.run.seed)
        stores = {"full": full, "reduced": self._plan_reduction(jobs, full, design, analyses)}
        measuring = MeasuringPlanner(jobs, settings, stores, design)
        levels = self._plan_levels(measuring, batches)
        if settings.measuring.branch_table:
            analyses.gather("branches", self._plan_branches(jobs, full, design))
        curves = measuring.sholl_tables(self.run.seed)
        levels["full"].curve_tests = curves.get("sholl_tests")
        analyses.plan(levels, settings.measuring.feature_sets, training_of(self))
        files = {
            "design": design,
            "tables": {"qc": check["table"], **analyses.tables, **curves},
            "features": levels["full"].tables,
            **analyses.files,
            "graphs": {store: list(graphs.values()) for store, graphs in stores.items()},
        }
        if measuring.survey:
            files["whole_cells"] = measuring.survey["whole_cells"]
        if settings.kind == "mask":
            files["overlays"] = self._plan_overlays(jobs, full, design)
        self.plan_report(jobs, files)

    def _plan_reading(self, jobs: JobList, batches: dict[str, list[Member]]) -> dict[str, Job]:
        told = {"kind": self.settings.kind, "reading": self.settings.reading}
        return {
            batch: jobs.add(
                "read_graphs",
                {"batch": batch},
                params=told | {"members": members},
                modules=["readers.mask"] if self.settings.kind == "mask" else [],
                megabytes=megabytes(members),
            )
            for batch, members in batches.items()
        }

    def _plan_reduction(self, jobs: JobList, full: Store, design: Output, analyses: AnalysisPlanner) -> Store:
        reduce = self.settings.measuring.reduce
        if not reduce:
            return {}
        params = {"settings": reduce, "also_without_axon": may_cut_axons(self.settings)}
        details = {"params": params, "modules": [module_of(REDUCTION_METHODS[reduce.method].target)]}
        reducers = {
            batch: jobs.add("reduce_graphs", {"batch": batch}, inputs={"graphs": graphs}, gate=design, **details)
            for batch, graphs in full.items()
        }
        analyses.gather("reduction", [job["sizes"] for job in reducers.values()])
        reduced = {batch: job["graphs"] for batch, job in reducers.items()}
        for level in self.levels[1:]:
            jobs.add("export_graphs", {"level": level}, inputs={"graphs": list(reduced.values())}, gate=design)
        return reduced

    def _plan_levels(self, measuring: MeasuringPlanner, batches: dict[str, list[Member]]) -> dict[str, Measured]:
        levels = {level: Measured(tables) for level, tables in measuring.feature_tables(self.levels, batches).items()}
        is_classified = "classify" in possible_analyses(self.settings.analysing, self.checked.design)
        for level, measured in levels.items():
            if self._networks and is_classified:
                measured.clouds = measuring.clouds(level)
            if self._wants_distances:
                measured.distances = measuring.distances(level, len(self.checked.members), self.run.seed)
        return levels

    def _plan_branches(self, jobs: JobList, full: Store, design: Output) -> list[Output]:
        params = {"bending_scale": self.settings.measuring.bending_scale}
        return [
            jobs.add("list_branches", {"batch": batch}, inputs={"graphs": graphs}, params=params, gate=design)["table"]
            for batch, graphs in full.items()
        ]

    def _plan_overlays(self, jobs: JobList, full: Store, design: Output) -> Output:
        params = {"members": self.checked.members, "reading": self.settings.reading}
        return jobs.add("overlay_masks", inputs={"graphs": list(full.values())}, params=params, gate=design)["index"]


def _with_voxel_size(member: Member, finder: FileFinder, row: Row, line: int, unit: str | None) -> Member:
    try:
        return member._replace(voxel_size=voxel_size_of_row(row, unit))
    except InputError as error:
        finder.note(line, error.message)
        return member


def _with_sidecars(member: Member) -> Member:
    stem, suffix = os.path.splitext(member.path)
    endings = [form for end in SIDECARS.get(suffix.lower(), ()) for form in (end, end.upper())]
    found = tuple(InputFile(stem + end) for end in endings if os.path.isfile(stem + end))
    return member._replace(companions=found) if found else member


def _with_data_file(member: Member) -> Member:
    """A detached NRRD header's voxels are in another file. If either cannot be read, the reading job says so."""
    if ending(member.path) != ".nhdr" or not os.access(member.path, os.R_OK):
        return member
    data_file = data_file_of(member.path)
    if data_file is None or not os.path.isfile(data_file):
        return member
    return member._replace(companions=(InputFile(data_file),), size=os.path.getsize(data_file))
