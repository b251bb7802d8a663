"""The neural classifiers inside the first split's training samples, where their settings were chosen.

python benchmarks/networks.py [dataset], after python benchmarks/validate.py comparators.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from morphograph.config.catalogue import MODELS
from morphograph.config.settings import Classify
from morphograph.io.archives import load_archive
from morphograph.learning.splits import folds, random_splits, testable
from morphograph.stats.cohort import codes, cohort_to_classify
from morphograph.study.design import load_design

RESULTS = Path("results/validation")
INNER_FOLDS = 5
REPEATS = 2
SEED = 0


def inner_accuracy(name: str = "streets_networks") -> pd.DataFrame:
    """Each network's accuracy in repeated cross-validation with the true and with shuffled groups, and a fit's cost."""
    from morphograph.learning.neural.training import fit_predict

    cohort = testable(cohort_to_classify(load_design(RESULTS / name / "work/design.json")))
    train = cohort.rows(random_splits(cohort, 1, SEED)[0].train)
    header, arrays = load_archive(RESULTS / name / "work/clouds/full.npz", "point clouds")
    clouds = arrays["clouds"][pd.Index(header["samples"]).get_indexer(train.samples)]
    true = codes(train.groups)
    networks = [model for model, about in MODELS.items() if about.neural]
    rows = []
    for repeat in range(REPEATS):
        shuffled = np.random.default_rng(repeat).permutation(true)
        for groups, labels in (("true", true), ("shuffled", shuffled)):
            for fold, (seen, unseen) in enumerate(folds(labels, train.subjects, INNER_FOLDS, repeat)):
                for model in networks:
                    start, seed = time.process_time(), repeat * INNER_FOLDS + fold
                    chances = fit_predict(model, clouds[seen], labels[seen], clouds[unseen], Classify().epochs, seed)
                    accuracy = np.mean(chances.argmax(axis=1) == labels[unseen])
                    rows.append((model, groups, accuracy, time.process_time() - start))
    fits = pd.DataFrame(rows, columns=["model", "groups", "accuracy", "cpu_seconds"])
    return fits.groupby(["model", "groups"]).mean().reset_index()


if __name__ == "__main__":
    print(inner_accuracy(*sys.argv[1:2]).round(3).to_string(index=False))
