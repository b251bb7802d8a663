"""Sholl curves: their counts, their step, their tables and their test."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats
from skimage.draw import disk, line

from builders import disguised, lattice, random_graph
from morphograph import InputError, read_graph
from morphograph.features.sholl import Reach, choose_step, is_one_arbor, sholl_centre, sholl_crossings
from morphograph.features.sholl_curves import collect_curves, curve_summaries, curve_table, load_curves, save_curves
from morphograph.stats.curves import curve_effects, curve_subject_means
from morphograph.stats.engine import Tests as Searched
from morphograph.stats.features import feature_tests
from morphograph.stats.verdict import CURVES, correct_cohort
from planning import design_of

# A basal dendrite that forks at 15, an apical one to 35, and a stem that turns from basal to axon at 12.
CELL = """1 1 0 0 0 3 -1
2 3 15 0 0 1 1
3 3 25 0 1 1 2
4 3 24 7 0 1 2
5 4 0 35 0 1 1
6 3 0 -12 0 1 1
7 2 0 -45 0 1 6
"""


def as_lists(crossings):
    return {name: counts.tolist() for name, counts in crossings.items()}


def test_crossings_counted_by_hand(tmp_path):
    (tmp_path / "c.swc").write_text(CELL)
    graph = read_graph(tmp_path / "c.swc")
    assert as_lists(sholl_crossings(graph, 10)) == {
        "all": [3, 4, 2, 1, 0],
        "axon": [0, 1, 1, 1, 0],
        "dendrite": [3, 3, 1, 0, 0],
        "basal": [2, 2, 0, 0, 0],
        "apical": [1, 1, 1, 0, 0],
    }
    assert sholl_crossings(graph, 10, with_axon=False)["all"].tolist() == [3, 3, 1, 0, 0]


def test_crossings_do_not_change_with_motion_order_or_subdivision():
    graph = random_graph(1, 3, neuron=True)
    assert as_lists(sholl_crossings(disguised(graph, 2), 5)) == as_lists(sholl_crossings(graph, 5))


def test_crossings_of_a_real_cell_match_neurom(data):
    import neurom

    path = data / "markram_rat_cortex/files/C130200-19.swc"
    ours, cell = sholl_crossings(read_graph(path), 100), neurom.load_morphology(path)
    radii = 100.0 * np.arange(1, len(ours["all"]) + 1)
    for name, kind in (("axon", neurom.AXON), ("basal", neurom.BASAL_DENDRITE)):
        theirs = neurom.get("sholl_crossings", cell, neurite_type=kind, radii=radii)
        assert ours[name].tolist() == theirs and sum(theirs) > 0


def test_a_mask_s_curve_is_taken_about_its_soma(tmp_path):
    pixels = np.zeros((120, 200), bool)
    pixels[disk((60, 50), 9)] = True
    for ends in ((60, 50, 60, 190), (60, 50, 15, 50), (60, 50, 105, 50), (60, 120, 20, 160), (60, 130, 100, 170)):
        pixels[line(*ends)] = True
    Image.fromarray(pixels).save(tmp_path / "m.png")
    graph = read_graph(tmp_path / "m.png")
    assert sholl_centre(graph) == pytest.approx([50, 60], abs=2)
    assert sholl_crossings(graph, 30)["all"].tolist()[:3] == [3, 1, 3]
    assert is_one_arbor(graph) and not is_one_arbor(lattice())
    assert not is_one_arbor(replace(graph, info={"length_added": graph.length / 4}))


@pytest.mark.parametrize(("usual", "step"), [(47, 2), (50, 5), (224, 20), (0.03, 0.002), (1000, 100)])
def test_the_default_step_is_round_and_follows_the_median_cell(usual, step):
    reaches = {name: Reach(5 * usual * scale, usual * scale) for name, scale in zip("abc", (0.1, 1, 7), strict=True)}
    assert choose_step(reaches, None) == step


def test_the_number_of_radii_is_limited():
    reaches = {"a": Reach(50, 50), "b": Reach(50, 50), "in_nm": Reach(50_000, 50_000)}
    assert choose_step(reaches, None) == 50 and choose_step(reaches, 30) == 30
    with pytest.raises(InputError, match=r"in_nm reaches .* 50 or more"):
        choose_step(reaches, 10)


def test_tables_have_zeros_beyond_a_cell_and_nothing_for_a_type_that_it_lacks(tmp_path):
    short, long = np.array([2, 5, 0]), np.array([3, 4, 4, 1, 0, 0])
    by_sample = {"b": {"all": long, "axon": long}, "a": {"all": short, "dendrite": short, "basal": short}}
    save_curves(collect_curves(by_sample, 0.5), tmp_path / "c.npz")
    curves = load_curves(tmp_path / "c.npz")
    table = curve_table(curves)
    assert table.groupby(["sample", "neurite"], sort=False)["crossings"].agg(list).to_dict() == {
        ("a", "all"): [2, 5, 0, 0, 0],
        ("a", "dendrite"): [2, 5, 0],
        ("b", "all"): [3, 4, 4, 1, 0],
        ("b", "axon"): [3, 4, 4, 1, 0],
    }
    summaries = curve_summaries(curves)
    assert summaries.loc["b", ["sholl_peak", "sholl_peak_radius", "sholl_area"]].tolist() == [4, 1, 6]
    assert summaries.loc["a"].filter(like="axon_").isna().all()


def counts_of(animals, seed, gain=1.0):
    """Synthetic: five cells an animal. The second half of the animals have `gain` times the crossings."""
    rng, radii = np.random.default_rng(seed), np.arange(1.0, 21)
    animal = np.repeat(np.arange(animals), 5)
    is_second = animal >= animals / 2
    level = rng.lognormal(0, 0.1, animals)[animal] * np.where(is_second, gain, 1)
    curve = pd.DataFrame(rng.poisson(level[:, None] * 8 * radii * np.exp(-radii / 5)).astype(float), columns=radii)
    return curve, {"subject": animal, "group": np.where(is_second, "b", "a")}


def test_each_radius_has_welch_s_interval_on_subject_means():
    curve, sheet = counts_of(16, 0, gain=1.3)
    found = curve_effects({"all": curve, "dendrite": curve.copy()}, design_of(sheet), 199, 0)
    means = curve.groupby(sheet["subject"]).mean().to_numpy()
    interval = stats.ttest_ind(means[8:], means[:8], equal_var=False).confidence_interval()
    own = found.differences.query("neurite == 'all'")
    assert own["ci_low"].to_numpy() == pytest.approx(interval.low)
    assert own["ci_high"].to_numpy() == pytest.approx(interval.high)
    assert found.tests["same_as"].tolist() == ["", "all"]
    assert found.tests[["p", "p_fwe"]].to_numpy() == pytest.approx(own["p_fwe"].min()) and own["p_fwe"].min() < 0.05


def test_a_radius_that_few_cells_reach_has_an_estimate_and_no_test():
    curve, sheet = counts_of(16, 0)
    curve[21.0] = (curve.index < 5) * 2.0
    last = curve_effects({"all": curve}, design_of(sheet), 99, 0).differences.iloc[-1]
    assert last["estimate"] == pytest.approx(-0.25) and last[["ci_low", "p", "p_fwe"]].isna().all()


def test_three_animals_a_group_show_a_broad_difference_and_seldom_a_false_one():
    def share_found(gain):
        draws = (counts_of(6, seed, gain) for seed in range(20))
        return np.mean([curve_effects({"all": c}, design_of(s), 99, 0).tests["p"].item() < 0.05 for c, s in draws])

    assert share_found(1) <= 0.1 and share_found(1.8) >= 0.7


def test_a_neurite_that_one_group_lacks_is_not_tested_and_subject_means_count_the_cells_that_have_it():
    curve, sheet = counts_of(8, 0)
    curves = {"all": curve, "axon": curve.iloc[2:20].reindex(curve.index)}
    tests = curve_effects(curves, design_of(sheet), 99, 0).tests.set_index("neurite")
    assert tests["p"].isna().tolist() == [False, True] and "too few" in tests.loc["axon", "note"]
    means = curve_subject_means(curves, design_of(sheet)).query("neurite == 'axon' and radius == 3")
    assert means["n"].tolist() == [3, 5, 5, 5]
    assert means["crossings"].iloc[0] == pytest.approx(curve.loc[2:4, 3.0].mean())


def test_a_slope_keeps_its_column_in_the_subject_means_and_no_contrast_gives_no_test():
    curve, sheet = counts_of(12, 0, gain=1.6)
    design = design_of({"subject": sheet["subject"], "radius": sheet["subject"] // 2}, predictor="radius")
    assert curve_effects({"all": curve}, design, 199, 0).tests["p"].item() < 0.05
    means = curve_subject_means({"all": curve}, design)
    assert list(means) == ["subject", "group", "sheet_radius", "n", "neurite", "radius", "crossings"]
    assert curve_effects({"all": curve}, design_of({"subject": sheet["subject"]}), 99, 0).tests.empty


def test_many_curves_that_plainly_differ_are_findings_of_the_whole_study():
    rng, groups = np.random.default_rng(0), np.repeat(list("abcde"), 12)
    design, shift = design_of({"group": groups}), 9 * (groups == "e")[:, None]
    curves = {name: pd.DataFrame(rng.poisson(10, (60, 8)) + shift, columns=range(1, 9)) for name in "vwxyz"}
    found = curve_effects(curves, design, 999, 0)
    features, searches = feature_tests(pd.DataFrame(rng.normal(size=(60, 5))), design, [], 999, 0)
    further = {CURVES: Searched(found.tests, found.searches)}
    tests = correct_cohort([Searched(features.assign(level="full", feature_set="x"), searches)], further).tests
    tests = tests[tests["analysis"] == CURVES]
    assert ((tests["p_study"] < 0.01) == tests["contrast"].str.startswith("e")).all() and len(tests) == 50
