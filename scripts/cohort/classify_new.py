"""Predictions of one model that has learnt from an earlier cohort's feature table."""

import json
from pathlib import Path
from typing import Any

from morphograph.io.tables import labelled, write_table
from morphograph.learning.families import families_on, no_families
from morphograph.learning.novelty import note_unlike
from morphograph.learning.transfer import note_overlap, pair_cohorts, transfer
from morphograph.plan.running import running
from morphograph.stats.cohort import load_features, make_cohort, stored_cohort
from morphograph.study.design import load_design
from morphograph.study.earlier import read_qc, stored_design

snakemake: Any

with running(snakemake) as job:
    told, keys, design = job.params, job.keys, load_design(snakemake.input.design)
    own_names = json.loads(Path(snakemake.input.usable).read_bytes())[keys["feature_set"]]
    train = stored_cohort(told.table, stored_design(read_qc(told.qc), told.study), list(own_names))
    new = make_cohort(design, load_features(snakemake.input.features, design)[list(own_names.values())])
    pairing = pair_cohorts(train, new, [design.samples[row] for row in design.tested])
    found = transfer(pairing, keys["model"], told.settings, told.seed)
    note_overlap(pairing)
    note_unlike(found.predictions, keys["feature_set"])
    for name, table in found._asdict().items():
        write_table(labelled(table, **keys), snakemake.output[name])
    both, split = pairing.joined()
    families = families_on(both, [split], told.seed) if told.with_families else no_families()
    write_table(labelled(families, level=keys["level"], feature_set=keys["feature_set"]), snakemake.output.families)
