"""Clusters of touching parcels that TFCE has found, and their peaks."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from morphograph.arrays import Array
from morphograph.io.tables import labelled, stack

MAX_PEAKS, NAMED_REGIONS = 3, 3
_OF_CLUSTER = ["cluster", "direction", "parcels", "volume", "regions", "peak"]
_OF_PEAK = [
    *("parcel", "region", "x", "y", "z", "t", "estimate", "ci_low", "ci_high"),
    *("percent", "percent_low", "percent_high", "p_fwe", "p_tfce", "p_study"),
]


def clusters_and_peaks(tests: pd.DataFrame, touching: csr_array, voxel_volume: float, alpha: float) -> pd.DataFrame:
    """A row for each of a cluster's highest local maxima of |t|. Clusters are numbered from the largest.

    A cluster is a connected set of parcels with `p_tfce` below `alpha` and one sign.
    """
    tables = [pd.DataFrame(columns=["contrast", *_OF_CLUSTER, *_OF_PEAK])]
    for contrast, rows in tests.groupby("contrast", sort=False):
        is_found = (rows["p_tfce"] < alpha).to_numpy()
        if is_found.any():
            found = rows[is_found].reset_index(drop=True)
            tables.append(labelled(_described(found, touching[is_found][:, is_found], voxel_volume), contrast=contrast))
    return stack(tables)


def _described(found: pd.DataFrame, touching: csr_array, voxel_volume: float) -> pd.DataFrame:
    cluster, is_peak = _connect(found["t"].to_numpy(), touching)
    by_size = np.argsort(-np.bincount(cluster, found["voxels"]), kind="stable")
    found = found.assign(cluster=np.argsort(by_size)[cluster] + 1, height=found["t"].abs())
    sizes = found.groupby("cluster").agg(parcels=("voxels", "size"), volume=("voxels", "sum"))
    sizes["volume"] *= voxel_volume
    by_region = found.groupby(["cluster", "region"], as_index=False)["voxels"].sum()
    leading = by_region.sort_values("voxels", ascending=False, kind="stable").groupby("cluster").head(NAMED_REGIONS)
    sizes["regions"] = leading.groupby("cluster")["region"].agg("; ".join)
    peaks = found[is_peak].sort_values(["cluster", "height"], ascending=[True, False], kind="stable")
    peaks = peaks.groupby("cluster").head(MAX_PEAKS).join(sizes, on="cluster")
    direction = np.where(peaks["t"] > 0, "higher", "lower")
    return peaks.assign(direction=direction, peak=peaks.groupby("cluster").cumcount() + 1)[[*_OF_CLUSTER, *_OF_PEAK]]


def _connect(t: Array, touching: csr_array) -> tuple[Array, Array]:
    """Each parcel's cluster from 0, and whether no parcel of it that touches it is higher."""
    pairs = np.array(touching.nonzero())
    one, other = pairs[:, t[pairs[0]] * t[pairs[1]] > 0]
    links = csr_array((np.ones(len(one)), (one, other)), shape=touching.shape)
    is_peak = np.ones(len(t), bool)
    is_peak[one[np.abs(t[other]) > np.abs(t[one])]] = False
    return connected_components(links, directed=False)[1], is_peak
