"""Arrays and text in the compact form that the page's scripts unpack."""

import base64
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from morphograph.errors import StrPath

# Floats keep 15 of their 23 bits, which is four digits and more. The last byte is then 0, and packs to nothing.
_KEPT_BITS, _HALF = np.uint32(0xFFFFFF00), np.uint32(0x80)


def data_address(path: StrPath, media_type: str) -> str:
    """A file as an address that holds it, so that the page needs no other file."""
    return f"data:{media_type};base64,{base64.b64encode(Path(path).read_bytes()).decode()}"


def packed_bytes(content: bytes, level: int = 6) -> str:
    """Deflated, in base 64."""
    return base64.b64encode(zlib.compress(content, level)).decode()


def packed(values: Any, dtype: str = "float32") -> dict[str, str]:
    """In C order. All first bytes come first, then all second bytes, since like bytes pack well together."""
    flat = np.ascontiguousarray(values, np.dtype(dtype).newbyteorder("<")).ravel()
    if dtype == "float32":
        flat = (flat.view("<u4") + _HALF) & _KEPT_BITS
    planes = flat.view(np.uint8).reshape(len(flat), flat.itemsize).T
    return {"type": dtype, "bytes": packed_bytes(planes.tobytes(), 4)}
