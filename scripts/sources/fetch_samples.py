from pathlib import Path
from typing import Any

from morphograph.io.files import write_text
from morphograph.io.sheets import write_sheet
from morphograph.plan.jobs import logged

snakemake: Any

with logged(snakemake.log[0]):
    settings, folder = snakemake.params.settings, Path(snakemake.output.sheet).parent
    ((source, options),) = settings["source"].items()
    if source == "synthetic":
        from morphograph.demo import synthesise

        rows = synthesise(settings["kind"], folder, options["per_group"], snakemake.params.seed)
    elif source == "neuromorpho":
        from morphograph.sources import neuromorpho

        rows = neuromorpho.fetch(options, folder)
    else:
        from morphograph.sources import osm

        rows = osm.fetch(options, settings["network_type"], folder)
    write_text(snakemake.output.sheet, write_sheet(rows))
