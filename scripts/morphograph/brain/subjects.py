"""One subject's file to parcel profiles and a record."""

import hashlib
from collections.abc import Iterable

import numpy as np

from morphograph.arrays import Array
from morphograph.brain.log_jacobians import log_values
from morphograph.brain.parcellation import Parcellation
from morphograph.brain.profiles import parcel_profiles
from morphograph.config.settings import Jacobians
from morphograph.study.exclusions import Record, read_or_exclude
from morphograph.study.members import Member


def profile_batch(
    members: Iterable[Member], parcels: Parcellation, settings: Jacobians
) -> tuple[dict[str, Array], list[Record]]:
    """The profiles by sample, and a record of each sample, whether or not it could be read."""
    profiles = {}

    def read(member: Member) -> list[Record]:
        logs = log_values(member, parcels.grid, parcels.inside, settings)
        own = profiles[member.sample] = parcel_profiles(logs, parcels.owner, parcels.slot).astype(np.float32)
        facts = {
            "folded_voxels": int(np.isnan(logs).sum()),
            "mean_log_jacobian": np.nanmean(logs),
            "sd_log_jacobian": np.nanstd(logs),
        }
        return [Record(member.sample, member.sample, facts, checksum=hashlib.sha256(own.tobytes()).hexdigest()[:20])]

    records = [record for member in members for record in read_or_exclude(member, read)]
    return profiles, records
