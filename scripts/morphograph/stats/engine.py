"""The one statistical engine: every contrast of a design in every column, with its interval, p, q and family-wise p."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.io.tables import stack
from morphograph.stats.blocks import layout_of
from morphograph.stats.corrections import benjamini_hochberg
from morphograph.stats.fits import MIN_RELABELLINGS, NUMBERS, Fit, Fitted, fit_contrast, two_sided_p
from morphograph.stats.null import null_distribution
from morphograph.study.contrasts import contrasts_of
from morphograph.study.design import Design
from morphograph.study.estimability import near_confounders

COLUMNS = ["contrast", "group_a", "group_b", "column", *NUMBERS, "q", "p_fwe", "relabellings", "note"]
# The smallest q is the number of contrasts over that of the relabellings, and must be able to reach 0.05.
RELABELLINGS_PER_CONTRAST = 40
# A relabelling that repeats the observed one gives its t only up to rounding.
_TIE = 1 - 5e-4


def effects_in_columns(
    means: Array,
    design: Design,
    permutations: int,
    seed: int,
    families: Array | None = None,
    units: Array | None = None,
    usable: Array | None = None,
) -> pd.DataFrame:
    """A row for each contrast and each column of `means`, which has a row for each of the design's blocks.

    Columns with one number in `families` are corrected together, over all contrasts; one with a negative number gets
    no q. For `units` and `usable`, see `fit_contrast`.
    """
    count = means.shape[1]
    families = np.zeros(count, int) if families is None else families
    usable = np.ones(count, bool) if usable is None else usable
    units = np.full(count, np.nan) if units is None else units
    contrasts = contrasts_of(design) if design.blocks else []
    fitted = [fit_contrast(layout_of(design, contrast), means, usable, units, families) for contrast in contrasts]
    found = _Corrected(*np.full((3, len(contrasts), count), np.nan))
    for family in np.unique(families[families >= 0]) if contrasts else ():
        members = families == family
        corrected = _Family(fitted, members, means, permutations, seed).corrected()
        for whole, part in zip(found, corrected, strict=True):
            whole[:, members] = part[:, members]
    tables = [pd.DataFrame(columns=COLUMNS)]
    for index, (contrast, own) in enumerate(zip(contrasts, fitted, strict=True)):
        names = {"contrast": contrast.name, "group_a": contrast.group_a, "group_b": contrast.group_b}
        corrections = {name: values[index] for name, values in found._asdict().items()}
        table = {**names, "column": np.arange(count), **own.numbers, **corrections}
        tables.append(pd.DataFrame(table | {"note": _with_caveat(own.notes, near_confounders(design, contrast))}))
    return stack(tables).astype(dict.fromkeys(("n_a", "n_b", "relabellings"), "Int64"))


def _with_caveat(notes: Array, caveat: str) -> Array:
    return np.where(notes == "", caveat, notes + f"; {caveat}") if caveat else notes


def _q_values(p: Array) -> Array:
    """The larger of the false discovery rates over all contrasts (rows) and within each.

    The first alone would let one contrast's many true findings carry false ones into a contrast with no effect.
    """
    over_all = benjamini_hochberg(p.ravel()).reshape(p.shape)
    return np.maximum(over_all, [benjamini_hochberg(own) for own in p])


class _Corrected(NamedTuple):
    """A row for each contrast and a column for each column. `relabellings` is 0 where the model's p served."""

    q: Array
    p_fwe: Array
    relabellings: Array


class _Relabelled(NamedTuple):
    """One fit's t and its null, each as the p that the design's degrees of freedom give it, so that fits compare."""

    columns: Array
    observed: Array
    minima: Array
    edges: Array
    counts: Array


class _Family:
    """Corrects the tests of some columns in all contrasts.

    Where relabellings are plenty, each p is first raised to the share of relabelled t, pooled over the contrast's
    columns, that are as large: the model's own far tail is too thin for small or skewed groups. q is Benjamini and
    Hochberg's on those, and the family-wise p comes from the largest relabelled t. Where they are too few, the
    model's cautious p serves both, the second by Bonferroni's rule.
    """

    def __init__(self, fitted: list[Fitted], members: Array, means: Array, permutations: int, seed: int) -> None:
        self.fitted, self.members, self.means, self.seed = fitted, members, means, seed
        self.draws = max(permutations, RELABELLINGS_PER_CONTRAST * len(fitted) - 1)

    def corrected(self) -> _Corrected:
        p = np.array([np.where(self.members, own.cautious_p, np.nan) for own in self.fitted])
        tests = np.isfinite(p).sum()
        p_fwe, relabellings = p * tests, np.where(np.isfinite(p), 0, np.nan)
        relabelled = [list(self._relabelled(index)) for index in range(len(self.fitted))]
        everything = [part for parts in relabelled for part in parts]
        if everything:
            minima = np.sort(np.min([part.minima for part in everything], axis=0))
            # The tests that are not relabelled take their share of the error rate with them.
            share = sum(len(part.columns) for part in everything) / tests
        for index, parts in enumerate(relabelled):
            if parts:
                columns = np.concatenate([part.columns for part in parts])
                observed = np.concatenate([part.observed for part in parts])
                p[index, columns] = np.maximum(
                    self.fitted[index].numbers["p"][columns], self._pooled_p(observed, parts)
                )
                as_extreme = np.searchsorted(minima, observed, side="right")
                p_fwe[index, columns] = (1 + as_extreme) / (1 + self.draws) / share
                relabellings[index, columns] = self.draws
        return _Corrected(_q_values(p), np.maximum(p_fwe, p).clip(max=1), relabellings)

    def _relabelled(self, contrast: int) -> Iterator[_Relabelled]:
        fitted = self.fitted[contrast]
        for fit in fitted.fits:
            columns = fit.columns[self.members[fit.columns]]
            # The observed labelling recurs in each contrast's draws, so more contrasts need more relabellings.
            if len(columns) and fit.relabellings >= MIN_RELABELLINGS * len(self.fitted):
                yield self._null_of(fit, columns, fitted.numbers["t"][columns], contrast)

    def _null_of(self, fit: Fit, columns: Array, t: Array, contrast: int) -> _Relabelled:
        places = fit.relabelling.draw(self.draws, np.random.default_rng([self.seed, contrast]))
        null = null_distribution(fit.model, fit.values(self.means, columns), places, fit.scales)
        freedom = fit.model.design_freedom(fit.scales)
        observed, minima, edges = (two_sided_p(values, freedom) for values in (t * _TIE, null.maxima, null.edges))
        return _Relabelled(columns, observed, minima, edges, null.counts)

    def _pooled_p(self, observed: Array, parts: list[_Relabelled]) -> Array:
        """The share of all statistics, the observed labelling's among them, that are at least as extreme."""
        edges = np.concatenate([part.edges for part in parts])
        order = np.argsort(edges)
        cumulative = np.append(0, np.cumsum(np.concatenate([part.counts for part in parts])[order]))
        relabelled = cumulative[np.searchsorted(edges[order], observed, side="right")]
        own = np.searchsorted(np.sort(observed), observed, side="right")
        return (relabelled + own) / ((1 + self.draws) * len(observed))
