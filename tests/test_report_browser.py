"""The pages in a browser, offline."""

import base64
import io
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from morphograph.io.tables import read_table
from pages import HOSTILE, is_near_lesion

pytestmark = [pytest.mark.report, pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")]
NAMES = ["planted", "nothing", "slope", "pairs", "many", "cells", "one", "unlabelled", "visits", "patient", "brains"]
ALL_DRAWN = "[...document.querySelectorAll('.plot')].every(plot => plot.closest('[hidden]') || plot.data)"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def opened(browser, studies):
    """Opens a page with nothing folded. Any script error, or request beyond the file, fails the test."""
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(error.stack))
    page.on("request", lambda own: own.url.startswith(("file:", "data:", "blob:")) or problems.append(own.url))

    def open_page(name, width=1100):
        page.set_viewport_size({"width": width, "height": 20_000})
        page.goto((studies / name / "report.html").as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(details => { details.open = true; })")
        page.wait_for_function(ALL_DRAWN)
        return page

    yield open_page
    page.close()
    assert not problems


def shows(page, selector, text):
    page.locator(selector).filter(has_text=text).first.wait_for(timeout=15_000)
    return True


def traces(page, part):
    return page.evaluate(f"document.querySelector('#{part} .plot').data")


def saved(page, figure, ending):
    with page.expect_download() as download:
        page.locator(f"figure[data-name={figure}] [data-save={ending}]").first.click()
    return download.value.path()


def click_dot(page, part):
    dot = page.locator(f"#{part} .point").first
    dot.scroll_into_view_if_needed()
    box = dot.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=150)


@pytest.mark.parametrize("name", NAMES)
def test_every_page_draws_everything_at_phone_width(opened, name):
    page = opened(name, 380)
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.locator("b").count() == 0 and not re.search(r"\bnan\b|NaN|\bNone\b(?! was)", page.inner_text("main"))


def test_any_feature_is_plotted_by_subject_with_its_definition(opened, studies):
    page = opened("pairs")
    page.select_option("#explorer select", label="Number of branches")
    assert shows(page, "#explorer .about", "(n_edges)")
    expected = read_table(studies / "pairs/subjects/full/table.tsv").set_index(["subject", "group"])["n_edges"]
    drawn = traces(page, "explorer")
    bold = next(own for own in drawn if own.get("name") == "after" and own["text"][0].startswith("Mean"))
    assert bold["y"] == pytest.approx(
        [expected[text.removeprefix("Mean of "), "after"] for text in bold["text"]], rel=1e-4
    )
    assert sum(own.get("y", []).count(None) for own in drawn) == 12  # a broken line with a piece for each pair
    table = pd.read_csv(saved(page, "feature", "tsv"), sep="\t").set_index("sample")["n_edges"]
    given = pd.read_csv(studies.parent / "pairs.csv").set_index("sample")["n_edges"]
    assert table.to_dict() == pytest.approx(given.to_dict(), rel=1e-3)


def test_a_slope_is_drawn_as_a_line(opened):
    line = next(own for own in traces(opened("slope"), "explorer") if own["mode"] == "lines" and len(own["x"]) > 2)
    assert np.polyfit(line["x"], line["y"], 1)[0] == pytest.approx(2, abs=0.15)


def test_a_finding_leads_to_its_plot_by_keyboard(opened):
    page = opened("many")
    page.select_option("#explorer select", label="Circuity")
    page.locator("#findings .link").first.focus()
    page.keyboard.press("Enter")
    assert shows(page, "#explorer .about", "type 07") and shows(page, "#explorer h3", "Number of branches")
    assert page.evaluate("document.activeElement.id") == "explorer"


def test_a_sample_is_found_by_name_and_from_dots_and_shows_its_shape(opened, studies):
    page = opened("cells")
    page.fill("#finder input", "=1+1")
    page.keyboard.press("Enter")
    assert shows(page, "#finder h3", HOSTILE) and page.locator("b").count() == 0
    *lines, bar = traces(page, "finder")
    points = np.array([[x, y] for own in lines for x, y in zip(own["x"], own["y"], strict=True)], float)
    length = read_table(studies / "cells/qc.tsv").set_index("sample")["length_kept"][HOSTILE]
    assert 0.6 * length < np.nansum(np.hypot(*np.diff(points, axis=0).T)) < 1.05 * length  # a projection is shorter
    assert shows(page, "#finder .annotation", f"{bar['x'][1] - bar['x'][0]:.0f} µm")
    for part in ("embedding", "explorer"):
        page.fill("#finder input", "tortuous_08")
        page.keyboard.press("Enter")
        assert shows(page, "#finder h3", "tortuous_08")
        click_dot(page, part)
        page.wait_for_function("document.querySelector('#finder h3').textContent !== 'tortuous_08'")
    page.fill("#finder input", "nobody")
    page.keyboard.press("Enter")
    assert shows(page, "#finder output", "no sample called nobody")
    page.locator("figure[data-name=predictions] .link").click()
    assert shows(page, "#finder .about", "calls it tortuous")


def test_a_mask_lies_under_each_level(opened):
    page = opened("unlabelled")
    full = traces(page, "finder")[0]
    (mask,) = page.evaluate("document.querySelector('#finder .plot').layout.images")
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(mask["source"].partition(",")[2]))))
    x, y = (np.array([value for value in full[axis] if value is not None]) for axis in "xy")
    rows, columns = (y - mask["y"]) / mask["sizey"] * len(pixels), (x - mask["x"]) / mask["sizex"] * pixels.shape[1]
    assert (
        pixels[rows.astype(int).clip(max=len(pixels) - 1), columns.astype(int).clip(max=pixels.shape[1] - 1)].mean()
        > 0.9
    )
    page.select_option("#finder select", label="0.5")
    page.wait_for_function(f"document.querySelector('#finder .plot').data[0].x.length < {len(full['x'])}")


def test_a_peak_leads_to_its_place_and_the_slices_can_be_moved(opened):
    page = opened("brains")
    page.locator("#brain [type=range]").first.focus()
    page.keyboard.press("End")
    assert shows(page, "#brain output", "outside the labels")
    page.locator("figure[data-name=peaks] .link", has_text="Left lower cortex").first.click()
    assert shows(page, "#brain output", "Left lower cortex")
    before = page.inner_text("#brain output")
    assert is_near_lesion(re.match(r"\((.*?)\)", before)[1].split(","))
    assert all(word in page.inner_text("#brain .plot") for word in ("Left · Right", "Axial", "smaller in atrophy"))
    box = page.locator("#brain .nsewdrag").nth(2).bounding_box()
    page.mouse.click(box["x"] + 0.75 * box["width"], box["y"] + box["height"] / 2, delay=150)
    page.wait_for_function("/^\\(\\d/.test(document.querySelector('#brain output').textContent)")  # x is positive


def test_the_viewer_works_at_mouse_scale(opened):
    page = opened("patient")
    assert shows(page, "#brain output", "Right cortex")
    assert re.match(r"\(\d\.\d, -?\d\.\d, \d\.\d\) mm", page.inner_text("#brain output"))


@pytest.mark.parametrize(
    ("name", "figure", "words"),
    [
        ("planted", "subject_means", "Number of branches"),
        ("planted", "feature", "Number of branches"),
        ("cells", "sample", "µm"),
        ("cells", "confusion", "Predicted"),
        ("brains", "slices", "Coronal"),
        ("brains", "map_mean", "Change in volume"),
    ],
)
def test_figures_are_saved_with_editable_text(opened, tmp_path, name, figure, words):
    page = opened(name)
    assert words in "".join(ElementTree.parse(saved(page, figure, "svg")).getroot().itertext())
    pdf = saved(page, figure, "pdf")
    read = subprocess.run(["pdftotext", pdf, "-"], capture_output=True, text=True, check=True)
    assert words in read.stdout and not read.stderr
    # The PDF looks like what the page shows.
    subprocess.run(["pdftoppm", "-png", "-singlefile", pdf, tmp_path / "pdf"], check=True)
    shown = page.locator(f"figure[data-name={figure}] :is(img, .plot)").first.screenshot()
    small = [
        np.array(Image.open(own).convert("L").resize((40, 25)), float).ravel()
        for own in (tmp_path / "pdf.png", io.BytesIO(shown))
    ]
    assert np.corrcoef(small)[0, 1] > 0.9


def test_a_table_is_saved_in_full_precision_with_names_as_they_are(opened, studies):
    page = opened("planted")
    table = pd.read_csv(saved(page, "differences", "tsv"), sep="\t")
    assert table["estimate"][0] == read_table(studies / "planted/differences.tsv")["estimate"][0]
    page = opened("cells")
    assert HOSTILE in saved(page, "per_class", "tsv").read_text()


def test_printing_unfolds_the_detail(browser, studies, tmp_path):
    page = browser.new_page()
    page.goto((studies / "cells/report.html").as_uri())
    page.wait_for_function(ALL_DRAWN)
    page.pdf(path=tmp_path / "page.pdf")
    text = subprocess.run(["pdftotext", tmp_path / "page.pdf", "-"], capture_output=True, text=True, check=True).stdout
    assert "Adjusted Rand index" in text and "Save as" not in text
