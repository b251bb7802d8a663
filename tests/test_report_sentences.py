"""What the first screen says, against planted effects."""

import html
import re

import nibabel
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from morphograph import log_jacobian
from morphograph.config.units import SMOOTHING_PIXELS
from morphograph.io.tables import read_table
from pages import MOUSE_VOXEL, YEARLY_LOSS, is_near_lesion

pytestmark = pytest.mark.report
NUMBER = r"(-?[\d,]*\.?\d+(?:e-?\d+)?)"


def summary(results):
    return " ".join((results / "summary.txt").read_text().split())


def figures(sentence, text):
    """The numbers that stand in the text where the sentence has a #."""
    found = re.search(re.escape(sentence).replace(r"\#", NUMBER), text)
    assert found, text
    return [float(number.replace(",", "")) for number in found.groups()]


def test_a_difference_has_its_direction_size_interval_and_subjects(studies):
    text = summary(studies / "planted")
    means = pd.read_csv(studies.parent / "planted.csv").groupby(["group", "animal"])["n_edges"].mean()
    welch = stats.ttest_ind(means["treated"], means["control"], equal_var=False)
    assert "An effect was found: treated differs from control" in text
    said = figures(
        "treated samples have fewer branches than control samples: # against # (difference #, 95% interval # to #; 6 "
        "and 6 animals; p = ",
        text,
    )
    a, b = means["control"].mean(), means["treated"].mean()
    assert said == pytest.approx([b, a, b - a, *welch.confidence_interval()], rel=0.006) and said[3] < -61 < said[4]
    assert "tips" not in text and "other_" not in text


def test_without_an_effect_nothing_is_claimed(studies):
    text = summary(studies / "nothing")
    assert "No effect was shown" in text and "Named in advance: no effect was shown in circuity" in text
    assert " than " not in text.partition(" * ")[0]


def test_a_slope(studies):
    sentence = (
        "Samples with higher dose have more branches (slope # for each unit of dose, 95% interval # to #; 12 animals"
    )
    slope, low, high = figures(sentence, summary(studies / "slope"))
    assert low < 2 < high and slope == pytest.approx(2, abs=0.15)


def test_a_trend_over_doses_that_a_table_gives_for_each_group(studies):
    cells = pd.read_csv(studies.parent / "trend.csv")
    means = cells.assign(dose=cells["group"].map({"control": 0, "low": 1, "high": 2})).groupby("animal")
    line = stats.linregress(means["dose"].mean(), means["n_edges"].mean())
    assert read_table(studies / "trend/differences.tsv").set_index("feature").loc["n_edges", "estimate"] == (
        pytest.approx(line.slope)
    )


def test_an_exclusion_is_told_once(studies):
    assert summary(studies / "cells").count("Excluded ") == 1


def test_masks_have_their_own_methods_and_no_words_for_neurons(studies):
    page = (studies / "crops/report.html").read_text()
    assert all(
        words in page
        for words in ("Lengths are in pixels", f"SD of {SMOOTHING_PIXELS} pixels", "distance to the background")
    )
    assert not re.search("Any axon|the soma|animals or people", page)


def test_the_methods_name_outcomes_in_words(studies):
    assert "among themselves, were circuity." in (studies / "nothing/report.html").read_text()


def test_pairs(studies):
    text = summary(studies / "pairs")
    assert "after differs from before" in text and "Measures are repeated: 12 subjects" in text
    size, low, high = figures("(difference #, 95% interval # to #; 12 and 12 animals", text)
    assert low < 3 < high and size == pytest.approx(3, abs=0.5)


def test_of_24_groups_the_odd_one_is_named(studies):
    text = summary(studies / "many")
    assert figures("effect in # of 276 comparisons", text) == [23]
    assert "type 07 samples have more branches than" in text or "fewer branches than type 07" in text


def test_a_feature_that_differs_in_two_groups_leads_once_and_names_the_other(studies):
    text = summary(studies / "doses")
    assert text.count("more branches") == 1
    other = re.search(r"It also differs for (\w+) against control", text)[1]
    means = pd.read_csv(studies.parent / "doses.csv").groupby("group")["n_edges"].mean()
    assert figures(f"{other} against control (#; p", text) == pytest.approx([means[other] - means["control"]], abs=0.06)
    assert f"{other} samples have" not in text


def test_a_finding_in_the_crop_alone_says_so(studies):
    assert "share of foreground" in summary(studies / "crops")
    assert "depends on how they were cropped" in summary(studies / "crops")


def test_the_methods_name_subtypes_only_where_they_could_be_sought(studies):
    assert "Subtypes were sought" in (studies / "cells/report.html").read_text()
    assert "Subtypes were sought" not in (studies / "one/report.html").read_text()


def test_settings_are_set_as_code_and_heat_maps_name_features_in_words(studies):
    page = (studies / "cells/report.html").read_text().partition("<script")[0]
    assert "<code>subject</code>" in page and "`" not in page
    for name in ("correlations", "wasserstein"):
        figure = (studies / f"cells/figures/{name}.svg").read_text()
        assert ">Number of branches<" in figure and "n_edges" not in figure


@pytest.mark.parametrize("name", ["one", "unlabelled"])
def test_without_groups_nothing_is_compared(studies, name):
    assert "Nothing was compared" in summary(studies / name)


@pytest.mark.parametrize("name", ["planted", "cells", "brains"])
def test_the_page_says_what_the_summary_says_and_names_no_path(studies, name):
    page = (studies / name / "report.html").read_text()
    shown = " ".join(html.unescape(re.sub("<[^>]*>", "", page.partition("<script")[0])).split())
    for part in re.split(r"\n +[-!*] ", (studies / name / "summary.txt").read_text())[1:]:
        assert " ".join(part.replace("`", "").split()).partition(": ")[2] in shown
    assert str(studies.parent) not in page


def test_the_study_s_p_is_never_below_the_table_s_own(studies):
    for name in ("cells/differences.tsv", "brains/region_tests.tsv"):
        tests = read_table(studies / name).dropna(subset="p_fwe")
        assert (tests["p_study"] >= tests["p_fwe"]).all() and (tests["p_study"] < 0.05).any()


def test_a_lesion_is_placed_and_sized(studies):
    results, text = studies / "brains", summary(studies / "brains")
    assert "atrophy differs from control" in text and "Is degree lower in atrophy than in control?" in text
    *position, change = figures("The peak is at (#, #, #) mm in Left lower cortex (change #%", text)
    assert is_near_lesion(position) and -55 < change < -25
    peak = read_table(results / "clusters.tsv").query("measure == 'mean' and direction == 'lower'").iloc[0]
    assert is_near_lesion(peak[["x", "y", "z"]])
    labels, parcels = nibabel.load(results / "parcels/10/labels.nii.gz"), read_table(results / "parcels/10/parcels.tsv")
    voxels = nibabel.affines.apply_affine(np.linalg.inv(labels.affine), parcels[["x", "y", "z"]])
    assert (labels.get_fdata()[tuple(np.rint(voxels).astype(int).T)] == parcels["parcel"]).mean() > 0.995
    at_peak = np.asarray(nibabel.load(results / "parcels/10/labels.nii.gz").dataobj) == peak["parcel"]
    for name in ("percent", "p_study", "p_tfce"):
        painted = nibabel.load(results / f"parcels/10/maps/mean_{name}.nii.gz").get_fdata()
        assert painted[at_peak] == pytest.approx(peak[name], rel=1e-5)
    assert (results / "parcels/10/tests/kl_exp.tsv").exists() and (results / "classification.tsv").exists()
    assert [path.name for path in (results / "parcels/10/graphs").iterdir()] == ["control_01.tsv"]


def test_brains_are_warned_of_a_confound_and_of_no_other_column(studies):
    lines = (studies / "brains/summary.txt").read_text().splitlines()
    assert any(line.startswith("  ! ") and "'age'" in line for line in lines)
    assert read_table(studies / "brains/threats.tsv")["column"].tolist() == ["age"]
    assert "weight" not in summary(studies / "brains")


def test_every_region_named_in_advance_is_on_the_first_screen_and_in_the_methods(studies):
    first_screen = summary(studies / "visits").partition("* Subjects")[0]
    named = read_table(studies / "visits/region_tests.tsv").query("primary == 1")["region"].unique()
    assert len(named) == 6 and {"Cortex (both sides)", "Hippocampus (both sides)"} <= set(named)
    assert all(region in first_screen for region in named)
    page = html.unescape((studies / "patient/report.html").read_text())
    assert "Each scan was compared with the group 'control'" in page
    assert f"{named[-2]} and {named[-1]} were named in advance." in (studies / "visits/report.html").read_text()


def test_regional_volumes_are_sums_of_jacobians_and_are_what_is_tested(studies):
    volumes = read_table(studies / "brains/volumes.tsv").set_index("sample")
    labels = nibabel.load(studies.parent / "brains/labels.nii.gz").get_fdata()
    logs = log_jacobian(studies.parent / "brains/files/atrophy_01_1Warp.nii.gz").get_fdata()
    assert volumes.loc["atrophy_01", "Left lower cortex"] == pytest.approx(4**3 * np.exp(logs[labels == 2]).sum())
    atrophy, control = (own for _, own in np.log(volumes["Left lower cortex"]).groupby(volumes["group"]))
    row = read_table(studies / "brains/region_tests.tsv").set_index(["measure", "region"]).sort_index()
    row, welch = row.loc["mean", "Left lower cortex"], stats.ttest_ind(atrophy, control, equal_var=False)
    assert [row["p"], row["percent_low"]] == pytest.approx(
        [welch.pvalue, 100 * np.expm1(welch.confidence_interval()[0])], rel=1e-4
    )


def test_a_difference_in_the_rate_of_atrophy_is_recovered(studies):
    text = summary(studies / "visits")
    assert "the slope on year depends on arm" in text
    sentence = (
        "the volume of Left hippocampus, the slope on year is #% lower for arm patient than for control "
        "(change #%, 95% interval # to #%"
    )
    _, _, low, high = figures(sentence, text)
    assert low < 100 * ((1 - YEARLY_LOSS["patient"]) / (1 - YEARLY_LOSS["control"]) - 1) < high < 0
    tests = read_table(studies / "visits/region_tests.tsv")
    assert not (tests.loc[tests["region"].str.startswith("Right"), "p_study"] < 0.05).any()


def test_a_single_patient_is_compared_with_the_controls(studies):
    text = summary(studies / "patient")
    assert "Too few patients for a test of groups. Some regions deviate" in text
    assert figures("Right cortex (+#%", text)[0] == pytest.approx(49, abs=8)
    assert "Named in advance, with the least corrected p" in text and "Left hippocampus (" in text
    z = nibabel.load(studies / "patient/z_maps/m20_0_z.nii.gz")
    assert z.header.get_zooms() == pytest.approx([MOUSE_VOXEL] * 3)
    assert z.get_fdata()[12:22, 2:18, 8:14].mean() > 2 > 0.5 > abs(z.get_fdata()[2:12, 2:18, 8:14].mean())
