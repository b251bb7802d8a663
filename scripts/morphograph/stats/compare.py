"""All that the analysis `compare` gives for one feature table."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from morphograph.config.settings import Compare
from morphograph.stats.distances import PAIR, group_distances
from morphograph.stats.features import feature_tests
from morphograph.stats.searches import Search
from morphograph.study.design import Design


class Comparison(NamedTuple):
    """The tables of these names, and the searches that the differences were corrected in."""

    distances: pd.DataFrame
    differences: pd.DataFrame
    correlations: pd.DataFrame
    searches: dict[str, Search]


def compare(
    features: pd.DataFrame,
    design: Design,
    settings: Compare,
    primary: Sequence[str],
    seed: int,
    feature_set: str | None = None,
) -> Comparison:
    """`features` has the design's samples as its rows, in order."""
    effects, searches = feature_tests(features, design, primary, settings.permutations, seed, feature_set)
    found = group_distances(features, design, settings, seed)
    # What describes two groups' samples stands beside their plain difference, and not beside an interaction.
    described = found.by_feature.assign(contrast=[f"{b} - {a}" for a, b in found.by_feature[PAIR].to_numpy()])
    keys = dict.fromkeys([*PAIR, "contrast", "feature"], str)
    differences = effects.astype(keys).merge(described.astype(keys), on=list(keys), how="left")
    return Comparison(found.distances, differences, found.correlations, searches)
