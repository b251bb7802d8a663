"""The measurements of many batches as one table."""

from collections.abc import Sequence

import pandas as pd

from morphograph.errors import StrPath
from morphograph.io.archives import load_records
from morphograph.io.tables import stack


def feature_table(batches: Sequence[StrPath], level: str, design: pd.DataFrame) -> pd.DataFrame:
    """A row for each sample of the design. Samples may allow different features; batches do not affect the order."""
    parts, layouts, kept = [], set(), set(design["sample"])
    for path in batches:
        measured = {name: row for name, row in load_records(path).get(level, {}).items() if name in kept}
        layouts |= {tuple(row) for row in measured.values()}
        parts.append(pd.DataFrame([{"sample": name, **row} for name, row in measured.items()]))
    columns = dict.fromkeys(
        name for layout in sorted(layouts, key=lambda names: (-len(names), names)) for name in layout
    )
    return design[["sample", "group"]].merge(stack(parts)[["sample", *columns]], on="sample")
