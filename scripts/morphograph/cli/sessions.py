"""The order of BIDS sessions in time: by their dates, or else by what their names say."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import combinations

from morphograph.io.sheets import Row

_YEAR = timedelta(days=365.25)
# Words that place a session before (negative) or after those that are merely numbered.
_STAGES = {
    r"screen(ing)?": -2,
    r"baseline|base|bl|before|initial|first|start|test|pre[a-z]*": -1,
    r"post[a-z]*|after|retest": 1,
    r"final|last|end": 2,
}
_DAYS_IN = {
    r"h|hrs?|hours?": 1 / 24,
    r"d|days?": 1,
    r"w|wks?|weeks?": 7,
    r"m|mos?|months?": 30.44,
    r"y|yrs?|years?": 365.25,
}


def add_visits(rows: list[Row]) -> None:
    """Number each subject's sessions, by their dates if all have one, and give the years since the first."""
    for own in _by_subject(rows):
        dates = {row["session"]: date for row in own if (date := _date(row))}
        order = sorted({row["session"] for row in own}, key=_place_by_name)
        is_dated = len(dates) == len(order)
        if is_dated:
            order.sort(key=dates.__getitem__)
        for row in own:
            row["visit"] = str(order.index(row["session"]) + 1)
            if is_dated:
                row["years"] = f"{(dates[row['session']] - dates[order[0]]) / _YEAR:.4f}"


def in_order_of_time(rows: list[Row]) -> list[str]:
    """The sessions of rows that have visits. Of each two, the dates of subjects with both decide, or else the names."""
    came_before: Counter[tuple[str, str]] = Counter()
    for own in _by_subject([row for row in rows if "years" in row]):
        in_order = dict.fromkeys(row["session"] for row in sorted(own, key=lambda row: int(row["visit"])))
        came_before.update(combinations(in_order, 2))
    by_name = sorted({row["session"] for row in rows}, key=_place_by_name)
    times_later = Counter(a if came_before[b, a] > came_before[a, b] else b for a, b in combinations(by_name, 2))
    return sorted(by_name, key=times_later.__getitem__)


def _by_subject(rows: list[Row]) -> list[list[Row]]:
    own_rows = defaultdict(list)
    for row in rows:
        own_rows[row["subject"]].append(row)
    return list(own_rows.values())


def _date(row: Row) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(row.get("acq_time", "")).replace(tzinfo=None)
    return None


def _place_by_name(session: str) -> tuple[int, float, list[int | str]]:
    """A baseline comes first, 6mo before 1yr, and ses-2 before ses-10."""
    name = session.lower().removeprefix("ses-")
    parts = [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
    stages = (stage for word, stage in _STAGES.items() for part in parts if re.fullmatch(word, str(part)))
    return next(stages, 0), _days(name), parts


def _days(name: str) -> float:
    """The time that a name such as 6mo, followup2y or week12 gives; 0 if it gives none."""
    for unit, days in _DAYS_IN.items():
        if found := re.fullmatch(rf"[a-z]*(\d+)(?:{unit})|(?:{unit})(\d+)", name):
            return days * int(found[1] or found[2])
    return 0
