"""The examples in the docstrings and in docs/python.md, run as they stand."""

import doctest
import inspect
import re

import matplotlib
import pytest

import morphograph as mg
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
