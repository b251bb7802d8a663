"""Downloads, against mocks on loopback that follow the services' documentation."""

import json
import threading
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
import urllib3

from morphograph import InputError, read_graph
from morphograph.config.settings import NeuroMorpho, OpenStreetMap
from morphograph.io.files import FileOwner
from morphograph.io.sheets import read_sheet
from morphograph.io.tables import read_table
from morphograph.sources import neuromorpho, osm
from morphograph.sources.sheet import update_sheet
from running import run, save_config

OWNER = FileOwner()
CELLS = [
    {
        "neuron_name": f"cell {k}",
        "archive": "Some Lab",
        "species": "rat",
        "domain": "Dendrites, Soma" if k < 4 else "Dendrites, Soma, Axon",
        "cell_type": ["interneuron", "basket" if k % 2 else "pyramidal"],
        "_links": {},
    }
    for k in range(12)
]


class Service(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        self.server.requests.append(self.path)
        status, body = (
            (503, "busy")
            if self.server.fails(self.path)
            else self.answer(unquote(address.path), parse_qs(address.query))
        )
        status, body = self.server.spoil(self.path, status, body)
        self.send_response(status)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def do_CONNECT(self):
        self.server.requests.append(self.path)
        self.send_error(403)

    def answer(self, path, query):
        if path == "/api/neuron/select":
            terms = [term.split(":") for term in query["q"] + query.get("fq", [])]
            found = [
                cell
                for cell in CELLS
                if all(any(value in cell.get(field, value) for value in values.split(",")) for field, values in terms)
            ]
            page, size = int(query["page"][0]), int(query["size"][0])
            answer = {
                "_embedded": {"neuronResources": found[page * size : (page + 1) * size]},
                "page": {"size": size, "totalElements": len(found), "totalPages": -(-len(found) // size)},
            }
            return (200, answer) if found else (404, {})
        if path.startswith("/dableFiles/some lab/CNG version/cell ") and "cell 11" not in path:
            return 200, f"1 1 0 0 0 1 -1\n2 3 {int(path.split()[-1].removesuffix('.CNG.swc')) + 1} 0 0 1 1\n"
        if path == "/search":
            return 200, [{"lat": "0.0", "lon": "0.0"}]
        if path == "/status":
            return (
                200,
                "Connected as: 1\nCurrent time: now\nAnnounced endpoint: none\nRate limit: 2\n2 slots available now.\n",
            )
        if path == "/interpreter":
            spots = [(0, 0), (0.001, 0), (-0.001, 0), (0, 0.001)]
            nodes = [{"type": "node", "id": k, "lon": x, "lat": y} for k, (x, y) in enumerate(spots, 1)]
            ways = [{"type": "way", "id": k, "nodes": [1, k], "tags": {"highway": "residential"}} for k in (2, 3, 4)]
            return 200, {"elements": nodes + ways}
        return 404, "<html>not found</html>"

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Service) as server:
        server.requests, server.fails, server.url = [], lambda path: False, f"http://127.0.0.1:{server.server_port}"
        server.spoil = unspoilt
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


def unspoilt(path, status, body):
    return status, body


@pytest.fixture
def server(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with serving() as server:
        yield server


def with_cells(answer, cells):
    return 200, answer | {"_embedded": {"neuronResources": cells}}


@pytest.mark.parametrize(
    ("page", "spoil", "message"),
    [
        (1, lambda answer: (404, {}), "page 2 is missing"),
        (1, lambda answer: with_cells(answer, []), "page 2 is not full"),
        (1, lambda answer: with_cells(answer, CELLS[4:9]), "page 2 repeats cells"),
        (2, lambda answer: with_cells(answer, CELLS[10:11]), "11 of 12 cells"),
        (1, lambda answer: (200, answer | {"page": {"totalElements": 10, "totalPages": 2}}), "changed between"),
    ],
)
def test_pages_that_do_not_add_up_stop_the_run_and_are_not_kept(tmp_path, server, monkeypatch, page, spoil, message):
    monkeypatch.setattr(neuromorpho, "PAGE_SIZE", 5)
    settings = NeuroMorpho({"species": ("rat",)}, url=server.url)
    server.spoil = lambda path, status, body: spoil(body) if f"page={page}" in path else (status, body)
    with pytest.raises(InputError, match=message):
        neuromorpho.fetch(settings, tmp_path, OWNER)
    server.spoil = unspoilt
    assert len(neuromorpho.fetch(settings, tmp_path, OWNER)) == 11


def test_each_cell_is_checked_against_the_query(tmp_path, server, caplog):
    def samples(query, limit=None):
        rows = neuromorpho.fetch(NeuroMorpho(query, limit=limit, url=server.url), tmp_path, OWNER)
        return [row["sample"] for row in rows]

    assert samples({"domain": ("Dendrites, Soma",)}) == [f"cell {k}" for k in range(4)]
    assert "Left out 8 cells" in caplog.text
    assert samples({"domain": ("Dendrites, Soma, axon",)}, limit=2) == ["cell 4", "cell 5"]
    with pytest.raises(InputError, match=r"offers: 'rat'\. Write several values as a list"):
        samples({"species": ("rat,mouse",)})
    with pytest.raises(InputError, match="Did you mean 'species'"):
        samples({"specie": ("rat",)})


def tile(tmp_path, server, place="0,10", size=1000):
    (tmp_path / "places.csv").write_text(f"sample,lat,lon\ntown,{place}\n")
    settings = OpenStreetMap(str(tmp_path / "places.csv"), size, overpass_url=server.url, nominatim_url=server.url)
    [row] = osm.fetch(settings, "all", tmp_path, OWNER)
    return tmp_path / row["path"]


def test_proxy_settings_are_followed(tmp_path, server, monkeypatch):
    monkeypatch.setattr(neuromorpho, "RETRIES", urllib3.Retry(total=0))
    settings = NeuroMorpho({"species": ("rat",)}, limit=2, url=server.url)
    with serving() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        assert len(neuromorpho.fetch(settings, tmp_path, OWNER)) == 2 and tile(tmp_path, server).exists()
        with pytest.raises(InputError, match="403"):
            neuromorpho.fetch(replace(settings, url=server.url.replace("http", "https")), tmp_path, OWNER)
        assert server.requests == [] and proxy.requests[-1] == f"127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        neuromorpho.fetch(settings, tmp_path / "direct", OWNER)
        assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda answer: (200, answer | {"remark": "runtime error: Query timed out"}), "Query timed out"),
        (lambda answer: (200, {"elements": answer["elements"][1:]}), "lacks some nodes"),
        (lambda answer: (200, {"elements": []}), "no streets"),
        (lambda answer: (500, answer), "500"),
    ],
)
def test_a_partial_tile_is_never_kept(tmp_path, server, spoil, message):
    server.spoil = lambda path, status, body: spoil(body) if path == "/interpreter" else (status, body)
    with pytest.raises(InputError, match=message):
        tile(tmp_path, server, "0,0")
    server.spoil = unspoilt
    assert read_graph(tile(tmp_path, server, "0,0")).length == pytest.approx(333.2, abs=0.1)


def test_a_download_is_cut_at_its_border_as_an_extract_is(tmp_path, server):
    steps = (-0.03, -0.002, 0.002, 0.03)
    nodes = [{"type": "node", "id": k + 1, "lon": 10 + steps[k // 4], "lat": steps[k % 4]} for k in range(16)]
    streets = [[5, 6, 7, 8], [9, 10, 11, 12], [2, 6, 10, 14], [3, 7, 11, 15], [1, 16]]
    ways = [{"type": "way", "id": k, "nodes": ids, "tags": {"highway": "primary"}} for k, ids in enumerate(streets, 1)]
    grid = {"elements": nodes + ways}
    server.spoil = lambda path, status, body: (status, grid if path == "/interpreter" else body)
    path = tile(tmp_path, server)
    downloaded = read_graph(path)
    # The diagonal has no node within kilometres of the tile.
    assert (downloaded.length, downloaded.info["length_read"]) == pytest.approx((4000, 5409.5), abs=0.5)
    (tmp_path / "extract.osm").write_text(path.read_text().replace("morphograph tile", "another tool"))
    assert (read_graph(tmp_path / "extract.osm", tile_size=1000, centre=(0, 10)).points == downloaded.points).all()
    with pytest.raises(InputError, match="downloaded with `size: 1000`"):
        read_graph(path, tile_size=2000, centre=(0, 10))
    with pytest.raises(InputError, match="antimeridian"):
        tile(tmp_path, server, "-17,179.999")


def test_queries_are_paged_retried_and_resumed(tmp_path, server, monkeypatch):
    monkeypatch.setattr(neuromorpho, "PAGE_SIZE", 5)
    monkeypatch.setattr(neuromorpho, "RETRIES", urllib3.Retry(total=1, status_forcelist=[503]))
    settings = NeuroMorpho({"species": ("rat", "mouse")}, url=server.url)
    server.fails = lambda path: "cell%207" in path or server.requests.count(path) == 1
    with pytest.raises(InputError, match="downloads so far are kept"):
        neuromorpho.fetch(settings, tmp_path, OWNER)
    server.fails, server.requests = lambda path: False, []
    rows = neuromorpho.fetch(settings, tmp_path, OWNER)
    assert len(rows) == 11 and len(server.requests) <= 5
    assert rows[1]["cell_type"] == "interneuron; basket" and "_links" not in rows[1]
    server.fails = lambda path: True
    assert neuromorpho.fetch(settings, tmp_path, OWNER) == rows
    assert len(neuromorpho.fetch(replace(settings, limit=7), tmp_path, OWNER)) == 7
    server.fails = lambda path: False
    with pytest.raises(InputError, match="matches no cell"):
        neuromorpho.fetch(replace(settings, query={"species": ("yeti",)}), tmp_path, OWNER)


def test_sources_feed_the_workflow_and_reruns_are_offline(tmp_path, server):
    (tmp_path / "places.csv").write_text("sample,place,lat,lon\nnamed,Null Island,,\nlocated,,0.0001,0\n")
    groups = {name: {"cell_type": name} for name in ("basket", "pyramidal")}
    cells = {
        "kind": "swc",
        "source": {"neuromorpho": {"url": server.url, "query": {"species": "rat"}, "groups": groups}},
    }
    towns = {
        "kind": "network",
        "source": {"osm": {"places": "places.csv", "overpass_url": server.url, "nominatim_url": server.url}},
    }
    save_config(tmp_path, {"cells": cells, "towns": towns})
    targets = ("results/cells/qc.tsv", "results/towns/qc.tsv")
    assert "has no file: cell 11" in run(tmp_path, *targets)
    qc = read_table(tmp_path / targets[0]).set_index("sample")
    assert qc.loc["cell 3", ["group", "length_kept", "archive"]].tolist() == ["basket", 4, "Some Lab"]
    assert read_table(tmp_path / targets[1])["length_kept"].tolist() == pytest.approx([333.2] * 2, abs=0.1)
    server.requests.clear()
    run(tmp_path, *targets, "--forceall")
    assert server.requests == []


def test_what_a_user_did_to_the_sheet_survives_a_new_fetch(tmp_path):
    def fetch(*cells):
        update_sheet(
            [{"sample": name, "path": f"{name}.swc", "group": group} for name, group in cells], tmp_path, OWNER
        )
        return {row.pop("sample"): row for row in read_sheet(tmp_path / "samples.tsv", ["sample"]).rows}

    fetch("ax", "bx", "cx", "dx")
    edited = "sample,path,group,Animal\na,a.swc,x,rat1\nb,b.swc,mine,rat2\nd,d.swc,x,rat3\nown,own.swc,x,rat4\n"
    (tmp_path / "samples.tsv").write_text(edited)
    rows = fetch("ay", "by", "cy", "dy", "ey")
    assert {name: (row["group"], row["animal"]) for name, row in rows.items()} == {
        "a": ("y", "rat1"),
        "b": ("mine", "rat2"),
        "d": ("y", "rat3"),
        "e": ("y", ""),
        "own": ("x", "rat4"),
    }
    assert not list(tmp_path.glob("*edited*"))
    assert "d" not in fetch("ay", "by", "cy", "ey") and "rat3" in (tmp_path / "samples.edited.tsv").read_text()
