"""Each parcel's strongest edges, as an edge list for each subject of a batch."""

from typing import Any

from morphograph.brain.profiles import load_values
from morphograph.brain.sparse_graph import edge_list
from morphograph.io.files import file_name, write_text
from morphograph.io.tables import write_table
from morphograph.plan.running import running

snakemake: Any

with running(snakemake) as job:
    folder, wanted = job.folder / "parcels" / snakemake.wildcards.voxels / "graphs", job.params.samples
    subjects = {name: own for name, own in load_values(snakemake.input.profiles).items() if name in wanted}
    for name, profiles in job.each(subjects):
        write_table(edge_list(profiles, job.params.recipe), job.claim(folder / f"{file_name(name)}.tsv"))
    write_text(snakemake.output.done, "")
