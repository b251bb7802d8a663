"""How groups differ: in each feature, and as wholes."""

from collections.abc import Mapping
from typing import Any, Unpack

import pandas as pd

from morphograph.config.schema import checked
from morphograph.config.settings import Compare
from morphograph.errors import InputError, StrPath, log
from morphograph.interface.keywords import StudyKeywords, features_of, seed_of, study_of
from morphograph.interface.notices import with_warnings
from morphograph.interface.tables import analysed
from morphograph.interface.working import long_work
from morphograph.stats.distances import group_distances
from morphograph.stats.features import feature_tests
from morphograph.stats.threats import find_threats


@with_warnings
def effects(
    table: pd.DataFrame,
    sheet: pd.DataFrame | StrPath | None = None,
    *,
    features: Mapping[str, Any] | None = None,
    permutations: int | None = None,
    seed: int = 0,
    **study: Unpack[StudyKeywords],
) -> pd.DataFrame:
    """Estimate and test every contrast of a study in every feature, with the subject as the unit.

    Parameters
    ----------
    table
        A `sample` column, and a column of numbers for each feature, from `measure_all` or any other tool. NaN is
        undefined. Numbers that describe a sample, such as `age` or a column of the sheet, are no features.
    sheet
        A `sample` column and the study's variables, as a DataFrame or the path of a sheet. Without one, the variables
        are looked for in `table`. Rows that `table` lacks are left out.
    features
        `{"primary": [names]}` has those features corrected among themselves, and `{"exclude": [names]}` leaves
        features out. Both take names or families.
    permutations
        The relabellings behind q and the family-wise p; by default 999.
    seed
        Seeds the relabellings.
    **study
        The design, in the config's words.

        - `group`: the column to compare; by default `group`.
        - `groups`: the groups to use. Each is tested against the first. By default, every pair is tested.
        - `subject`: the column whose rows are not independent. By default one with a usual name, such as `animal` or
          `patient_id`. "none" says that all rows are independent.
        - `predictor`: a column of numbers, whose slope is estimated in place of differences between groups.
        - `interaction`: also test whether the effect differs by this column.
        - `covariates`: the columns to adjust for.
        - `categorical`: the columns whose numbers are codes. An empty list says that there are none.
        - `metadata`: a further table to join to the sheet, as `{"table": path, "key": column}`.
        - `where`: the rows to keep, as `{column: [values]}`.

    Returns
    -------
    pandas.DataFrame
        A row for each contrast and feature: `estimate` (B minus A, or a slope, in the feature's unit), its 95%
        interval `ci_low` to `ci_high`, `p`, `q`, `p_fwe`, `hedges_g`, and the subjects `n_a` and `n_b`. `note` says why
        a feature was not tested, `same_as` which other feature it was counted with, and `threat` what else could
        account for the estimate: how the samples were acquired, or another column of the sheet.

    Raises
    ------
    InputError
        For a wrong argument, a mistake in the sheet, or a design with nothing to estimate.

    Examples
    --------
    >>> import pandas as pd
    >>> import morphograph as mg
    >>> cells = pd.DataFrame({"sample": range(6), "group": list("aaabbb"), "length": [9, 10, 11, 14, 15, 16]})
    >>> mg.effects(cells)[["feature", "contrast", "estimate", "p"]].round(4)
      feature contrast  estimate       p
    0  length    b - a       5.0  0.0036
    """
    choice, settings, seed = features_of(features), checked(Compare, permutations=permutations), seed_of(seed)
    data = analysed(table, sheet, study_of(effects, study), choice)
    data.check_estimable()
    if data.has_forgotten_files:
        log.warning(
            "`table` no longer remembers its files, so `threat` cannot show an effect of how samples were imaged or "
            "traced. Give it as measure_all returned it, and the sheet beside it."
        )
    with long_work(2, "Testing") as bar:
        tests = feature_tests(data.numbers, data.design, choice.primary, settings.permutations, seed, data.feature_set)
        bar.update()
        threats = find_threats(data.quality_table(), data.numbers, data.design, tests.table, data.feature_set)
    for sentence in threats.cohort.loc[threats.cohort["n_findings"] > 0, "threat"]:
        log.warning("%s See the column `threat`.", sentence)
    found = tests.table.merge(threats.findings[["contrast", "feature", "threat"]], how="left")
    return found.assign(threat=found["threat"].fillna("").astype(str))


@with_warnings
def distances(
    table: pd.DataFrame,
    sheet: pd.DataFrame | StrPath | None = None,
    *,
    features: Mapping[str, Any] | None = None,
    permutations: int | None = None,
    form: str | None = None,
    seed: int = 0,
    **study: Unpack[StudyKeywords],
) -> pd.DataFrame:
    """Measure how far apart groups are in all features together, and test that by relabelling whole subjects.

    Parameters
    ----------
    table, sheet, features
        As for `effects`.
    permutations
        The relabellings behind p; by default 999, and more where many pairs need them.
    form
        "identity" (the default) or "printed": how correlated features are weighed. docs/methods.md has both formulas.
    seed
        Seeds the relabellings.
    **study
        The design, as for `effects`. It must have groups, not a `predictor`.

    Returns
    -------
    pandas.DataFrame
        The workflow's distances.tsv, with a row for each pair of groups: the morphological distance `md`, what chance
        gives (`null_mean`), `p` after Holm's correction, and `p_smallest`, the least that so many subjects allow.

    Raises
    ------
    InputError
        For a wrong argument, a mistake in the sheet, fewer than two groups, or no feature that varies.

    Examples
    --------
    >>> import morphograph as mg
    >>> sheet = mg.synthetic_cohort("swc")
    >>> found = mg.distances(mg.measure_all(sheet, "invariant"), sheet, groups=["stellate", "tortuous"])
    >>> found[["group_a", "group_b", "n_a", "n_b"]].assign(differ=found["p"] < 0.05)
        group_a   group_b  n_a  n_b  differ
    0  stellate  tortuous   12   12    True
    """
    settings, seed = checked(Compare, permutations=permutations, form=form), seed_of(seed)
    data = analysed(table, sheet, study_of(distances, study), features_of(features))
    if data.design.predictor:
        raise InputError("distances are between groups, and a `predictor` has none. For its slopes, use effects.")
    data.check_estimable()
    with long_work(1, "Relabelling"):
        found = group_distances(data.numbers, data.design, settings, seed).distances
    if found.empty:
        raise InputError("no feature of `table` varies between these samples, so there is no distance to measure.")
    return found
