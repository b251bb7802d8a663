"""What counts as a whole cell in this cohort, and every sample's Sholl curves."""

from collections.abc import Iterator
from typing import Any

from morphograph.errors import log
from morphograph.features.sholl import choose_step, sholl_crossings
from morphograph.features.sholl_curves import collect_curves, curve_table, save_curves
from morphograph.features.survey import survey
from morphograph.graph.shape import ShapeGraph
from morphograph.graph.store import load_levels
from morphograph.io.tables import write_table
from morphograph.plan.running import running
from morphograph.study.design import load_design
from morphograph.study.whole_cells import WholeCells, choose_whole_cells, save_whole_cells

snakemake: Any

with running(snakemake) as job:
    told, kept = job.params, load_design(snakemake.input.design).samples

    def graphs() -> Iterator[tuple[str, ShapeGraph]]:
        """The kept ones, with one batch in memory at a time."""
        for batch in snakemake.input.graphs:
            yield from job.each(load_levels(batch).get("full", {}), kept)

    found = survey(graphs())
    cells = choose_whole_cells(found.axon_shares) if told.may_cut_axons else WholeCells()
    save_whole_cells(cells, snakemake.output.whole_cells)
    if cells.sentence:
        log.warning(cells.sentence)

    step, crossings = choose_step(found.reaches, told.step), {}
    if found.is_mostly_arbors or not told.only_arbors:
        crossings = {name: sholl_crossings(graph, step, not cells.without_axon) for name, graph in graphs()}
    for name in cells.left_out:
        crossings[name].pop("all", None)
    curves = collect_curves(crossings, step)
    save_curves(curves, snakemake.output.curves)
    write_table(curve_table(curves), snakemake.output.table)
