"""Which files `init` left out of the sheet, and why."""

from pathlib import Path

from morphograph.cli.finding import INVERSE
from morphograph.errors import counted, listing
from morphograph.io.formats import PICKLES, ending
from morphograph.io.trace_formats import OTHER_FORMATS

SHOWN_NAMES, SHOWN_REASONS = 2, 8
# Tables and notes, which nobody expects among the samples.
_DOCUMENTS = (".tsv", ".csv", ".xlsx", ".xls", ".ods", ".yaml", ".yml", ".md", ".pdf", ".html", ".log")
# The files that make up a shapefile beside its .shp.
_SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")


def passed_over(folder: Path, unused: list[Path], by_kind: dict[str, list[Path]], kind: str | None) -> list[str]:
    """A line for each reason. `kind` is that of the sheet, or None if no file can be read."""
    kind_of = {path: its_kind for its_kind, paths in by_kind.items() for path in paths}
    by_reason: dict[str, list[str]] = {}
    for path in unused:
        if not path.name.lower().endswith((*_DOCUMENTS, *_SHAPEFILE_PARTS)):
            by_reason.setdefault(_reason(path, kind_of.get(path), kind), []).append(path.relative_to(folder).as_posix())
    commonest = sorted(by_reason.items(), key=lambda item: -len(item[1]))
    lines = [
        f"Passed over {counted(len(names), 'file')} ({listing(names, SHOWN_NAMES)}): {reason}"
        for reason, names in commonest[:SHOWN_REASONS]
    ]
    rest = [name for _, names in commonest[SHOWN_REASONS:] for name in names]
    return lines + ([f"Also passed over {listing(rest, SHOWN_NAMES)}."] if rest else [])


def _reason(path: Path, its_kind: str | None, kind: str | None) -> str:
    name = path.name.lower()
    if its_kind == INVERSE:
        return "inverse (template-to-subject) warps, which would reverse every finding."
    if (its_kind, kind) == ("mask", "warp"):
        return "images, not warps. `--kind mask` would take them as masks."
    if its_kind:
        return f"of kind {its_kind}, which `--kind {its_kind}` would take."
    if ending(path):
        return "traces that are listed in another format."
    if name.endswith(PICKLES):
        return "pickles, which can run code and are never opened."
    for other in OTHER_FORMATS if kind in (None, "swc") else ():
        if name.removesuffix(".gz").endswith(other.endings):
            return f"the ending is that of {other.name}, which is not read. {other.remedy}"
    return "the ending is not that of a sample."
