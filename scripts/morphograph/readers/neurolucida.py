"""Neurolucida's ASCII format.

MorphIO parses each tree and each outline of a soma on its own. Given the whole file, it would refuse a soma that is
outlined in several sections, and pass over trees that have no type.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from morphograph.config.neurites import SOMA, UNDEFINED
from morphograph.errors import InputError, check_limit
from morphograph.readers.sections import parse_asc
from morphograph.readers.trace import Trace, check_size, joined

# MorphIO recurses at each fork.
MAX_DEPTH = 2000

_START = re.compile(rb"(\xef\xbb\xbf)?(\s|;[^\r\n]*+)*+\(\s*[(\"A-Za-z]")
_POINT = re.compile(r"\(\s*-?[\d.]+(e[-+]?\d+)?[\s,]+-?[\d.]", re.IGNORECASE)
_STRING_OR_COMMENT = re.compile(r'"[^"\n]*"|;.*')
# A colour in numbers would pass for a point.
_RGB = re.compile(r"RGB[ \t]*\([\d \t,]*\)")
_SOMA_NAME = re.compile(r'"\s*(cell\s*body|soma)[\s\d_]*"', re.IGNORECASE)
_SOMA_TAG = re.compile(r'\(\s*CellBody\s*\)|^\(\s*"CellBody"', re.IGNORECASE)
_TREE_TAG = re.compile(r"\(\s*(Axon|Dendrite|Apical)\s*\)", re.IGNORECASE)
# Contours start with their name, and markers and settings with a word.
_UNNAMED = re.compile(r"\(\s*\(")


def is_neurolucida(content: bytes) -> bool:
    """Whether the content, after any comments, opens a list, and is not just a title in brackets."""
    return bool(_START.match(content)) and bool(_POINT.search(content.decode("latin-1")))


def parse(content: bytes) -> Trace:
    """The trees and the soma's outlines, unlinked. Spines, markers and other contours are left out."""
    text = "\n".join(line.decode("ascii", errors="ignore") for line in content.splitlines())
    check_size(text.count("("))
    text = _RGB.sub("Red", _STRING_OR_COMMENT.sub(_plain, text))
    parts = [part for line, block in _blocks(text) if (part := _part(block, line))]
    if not any((part.types != SOMA).any() for part in parts):
        raise InputError("is a Neurolucida file with no tree, only contours or markers. Export the whole tracing.")
    return joined(parts)


def _plain(match: re.Match[str]) -> str:
    """Comments and names may hold brackets, and only the soma's name matters."""
    if match[0].startswith(";"):
        return ""
    return '"CellBody"' if _SOMA_NAME.fullmatch(match[0]) else '"name"'


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """Each outermost list, and the line on which it starts."""
    characters = np.frombuffer(text.encode(), np.uint8)
    brackets = np.flatnonzero((characters == ord("(")) | (characters == ord(")")))
    opens = characters[brackets] == ord("(")
    depths = np.cumsum(np.where(opens, 1, -1))
    if not len(depths) or depths[-1] != 0 or depths.min() < 0:
        raise InputError("has brackets that do not pair up, so it may be cut short. Export or copy it again.")
    check_limit(depths.max(), MAX_DEPTH, "nested forks", "Export it as SWC.")
    starts, stops = brackets[opens & (depths == 1)], brackets[depths == 0] + 1
    lines = np.searchsorted(np.flatnonzero(characters == ord("\n")), starts) + 1
    for line, start, stop in zip(lines.tolist(), starts, stops, strict=True):
        yield line, text[start:stop]


def _part(block: str, line: int) -> Trace | None:
    first_point = _POINT.search(block)
    if not first_point:
        return None
    header = block[: first_point.start()]
    if _TREE_TAG.search(header) or _SOMA_TAG.search(header):
        return parse_asc(block, line)
    if _UNNAMED.match(block) and "Closed" not in header:
        tree = parse_asc(f"{header}(Dendrite){block[len(header) :]}", line)
        return replace(tree, types=np.full_like(tree.types, UNDEFINED))
    return None
