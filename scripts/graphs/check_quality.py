"""Which graphs are kept and which are flagged, and the design that they go on with."""

from typing import Any

from morphograph.plan.running import running
from morphograph.stats.outliers import with_outlying_graphs
from morphograph.study.graph_checks import check_graphs, check_units
from morphograph.study.quality import load_all_records, save_quality

snakemake: Any

with running(snakemake) as job:
    records = check_graphs(load_all_records(snakemake.input.records), job.params.reduce)
    check_units(records, job.params.unit, job.params.has_bending_scale)
    records = with_outlying_graphs(records, job.params.study.design)
    save_quality(
        records, job.params.study, snakemake.output.table, snakemake.output.design, snakemake.output.by_subject
    )
