"""The box dimension of masks."""

from functools import reduce

import numpy as np
import pytest
from PIL import Image

from builders import lattice
from morphograph import InputError, measure
from morphograph.config.settings import Reading
from morphograph.features.boxcount import boxcount
from morphograph.io.tables import read_table
from morphograph.plan import graphs
from morphograph.readers.mask import pixels_by_sample, read_objects
from planning import load
from running import make_cohort, run, save_config

MASKS = "sample,path,group\n" + "".join(f"s{k},m.png,{'ab'[k % 2]}\n" for k in range(6))


@pytest.mark.parametrize(
    ("pixels", "exact"),
    [
        (reduce(np.kron, [[[1, 1, 1], [1, 0, 1], [1, 1, 1]]] * 6), np.log(8) / np.log(3)),
        (reduce(np.kron, [[[1, 0], [1, 1]]] * 9), np.log2(3)),
        (np.eye(500), 1),
    ],
)
def test_shapes_of_known_dimension(pixels, exact):
    assert boxcount(pixels > 0)["box_dimension"] == pytest.approx(
        exact, abs=0.07
    )  # its largest boxes overhang the image


@pytest.mark.parametrize("pixels", [np.eye(12, dtype=bool), np.ones((40, 40), bool)])
def test_a_tiny_or_solid_mask_has_none(pixels):
    assert np.isnan(boxcount(pixels)["box_dimension"])


def test_each_object_has_its_own_pixels(tmp_path):
    pixels = np.zeros((60, 90), bool)
    pixels[5:8, 5:50] = pixels[20:55, 70:74] = True
    Image.fromarray(pixels).save(path := tmp_path / "m.png")
    settings = Reading(objects="each")
    found = pixels_by_sample("f", path, settings)
    assert list(found) == [f"f#{number}" for number, _ in read_objects(path, settings)]
    assert [own.shape for own in found.values()] == [(3, 45), (35, 4)]


def test_what_cannot_be_measured_is_refused_before_any_job(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="which a graph does not hold"):
        measure(lattice(), "boxcount")
    with pytest.raises(InputError, match="of kind mask, not swc"):
        load(tmp_path, feature_sets=["boxcount"])
    monkeypatch.setattr(graphs, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"needs PoreSpy.*\[boxcount\]"):
        load(tmp_path, kind="mask", feature_sets=["boxcount"])


def test_reduced_levels_have_no_pixels(tmp_path):
    (tmp_path / "m.png").touch()
    jobs = load(tmp_path, MASKS, kind="mask", feature_sets=["boxcount", "boeing"], reduce={}).jobs
    assert {name.split("/")[1] for name in jobs if "/boxcount" in name and "measure" not in name} == {"full"}


@pytest.mark.folders
def test_the_workflow_gives_the_slope_of_porespy_s_counts(tmp_path):
    import porespy

    rows = make_cohort(tmp_path, "mask", per_group=3)
    save_config(
        tmp_path, {"d": {"kind": "mask", "samples": "samples.tsv", "feature_sets": ["boxcount"], "analyses": []}}
    )
    run(tmp_path, "--cores", "1")
    table = read_table(tmp_path / "results/d/features/full/boxcount.tsv").set_index("sample")
    for row in rows:
        found = porespy.metrics.boxcount(np.array(Image.open(tmp_path / row["path"])) > 0)
        slope = np.polyfit(np.log(found.size), np.log(found.count), 1)[0]
        assert table.loc[row["sample"], "box_dimension"] == pytest.approx(-slope)
