"""Datasets and designs for the tests, without running anything."""

import pandas as pd

from morphograph.config.schema import checked
from morphograph.config.settings import Study
from morphograph.errors import ProblemsError
from morphograph.io.sheets import sheet_from_frame
from morphograph.plan.project import load_project
from morphograph.study.samples import choose_samples

SHEET = "sample\tpath\tgroup\n007\ta.swc\tNA\ncélula 2\tb.swc\twild type\n"


def load(folder, sheet=SHEET, **settings):
    """The dataset of a sheet whose rows name a.swc or b.swc."""
    for name in ("a.swc", "b.swc"):
        (folder / name).touch()
    (folder / "s.tsv").write_text(sheet)
    config = {"results": str(folder / "results"), "datasets": {"d": {"kind": "swc", "samples": "s.tsv", **settings}}}
    (folder / "config.yaml").write_text("datasets:")
    return load_project(config, [folder / "config.yaml"]).datasets["d"]


def named(columns):
    """A DataFrame whose samples' names keep the rows' order."""
    frame = pd.DataFrame(columns)
    return frame.assign(sample=[f"s{row:05}" for row in range(len(frame))])


def sheet_text(**columns):
    """Each column is a string of cells, separated by spaces; an underscore is an empty cell."""
    cells = {name: [cell.replace("_", "") for cell in text.split()] for name, text in columns.items()}
    return named(cells).assign(path="a.swc").to_csv(index=False)


def design_of(columns, **settings):
    samples = choose_samples(sheet_from_frame(named(columns)), checked(Study, **settings))
    if samples.problems:
        raise ProblemsError(samples.problems)
    return samples.design
