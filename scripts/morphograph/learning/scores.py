"""Every classification table, from held-out predictions alone, so all models are scored alike."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from morphograph.config.catalogue import MODELS
from morphograph.io.tables import labelled, stack
from morphograph.learning.intervals import accuracy_interval, gap_interval

KEYS = ["level", "feature_set", "model"]
SCORE_COLUMNS = [
    *("accuracy", "accuracy_sd", "balanced_accuracy", "majority", "accuracy_low", "accuracy_high"),
    *("balanced_low", "balanced_high", "chance", "gap_to_best", "gap_low", "gap_high", "protocol", "splits", "n"),
    "auc",
]
PER_CLASS_COLUMNS = ["group", "recall", "precision", "f1", "tested"]
CONFUSION_COLUMNS = ["group", "predicted", "count"]
HELD_OUT_COLUMNS = ["sample", "group", "predicted", "times_tested", "times_right"]
# The protocol of a classifier that has learnt from another cohort.
EARLIER_COHORT = "earlier cohort"


class Scores(NamedTuple):
    """Tables with a row for each classifier, for each of its groups, each true and predicted group, and each sample."""

    classification: pd.DataFrame
    per_class: pd.DataFrame
    confusion: pd.DataFrame
    held_out: pd.DataFrame


def score(predictions: pd.DataFrame, trained_elsewhere: bool = False) -> Scores:
    """Score each classifier. `predictions` holds the KEYS beside the columns of `predictions.held_out_table`."""
    if predictions.empty:
        return Scores(
            pd.DataFrame(columns=KEYS + SCORE_COLUMNS),
            pd.DataFrame(columns=KEYS + PER_CLASS_COLUMNS),
            pd.DataFrame(columns=KEYS + CONFUSION_COLUMNS),
            pd.DataFrame(columns=KEYS + HELD_OUT_COLUMNS),
        )
    classifiers = [
        _Classifier(dict(zip(KEYS, key, strict=True)), tests, trained_elsewhere)
        for key, tests in predictions.groupby(KEYS, sort=False)
    ]
    best = max(classifiers, key=_Classifier.accuracy)
    rows = [one.keys | one.summary() | one.gap_to(best) for one in classifiers]
    return Scores(
        pd.DataFrame(rows)[KEYS + SCORE_COLUMNS],
        stack(labelled(one.per_class(), **one.keys) for one in classifiers),
        stack(labelled(one.confusion(), **one.keys) for one in classifiers),
        stack(labelled(one.by_sample(), **one.keys) for one in classifiers),
    )


class _Classifier:
    """The held-out predictions of one model on one level and feature set.

    `tests` has a row for each time that a sample was tested.
    """

    def __init__(self, keys: dict[str, str], tests: pd.DataFrame, trained_elsewhere: bool) -> None:
        self.keys, self.trained_elsewhere = keys, trained_elsewhere
        self.cross_validated = MODELS[keys["model"]].cross_validated
        self.tests = tests.assign(
            correct=tests["group"] == tests["predicted"],
            # Folds make one pass over the cohort together; random splits are repeats of one experiment.
            repeat=0 if self.cross_validated else tests["split"],
        )

    def accuracy(self) -> float:
        """The share of right predictions, averaged over the repeats."""
        return self.tests.groupby("repeat")["correct"].mean().mean()

    def balanced_accuracy(self) -> float:
        """The mean of the groups' recalls, averaged over the repeats."""
        recalls = self.tests.groupby(["repeat", "group"])["correct"].mean()
        return recalls.groupby("repeat").mean().mean()

    def auc(self) -> float:
        """The area under the ROC curve of each fit that tested both groups, averaged. More groups have none."""
        if self.tests["group"].nunique() != 2:
            return np.nan
        fits = self.tests.dropna(subset="score").groupby("score_split")
        areas = [_area_under_roc(fit) for _, fit in fits if fit["group"].nunique() == 2]
        return float(np.mean(areas)) if areas else np.nan

    def protocol(self) -> str:
        """How the samples were held out."""
        if self.trained_elsewhere:
            return EARLIER_COHORT
        if not self.cross_validated:
            return "random 70/30"
        one_subject_a_fold = self.tests["split"].nunique() == self.tests["subject"].nunique()
        return "leave-one-out" if one_subject_a_fold else "cross-validation"

    def summary(self) -> dict[str, Any]:
        """The columns of `classification` that need no other classifier."""
        accuracy, balanced, protocol = self.accuracy(), self.balanced_accuracy(), self.protocol()
        accuracy_low, accuracy_high = accuracy_interval(accuracy, self.tests, balanced=False)
        balanced_low, balanced_high = accuracy_interval(balanced, self.tests, balanced=True)
        by_split = self.tests.groupby("split")["correct"].mean()
        return {
            "accuracy": accuracy,
            "accuracy_sd": by_split.sem() if protocol == "leave-one-out" else by_split.std(),
            "accuracy_low": accuracy_low,
            "accuracy_high": accuracy_high,
            "balanced_accuracy": balanced,
            "balanced_low": balanced_low,
            "balanced_high": balanced_high,
            "majority": self.tests["group"].value_counts(normalize=True).max(),
            "chance": 1 / self.tests["group"].nunique(),
            "protocol": protocol,
            "splits": len(by_split),
            "n": self.tests["sample"].nunique(),
            "auc": self.auc(),
        }

    def gap_to(self, best: "_Classifier") -> dict[str, float]:
        """The difference in accuracy. Its interval pairs the two classifiers on the samples that both have tested."""
        gap = self.accuracy() - best.accuracy()
        # A cross-validation has one outcome for each sample, which is paired with every repeat of the other classifier.
        repeated, other = (best, self) if self.cross_validated else (self, best)
        pairing = ["sample"] if other.cross_validated else ["sample", "repeat"]
        pairs = repeated.tests.join(other.tests.set_index(pairing)["correct"].rename("rival"), on=pairing, how="inner")
        low, high = gap_interval(gap, pairs.assign(correct=pairs["correct"].astype(int) - pairs["rival"].astype(int)))
        return {"gap_to_best": gap, "gap_low": low, "gap_high": high}

    def per_class(self) -> pd.DataFrame:
        """Recall, precision and F1 of each group, over all tests. A group that is never predicted has no precision."""
        by_group = self.tests.groupby("group")["correct"]
        hits, tested = by_group.sum(), by_group.size()
        predicted = self.tests.groupby("predicted").size().reindex(tested.index)
        columns = {
            "recall": hits / tested,
            "precision": hits / predicted,
            "f1": 2 * hits / (tested + predicted.fillna(0)),
            "tested": tested,
        }
        return pd.DataFrame(columns).reset_index()

    def confusion(self) -> pd.DataFrame:
        """How often each group was predicted as each."""
        return self.tests.groupby(["group", "predicted"]).size().rename("count").reset_index()

    def by_sample(self) -> pd.DataFrame:
        """Each tested sample's most frequent prediction. Of equally frequent ones, a wrong one comes first."""
        votes = self.tests.groupby(["sample", "group", "predicted", "correct"]).size().rename("votes").reset_index()
        ranked = votes.sort_values(["sample", "votes", "correct", "predicted"], ascending=[True, False, True, True])
        counts = self.tests.groupby("sample")["correct"].agg(times_tested="size", times_right="sum")
        return ranked.drop_duplicates("sample").join(counts, on="sample")[HELD_OUT_COLUMNS]


def _area_under_roc(tests: pd.DataFrame) -> float:
    """The share of pairs in which the second group's sample scores higher, ties counting half: U / (n_1 n_2)."""
    in_second = tests["group"] == tests["group"].max()
    n_first, n_second = (~in_second).sum(), in_second.sum()
    mann_whitney_u = tests["score"].rank()[in_second].sum() - n_second * (n_second + 1) / 2
    return mann_whitney_u / (n_first * n_second)
