"""How often samples are flagged and findings are marked: python benchmarks/artefacts.py [study ...]."""

import logging
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from morphograph import measure
from morphograph.brain.cohort import with_outlier_scores
from morphograph.brain.parcellation import Parcellation, save_volume
from morphograph.brain.parcels import common_grid, parcellate_file
from morphograph.brain.profiles import save_values
from morphograph.brain.subjects import profile_batch
from morphograph.config.definitions import family_of
from morphograph.config.schema import checked
from morphograph.config.settings import Atlas, Jacobians, Reading, Study
from morphograph.demo import COHORTS, synthesise
from morphograph.io.sheets import sheet_from_frame
from morphograph.io.tables import read_table
from morphograph.readers.batch import read_batch
from morphograph.stats.features import feature_tests
from morphograph.stats.outliers import with_outliers, with_outlying_graphs
from morphograph.stats.partition_threats import partition_threats
from morphograph.stats.threats import find_threats
from morphograph.study.design import Design
from morphograph.study.exclusions import Record
from morphograph.study.members import Member
from morphograph.study.quality import PlannedStudy, save_quality
from morphograph.study.samples import choose_samples

DATA = Path(os.environ["MORPHOGRAPH_DATA"])
DRAWS = int(os.environ.get("DRAWS", "200"))
ALPHA, PERMUTATIONS = 0.05, 199
KINDS = {
    **dict.fromkeys(["microglia_ketamine", "markram_rat_cortex", "fly_medulla", "retina_ganglion"], "swc"),
    "astrocyte_accumbens": "swc",
    "streets_100": "network",
    **dict.fromkeys(["retina_hrf", "retina_drive", "retina_chase", "astrocyte_cells"], "mask"),
    **dict.fromkeys(["oasis1_dementia", "oasis1_ageing"], "warp"),
}
MEASURED = {
    "microglia_ketamine": {},
    "markram_rat_cortex": {},
    "retina_ganglion": {},
    "streets_100": {},
    "retina_drive": {"group": "observer", "subject": "image", "where": {"split": "test"}},
}
# The cohort, the subjects of each group, and those of group a and of group b that are in the planted batch.
BATCHES = [
    ("microglia_ketamine", 3, 0, 3),
    ("microglia_ketamine", 6, 1, 6),
    ("microglia_ketamine", 12, 2, 10),
    ("markram_rat_cortex", 40, 10, 30),
]
Rows = Iterator[dict[str, Any]]


class Checked(NamedTuple):
    qc: pd.DataFrame
    design: Design


def planned(sheet: pd.DataFrame, **settings: Any) -> PlannedStudy:
    samples = choose_samples(sheet_from_frame(sheet), checked(Study, **settings))
    return PlannedStudy(samples.design, {row["sample"]: row for row in samples.sheet.rows}, [])


def check(records: list[Record], study: PlannedStudy) -> Checked:
    """qc.tsv and the design, as the workflow stores them."""
    with TemporaryDirectory() as folder:
        design = save_quality(records, study, Path(folder, "qc.tsv"), Path(folder, "design.json"))
        return Checked(read_table(Path(folder, "qc.tsv")), design)


def sheet_of(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / name / "samples.tsv", sep="\t", dtype=str, keep_default_na=False)


def _members(sheet: pd.DataFrame, folder: Path) -> list[Member]:
    return [Member(row.sample, row.path, str(folder / row.path), 0) for row in sheet.itertuples()]


def _warp_records(members: list[Member], atlas: Atlas) -> list[Record]:
    with TemporaryDirectory() as folder:
        grid, parcels, stored = common_grid([members[0].path]), Path(folder, "parcels.nii.gz"), Path(folder, "own.npz")
        save_volume(parcellate_file(atlas, grid, 15)[0], grid, parcels)
        found = profile_batch(members, Parcellation(parcels), Parcellation(parcels), Jacobians())
        save_values(stored, found.profiles)
        return with_outlier_scores(found.records, [stored])


@cache
def read(name: str) -> tuple[list[Record], pd.DataFrame]:
    """A real cohort's records, and for some their extended features."""
    members = _members(sheet_of(name), DATA / name)
    if KINDS[name] == "warp":
        atlas = Atlas(str(DATA / "template/labels_3mm.nii.gz"), str(DATA / "template/labels.tsv"))
        return _warp_records(members, atlas), pd.DataFrame()
    graphs, records = read_batch(members, KINDS[name], Reading())
    features = {sample: measure(graph, "extended") for sample, graph in graphs.items() if name in MEASURED}
    return records, pd.DataFrame(features).T


def real(name: str, sheet: pd.DataFrame | None = None, **settings: Any) -> Checked:
    study = planned(sheet_of(name) if sheet is None else sheet, **settings)
    records = [record for record in read(name)[0] if record.sample in study.rows]
    return check(records if KINDS[name] == "warp" else with_outlying_graphs(records, study.design), study)


def _counts(qc: pd.DataFrame) -> dict[str, Any]:
    flags = qc.loc[qc["status"] == "ok", "flags"]
    return {"samples": len(flags), "% flagged": 100 * (flags != "").mean(), **Counter(" ".join(flags).split())}


def flags_on_real() -> Rows:
    for name in KINDS:
        yield {"cohort": name, **_counts(real(name).qc)}
    for name in MEASURED:
        yield {"cohort": f"{name}, as a table", **_counts(_as_table(read(name)[1], sheet_of(name)))}


def _as_table(features: pd.DataFrame, sheet: pd.DataFrame) -> pd.DataFrame:
    study = planned(sheet[sheet["sample"].isin(features.index)])
    return check(with_outliers([Record(name, name, {}) for name in features.index], features, study.design), study).qc


def flags_on_synthetic() -> Rows:
    """Three seeds each of 5 and of 12 samples a group. The tables hold the synthetic neurons' features."""
    tables: dict[str, list[pd.DataFrame]] = {kind: [] for kind in (*COHORTS, "table")}
    for kind, seed, size in ((kind, seed, size) for kind in COHORTS for seed in range(3) for size in (5, 12)):
        with TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "files").mkdir()
            sheet = pd.DataFrame(synthesise(kind, folder, size, 10 * seed + size))
            members, study = _members(sheet, folder), planned(sheet)
            if kind == "warp":
                records = _warp_records(members, Atlas(str(folder / "labels.nii.gz"), str(folder / "labels.tsv")))
            else:
                graphs, records = read_batch(members, kind, Reading())
                records = with_outlying_graphs(records, study.design)
        tables[kind].append(check(records, study).qc)
        if kind == "swc":
            features = pd.DataFrame({sample: measure(graph, "extended") for sample, graph in graphs.items()}).T
            tables["table"].append(_as_table(features, sheet))
    for kind, parts in tables.items():
        yield {"kind": kind, **_counts(pd.concat(parts))}


def effects_of(name: str, design: Design) -> tuple[pd.DataFrame, pd.DataFrame]:
    features = read(name)[1].loc[list(design.samples)]
    return features, feature_tests(features, design, [], PERMUTATIONS, 0).table


def threats_on_real() -> Rows:
    for name, settings in MEASURED.items():
        qc, design = real(name, **settings)
        features, effects = effects_of(name, design)
        found = find_threats(qc, features, design, effects)
        findings = effects[effects["q"] < ALPHA]
        marked = findings.merge(found.findings, on=["contrast", "feature"])
        yield {
            "cohort": name,
            "findings": len(findings),
            "marked": len(marked),
            "on calibre": sum(family_of(feature) == "calibre" for feature in findings["feature"]),
            "of those marked": sum(family_of(feature) == "calibre" for feature in marked["feature"]),
            "said": " ".join(found.cohort["threat"]),
        }


def _random_column(qc: pd.DataFrame, design: Design, rng: np.random.Generator, draw: int) -> pd.DataFrame:
    """qc.tsv with one column of no meaning and no other: categories or amounts, of subjects or of samples."""
    units, unit = np.unique(design.subjects if draw % 5 else design.samples, return_inverse=True)
    shares = ([0.5, 0.5], [0.8, 0.2], [0.25] * 4, None)[draw % 4]
    values = rng.choice(list("wxyz")[: len(shares)], len(units), p=shares) if shares else rng.lognormal(size=len(units))
    return pd.DataFrame({"sample": design.samples, "duplicate_of": "", "batch": values[unit]})


def _small_designs() -> dict[str, tuple[str, pd.DataFrame | None, dict[str, Any]]]:
    name = "microglia_ketamine"
    sheet = sheet_of(name)
    two = {"groups": ["3xSaline", "2xKXA"]}
    return {
        "microglia, 6 v 6": (name, sheet, two),
        "microglia, 3 v 3": (name, sheet, two | {"where": {"sex": "F"}}),
        "microglia, 18 v 6": (name, sheet, {"group": "treatment"}),
        "microglia, slope": (
            name,
            sheet.assign(dose=sheet["group"].str[0].where(sheet["treatment"] == "KXA", "0")),
            {"predictor": "dose"},
        ),
    }


def false_threats() -> Rows:
    """The percentage of random columns that mark any finding, get a cohort's row or go with a part of the samples."""
    designs = {name: (name, None, settings) for name, settings in MEASURED.items()} | _small_designs()
    for title, (name, sheet, settings) in designs.items():
        qc, design = real(name, sheet, **settings)
        features, effects = effects_of(name, design)
        findings, rng, outcomes = effects[effects["q"] < ALPHA], np.random.default_rng(0), []
        thirds = pd.qcut(features["total_length"], 3, labels=False)
        for draw in range(DRAWS):
            random = _random_column(qc, design, rng, draw)
            found = find_threats(random, features, design, effects)
            marked = len(findings.merge(found.findings, on=["contrast", "feature"]))
            parts = partition_threats(random, design, thirds)
            outcomes.append([marked > 0, marked / max(len(findings), 1), len(found.cohort) > 0, len(parts) > 0])
        rates = 100 * np.mean(outcomes, axis=0)
        yield {"design": title, **dict(zip(("any finding", "of findings", "cohort row", "part"), rates, strict=True))}


def planted_batches() -> Rows:
    """Real animals or cells dealt to two groups. A batch holds most of one, and moves a fifth of the features."""
    for name, size, in_a, in_b in BATCHES:
        whole, all_features = real(name).design, read(name)[1]
        spread, outcomes = all_features.groupby(dict(zip(whole.samples, whole.subjects, strict=True))).mean().std(), []
        for seed in range(DRAWS // 10):
            rng = np.random.default_rng(seed)
            place = {own: at for at, own in enumerate(rng.permutation(sorted(set(whole.subjects)))[: 2 * size])}
            sheet = pd.DataFrame({"sample": whole.samples, "subject": whole.subjects})
            sheet = sheet[sheet["subject"].isin(place)]
            is_b, rank = divmod(sheet["subject"].map(place).to_numpy(), size)
            is_late = rank < np.where(is_b, in_b, in_a)
            sheet = sheet.assign(group=np.where(is_b, "b", "a"), batch=np.where(is_late, "late", "early"))
            qc, design = check([Record(own, own, {}) for own in sheet["sample"]], planned(sheet))
            moved = rng.random(len(spread)) < 0.2
            features = all_features.loc[list(design.samples)] + np.outer(is_late, 3 * spread * moved)
            effects = feature_tests(features, design, [], PERMUTATIONS, 0).table
            is_marked = effects["feature"].isin(find_threats(qc, features, design, effects).findings["feature"])
            is_false = moved & (effects["q"] < ALPHA)
            outcomes.append([is_false.sum(), (is_false & is_marked).sum(), (~moved).sum(), (~moved & is_marked).sum()])
        false, caught, untouched, wronged = np.sum(outcomes, axis=0)
        yield {
            "design": f"{name}, {in_a} and {in_b} of {size} in the batch",
            "false findings": false,
            "% marked": 100 * caught / max(false, 1),
            "% of other features marked": 100 * wronged / untouched,
        }


def threat_speed() -> Rows:
    """Synthetic: 3,000 samples of 300 features in five groups, with six further columns that all have an effect."""
    rng, n = np.random.default_rng(0), 3000
    for subjects, gaps in ((60, 0), (n, 0), (n, 30), (n, 300)):
        subject = np.arange(n) % subjects
        columns = {f"c{k}": rng.choice(list("uvwxyz")[: k + 2], subjects)[subject] for k in range(5)}
        columns["age"] = rng.normal(size=subjects)[subject]
        sheet = pd.DataFrame({"sample": [f"s{k:04}" for k in range(n)], "subject": subject, "group": subject % 5})
        qc, design = check([Record(own, own, {}) for own in sheet["sample"]], planned(sheet.assign(**columns)))
        values = rng.normal(size=(n, 300)) + columns["age"][:, None]
        for k in range(5):
            values[:, k::5] += (columns[f"c{k}"] == "u")[:, None]
        values[:, :gaps][rng.random((n, gaps)) < 0.05] = np.nan
        features = pd.DataFrame(values)
        effects = feature_tests(features.fillna(0), design, [], 1, 0).table
        start = time.process_time()
        find_threats(qc, features, design, effects)
        middle = time.process_time()
        partition_threats(qc, design, subject % 7)
        seconds = {"threats, ms": middle - start, "partition, ms": time.process_time() - middle}
        yield {"subjects": subjects, "features with gaps": gaps, **{key: 1000 * own for key, own in seconds.items()}}


STUDIES = {
    study.__name__: study
    for study in (flags_on_real, flags_on_synthetic, threats_on_real, false_threats, planted_batches, threat_speed)
}


def run(name: str) -> None:
    """Print a study's rows as they come."""
    for row in STUDIES[name]():
        cells = (f"{key} {value:.1f}" if isinstance(value, float) else f"{key} {value}" for key, value in row.items())
        print(" | ".join(cells), flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for study in sys.argv[1:] or STUDIES:
        run(study)
