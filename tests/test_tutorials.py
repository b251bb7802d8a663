"""Each tutorial, followed word for word.

Its `sh` blocks are run, and each line of a `text` block must be in what the last one printed. A `yaml` block is the
file that its first line names, and a `diff` block edits that file. Bold words must be on the report's page, and the
numbers of the quoted sentences must be those of the run.
"""

import os
import re

import pytest

from morphograph.demo.examples import brains, cells, streets
from morphograph.io.tables import read_table
from running import COMMAND, ROOT, call

pytestmark = pytest.mark.tutorials


def follow(name, folder):
    """The tutorial's text, and its results folder."""
    text, printed = (ROOT / f"docs/tutorials/{name}.md").read_text(encoding="utf-8"), ""
    environment = os.environ | {"PATH": os.pathsep.join([str(COMMAND.parent), os.environ["PATH"]])}
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        first, *rest = lines = block.splitlines(keepends=True)
        if language == "sh":
            printed = " ".join(call("bash", "-ec", block, cwd=folder, env=environment, input="").split())
        elif language == "text":
            assert [line for line in lines if line.strip() not in printed] == [], printed
        elif language == "yaml":
            named_file(folder, first).write_text("".join(rest))
        elif language == "diff":
            edit(named_file(folder, first), rest)
        else:
            assert not language
    results = folder / "results" / name
    page = (results / "report.html").read_text(encoding="utf-8")
    assert [words for words in re.findall(r"\*\*(.+?)\*\*", text) if words not in page] == []
    return text, results


def named_file(folder, comment):
    path = folder / comment.removeprefix("# ").strip()
    assert path.is_file()
    return path


def edit(path, diff):
    before, after = ("".join(line[1:] for line in diff if line[0] in (" ", sign)) for sign in "-+")
    assert path.read_text().count(before) == 1
    path.write_text(path.read_text().replace(before, after))


def block_quotes(text):
    return " ".join(re.findall(r"^> (.*)", text, re.MULTILINE))


def assert_quoted(text, *values):
    """The numbers in the block quotes are these, each rounded to the digits that it shows."""
    quotes = block_quotes(text).replace("95% CI", "")
    quoted = [number.replace(",", "") for number in re.findall(r"-?\d+(?:[.,]\d+)*", quotes)]
    assert len(quoted) == len(values), (quoted, values)
    digits = [len(number.partition(".")[2]) for number in quoted]
    assert quoted == [f"{value:.{own}f}" for value, own in zip(values, digits, strict=True)], values


def effects(results, *features):
    table = read_table(results / "differences.tsv").drop_duplicates("feature").set_index("feature")
    return [table.loc[feature] for feature in features]


def with_interval(row, times=1):
    return times * row.estimate, times * row.ci_low, times * row.ci_high


def kept(results):
    return read_table(results / "qc.tsv").query("status == 'ok'")


def test_cells(tmp_path):
    text, results = follow("cells", tmp_path)
    length, tips = effects(results, "total_length", "n_tips")
    assert_quoted(
        text,
        *(length.mean_b, length.mean_a, *with_interval(length), length.n_a, length.p_study, *with_interval(tips)),
        *(len(kept(results)), length.relabellings),
    )
    assert length.ci_low < -cells.SHORTENING * length.mean_a < length.ci_high
    assert tips.ci_low < 0 < tips.ci_high
    explained = block_quotes((ROOT / "docs/designs.md").read_text(encoding="utf-8"))
    assert explained in " ".join((results / "summary.txt").read_text(encoding="utf-8").split())


def test_vessels(tmp_path):
    text, results = follow("vessels", tmp_path)
    circuity, radius = effects(results, "circuity", "radius_by_length")
    eyes = kept(results)
    assert_quoted(
        text,
        *(*with_interval(circuity), circuity.n_a, circuity.p_study),
        *(radius.mean_a - radius.mean_b, *with_interval(radius)),
        *(len(eyes), *sorted(set(eyes["pixel"])), circuity.relabellings),
    )
    assert circuity.ci_low > 0 and radius.ci_low < 0 < radius.ci_high


def test_streets(tmp_path):
    text, results = follow("streets", tmp_path)
    circuity, degree = effects(results, "circuity_avg", "streets_per_node_avg")
    assert_quoted(
        text,
        *(*with_interval(circuity, 10), len(kept(results)), circuity.n_a, circuity.p_study),
        *(*with_interval(degree, 10), circuity.relabellings),
    )
    assert circuity.ci_low < streets.DETOUR_A_YEAR < circuity.ci_high
    assert degree.ci_low < 0 < degree.ci_high


def test_brains(tmp_path):
    text, results = follow("brains", tmp_path)
    volumes = read_table(results / "region_tests.tsv").query("measure == 'mean'").set_index("region")
    left, right = volumes.loc["Left hippocampus"], volumes.loc["Right hippocampus"]
    assert_quoted(
        text,
        *(-left.percent, -left.percent_high, -left.percent_low, left.n_a, left.p_study),
        *(right.percent, right.percent_low, right.percent_high),
        *(len(read_table(results / "parcels/15/parcels.tsv")), left.relabellings),
    )
    assert left.percent_low < -100 * brains.LOSS_IN_PATIENTS < left.percent_high
    assert right.percent_low < 0 < right.percent_high
    assert not kept(results)["outlier"].any()
    by_chance = read_table(results / "clusters.tsv").query("measure == 'mean' and p_study >= 0.05")
    assert by_chance["parcels"].tolist() == [1, 1, 1]
