"""Neurons of wild-type and knockout mice, in a folder for each genotype and mouse, with two faulty files."""

from pathlib import Path

import numpy as np

from morphograph.demo.growth import Habit
from morphograph.demo.neurons import neuron_text
from morphograph.io.files import write_text
from morphograph.io.sheets import write_sheet

MICE_A_GROUP, CELLS_A_MOUSE, STEMS = 8, 6, 5
STEPS_A_BRANCH, STEP_UM, STEM_RADII_UM = 20, 2.0, (0.9, 1.8)
SD_BETWEEN_MICE, SHORTENING = 0.05, 0.2
PLANTED = f"dendrites are {SHORTENING:.0%} shorter in knockout mice, and branch as often."
FAILED_EXPORT, TRACED_IN_PIXELS, PIXEL_UM = "m03_cell2", "m12_cell5", 0.4


def write_study(folder: Path, rng: np.random.Generator) -> None:
    """The traces, and mice.tsv with each mouse's sex."""
    mice = []
    for number, genotype in enumerate(["wildtype"] * MICE_A_GROUP + ["knockout"] * MICE_A_GROUP, 1):
        mouse = f"m{number:02}"
        mice.append({"mouse": mouse, "sex": "FM"[number % 2]})
        scale = rng.normal(1, SD_BETWEEN_MICE) * (1 - SHORTENING if genotype == "knockout" else 1)
        habit = Habit(depth=3, steps=scale * STEPS_A_BRANCH, wander=0.1, fork=0.6)
        for cell in (f"{mouse}_cell{k + 1}" for k in range(CELLS_A_MOUSE)):
            unit = PIXEL_UM if cell == TRACED_IN_PIXELS else 1
            text = neuron_text(habit, rng, STEMS, STEP_UM / unit, rng.uniform(*STEM_RADII_UM) / unit)
            write_text(folder / genotype / mouse / f"{cell}.swc", "" if cell == FAILED_EXPORT else text)
    write_text(folder / "mice.tsv", write_sheet(mice))
