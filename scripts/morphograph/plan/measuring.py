"""The jobs that turn a dataset's graphs into tables of features, Sholl curves and points."""

from collections.abc import Mapping

from morphograph.config.catalogue import FEATURE_SETS, GROMOV_WASSERSTEIN, REDUCTION_METHODS
from morphograph.config.settings import DatasetSettings
from morphograph.plan.batches import megabytes
from morphograph.plan.jobs import Job, JobList, Output, module_of
from morphograph.study.members import Member

# The graphs of each batch, by the batch's name.
Store = dict[str, Output]
# The tables of these sets end with the summaries of the Sholl curves.
SETS_WITH_SHOLL = ("extended", "aligned")
# Gromov-Wasserstein distances are shared out among jobs.
PAIRS_PER_JOB, MAX_DISTANCE_JOBS = 1500, 500


def may_cut_axons(settings: DatasetSettings) -> bool:
    """Whether the cohort decides what a whole cell is. A config that names `neurites` has decided."""
    return settings.kind == "swc" and not settings.reading.neurites


class MeasuringPlanner:
    """`stores` are the full and the reduced graphs. `survey` is the job that sees all full graphs, if there is one.

    A cell with an axon is measured both with and without it, and its row is chosen when the table is made. So a batch's
    job does not depend on the other batches.
    """

    def __init__(self, jobs: JobList, settings: DatasetSettings, stores: dict[str, Store], design: Output) -> None:
        self.jobs, self.settings, self.stores, self.design = jobs, settings, stores, design
        self.survey = self._plan_survey()
        self._whole_cells = (
            {"whole_cells": self.survey["whole_cells"]} if self.survey and may_cut_axons(settings) else {}
        )

    def _plan_survey(self) -> Job | None:
        kind, step, reduce = self.settings.kind, self.settings.measuring.sholl_step, self.settings.measuring.reduce
        if kind == "network" and step is None:
            return None
        params = {
            "step": step,
            "only_arbors": kind == "mask" and step is None,
            "may_cut_axons": may_cut_axons(self.settings),
            # Besides the graphs, this alone decides which samples are kept.
            "max_edges": REDUCTION_METHODS[reduce.method].max_edges if reduce else None,
        }
        return self.jobs.add("survey_graphs", inputs=self._graphs("full"), params=params, gate=self.design)

    def _graphs(self, level: str) -> dict[str, list[Output]]:
        return {"graphs": list(self.stores[_store_of(level)].values())}

    def sholl_tables(self, seed: int) -> dict[str, Output]:
        """The curves, and with the analysis `compare` their subject means and tests."""
        if not self.survey:
            return {}
        tables, analysing = {"sholl": self.survey["table"]}, self.settings.analysing
        if "compare" in analysing.analyses:
            inputs = {"design": self.design, "curves": self.survey["curves"]}
            params = {"permutations": analysing.compare.permutations, "seed": seed}
            job = self.jobs.add("compare_curves", inputs=inputs, params=params)
            tables |= {name: job[name] for name in job.outputs if name != "searches"}
        return tables

    def feature_tables(self, levels: list[str], batches: Mapping[str, list[Member]]) -> dict[str, dict[str, Output]]:
        """By level and feature set. A mask's pixels have only the full level."""
        tables: dict[str, dict[str, Output]] = {level: {} for level in levels}
        for name in self.settings.measuring.feature_sets:
            if name == GROMOV_WASSERSTEIN:
                continue
            if FEATURE_SETS[name].from_mask:
                tables["full"][name] = self._table("full", name, self._measure_masks(name, batches))
                continue
            measured = {store: self._measure_graphs(name, store) for store in self.stores}
            for level in levels:
                tables[level][name] = self._table(level, name, measured[_store_of(level)])
        return tables

    def _measure_graphs(self, name: str, store: str) -> list[Output]:
        params = {
            "bending_scale": self.settings.measuring.bending_scale,
            "also_without_axon": store == "full" and may_cut_axons(self.settings),
        }
        return [
            self._measure("measure_graphs", {"store": store, "feature_set": name, "batch": batch}, graphs, params)
            for batch, graphs in self.stores[store].items()
        ]

    def _measure_masks(self, name: str, batches: Mapping[str, list[Member]]) -> list[Output]:
        return [
            self._measure(
                "measure_masks",
                {"feature_set": name, "batch": batch},
                self.stores["full"][batch],
                {"members": members, "reading": self.settings.reading},
                megabytes(members),
            )
            for batch, members in batches.items()
        ]

    def _measure(
        self, step: str, keys: dict[str, str], graphs: Output, params: Mapping[str, object], size: float = 0
    ) -> Output:
        modules = [module_of(FEATURE_SETS[keys["feature_set"]].target)]
        details = {"params": params, "gate": self.design, "modules": modules, "megabytes": size}
        return self.jobs.add(step, keys, inputs={"graphs": graphs}, **details)["features"]

    def _table(self, level: str, name: str, features: list[Output]) -> Output:
        has_sholl = level == "full" and name in SETS_WITH_SHOLL
        curves = {"curves": self.survey["curves"]} if self.survey and has_sholl else {}
        inputs = {"design": self.design, "features": features, **self._whole_cells, **curves}
        return self.jobs.add("feature_table", {"level": level, "feature_set": name}, inputs=inputs)["table"]

    def _sample(self, step: str, level: str, params: Mapping[str, object]) -> Job:
        inputs = {**self._graphs(level), **self._whole_cells}
        return self.jobs.add(step, {"level": level}, inputs=inputs, params=params, gate=self.design)

    def clouds(self, level: str) -> Output:
        """The graphs as evenly spread points, for the networks."""
        return self._sample("sample_clouds", level, {"points": self.settings.analysing.classify.points})["clouds"]

    def distances(self, level: str, n_samples: int, seed: int) -> list[Output]:
        """The parts of the matrix of Gromov-Wasserstein distances."""
        told = {"settings": self.settings.measuring.gromov_wasserstein}
        spaces = self._sample("sample_spaces", level, told)["spaces"]
        pairs = n_samples * (n_samples - 1) // 2
        parts = min(max(pairs // PAIRS_PER_JOB, 2), MAX_DISTANCE_JOBS)
        details = {"inputs": {"spaces": spaces}, "params": told | {"parts": parts, "seed": seed}, "gate": self.design}
        return [
            self.jobs.add("gromov_wasserstein", {"level": level, "part": part}, **details)["distances"]
            for part in range(parts)
        ]


def _store_of(level: str) -> str:
    return "full" if level == "full" else "reduced"
