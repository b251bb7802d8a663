"""The XML of a GraphML file: its nodes, its edges and their attributes as text."""

from functools import lru_cache

import numpy as np
from lxml import etree

from morphograph.arrays import Array
from morphograph.errors import InputError, StrPath, reading
from morphograph.readers.raw import read_bytes

OWNERS = ("graph", "node", "edge")


class Document:
    """The <graph> of a file. An attribute's `owner` is "graph", "node" or "edge", and its name is in lower case."""

    def __init__(self, path: StrPath) -> None:
        with reading(path, "GraphML file", etree.XMLSyntaxError):
            root = parse_xml(read_bytes(path).lstrip())
        self._graph = root.find("{*}graph")
        if self._graph is None:
            raise InputError("holds no <graph>. Save it with osmnx.save_graphml or networkx.write_graphml.")
        if len(list(root.iter("{*}graph"))) > 1:
            raise InputError("holds several graphs, or one within another. Save each network as a file of its own.")
        if next(self._graph.iterchildren("{*}hyperedge"), None) is not None:
            raise InputError("has hyperedges, which have no course to measure. Save them as edges.")
        self._keys = _declared_keys(root)
        self.nodes = list(self._graph.iterchildren("{*}node"))
        self.edges = list(self._graph.iterchildren("{*}edge"))

    def declares(self, owner: str, *names: str) -> bool:
        """Whether the file has a <key> for each of the attributes."""
        return self._keys.keys() >= {(owner, name) for name in names}

    def values(self, owner: str, name: str) -> list[str | None]:
        """An attribute's text for the graph, each node or each edge. Where it is absent: its default, or None."""
        text_of, default = {}, None
        for key in self._keys.get((owner, name), []):
            default = default or (key.findtext("{*}default") if len(key) else None)
            for cell in self._cells(owner, key.get("id", "")):
                text_of[cell.getparent()] = cell.text
        elements = {"graph": [self._graph], "node": self.nodes, "edge": self.edges}[owner]
        return [text_of.get(element, default) for element in elements]

    def numbers(self, owner: str, name: str) -> Array:
        """The `values` as numbers; NaN where there is none."""
        texts = self.values(owner, name)
        try:
            return np.array(texts, float)
        except ValueError:
            return np.array([_number(text) for text in texts])

    def _cells(self, owner: str, key: str) -> list[etree._Element]:
        """The <data> elements of one key. XPath finds them without a walk over all the others."""
        return _cell_finder(etree.QName(self._graph).namespace, owner)(self._graph, key=key)


@lru_cache
def _cell_finder(namespace: str | None, owner: str) -> etree.XPath:
    prefix, namespaces = ("g:", {"g": namespace}) if namespace else ("", {})
    parent = "." if owner == "graph" else prefix + owner
    return etree.XPath(f"{parent}/{prefix}data[@key=$key]", namespaces=namespaces)


def _number(text: str | None) -> float:
    try:
        return float(text or "nan")
    except ValueError:
        return np.nan


def parse_xml(xml: bytes) -> etree._Element:
    """The root element, with no entity expanded."""
    parser = etree.XMLParser(resolve_entities=False, collect_ids=False, remove_blank_text=True)
    try:
        return etree.fromstring(xml, parser)
    except etree.XMLSyntaxError as error:
        if error.code == etree.ErrorTypes.ERR_NO_MEMORY:  # its message is just "unknown error"
            raise MemoryError("There is not enough memory to parse the XML.") from error
        raise


def _declared_keys(root: etree._Element) -> dict[tuple[str, str], list[etree._Element]]:
    """The <key>s of each (owner, name). One name may have several: NetworkX makes one for each type of value."""
    keys: dict[tuple[str, str], list[etree._Element]] = {}
    for key in root.iterchildren("{*}key"):
        name = (key.get("attr.name") or key.get("id", "")).lower()
        scope = key.get("for", "all")
        for owner in OWNERS if scope == "all" else [scope]:
            keys.setdefault((owner, name), []).append(key)
    return keys
