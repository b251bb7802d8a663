"""Flags on samples that were acquired unlike the rest or have an outlying shape, and what is said of them."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from morphograph import InputError
from morphograph.config.settings import Reading
from morphograph.demo import synthesise
from morphograph.io.archives import save_records
from morphograph.io.tables import read_table
from morphograph.readers.batch import read_batch
from morphograph.stats.given import given_features
from morphograph.stats.outliers import with_outlying_graphs
from morphograph.stats.partition_threats import partition_threats
from morphograph.study.exclusions import Record
from morphograph.study.members import Member
from morphograph.study.quality import PlannedStudy, load_all_records, save_quality
from planning import design_of, named

TWO_GROUPS = {"group": ["a"] * 12 + ["b"] * 12}


def study_of(columns, **settings):
    rows = {row["sample"]: row for row in named(columns).astype(str).to_dict("records")}
    return PlannedStudy(design_of(columns, **settings), rows, [])


def records_of(study, **facts):
    table = pd.DataFrame(facts, index=study.design.samples)
    return [Record(name, name, own) for name, own in table.to_dict("index").items()]


def saved(folder, records, study):
    records = with_outlying_graphs(records, study.design)
    save_quality(records, study, folder / "qc.tsv", folder / "design.json", folder / "subjects.tsv")
    return read_table(folder / "qc.tsv")


def qc_of(folder, columns, **facts):
    study = study_of(columns)
    return saved(folder, records_of(study, **facts), study)


def flagged(qc):
    return {row: names for row, names in enumerate(qc["flags"]) if names}


def jitter(count, sd=0.02, seed=0):
    return np.random.default_rng(seed).lognormal(0, sd, count)


def test_a_cell_that_was_saved_twice_is_flagged(tmp_path):
    rng = np.random.default_rng(0)

    def cell():
        parents = np.append(-1, rng.integers(np.arange(1, 60)))
        points = rng.normal(0, 8, (60, 3))
        for child, parent in enumerate(parents[1:], 1):
            points[child] += points[parent]
        return points, parents

    cells = [cell() for _ in range(20)]
    (first, of_first), (second, of_second) = cells[:2]
    cells += [(first[:, ::-1] + 100, of_first), (second.round(1), of_second), cells[2], (1.1 * first, of_first)]
    study, members = study_of(TWO_GROUPS), []
    for name, (points, parents) in zip(study.design.samples, cells, strict=True):
        rows = np.column_stack([np.arange(60), np.full(60, 3), points, np.ones(60), parents])
        np.savetxt(tmp_path / name, rows, "%.9g")
        members.append(Member(name, name, str(tmp_path / name), 0))
    save_records(tmp_path / "records.npz", read_batch(members, "swc", Reading())[1])
    qc = saved(tmp_path, load_all_records([tmp_path / "records.npz"]), study)
    assert [row for row, names in flagged(qc).items() if "near_copy" in names] == [0, 1, 20, 21]
    assert qc["sample"][20] in qc["flag_details"][0] and qc["duplicate_of"][22] == qc["sample"][2]


def test_the_facts_of_a_trace(tmp_path):
    points = ["1 1 0 0 0 9 -1", *(f"{k + 1} 3 {2 * k} 0 0 {1 / k} {k}" for k in range(1, 9)), "10 2 0 30 0 1 1"]
    (tmp_path / "a.swc").write_text("\n".join(points))
    facts = read_batch([Member("a", "a.swc", str(tmp_path / "a.swc"), 0)], "swc", Reading())[1][0].facts
    assert (facts["point_spacing"], facts["min_radius"], facts["neurite_types"]) == (2, 0.125, "axon+dendrite")


def test_an_animal_traced_in_its_own_way(tmp_path, caplog):
    animals = TWO_GROUPS | {"animal": np.repeat(list("uvwxyz"), 4)}
    qc = qc_of(tmp_path, animals, point_spacing=[0.25] * 20 + [0.38] * 4, unit="um")
    detail = "point spacing 0.38 µm, where most have 0.25"
    assert flagged(qc) == dict.fromkeys(range(20, 24), "point_spacing")
    assert qc["flag_details"][20] == detail and set(qc["status"]) == {"ok"}
    assert caplog.messages == [f"Flagged in qc.tsv and kept, 4 samples (all of z): {detail}."]
    subjects = read_table(tmp_path / "subjects.tsv").set_index("subject")
    assert subjects["n_flagged"].tolist() == [0, 0, 0, 0, 0, 4]
    assert subjects.loc["z", ["flags", "flag_details", "point_spacing"]].tolist() == ["point_spacing", detail, 0.38]


@pytest.mark.parametrize("size", [3, 12, 200])
@pytest.mark.parametrize("fact", ["point_spacing", "min_radius", "pixel", "frame_size"])
def test_two_equal_groups_acquired_differently(tmp_path, caplog, fact, size):
    noise = jitter(2 * size, 0.01) if fact == "point_spacing" else 1
    qc = qc_of(tmp_path, {"group": np.repeat(["a", "b"], size)}, **{fact: np.repeat([2, 3], size) * noise})
    assert qc.groupby("group")["flags"].agg(set).tolist() in ([{""}, {fact}], [{fact}, {""}])
    assert f"{size} samples (all of " in caplog.text and f"where {size} others have" in caplog.text


def test_what_merely_varies_is_not_flagged(tmp_path):
    varied = {name: jitter(24, 0.4, seed) for seed, name in enumerate(["point_spacing", "min_radius", "frame_size"])}
    assert flagged(qc_of(tmp_path, TWO_GROUPS, **varied)) == {}


def test_axons_are_acquisition_and_apical_dendrites_are_biology(tmp_path):
    types = ["axon+dendrite"] * 3 + ["dendrite"] * 10 + ["dendrite+apical"] * 11
    qc = qc_of(tmp_path, TWO_GROUPS, neurite_types=types)
    assert list(flagged(qc)) == [0, 1, 2, 12]
    assert qc["flag_details"][0] == "neurite types axon+dendrite, where most have dendrite"
    assert qc["flag_details"][12].startswith("no apical dendrite")


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_group_that_truly_differs_is_not_outlying(tmp_path, size):
    lengths = np.array([100] * 30 + [5000] * size + [5000, 100, 2]) * jitter(33 + size, 0.2)
    lengths[0] = 3
    found = flagged(qc_of(tmp_path, {"group": ["a"] * 30 + ["b"] * size + [""] * 3}, length_kept=lengths))
    # Against a group too small to have a usual size, an unlabelled sample cannot be held.
    assert list(found) == ([0, 32 + size] if size == 5 else [0, 30 + size, 32 + size])


def test_a_dose_is_a_condition_too(tmp_path):
    study = study_of({"dose": [0] * 20 + [10] * 4}, predictor="dose")
    assert flagged(saved(tmp_path, records_of(study, n_edges=[50] * 20 + [5] * 4), study)) == {}


def test_a_row_of_a_table_must_be_far_in_many_features(tmp_path):
    values = np.random.default_rng(0).normal(size=(24, 30))
    values[12:] += 50
    values[3, :10] += 40
    values[5, 0] += 40
    headings = {f"f{k}": f"F{k}" for k in range(30)}
    study = study_of(TWO_GROUPS | dict(zip(headings, values.T, strict=True)))
    _, records, study = given_features(study, headings)
    save_quality(records, study, tmp_path / "qc.tsv", tmp_path / "design.json")
    assert flagged(read_table(tmp_path / "qc.tsv")) == {3: "outlier"}


def test_an_outlying_warp_is_flagged_unless_most_of_its_group_is(tmp_path):
    is_far = np.array([1] + [0] * 19 + [1] * 4)
    qc = qc_of(tmp_path, {"group": ["a"] * 20 + ["b"] * 4}, outlier=is_far, distance_from_median=0.1 + is_far)
    assert flagged(qc) == {0: "outlier"}
    assert qc["flag_details"][0] == "distance from the median map 1.1, where most have 0.1"


def test_records_of_earlier_releases(tmp_path):
    study = study_of(TWO_GROUPS | {"flags": "x"})
    save_records(tmp_path / "r.npz", [[name, name, {"dim": 3, "n_edges": 9}, name, ""] for name in study.rows])
    qc = saved(tmp_path, load_all_records([tmp_path / "r.npz"]), study)
    assert set(qc["flags"]) == {""} and set(qc["sheet_flags"]) == {"x"}


def test_a_cohort_that_cannot_be_read_is_refused_in_words(tmp_path):
    study = study_of(TWO_GROUPS)
    with pytest.raises(InputError, match="would be excluded"):
        saved(tmp_path, [Record(name, name, {}, reason="empty") for name in study.rows], study)


def read_cohort(sheet, source, kind):
    study = study_of(sheet.drop(columns="sample").to_dict("list"))
    members = [Member(name, row["path"], str(source / row["path"]), 0) for name, row in study.rows.items()]
    return read_batch(members, kind, Reading())[1], study


@pytest.mark.parametrize("kind", ["swc", "network"])
def test_clean_synthetic_cohorts(tmp_path, kind):
    (tmp_path / "files").mkdir()
    qc = saved(tmp_path, *read_cohort(pd.DataFrame(synthesise(kind, tmp_path, 8, 0)), tmp_path, kind))
    assert len(qc) == 24 and len(flagged(qc)) <= 1


def test_microglia(tmp_path, data):
    sheet = pd.read_csv(data / "microglia_ketamine/samples.tsv", sep="\t")
    records, study = read_cohort(sheet, data / "microglia_ketamine", "swc")
    qc = saved(tmp_path, records, study)
    is_odd = qc["animal"].isin(["3xKXA_F3", "3xKXA_M1"])
    assert set(qc["flags"][is_odd]) == {"point_spacing min_radius"}
    assert qc["flag_details"][qc["n_edges"] == 2].item() == "branch count 2, where most of its group have about 65"
    assert qc["flags"].str.contains("neurite_types").sum() == 17 and (qc["flags"][~is_odd] != "").mean() < 0.1
    assert sorted(qc["n_nodes"][qc["flags"].str.contains("near_copy")]) == [104, 104, 192, 192]
    is_kept = qc["status"] == "ok"
    island = partition_threats(qc, study.design.take(np.flatnonzero(is_kept)), is_odd[is_kept]).iloc[-1]
    assert island["threat"].startswith("Goes with point spacing: 30 of its 30 samples are flagged")


@pytest.mark.parametrize("objects", ["whole", "each"])
def test_the_frame_of_a_mask(tmp_path, objects):
    pixels = np.zeros((40, 90), bool)
    pixels[18:23, 10:80] = True
    Image.fromarray(pixels).save(tmp_path / "a.png")
    settings = Reading(voxel_size=(0.5, 0.5), objects=objects)
    (record,) = read_batch([Member("a", "a.png", str(tmp_path / "a.png"), 0)], "mask", settings)[1]
    assert record.facts["frame_size"] == 30
