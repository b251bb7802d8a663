"""Every classification table, from held-out predictions alone, so all models are scored alike."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from morphograph.arrays import Array
from morphograph.io.tables import labelled, stack
from morphograph.stats.cohort import Cohort, codes

KEYS = ["level", "feature_set", "model"]
SCORE_COLUMNS = [
    *("accuracy", "accuracy_sd", "balanced_accuracy", "majority", "accuracy_low", "accuracy_high"),
    *("balanced_low", "balanced_high", "chance", "gap_to_best", "gap_low", "gap_high", "protocol", "splits", "n"),
]


class Scores(NamedTuple):
    classification: pd.DataFrame
    per_class: pd.DataFrame
    confusion: pd.DataFrame


def prediction_table(split: int = 0, tested: Cohort | None = None, predicted: Array | None = None) -> pd.DataFrame:
    if tested is None:
        return pd.DataFrame(columns=["split", "sample", "subject", "group", "predicted"])
    columns = {"sample": tested.samples, "subject": tested.subjects, "group": tested.groups, "predicted": predicted}
    return pd.DataFrame({"split": split, **columns})


def unlabelled_table(
    samples: Array | None = None, groups: Array | None = None, chances: Array | None = None
) -> pd.DataFrame:
    if samples is None or groups is None or chances is None:
        return pd.DataFrame(columns=["sample", "predicted"])
    columns = {f"p_{group}": column for group, column in zip(groups, chances.T, strict=True)}
    return pd.DataFrame({"sample": samples, "predicted": groups[chances.argmax(axis=1)], **columns})


def score(predictions: pd.DataFrame) -> Scores:
    """`predictions` holds the KEYS beside the columns of `prediction_table`."""
    rows, classes, confusions, per_sample = [], [], [], []
    for key, own in predictions.assign(correct=predictions["group"] == predictions["predicted"]).groupby(
        KEYS, sort=False
    ):
        keys = dict(zip(KEYS, key, strict=True))
        samples = own.groupby("sample").agg(
            subject=("subject", "first"), group=("group", "first"), correct=("correct", "mean")
        )
        rows.append(keys | _summary(own, samples, cross_validated=keys["model"] == "svm"))
        per_sample.append(samples)
        counts = own.groupby(["group", "predicted"]).size().rename("count").reset_index()
        confusions.append(labelled(counts, **keys))
        classes.append(labelled(_per_class(own), **keys))
    if not rows:
        empty = (SCORE_COLUMNS, ["group", "recall", "precision", "f1", "tested"], ["group", "predicted", "count"])
        return Scores(*(pd.DataFrame(columns=KEYS + columns) for columns in empty))
    best = int(np.argmax([row["accuracy"] for row in rows]))
    for row, samples in zip(rows, per_sample, strict=True):
        paired = samples.assign(correct=samples["correct"] - per_sample[best]["correct"]).dropna()
        gap, half = row["accuracy"] - rows[best]["accuracy"], _half_width(paired, balanced=False)
        row |= {"gap_to_best": gap, "gap_low": gap - half, "gap_high": gap + half}
    return Scores(pd.DataFrame(rows)[KEYS + SCORE_COLUMNS], stack(classes), stack(confusions))


def _summary(own: pd.DataFrame, samples: pd.DataFrame, cross_validated: bool) -> dict[str, Any]:
    by_split = own.groupby("split")["correct"].mean()
    # Folds make one pass over the cohort together; random splits are repeats of one experiment.
    passes = own.assign(split=0) if cross_validated else own
    accuracy = passes.groupby("split")["correct"].mean().mean()
    balanced = passes.groupby(["split", "group"])["correct"].mean().groupby("split").mean().mean()
    one_out = cross_validated and len(by_split) == own["subject"].nunique()
    shares = samples["group"].value_counts(normalize=True)
    summary: dict[str, Any] = {
        "accuracy": accuracy,
        "accuracy_sd": by_split.sem() if one_out else by_split.std(),
        "balanced_accuracy": balanced,
        "majority": own["group"].value_counts(normalize=True).max(),
        "chance": 1 / len(shares),
        "protocol": "leave-one-out" if one_out else "cross-validation" if cross_validated else "random 70/30",
        "splits": len(by_split),
        "n": len(samples),
    }
    for name, value in (("accuracy", accuracy), ("balanced", balanced)):
        half = _half_width(samples, balanced=name == "balanced")
        # Identical outcomes have no spread, yet n subjects cannot exclude a rate of 3 / n.
        half = np.maximum(half, 3 / samples["subject"].nunique() * (value in (0, 1)))
        summary |= {f"{name}_low": np.clip(value - half, 0, 1), f"{name}_high": np.clip(value + half, 0, 1)}
    return summary


def _half_width(samples: pd.DataFrame, balanced: bool) -> float:
    """Of a 95% interval, with subjects as the independent units. Testing a sample again adds no information."""
    subjects = codes(samples["subject"].to_numpy(str))
    count = subjects.max(initial=0) + 1
    if count < 2:
        return np.nan
    strata = codes(samples["group"].to_numpy(str)) * balanced
    correct, sizes = samples["correct"].to_numpy(float), np.bincount(strata)
    # One fit is right or wrong, so the spread is that of single outcomes, not of their mean over splits.
    residuals = (correct - (np.bincount(strata, correct) / sizes)[strata]) / (sizes[strata] * len(sizes))
    within = np.abs(correct) * (1 - np.abs(correct)) / (sizes[strata] * len(sizes)) ** 2
    variance = np.square(np.bincount(subjects, residuals)).sum() * count / (count - 1) + within.sum()
    return stdtrit(count - 1, 0.975) * np.sqrt(variance)


def _per_class(own: pd.DataFrame) -> pd.DataFrame:
    hits, tested = own.groupby("group")["correct"].sum(), own.groupby("group").size()
    called = own.groupby("predicted").size().reindex(tested.index)
    table = {
        "recall": hits / tested,
        "precision": hits / called,
        "f1": 2 * hits / (tested + called.fillna(0)),
        "tested": tested,
    }
    return pd.DataFrame(table).reset_index()
