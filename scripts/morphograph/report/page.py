"""The page as it is built: findings first, then sections of text, figures and tables. All text is escaped."""

import base64
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from morphograph.errors import StrPath
from morphograph.io.files import RESOURCES, write_text

MAX_ROWS = 300


def data_address(path: StrPath, media_type: str) -> str:
    """A file as an address that holds it, so that the page needs no other file."""
    return f"data:{media_type};base64,{base64.b64encode(Path(path).read_bytes()).decode()}"


def cell_text(value: Any) -> str:
    """A number with three significant digits, or whole if it is larger; empty if undefined."""
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if 100 <= abs(value) < 1e9 or value.is_integer() else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


class Page:
    """`place_of` gives the path at which a figure of some file name may be saved."""

    def __init__(self, title: str, place_of: Callable[[str], Path]) -> None:
        self.title, self.place_of = title, place_of
        self.saved: list[Path] = []
        self.notices: list[str] = []
        self.findings: list[str] = []
        self.sections: list[dict[str, Any]] = []

    def section(self, title: str) -> None:
        """Begin a section, to which all that follows is added."""
        self.sections.append({"title": title, "blocks": []})

    def add(self, kind: str, **content: Any) -> None:
        """A block of a kind that the page's template knows."""
        self.sections[-1]["blocks"].append({"kind": kind, **content})

    def text(self, text: str) -> None:
        """A paragraph."""
        self.add("text", text=text)

    def save(self, name: str, figure: Figure) -> Path:
        """Write a figure as SVG, without showing it."""
        path = self.place_of(f"{name}.svg")
        self.saved.append(path)
        figure.savefig(path, dpi=160, metadata={"Date": None})
        return path

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Save a figure and show it."""
        source = data_address(self.save(name, figure), "image/svg+xml")
        self.add("figure", name=name, source=source, width=round(figure.get_figwidth() * 100), caption=caption)

    def table(self, table: pd.DataFrame, columns: dict[str, str], caption: str) -> None:
        """`columns` maps those to show, where the table has them, to their headings."""
        shown = table[[name for name in columns if name in table]].head(MAX_ROWS)
        if len(table) > MAX_ROWS:
            caption += f" The first {MAX_ROWS} of {len(table):,} rows are shown."
        self.add(
            "table",
            columns=[columns[name] for name in shown],
            numeric=[dtype.kind in "iuf" for dtype in shown.dtypes],
            rows=[[cell_text(value) for value in row] for row in shown.itertuples(index=False)],
            caption=caption,
        )

    def write(self, page: StrPath, summary: StrPath) -> None:
        """The HTML page, and its notices and findings as plain text."""
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(RESOURCES / "report"), autoescape=True, trim_blocks=True
        )
        write_text(page, templates.get_template("page.html").render(vars(self)))
        lines = [
            textwrap.fill(line, 118, initial_indent="  - ", subsequent_indent="    ", break_on_hyphens=False)
            for line in self.notices + self.findings
        ]
        write_text(summary, "\n".join([self.title, *lines]))
