"""The whole deformation study on real warps: its error rate, its power, and the error rate for single subjects."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import nibabel
import numpy as np
import pandas as pd
from scipy.stats import rankdata

import null_designs as designs
from morphograph.arrays import Array
from morphograph.brain.cohort import pool_share
from morphograph.brain.individuals import deviant_regions
from morphograph.brain.log_jacobians import log_values
from morphograph.brain.parcellation import Parcellation, save_volume
from morphograph.brain.parcels import common_grid, parcellate_file
from morphograph.brain.profiles import parcel_profiles
from morphograph.brain.regions import Regions
from morphograph.brain.testing import PARCELS, Testing
from morphograph.brain.whole_study import Variant, whole_study
from morphograph.config.catalogue import load
from morphograph.config.parcel_measures import EDGE_METRICS, PARCEL_MEASURES, VOLUME
from morphograph.config.settings import Atlas, Jacobians, Warps
from morphograph.plan.parcels import recipes_of
from morphograph.stats.blocks import block_means
from morphograph.stats.searches import Search
from morphograph.stats.tfce import Neighbourhood
from morphograph.study.design import Design
from morphograph.study.members import Member
from null_designs import ALPHA, DRAWS, PERMUTATIONS, Cohort, named, rates, seeded

DATA = Path(os.environ["MORPHOGRAPH_DATA"])
POWER_DRAWS = int(os.environ.get("POWER_DRAWS", "200"))
# Planting recomputes a subject's degrees, so each effect lies at a few places only, which the draws take in turn.
PLACES = 40
POOL_SHARE = 256
NULL_DESIGNS = {
    "15 v 20": designs.independent(15, 20),
    "20 v 4": designs.independent(20, 4),
    "15 v 20, sites and age": designs.adjusted(designs.sites(15, 20)),
    "12 pairs": designs.paired(12),
    "Group x visit, 10 v 6": designs.change_by_group(10, 6),
}


class Measured(NamedTuple):
    """Rows are subjects. `against[a, b]` is a's reference degree against b's share of a pool, before any planting."""

    by_measure: dict[str, Array]
    against: Array
    log_volumes: Array


class Oasis:
    """The subjects of oasis1_dementia but one group, voxel by voxel."""

    def __init__(self, left_out: str = "young") -> None:
        folder, template = DATA / "oasis1_dementia", DATA / "template"
        self.sheet = pd.read_csv(folder / "samples.tsv", sep="\t").query("group != @left_out").reset_index()
        members = [Member(row.sample, row.path, str(folder / row.path), 0) for row in self.sheet.itertuples()]
        grid = common_grid([members[0].path])
        self.cut = parcellate_file(Atlas(str(template / "labels_3mm.nii.gz"), str(template / "labels.tsv")), grid, 15)
        with tempfile.TemporaryDirectory() as scratch:
            for name in ("parcels", "regions"):
                save_volume(getattr(self.cut, name), grid, f"{scratch}/{name}.nii")
            self.parcels, self.labelled = (Parcellation(f"{scratch}/{name}.nii") for name in ("parcels", "regions"))
            self.touching = Neighbourhood.of(self.parcels.touching, self.cut.table["voxels"].to_numpy())
        self.regions = Regions(self.cut.coverage)
        self.logs = np.array([log_values(member, grid, self.labelled.inside, Jacobians()) for member in members])
        self.positions = nibabel.affines.apply_affine(grid.affine, np.argwhere(self.labelled.inside)[:, ::-1])
        self.voxels = self.cut.coverage.iloc[self.labelled.owner]
        self.shares = [pool_share(own, POOL_SHARE, str(row), 0) for row, own in enumerate(self._profiles(self.logs))]
        self.plain = self.measure(self.logs)

    def _profiles(self, logs: Array) -> list[Array]:
        is_parcelled = self.parcels.inside[self.labelled.inside]
        return [parcel_profiles(own[is_parcelled], self.parcels.owner, self.parcels.slot) for own in logs]

    def measure(self, logs: Array) -> Measured:
        profiles, by_measure = self._profiles(logs), {}
        for name, recipe in recipes_of(Warps()).items():
            function = load(PARCEL_MEASURES[name].target)
            if PARCEL_MEASURES[name].needs_pool:
                against = np.array([[function(own, recipe, 1, share) for share in self.shares] for own in profiles])
            else:
                by_measure[name] = np.array([function(own, recipe, 1) for own in profiles])
        volumes = np.array([np.bincount(self.labelled.owner, np.exp(own)) for own in logs])
        return Measured(by_measure, against.astype(np.float32), self.regions.log_volumes(self.regions.volumes(volumes)))

    def searches(self, values: dict[str, Array], volumes: Array, design: Design, seed: int) -> dict[Variant, Any]:
        """As the workflow's jobs make them."""
        found = {}
        for name, own in values.items():
            testing, means = Testing(name, design, PERMUTATIONS, seed), block_means(design, own)
            by_region = block_means(design, volumes) if name == VOLUME else self.regions.means(means, self.cut.table)
            found[Variant(15, name, name)] = (
                testing.of_parcels(means, self.cut.table, self.touching).searches
                | testing.of_regions(by_region, self.regions.table).searches
            )
        return found

    def cohort(self, values: Array) -> Cohort:
        return Cohort(
            values, pd.DataFrame({"subject": self.sheet["sample"], "age": self.sheet["age"], "treatment": ""})
        )


oasis = cache(Oasis)


def healthy() -> Oasis:
    """The 25 subjects without dementia, in whom effects are planted."""
    return oasis("dementia")


def pooled(against: Array, subjects: Array, controls: Array) -> Array:
    """Reference degree as the workflow takes it: against the controls other than the subject."""
    return np.array([against[subject, controls[controls != subject]].mean(axis=0) for subject in subjects])


def dealt(dealer: designs.Dealer, name: str, seed: int) -> tuple[dict[str, Array], Array, Design]:
    """One draw of every measure and of the volumes. The pool follows the draw's controls, where it deals people."""
    plain, everyone = oasis().plain, np.arange(len(oasis().sheet))
    columns = plain.by_measure | {"reference": pooled(plain.against, everyone, everyone), "": plain.log_volumes}
    draws = {key: dealer(oasis().cohort(own), seeded(name, seed)) for key, own in columns.items()}
    values, draw = {key: own.values for key, own in draws.items()}, draws[""]
    if draw.rows is not None:
        values["reference"] = pooled(plain.against, draw.rows, draw.rows[draw.sheet["group"] == "a"])
    return values, values.pop(""), named(draw)[1]


def _least(p: Array | None) -> float:
    return 1.0 if p is None else float(np.nanmin(p))


def _findings(searches: dict[Variant, dict[str, Search]]) -> dict[str, bool]:
    """With 199 relabellings, a p of at most 0.05 has the level 5% exactly."""
    of_volume = searches[Variant(15, VOLUME, VOLUME)]
    return {
        "any p_study": min(_least(p) for own in whole_study(searches).values() for p in own) <= ALPHA,
        **{f"{scale} alone": _least(search.p_fwe) <= ALPHA for scale, search in of_volume.items()},
        "uncorrected": min(_least(own.p_fwe) for scales in searches.values() for own in scales.values()) <= ALPHA,
    }


def null_study() -> Iterator[dict[str, Any]]:
    """Percentages of draws with a finding. `alone` is the mean log-Jacobian at one scale."""
    for name, dealer in NULL_DESIGNS.items():
        outcome = lambda seed: _findings(oasis().searches(*dealt(dealer, name, seed), seed))  # noqa: B023, E731
        yield {"design": name, **rates(outcome, ["any p_study"])}


def _blob(width: float, peak: float) -> Callable[[np.random.Generator], Array]:
    """A Gaussian with this full width at half maximum, about a random voxel of the cortex."""

    def planted(rng: np.random.Generator) -> Array:
        positions = healthy().positions
        centre = rng.choice(positions[healthy().voxels["compartment"].str.endswith("cortex")])
        return peak * 0.5 ** (np.square(positions - centre).sum(axis=1) / (width / 2) ** 2)

    return planted


def _uniform(column: str, pattern: str, change: float) -> Array:
    return change * healthy().voxels[column].str.contains(pattern).to_numpy()


def _planted_effects() -> dict[str, list[Array]]:
    rng = np.random.default_rng(0)
    return {
        "15 mm blob, peak -0.4": [_blob(15, -0.4)(rng) for _ in range(PLACES)],
        "40 mm blob, peak -0.25": [_blob(40, -0.25)(rng) for _ in range(PLACES)],
        "Hippocampi, -0.20": [_uniform("region", "^Hippocampus", -0.2)],
        "Whole cortex, -0.044": [_uniform("compartment", "cortex", -0.044)],
        "Superior temporal, -0.10": [_uniform("region", "^Superior Temporal", -0.1)],
    }


def planted_studies(changes: list[Array]) -> Iterator[tuple[dict[Variant, Any], Array, Array]]:
    """12 controls against 13 with the change: the searches, the log-Jacobians, and who is a patient."""
    cohort, plain = healthy(), healthy().plain
    for place, change in enumerate(changes):
        changed = cohort.measure(cohort.logs + change)
        for seed in range(place, POWER_DRAWS, len(changes)):
            draw = designs.independent(12, 13)(cohort.cohort(cohort.logs), seeded("power", seed))
            assert draw.rows is not None
            rows, is_patient = draw.rows, (draw.sheet["group"] == "b").to_numpy()[:, None]
            values = {
                name: np.where(is_patient, changed.by_measure[name][rows], own[rows])
                for name, own in plain.by_measure.items()
            }
            controls = rows[~is_patient[:, 0]]
            values["reference"] = np.where(
                is_patient, *(pooled(own.against, rows, controls) for own in (changed, plain))
            )
            volumes = np.where(is_patient, changed.log_volumes[rows], plain.log_volumes[rows])
            yield cohort.searches(values, volumes, named(draw)[1], seed), draw.values + is_patient * change, is_patient


def _plain_combination(searches: dict[Variant, dict[str, Search]]) -> bool:
    """The least family-wise p of volume at three scales and of the three degrees, calibrated on the relabellings."""
    chosen = [*searches[Variant(15, VOLUME, VOLUME)].values()]
    chosen += [searches[Variant(15, name, name)][PARCELS] for name in EDGE_METRICS]
    maxima = np.array([np.append(np.nanmax(search.evidence), search.maxima) for search in chosen])
    least = rankdata(-maxima, "max", axis=1).min(axis=0)
    return bool((least <= least[0]).mean() <= ALPHA)


def brain_power() -> Iterator[dict[str, Any]]:
    """Percentages of draws with a family-wise finding, beside nilearn's voxel-wise max-T."""
    from nilearn.mass_univariate import permuted_ols

    for name, changes in _planted_effects().items():
        outcomes = []
        for searches, logs, is_patient in planted_studies(changes):
            peer = permuted_ols(is_patient * 1.0, logs, n_perm=PERMUTATIONS, random_state=0, output_type="dict")
            outcomes.append(
                _findings(searches)
                | {
                    "plain combination": _plain_combination(searches),
                    "nilearn": 10 ** -peer["logp_max_t"].max() <= ALPHA + 1e-9,
                }
            )
        yield {"planted": name, **(100 * pd.DataFrame(outcomes).mean()).rename({"any p_study": "p_study"})}


def null_individuals() -> Iterator[dict[str, Any]]:
    """The percentage of subjects, from the controls' own population, with any deviant region, and of p < 0.05."""
    cohort, areas = oasis().cohort(oasis().plain.log_volumes), oasis().regions.table
    for controls in (4, 8, 15, 30):
        plain = designs.independent(controls, 5)
        for covariate, dealer in {"no": plain, "yes": designs.adjusted(plain)}.items():
            tables = []
            for seed in range(DRAWS):
                draw = dealer(cohort, seeded("single", seed))
                table = deviant_regions(draw.values, areas, named(draw)[1], ALPHA)
                tables.append(table[table["group"] == "b"].assign(seed=seed))
            found = pd.concat(tables)
            yield {
                "controls": controls,
                "covariate": covariate,
                "any p_fwe": 100 * found.groupby(["seed", "sample"])["deviant"].max().mean(),
                "p < 0.05": 100 * (found["p"] < ALPHA).mean(),
            }
