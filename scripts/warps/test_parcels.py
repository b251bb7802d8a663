"""The tests of one measure: by parcel, by TFCE and by region."""

from typing import Any

from morphograph.brain.cohort import save_block_values, stacked_values
from morphograph.brain.maps import MAPS, paint_tests
from morphograph.brain.parcellation import Parcellation
from morphograph.brain.regions import Regions
from morphograph.brain.testing import Testing
from morphograph.io.tables import read_table, write_table
from morphograph.plan.running import running
from morphograph.stats.blocks import block_means
from morphograph.stats.cohort import load_features
from morphograph.stats.searches import save_searches
from morphograph.stats.tfce import Neighbourhood
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    inputs, outputs, measure = snakemake.input, snakemake.output, snakemake.wildcards.measure
    design, parcels, places = load_design(inputs.design), Parcellation(inputs.labels), read_table(inputs.parcels)
    testing = Testing(measure, design, job.params.permutations, job.params.seed)
    means = block_means(design, stacked_values(inputs.measured, design.samples))
    save_block_values(means, design, outputs.measured)
    touching = Neighbourhood.of(parcels.touching, places["voxels"].to_numpy())
    tests, searches = testing.of_parcels(means, places, touching)
    write_table(tests, outputs.table)
    by_region = tests[:0]
    if coverage := inputs.get("coverage"):
        regions = Regions(read_table(coverage), job.params.regions)
        if volumes := inputs.get("volumes"):
            values = block_means(design, regions.log_volumes(load_features(volumes, design)))
        else:
            values = regions.means(means, places)
        by_region, further = testing.of_regions(values, regions.table)
        searches |= further
    write_table(by_region, outputs.regions)
    save_searches(outputs.searches, searches)
    folder = job.folder / "parcels" / snakemake.wildcards.voxels / "maps"
    paint_tests(tests, measure, MAPS.keys() - {"p_study"}, parcels, lambda name: job.claim(folder / name))
