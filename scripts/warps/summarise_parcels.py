from typing import Any

from morphograph.brain.summaries import agreement, summarise
from morphograph.io.tables import read_table, write_table
from morphograph.plan.jobs import logged

snakemake: Any

with logged(snakemake.log[0]):
    analyses, alpha = [tuple(analysis) for analysis in snakemake.params.analyses], snakemake.params.alpha
    tests = dict(zip(analyses, map(read_table, snakemake.input.tests), strict=True))
    own = {
        (voxels, measure): table
        for (name, voxels, measure), table in tests.items()
        if name == snakemake.wildcards.dataset
    }
    for name, table in summarise(own, alpha)._asdict().items():
        write_table(table, snakemake.output[name])
    write_table(
        agreement(tests, dict(zip(analyses, snakemake.input.labels, strict=True)), alpha), snakemake.output.agreement
    )
