from typing import Any

from morphograph.brain.registration import register
from morphograph.plan.jobs import logged

snakemake: Any

with logged(snakemake.log[0]):
    files, made = snakemake.input, snakemake.output
    register(files.image, files.template, made.warp, made.affine, snakemake.params.seed)
