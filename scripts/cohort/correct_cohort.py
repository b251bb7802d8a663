"""The comparisons of all feature tables together, with one family-wise p across all that was tested."""

from typing import Any

from morphograph.io.tables import read_table, stack, write_table
from morphograph.plan.running import running
from morphograph.stats import verdict
from morphograph.stats.engine import Tests
from morphograph.stats.searches import load_searches

snakemake: Any

with running(snakemake) as job:
    inputs, outputs, further = snakemake.input, snakemake.output, {}
    distances = stack(map(read_table, inputs.distances))
    if len(distances):
        further[verdict.DISTANCE] = verdict.distance_tests(distances)
    if inputs.get("curves"):
        curves = read_table(inputs.curves).rename(columns={"neurite": "feature"})
        further[verdict.CURVES] = Tests(curves, load_searches(inputs.curve_searches))
    if inputs.get("subtypes"):
        further[verdict.SUBTYPES] = verdict.by_own_p(read_table(job.folder / "subtype_tests.tsv"))
    features = list(map(Tests, map(read_table, inputs.differences), map(load_searches, inputs.searches)))
    found = verdict.correct_cohort(features, further)
    write_table(found.differences, outputs.differences)
    write_table(found.tests, outputs.verdict)
    write_table(stack(map(read_table, inputs.threats)), outputs.threats)
