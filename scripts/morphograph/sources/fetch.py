"""A dataset's `source` as files and a sample sheet."""

from pathlib import Path

from morphograph.config.settings import Source
from morphograph.io.files import FileOwner
from morphograph.sources.sheet import update_sheet


def fetch_source(source: Source, kind: str, network_type: str, seed: int, folder: Path, owner: FileOwner) -> int:
    """Fill the folder, and return the number of samples. Each source imports its own libraries."""
    if source.neuromorpho:
        from morphograph.sources import neuromorpho

        rows = neuromorpho.fetch(source.neuromorpho, folder, owner)
    elif source.osm:
        from morphograph.sources import osm

        rows = osm.fetch(source.osm, network_type, folder, owner)
    else:
        from morphograph.demo import synthesise

        assert source.synthetic
        rows = synthesise(kind, folder, source.synthetic.per_group, seed, owner)
    update_sheet([{name: str(value) for name, value in row.items()} for row in rows], folder, owner)
    return len(rows)
