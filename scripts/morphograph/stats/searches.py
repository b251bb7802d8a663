"""One family-wise p over all that a study searched, from relabellings that every search shares.

Searches differ in their statistic and in how many tests they hold. Each one's largest statistic is therefore put on
a common scale, about the -log of its own family-wise p. The largest of those is then calibrated on the relabellings
again, so the error rate does not rest on that scale being exact, and searches that agree cost little.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array
from morphograph.errors import StrPath
from morphograph.io.archives import load_archive, save_archive

# The tail of a search's maxima is taken as exponential through the points at which these shares of them remain.
_TAIL_SHARES = np.array([0.5, 0.05])
_ARCHIVE = "searches"


class Search(NamedTuple):
    """Tests that were corrected together. `evidence` and `p_fwe` have an entry for each row of their table.

    Both are NaN for rows outside the search, and `evidence` also where the design allows too few relabellings.
    `maxima` has each relabelling's largest evidence.
    """

    evidence: Array
    p_fwe: Array
    maxima: Array

    @property
    def n_tests(self) -> int:
        """How many rows it covers."""
        return int(np.isfinite(self.p_fwe).sum())

    @property
    def relabelled_share(self) -> float:
        """The tests that are not relabelled take their share of the error rate with them."""
        return np.isfinite(self.evidence).sum() / max(self.n_tests, 1)

    def on_common_scale(self, evidence: Array) -> Array:
        """The observed labelling counts among the others, which keeps them exchangeable."""
        common, rare = np.quantile(np.append(self.maxima, np.nanmax(self.evidence)), 1 - _TAIL_SHARES)
        return (evidence - common) / max(rare - common, 1e-9) * np.log(_TAIL_SHARES[0] / _TAIL_SHARES[1])


def unshared(p_fwe: Array) -> Search:
    """Tests that were corrected among themselves, but not by the shared relabellings."""
    return Search(np.full(len(p_fwe), np.nan), p_fwe, np.empty(0))


def share_as_large(maxima: Array, observed: Array) -> Array:
    """The share of labellings, the observed one among them, whose maximum reaches each value. NaN stays NaN."""
    as_large = len(maxima) - np.searchsorted(np.sort(maxima), observed, side="left")
    return np.where(np.isnan(observed), np.nan, (1 + as_large) / (1 + len(maxima)))


def study_p(searches: Sequence[Search], weights: Sequence[float]) -> list[Array]:
    """For each search, the p of each row, corrected over all. `weights` share the error rate out among them."""
    counted = np.array([weight * bool(search.n_tests) for search, weight in zip(searches, weights, strict=True)])
    shares = counted / (counted.sum() or 1)
    corrected = [search.p_fwe / (share or 1) for search, share in zip(searches, shares, strict=True)]
    relabelled = [index for index, search in enumerate(searches) if search.relabelled_share]

    def scaled(index: int, evidence: Array) -> Array:
        return searches[index].on_common_scale(evidence) + np.log(shares[index])

    if relabelled:
        maxima = np.max([scaled(index, searches[index].maxima) for index in relabelled], axis=0)
        share = sum(shares[index] * searches[index].relabelled_share for index in relabelled)
    for index in relabelled:
        p = share_as_large(maxima, scaled(index, searches[index].evidence)) / share
        corrected[index] = np.where(np.isnan(p), corrected[index], p)
    return [np.maximum(p, search.p_fwe).clip(max=1) for p, search in zip(corrected, searches, strict=True)]


def save_searches(path: StrPath, searches: dict[str, Search]) -> None:
    """Store searches by name."""
    arrays = {f"{name}.{part}": values for name, own in searches.items() for part, values in own._asdict().items()}
    save_archive(path, _ARCHIVE, {"names": list(searches)}, arrays)


def load_searches(path: StrPath) -> dict[str, Search]:
    """What `save_searches` stored."""
    header, arrays = load_archive(path, _ARCHIVE)
    return {name: Search(*(arrays[f"{name}.{part}"] for part in Search._fields)) for name in header["names"]}
