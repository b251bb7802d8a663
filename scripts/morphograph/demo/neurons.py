"""Synthetic neurons: `stellate` cells branch evenly, `tortuous` ones wander more, `polar` ones point one way."""

from pathlib import Path

import numpy as np

from morphograph.demo.growth import Habit, grow

ENDING = ".swc"
GROUPS = {"stellate": Habit(3, 14, 0.1, 0.6), "tortuous": Habit(3, 14, 0.17, 0.6), "polar": Habit(3, 14, 0.1, 0.45)}


def write_sample(path: Path, group: str, rng: np.random.Generator) -> None:
    """A neuron of the group."""
    path.write_text(
        neuron_text(GROUPS[group], rng, stems=int(rng.integers(3, 6)), polarity=1.8 if group == "polar" else 0)
    )


def neuron_text(
    habit: Habit, rng: np.random.Generator, stems: int, step: float = 3, radius: float = 1.5, polarity: float = 0
) -> str:
    """The SWC of a soma with branching dendrites, whose points are `step` apart.

    `radius` is that of the stems, and `polarity` turns them towards y.
    """
    rows = ["# synthetic neuron", "1 1 0 0 0 5 -1"]
    for _ in range(stems):
        heading = rng.normal(size=3) + np.array([0, polarity, 0])
        last = {-1: 1}
        for index, (points, parent, generation) in enumerate(grow(np.zeros(3), heading, habit, rng)):
            previous = last[parent]
            for x, y, z in (step * points).tolist():
                rows.append(f"{len(rows)} 3 {x:.3f} {y:.3f} {z:.3f} {radius * 0.75**generation:.3f} {previous}")
                previous = len(rows) - 1
            last[index] = previous
    return "\n".join(rows) + "\n"
