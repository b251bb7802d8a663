"""Downloads, against mocks on loopback that follow the services' documentation."""

import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
import urllib3

from morphograph import InputError
from morphograph.config.settings import NeuroMorpho
from morphograph.io.files import FileOwner
from morphograph.io.sheets import read_sheet
from morphograph.io.tables import read_table
from morphograph.sources import neuromorpho
from morphograph.sources.sheet import update_sheet
from running import run, save_config

OWNER = FileOwner()
CELLS = [
    {
        "neuron_name": f"cell {k}",
        "archive": "Some Lab",
        "species": "rat",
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
        self.send_response(status)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def answer(self, path, query):
        if path == "/api/neuron/select":
            terms = [term.split(":") for term in query["q"] + query.get("fq", [])]
            found = [
                cell
                for cell in CELLS
                if all(any(value in cell[field] for value in values.split(",")) for field, values in terms)
            ]
            page, size = int(query["page"][0]), int(query["size"][0])
            answer = {
                "_embedded": {"neuronResources": found[page * size : (page + 1) * size]},
                "page": {"totalPages": -(-len(found) // size)},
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


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Service) as server:
        server.requests, server.fails, server.url = [], lambda path: False, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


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
