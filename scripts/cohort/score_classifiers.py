"""Accuracy with its uncertainty, per-class scores and confusion, for all models alike."""

from typing import Any

from morphograph.io.tables import read_table, stack, write_table
from morphograph.learning.scores import score
from morphograph.plan.running import running

snakemake: Any

with running(snakemake) as job:
    scores = score(stack(read_table(path) for path in snakemake.input.held_out), job.params.trained_elsewhere)
    for name, table in scores._asdict().items():
        write_table(table, snakemake.output[name])
