"""Synthetic vessel masks: `diseased` trees are more tortuous and have lost their finest branches."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from morphograph.demo.growth import Habit, grow

ENDING = ".png"
GROUPS = {"healthy": Habit(4, 15, 0.05, 0.5), "diseased": Habit(3, 18, 0.1, 0.5)}
SIZE, STEP = 512, 3


def write_sample(path: Path, group: str, rng: np.random.Generator) -> None:
    """Four trees from the image's centre, thinner with each generation."""
    image = Image.new("1", (SIZE, SIZE))
    draw = ImageDraw.Draw(image)
    for angle in rng.uniform(0, 2 * np.pi) + np.arange(4) * np.pi / 2:
        tips = {-1: np.zeros(2)}
        heading = np.array([np.cos(angle), np.sin(angle)])
        for index, (points, parent, generation) in enumerate(grow(np.zeros(2), heading, GROUPS[group], rng)):
            line = np.vstack([tips[parent], points]) * STEP + SIZE / 2
            draw.line(line.ravel().tolist(), 1, width=max(7 - generation, 3), joint="curve")
            tips[index] = points[-1]
    image.save(path)
