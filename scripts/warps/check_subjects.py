from typing import Any

from morphograph.brain.profiles import outlier_scores
from morphograph.io.archives import load_records
from morphograph.io.tables import write_table
from morphograph.plan.jobs import logged
from morphograph.study.quality import assess

snakemake: Any

with logged(snakemake.log[0]):
    records = [record for path in snakemake.input.records for record in load_records(path)]
    qc, design = assess(records, snakemake.input.sheet, snakemake.params.settings)
    qc = qc.merge(outlier_scores(snakemake.input.profiles), on="sample", how="left", suffixes=("_sheet", ""))
    write_table(qc, snakemake.output.table)
    write_table(design, snakemake.output.design)
