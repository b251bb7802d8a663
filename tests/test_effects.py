"""The statistical engine, against SciPy, statsmodels and plain formulas."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import linalg, stats

from morphograph import InputError, effects
from morphograph.stats.blocks import layout_of
from morphograph.stats.corrections import benjamini_hochberg
from morphograph.stats.engine import effects_in_columns
from morphograph.stats.linear import LinearModel
from morphograph.stats.moderation import fit_prior
from morphograph.stats.null import relabelled_statistics
from morphograph.stats.relabelling import Relabelling
from morphograph.stats.repeated import VARIANCE_RATIOS
from morphograph.study.contrasts import contrasts_of
from planning import design_of, named

LAYOUTS = {
    "independent": ({"group": list("a" * 9 + "b" * 4)}, {}),
    "adjusted": ({"group": list("abc" * 5)}, {"covariates": ["age"], "groups": list("bac")}),
    "paired": ({"group": list("ab" * 8), "subject": np.arange(16) // 2}, {}),
    "partly paired": ({"group": list("ab" * 5 + "aaabb"), "subject": [*np.arange(10) // 2, *range(5, 10)]}, {}),
    "three visits": ({"group": list("abc" * 6), "subject": np.arange(18) // 3}, {"covariates": ["age"]}),
    "slope": ({"dose": np.arange(12) ** 1.5}, {"predictor": "dose", "covariates": ["age"]}),
    "slope within": ({"dose": np.arange(45) % 11, "subject": np.arange(45) // 8}, {"predictor": "dose"}),
    "two factors": ({"group": list("aabb" * 4), "sex": list("FM" * 8)}, {"interaction": "sex"}),
    "change by group": (
        {"group": list("a" * 12 + "b" * 8), "visit": [1, 2] * 10, "subject": np.arange(20) // 2},
        {"interaction": "visit"},
    ),
    "change with dropouts": (
        {
            "group": list("a" * 12 + "b" * 10 + "aabb"),
            "visit": [1, 2] * 11 + [1, 2, 1, 1],
            "subject": [*np.arange(22) // 2, *range(11, 15)],
        },
        {"interaction": "visit"},
    ),
}


def study(name, seed=0, features=3):
    """A sheet, its features, and the keywords. Subjects differ, and nothing else does."""
    columns, keywords = LAYOUTS[name]
    sheet, rng = named(columns), np.random.default_rng(seed)
    subjects = sheet.get("subject", sheet.index).to_numpy()
    values = rng.normal(size=(len(sheet), features)) + rng.normal(size=(len(sheet), features))[subjects]
    table = pd.DataFrame(values).add_prefix("f").assign(sample=sheet["sample"])
    return sheet.assign(age=rng.uniform(60, 80, len(sheet))), table, keywords


def model_of(name, contrast=-1):
    sheet, table, keywords = study(name)
    design = design_of(sheet, **keywords)
    layout = layout_of(design, contrasts_of(design)[contrast])
    values = table.drop(columns="sample").to_numpy()[[design.blocks[block].rows[0] for block in layout.blocks]]
    return LinearModel(layout.term, layout.nuisance, layout.subjects, layout.strata()), layout, values


def test_two_groups_are_welch_s_test_on_the_subjects_means():
    rng = np.random.default_rng(0)
    animal = rng.permutation(np.repeat(np.arange(13), rng.integers(1, 9, 13)))
    cells = named({"Animal": animal, "group": np.where(animal < 9, "a", "b"), "y": rng.normal(animal, 1 + animal)})
    a, b = (own.groupby("Animal")["y"].mean() for _, own in cells.groupby("group"))
    welch, row = stats.ttest_ind(b, a, equal_var=False), effects(cells).iloc[0]
    expected = [b.mean() - a.mean(), *welch.confidence_interval(), welch.pvalue, welch.df, 9, 4]
    assert row[["estimate", "ci_low", "ci_high", "p", "df", "n_a", "n_b"]].tolist() == pytest.approx(expected)
    assert row["hedges_g"] == pytest.approx(stats.ttest_ind(b, a).statistic * np.sqrt(1 / 9 + 1 / 4) * (1 - 3 / 43))


def test_pairs_are_the_paired_t_test():
    sheet, table, _ = study("paired")
    found = effects(table, sheet.sample(frac=1, random_state=0))
    paired = stats.ttest_rel(table.iloc[1::2, :3], table.iloc[::2, :3])
    assert np.allclose(found[["t", "p", "ci_low", "ci_high"]].T, [*paired, *paired.confidence_interval()])
    assert found[["n_a", "n_b"]].eq(8).all(axis=None)


@pytest.mark.parametrize(
    ("name", "contrast", "formula", "term"),
    [
        ("adjusted", "c - b", "C(group, Treatment('b')) + age", "C(group, Treatment('b'))[T.c]"),
        ("slope", "dose", "dose + age", "dose"),
        ("two factors", "b - a", "group + sex", "group[T.b]"),
        ("two factors", "(b - a) x (sex: M - F)", "group * sex", "group[T.b]:sex[T.M]"),
        ("change by group", "(b - a) x (visit: 2 - 1)", "group * visit", "group[T.b]:visit"),
    ],
)
def test_estimates_match_statsmodels(name, contrast, formula, term):
    sheet, table, keywords = study(name)
    row = effects(table, sheet, **keywords).set_index(["contrast", "feature"]).loc[contrast, "f0"]
    fit = smf.ols(f"f0 ~ {formula}", sheet.merge(table)).fit(cov_type="HC2")
    assert row["estimate"] == pytest.approx(fit.params[term])
    if "subject" not in sheet:  # where each subject is one row, CR2 is HC2
        assert row["t"] == pytest.approx(fit.tvalues[term])


@pytest.mark.parametrize("lost", [[23], [21, 23], [0, 2, 4]])
def test_after_dropouts_it_is_the_paired_t_test_on_the_whole_pairs(lost):
    patient, after = np.arange(24) // 2, np.arange(24) % 2
    sheet = named({"patient": patient, "group": after, "area": 100 + 10 * patient + after * (4 + patient % 3)})
    pairs = sheet.drop(lost).pivot(index="patient", columns="group", values="area").dropna()
    paired = stats.ttest_rel(pairs[1], pairs[0])
    for table in (sheet.drop(lost), sheet.assign(area=sheet["area"].drop(lost))):
        row = effects(table).iloc[0]
        assert [row["ci_low"], row["ci_high"], row["p"]] == pytest.approx(
            [*paired.confidence_interval(), paired.pvalue]
        )
        assert row["hedges_g"] < 0.2


@pytest.mark.parametrize(
    ("name", "formula", "term"),
    [
        ("partly paired", "group", "group[T.b]"),
        ("slope within", "dose", "dose"),
        ("change with dropouts", "group * visit", "group[T.b]:visit"),
    ],
)
def test_repeated_measures_with_gaps_match_generalised_least_squares(name, formula, term):
    sheet, table, keywords = study(name)
    table["f0"] += 300 * np.random.default_rng(1).normal(size=len(sheet))[sheet["subject"]]
    data = sheet.merge(table).assign(visits=lambda own: own.groupby("subject")["subject"].transform("size"))
    covariance = np.eye(len(data)) + VARIANCE_RATIOS[-1] * np.equal.outer(*[data["subject"].to_numpy()] * 2)
    fit = smf.gls(f"f0 ~ {formula} + C(visits)", data, sigma=covariance).fit()
    row = effects(table, sheet, **keywords).query("feature == 'f0'").iloc[-1]
    assert row["estimate"] == pytest.approx(fit.params[term]) and row["ci_high"] - row["ci_low"] < 10


def visits_at_ages(returning=12):
    """Twelve people, of whom the older have larger areas, though each one's own shrinks."""
    rng, person = np.random.default_rng(0), np.arange(36) // 3
    first_age, years = rng.normal(70, 6, 12)[person], np.arange(36) % 3 * rng.uniform(0.8, 1.2, 36)
    area = 2 * first_age - years + rng.normal(0, 3, 12)[person] + rng.normal(0, 0.3, 36)
    sheet = named({"subject": person, "age": first_age + years, "first_age": first_age, "years": years, "area": area})
    sheet = sheet[(person < returning) | (years == 0)]
    return sheet, sheet[["sample", "area"]]


@pytest.mark.parametrize("returning", [12, 5])
def test_age_over_visits_has_a_slope_within_subjects_and_one_between_them(returning):
    sheet, table = visits_at_ages(returning)
    found = effects(table, sheet, predictor="age")
    assert found["contrast"].tolist() == ["age within subjects", "age between subjects"]
    within = smf.ols("area ~ age + C(subject)", sheet).fit().params["age"]
    between = smf.ols("area ~ age", sheet.groupby("subject")[["area", "age"]].transform("mean")).fit().params["age"]
    assert found["estimate"].tolist() == pytest.approx([within, between])
    assert found["ci_high"][0] < 0 < found["ci_low"][1] and found["n_a"].tolist() == [returning, 12]


def test_one_slope_serves_a_common_start_or_too_few_returns():
    sheet, table = visits_at_ages(5)
    assert effects(table, sheet, predictor="years")["contrast"].tolist() == ["years"]
    assert effects(*visits_at_ages(2)[::-1], predictor="age")["contrast"].tolist() == ["age"]
    adjusted = effects(table, sheet, predictor="age", covariates=["first_age"])
    assert adjusted["ci_low"][0] < -1 < adjusted["ci_high"][0]


def test_other_features_do_not_decide_a_primary_one_s_q():
    cells = cells_of(12, 0, shift=2, spread=6)
    cells["f0"] = cells_of(12, 0, shift=2)["f0"]
    alone = effects(cells[["sample", "rat", "group", "f0"]])
    assert effects(cells, features={"primary": ["f0"]})["q"][0] == pytest.approx(alone["q"][0])


def test_change_by_group_is_welch_s_test_on_the_changes():
    sheet, table, keywords = study("change by group")
    change = np.diff(table["f0"])[::2]
    welch, row = stats.ttest_ind(change[6:], change[:6], equal_var=False), effects(table, sheet, **keywords).iloc[3]
    assert [row["t"], row["p"]] == pytest.approx(list(welch))


@pytest.mark.parametrize("name", LAYOUTS)
def test_cr2_and_its_degrees_of_freedom_follow_their_matrix_formulas(name):
    model, layout, values = model_of(name)
    x = np.column_stack([np.ones(len(values)), layout.nuisance, layout.term])
    weights, residual_maker = np.linalg.pinv(x)[-1], np.eye(len(x)) - x @ np.linalg.pinv(x)
    masks = [layout.subjects == subject for subject in np.unique(layout.subjects)]
    scores = np.array(
        [weights[own] @ np.linalg.inv(linalg.sqrtm(residual_maker[own][:, own])) @ residual_maker[own] for own in masks]
    )
    assert model.fit(values).variance == pytest.approx(np.square(scores @ values).sum(axis=0))
    scales = np.linspace(1, 3, len(x))
    covariance = scores * scales**2 @ scores.T
    assert model.design_freedom(scales) == pytest.approx(np.trace(covariance) ** 2 / np.square(covariance).sum())


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("name", LAYOUTS)
def test_the_null_is_freedman_lane_by_refitting(name, scaled):
    model, layout, values = model_of(name)
    places = Relabelling(layout.subjects, layout.sides, layout.levels).draw(20, np.random.default_rng(0))
    scales = np.linspace(1, 3, len(values))[:, None] if scaled else np.ones((len(values), 1))
    nuisance = np.column_stack([np.ones(len(values)), layout.nuisance]) / scales
    residuals = values / scales - nuisance @ np.linalg.lstsq(nuisance, values / scales)[0]
    fits = [model.fit(scales * residuals[np.argsort(own)]) for own in places]
    ((*_, found),) = relabelled_statistics(model, values, places, scales[:, 0] if scaled else None)
    assert np.allclose(found, [fit.estimate**2 / fit.variance for fit in fits])


@pytest.mark.parametrize("name", LAYOUTS)
def test_relabelling_moves_whole_subjects(name):
    _, layout, _ = model_of(name)
    for places in Relabelling(layout.subjects, layout.sides, layout.levels).draw(20, np.random.default_rng(0)):
        assert sorted(places) == list(range(len(places)))
        assert len(set(zip(layout.subjects, layout.subjects[places], strict=True))) == len(set(layout.subjects))


@pytest.mark.parametrize(
    ("groups", "subjects", "count"), [("aaabbb", "012345", 10), ("aaabbbb", "0123456", 35), ("abababab", "00112233", 8)]
)
def test_the_number_of_distinct_relabellings(groups, subjects, count):
    design = design_of({"group": list(groups), "subject": list(subjects)})
    layout = layout_of(design, contrasts_of(design)[0])
    assert Relabelling(layout.subjects, layout.sides, layout.levels).distinct(layout.term) == count


def test_the_family_wise_p_of_one_feature_is_the_permutation_p():
    sheet, table, _ = study("paired", seed=4, features=1)
    table.loc[1::2, "f0"] += 0.9
    exact = stats.permutation_test(
        [table["f0"][1::2], table["f0"][::2]], lambda b, a: np.mean(b - a), permutation_type="samples"
    ).pvalue
    row = effects(table, sheet, permutations=20_000).iloc[0]
    assert row["p_fwe"] == pytest.approx(max(exact, row["p"]), abs=0.005)


def test_benjamini_hochberg_matches_scipy():
    p = np.random.default_rng(0).random(50) ** 3
    assert benjamini_hochberg(np.append(p, np.nan))[:50] == pytest.approx(stats.false_discovery_control(p))


def test_the_prior_is_recovered_from_variances_drawn_from_it():
    rng = np.random.default_rng(0)
    residuals = rng.normal(size=(4, 5000)) * np.sqrt(2.5 * 5 / rng.chisquare(5, 5000))
    assert fit_prior(np.square(residuals).mean(axis=0), 4, residuals) == pytest.approx((2.5, 5), rel=0.15)


def cells_of(animals, seed, features=40, shift=0.0, spread=1.0):
    """Eight cells an animal, in units that differ by feature. The last three animals are group b."""
    rng, animal = np.random.default_rng(seed), np.repeat(np.arange(animals), 8)
    in_b = np.arange(animals) >= animals - 3
    means = rng.normal(size=(animals, features)) * np.where(in_b, spread, 1)[:, None]
    means[in_b, :5] += shift
    values = (means[animal] + rng.normal(0, 2, (len(animal), features))) * np.geomspace(1e-3, 1e4, features)
    about = named({"rat": animal, "group": np.where(in_b[animal], "b", "a")})
    return about.join(pd.DataFrame(values).add_prefix("f"))


def assert_error_rates_hold(found):
    """Of 120 draws at 5%, more than 13 have a finding once in 300 times."""
    assert max(sum(table[name].min() < 0.05 for table in found) for name in ("q", "p_fwe")) <= 13
    together = pd.concat(found)
    assert ((together["ci_low"] < 0) & (together["ci_high"] > 0)).mean() > 0.925


@pytest.mark.parametrize("name", LAYOUTS)
def test_no_effect_gives_no_more_findings_than_stated(name):
    draws = (study(name, seed, features=30) for seed in range(120))
    assert_error_rates_hold([effects(table, sheet, **keywords, permutations=199) for sheet, table, keywords in draws])


@pytest.mark.parametrize(("animals", "spread"), [(6, 1), (6, 3), (9, 3), (20, 3)])
def test_few_animals_and_unequal_variances_give_no_more_either(animals, spread):
    assert_error_rates_hold([effects(cells_of(animals, seed, spread=spread), permutations=199) for seed in range(120)])


def test_a_strong_contrast_lends_no_findings_to_one_without_effect():
    groups, false = np.repeat(["saline", "idle", "strong"], 8), 0
    for seed in range(60):
        values = np.random.default_rng(seed).normal(size=(24, 40)) + 5 * (groups == "strong")[:, None]
        table = named({"group": groups}).join(pd.DataFrame(values).add_prefix("f"))
        least = effects(table, groups=["saline", "idle", "strong"], permutations=199).groupby("contrast")["q"].min()
        assert least["strong - saline"] < 0.05
        false += least["idle - saline"] < 0.05
    assert false <= 7


def test_three_animals_a_group_find_more_than_a_pooled_t_test():
    ours = pooled = 0
    for seed in range(40):
        cells = cells_of(6, seed, shift=4)
        means = cells.groupby("rat").mean(numeric_only=True)
        ours += (effects(cells)["q"][:5] < 0.05).sum()
        pooled += (stats.false_discovery_control(stats.ttest_ind(means[3:], means[:3]).pvalue)[:5] < 0.05).sum()
    assert ours > 1.5 * pooled > 0


@pytest.mark.parametrize("features", [2, 40])
@pytest.mark.parametrize("animals", [6, 14])
def test_repeating_a_subject_s_rows_and_shuffling_changes_nothing(animals, features):
    cells = cells_of(animals, 0, features, shift=3)
    again = cells[cells["rat"] == 1].assign(sample=lambda own: own["sample"] + "again")
    pd.testing.assert_frame_equal(effects(pd.concat([cells, again]).sample(frac=1, random_state=0)), effects(cells))


def test_exact_copies_are_not_independent_samples():
    sheet, table, _ = study("independent")
    cells = sheet[["sample", "group"]].merge(table)
    doubled = pd.concat([cells, cells.assign(sample=cells["sample"] + "copy")])
    pd.testing.assert_frame_equal(effects(doubled), effects(cells))


@pytest.mark.parametrize("animals", [6, 14])
def test_near_copies_count_once_and_primary_features_apart(animals):
    cells = cells_of(animals, 0, shift=4)
    plain = effects(cells)
    noise = np.random.default_rng(1).normal(1, 1e-3, len(cells))
    found = effects(cells.assign(twin=-2 * cells["f0"] * noise))
    pd.testing.assert_frame_equal(found[:40], plain)
    assert found.iloc[40][["same_as", "q"]].tolist() == ["f0", plain["q"][0]]
    primary = effects(cells, features={"primary": ["F1", "f9"]}).set_index("feature")
    assert primary["primary"].sum() == 2 and primary["q"]["f1"] < plain["q"][1]


def test_features_that_share_only_a_large_effect_are_no_copies():
    assert not effects(cells_of(12, 0, features=4, shift=300))["same_as"].any()


def test_what_cannot_be_tested_says_why():
    cells = cells_of(9, 0, features=3).assign(constant=1.5, nothing=np.nan)
    cells.loc[cells["rat"] > 6, "f1"] = np.nan
    cells.loc[cells["rat"] == 0, "f2"] = np.inf
    found = effects(cells).set_index("feature")
    assert found["p"].notna().tolist() == [True, False, True, False, False]
    assert found.loc["f1", ["n_b", "note"]].tolist() == [1, "defined in too few subjects"]
    assert (found["n_a"]["f2"], found["note"]["constant"]) == (5, "does not vary between subjects")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"table": "cells.tsv"}, "must be a pandas DataFrame"),
        ({"table": named({"group": list("aaabbb"), "y": [1, 2, 3, 4, 5, -999]})}, "code for a missing value"),
        ({"group": "grop"}, "Did you mean 'group'"),
        ({"groups": ["a"]}, "groups"),
        ({"permutations": 3}, "permutations"),
        ({"seed": -1}, "seed"),
        ({"features": {"primary": ["f77x"]}}, "not a feature"),
        ({"where": {"group": "a"}}, "nothing to estimate"),
        ({"sheet": pd.DataFrame({"sample": ["x"], "group": ["a"]})}, "none of the table's samples"),
    ],
)
def test_wrong_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        effects(**{"table": cells_of(6, 0, 3)} | arguments)


def test_a_sheet_may_be_a_path(tmp_path):
    sheet, table, keywords = study("adjusted")
    sheet.to_csv(tmp_path / "s.csv", index=False)
    pd.testing.assert_frame_equal(effects(table, tmp_path / "s.csv", **keywords), effects(table, sheet, **keywords))


def test_a_small_group_that_shows_one_value_by_chance_is_not_certain():
    values = (np.random.default_rng(0).random((24, 2000)) < 0.3).astype(float)
    found = effects_in_columns(values, design_of({"group": ["a"] * 20 + ["b"] * 4}), 19, 0).table
    is_constant = np.ptp(values[20:], axis=0) == 0
    assert (found["p"][is_constant] < 0.05).mean() < 0.05 and (found["p"] < 0.05).mean() < 0.06


def test_a_noisy_third_group_adds_nothing_to_the_error_of_two_others():
    group = np.repeat(list("abc"), 6)
    values = np.random.default_rng(0).normal(size=(18, 40)) * np.where(group == "c", 3, 1)[:, None]
    design = design_of({"group": group, "sex": list("FM") * 9}, groups=list("abc"), covariates=["sex"])
    found = effects_in_columns(values, design, 19, 0).table.query("contrast == 'b - a'")
    regressors = np.column_stack([np.ones(18), group == "b", group == "c", np.arange(18) % 2])
    assert found["t"].tolist() == pytest.approx(
        [sm.OLS(own, regressors).fit(cov_type="HC2").tvalues[1] for own in values.T]
    )
