"""What all figures share: type, colour-blind safe colours, and the heat map."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from morphograph.arrays import Array
from morphograph.report.lettering import widest_inches

TYPE_SIZE = 9
matplotlib.rcParams.update(
    {
        "font.size": TYPE_SIZE,
        "axes.titlesize": TYPE_SIZE,
        "axes.titley": 1.0,  # or each draw searches for a free place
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
# In inches: a figure's blank edge, the gap between axes and their labels, a line of text, an axis with its title, and
# a heat map's cell that needs smaller type.
EDGE, GAP, LINE, AXIS, SMALL_CELL = 0.08, 0.06, 0.17, 0.48, 0.25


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


def framed(width: float, height: float, left: float, bottom: float, right: float = EDGE) -> tuple[Figure, Any]:
    """One axes of this size within these margins, all in inches. With many labels that is far quicker than `panels`."""
    whole = np.array([left + width + right, bottom + height + EDGE])
    figure = Figure(tuple(whole))
    return figure, figure.add_axes((*[left, bottom] / whole, *[width, height] / whole))


def name_rows(axes: Any, at: Iterable[float], names: Iterable[str], **style: Any) -> None:
    """Left of the axes. Plain text costs a fifth of a tick."""
    beside = offset_copy(axes.get_yaxis_transform(), axes.figure, x=-GAP)
    axes.set_yticks([])
    for y, name in zip(at, names, strict=True):
        axes.text(0, y, name, transform=beside, ha="right", va="center_baseline", **style)


def _name_columns(axes: Any, names: Iterable[str], size: float) -> None:
    below = offset_copy(axes.get_xaxis_transform(), axes.figure, y=-GAP)
    axes.set_xticks([])
    for x, name in enumerate(names):
        axes.text(x, 0, name, transform=below, ha="right", va="top", rotation=45, rotation_mode="anchor", size=size)


def heat_map(
    values: Array,
    rows: Sequence[str],
    columns: Sequence[str],
    scale: str,
    limits: tuple[float, float],
    notes: Any = None,
) -> Figure:
    """Diverging if the limits straddle zero. `notes` are written into the cells where there is room."""
    rows, columns = [short(name, 44) for name in rows], [short(name, 44) for name in columns]
    cell = float(np.clip(5.8 / max(len(rows), len(columns)), 0.16, 0.75))
    size = TYPE_SIZE if cell > SMALL_CELL else TYPE_SIZE - 1
    # A slanted label reaches as far to the left as down.
    slanted = [widest_inches([name], size) * math.sqrt(0.5) + LINE for name in columns]
    overhang = max(reach - cell * (index + 0.5) for index, reach in enumerate(slanted))
    left = max(widest_inches(rows, size) + GAP, overhang) + LINE + EDGE
    width, height, bottom = cell * len(columns), cell * len(rows), max(slanted) + LINE + EDGE
    # The colour bar of a few rows hangs down beside the columns' labels.
    bar = float(np.clip(height, widest_inches([scale], TYPE_SIZE), 3))
    figure, axes = framed(width, height, left, max(bottom, bar - height + EDGE), right=1)
    colours = "RdBu_r" if limits[0] < 0 else "Blues"
    image = axes.imshow(values, cmap=colours, vmin=limits[0], vmax=limits[1], interpolation="none", aspect="auto")
    axes.set_facecolor("#d9dee3")
    name_rows(axes, range(len(rows)), rows, size=size)
    _name_columns(axes, columns, size)
    beside = axes.inset_axes((1 + 0.15 / width, 1 - bar / height, 0.13 / width, bar / height))
    figure.colorbar(image, beside, label=scale, ticks=MaxNLocator(4, steps=[1, 2, 5, 10]))
    for (row, column), note in np.ndenumerate(notes) if notes is not None else ():
        if note and widest_inches([note], 8) < cell:
            colour = "white" if abs(values[row, column]) > 0.6 * limits[1] else "black"
            axes.text(column, row, note, ha="center", va="center", size=8, color=colour)
    return figure


def name_axes(figure: Figure, across: str, up: str) -> None:
    """At the edges of a heat map, which leaves a line free there."""
    middle_x, middle_y = figure.axes[0].get_position().get_points().mean(axis=0)
    edge_x, edge_y = EDGE / figure.get_size_inches()
    figure.text(middle_x, edge_y, across, ha="center", va="bottom")
    figure.text(edge_x, middle_y, up, ha="left", va="center", rotation=90)
