"""The section on classifiers, and their sentences for samples and for the methods."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

import pandas as pd

from morphograph.config.catalogue import COVARIATES, MAX_FITTED, MODELS
from morphograph.config.definitions import describe
from morphograph.errors import counted, listing
from morphograph.report import classifier_charts as charts
from morphograph.report.page import Page, to_sample
from morphograph.report.results import Results

SCORES = {
    "name": "Classifier",
    "accuracy": "Accuracy",
    "accuracy_low": "95% from",
    "accuracy_high": "to",
    "balanced_accuracy": "Balanced",
    "balanced_low": "95% from",
    "balanced_high": "to",
    "auc": "AUC",
    "protocol": "Protocol",
    "splits": "Splits",
}
FAMILIES = {"family": "Family", "n_features": "Features", "alone": "Alone", "without": "Without it", "loss": "Loss"}
FAMILIES |= {"loss_low": "95% from", "loss_high": "to"}
ERRORS = {
    "sample": "Sample",
    "group": "Group",
    "predicted": "Mistaken for",
    "times_right": "Right",
    "times_tested": "Of",
}
PREDICTIONS = {
    "sample": "Sample",
    "group": "Group",
    "predicted": "Predicted",
    "chance": "Probability",
    "unlike": "Caution",
}
UNLIKE = "unlike any sample in training"
_BALANCE = {"weights": "class weights", "smote": "SMOTE", "adapted_smote": "adapted SMOTE"}
_PROTOCOLS = {
    "random 70/30": "over {} random stratified 70/30 splits",
    "cross-validation": "over {}-fold cross-validation",
    "leave-one-out": "over leave-one-out cross-validation, in which groups of like size are evened out in training",
    "earlier cohort": "trained on an earlier cohort",
}


def add(page: Page, results: Results) -> None:
    """Add the section."""
    if not results.has("classification") and not results.has("predictions"):
        return
    scores = results.table("classification")
    if scores.empty or (scores["feature_set"] == COVARIATES).all():
        _unscored(page, results)
        return
    scores = scores.sort_values("accuracy", ascending=False, kind="stable")
    scores = scores.assign(name=[_name(row, results) for row in scores.itertuples()])
    best = next(scores[scores["feature_set"] != COVARIATES].itertuples())
    predicted = _of(best, results, "predictions")
    page.section("Classification", " ".join([*_result(best, scores, results), *_prediction_sentences(predicted)]))
    page.fold("Scores, errors and what the classifier relies on")
    mixed = " The SVM is cross-validated and so trains on more samples." if scores["protocol"].nunique() > 1 else ""
    caption = f"Held-out accuracy, and its gap to the best, with 95% intervals over {results.independent}.{mixed}"
    page.figure("ranking", charts.ranking(scores), caption)
    page.table("classification", scores.dropna(axis=1, how="all"), SCORES, "All classifiers (classification.tsv).")
    _errors(page, results, best)
    _reliance(page, results, best)
    _predictions(page, predicted, best.name)


def _unscored(page: Page, results: Results) -> None:
    predicted = results.table("predictions")
    if predicted.empty:
        page.section(
            "Classification", "None was tested: that needs two groups of two subjects, and features that vary."
        )
        return
    last = next(predicted.tail(1).itertuples())
    predicted = _of(last, results, "predictions")
    page.section("Classification", " ".join(_prediction_sentences(predicted)))
    _predictions(page, predicted, _name(last, results))


def _of(model: Any, results: Results, name: str) -> pd.DataFrame:
    """One classifier's rows of a table."""
    table = results.table(name, model.level)
    for key in ("feature_set", "model"):
        table = table[table[key] == getattr(model, key)] if key in table else table
    return table


def _name(row: Any, results: Results) -> str:
    if row.feature_set == COVARIATES:
        return "covariates alone"
    return f"{row.feature_set} + {row.model}" + (f" at {row.level}" if len(results.levels) > 1 else "")


def _auc(row: Any) -> str:
    return "" if pd.isna(row.auc) else f", AUC {row.auc:.2f}"


def _result(best: Any, scores: pd.DataFrame, results: Results) -> list[str]:
    count = (scores["feature_set"] != COVARIATES).sum()
    who = f"The best of {count} classifiers, {best.name}," if count > 1 else f"The classifier {best.name}"
    verdict = (
        "tells the groups apart better than chance"
        if best.balanced_low > best.chance
        else "was not shown to beat chance"
    )
    interval = (
        "" if pd.isna(best.balanced_low) else f"95% interval {best.balanced_low:.2f} to {best.balanced_high:.2f}; "
    )
    where = (
        "on this cohort, having learnt from an earlier one"
        if _is_transfer(results)
        else f"on held-out {results.independent}"
    )
    sentences = [
        f"{who} {verdict} {where}: balanced accuracy {best.balanced_accuracy:.2f} ({interval}chance is "
        f"{best.chance:.2f}){_auc(best)}. Plain accuracy is {best.accuracy:.2f}, against "
        f"{best.majority:.2f} for always "
        "naming the largest group of the tested samples."
    ]
    if count > 2:
        sentences.append("Being the best of several, this figure is slightly optimistic.")
    families = _of(best, results, "families")
    for row in families[families["loss_low"] > 0].nlargest(1, "loss").itertuples() if len(families) else ():
        sentences.append(
            f"It leans on {row.family}: without that family, a simpler model falls from "
            f"{row.all:.2f} to {row.without:.2f}."
        )
    for baseline in scores[scores["feature_set"] == COVARIATES].itertuples():
        sentences.append(
            f"The covariates alone ({listing(covariate.name for covariate in results.design.covariates)}) give a "
            f"balanced accuracy of {baseline.balanced_accuracy:.2f}{_auc(baseline)}; the features are not adjusted "
            "for them."
        )
    return sentences


def _is_transfer(results: Results) -> bool:
    return bool(results.settings.analysing.classify.train_on)


def _errors(page: Page, results: Results, best: Any) -> None:
    per_class, confusion = _of(best, results, "per_class"), _of(best, results, "confusion")
    if (untested := sorted(set(results.groups) - set(per_class["group"]))) and not _is_transfer(results):
        page.notices.append(f"Not tested by the classifiers, for want of a second subject: {listing(untested)}.")
    figure = charts.confusion_map(confusion, results.ordered([*confusion["group"], *confusion["predicted"]]))
    page.figure("confusion", figure, f"Held-out predictions of {best.name}, over all splits.")
    columns = {"group": "Group", "recall": "Recall", "precision": "Precision", "f1": "F1"}
    page.table("per_class", per_class, columns, f"{best.name}, by group (per_class.tsv).")
    held_out = _of(best, results, "held_out")
    if len(wrong := held_out[held_out["predicted"] != held_out["group"]]):
        wrong = wrong.sort_values(["times_right", "times_tested"], ascending=[True, False], kind="stable")
        caption = f"The samples that {best.name} gets wrong at least half of the time (held_out.tsv)."
        page.table("misclassified", wrong, ERRORS, caption, to_sample)


def _reliance(page: Page, results: Results, best: Any) -> None:
    if len(families := _of(best, results, "families")):
        caption = (
            f"Accuracy of a quick stand-in model, which has {families['all'].iloc[0]:.2f} with all features "
            "(families.tsv)."
        )
        page.table("families", families.sort_values("loss", ascending=False, kind="stable"), FAMILIES, caption)
    importances = _of(best, results, "importances")
    if len(importances) and (importances[["permutation", "impurity"]] > 0).any(axis=None):
        titles = [describe(feature, best.feature_set).title for feature in importances["feature"]]
        caption = (
            f"What {best.name} relies on; lines show the SD over splits. Correlated features stand in for each other, "
            "so each loses little when permuted."
        )
        page.figure("importances", charts.importances(importances.assign(title=titles)), caption)


def _prediction_sentences(predicted: pd.DataFrame) -> list[str]:
    if predicted.empty:
        return []
    counts = listing((f"{group} ({count:,})" for group, count in predicted["predicted"].value_counts().items()), 5)
    unlike = int((predicted["unlike_training"] == 1).sum())
    sentences = [f"Predicted for {counted(len(predicted), 'sample')} (predictions.tsv): {counts}."]
    return sentences + [f"Do not trust the prediction for {unlike:,} of them, {UNLIKE}."] * bool(unlike)


def _predictions(page: Page, predicted: pd.DataFrame, name: str) -> None:
    if len(predicted):
        unlike = (predicted["unlike_training"] == 1).map({True: UNLIKE, False: ""})
        table = predicted.assign(chance=predicted.filter(regex="^p_").max(axis=1), unlike=unlike)
        caption = f"Predictions of {name}. A probability is only as good as that classifier is on held-out subjects."
        page.table("predictions", table, PREDICTIONS, caption, to_sample)


def transfer_verdict(results: Results) -> str:
    """For a cohort that is only classified by an earlier one."""
    predicted = results.table("predictions")
    if predicted.empty:
        return "No sample could be classified: the two cohorts have no usable feature in common."
    sentences = _prediction_sentences(_of(next(predicted.tail(1).itertuples()), results, "predictions"))
    return " ".join([*sentences, "The earlier cohort's report says how well its groups can be told apart."])


def held_out_notes(results: Results) -> dict[str, list[str]]:
    """For each sample, what each classifier of the full level made of it."""
    notes = defaultdict(list)
    for row in results.table("held_out", "full").itertuples():
        wrong = f", and mistaken for {row.predicted}" if row.predicted != row.group else ""
        notes[row.sample].append(
            f"Held out, {_name(row, results)}: right {row.times_right} of {row.times_tested} times{wrong}."
        )
    for row in results.table("predictions", "full").itertuples():
        unlike = f", but it is {UNLIKE}" if row.unlike_training == 1 else ""
        notes[row.sample].append(f"{_name(row, results)} calls it {row.predicted}{unlike}.")
    return notes


def methods_sentences(results: Results) -> list[str]:
    """Only the models that ran are named."""
    scores, given = results.table("classification"), results.settings
    settings = given.warps.classify or given.analysing.classify
    if scores.empty and len(predicted := results.table("predictions")):
        scores = predicted.assign(protocol="earlier cohort", splits=1, n=0)
    if scores.empty or (on_shape := scores[scores["feature_set"] != COVARIATES]).empty:
        return []
    models = [
        f"{MODELS[row.model].description.format(**asdict(settings))}, {_PROTOCOLS[row.protocol].format(row.splits)}"
        for row in on_shape.drop_duplicates("model").itertuples()
    ]
    is_grouped = results.independent != results.noun and not _is_transfer(results)
    whole = ", with all samples of a subject on one side" if is_grouped else ""
    is_balanced = settings.balance != "weights" or (on_shape["model"] != "svm").any()
    balancing = f" and balancing by {_BALANCE[settings.balance]}" if is_balanced else ""
    sentences = [
        f"Groups were classified by {'; and by '.join(models)}{whole}.",
        f"Imputation by the median, scaling, tuning{balancing} used the training samples only.",
    ]
    if len(on_shape) < len(scores):
        sentences.append("A logistic regression on the covariates alone served as the baseline.")
    if 0.7 * scores["n"].max() > MAX_FITTED:
        sentences.append(
            f"Each tree and each other model was fitted on at most {MAX_FITTED:,} random training samples."
        )
    return sentences
