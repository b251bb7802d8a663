"""Each graph drawn on its mask."""

import json
from functools import lru_cache
from typing import Any

from morphograph.graph.store import load_levels
from morphograph.io.files import file_name, write_text
from morphograph.plan.running import running
from morphograph.readers.batch import row_of
from morphograph.readers.mask import load_mask
from morphograph.report.graphs.overlays import draw_overlay
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    reading, kept = job.params.reading, load_design(snakemake.input.design).samples
    members = {member.sample: member for member in job.params.members}
    mask_of, index = lru_cache(1)(lambda row: load_mask(members[row].path, members[row].own(reading))), {}
    for batch in snakemake.input.graphs:
        for name, graph in job.each(load_levels(batch).get("full", {}), kept):
            mask = mask_of(row_of(name, reading))
            picture, box = draw_overlay(mask.pixels, mask.spacing, graph, crop=reading.objects == "each")
            file = f"overlays/{file_name(name)}.png"
            picture.save(job.claim(job.folder / file), bits=2)
            index[name] = {"file": file, "box": box}
    write_text(snakemake.output.index, json.dumps(index))
