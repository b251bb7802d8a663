"""What the page holds of a cohort that is too large for it."""

import base64
import json
import zlib

import numpy as np
import pandas as pd
import pytest

from morphograph.report.browsing import MAX_SAMPLES, Browser, Described
from morphograph.report.packing import packed
from morphograph.report.page import Page
from planning import design_of


def unpacked(array):
    planes = np.frombuffer(zlib.decompress(base64.b64decode(array["bytes"])), np.uint8)
    return planes.reshape(np.dtype(array["type"]).itemsize, -1).T.copy().view(array["type"]).ravel()


def test_packed_numbers_keep_four_digits_and_their_gaps():
    values = np.append(np.random.default_rng(0).lognormal(0, 10, 1000) * np.tile([1, -1], 500), [0, np.nan])
    assert unpacked(packed(values)) == pytest.approx(values, rel=2e-5, abs=0, nan_ok=True)


def test_of_30_000_samples_the_notable_stay_and_the_page_says_what_is_left_out():
    design = design_of({"group": ["a", "b"] * 15_000})
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(30_000, 300))).add_prefix("f")
    page = Page("large", None)
    page.section("Samples")
    features = [Described(name, name, "", "other", "") for name in values]
    Browser(page, design, values, features, notable=["s29999"]).add_finder({}, None, "")
    shared = page.data["samples"]
    assert len(shared["names"]) == MAX_SAMPLES and len(json.dumps(page.data)) < 3e6
    assert "holds 3,000 of the 30,000 samples" in page.sections[0].blocks[0]["caption"]
    place = shared["names"].index("s29999")
    assert unpacked(shared["values"]).reshape(300, -1)[:, place] == pytest.approx(values.iloc[-1], rel=1e-4)
