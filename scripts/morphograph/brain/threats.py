"""Columns of the sheet, outside the model, that could account for an effect on regional volumes."""

import numpy as np
import pandas as pd

from morphograph.brain.testing import as_percent
from morphograph.config.parcel_measures import VOLUME
from morphograph.stats.threats import find_threats
from morphograph.study.design import Design
from morphograph.study.flags import figure

# No feature set of the catalogue, so that a region is never taken for a feature of the same name.
_FEATURE_SET = "volumes"


def with_threats(
    tests: pd.DataFrame, log_volumes: pd.DataFrame, qc: pd.DataFrame, design: Design
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The regions' `tests` with a `threat` to each estimate of volume, and the table of columns worth a word.

    `log_volumes` has a row for each sample and a column for each area.
    """
    effects = tests[tests["measure"] == VOLUME].rename(columns={"region": "feature"})
    threats = find_threats(qc, log_volumes, design, effects, _FEATURE_SET)
    at_risk = threats.findings.merge(effects[["contrast", "feature", "percent"]])
    sentences = {
        (VOLUME, row.contrast, row.feature): row.threat + _in_percent(row.percent, row.adjusted)
        for row in at_risk.itertuples()
    }
    keys = zip(tests["measure"], tests["contrast"], tests["region"], strict=True)
    return tests.assign(threat=[sentences.get(key, "") for key in keys]), threats.cohort


def _in_percent(percent: float, adjusted: float) -> str:
    """Estimates are of log volume, which the report's sentences never show."""
    if np.isnan(adjusted):
        return ""
    after = float(as_percent(np.array(adjusted)))
    return f" That is in log volume: the change goes from {figure(percent)}% to {figure(after)}%."
