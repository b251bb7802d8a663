"""Which samples go on to the analyses, and the design that they go on with."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from morphograph.config.catalogue import ESTIMATED, ESTIMATED_ON_TREES, EXACT_NODES
from morphograph.config.schema import Settings
from morphograph.errors import InputError, StrPath, listing
from morphograph.io.sheets import read_sheet
from morphograph.errors import log
from morphograph.study.covariates import encode
from morphograph.study.samples import SheetError, in_study, required_columns, study_problems

MAX_EXCLUDED = 0.1
Record = dict[str, Any]


class Quality(NamedTuple):
    qc: pd.DataFrame
    design: pd.DataFrame


def assess(records: list[Record], sheet: StrPath, settings: Settings) -> Quality:
    """`records` come from reading, one per sample; `source` names each one's row of the sheet."""
    rows = {row["sample"]: row for row in read_sheet(sheet, required_columns(settings)).rows}
    records = sorted(records, key=lambda record: record["sample"])
    _exclude_other_dimension(records)
    qc = pd.DataFrame(records)
    own = pd.DataFrame([rows[source] for source in qc["source"]])
    qc.insert(1, "group", own.get(settings["group"], ""))
    _stop_if_too_many(qc)
    if others := Counter(row[settings["group"]] for row in rows.values() if not in_study(row, settings)):
        log.warning("Left out, as not among `groups`: %s", listing(f"'{name}' ({n})" for name, n in others.items()))
    ok = qc["status"] == "ok"
    design = qc[["sample", "group"]].copy()
    if settings.get("objects") == "each":
        design["field"] = qc["source"]
    if settings["subject"] or settings["kind"] == "warp":
        design["subject"] = own[settings["subject"] or "sample"]
    design = design[ok]
    if settings["kind"] == "warp":
        design = design.assign(**_covariates([rows[name] for name in design["sample"]], settings))
    else:
        qc = _graph_notes(qc)
    qc = qc if settings.get("objects") == "each" else qc.drop(columns="source")
    qc = qc.astype(dict.fromkeys({"dim", "n_nodes", "n_edges", "n_components", "folded_voxels"} & set(qc), "Int64"))
    # In the order of a good record, whichever sample came first.
    first = next(record for record in records if record["status"] == "ok")
    leading = ["sample", "group", *(key for key in first if key in qc and key != "sample")]
    qc = qc[leading + [column for column in qc if column not in leading]]
    return Quality(pd.concat([qc, own[[column for column in own if column not in qc]]], axis=1), design)


def _exclude_other_dimension(records: list[Record]) -> None:
    counts = Counter(record["dim"] for record in records if "dim" in record)
    usual = max(sorted(counts, reverse=True), key=counts.__getitem__, default=None)
    for record in records:
        if record.get("dim", usual) != usual:
            reason = (
                f"is {record['dim']}D in a {usual}D cohort, and their features cannot be compared. Set `project_xy: "
                "true` to use all in 2D."
            )
            record |= {"status": "excluded", "reason": reason}


def _stop_if_too_many(qc: pd.DataFrame) -> None:
    excluded = qc[qc["status"] != "ok"]
    for sample, reason in zip(excluded["sample"], excluded["reason"], strict=True):
        log.warning("Excluded %s: %s", sample, reason)
    total = qc["source"].nunique()
    lost = total - qc.loc[qc["status"] == "ok", "source"].nunique()
    if lost > MAX_EXCLUDED * total:
        raise InputError(
            f"{lost:,} of {total:,} samples would be excluded, more than a tenth. Correct or remove the ones named "
            "above."
        )
    if groups := sorted(set(excluded["group"]) - set(qc.loc[qc["status"] == "ok", "group"]) - {""}):
        raise InputError(
            f"every sample of the group {listing(groups)} would be excluded. Correct or remove the ones named above."
        )


def _covariates(rows: list[dict[str, str]], settings: Settings) -> dict[str, list[float]]:
    if problems := [f"after the exclusions, {problem}" for problem in study_problems(rows, settings)]:
        raise SheetError(problems)
    encoded = [encode(name, {row["sample"]: row[name] for row in rows}) for name in settings["covariates"]]
    return {f"covariate:{name}": values for columns in encoded for name, values in columns.items()}


def _graph_notes(qc: pd.DataFrame) -> pd.DataFrame:
    original = qc.groupby("checksum")["sample"].transform("first")
    names = np.where(qc["n_edges"] < qc["n_nodes"], " ".join(ESTIMATED_ON_TREES), " ".join(ESTIMATED))
    return qc.drop(columns="checksum").assign(
        duplicate_of=original.where(original != qc["sample"]),
        estimated=np.where(qc["n_nodes"] > EXACT_NODES, names, ""),
    )
