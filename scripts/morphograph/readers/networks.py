"""What the readers of networks share: parsing a file once, and making segments of its lines."""

import bz2
import gzip
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import numpy as np

from morphograph.arrays import Array
from morphograph.errors import StrPath, check_limit, reading
from morphograph.graph.normal import Segments
from morphograph.readers.geography import Network

MAX_VERTICES = 20_000_000
MAX_GIGABYTES = 5
# The endings of compressed files, and what opens them.
PACKED: dict[str, Callable[..., BufferedIOBase]] = {".gz": gzip.open, ".bz2": bz2.open}


def read_once(parse: Callable[..., Network], path: StrPath, *options: Any) -> Network:
    """`parse(path, *options)`. Many tiles come from one extract, so the last file stays parsed until it changes."""
    file = Path(path).absolute()
    status = file.stat()
    check_limit(status.st_size / 1e9, MAX_GIGABYTES, "GB", "Cut out the area that you need.")
    version = (status.st_size, status.st_ctime_ns)
    return _cached(parse, file, version, options)


@lru_cache(maxsize=1)
def _cached(parse: Callable[..., Network], path: Path, _version: tuple[int, int], options: tuple[Any, ...]) -> Network:
    return parse(path, *options)


@contextmanager
def unpacked(path: Path) -> Iterator[BufferedIOBase]:
    """The file's content as a stream, unpacked if its name ends in `.gz` or `.bz2`."""
    with reading(path, "network file", zlib.error), PACKED.get(path.suffix.lower(), open)(path, "rb") as file:
        yield file


def line_segments(points: Array, line: Array, vertex_ids: Array) -> tuple[Segments, Array]:
    """Link the successive `points` of each `line`. Lines meet where they share a vertex id, and only there.

    Each point's vertex is returned too.
    """
    check_limit(len(points), MAX_VERTICES, "points", "Cut out the area that you need.")
    _, first_point, vertex = np.unique(vertex_ids, return_index=True, return_inverse=True)
    same_line = line[:-1] == line[1:]
    links = np.column_stack([vertex[:-1], vertex[1:]])[same_line]
    return Segments(points[first_point], distinct_links(links, len(first_point))), vertex


def distinct_links(links: Array, n_vertices: int) -> Array:
    """A piece that is drawn twice, in either direction, counts once, and one from a vertex to itself not at all."""
    lower, higher = np.minimum(*links.T), np.maximum(*links.T)
    # One number for each link, since these sort far faster than rows.
    codes = np.sort((lower * n_vertices + higher)[lower != higher])
    is_new = np.diff(codes, prepend=-1) > 0  # `np.unique` hashes, which takes ten times as long
    return np.column_stack(np.divmod(codes[is_new], n_vertices))
