"""A result that is one table first of all, and brings a few more."""

from collections.abc import Iterable
from typing import Any, Self

import pandas as pd


class MainTable(pd.DataFrame):  # type: ignore[misc]
    """A DataFrame with further results as attributes, which a subclass lists in `_metadata`.

    Whatever is made from it, such as a selection of its rows, is a plain DataFrame.
    """

    @classmethod
    def of(cls, main: pd.DataFrame, **further: Any) -> Self:
        """The table `main`, with these attributes."""
        table = cls(main)
        for name in cls._metadata:
            setattr(table, name, further[name])
        return table

    def __repr__(self) -> str:
        return f"{super().__repr__()}\n\n{self._footer()}"

    def _repr_html_(self) -> str | None:
        html = super()._repr_html_()
        return html and f"{html}<p>{self._footer()}</p>"

    def _footer(self) -> str:
        return "Also: " + ", ".join(f".{name}" for name in self._metadata)

    def __dir__(self) -> Iterable[str]:
        return sorted({*super().__dir__(), *self._metadata})
