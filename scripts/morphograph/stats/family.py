"""The corrections of one family of tests: some columns, in all contrasts."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from morphograph.arrays import Array
from morphograph.stats.corrections import benjamini_hochberg
from morphograph.stats.fits import MIN_RELABELLINGS, Fit, Fitted, two_sided_p
from morphograph.stats.null import RELABELLING_BLOCK, Null, joined, null_distribution
from morphograph.stats.searches import Search, share_as_large

if TYPE_CHECKING:  # it needs numba
    from morphograph.stats.tfce import Neighbourhood

# The smallest q is the number of contrasts over that of the relabellings, and must be able to reach 0.05.
RELABELLINGS_PER_CONTRAST = 40
# For TFCE, whole maps of so many relabelled t are held at once.
MAX_HELD_STATISTICS = 32_000_000
# A relabelling that repeats the observed one gives its t only up to rounding.
_TIE = 1 - 5e-4
_TINY = 1e-300


class Corrected(NamedTuple):
    """Arrays have an entry for each contrast and column in turn. `relabellings` is 0 where the model's p served."""

    q: Array
    relabellings: Array
    by_column: Search
    by_cluster: Search | None


class _Relabelled(NamedTuple):
    """One fit's t and its null, each as the p that the design's degrees of freedom give it, so that fits compare."""

    columns: Array
    observed: Array
    minima: Array
    edges: Array
    counts: Array


class _Contrast(NamedTuple):
    """One contrast's relabelled fits, and each relabelling's largest TFCE score."""

    parts: list[_Relabelled]
    largest_scores: Array


class Family:
    """Corrects the tests of the columns under the mask `members`.

    Where relabellings are plenty, each p is first raised to the share of relabelled t, pooled over the contrast's
    columns, that are as large: the model's own far tail is too thin for small or skewed groups. q is Benjamini and
    Hochberg's on those, and the family-wise p comes from the largest relabelled t. Where they are too few, the
    model's cautious p serves both, the second by Bonferroni's rule.
    """

    def __init__(
        self,
        fitted: list[Fitted],
        members: Array,
        means: Array,
        permutations: int,
        seed: int,
        touching: "Neighbourhood | None" = None,
    ) -> None:
        self.fitted, self.members, self.means, self.seed, self.touching = fitted, members, means, seed, touching
        self.draws = max(permutations, RELABELLINGS_PER_CONTRAST * len(fitted) - 1)

    def corrected(self) -> Corrected:
        """q and the family-wise p, with what a correction over several families needs."""
        p = np.array([np.where(self.members, own.cautious_p, np.nan) for own in self.fitted])
        bonferroni, evidence = p * np.isfinite(p).sum(), np.full(p.shape, np.nan)
        contrasts = [self._relabelled(index) for index in range(len(self.fitted))]
        maxima = np.zeros(self.draws)
        for index, (parts, _) in enumerate(contrasts):
            if parts:
                columns = np.concatenate([part.columns for part in parts])
                observed = np.concatenate([part.observed for part in parts])
                model_p = self.fitted[index].numbers["p"][columns]
                p[index, columns] = np.maximum(model_p, self._pooled_p(observed, parts))
                evidence[index, columns] = _evidence(observed)
                maxima = np.max([maxima, *(_evidence(part.minima) for part in parts)], axis=0)
        search = Search(evidence.ravel(), bonferroni.ravel(), maxima)
        is_relabelled = np.isfinite(search.evidence)
        by_maximum = share_as_large(maxima, search.evidence) / (search.relabelled_share or 1)
        p_fwe = np.maximum(np.where(is_relabelled, by_maximum, search.p_fwe), p.ravel()).clip(max=1)
        relabellings = np.where(np.isfinite(p_fwe), is_relabelled * self.draws, np.nan)
        by_cluster = self._by_cluster(contrasts, np.isfinite(evidence))
        return Corrected(_q_values(p).ravel(), relabellings, search._replace(p_fwe=p_fwe), by_cluster)

    def _by_cluster(self, contrasts: list[_Contrast], is_relabelled: Array) -> Search | None:
        """TFCE has no model to fall back on, so it covers the relabelled tests alone."""
        if self.touching is None:
            return None
        maps = np.where(is_relabelled, [own.numbers["t"] * _TIE for own in self.fitted], np.nan)
        scores = np.where(is_relabelled, [self.touching.scores(t) for t in maps], np.nan).ravel()
        largest = np.max([contrast.largest_scores for contrast in contrasts], axis=0)
        # Scores grow as a power of height and extent, so their log has about an exponential tail.
        evidence, maxima = np.log1p(scores), np.log1p(largest)
        return Search(evidence, share_as_large(maxima, evidence), maxima)

    def _relabelled(self, contrast: int) -> _Contrast:
        fitted = self.fitted[contrast]
        # The observed labelling recurs in each contrast's draws, so more contrasts need more relabellings.
        fits = [
            (fit, columns, fit.relabelling.draw(self.draws, np.random.default_rng([self.seed, contrast])))
            for fit in fitted.fits
            if len(columns := fit.columns[self.members[fit.columns]])
            and fit.relabellings >= MIN_RELABELLINGS * len(self.fitted)
        ]
        nulls: list[list[Null]] = [[] for _ in fits]
        largest_scores = np.zeros(self.draws)
        for rows in self._batches() if fits else ():
            shape = (len(largest_scores[rows]), len(self.members))
            maps = None if self.touching is None else np.zeros(shape, np.float32)
            for own, (fit, columns, places) in zip(nulls, fits, strict=True):
                values = fit.values(self.means, columns)
                own.append(null_distribution(fit.model, values, places[rows], fit.scales, maps, columns))
            if self.touching is not None and maps is not None:
                largest_scores[rows] = self.touching.largest_scores(maps)
        parts = [
            _as_p(fit, columns, fitted.numbers["t"][columns], joined(own))
            for own, (fit, columns, _) in zip(nulls, fits, strict=True)
        ]
        return _Contrast(parts, largest_scores)

    def _batches(self) -> list[slice]:
        size = self.draws
        if self.touching is not None:
            size = max(MAX_HELD_STATISTICS // len(self.members), RELABELLING_BLOCK // 4)
        return [slice(start, start + size) for start in range(0, self.draws, size)]

    def _pooled_p(self, observed: Array, parts: list[_Relabelled]) -> Array:
        """The share of all statistics, the observed labelling's among them, that are at least as extreme."""
        edges = np.concatenate([part.edges for part in parts])
        order = np.argsort(edges)
        cumulative = np.append(0, np.cumsum(np.concatenate([part.counts for part in parts])[order]))
        relabelled = cumulative[np.searchsorted(edges[order], observed, side="right")]
        own = np.searchsorted(np.sort(observed), observed, side="right")
        return (relabelled + own) / ((1 + self.draws) * len(observed))


def _as_p(fit: Fit, columns: Array, t: Array, null: Null) -> _Relabelled:
    freedom = fit.model.design_freedom(fit.scales)
    observed, minima, edges = (two_sided_p(values, freedom) for values in (t * _TIE, null.maxima, null.edges))
    return _Relabelled(columns, observed, minima, edges, null.counts)


def _evidence(p: Array) -> Array:
    return -np.log(np.maximum(p, _TINY))


def _q_values(p: Array) -> Array:
    """The larger of the false discovery rates over all contrasts (rows) and within each.

    The first alone would let one contrast's many true findings carry false ones into a contrast with no effect.
    """
    over_all = benjamini_hochberg(p.ravel()).reshape(p.shape)
    return np.maximum(over_all, [benjamini_hochberg(own) for own in p])
