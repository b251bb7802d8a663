"""What is measured on each parcel of a brain. The planner, the jobs and the report all read this table."""

from typing import NamedTuple


class ParcelMeasure(NamedTuple):
    """`target` maps a subject's profiles and a `Recipe` to one number for each parcel.

    A degree has a `similarity` setting and thresholded variants; the other measures show whether its findings are
    local. One that `needs_pool` also takes the pool of other control subjects' parcels.
    """

    target: str
    title: str
    is_degree: bool = False
    needs_pool: bool = False


PARCEL_MEASURES = {
    "wasserstein": ParcelMeasure("brain.measures:degree", "Wasserstein degree", is_degree=True),
    "kl": ParcelMeasure("brain.measures:degree", "KL degree", is_degree=True),
    "median_iqr": ParcelMeasure("brain.measures:degree", "Median-IQR degree", is_degree=True),
    "reference": ParcelMeasure("brain.measures:reference", "Reference degree", needs_pool=True),
    "mean": ParcelMeasure("brain.measures:mean", "Mean log-Jacobian"),
    "spread": ParcelMeasure("brain.measures:spread", "Spread within parcels"),
}
EDGE_METRICS = tuple(name for name, measure in PARCEL_MEASURES.items() if measure.is_degree)
CHECK_MEASURES = tuple(name for name, measure in PARCEL_MEASURES.items() if not measure.is_degree)
# The measure whose effects are changes in volume. In a region it is the log of the volume.
VOLUME = "mean"
MAX_PARCELS = 1_000_000


class Recipe(NamedTuple):
    """One variant of a parcel measure. A degree has at most one of the three thresholds.

    One that is `within_compartments` links each parcel to those of its own compartment only.
    """

    measure: str
    similarity: str = "exp"
    top_percent: float | None = None
    min_weight: float | None = None
    nearest: int | None = None
    within_compartments: bool = False

    @property
    def is_thresholded(self) -> bool:
        """Whether it keeps only some edges."""
        return bool(self.top_percent or self.min_weight or self.nearest)
