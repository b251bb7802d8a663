"""Parcel-wise tests of two groups: Welch's t, or a linear model with HC3 errors, with FDR and max-T corrections."""

import numpy as np
import pandas as pd
from scipy.special import stdtr

from morphograph.arrays import Array
from morphograph.stats.corrections import benjamini_hochberg, hedges_g

_PARCEL_BLOCK, _PERMUTATION_BLOCK = 1024, 128


class GroupModel:
    """The group's coefficient is `contrast @ y`, and its variance is `weights @ residuals ** 2`."""

    def __init__(self, in_patients: Array, covariates: Array) -> None:
        n = len(in_patients)
        self.basis, triangle = np.linalg.qr(
            np.column_stack([np.ones(n), covariates - covariates.mean(axis=0), in_patients])
        )
        self.contrast = self.basis[:, -1] / triangle[-1, -1]
        leverage = np.square(self.basis).sum(axis=1)
        # With the group alone, the HC2 variance is exactly Welch's.
        self.welch = covariates.shape[1] == 0
        self.weights = self.contrast**2 / (1 - leverage) ** (1 if self.welch else 2)
        self.in_patients = in_patients

    def test(self, values: Array) -> tuple[Array, Array]:
        squares = (values - self.basis @ (self.basis.T @ values)) ** 2
        variance = self.weights @ squares
        variance[variance <= 1e-14 * self.weights @ values**2] = np.nan  # constant up to rounding
        t = self.contrast @ values / np.sqrt(variance)
        freedom = len(values) - self.basis.shape[1]
        if self.welch:
            sides = (self.in_patients, ~self.in_patients)
            freedom = variance**2 / (
                sum((self.weights[side] @ squares[side]) ** 2 / (side.sum() - 1) for side in sides) + 1e-300
            )
        return t, 2 * stdtr(freedom, -np.abs(t))

    def null_maxima(self, values: Array, permutations: int, rng: np.random.Generator) -> Array:
        """The largest |t| over parcels under each Freedman-Lane permutation.

        Expanding the squared residuals turns each permutation into a few matrix products with the unmoved data.
        """
        nuisance, width = self.basis[:, :-1], self.basis.shape[1]
        orders = np.array([rng.permutation(len(values)) for _ in range(permutations)])
        # Columns: the basis without its constant (residuals have mean 0), then what the variance needs of each.
        kept, weights = self.basis[:, 1:], self.weights[:, None]
        mixed = np.column_stack([kept, kept @ (kept.T @ (weights * kept)) - 2 * weights * kept]).astype(np.float32)
        scale = self.contrast @ kept[:, -1]
        maxima = np.zeros(permutations)
        for start in range(0, permutations, _PERMUTATION_BLOCK * 8):
            chunks = [
                slice(k, k + _PERMUTATION_BLOCK)
                for k in range(start, min(start + _PERMUTATION_BLOCK * 8, permutations), _PERMUTATION_BLOCK)
            ]
            moved = [
                (mixed.T[:, orders[c]].reshape(-1, len(values)), self.weights[orders[c]].astype(np.float32))
                for c in chunks
            ]
            for first in range(0, values.shape[1], _PARCEL_BLOCK):
                block = values[:, first : first + _PARCEL_BLOCK].astype(float)
                residuals = block - nuisance @ (nuisance.T @ block)
                residuals = (residuals / residuals.std(axis=0)).astype(np.float32)
                squares = residuals**2
                for chunk, (rows, row_weights) in zip(chunks, moved, strict=True):
                    along, cross = (rows @ residuals).reshape(2, width - 1, len(row_weights), -1)
                    variance = row_weights @ squares + np.einsum("kpv,kpv->pv", along, cross)
                    t_squared = (along[-1] ** 2 / np.maximum(variance, 1e-12)).max(axis=1)
                    maxima[chunk] = np.maximum(maxima[chunk], abs(scale) * np.sqrt(t_squared))
        return maxima


def compare_parcels(values: Array, in_patients: Array, covariates: Array, permutations: int, seed: int) -> pd.DataFrame:
    """`values` is (subjects, parcels). A parcel that is constant, or undefined in any subject, is not tested."""
    model = GroupModel(in_patients, covariates)
    blocks = []
    for first in range(0, values.shape[1], 8 * _PARCEL_BLOCK):
        block = values[:, first : first + 8 * _PARCEL_BLOCK].astype(float)
        controls, patients = block[~in_patients], block[in_patients]
        blocks.append([*model.test(block), hedges_g(controls, patients), controls.mean(axis=0), patients.mean(axis=0)])
    t, p, g, mean_controls, mean_patients = np.concatenate(blocks, axis=1)
    tested = np.isfinite(t)
    maxima = np.sort(
        model.null_maxima(values if tested.all() else values[:, tested], permutations, np.random.default_rng(seed))
    )
    exceeded = permutations - np.searchsorted(maxima, np.abs(t) * (1 - 1e-4))
    return pd.DataFrame(
        {
            "t": t,
            "p": p,
            "q": benjamini_hochberg(p),
            "p_fwe": np.where(tested, (1 + exceeded) / (1 + permutations), np.nan),
            "hedges_g": np.where(tested, g, np.nan),
            "mean_reference": mean_controls,
            "mean_patients": mean_patients,
        }
    )
