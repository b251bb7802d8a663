"""One subject's file to parcel profiles, regional volumes and a record."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array
from morphograph.brain.log_jacobians import log_values
from morphograph.brain.parcellation import Parcellation
from morphograph.brain.profiles import parcel_profiles
from morphograph.config.settings import Jacobians
from morphograph.study.exclusions import Record, read_or_exclude
from morphograph.study.members import Member


class Profiled(NamedTuple):
    """By sample, the profiles and each region's volume in mm³. Each sample has a record, even if it was not read."""

    profiles: dict[str, Array]
    volumes: dict[str, Array]
    records: list[Record]


def profile_batch(
    members: Iterable[Member], parcels: Parcellation, regions: Parcellation, settings: Jacobians
) -> Profiled:
    """Volumes are of whole regions, with the scraps that are in no parcel. A folded voxel adds nothing to them."""
    found = Profiled({}, {}, [])
    is_parcelled = parcels.inside[regions.inside]

    def read(member: Member) -> list[Record]:
        logs = log_values(member, regions.grid, regions.inside, settings)
        found.volumes[member.sample] = regions.voxel_volume * np.bincount(regions.owner, np.nan_to_num(np.exp(logs)))
        own = parcel_profiles(logs[is_parcelled], parcels.owner, parcels.slot).astype(np.float32)
        found.profiles[member.sample] = own
        facts = {
            "folded_voxels": int(np.isnan(logs).sum()),
            "mean_log_jacobian": np.nanmean(logs),
            "sd_log_jacobian": np.nanstd(logs),
        }
        return [Record(member.sample, member.sample, facts, checksum=hashlib.sha256(own.tobytes()).hexdigest()[:20])]

    found.records.extend(record for member in members for record in read_or_exclude(member, read))
    return found
