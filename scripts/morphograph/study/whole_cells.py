"""What counts as a whole cell, where not all cells of a cohort were traced in the same parts.

The decision sees no labels, so it holds for any grouping of the cells.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from morphograph.errors import StrPath, counted, listing
from morphograph.io.files import write_text

# From this share of cells with no traced axon, all cells are compared without theirs.
MATERIAL_SHARE = 0.05
# An axon is a stub if its share of its cell is below this fraction of the greatest such share in the cohort.
STUB = 0.1
_REMEDY = "Set `neurites` to choose the parts yourself."


class WholeCells(NamedTuple):
    """Whether whole-cell measures are taken `without_axon`, and the samples that are `left_out` of them.

    `sentence` tells the user, and is empty where all cells are alike.
    """

    without_axon: bool = False
    left_out: tuple[str, ...] = ()
    sentence: str = ""


def choose_whole_cells(axon_shares: Mapping[str, float | None]) -> WholeCells:
    """`axon_shares` has the axon's share of each sample's length, or None if its neurites have no types."""
    typed = {name: share for name, share in sorted(axon_shares.items()) if share is not None}
    only_axon = [name for name, share in typed.items() if share == 1]
    no_axon = [name for name, share in typed.items() if share == 0]
    both = {name: share for name, share in typed.items() if 0 < share < 1}
    if not both:
        return _unlike(only_axon, no_axon) if only_axon and no_axon else WholeCells()

    shortest_traced = STUB * max(both.values())
    n_traced, n_cells = sum(share >= shortest_traced for share in both.values()), len(both) + len(no_axon)
    if len(only_axon) > n_cells:
        choice = _leaving_out([*both, *no_axon], f"{len(only_axon):,} of {len(typed):,} cells are only an axon")
    elif n_cells - n_traced >= MATERIAL_SHARE * n_cells:
        choice = _without_axon(n_traced, n_cells, only_axon)
    elif no_axon or only_axon:
        reason = f"{len(both):,} of {len(typed):,} cells have both an axon and dendrites"
        choice = _leaving_out([*no_axon, *only_axon], reason)
    else:
        choice = WholeCells()
    return _with_untyped(choice, [name for name in sorted(axon_shares) if name not in typed])


def _unlike(only_axon: list[str], no_axon: list[str]) -> WholeCells:
    """The two kinds have no part in common. They are what the study compares, or two exporters' default codes."""
    return WholeCells(
        sentence=f"The cohort has {counted(len(only_axon), 'sample')} typed wholly as axon and {len(no_axon):,} with "
        "no axon. Whole-cell features compare the one kind with the other."
    )


def _leaving_out(samples: list[str], reason: str) -> WholeCells:
    left_out = tuple(sorted(samples))
    sentence = f"{reason}, so whole-cell features are left empty for the rest: {listing(left_out, 3)}. {_REMEDY}"
    return WholeCells(left_out=left_out, sentence=sentence)


def _without_axon(n_traced: int, n_cells: int, only_axon: list[str]) -> WholeCells:
    sentence = (
        f"An axon was traced in only {n_traced:,} of {n_cells:,} cells, so every cell's whole-cell features are taken "
        "without it. The axon's own features remain."
    )
    if only_axon:
        sentence += f" Cells that are only an axon have no others: {listing(only_axon, 3)}."
    return WholeCells(without_axon=True, left_out=tuple(only_axon), sentence=f"{sentence} {_REMEDY}")


def _with_untyped(choice: WholeCells, untyped: list[str]) -> WholeCells:
    if not untyped:
        return choice
    doubt = f"Cells with no neurite types may or may not have an axon, and are taken whole: {listing(untyped, 3)}."
    return choice._replace(sentence=f"{choice.sentence} {doubt}".strip())


def save_whole_cells(choice: WholeCells, path: StrPath) -> None:
    """Store the decision as JSON."""
    write_text(path, json.dumps(choice._asdict(), indent=2) + "\n")


def load_whole_cells(path: StrPath | None) -> WholeCells:
    """What `save_whole_cells` stored. A dataset with no such file takes its graphs as they are."""
    if path is None:
        return WholeCells()
    stored = json.loads(Path(path).read_bytes())
    return WholeCells(stored["without_axon"], tuple(stored["left_out"]), stored["sentence"])
