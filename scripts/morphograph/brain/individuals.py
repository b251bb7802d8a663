"""Each subject against the controls: which of its regions are unusually large or small."""

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.brain.testing import as_percent
from morphograph.io.tables import labelled, stack
from morphograph.stats.deviations import deviations, family_wise_p
from morphograph.study.design import Design

COLUMNS = ["sample", "group", "region", "scale", "primary", "volume", "percent", "z", "p", "p_fwe", "deviant"]


def deviant_regions(log_volumes: Array, areas: pd.DataFrame, design: Design, alpha: float) -> pd.DataFrame:
    """A row for each sample and area, each sample's most unusual first. `log_volumes` has a row for each sample.

    Areas that were named in advance take half of the error rate.
    """
    found = sorted(deviations(log_volumes, design), key=lambda deviation: deviation.row)
    corrected = np.empty((len(found), len(areas)))
    families = [(areas["primary"] == family).to_numpy() for family in areas["primary"].unique()]
    for columns in families if found else ():
        within = [deviation._replace(t=deviation.t[columns]) for deviation in found]
        corrected[:, columns] = np.minimum(len(families) * np.array(list(family_wise_p(within, design))), 1)
    tables = [pd.DataFrame(columns=COLUMNS)]
    for deviation, p_fwe in zip(found, corrected, strict=True):
        table = areas[["region", "scale", "primary"]].assign(
            volume=np.exp(log_volumes[deviation.row]),
            percent=as_percent(deviation.difference),
            z=deviation.z,
            p=deviation.p,
            p_fwe=p_fwe,
            deviant=(p_fwe < alpha).astype(int),
        )
        table = table.iloc[np.argsort(-np.abs(deviation.t), kind="stable")].dropna(subset="z")
        tables.append(labelled(table, sample=design.samples[deviation.row], group=design.groups[deviation.row]))
    return stack(tables)
