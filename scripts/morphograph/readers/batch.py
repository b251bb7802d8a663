"""A batch of samples to graphs and their QC records. A bad file becomes a record, not a failure."""

import hashlib
from typing import Any

from morphograph.config.schema import Settings
from morphograph.errors import InputError
from morphograph.graph.shape import ShapeGraph
from morphograph.errors import log
from morphograph.readers import read_whole

Record = dict[str, Any]
FACTS = ("n_components", "length_read", "length_added", "length_lost", "mask_cover", "pixel", "unit")


def read_batch(members: list[Record], settings: Settings) -> tuple[dict[str, ShapeGraph], list[Record]]:
    """`members` have a `sample`, a `path` and perhaps a tile's `centre`."""
    graphs: dict[str, ShapeGraph] = {}
    records: list[Record] = []
    for member in sorted(members, key=lambda member: member["path"]):
        source = member["sample"]
        try:
            found = _read(source, member["path"], settings | {"centre": member.get("centre")})
        except InputError as error:
            records.append(_excluded(source, str(error)))
            continue
        except Exception as error:  # a decoder's own failure on one odd file must not sink the cohort either
            log.info("Reading %s failed", member["path"], exc_info=True)
            records.append(_excluded(source, f"{member['path']}: could not be read ({error!r}). Export it again."))
            continue
        graphs |= found
        records += [{"sample": name, "source": source, **_record(graph)} for name, graph in found.items()]
    return graphs, records


def _read(name: str, path: str, settings: Settings) -> dict[str, ShapeGraph]:
    if settings["objects"] == "whole":
        return {name: read_whole(path, settings)}
    from morphograph.readers.mask import read_objects

    objects = {f"{name}#{number}": graph for number, graph in read_objects(path, settings)}
    if not objects:
        raise InputError("holds only specks, with no skeleton of `min_pixels`. Check the mask.", path)
    return objects


def _excluded(source: str, reason: str) -> Record:
    return {"sample": source, "source": source, "status": "excluded", "reason": reason}


def _record(graph: ShapeGraph) -> Record:
    return {
        "status": "ok",
        "reason": "",
        "dim": graph.dim,
        "n_nodes": graph.n_nodes,
        "n_edges": graph.n_edges,
        "length_kept": graph.length,
        **{fact: graph.info[fact] for fact in FACTS if fact in graph.info},
        "checksum": hashlib.sha256(graph.points.tobytes()).hexdigest()[:20],
    }
