"""The registry of features, against what the sets emit and what the docs say."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageDraw

from builders import random_graph
from morphograph import measure, read_graph
from morphograph.config.catalogue import FEATURE_SETS
from morphograph.config.definitions import (
    FAMILIES,
    OTHER,
    UNITS,
    chosen,
    describe,
    entries,
    family_of,
    look_up,
    unit_text,
    unknown_names,
)
from morphograph.features.sholl import sholl_crossings
from morphograph.features.sholl_curves import collect_curves, curve_summaries
from running import ROOT

GRAPH_SETS = [name for name, own in FEATURE_SETS.items() if not own.from_mask]
SCALE = 4


@cache
def shapes():
    cells = [random_graph(1, dim, neuron=True).noting(soma_radius=3.0) for dim in (2, 3)]
    masks = [replace(cell, types=None, info={"area": 900.0, "area_fraction": 0.1, "pixel": 1.0}) for cell in cells]
    return [*cells, *masks, random_graph(2, 2, extra=25), random_graph(2, 3, extra=25), random_graph(3, 2, extra=1)]


def sholl_summaries(graph, step):
    return curve_summaries(collect_curves({"cell": sholl_crossings(graph, step)}, step)).loc["cell"].to_dict()


def everything(graph, scale=1):
    found = {name: measure(graph, name, bending_scale=3 * scale) for name in GRAPH_SETS}
    return found | {"extended": found["extended"] | sholl_summaries(graph, 10 * scale)}


def enlarged(graph):
    powers = {"soma_radius": 1, "pixel": 1, "area": graph.dim, "area_fraction": 0}
    info = {name: value * SCALE ** powers[name] for name, value in graph.info.items()}
    radii = None if graph.radii is None else graph.radii * SCALE
    return replace(graph, nodes=graph.nodes * SCALE, points=graph.points * SCALE, radii=radii, info=info)


def test_every_feature_has_an_entry_and_every_entry_a_feature(tmp_path):
    image = Image.new("L", (80, 80))
    ImageDraw.Draw(image).line([(5, 40), (40, 40), (70, 10), (40, 40), (70, 70)], fill=255, width=5)
    image.save(tmp_path / "mask.png")
    emitted = {("boxcount", "box_dimension")}
    for graph in [*shapes(), read_graph(tmp_path / "mask.png")]:
        emitted |= {(name, feature) for name, found in everything(graph).items() for feature in found}
    assert [feature for name, feature in emitted if family_of(feature, name) == OTHER] == []
    found = {(name, look_up(feature)[0].feature) for name, feature in emitted}
    assert [entry.feature for entry in entries() if (entry.feature_set, entry.feature) not in found] == []

    for own in map(describe, {feature for _, feature in emitted}):
        assert own.family in FAMILIES and own.unit in UNITS and own.lower != own.higher
        assert not set("{}/") & set(own.title + own.lower + own.higher)
    for name in GRAPH_SETS:
        titles = [describe(feature).title for own_set, feature in emitted if own_set == name]
        assert len(set(titles)) == len(titles)


@pytest.mark.parametrize("graph", shapes())
def test_each_unit_has_the_right_power_of_length(graph):
    large = everything(enlarged(graph), SCALE)
    for name, found in everything(graph).items():
        expected = {key: value * SCALE ** UNITS[describe(key).unit].power(graph.dim) for key, value in found.items()}
        assert large[name] == pytest.approx(expected, rel=1e-6, abs=1e-12, nan_ok=True)


@pytest.mark.parametrize("graph", shapes()[:2])
def test_radii_affect_all_of_calibre_and_nothing_else(graph):
    redrawn = replace(graph, radii=graph.radii**2, info={"soma_radius": 7.0})
    before, after = everything(graph), everything(redrawn)
    for name, found in before.items():
        changed = [key for key in found if not np.isclose(found[key], after[name][key], equal_nan=True)]
        assert changed == chosen([key for key in found if np.isfinite(found[key])], ["calibre"])


def test_a_mesh_lacks_exactly_the_features_that_need_a_tree():
    tree, mesh = (measure(random_graph(2, extra=extra), "extended") for extra in (0, 25))
    assert tree.keys() - mesh.keys() == {name for name in tree if describe(name).needs == "tree"}


def test_words_are_composed_of_neurite_and_statistic():
    assert describe("n_edges")[2:6] == ("Number of branches", "Number of branches", "fewer branches", "more branches")
    assert describe("terminal_length_p50").lower == "shorter terminal branches"
    own = describe("axon_radius_p90")
    assert own.title == "Axonal branch radius (90th percentile)"
    assert own.higher == "thicker axonal branches (90th percentile)"
    assert own.definition == "Mean radius of each branch: the 90th percentile. Of the axon alone"


def test_a_users_own_columns_get_a_neutral_form():
    assert describe("CD68 {a/b}")[:3] == (OTHER, "none", "CD68 {a/b}")
    assert describe("CD68 {a/b}").higher == "higher CD68 {a/b}"
    assert [family_of("diameter", name) for name in (None, "invariant", "table")] == ["size", "size", OTHER]
    assert family_of("total_length", "table") == "size"


@pytest.mark.parametrize(
    ("feature", "unit", "dim", "text"),
    [
        ("total_surface", "um", 3, "µm²"),
        ("hull_size", "microns", 3, "µm³"),
        ("branch_density", "px", 2, "px/px²"),
        ("curvature_mean", "m", 2, "rad/m"),
        ("total_length", None, 3, "units"),
        ("fork_angle_local", "um", 3, "°"),
        ("n_tips", "um", 3, ""),
    ],
)
def test_units_as_text(feature, unit, dim, text):
    assert unit_text(feature, unit, dim) == text


def test_names_and_families_choose_in_any_spelling():
    features = ["n_edges", "axon_taper", "neighbour_length_ratio", "Iba1", "soma_radius"]
    assert chosen(features, [" Caliber", "neighbor length ratio"]) == [features[1], features[2], features[4]]
    assert chosen(features, ["other", "sholl"]) == chosen(features, ["iba1"]) == ["Iba1"]
    assert unknown_names(["Caliber", "apical_n_tips", "iba1"], features) == []
    assert "Did you mean 'total_length'?" in unknown_names(["total_lenght"])[0]
    assert "Choose from: size, topology" in unknown_names(["qqq"])[0]


def documented_rows():
    """The rows that docs/features.md must hold, by the set that lists them."""
    rows = {"families": [f"| `{family}` | {meaning} |" for family, meaning in FAMILIES.items()]}
    for entry in entries():
        name = entry.feature.format(n="N", axis="x", statistic="*") + (" †" if "{neurite}" in entry.title else "")
        definition = entry.definition.format(n="N", axis="x")
        cells = [name.replace("*", r"\*"), entry.family, entry.unit, entry.needs, definition]
        rows.setdefault(entry.feature_set, []).append(f"| {' | '.join(cells)} |")
    return rows


def test_the_docs_list_the_registry():
    text = (ROOT / "docs/features.md").read_text(encoding="utf-8")
    for rows in documented_rows().values():
        table = "\n".join(rows)
        assert f"---|\n{table}\n\n" in text + "\n", f"docs/features.md should have these rows:\n{table}"
