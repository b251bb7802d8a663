"""The page as it is built: findings first, then sections of text, figures and tables. All text is escaped."""

import base64
import textwrap
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from morphograph.errors import StrPath
from morphograph.io.files import RESOURCES, write_text

MAX_ROWS = 300


def data_address(path: StrPath, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(Path(path).read_bytes()).decode()}"


def cell_text(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if 100 <= abs(value) < 1e9 or value.is_integer() else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


class Page:
    def __init__(self, title: str, figures: StrPath) -> None:
        self.title, self.figures = title, Path(figures)
        self.figures.mkdir(parents=True, exist_ok=True)
        self.notices: list[str] = []
        self.findings: list[str] = []
        self.sections: list[dict[str, Any]] = []

    def section(self, title: str) -> None:
        self.sections.append({"title": title, "blocks": []})

    def add(self, kind: str, **content: Any) -> None:
        self.sections[-1]["blocks"].append({"kind": kind, **content})

    def text(self, text: str) -> None:
        self.add("text", text=text)

    def save(self, name: str, figure: Figure) -> Path:
        path = self.figures / f"{name}.svg"
        figure.savefig(path, dpi=160, metadata={"Date": None})
        return path

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        source = data_address(self.save(name, figure), "image/svg+xml")
        self.add("figure", name=name, source=source, width=round(figure.get_figwidth() * 100), caption=caption)

    def table(self, table: pd.DataFrame, columns: dict[str, str], caption: str) -> None:
        """`columns` maps those to show, where the table has them, to their headings."""
        shown = table[[name for name in columns if name in table]].head(MAX_ROWS)
        self.add(
            "table",
            columns=[columns[name] for name in shown],
            numeric=[dtype.kind in "iuf" for dtype in shown.dtypes],
            rows=[[cell_text(value) for value in row] for row in shown.itertuples(index=False)],
            caption=caption
            + (f" The first {MAX_ROWS} of {len(table):,} rows are shown." if len(table) > MAX_ROWS else ""),
        )

    def exclusions(self, qc: pd.DataFrame) -> None:
        """Named at the top of the page, and listed in the current section."""
        excluded = qc[qc["status"] != "ok"]
        if excluded.empty:
            self.text("No sample was excluded.")
            return
        named = "; ".join(f"{row.sample} ({row.reason})" for row in excluded.head(5).itertuples())
        rest = f"; and {len(excluded) - 5:,} more, listed under quality control" if len(excluded) > 5 else ""
        self.notices.append(f"Excluded {len(excluded):,} of {len(qc):,} samples: {named}{rest}")
        self.table(excluded, {"sample": "Sample", "group": "Group", "reason": "Reason"}, "Excluded samples (qc.tsv).")

    def write(self, page: StrPath, summary: StrPath) -> None:
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(RESOURCES / "report"), autoescape=True, trim_blocks=True
        )
        write_text(page, templates.get_template("page.html").render(vars(self)))
        lines = [
            textwrap.fill(line, 110, initial_indent="  - ", subsequent_indent="    ")
            for line in self.notices + self.findings
        ]
        write_text(summary, "\n".join([self.title, *lines]))
