"""The page as it is built: the design and the answer first, then sections whose detail folds away.

All text is escaped.
"""

import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd
from markupsafe import Markup, escape
from matplotlib.figure import Figure

from morphograph.errors import StrPath
from morphograph.io.files import RESOURCES, write_text
from morphograph.io.tables import table_text
from morphograph.report.packing import data_address, packed_bytes
from morphograph.report.saving import save_svg
from morphograph.report.wording import figure_text, p_digits

# A table shows so many rows, and saves so many.
MAX_ROWS, MAX_SAVED_ROWS = 200, 5000
OPEN_NOTICES = 4
_P_VALUES = ("p", "q", "p_fwe", "p_tfce", "p_study", "p_smallest")
_FILES = RESOURCES / "report"
_PLOTLY = "plotly/package_data/plotly.min.js"


class Link(NamedTuple):
    """A `kind` of thing that the page's scripts can show (sample, feature or place), and which."""

    kind: str
    target: Any


def to_sample(row: Any) -> Link:
    """From a table's row to its sample."""
    return Link("sample", row.sample)


def to_feature(row: Any) -> Link:
    """From a row of tests to its plot."""
    return Link("feature", {"feature": row.feature, "contrast": row.contrast})


class Finding(NamedTuple):
    """A sentence of the first screen, with what threatens it."""

    text: str
    cautions: Sequence[str] = ()
    link: Link | None = None


@dataclass
class Section:
    """`result` is its finding in a sentence or two, which summary.txt repeats."""

    title: str
    result: str
    fold_title: str = ""
    blocks: list[dict[str, Any]] = field(default_factory=list)
    folded: list[dict[str, Any]] = field(default_factory=list)


class Page:
    """`place_of` gives the path at which a figure of some file name may be saved. `data` is for the page's scripts."""

    def __init__(self, title: str, place_of: Callable[[str], Path]) -> None:
        self.title, self.place_of = title, place_of
        self.design = self.verdict = ""
        self.findings: list[Finding] = []
        self.notices: list[str] = []
        self.sections: list[Section] = []
        self.data: dict[str, Any] = {"tables": {}}
        self.saved: list[Path] = []

    def section(self, title: str, result: str = "") -> None:
        """Begin a section, to which all that follows is added."""
        self.sections.append(Section(title, result))

    def fold(self, title: str = "Figures and tables") -> None:
        """The rest of this section is hidden until it is asked for."""
        self.sections[-1].fold_title = title

    def add(self, kind: str, **content: Any) -> None:
        """A block of a kind that the page's template knows."""
        section = self.sections[-1]
        (section.folded if section.fold_title else section.blocks).append({"kind": kind, **content})

    def text(self, text: str) -> None:
        """A paragraph."""
        self.add("text", text=text)

    def interactive(self, part: str, data: Any, caption: str) -> None:
        """A block that the script of this name draws."""
        self.data[part] = data
        self.add(part, caption=caption)

    def save(self, name: str, figure: Figure) -> Path:
        """Write a figure as SVG, without showing it."""
        path = self.place_of(f"{name}.svg")
        self.saved.append(path)
        save_svg(figure, path)
        return path

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Save a figure and show it."""
        source = data_address(self.save(name, figure), "image/svg+xml")
        self.add("figure", name=name, source=source, width=round(figure.get_figwidth() * 100), caption=caption)

    def table(
        self,
        name: str,
        table: pd.DataFrame,
        columns: dict[str, str],
        caption: str,
        link_of: Callable[[Any], Link | None] | None = None,
    ) -> None:
        """`columns` maps those to show, where the table has them, to their headings. A row's first cell is its link."""
        own = table[[column for column in columns if column in table]]
        if len(table) > MAX_ROWS:
            caption += f" Of {len(table):,} rows, {MAX_ROWS} are shown and {min(len(table), MAX_SAVED_ROWS):,} saved."
        self.data["tables"][name] = packed_bytes(table_text(own.head(MAX_SAVED_ROWS)).encode())
        if "comparison" in own and own["comparison"].nunique() == 1:
            caption, own = f"{caption} Comparison: {own['comparison'].iloc[0]}.", own.drop(columns="comparison")
        texts = [map(p_digits if name in _P_VALUES else figure_text, own[name].head(MAX_ROWS).tolist()) for name in own]
        cells = list(zip(*texts, strict=True))
        links = [link_of and link_of(row) for row in table.head(MAX_ROWS).itertuples()]
        self.add(
            "table",
            name=name,
            columns=[columns[column] for column in own],
            numeric=[dtype.kind in "iuf" for dtype in own.dtypes],
            rows=list(zip(cells, links, strict=True)),
            caption=caption,
        )

    def write(self, page: StrPath, summary: StrPath) -> None:
        """The HTML page, and as plain text its first screen and each section's result."""
        templates = jinja2.Environment(loader=jinja2.FileSystemLoader(_FILES), autoescape=True, trim_blocks=True)
        templates.filters["prose"] = _prose
        scripts = {
            "modules": {file.stem: data_address(file, "text/javascript") for file in sorted(_FILES.glob("*.js"))},
            "plotly": packed_bytes(Path(str(distribution("plotly").locate_file(_PLOTLY))).read_bytes(), 2),
        }
        write_text(page, templates.get_template("page.html").render(vars(self), open_notices=OPEN_NOTICES, **scripts))
        write_text(summary, self._summary())

    def _summary(self) -> str:
        lines = [self.title, _wrapped(self.design, "  "), _wrapped(self.verdict, "  ")]
        for finding in self.findings:
            lines += [_wrapped(finding.text, "  - "), *(_wrapped(text, "    ! ") for text in finding.cautions)]
        lines += [_wrapped(notice, "  ! ") for notice in self.notices]
        lines += [_wrapped(f"{own.title}: {own.result}", "  * ") for own in self.sections if own.result]
        return "\n".join(filter(None, lines))


def _prose(text: str) -> Markup:
    """Escaped, with the settings that messages put in backticks set as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _wrapped(text: str, mark: str) -> str:
    return textwrap.fill(text, 118, initial_indent=mark, subsequent_indent=" " * len(mark), break_on_hyphens=False)
