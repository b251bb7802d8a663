"""Whether labels belong to their table and to the cohort's anatomy.

What is surely wrong is refused. What is only doubtful becomes a sentence for the report.
"""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from morphograph.arrays import Array
from morphograph.brain.label_alignment import Outlines, Placement
from morphograph.brain.label_sides import side_doubts
from morphograph.brain.volumes import Grid, Volume
from morphograph.errors import InputError, listing
from morphograph.study.label_table import Label

# A table of which a smaller share is in use is doubtful, unless it is as long as the lookup tables of many atlases.
MIN_USED, LOOKUP_TABLE_ROWS = 0.5, 500
# The labels' fit as a share of the best: below these, a better place is a doubt, or is sure if it is far enough away.
DOUBTFUL_FIT, WRONG_FIT = 0.6, 0.25
# Far enough, in cells of the search. The warps show the anatomy less sharply than the template does.
FAR_ON_TEMPLATE, FAR_ON_DEFORMATION = 2, 3
_MIRRORS = ("left to right", "front to back", "top to bottom")
_REMEDY = "Give labels in the space of the registration's template, and check the orientation in their header."


def check_labels(
    labels: Volume,
    names: Mapping[int, Label],
    cohort: Grid,
    template: Volume | None = None,
    log_maps: Iterable[Volume] = (),
) -> list[str]:
    """Sentences on what is doubtful about labels. Raises InputError, without a path, for what is surely wrong.

    `labels` are whole numbers on their own grid, with all compartments, and each is in `names`. `cohort` is the
    warps' grid, and `log_maps` are the log-Jacobians of a few subjects.
    """
    present = np.unique(labels.values[labels.values != 0])
    if not len(present):
        raise InputError("holds only zeros. Give a label volume.")
    doubts = [*_unused_entries(present, names), *side_doubts(labels, names, cohort)]
    outlines = Outlines(_compartments(labels, present, names), cohort)
    if template is not None:
        doubts += _template_doubts(outlines.on_template(template))
    if placement := outlines.on_deformation(log_maps):
        doubts += _placement_doubts(placement, "the anatomy that the warps show", FAR_ON_DEFORMATION)
    return doubts


def _unused_entries(present: Array, names: Mapping[int, Label]) -> Iterator[str]:
    unused = [names[index].name for index in sorted(set(names) - set(present.tolist()))]
    if len(present) < MIN_USED * len(names) and len(names) < LOOKUP_TABLE_ROWS:
        yield (
            f"{len(unused):,} of the {len(names):,} regions of `label_table` have no voxel ({listing(unused, 3)}). "
            "Check that the table belongs to these labels."
        )


def _compartments(labels: Volume, present: Array, names: Mapping[int, Label]) -> Volume:
    """Each voxel's compartment, numbered from 1."""
    number_of_present = np.unique([names[index].compartment for index in present.tolist()], return_inverse=True)[1] + 1
    numbers, inside = np.zeros(labels.grid.shape, np.int32), labels.values != 0
    numbers[inside] = number_of_present[np.searchsorted(present, labels.values[inside])]
    return Volume(numbers, labels.grid)


def _template_doubts(placement: Placement | None) -> Iterator[str]:
    if placement:
        yield from _placement_doubts(placement, "the `template` image", FAR_ON_TEMPLATE)
    else:
        yield (
            "The outlines of the labels were not found in the `template` image. That is usual for a few small "
            "regions; otherwise check that both are in one space."
        )


def _placement_doubts(placement: Placement, anatomy: str, far: float) -> Iterator[str]:
    if placement.mirrored_axis is None and placement.own_fit >= DOUBTFUL_FIT:
        return
    if placement.mirrored_axis is None:
        x, y, z = placement.shift
        change = f"moved by about {np.linalg.norm(placement.shift):.2g} mm (x {x:+.2g}, y {y:+.2g}, z {z:+.2g})"
    else:
        change = f"mirrored {_MIRRORS[placement.mirrored_axis]}"
    if placement.own_fit < WRONG_FIT and (placement.mirrored_axis is not None or placement.cells >= far):
        raise InputError(f"does not lie on {anatomy}, and would if it were {change}. {_REMEDY}")
    yield f"The labels would fit {anatomy} better if they were {change}. Check that both are in one space."
