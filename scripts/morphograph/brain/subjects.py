"""One subject's file to parcel profiles and a QC record."""

from typing import Any

import numpy as np

from morphograph.arrays import Array
from morphograph.brain.jacobian import FLOOR, determinants
from morphograph.brain.parcellation import Parcellation
from morphograph.brain.profiles import parcel_profiles
from morphograph.brain.warps import affine_determinant, read_map, read_warp
from morphograph.config.schema import Settings
from morphograph.errors import InputError, reading

MAX_FOLDED = 0.25
Record = dict[str, Any]


def log_values(member: Record, parcels: Parcellation, settings: Settings) -> Array:
    """The log-Jacobian at every parcelled voxel; NaN where the warp folds."""
    path, kind = member["path"], settings["input"]
    field = read_warp(path) if kind == "warp" else read_map(path)
    with reading(path, "image"):
        if not field.grid.matches(parcels.grid):
            raise InputError(
                f"its grid ({field.grid}) differs from the cohort's ({parcels.grid}). Register all subjects to one "
                "template."
            )
        if kind == "warp":
            values = determinants(field, parcels.inside, settings["jacobian"], path)
        else:
            values = _map_determinants(field.values[0][parcels.inside], kind)
        logs = np.log(np.where(values > FLOOR * 1.001, values, np.nan), dtype=np.float64)
        if (folded := np.isnan(logs).mean()) > MAX_FOLDED:
            raise InputError(f"folds in {folded:.0%} of the parcelled voxels. Check the registration and its mask.")
        if not settings["include_affine"]:
            return logs
        determinant = affine_determinant(member["affine"]) if member.get("affine") else field.affine_determinant
        if not determinant:
            raise InputError("has no affine, but `include_affine` is set. Give one in the `affine` column.")
        return logs + np.log(abs(determinant))


def _map_determinants(values: Array, kind: str) -> Array:
    typical = np.median(values)
    if kind == "log_jacobian" and abs(typical) < 3 and values.max() < 20 and not (values.min() >= 0 and typical > 0.7):
        return np.exp(values, dtype=np.float64)
    if kind == "jacobian" and 0.3 < typical < 5:
        return values
    raise InputError(
        f"has a median of {typical:.3g} and a maximum of {values.max():.3g} within the labels, which does not fit "
        f"`input: {kind}` (Jacobians lie about 1, their logs about 0). Correct `input` or the file."
    )


def profile_batch(
    members: list[Record], parcels: Parcellation, settings: Settings
) -> tuple[dict[str, Array], list[Record]]:
    profiles, records = {}, []
    for member in members:
        record = {"sample": member["sample"], "source": member["sample"], "status": "ok", "reason": ""}
        try:
            logs = log_values(member, parcels, settings)
        except InputError as error:
            records.append(record | {"status": "excluded", "reason": str(error)})
            continue
        profiles[member["sample"]] = parcel_profiles(logs, parcels.owner, parcels.slot).astype(np.float32)
        facts = {
            "folded_voxels": int(np.isnan(logs).sum()),
            "mean_log_jacobian": np.nanmean(logs),
            "sd_log_jacobian": np.nanstd(logs),
        }
        records.append(record | facts)
    return profiles, records
