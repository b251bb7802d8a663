"""The examples in the docstrings and in docs/python.md, run as they stand."""

import doctest
import inspect
import re

import matplotlib
import numpy as np
import pytest
import yaml

import morphograph as mg
from planning import load
from running import ROOT

METHODS = {name: getattr(mg.ShapeGraph, name) for name in ("from_arrays", "from_networkx", "plot", "to_networkx")}
PUBLIC = {name: getattr(mg, name) for name in mg.__all__ if name != "InputError"} | METHODS
PAGE = (ROOT / "docs/python.md").read_text()
pytestmark = pytest.mark.xdist_group("synthetic")


@pytest.mark.parametrize("name", PUBLIC)
def test_each_docstring_names_every_parameter_and_its_example_holds(name):
    text = inspect.getdoc(PUBLIC[name])
    described = re.findall(r"\w+", " ".join(re.findall(r"^[\w*, ]+$", text, re.MULTILINE)))
    assert set(inspect.signature(PUBLIC[name]).parameters) - {"self"} <= set(described)
    failed, tried = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, name, None, 0))
    assert tried and not failed


def test_the_page_runs_and_lists_every_name(tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)), names)
    names["plt"].close("all")
    assert "tortuosity" in " ".join(names["found"].query("q < 0.05")["feature"])
    reference = PAGE.partition("## Reference")[2]
    assert [name for name in mg.__all__ if f"`{name}" not in reference] == []


def test_the_steps_that_adjust_for_a_column_of_qc(tmp_path):
    steps = (ROOT / "docs/checks.md").read_text().partition("## Adjusting for a column")[2]
    sheet = mg.synthetic_cohort("swc").query("group != 'polar'")
    sheet = sheet.assign(voxel_size=["3 x 3 x 3"] * 2 + [""] * 22)  # which spaces the points of two cells widely
    table = mg.measure_all(sheet, "invariant")[["sample", "n_edges"]]
    names = {"mg": mg, "sheet": sheet, "table": table}
    exec("\n".join(re.findall(r"```python\n(.*?)```", steps, re.DOTALL)), names)
    rows = table.merge(sheet).merge(names["spacing"])
    model = np.column_stack([rows["group"] == "tortuous", rows["point_spacing"], np.ones(len(rows))])
    assert names["adjusted"]["estimate"].item() == pytest.approx(np.linalg.lstsq(model, rows["n_edges"])[0][0])
    assert names["without"][["n_a", "n_b"]].to_numpy().tolist() == [[10, 12]]

    names["spacing"].to_csv(tmp_path / "spacing.csv", index=False)
    settings = yaml.safe_load(re.search(r"```yaml\n(.*?)```", steps, re.DOTALL)[1])
    (covariate,) = load(tmp_path, sheet.to_csv(index=False), **settings).checked.design.covariates
    assert covariate.values == pytest.approx(tuple(rows["point_spacing"]))
