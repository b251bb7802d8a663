"""Figures and choices of the report, without a run."""

from types import SimpleNamespace

import nibabel
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from morphograph.config.settings import DatasetSettings
from morphograph.report.classification import held_out_notes
from morphograph.report.effect_charts import Panel, estimate_caption, forest, subject_plots
from morphograph.report.graphs.cohort import CohortView
from morphograph.report.graphs.drawings import gallery
from morphograph.report.lettering import text_points
from morphograph.report.style import heat_map
from morphograph.report.warps.slices import effect_slices
from morphograph.report.wording import comparisons_of, one_against_other
from planning import design_of

LONG = "WIDE NAMES SUCH AS MMMM WWWW take more room than iiii"


@pytest.mark.parametrize("weight", ["normal", "bold"])
def test_widths_are_those_of_typeset_text(weight):
    for text in (LONG, "Share of length in direction band 1 (µm²)"):
        typeset, *_ = text_to_path.get_text_width_height_descent(text, FontProperties(size=9, weight=weight), False)
        assert text_points(text, 9, weight) == pytest.approx(typeset, rel=0.02)


def assert_nothing_is_cut_off(figure):
    drawn = figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer())
    assert (drawn.min >= 0).all() and (drawn.max <= figure.get_size_inches()).all()


@pytest.mark.parametrize(("rows", "columns"), [(["a"], [LONG] * 40), ([LONG] * 2, ["a", "b"]), (["a"], ["b"])])
def test_a_heat_map_has_room_for_its_labels(rows, columns):
    assert_nothing_is_cut_off(heat_map(np.zeros((len(rows), len(columns))), rows, columns, "Correlation", (-1, 1)))


def test_a_forest_plot_has_room_for_its_labels():
    rows = pd.DataFrame({"heading": [LONG], "label": "a", "size": 1, "low": -1000, "high": 1000, "is_found": True})
    assert_nothing_is_cut_off(forest(rows, "Effect"))


def test_the_interval_of_a_share_is_drawn_within_100_percent():
    design = design_of({"group": ["a"] * 4 + ["b"] * 4})
    effect = SimpleNamespace(mean_a=25, estimate=75, ci_low=40, ci_high=100)
    values, (comparison,) = np.repeat([0.0, 100.0], [3, 5]), comparisons_of(design).values()
    figure = subject_plots([Panel("Share", "%", values, effect, comparison, bounds=(0, 100))], design)
    assert [65, 100] in [list(line.get_ydata()) for line in figure.axes[0].lines]


def test_panels_have_room_for_their_titles():
    design = design_of({"group": ["healthy", "diabetic_retinopathy"] * 4}, groups=["healthy", "diabetic_retinopathy"])
    effect = SimpleNamespace(mean_a=1.04, estimate=0.00764, ci_low=-0.000691, ci_high=0.016)
    panel = Panel("Circuity", "", np.linspace(1.02, 1.06, 8), effect, *comparisons_of(design).values())
    figure = subject_plots([panel] * 4, design)
    figure.draw_without_rendering()
    assert_nothing_is_cut_off(figure)


def test_the_caption_promises_no_mark_for_an_interaction():
    design = design_of({"group": ["a", "b"] * 6, "sex": ["F"] * 6 + ["M"] * 6}, interaction="sex")
    main, interaction = (Panel("", "", np.ones(12), None, own) for own in comparisons_of(design).values())
    assert "interaction's estimate is in its title" in estimate_caption([main, interaction])
    assert "interaction" not in estimate_caption([main]) and "lack" not in estimate_caption([interaction])


def test_a_tie_is_not_called_a_majority():
    tie = {"sample": "s", "group": "a", "predicted": "b", "times_right": 1, "times_tested": 2}
    tables = {"held_out": pd.DataFrame([tie | {"feature_set": "extended", "model": "auto"}])}
    results = SimpleNamespace(levels=["full"], table=lambda name, level: tables.get(name, pd.DataFrame()))
    assert held_out_notes(results) == {"s": ["Held out, extended + auto: right 1 of 2 times, and mistaken for b."]}


@pytest.mark.parametrize(
    ("frames", "primary", "leader"),
    [(np.arange(40, 52), 0, "circuity"), (np.arange(40, 52), 1, "area_fraction"), ([500, 600] * 6, 0, "area_fraction")],
)
def test_the_share_of_foreground_leads_in_fields_but_not_in_cropped_cells(frames, primary, leader):
    design, names = design_of({"group": ["a", "b"] * 6}), ["area_fraction", "circuity"]
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 2)), columns=names)
    tests = {"feature": names, "family": ["calibre", "curvature"], "primary": [primary, 0], "p_study": [0.001, 0.01]}
    tests = pd.DataFrame(tests).assign(contrast="b - a", p=0.001, p_fwe=0.001, same_as="")
    results = SimpleNamespace(
        design=design,
        settings=DatasetSettings("mask"),
        is_image=True,
        features={"extended": values.assign(sample=design.samples, group=design.groups)},
        kept=pd.DataFrame({"sample": design.samples, "frame_size": frames}),
        table=lambda name, level: tests,
    )
    cohort = CohortView(results)
    assert cohort.distinct(cohort.found, 1)["feature"].tolist() == [leader]


@pytest.mark.parametrize("template", [None, "template.nii.gz"])
@pytest.mark.parametrize("x_step", [0.1, -0.1])
def test_a_finding_on_the_left_is_drawn_on_the_left_at_its_height(x_step, template):
    affine = nibabel.affines.from_matvec(np.diag([x_step, 0.1, 0.2]), [-3.5 * x_step, 0, 1])
    labels = np.arange(1, 8 * 6 * 20 + 1, dtype=np.int32).reshape(8, 6, 20)
    positions = nibabel.affines.apply_affine(affine, np.argwhere(labels))
    parcels = pd.DataFrame(positions.round(2), columns=["x", "y", "z"])
    is_found = parcels.eval("x == -0.35 and y == 0.5 and z == 2.2")
    parcels = parcels.assign(p_study=np.where(is_found, 0.01, 1), t=-5.0 * is_found, percent=-20.0)
    tests = SimpleNamespace(
        alpha=0.05, settings=SimpleNamespace(template=template), image=lambda _: nibabel.Nifti1Image(labels, affine)
    )
    axes = effect_slices(tests, parcels, "percent", "Change").axes[0]
    effect = axes.images[-1].get_array()
    ((row, column),) = np.argwhere(~effect.mask)
    heights = [text.get_text() for text in axes.texts if text.get_text().startswith("z")]
    assert (row, column % 8, heights[column // 8], effect[row, column]) == (5, 0, "z = 2.2", -20)


def test_the_gallery_has_one_scale_which_its_bar_gives(read):
    cells = {f"{length}": read([[1, 3, 0, 0, 0, 1, -1], [2, 3, length, 0, 0, 1, 1]]) for length in (50, 100)}
    figure = gallery({"a": cells}, "µm", is_image=False)
    bar, short, long = (np.ptp(line.get_xdata()) for line in figure.axes[0].lines)
    assert "20 µm" in [text.get_text() for text in figure.axes[0].texts]
    assert [short / bar, long / bar] == pytest.approx([2.5, 5])
    assert_nothing_is_cut_off(figure)


@pytest.mark.parametrize(
    ("one", "other", "text"),
    [
        (65.2, 126.4, "65.2 against 126 µm"),
        (1.0331, 1.04, "1.0331 against 1.0400 µm"),
        (1.0241, 1.0183, "1.0241 against 1.0183 µm"),
        (2, 2, "2 against 2 µm"),
    ],
)
def test_means_get_the_digits_that_tell_them_apart(one, other, text):
    assert one_against_other(one, other, "µm") == text
