"""One measure of each parcel, for a batch of subjects."""

from typing import Any

from morphograph.brain.cohort import pool_without
from morphograph.brain.measures import by_compartment
from morphograph.brain.profiles import load_values, save_values
from morphograph.config.catalogue import load
from morphograph.config.parcel_measures import PARCEL_MEASURES
from morphograph.io.tables import read_table
from morphograph.plan.running import running
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    recipe, threads = job.params.recipe, snakemake.threads
    measure, subjects = load(PARCEL_MEASURES[recipe.measure].target), job.each(load_values(snakemake.input.profiles))
    if PARCEL_MEASURES[recipe.measure].needs_pool:
        design, pool = load_design(snakemake.input.design), load_values(snakemake.input.pool)
        measured = {name: measure(own, recipe, threads, pool_without(pool, design, name)) for name, own in subjects}
    elif recipe.within_compartments:
        compartments = read_table(snakemake.input.parcels)["compartment"].to_numpy(str)
        measured = {name: by_compartment(own, recipe, threads, compartments) for name, own in subjects}
    else:
        measured = {name: measure(own, recipe, threads) for name, own in subjects}
    save_values(snakemake.output.measured, measured)
