"""From a sheet to the design: subjects, variables, metadata, exclusions, and what is refused before any job."""

import pytest

from morphograph import InputError
from morphograph.config.settings import Reduce
from morphograph.study.contrasts import contrasts_of
from morphograph.study.design import load_design, save_design
from morphograph.study.estimability import near_confounders
from morphograph.study.exclusions import Record, design_of_kept, read_or_exclude
from morphograph.study.graph_checks import check_graphs
from morphograph.study.members import Member
from morphograph.study.quality import quality_rows
from planning import design_of, load, sheet_text

GROUPS = "a a a a b b b b"
AGES = "61 75 62 77 63 78 64 79"


@pytest.mark.parametrize("heading", ["animal", "Mouse ID", "RAT_id", "PatientID", "donor-id", "participant", "Subject"])
def test_a_usual_name_makes_the_subject(heading):
    design = design_of({"group": list("aabb"), heading: list("xxyz")})
    assert design.subjects == tuple("xxyz") and design.subject_guessed
    assert design_of({"group": list("aabb"), heading: list("xxyz")}, subject="None").subjects == design.samples


def test_columns_that_are_not_taken_for_the_subject():
    columns = {"group": list("aabb"), "ratio": list("1122"), "animal_weight": list("1122"), "rat": list("xxyz")}
    assert design_of(columns, group="rat").subject_column is None
    assert design_of(columns, subject="ratio").subject_column == "ratio"
    with pytest.raises(InputError, match="could each name the subject"):
        design_of(columns | {"donor": list("pqqq")})


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        ({"age": "1 5 2 7 3 n/a 4 9"}, {}, "missing for s00005"),
        ({"age": "1 5 2 7 3 old 4 9"}, {}, "mixes numbers with text"),
        ({"age": AGES, "group": "a a a a b b b ｂ"}, {}, "differ only in case or form"),
        ({"age": "x x x x y y y y"}, {}, "confounded"),
        ({"age": "3 3 3 3 3 3 3 3"}, {}, "constant"),
        ({"age": "x x x x x x x x"}, {}, "constant"),
        ({"age": "x x x y x x x x"}, {}, "'age' has a single subject in 'y', so the error of s00003 "),
        ({"age": "x x z y x x x x"}, {}, "'age' has a single subject in each of 'y', 'z', so"),
        ({"age": "0 0 0 1 0 0 0 0"}, {}, "'age' has a single subject in 1, so"),
        ({"age": AGES}, {"interaction": "point_spacing"}, "'point_spacing'.*column of qc.tsv.*`metadata`"),
        ({"age": AGES}, {"where": {"pixel": [1]}}, "'pixel', which `where` needs. It is a column of qc.tsv"),
        ({"age": AGES, "group": "a a a a c c c c"}, {}, "no row has the group 'b'"),
        ({"age": "1 2 3 1 2 3 1 2"}, {}, r"holds only 1, 2, 3.*categorical: \[age\]"),
        ({"age": "M F Male F M F M F"}, {}, "'M' beside 'Male'"),
        ({"age": AGES.replace("77", "-999")}, {}, "-999 for s00003.*missing value"),
        ({"age": AGES.replace("77", "999")}, {}, "999 for s00003.*missing value"),
        ({"age": AGES, "animal": "x x x x y y y y"}, {}, "nothing to estimate|reference needs three"),
        ({"age": AGES, "animal": "p q r _ s t u v"}, {}, "'animal' is empty for s00003.*subject: none"),
        ({"age": AGES, "sex": "F F F F M M M M"}, {"interaction": "sex"}, "nothing to estimate"),
        ({"age": AGES, "sex": "F M F M M M M M"}, {"interaction": "sex"}, "nothing to estimate"),
        ({"age": AGES, "dose": "2 2 2 2 2 2 2 2"}, {"predictor": "dose"}, "nothing to estimate"),
        ({"age": AGES, "dose": "x y x y x y x y"}, {"predictor": "dose"}, "a slope needs numbers"),
        ({"age": AGES}, {"predictor": "age"}, "nothing to estimate"),
        ({"age": AGES}, {"where": {"age": [50]}}, "no row has the age '50'"),
        ({"age": AGES}, {"interaction": "sxe"}, "no column 'sxe'"),
    ],
)
@pytest.mark.parametrize("kind", [{}, {"kind": "warp", "labels": "a.swc"}], ids=["swc", "warp"])
def test_bad_designs_are_refused_up_front(tmp_path, columns, settings, message, kind):
    with pytest.raises(InputError, match=message):
        load(
            tmp_path,
            sheet_text(**{"group": GROUPS} | columns),
            groups=["a", "b"],
            covariates=["age"],
            **settings,
            **kind,
        )


def test_a_subject_that_only_two_covariates_together_single_out_is_named(tmp_path):
    sheet = sheet_text(group="a b " * 5, site="x x x x x y y y y y", tracer="p p p p q q q q q q")
    with pytest.raises(InputError, match=r"covariates \('site', 'tracer'\) set s00004 apart"):
        load(tmp_path, sheet, covariates=["site", "tracer"])


def test_a_group_is_continuous_also_when_each_subject_has_many_rows():
    with pytest.raises(InputError, match="`predictor: group`"):
        design_of({"group": [20 + k // 5 for k in range(90)], "rat": [k // 5 for k in range(90)]})


@pytest.mark.parametrize("values", [range(200), [20 + k % 40 for k in range(200)], [k / 7 for k in range(12)] * 5])
def test_a_continuous_group_is_refused(values):
    with pytest.raises(InputError, match="`predictor: age`"):
        design_of({"age": values}, group="age")
    assert design_of({"age": values}, group="age", categorical=["age"]).pairs


def test_numbers_that_are_fine():
    columns = {"group": [0, 5, 10] * 4, "sex": [0, 1] * 6, "age": [*range(80, 91), 99], "site": [1, 1, 2, 3] * 3}
    assert [c.levels for c in design_of(columns, covariates=["sex", "age"]).covariates] == [(), ()]
    assert design_of(columns, covariates=["site"], categorical=[]).covariates[0].levels == ()
    assert design_of(columns, covariates=["site"], categorical=["site"]).covariates[0].levels == ("1", "2", "3")


def test_contrasts_and_the_stored_design(tmp_path):
    columns = {"group": list("ccbbaad") * 2, "sex": list("FM") * 7, "age": range(14)}
    design = design_of(columns, groups=["b", "a", "c"], interaction="sex", covariates=["age"])
    assert [contrast.name for contrast in contrasts_of(design)] == [
        *("a - b", "c - b", "(a - b) x (sex: M - F)", "(c - b) x (sex: M - F)")
    ]
    save_design(design, tmp_path / "d.json")
    assert len(design) == 12 and load_design(tmp_path / "d.json") == design


def test_a_covariate_that_nearly_determines_the_group_is_named():
    columns = {"group": GROUPS.split(), "age": [20, 24, 22, 40, 60, 70, 66, 64], "mass": [1, 9, 2, 8, 3, 7, 4, 6]}
    design = design_of(columns, covariates=["age", "mass"])
    assert near_confounders(design, contrasts_of(design)[0]).startswith("'age' nearly determines the group")
    design = design_of(columns, covariates=["mass"])
    assert near_confounders(design, contrasts_of(design)[0]) == ""


def test_metadata_is_joined_and_where_picks_rows(tmp_path):
    (tmp_path / "m.csv").write_text("Animal;Group;Region\n1;a;S1\n2;a;s1\n3;b;S1\n4;b;S1\n5;b;V1\n9;b;S1\n")
    sheet = sheet_text(group="_ _ _ _ _ _ _", animal="01 01 02 03 04 05 06")
    checked = load(tmp_path, sheet, metadata={"table": "m.csv", "key": "animal"}, where={"Region": "S1"}).checked
    assert checked.design.groups == tuple("aaabb") and len(checked.members) == 5
    assert checked.notices[:2] == [
        "m.csv has no row for 1 id of the sheet: 06.",
        "The sheet has no sample for 1 id of m.csv: 9.",
    ]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,age\ns00000,1\ns00000,2\n", "line 3: 's00000' has two rows"),
        ("id,group\ns00000,b\n", "gives group 'b' for s00000, and the sheet gives 'a'"),
        ("id,age\nx,1\n", "none of its 'id' ids"),
    ],
)
def test_metadata_that_does_not_fit(tmp_path, table, message):
    (tmp_path / "m.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        load(tmp_path, sheet_text(group=GROUPS), metadata={"table": "m.csv", "key": "id"})


def records_of(design, excluded=(), checksums=None, **facts):
    return [
        Record(
            name,
            name,
            {key: values[row] for key, values in facts.items()},
            checksums[row] if checksums else name,
            "bad" if row in excluded else "",
        )
        for row, name in enumerate(design.samples)
    ]


def test_exclusions_go_on_up_to_a_tenth_and_never_take_a_group():
    design = design_of({"group": ["a"] + ["b"] * 19})
    assert len(design_of_kept(design, records_of(design, [3, 4]))) == 18
    with pytest.raises(InputError, match="3 of 20"):
        design_of_kept(design, records_of(design, [1, 2, 3]))
    with pytest.raises(InputError, match="group a"):
        design_of_kept(design, records_of(design, [0]))
    small = design.take(range(5))
    assert len(design_of_kept(small, records_of(small, [3]))) == 4


def test_the_rarer_dimension_and_what_is_too_large_to_reduce_are_excluded():
    records = records_of(design_of({"group": list("aaa")}), dim=[3, 2, 3], n_edges=[9, 9, 15_001])
    reasons = [record.reason for record in check_graphs(records, Reduce())]
    assert not reasons[0] and "project_xy" in reasons[1] and "15,001 edges" in reasons[2]
    assert not any(check_graphs(records, settings)[2].reason for settings in (None, Reduce(method="prune")))


def test_copies_count_once_and_contested_ones_not_at_all():
    design = design_of({"group": ["", "a", "a", "a", "b", "b"]})
    kept = design_of_kept(design, records_of(design, checksums="xxxyyz"))
    assert kept.tested == (1, 5) and kept.contested == {"s00003", "s00004"}


@pytest.mark.parametrize("error", [MemoryError(), OSError(28, "No space left on device"), OSError(5, "I/O error")])
def test_a_fault_of_the_machine_excludes_nobody(error):
    def read(member):
        raise error

    with pytest.raises(type(error)):
        read_or_exclude(Member("a", "a.swc", "/a.swc", 0), read)
    error = IndexError("a decoder's own")
    assert "could not be read" in read_or_exclude(Member("a", "a.swc", "/a.swc", 0), read)[0].reason


def test_no_column_of_the_sheet_is_lost_from_qc(tmp_path):
    sheet = sheet_text(group="p q", dose="a b", status="x y", reason="r s", dim="7 8", sheet_dim="5 6", source="u v")
    study = load(tmp_path, sheet, group="dose").planned_study
    row = quality_rows(records_of(study.design, dim=[3, 3]), study, study.design)[0]
    assert (row["group"], row["status"], row["dim"]) == ("a", "ok", 3)
    assert [row[name] for name in ("sheet_group", "sheet_status", "sheet_reason", "source")] == ["p", "x", "r", "u"]
    assert (row["sheet_sheet_dim"], row["sheet_dim"]) == ("7", "5")


def test_where_orders_the_levels_of_an_interaction():
    columns = {"visit": [0, 1] * 6, "subject": [row // 2 for row in range(12)], "diagnosis": ["AD"] * 6 + ["HC"] * 6}
    design = design_of(columns, predictor="visit", interaction="diagnosis", where={"Diagnosis": ["HC", "AD"]})
    assert design.interaction.levels == ("HC", "AD")
