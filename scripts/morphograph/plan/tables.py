"""The planner for a table of features that another tool has measured."""

import os
from collections.abc import Iterator
from functools import cached_property

from morphograph.config.catalogue import MODELS
from morphograph.errors import ProblemsError, listing
from morphograph.io.sheets import Row, Sheet, column_name, read_sheet
from morphograph.plan.analyses import AnalysisPlanner, Measured, analysis_problems
from morphograph.plan.dataset import Dataset
from morphograph.plan.jobs import JobList
from morphograph.plan.training import training_of
from morphograph.study.design import Design
from morphograph.study.feature_choice import choice_problems
from morphograph.study.feature_table import (
    DESCRIPTIVE,
    TABLE_SET,
    design_columns,
    read_features,
    with_plain_numbers,
    without_summary_rows,
)
from morphograph.study.members import FileFinder, Member
from morphograph.study.metadata import join


class TableDataset(Dataset):
    """The table is its own sheet, unless `samples` names one that lists the rows to use."""

    check_step, report_step = "read_table", "report_cohort"

    @property
    def sheet_path(self) -> str:
        """The sheet if there is one, and else the table."""
        return self.settings.samples or self.settings.table or ""

    def setting_problems(self) -> Iterator[str]:
        """A table is needed, and has no curves for the networks."""
        if not self.settings.table:
            yield "`table` is required: the path of a table with a `sample` column and the features."
        for model in self.settings.analysing.classify.models or ():
            if MODELS[model].neural:
                yield f"the model '{model}' reads curves, which a table does not have. Remove it."

    @cached_property
    def _table_and_summaries(self) -> tuple[Sheet, list[str]]:
        return without_summary_rows(read_sheet(self.settings.table or "", ["sample"]))

    @property
    def _table(self) -> Sheet:
        return self._table_and_summaries[0]

    @cached_property
    def _joined(self) -> tuple[Sheet, list[str]]:
        table = with_plain_numbers(self._table, self._headings)
        if not self.settings.samples:
            return table, []
        return join(self._own_sheet, "sample", table, "sample", self.settings.table or "")

    @cached_property
    def _own_sheet(self) -> Sheet:
        return read_sheet(self.sheet_path, ["sample"])

    @cached_property
    def _headings(self) -> dict[str, str]:
        """The features' names by their columns. A column that the sheet also has describes the sample."""
        taken = design_columns(self.settings.study) | set(self._own_sheet.columns if self.settings.samples else ())
        taken |= DESCRIPTIVE - {column_name(name) for name in self.settings.analysing.features.primary}
        try:
            features = read_features(self._table, taken)
        except ProblemsError as error:
            raise ProblemsError([f"{self.settings.table}: {problem}" for problem in error.problems]) from None
        return {name: heading for name, heading in self._table.columns.items() if heading in features}

    def read_sheet(self) -> Sheet:
        """With the table's columns joined to it."""
        return self._joined[0]

    def member(self, finder: FileFinder, row: Row, line: int) -> Member | None:
        """Rows name no files."""
        return None

    def design_problems(self, design: Design, members: list[Member]) -> Iterator[str]:
        """Also primary or excluded features that the table lacks."""
        yield from analysis_problems(self.settings.analysing, self.settings.study, design)
        yield from choice_problems(self.settings.analysing.features, {TABLE_SET: list(self._headings.values())})

    def plan(self, jobs: JobList) -> None:
        """Read, analyse and report."""
        study = self.planned_study
        notices = [*self._joined[1], *study.notices]
        used = {*self._headings, *design_columns(self.settings.study), "sample", self.checked.design.subject_column}
        if others := [heading for name, heading in self._table.columns.items() if name not in used]:
            notices.append(f"Columns not analysed as features: {listing(others)}.")
        if summaries := self._table_and_summaries[1]:
            notices.append(f"Rows not analysed as samples: {listing(summaries)}.")
        reader = jobs.add(
            self.check_step,
            params={"study": study._replace(notices=notices), "features": self._headings},
            megabytes=os.path.getsize(self.settings.table or "") / 1e6,
        )
        analyses = AnalysisPlanner(jobs, self.settings.analysing, self.checked.design, reader, self.run.seed)
        tables = {TABLE_SET: reader["features"]}
        analyses.plan({"full": Measured(tables)}, [TABLE_SET], training_of(self))
        files = {"design": reader["design"], "tables": {"qc": reader["table"], **analyses.tables}, "features": tables}
        self.plan_report(jobs, files | analyses.files)
