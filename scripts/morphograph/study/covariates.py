"""Covariate cells to design columns. Plain Python, so that the Snakefile can check them before any job starts."""

import math
import re

from morphograph.errors import InputError, listing
from morphograph.io.sheets import MISSING, number

Columns = dict[str, list[float]]


def encode(name: str, cells: dict[str, str]) -> Columns:
    """One column for numbers, or one for each category but the first. `cells` maps samples to their text."""
    if missing := [sample for sample, cell in cells.items() if cell.lower() in MISSING]:
        raise InputError(f"covariate '{name}' is missing for {listing(missing)}. Fill it in, or leave those rows out.")
    values = {sample: number(cell) for sample, cell in cells.items()}
    numbers = [value for value in values.values() if value is not None]
    if len(numbers) == len(cells):
        grouped = [cell for cell in cells.values() if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell)]
        if grouped and all(cell in grouped or "," not in cell for cell in cells.values()) and len(grouped) < len(cells):
            raise InputError(f"covariate '{name}' holds {grouped[0]}: thousands or decimals? Write it without a comma.")
        if all(any(mark in cell for cell in cells.values()) for mark in ",."):
            raise InputError(
                f"covariate '{name}' has both commas and points. Use one decimal mark, and none for thousands."
            )
        return {name: numbers}
    if numbers:
        sample = next(sample for sample, value in values.items() if value is None)
        raise InputError(
            f"covariate '{name}' mixes numbers with text ('{cells[sample]}' for {sample}). Use one or the other."
        )
    levels = [cell.casefold() for cell in cells.values()]
    return {f"{name}={level}": [float(level == own) for own in levels] for level in sorted(set(levels))[1:]} or {
        name: [0.0] * len(cells)
    }


def check_design(in_patients: list[float], columns: Columns) -> None:
    """Refuse a design in which the group's effect cannot be told from the covariates'."""
    n = len(in_patients)
    if n - len(columns) - 2 < 3:
        raise InputError(f"{len(columns)} covariate columns are too many for {n} subjects. Use fewer covariates.")
    basis = [[1 / math.sqrt(n)] * n]
    for name, column in columns.items():
        rest, share = _residual(column, basis)
        if share < 1e-10:
            raise InputError(f"covariate '{name}' is constant, or follows from the ones before it. Remove it.")
        basis.append(rest)
        if _residual(in_patients, basis)[1] < 0.005:
            raise InputError(
                f"covariate '{name}' is confounded with the group: it determines it. Remove it, or match the groups."
            )
    basis.append(_residual(in_patients, basis)[0])
    if max(sum(vector[k] ** 2 for vector in basis) for k in range(n)) > 1 - 1e-8:
        raise InputError(
            "a category of a covariate has a single subject, whose error cannot be estimated. Merge it with another."
        )


def _residual(column: list[float], basis: list[list[float]]) -> tuple[list[float], float]:
    """The unit vector that is left after removing an orthonormal basis, and the share of variance that it had."""
    mean = sum(column) / len(column)
    rest = [value - mean for value in column]
    total = sum(value**2 for value in rest)
    for vector in basis:
        along = sum(a * b for a, b in zip(rest, vector, strict=True))
        rest = [a - along * b for a, b in zip(rest, vector, strict=True)]
    left = sum(value**2 for value in rest)
    return [value / math.sqrt(left or 1) for value in rest], left / total if total > 1e-24 * mean**2 else 0.0
