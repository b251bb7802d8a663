"""What all figures share: type, colour-blind safe colours, and the heat map."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from morphograph.arrays import Array

matplotlib.rcParams.update(
    {
        "font.size": 9,
        "axes.titlesize": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
        "svg.fonttype": "none",
        "svg.hashsalt": "morphograph",
        "text.parse_math": False,  # a $ in a group's name is a dollar sign
    }
)

# Okabe and Ito's palette without its yellow. Beyond seven groups, the marker tells them apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#222222")
GREY = "#8b949e"
MARKERS = {
    "o": "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0",
    "s": "M-.9-.9h1.8v1.8h-1.8z",
    "^": "M0-1.2L1.2 1H-1.2z",
    "D": "M0-1.3L1.1 0 0 1.3-1.1 0z",
    "P": "M-.4-1.2h.8v.8h.8v.8h-.8v.8h-.8v-.8h-.8v-.8h.8z",
}
UNLABELLED = "unlabelled"
CHARACTER_INCHES = 0.075


def look(index: int, group: str = "named") -> tuple[str, str]:
    """A group's colour and marker. The counts 7 and 5 are coprime, so 35 groups all differ."""
    return COLOURS[index % len(COLOURS)] if group else GREY, list(MARKERS)[index % len(MARKERS)]


def ordered_groups(groups: Any, named: Sequence[str]) -> list[str]:
    """The `named` ones, then the others by name, and the unlabelled last: a group keeps its colour in every figure."""
    present = set(groups)
    return [group for group in dict.fromkeys([*named, *sorted(present - {""}), ""]) if group in present]


def short(name: str, most: int = 26) -> str:
    """A user's text as a label: printable, and with its middle cut out if it is long."""
    text = "".join(character if character.isprintable() else " " for character in name) or UNLABELLED
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"


def panels(count: int, columns: int, width: float, height: float, **options: Any) -> tuple[Figure, list[Any]]:
    """`count` axes in rows of `columns`, each of this size in inches."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure((width * columns, height * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).ravel())
    for unused in axes[count:]:
        unused.set_visible(False)
    return figure, axes[:count]


def heat_map(
    values: Array,
    rows: Sequence[str],
    columns: Sequence[str],
    scale: str,
    limits: tuple[float, float],
    notes: Any = None,
) -> Figure:
    """Diverging if the limits straddle zero. `notes` are written into the cells where there is room."""
    rows, columns = [short(name, 34) for name in rows], [short(name, 34) for name in columns]
    cell = float(np.clip(6.5 / max(len(rows), len(columns)), 0.19, 0.75))
    margins = [CHARACTER_INCHES * max(map(len, names)) for names in (rows, columns)]
    size = cell * len(columns) + margins[0] + 1.4, cell * len(rows) + 0.7 * margins[1] + 0.6
    figure, (axes,) = panels(1, 1, *size)
    image = axes.imshow(
        values, cmap="RdBu_r" if limits[0] < 0 else "Blues", vmin=limits[0], vmax=limits[1], interpolation="none"
    )
    axes.set_xticks(range(len(columns)), columns, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(rows)), rows)
    axes.set_facecolor("#d9dee3")
    figure.colorbar(image, label=scale, shrink=0.7)
    for (row, column), note in np.ndenumerate(notes) if notes is not None else ():
        has_room = CHARACTER_INCHES * len(str(note)) < cell
        if note and has_room:
            colour = "white" if abs(values[row, column]) > 0.6 * limits[1] else "black"
            axes.text(column, row, note, ha="center", va="center", size=8, color=colour)
    return figure
