"""How much room text takes, by its characters' widths. That is near enough: the reader's browser sets it anew."""

import textwrap
from collections.abc import Iterable
from functools import cache

from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags

POINTS_PER_INCH = 72
# Of a line, and of its part below the baseline, as shares of the type's size.
HEIGHT, DESCENT = 0.97, 0.21
_FIXED_POINT = 2**16


def text_points(text: str, size: float, weight: str | int = "normal") -> float:
    """The width of one line."""
    return size * sum(_advance(character, weight) for character in text)


def widest_inches(texts: Iterable[str], size: float, weight: str = "normal") -> float:
    """The width of a column of labels."""
    return max(text_points(text, size, weight) for text in texts) / POINTS_PER_INCH


def wrapped(text: str, inches: float, size: float) -> str:
    """In lines that are no wider than this."""
    for characters in range(len(text), 1, -1):
        if widest_inches(lines := textwrap.wrap(text, characters), size) <= inches:
            return "\n".join(lines)
    return text


@cache
def _advance(character: str, weight: str | int) -> float:
    """As a share of the type's size. A character that the font lacks, such as a Chinese one, is taken as square."""
    font = get_font(findfont(FontProperties(weight=weight)))
    if not (glyph := font.get_char_index(ord(character))):
        return 1.0
    font.set_size(1, POINTS_PER_INCH)
    return font.load_glyph(glyph, LoadFlags.NO_HINTING).linearHoriAdvance / _FIXED_POINT
