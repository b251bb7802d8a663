"""The families' stand-in, the marks on unlike samples, the intervals of both, and the classifiers' cost.

Each study reads the results of the parts `cohorts` and `masks`: python benchmarks/classifiers.py [study ...].
"""

import os
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import null_designs as designs
from morphograph.arrays import Array
from morphograph.config.settings import Classify
from morphograph.io.tables import labelled
from morphograph.learning.classify import classify
from morphograph.learning.families import families_on, family_table
from morphograph.learning.fitting import fit
from morphograph.learning.novelty import novelty_table
from morphograph.learning.predictions import held_out_table
from morphograph.learning.scores import score
from morphograph.learning.splits import Split, random_splits, testable
from morphograph.stats.cohort import Cohort, cohort_to_classify, load_features
from morphograph.study.design import load_design

RESULTS = Path(os.environ.get("RESULTS", "results/validation"))
DRAWS = int(os.environ.get("DRAWS", "300"))
SPLITS = int(os.environ.get("SPLITS", "10"))
DEFAULT_MODELS = {"invariant": "forest", "extended": "auto"}
NULL_DESIGNS = {
    "3 v 3 of one treatment": designs.independent(3, 3, within_treatment=True),
    "6 v 6": designs.independent(6, 6),
    "20 v 4": designs.independent(20, 4),
    "6 pairs": designs.paired(6),
}
Rows = Iterator[dict[str, Any]]


def cohort_of(name: str, feature_set: str = "extended") -> Cohort:
    design = load_design(RESULTS / name / "work/design.json")
    features = load_features(RESULTS / name / f"features/full/{feature_set}.tsv", design)
    return cohort_to_classify(design, features, feature_set)


def _accuracy(cohort: Cohort, splits: list[Split]) -> float:
    fits = ((fit(cohort.rows(train), "auto", "weights", seed), test) for seed, (train, test) in enumerate(splits))
    return np.mean([np.mean(one.likeliest(cohort.values[test]) == cohort.groups[test]) for one, test in fits])


def family_refits(names: tuple[str, ...] = ("microglia", "streets", "markram", "hrf")) -> Rows:
    """The stand-in against `auto`, refitted with each family alone and without it on the same splits."""
    for name in names:
        cohort = testable(cohort_of(name).informative())
        splits, families = random_splits(cohort, SPLITS, 0), cohort.families
        cheap, whole = families_on(cohort, splits, 0).set_index("family"), _accuracy(cohort, splits)
        alone = pd.Series({own: _accuracy(cohort.columns(families == own), splits) for own in cheap.index})
        loss = whole - pd.Series({own: _accuracy(cohort.columns(families != own), splits) for own in cheap.index})
        yield {
            "cohort": name,
            "auto": whole,
            "stand-in": cheap["all"].iloc[0],
            "alone, mean error": (cheap["alone"] - alone).abs().mean(),
            "loss, mean error": (cheap["loss"] - loss).abs().mean(),
            "loss, largest error": (cheap["loss"] - loss).abs().max(),
            "largest real loss": f"{loss.idxmax()} {loss.max():.3f}",
            "its cheap loss": cheap["loss"][loss.idxmax()],
        }


def _on_shared_features(*cohorts: Cohort) -> list[Cohort]:
    shared = np.intersect1d(*(cohort.features for cohort in cohorts))
    return [cohort.columns(pd.Index(cohort.features).get_indexer(shared)) for cohort in cohorts]


def _percent_marked(train: Cohort, new: Cohort) -> float:
    return 100 * novelty_table(train, new, 0)["unlike_training"].mean()


def unlike_marks() -> Rows:
    """Samples marked as unlike the training ones: of another kind, and held out from the same cohort."""
    pairs = [("markram", "microglia"), ("microglia", "markram"), ("markram", "ganglion"), ("microglia", "accumbens")]
    for train, new in pairs:
        cohorts = {own: _on_shared_features(cohort_of(train, own), cohort_of(new, own)) for own in DEFAULT_MODELS}
        yield {"training": train, "new": new} | {own: _percent_marked(*both) for own, both in cohorts.items()}
    for name in ("markram", "microglia", "streets", "ganglion", "hrf", "fly"):
        for most in (None, 12):
            marked = {own: _percent_of_held_out(cohort_of(name, own), most) for own in DEFAULT_MODELS}
            yield {"training": f"{name}, {most or 'all'}", "new": "held out"} | marked


def _percent_of_held_out(cohort: Cohort, most: int | None) -> float:
    rng, splits = np.random.default_rng(0), random_splits(cohort, SPLITS, 0)
    parts = ((cohort.rows(rng.permutation(train)[:most]), cohort.rows(test)) for train, test in splits)
    return float(np.mean([_percent_marked(*both) for both in parts]))


def _dealt(real: Cohort, dealer: designs.Dealer, rng: np.random.Generator) -> Cohort:
    about = pd.DataFrame({"subject": real.subjects, "age": 0, "treatment": real.groups})
    draw = dealer(designs.Cohort(real.values, about), rng)
    names: list[Array] = [draw.sheet[column].to_numpy(str) for column in ("group", "subject")]
    return replace(real, samples=np.arange(len(draw.sheet)), groups=names[0], subjects=names[1], values=draw.values)


def null_losses() -> Rows:
    """Intervals of a family's loss where microglia are dealt into groups at random, so that the true loss is 0."""
    real = cohort_of("microglia")
    for name, dealer in NULL_DESIGNS.items():
        rng = np.random.default_rng(0)
        tables = [family_table(_dealt(real, dealer, rng), SPLITS, seed) for seed in range(DRAWS)]
        rows = pd.concat(tables)
        yield {
            "design": name,
            "covers 0": 100 * ((rows["loss_low"] <= 0) & (rows["loss_high"] >= 0)).mean(),
            "any family above 0": 100 * np.mean([(table["loss_low"] > 0).any() for table in tables]),
        }


def null_transfers() -> Rows:
    """Intervals of balanced accuracy on microglia dealt into groups at random, for a model fitted beforehand."""
    real = cohort_of("microglia").informative()
    # The model tells real treatments apart, so that it is right or wrong about whole animals.
    train = replace(real, groups=np.where(real.groups == "3xSaline", "a", "b"))
    fitted = fit(train, "auto", "weights", 0)
    for name, dealer in NULL_DESIGNS.items():
        rng, rows = np.random.default_rng(0), []
        for new in (_dealt(real, dealer, rng) for _ in range(DRAWS)):
            new = replace(new, groups=np.where(new.groups == min(new.groups), "a", "b"))
            tests = labelled(held_out_table(0, new, fitted.predict(new.values)), level="", feature_set="", model="auto")
            rows.append(score(tests, trained_elsewhere=True).classification)
        found = pd.concat(rows)
        is_above, is_below = found["balanced_low"] > found["chance"], found["balanced_high"] < found["chance"]
        yield {"design": name, "above chance": 100 * is_above.mean(), "covers": 100 * (~is_above & ~is_below).mean()}


def classifier_costs() -> Rows:
    """CPU seconds of the default classifiers with their importances, and of the families' scores."""
    for name, stride in (("ganglion", 4), ("astrocytes", 1), ("astrocytes_by_animal", 1)):
        for feature_set, model in DEFAULT_MODELS.items():
            cohort = cohort_of(name, feature_set)
            cohort, start = cohort.rows(np.arange(0, len(cohort), stride)), time.process_time()
            held_out = classify(cohort, model, Classify(), 0).held_out
            classified = time.process_time()
            family_table(cohort, Classify.splits, 0)
            seconds = {"model s": classified - start, "families s": time.process_time() - classified}
            scores = score(labelled(held_out, level="", feature_set="", model=model)).classification
            accuracies = scores.loc[0, ["accuracy", "balanced_accuracy"]].to_dict()
            yield {"cohort": name, "n": len(cohort), "model": model, **seconds, **accuracies}


STUDIES = {
    study.__name__: study for study in (family_refits, unlike_marks, null_losses, null_transfers, classifier_costs)
}


def run(name: str) -> None:
    """Print a study's table."""
    print(f"\n{name}\n{pd.DataFrame(STUDIES[name]()).round(3).to_string(index=False)}", flush=True)


if __name__ == "__main__":
    for study in sys.argv[1:] or STUDIES:
        run(study)
