"""A warp dataset's tests, as the sections of its page read them."""

from functools import cached_property

import nibabel
import pandas as pd

from morphograph.config.parcel_measures import PARCEL_MEASURES, VOLUME
from morphograph.io.tables import read_table
from morphograph.plan.steps.warps import parcel_tests
from morphograph.report.results import Results
from morphograph.report.wording import Comparison, comparisons_of
from morphograph.study.areas import areas_of
from morphograph.study.label_table import Label

# The plain measures come first, since a degree is read by them.
MEASURES = sorted(PARCEL_MEASURES, key=lambda name: (PARCEL_MEASURES[name].needs_pool, PARCEL_MEASURES[name].is_degree))


def measure_title(measure: str) -> str:
    """A variant, such as `kl_top10`, keeps its name."""
    return "Volume" if measure == VOLUME else PARCEL_MEASURES[measure].title if measure in MEASURES else measure


class BrainTests:
    """Maps are those of the first parcel size."""

    def __init__(self, results: Results) -> None:
        self.results, self.settings = results, results.settings.warps
        self.alpha, self.size = self.settings.alpha, self.settings.parcel_voxels[0]
        self.comparisons = comparisons_of(results.design)
        self.regions = results.table("region_tests").rename(columns={"mean_reference": "mean_a"})
        self.volumes = self.regions[self.regions["measure"] == VOLUME].assign(feature=lambda rows: rows["region"])
        self._parcels: dict[str, pd.DataFrame] = {}

    def parcels(self, measure: str, contrast: str | None = None) -> pd.DataFrame:
        """In order of parcel within each contrast."""
        if measure not in self._parcels:
            self._parcels[measure] = read_table(self.results.folder / parcel_tests(self.size, measure))
        table = self._parcels[measure]
        return table[table["contrast"] == contrast] if contrast else table

    def image(self, name: str) -> nibabel.Nifti1Image:
        """`labels`, `regions` or `anatomy`."""
        return nibabel.Nifti1Image.from_filename(self.results.files[name])

    @cached_property
    def smallest_p(self) -> pd.Series:
        """Each contrast's least `p_study`, at any scale and in any measure. Untested contrasts are left out."""
        rows = pd.concat([table[["contrast", "p_study"]] for table in (self.results.table("findings"), self.regions)])
        return rows.groupby("contrast", sort=False)["p_study"].min().dropna()

    @cached_property
    def tested(self) -> list[Comparison]:
        """In the tables' order."""
        return [own for name, own in self.comparisons.items() if name in self.smallest_p]

    @property
    def reference(self) -> str:
        """What sentences call those that a single scan is compared with."""
        design = self.results.design
        return "the other subjects" if design.predictor else f"the group '{design.compared[0]}'"

    @cached_property
    def single_cases(self) -> list[str]:
        """The samples of the groups that are too small to be tested."""
        design, tested = self.results.design, {own.b for own in self.tested}
        small = {b for _, b in design.pairs} - tested
        return [design.samples[row] for row in design.tested if design.groups[row] in small]

    @cached_property
    def members(self) -> dict[str, set[int]]:
        """The regions of each area."""
        labels = [Label(*row) for row in self.results.table("coverage")[["region", "compartment"]].to_numpy()]
        return {area.name: set(area.regions) for area in areas_of(labels)}

    def view_name(self, measure: str, contrast: str) -> str:
        """Of one map in the viewer."""
        return f"{measure_title(measure)}: {self.comparisons[contrast].title}"
