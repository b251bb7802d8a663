"""The axon's features, where they say more about which cells had theirs traced than about any axon."""

import numpy as np

from morphograph.arrays import Array
from morphograph.study.whole_cells import count_traced, many_lack_axon


def partial_axon_columns(values: Array, names: Array) -> Array:
    """Which columns describe an axon that many samples lack. Analyses of all features together leave them out.

    The gaps in such columns would set apart the groups whose axons were traced.
    """
    is_axon = np.array([str(name).startswith("axon_") for name in names], bool)
    if not is_axon.any():
        return is_axon
    if "axon_share" in list(names):  # it also tells a stub from a traced axon
        n_traced = count_traced(np.nan_to_num(values[:, list(names).index("axon_share")]).tolist())
    else:
        n_traced = np.isfinite(values[:, is_axon]).any(axis=1).sum()
    return is_axon & many_lack_axon(n_traced, len(values))
