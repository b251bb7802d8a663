"""What a step is, and the names that all tracks share."""

from string import Formatter
from typing import NamedTuple

# The stages that the console shows, in their order.
FETCHING, REGISTERING, READING, REDUCING, MEASURING = "Fetching", "Registering", "Reading", "Reducing", "Measuring"
COMPARING, CLUSTERING, CLASSIFYING, REPORTING = "Comparing", "Clustering", "Classifying", "Reporting"
STAGES = (FETCHING, REGISTERING, READING, REDUCING, MEASURING, COMPARING, CLUSTERING, CLASSIFYING, REPORTING)

REPORT, SUMMARY, QC, SOURCE, FIGURES = "report.html", "summary.txt", "qc.tsv", "source", "figures"
# What users do not open, and may delete.
WORK, LOGS = "work", "logs"
PROVENANCE = "provenance"
DESIGN = "work/design.json"
# What each track's check of its samples writes.
CHECKED = {"table": QC, "design": DESIGN, "by_subject": "qc_subjects.tsv"}
# Snakemake empties a folder that is an output, so it gets copies of the figures for its own report.
PAGE = {"page": REPORT, "summary": SUMMARY, "figures": "work/figures"}


class Step(NamedTuple):
    """`outputs` are the files that Snakemake knows of. A job may `claim` more, in the `folder` named here.

    What a `costly` step made is removed only after a run has succeeded without it, and a step that `reuses` its
    files finds them still there when it runs again.
    """

    track: str
    stage: str
    outputs: dict[str, str]
    folder: str | None = None
    costly: bool = False
    reuses: bool = False

    @property
    def wildcards(self) -> list[str]:
        """Their names, in the order in which they stand in paths."""
        return [name for _, name, _, _ in Formatter().parse(next(iter(self.outputs.values()))) if name]
