"""How well the features tell the groups apart."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import pandas as pd

from morphograph.config.catalogue import COVARIATE_MODEL, COVARIATES, MODELS
from morphograph.config.schema import checked
from morphograph.config.settings import Classify
from morphograph.errors import InputError, StrPath, listing, log
from morphograph.interface.keywords import StudyKeywords, features_of, seed_of, study_of
from morphograph.interface.notices import with_warnings
from morphograph.interface.results import MainTable
from morphograph.interface.tables import analysed
from morphograph.interface.working import cores_to_use, long_work
from morphograph.io.tables import labelled, stack
from morphograph.learning import classify as learning
from morphograph.learning.families import family_table
from morphograph.learning.novelty import note_unlike
from morphograph.learning.scores import score
from morphograph.learning.splits import testable
from morphograph.plan.analyses import classifiers
from morphograph.stats.cohort import Cohort, cohort_to_classify, covariate_table
from morphograph.study.feature_table import TABLE_SET


class Classifiers(MainTable):
    """What `classify` returns: a row for each model, and these further tables."""

    _metadata = ["per_class", "confusion", "held_out", "importances", "families", "predictions"]  # noqa: RUF012
    per_class: pd.DataFrame
    confusion: pd.DataFrame
    held_out: pd.DataFrame
    importances: pd.DataFrame
    families: pd.DataFrame
    predictions: pd.DataFrame


@with_warnings
def classify(
    table: pd.DataFrame,
    sheet: pd.DataFrame | StrPath | None = None,
    *,
    models: Sequence[str] | str | None = None,
    balance: str | None = None,
    splits: int | None = None,
    features: Mapping[str, Any] | None = None,
    seed: int = 0,
    cores: int | None = None,
    **study: Unpack[StudyKeywords],
) -> Classifiers:
    """Test classifiers on subjects that they have not seen, and predict the samples that have no group.

    Parameters
    ----------
    table, sheet, features
        As for `effects`.
    models
        Any of "auto", "forest", "svm" and "logistic". The default is the workflow's for the table's feature set:
        "auto" for "extended", "aligned" and other tools' tables, and else "forest".
    balance
        What is done about groups of unequal size: "weights" (the default), "smote" or "adapted_smote".
    splits
        How many random 70/30 splits of the subjects to test on; by default 10. "svm" is cross-validated instead.
    seed
        Seeds the splits and the models.
    cores
        The most threads to use; by default one for each core. The result does not depend on it.
    **study
        The design, as for `effects`. With `covariates`, a further row says how well they classify alone.

    Returns
    -------
    pandas.DataFrame
        A row for each model: `accuracy` and `balanced_accuracy` with their 95% intervals, beside `majority` and
        `chance`. Its attributes are the workflow's tables `per_class`, `confusion`, `held_out`, `importances`,
        `families` and `predictions`.

    Raises
    ------
    InputError
        For a wrong argument, a mistake in the sheet, or fewer than two groups with two subjects each.

    Examples
    --------
    >>> import morphograph as mg
    >>> sheet = mg.synthetic_cohort("swc")
    >>> found = mg.classify(mg.measure_all(sheet, "invariant"), sheet, models="logistic", splits=3)
    >>> (found["balanced_accuracy"] > found["chance"]).item()
    True
    >>> found.per_class["group"].tolist()
    ['polar', 'stellate', 'tortuous']
    """
    settings = checked(Classify, models=models, balance=balance, splits=splits)
    seed, cores = seed_of(seed), cores_to_use(cores)
    if neural := [model for model in settings.models or () if MODELS[model].neural]:
        raise InputError(f"the model '{neural[0]}' reads curves, which a table does not have. Run it in the workflow.")
    data = analysed(table, sheet, study_of(classify, study), features_of(features))
    if data.design.predictor:
        raise InputError("classifiers tell groups apart, and a `predictor` has none. For its slopes, use effects.")
    name = data.feature_set or TABLE_SET
    cohort = cohort_to_classify(data.design, data.numbers, name)
    _check_testable(cohort)
    tasks = dict.fromkeys(classifiers(settings.models, [name]), cohort)
    if data.design.covariates:
        tasks[COVARIATES, COVARIATE_MODEL] = cohort_to_classify(data.design, covariate_table(data.design), COVARIATES)
    fits = {}
    with long_work(len(tasks) + 1, "Classifying") as bar:
        families = family_table(cohort, settings.splits, seed)
        for (feature_set, model), own in tasks.items():
            bar.update()
            fits[feature_set, model] = learning.classify(own, model, settings, seed, cores)
    held_out = stack(
        labelled(fit.held_out, level="full", feature_set=on, model=model) for (on, model), fit in fits.items()
    )
    scores = {key: part.drop(columns="level") for key, part in score(held_out)._asdict().items()}
    on_features = {model: fit for (on, model), fit in fits.items() if on == name}
    for fit in on_features.values():
        note_unlike(fit.unlabelled, name)
    return Classifiers.of(
        scores.pop("classification"),
        **scores,
        importances=stack(labelled(fit.importances, model=model) for model, fit in on_features.items()),
        predictions=stack(labelled(fit.unlabelled, model=model) for model, fit in on_features.items()),
        families=families,
    )


def _check_testable(cohort: Cohort) -> None:
    known = testable(cohort)
    if not len(known):
        raise InputError(
            "classifying needs two groups with two subjects or more in each. Give a `sheet`, and check which columns "
            "are the `group` and the `subject`."
        )
    if not len(cohort.informative().features):
        raise InputError("no feature of `table` varies between these samples, so there is nothing to learn from.")
    if lone := sorted(set(cohort.groups) - set(known.groups) - {""}):
        log.warning("Groups with one subject cannot be both learnt and tested, and are left out: %s.", listing(lone))
