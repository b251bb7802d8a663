"""The jobs that compare, cluster and classify tables of features, whatever those were measured on."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from morphograph.config.catalogue import COVARIATE_MODEL, COVARIATES, CURVES, FEATURE_SETS, GROMOV_WASSERSTEIN, MODELS
from morphograph.config.settings import Analysing, Study
from morphograph.io.files import InputFile
from morphograph.plan.jobs import Job, JobList, Output, module_of
from morphograph.plan.training import Training, planned_files
from morphograph.study.design import Design
from morphograph.study.estimability import size_problems

# Analyses of larger cohorts ask for several threads.
LARGE_COHORT, THREADS_OF_LARGE = 1000, 4
# Samples x points x epochs that one job trains on, over all its splits. Each job pays seconds to load PyTorch.
NETWORK_WORK_PER_JOB = 20_000_000
# Subtypes are looked for in the first of these sets that is there.
RICHEST_FIRST = ("aligned", "extended", "summary37", "invariant")


@dataclass
class Measured:
    """What there is to analyse at one level: tables by feature set, and for graphs perhaps more."""

    tables: dict[str, Output] = field(default_factory=dict)
    distances: list[Output] = field(default_factory=list)
    clouds: Output | None = None
    curve_tests: Output | None = None


def possible_analyses(settings: Analysing, design: Design) -> list[str]:
    """Those asked for that the design allows: comparing needs two groups or a predictor, classifying two groups."""
    allowed = {"compare": design.has_contrast, "cluster": True, "classify": bool(design.pairs)}
    return [name for name in settings.analyses if allowed[name]]


def analysis_problems(settings: Analysing, study: Study, design: Design) -> Iterator[str]:
    """A comparison with nothing to estimate. Two lone files in two folders are no such mistake: they get features."""
    is_designed = design.subject_column or study.groups or study.predictor or study.covariates or study.interaction
    if "compare" not in settings.analyses or not is_designed:
        return
    if design.has_contrast:
        yield from size_problems(design, single_cases=False)
    elif study.covariates or study.interaction:
        yield "there is nothing to estimate: `covariates` and `interaction` need two groups or a `predictor`."


class AnalysisPlanner:
    """`tables` are the result tables by name; `correlations` are those of the full level, by feature set.

    `subtypes` is an output of the job that writes the subtypes' tables.
    """

    def __init__(self, jobs: JobList, settings: Analysing, design: Design, check: Job, seed: int) -> None:
        self.jobs, self.settings, self.design, self.seed = jobs, settings, design, seed
        self.final_design, self.qc = check["design"], check["table"]
        self.threads = THREADS_OF_LARGE if len(design) > LARGE_COHORT else 1
        self.tables: dict[str, Output] = {}
        self.correlations: dict[str, Output] = {}
        self.subtypes: Output | None = None
        self._compared: list[Job] = []
        self._parts: dict[str, list[Output]] = {}
        self._full_tables: dict[str, Output] = {}

    def plan(self, levels: dict[str, Measured], order: Sequence[str], training: Training | None = None) -> None:
        """Every possible analysis at every level. `order` is that of the feature sets in the tables.

        With `training`, the classifiers learn from that cohort and not from this one.
        """
        self._full_tables = levels["full"].tables
        planners = {"compare": self._compare, "cluster": self._cluster, "classify": self._classify}
        possible = possible_analyses(self.settings, self.design)
        for analysis in possible:
            if analysis != "classify" or not training:
                planners[analysis](levels, order)
        if self._compared:
            self._correct(levels["full"].curve_tests)
        if training:
            self._classify_new(training)
        if "classify" in possible and self.settings.classify.paper_grid:
            self._search_grid(levels)
        for table, parts in self._parts.items():
            self.gather(table, parts)

    @property
    def files(self) -> dict[str, Any]:
        """What the report is told besides the tables."""
        return {"correlations": self.correlations} | ({"subtypes": self.subtypes} if self.subtypes else {})

    def gather(self, table: str, parts: list[Output]) -> None:
        """One tidy table from the parts that jobs write."""
        job = self.jobs.add("gather_table", {"table": table}, inputs={"parts": parts}, gate=self.final_design)
        self.tables[table] = job["table"]

    def _add(self, step: str, wildcards: dict[str, Any], inputs: dict[str, Any], settings: Any, **more: Any) -> Job:
        """An analysis. If it is told a choice of features, it waits until that has been checked."""
        params = {"settings": settings, "seed": self.seed, "exclude": self.settings.features.exclude}
        params |= more.pop("params", {})
        if params["exclude"] or params.get("primary"):
            inputs = inputs | {"checked": self._checked_features}
        return self.jobs.add(step, wildcards, inputs={"design": self.final_design, **inputs}, params=params, **more)

    @cached_property
    def _checked_features(self) -> Output:
        """Which features there are depends on the data, and only this job sees all feature sets together."""
        params = {"choice": self.settings.features, "feature_sets": list(self._full_tables)}
        return self.jobs.add("check_features", inputs={"tables": list(self._full_tables.values())}, params=params)[
            "passed"
        ]

    def _collect(self, table: str, part: Output) -> None:
        self._parts.setdefault(table, []).append(part)

    def _compare(self, levels: dict[str, Measured], order: Sequence[str]) -> None:
        for level, measured in levels.items():
            for name, table in measured.tables.items():
                job = self._add(
                    "compare_groups",
                    {"level": level, "feature_set": name},
                    {"features": table, "qc": self.qc},
                    self.settings.compare,
                    params={"primary": self.settings.features.primary},
                )
                self._compared.append(job)
                if self.design.pairs:
                    self._collect("distances", job["distances"])
                if level == "full":
                    self.correlations[name] = job["correlations"]

    def _correct(self, curves: Output | None) -> None:
        inputs: dict[str, Any] = {
            name: [job[name] for job in self._compared] for name in ("differences", "searches", "distances", "threats")
        }
        if curves:
            inputs |= {"curves": curves, "curve_searches": curves.job["searches"]}
        if self.subtypes:
            inputs["subtypes"] = self.subtypes
        job = self.jobs.add("correct_cohort", inputs=inputs)
        self.tables |= {name: job[name] for name in job.outputs}

    def _cluster(self, levels: dict[str, Measured], order: Sequence[str]) -> None:
        richest = next((name for name in (*RICHEST_FIRST, *self._full_tables) if name in self._full_tables), None)
        for level, measured in levels.items():
            for name in order:
                is_matrix = name == GROMOV_WASSERSTEIN
                if not is_matrix and name not in measured.tables:  # a mask's pixels have only the full level
                    continue
                data = {"distances": measured.distances} if is_matrix else {"features": measured.tables[name]}
                keys = {"level": level, "feature_set": name}
                finds_subtypes = (level, name) == ("full", richest)
                params = {"subtype_permutations": self.settings.compare.permutations if finds_subtypes else None}
                job = self._add("cluster", keys, data, self.settings.cluster, params=params, threads=self.threads)
                if finds_subtypes:
                    self.subtypes = job["clustering"]
                self._collect("clustering", job["clustering"])
                self._collect("embedding", job["embedding"])

    def _classify(self, levels: dict[str, Measured], order: Sequence[str]) -> None:
        settings = self.settings.classify
        sets = list(levels["full"].tables)
        held_out: list[Output] = []
        for name, model in classifiers(settings.models, sets):
            for level, measured in levels.items():
                keys = {"level": level, "feature_set": name, "model": model}
                if name == CURVES:
                    held_out += self._train(keys, measured)
                elif name in measured.tables:
                    held_out += self._fit(keys, measured)
        if not held_out:
            return
        if self.design.covariates:
            held_out += self._fit({"level": "full", "feature_set": COVARIATES, "model": COVARIATE_MODEL}, None)
        self._score(held_out, trained_elsewhere=False)

    def _score(self, held_out: list[Output], trained_elsewhere: bool) -> None:
        params = {"trained_elsewhere": trained_elsewhere}
        scores = self.jobs.add("score_classifiers", inputs={"held_out": held_out}, params=params)
        self.tables |= {name: scores[name] for name in scores.outputs}

    def _search_grid(self, levels: dict[str, Measured]) -> None:
        for level, measured in levels.items():
            for name, table in measured.tables.items():
                job = self._add("search_paper_grid", {"level": level, "feature_set": name}, {"features": table}, None)
                self._collect("svm_grid", job["svm_grid"])

    def _fit(self, keys: dict[str, str], measured: Measured | None) -> list[Output]:
        """One model on one table, or with no `measured` on the covariates alone."""
        inputs = {"features": measured.tables[keys["feature_set"]]} if measured else {}
        job = self._add_model("classify", keys, inputs, {}, threads=self.threads)
        if measured:
            self._collect_reliance(job)
            if "" in self.design.groups:
                self._collect("predictions", job["unlabelled"])
        return [job["held_out"]]

    def _add_model(
        self, step: str, keys: dict[str, str], inputs: dict[str, Any], params: dict[str, Any], **more: Any
    ) -> Job:
        """The families' scores need no model, so only a table's first one is asked for them."""
        settings = replace(self.settings.classify, train_on=None)  # where the folder lies changes no result
        is_first = (keys["feature_set"], keys["model"]) in classifiers(settings.models, [keys["feature_set"]])[:1]
        params = params | {"with_families": is_first and "features" in inputs}
        modules = [module_of(MODELS[keys["model"]].target)]
        return self._add(step, keys, inputs, settings, params=params, modules=modules, **more)

    def _collect_reliance(self, job: Job) -> None:
        self._collect("importances", job["importances"])
        if job.params["with_families"]:
            self._collect("families", job["families"])

    def _classify_new(self, training: Training) -> None:
        """Every model on every table of the full level that both cohorts have."""
        own, earlier = planned_files(self.jobs.by_name.values()), training.files
        made = [file for files in (own, earlier) for file in files.listed() if isinstance(file, Output)]
        params = training._asdict() | {"files": earlier._asdict(), "own_files": own._asdict()}
        params["exclude"] = self.settings.features.exclude
        usable = self.jobs.add("match_cohorts", inputs={"files": made}, params=params)["features"]
        held_out = []
        for name, model in classifiers(
            self.settings.classify.models, [name for name in own.tables if name in earlier.tables]
        ):
            keys = {"level": "full", "feature_set": name, "model": model}
            inputs = {"features": own.tables[name], "usable": usable}
            told = {"table": earlier.tables[name], "qc": earlier.qc, "study": training.earlier.study}
            size = os.path.getsize(told["table"]) / 1e6 if isinstance(told["table"], InputFile) else 0
            job = self._add_model("classify_new", keys, inputs, told, megabytes=size)
            self._collect("predictions", job["predictions"])
            if any(self.design.groups):
                self._collect_reliance(job)
                held_out.append(job["held_out"])
        if held_out:
            self._score(held_out, trained_elsewhere=True)

    def _train(self, keys: dict[str, str], measured: Measured) -> list[Output]:
        """Jobs that share out the splits, and a last fit on all labelled samples if there are others to predict."""
        settings, modules = self.settings.classify, [module_of(MODELS[keys["model"]].target)]
        fits = range(settings.splits + ("" in self.design.groups))
        per_job = max(NETWORK_WORK_PER_JOB // (len(self.design.samples) * settings.points * settings.epochs), 1)
        held_out = []
        for part, first in enumerate(fits[::per_job]):
            own = list(fits[first : first + per_job])
            told = {"params": {"fits": own}, "modules": modules}
            job = self._add("train_network", keys | {"part": part}, {"clouds": measured.clouds}, settings, **told)
            if first < settings.splits:
                held_out.append(job["held_out"])
            if settings.splits in own:
                self._collect("predictions", job["unlabelled"])
        return held_out


def classifiers(models: Sequence[str] | None, feature_sets: Sequence[str]) -> list[tuple[str, str]]:
    """(feature set, model) pairs. Unless models are named, each set has its own; other tools' tables get `auto`."""
    if not models:
        return [(name, FEATURE_SETS.get(name, FEATURE_SETS["extended"]).model) for name in feature_sets]
    on_tables = [(name, model) for name in feature_sets for model in models if not MODELS[model].neural]
    return on_tables + [(CURVES, model) for model in models if MODELS[model].neural]
