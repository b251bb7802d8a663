"""Which file endings belong to which kind of dataset, and which module reads them."""

from pathlib import Path

from morphograph.errors import InputError, StrPath
from morphograph.io.trace_formats import TRACE_ENDINGS, refuse_by_ending

# ending -> (kind, module of morphograph.readers)
FORMATS = {
    **dict.fromkeys(TRACE_ENDINGS, ("swc", "traces")),
    **dict.fromkeys([".graphml", ".graphml.gz"], ("network", "graphml")),
    **dict.fromkeys([".osm", ".osm.bz2", ".osm.gz", ".pbf"], ("network", "osm")),
    **dict.fromkeys([".gpkg", ".geojson", ".shp", ".fgb"], ("network", "lines")),
    **dict.fromkeys([".png", ".tif", ".tiff", ".gif", ".bmp", ".jpg", ".jpeg", ".nii", ".nii.gz"], ("mask", "mask")),
    **dict.fromkeys([".nrrd", ".nhdr"], ("mask", "mask")),
}
PICKLES = (".pkl", ".pickle", ".gpickle", ".pkl.gz", ".gpickle.gz")


def ending(path: StrPath) -> str | None:
    """The known ending that the file's name has, in any letter case."""
    name = Path(path).name.lower()
    return next((known for known in FORMATS if name.endswith(known)), None)


def format_of(path: StrPath, kind: str | None = None) -> tuple[str, str]:
    """The kind and reader of a file, which must be of `kind` if that is given."""
    if str(path).lower().endswith(PICKLES):
        raise InputError(
            "is a pickle, which can run code when loaded and is never opened. If you trust it, load it yourself "
            "and save it with osmnx.save_graphml or networkx.write_graphml.",
            path,
        )
    known = ending(path)
    if known is None and kind == "swc":
        return FORMATS[".swc"]
    if known is None and kind == "network":  # only GDAL knows what it reads, and the planner's host may lack it
        return kind, "any_network"
    if known is None:
        refuse_by_ending(path, kind)
        endings = ", ".join(end for end, (its_kind, _) in FORMATS.items() if kind in (None, its_kind))
        remedy = "Convert it" if kind else "Give its `kind`, or convert it"
        raise InputError(f"has no file ending that is known. {remedy} to one of: {endings}.", path)
    if kind not in (None, FORMATS[known][0]):
        raise InputError(f"is a file of kind {FORMATS[known][0]}, not {kind}. Correct `kind` or the path.", path)
    return FORMATS[known]
