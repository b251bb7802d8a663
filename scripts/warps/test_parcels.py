from typing import Any

from morphograph.brain.parcellation import Parcellation
from morphograph.brain.profiles import subject_matrix
from morphograph.io.archives import save_archive
from morphograph.io.tables import read_table, write_table
from morphograph.plan.jobs import logged
from morphograph.stats.inference import compare_parcels

snakemake: Any

with logged(snakemake.log[0]):
    settings = snakemake.params.settings
    values, subjects = subject_matrix(snakemake.input.measured, read_table(snakemake.input.design))
    in_patients = (subjects.pop("group") == settings["groups"][1]).to_numpy()
    tests = compare_parcels(
        values, in_patients, subjects.to_numpy(float), settings["permutations"], snakemake.params.seed
    )
    write_table(read_table(snakemake.input.parcels).join(tests), snakemake.output.table)
    save_archive(
        snakemake.output.measured, "a parcel measure", {}, {"subjects": subjects.index.to_numpy(str), "values": values}
    )
    parcels = Parcellation(snakemake.input.labels)
    for name, column, background in (("t", "t", 0), ("g", "hedges_g", 0), ("q", "q", 1)):
        parcels.paint(tests[column].to_numpy(), snakemake.output[name], background)
