"""scikit-learn's trees, grown and asked in a plain loop.

Its forests clone, seed and check every tree, which takes most of their time on small cohorts. These draw the same
random numbers, and so grow the same trees.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np
from numpy.random import RandomState
from sklearn import config_context
from sklearn.tree import BaseDecisionTree

from morphograph.arrays import Array

_SEEDS = np.iinfo(np.int32).max


class Trees:
    """`count` fits of `tree`. `weigh` gives the samples' weights for one tree, from that tree's random numbers."""

    def __init__(
        self,
        tree: BaseDecisionTree,
        count: int,
        values: Array,
        targets: Array,
        weigh: Callable[[RandomState], Array],
        seed: int,
    ) -> None:
        values, random = np.asfortranarray(values, np.float32), RandomState(seed)
        tree.set_params(random_state=random)
        self._grown = []
        with config_context(assume_finite=True, skip_parameter_validation=True):
            for own_seed in random.randint(_SEEDS, size=count):
                random.seed(own_seed)
                weights = weigh(random)
                random.seed(own_seed)
                self._grown.append(tree.fit(values, targets, weights, check_input=False).tree_)

    def predict(self, values: Array) -> Array:
        """The mean over the trees of the leaf that each sample reaches, with a column for each value of a leaf."""
        values = np.ascontiguousarray(values, np.float32)
        return reduce(np.add, (tree.predict(values) for tree in self._grown)) / len(self._grown)

    def importances(self) -> Array:
        """Each feature's share of the decrease in impurity; all 0 if no tree could split."""
        total = np.sum([tree.compute_feature_importances() for tree in self._grown], axis=0)
        return total / (total.sum() or 1)
