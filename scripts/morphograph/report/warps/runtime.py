"""The table of what the analysis cost."""

import pandas as pd

from morphograph.report.page import Page
from morphograph.report.results import Results


def add(page: Page, results: Results) -> None:
    """Add the table."""
    rows = [(name.partition("/")[0], own.cpu_seconds, own.peak_megabytes) for name, own in results.receipts.items()]
    steps = pd.DataFrame(rows, columns=["step", "seconds", "peak"]).groupby("step", sort=False)
    page.table(
        "runtime",
        steps.agg(jobs=("peak", "size"), seconds=("seconds", "sum"), peak=("peak", "max")).reset_index(),
        {"step": "Step", "jobs": "Jobs", "seconds": "CPU seconds", "peak": "Peak memory (MB)"},
        "Start-up included.",
    )
