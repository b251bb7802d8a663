"""Tables of features as spreadsheets and other tools save them."""

import pytest

from morphograph import InputError
from morphograph.plan.project import load_project
from morphograph.stats.given import given_features

LENGTHS = [1528.5, 987.25, 1204.0, 12345678.0, 1100.0, 640.0]


def features_of(folder, lengths, radius="0.5", below="", last="radius", **settings):
    rows = [f"c{k};{'ab'[k % 2]};{'yes' if k in (2, 4) else 'no'};{cell};{radius}" for k, cell in enumerate(lengths)]
    (folder / "t.csv").write_text("\n".join([f"sample;group;late;length;{last}", *rows, below]))
    (folder / "config.yaml").write_text("datasets:")
    dataset = {"kind": "table", "table": "t.csv", "analyses": [], **settings}
    project = load_project({"results": str(folder / "out"), "datasets": {"d": dataset}}, [folder / "config.yaml"])
    (reader,) = (job for job in project.datasets["d"].jobs.values() if job.step == "read_table")
    features, _, study = given_features(reader.params["study"], reader.params["features"])
    return features, study.notices


@pytest.mark.parametrize(("thousands", "decimal"), [",.", ".,", " ,", "'.", "\N{NO-BREAK SPACE},"])
def test_thousands_marks(tmp_path, thousands, decimal):
    marks = str.maketrans({",": thousands, ".": decimal})
    cells = [f"{length:,}".removesuffix(".0").translate(marks) for length in LENGTHS]
    assert features_of(tmp_path, cells, f"0{decimal}5")[0]["length"].tolist() == LENGTHS
    part = features_of(tmp_path, cells, f"0{decimal}5", where={"late": "yes"})[0]
    assert part["length"].tolist() == [1204, 1100]


@pytest.mark.parametrize(("cells", "radius"), [(["1.528", "987"], "0,5"), (["1,528", "2,100"], "0.5")])
def test_doubtful_marks_are_refused(tmp_path, cells, radius):
    with pytest.raises(InputError, match="thousands or decimals"):
        features_of(tmp_path, cells, radius)


@pytest.mark.parametrize("mark", ".,")
def test_three_decimals_are_decimals(tmp_path, mark):
    assert features_of(tmp_path, [f"1{mark}528", f"2{mark}100"], f"0{mark}5")[0]["length"].tolist() == [1.528, 2.1]


def test_summary_rows_are_no_samples(tmp_path):
    features, notices = features_of(tmp_path, LENGTHS, below="Mean;;;5;1\nMax;;;9;1")
    assert features["length"].tolist() == LENGTHS and "Rows not analysed as samples: Mean, Max." in notices
    assert features_of(tmp_path, LENGTHS, below="Max;a;no;9;1")[0].loc["Max", "length"] == 9


def test_a_column_that_describes_the_samples_is_a_feature_only_on_request(tmp_path):
    for settings, columns in (({}, ["length"]), ({"features": {"primary": ["Age"]}}, ["length", "age"])):
        assert list(features_of(tmp_path, LENGTHS, "12", last="age", **settings)[0]) == columns


def test_an_outlier_of_99_is_a_measurement_and_minus_999_is_not(tmp_path):
    assert features_of(tmp_path, [10, 12, 99])[0]["length"].max() == 99
    with pytest.raises(InputError, match="code for a missing value"):
        features_of(tmp_path, [10, 12, -999])
