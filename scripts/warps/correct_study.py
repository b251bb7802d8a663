"""One family-wise p across all scales and measures; the finished tables of parcels, regions, clusters and threats."""

from functools import cache
from typing import Any

import pandas as pd

from morphograph.brain.clusters import clusters_and_peaks
from morphograph.brain.maps import paint_tests
from morphograph.brain.parcellation import Parcellation
from morphograph.brain.regions import Regions
from morphograph.brain.threats import with_threats
from morphograph.brain.whole_study import Variant, whole_study, with_study_p
from morphograph.io.tables import labelled, read_table, stack, write_table
from morphograph.plan.running import running
from morphograph.plan.steps.warps import parcel_tests
from morphograph.stats.cohort import load_features
from morphograph.stats.searches import load_searches
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    inputs, variants = snakemake.input, [Variant(*variant) for variant in job.params.variants]
    corrected = whole_study(dict(zip(variants, map(load_searches, inputs.searches), strict=True)))
    parcellation, regions, clusters = cache(Parcellation), [], []
    for index, (variant, p) in enumerate(corrected.items()):
        (voxels, measure, _), parcels = variant, parcellation(inputs.labels[index])
        tests = with_study_p(read_table(inputs.tests[index]), p.parcels)
        write_table(tests, job.claim(job.folder / parcel_tests(voxels, measure)))
        maps = job.folder / "parcels" / str(voxels) / "maps"
        paint_tests(tests, measure, ["p_study"], parcels, lambda name: job.claim(maps / name))  # noqa: B023
        found = clusters_and_peaks(tests, parcels.touching, parcels.voxel_volume, job.params.alpha)
        clusters.append(labelled(found, parcel_voxels=voxels, measure=measure))
        if p.regions is not None:
            regions.append(labelled(with_study_p(read_table(inputs.regions[index]), p.regions), measure=measure))
    design, areas = load_design(inputs.design), Regions(read_table(inputs.coverage), job.params.regions)
    logs = pd.DataFrame(areas.log_volumes(load_features(inputs.volumes, design)), columns=areas.table["region"])
    region_tests, threats = with_threats(stack(regions), logs, read_table(inputs.qc), design)
    write_table(region_tests, snakemake.output.region_tests)
    write_table(threats, snakemake.output.threats)
    write_table(stack(clusters), snakemake.output.clusters)
