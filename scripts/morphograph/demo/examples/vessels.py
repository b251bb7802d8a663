"""Vessel masks of both eyes of each patient, from two cameras, in a study where age goes with the diagnosis."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from morphograph.demo.growth import Habit
from morphograph.demo.vessels import vessel_lines
from morphograph.io.files import write_text
from morphograph.io.sheets import write_sheet

PATIENTS_A_GROUP = 15
MEAN_AGE, SD_OF_AGE = {"healthy": 52, "diabetic": 66}, 7
# How far a vessel turns in a step, in radians.
WANDER = {"healthy": 0.06, "diabetic": 0.09}
PIXEL_UM = (10, 12.5)
FIELD_UM, STEP_UM = 7000, 45
TRUNK_WIDTH_UM, NARROWING_AT_A_FORK = 110, 0.82
USUAL_AGE, NARROWING_A_YEAR = 60, 0.01
SD_OF_WANDER, SD_OF_WIDTH = 0.12, 0.03
# Lines are drawn finer than the camera's pixels, since their widths are whole numbers.
OVERSAMPLING = 4
PLANTED = "vessels wind more in diabetes. They narrow with age alone, and the diabetic patients are older."


def write_study(folder: Path, rng: np.random.Generator) -> None:
    """The masks, and eyes.tsv with each one's patient, diagnosis, age and pixel size."""
    (folder / "masks").mkdir()
    eyes = []
    for number, diagnosis in enumerate(list(WANDER) * PATIENTS_A_GROUP):
        patient, age = f"P{number + 1:02}", round(rng.normal(MEAN_AGE[diagnosis], SD_OF_AGE))
        pixel = PIXEL_UM[number // len(WANDER) % len(PIXEL_UM)]
        habit = Habit(depth=3, steps=16, wander=WANDER[diagnosis] * rng.normal(1, SD_OF_WANDER), fork=0.5)
        width = TRUNK_WIDTH_UM * (1 - NARROWING_A_YEAR * (age - USUAL_AGE)) * rng.normal(1, SD_OF_WIDTH)
        for eye in (f"{patient}_left", f"{patient}_right"):
            _mask(habit, width, pixel, rng).save(folder / "masks" / f"{eye}.png")
            eyes.append({"sample": eye, "patient": patient, "diagnosis": diagnosis, "age": age, "voxel_size": pixel})
    write_text(folder / "eyes.tsv", write_sheet(eyes))


def _mask(habit: Habit, trunk_width: float, pixel: float, rng: np.random.Generator) -> Image.Image:
    fine_pixel = pixel / OVERSAMPLING
    side = round(FIELD_UM / fine_pixel)
    image = Image.new("L", (side, side))
    draw = ImageDraw.Draw(image)
    for line, generation in vessel_lines(habit, rng):
        width = round(trunk_width * NARROWING_AT_A_FORK**generation / fine_pixel)
        points = line * STEP_UM / fine_pixel + side / 2
        draw.line(points.ravel().tolist(), 255, width=width, joint="curve")
        draw.circle(points[-1].tolist(), width / 2, 255)
    return image.reduce(OVERSAMPLING).convert("1", dither=Image.Dither.NONE)
