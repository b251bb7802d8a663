"""Findings by measure, region and compartment, and the agreement between analyses."""

from pathlib import Path
from typing import Any

from morphograph.brain.summaries import Analysis, agreement, summarise
from morphograph.io.tables import read_table, write_table
from morphograph.plan.running import running
from morphograph.plan.steps.warps import parcel_tests

snakemake: Any

with running(snakemake) as job:
    analyses, alpha = [Analysis(*analysis) for analysis in job.params.analyses], job.params.alpha
    tests = {
        analysis: read_table(Path(study).parent / parcel_tests(analysis.parcel_voxels, analysis.measure))
        for analysis, study in zip(analyses, snakemake.input.studies, strict=True)
    }
    own = {analysis: table for analysis, table in tests.items() if analysis.dataset == snakemake.wildcards.dataset}
    for name, table in summarise(own, alpha)._asdict().items():
        write_table(table, snakemake.output[name])
    labels = dict(zip(analyses, snakemake.input.labels, strict=True))
    write_table(agreement(tests, labels, alpha), snakemake.output.agreement)
