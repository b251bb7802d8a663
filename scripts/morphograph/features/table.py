"""The measurements of many batches as one table."""

from collections.abc import Sequence

import pandas as pd

from morphograph.errors import StrPath
from morphograph.io.archives import load_records


def gather_features(batches: Sequence[StrPath], level: str, samples: Sequence[str]) -> pd.DataFrame:
    """A row for each of the samples, in their order.

    Samples may allow different features. The columns follow the fullest row, so that batches do not affect their order.
    """
    parts, layouts, kept = [], set(), set(samples)
    for path in batches:
        measured = {name: row for name, row in load_records(path).get(level, {}).items() if name in kept}
        layouts |= {tuple(row) for row in measured.values()}
        if measured:
            parts.append(pd.DataFrame(list(measured.values()), index=list(measured)))
    fullest_first = sorted(layouts, key=lambda names: (-len(names), names))
    columns = list(dict.fromkeys(name for layout in fullest_first for name in layout))
    return pd.concat(parts).loc[list(samples), columns]
