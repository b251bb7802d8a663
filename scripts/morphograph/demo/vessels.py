"""Synthetic vessel masks: `diseased` trees are more tortuous and have lost their finest branches."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from morphograph.arrays import Array
from morphograph.demo.growth import Habit, grow

ENDING = ".png"
GROUPS = {"healthy": Habit(4, 15, 0.05, 0.5), "diseased": Habit(3, 18, 0.1, 0.5)}
SIZE, STEP = 512, 3


def write_sample(path: Path, group: str, rng: np.random.Generator) -> None:
    """Four trees from the image's centre, thinner with each generation."""
    image = Image.new("1", (SIZE, SIZE))
    draw = ImageDraw.Draw(image)
    for line, generation in vessel_lines(GROUPS[group], rng):
        draw.line((line * STEP + SIZE / 2).ravel().tolist(), 1, width=max(7 - generation, 3), joint="curve")
    image.save(path)


def vessel_lines(habit: Habit, rng: np.random.Generator) -> Iterator[tuple[Array, int]]:
    """The points and the generation of each branch of four trees that start at the origin."""
    for angle in rng.uniform(0, 2 * np.pi) + np.arange(4) * np.pi / 2:
        tips = {-1: np.zeros(2)}
        heading = np.array([np.cos(angle), np.sin(angle)])
        for index, (points, parent, generation) in enumerate(grow(np.zeros(2), heading, habit, rng)):
            yield np.vstack([tips[parent], points]), generation
            tips[index] = points[-1]
