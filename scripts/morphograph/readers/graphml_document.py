"""The XML of a GraphML file: its nodes, its edges and their attributes as text."""

from lxml import etree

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
        self._keys = _declared_keys(root)
        self.nodes = self._graph.findall("{*}node")
        self.edges = self._graph.findall("{*}edge")
        self.is_directed = self._graph.get("edgedefault") == "directed"

    def declares(self, owner: str, name: str) -> bool:
        """Whether the file has a <key> for the attribute."""
        return (owner, name) in self._keys

    def values(self, owner: str, name: str) -> list[str | None]:
        """An attribute's text for the graph, each node or each edge; None where it is absent."""
        text_of = {}
        for key in self._keys.get((owner, name), []):
            for cell in self._cells(owner, key):
                text_of[cell.getparent()] = cell.text
        elements = {"graph": [self._graph], "node": self.nodes, "edge": self.edges}[owner]
        return [text_of.get(element) for element in elements]

    def _cells(self, owner: str, key: str) -> list[etree._Element]:
        """The <data> elements of one key. XPath finds them without a walk over all the others."""
        namespace = etree.QName(self._graph).namespace
        prefix, namespaces = ("g:", {"g": namespace}) if namespace else ("", {})
        parent = "." if owner == "graph" else prefix + owner
        return self._graph.xpath(f"{parent}/{prefix}data[@key=$key]", namespaces=namespaces, key=key)


def parse_xml(xml: bytes) -> etree._Element:
    """The root element, with no entity expanded."""
    parser = etree.XMLParser(resolve_entities=False, collect_ids=False, remove_blank_text=True)
    try:
        return etree.fromstring(xml, parser)
    except etree.XMLSyntaxError as error:
        if error.code == etree.ErrorTypes.ERR_NO_MEMORY:  # its message is just "unknown error"
            raise MemoryError("There is not enough memory to parse the XML.") from error
        raise


def _declared_keys(root: etree._Element) -> dict[tuple[str, str], list[str]]:
    """The key ids of each (owner, name). One name may have several: NetworkX makes one for each type of value."""
    keys: dict[tuple[str, str], list[str]] = {}
    for key in root.iterfind("{*}key[@id]"):
        name = key.get("attr.name", key.get("id")).lower()
        scope = key.get("for", "all")
        for owner in OWNERS if scope == "all" else [scope]:
            keys.setdefault((owner, name), []).append(key.get("id"))
    return keys
