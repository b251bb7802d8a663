"""A new cohort, classified by a model that has learnt from an earlier one."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from morphograph.arrays import Array
from morphograph.config.settings import Classify
from morphograph.errors import counted, listing, log
from morphograph.learning.fitting import fit
from morphograph.learning.importance import importance_table, importances_of, no_importances
from morphograph.learning.novelty import novelty_table
from morphograph.learning.predictions import held_out_table, no_held_out, no_unlabelled, unlabelled_table
from morphograph.learning.splits import Split
from morphograph.stats.cohort import Cohort, informative_columns
from morphograph.stats.copies import row_checksums

# As a share of a feature's largest value. Another release or machine may give other last digits.
SAME_VALUE = 1e-6


class Transfer(NamedTuple):
    """The predictions that can be scored, each feature's importance to those, and a prediction for every sample."""

    held_out: pd.DataFrame
    importances: pd.DataFrame
    predictions: pd.DataFrame


class Pairing(NamedTuple):
    """Two cohorts with the same features. The others mark samples of `new`."""

    train: Cohort
    new: Cohort
    is_copy: Array
    is_scored: Array

    @property
    def shares_subject(self) -> Array:
        """Per new sample, whether training has a subject of the same name."""
        return np.isin(self.new.subjects, self.train.subjects)

    def joined(self) -> tuple[Cohort, Split]:
        """The training samples and then the scored ones, as one cohort with one split."""
        train, test = self.train, self.new.rows(self.is_scored)
        parts = ("samples", "groups", "subjects", "values")
        rows: dict[str, Any] = {part: np.concatenate([getattr(train, part), getattr(test, part)]) for part in parts}
        both = replace(train, **rows)
        return both, Split(np.arange(len(train)), np.arange(len(train), len(both)))


def pair_cohorts(train: Cohort, new: Cohort, tested: Collection[str]) -> Pairing:
    """`train` is labelled throughout. A `tested` sample is scored if its group was learnt and it was not."""
    keep = informative_columns(train.values)
    train, new = train.columns(keep), new.columns(keep)
    is_copy = _copies(train.values, new.values)
    is_scored = np.isin(new.samples, list(tested)) & np.isin(new.groups, train.groups) & ~is_copy
    return Pairing(train, new, is_copy, is_scored)


def transfer(pairing: Pairing, model: str, settings: Classify, seed: int) -> Transfer:
    """Fit a registered model to all of the earlier cohort. The tables are empty if no feature varies there."""
    train, new = pairing.train, pairing.new
    if not len(train.features):
        return Transfer(no_held_out(), no_importances(), no_unlabelled())
    # The seed with which the earlier dataset labels its own unlabelled samples.
    fitted = fit(train, model, settings.balance, seed + settings.splits)
    predictions = unlabelled_table(new.samples, fitted.predict(new.values)).join(novelty_table(train, new, seed))
    predictions = predictions.assign(
        group=new.groups,
        sample_in_training=pairing.is_copy.astype(int),
        subject_in_training=pairing.shares_subject.astype(int),
    )
    if not pairing.is_scored.any():
        return Transfer(no_held_out(), no_importances(), predictions)
    both, split = pairing.joined()
    scored = both.rows(split.test)
    importances = importances_of(fitted, both, split, 1, np.random.default_rng(seed))
    held_out = held_out_table(0, scored, fitted.predict(scored.values))
    return Transfer(held_out, importance_table(both, [importances]), predictions)


def note_overlap(pairing: Pairing) -> None:
    """Say which labelled samples cannot be scored, and what the two cohorts have in common."""
    new = pairing.new
    if unknown := sorted(set(new.groups) - set(pairing.train.groups) - {""}):
        log.warning("Groups that the earlier cohort lacks, whose samples are not scored: %s.", listing(unknown))
    if copies := new.samples[pairing.is_copy].tolist():
        log.warning(
            "In both cohorts, and so predicted but not scored: %s (%s).",
            counted(len(copies), "sample"),
            listing(copies, 3),
        )
    if shared := sorted(set(new.subjects[pairing.shares_subject & ~pairing.is_copy])):
        log.warning(
            "Both cohorts have subjects of the same name (%s). If they are the same subjects, the classifiers do "
            "better on them than they will on new ones.",
            listing(shared, 3),
        )


def _copies(train: Array, new: Array) -> Array:
    """Per new row, whether training has the same one, under any name. Rows that could agree by chance are none."""
    if not train.shape[1]:
        return np.zeros(len(new), bool)
    unit = np.fmax.reduce(np.abs(train))
    distances, _ = KDTree(np.nan_to_num(train / unit)).query(
        np.nan_to_num(new / unit), p=np.inf, distance_upper_bound=SAME_VALUE
    )
    return np.isfinite(distances) & (np.array(row_checksums(new)) != "")
