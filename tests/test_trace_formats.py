"""One synthetic cell in every format and convention, and the formats that are only named."""

import gzip
from typing import NamedTuple

import h5py
import numpy as np
import pytest

from morphograph import InputError, measure, read_graph, reduce_graph
from morphograph.config.catalogue import REDUCTION_METHODS
from morphograph.readers import trace


class Section(NamedTuple):
    """Rows of x, y, z and radius that follow on from the last point of the section `parent`, or from the soma."""

    points: np.ndarray
    type: int
    parent: int


def random_cell(seed):
    """Three stems about the origin, and forks. Its numbers are multiples of 1/64, which float32 holds exactly."""
    rng, sections = np.random.default_rng(seed), []

    def grow(start, heading, code, parent, depth):
        steps = 3 * heading + rng.normal(0, 0.6, (rng.integers(2, 6), 3))
        points = np.column_stack([start + np.cumsum(steps, axis=0), rng.uniform(0.3, 1.5, len(steps))])
        sections.append(Section(np.round(points * 64) / 64, code, parent))
        own = len(sections) - 1
        for _ in range(2 if depth < 1 or rng.random() < 1 - depth / 4 else 0):
            grow(points[-1, :3], heading + rng.normal(0, 0.5, 3), code, own, depth + 1)

    for heading, code in zip(np.eye(3), (2, 3, 4), strict=True):
        grow(3 * heading, heading, code, -1, 0)
    return sections


OUTLINE = np.array([[4, 0, 0, 0.1], [0, 4, 0, 0.1], [-4, 0, 0, 0.1], [0, -4, 0, 0.1]])


def children(cell, parent):
    return [number for number, section in enumerate(cell) if section.parent == parent]


def swc_rows(cell, marks=False):
    rows, last_id = [[1, 1, 0, 0, 0, 4, -1]], {-1: 1}
    for number, section in enumerate(cell):
        parent = last_id[section.parent]
        for point in section.points.tolist():
            rows.append([len(rows) + 1, section.type, *point, parent])
            parent = last_id[number] = len(rows)
        if marks:
            rows[-1][1] = 5 if children(cell, number) else 6
    return rows


def text_of(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def from_a_tip(cell):
    rows = swc_rows(cell)
    point, new_parent = len(rows), -1
    while point > 0:
        old_parent, rows[point - 1][6] = rows[point - 1][6], new_parent
        point, new_parent = old_parent, point
    return text_of(rows[::-1])


def connectome_table(cell):
    big = 2**64 - 10_000
    rows = [[x, y, z, big + p if p > 0 else "", t, r, big + i] for i, t, x, y, z, r, p in swc_rows(cell, marks=True)]
    return "x,y,z,parent_id,label,radius,node_id\n" + text_of(rows, ",")


def outline_apart(cell):
    outline = [[9000 + k, 1, *point, 8999 + k if k else -1] for k, point in enumerate(OUTLINE)]
    return text_of([[*row[:6], -1 if row[6] == 1 else row[6]] for row in swc_rows(cell)[1:]] + outline)


def with_start(cell, section):
    """The section's points after a copy of its parent's last, as MorphIO stores them."""
    return section.points if section.parent < 0 else np.vstack([cell[section.parent].points[-1], section.points])


def asc_points(points):
    return "".join(f"({x} {y} {z} {2 * r}) ; a point (of many\n" for x, y, z, r in points)


def asc(cell, heights=(0,), tags=("(Axon)", "(Dendrite)", "(Apical)")):
    def branch(number):
        forks = "|".join(map(branch, children(cell, number)))
        spine = '<(9 9 9 1)>\n(Dot (Color Red) (Name "a ) b") (70 70 70 1))\n'
        return asc_points(with_start(cell, cell[number])) + spine + (f"({forks})" if forks else "Normal\n")

    text = '; µm\n(ImageCoords)\n("Pia" (Closed) (0 90 0 1) (9 90 0 1) (9 99 0 1))\n'
    for z in heights:
        text += f'("Cell Body" (Color Red) (CellBody)\n{asc_points(OUTLINE + np.array([0, 0, z, 0]))})\n'
    return text + "".join(
        f"( (Color RGB (1, 2, 3)) {tags[cell[k].type - 2]}\n{branch(k)})\n" for k in children(cell, -1)
    )


def snt(cell, voxels=False, fitted=False, inward=False):
    def path(number, code, points, attributes):
        form = (
            '<point x="{:.0f}" y="{:.0f}" z="{:.0f}" r="{}"/>' if voxels else '<point xd="{}" yd="{}" zd="{}" r="{}"/>'
        )
        rows = "".join(form.format(*point) for point in points * ([64, 64, 128, 1] if voxels else 1))
        return f'<path id="{number}" swctype="{code}" {attributes}>{rows}</path>\n'

    text = f'<?xml version="1.0"?>\n<tracings><samplespacing x="{1 / 64}" y="{1 / 64}" z="{1 / 128}" units="micron"/>'
    text += path(0, 1, np.array([[0, 0, 0, 4.0]]), "")
    side = "ends" if inward else "starts"
    for number, (points, code, parent) in enumerate(cell, 1):
        before = cell[parent].points if parent >= 0 else np.zeros((1, 4))
        place = " ".join(f'{side}{axis}="{value}"' for axis, value in zip("xyz", before[-1], strict=False))
        join = f'{side}on="{parent + 1}" ' + (f'{side}index="{len(before) - 1}"' if voxels else place)
        if fitted:
            text += path(number, code, points + 1, f'{join} usefitted="true" fitted="{1000 + number}"')
            text += path(1000 + number, code, points, f'fittedversionof="{number}"')
        else:
            text += path(number, code, points[::-1] if inward else points, join)
    return text + "</tracings>"


def h5(cell):
    parts = [OUTLINE, *(with_start(cell, section) for section in cell)]
    offsets = np.cumsum([len(part) for part in parts])
    structure = [[0, 1, -1], *([at, own.type, own.parent + 1] for at, own in zip(offsets, cell, strict=False))]
    return {"points": (np.concatenate(parts) * [1, 1, 1, 2]).astype(np.float32), "structure": np.int32(structure)}


def read(path, content, **settings):
    if isinstance(content, dict):
        with h5py.File(path, "w") as file:
            file.update(content)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_graph(path, **settings)


CONVENTIONS = {
    "marks.swc": lambda cell: text_of(swc_rows(cell, marks=True)),
    "from_a_tip.swc": from_a_tip,
    "outline.swc": outline_apart,
    "connectome.csv": connectome_table,
    "swc_inside.dat": lambda cell: text_of(swc_rows(cell)),
    "plain.asc": asc,
    "windows.ASC": lambda cell: asc(cell).replace("\n", "\r\n").encode("cp1252"),
    "stack.asc": lambda cell: asc(cell, heights=(-1, 0, 1)),
    "neurolucida.txt": asc,
    "plain.h5": h5,
    "upper.H5": h5,
    "plain.traces": snt,
    "packed.traces": lambda cell: gzip.compress(snt(cell).encode()),
    "old.traces": lambda cell: snt(cell, voxels=True),
    "fitted.traces": lambda cell: snt(cell, fitted=True),
    "inward.traces": lambda cell: snt(cell, inward=True),
}


@pytest.mark.parametrize("name", CONVENTIONS)
@pytest.mark.parametrize("seed", range(4))
def test_every_convention_gives_the_same_cell(tmp_path, seed, name):
    cell = random_cell(seed)
    expected = read(tmp_path / "expected.swc", text_of(swc_rows(cell)))
    graph = read(tmp_path / name, CONVENTIONS[name](cell), kind="swc")
    assert graph.n_edges == len(cell) and graph.nodes[graph.root].tolist() == [0, 0, 0]
    assert measure(graph, "extended") == pytest.approx(measure(expected, "extended"), rel=1e-6, abs=1e-9, nan_ok=True)


CELL = random_cell(0)


@pytest.mark.parametrize("method", REDUCTION_METHODS)
def test_reduction_takes_mixed_types_and_gaps_in_the_radii(tmp_path, method):
    rows = [[i, 3 if i % 7 == 0 else t, x, y, z, -1 if t == 2 else r, p] for i, t, x, y, z, r, p in swc_rows(CELL)]
    graph = read(tmp_path / "cell.swc", text_of(rows), project_xy=True)
    *_, small = reduce_graph(graph, [0.5], method=method).values()
    assert small.n_nodes < graph.n_nodes
    assert small.types is None or len(small.step_types) == len(small.steps)
    assert small.radii is None or 0.3 < measure(small, "extended")["radius_by_length"] < 1.5


def test_neurolucida_trees_without_a_type_are_kept(tmp_path):
    graph = read(tmp_path / "cell.asc", asc(CELL, tags=("(Axon)", "", "")))
    assert (graph.n_edges, set(graph.types)) == (len(CELL), {0, 2})


def test_voxel_size_replaces_the_spacing_of_snt(tmp_path):
    stated = read(tmp_path / "cell.traces", snt(CELL))
    doubled = read_graph(tmp_path / "cell.traces", voxel_size=[1 / 32, 1 / 32, 1 / 64])
    assert doubled.length == pytest.approx(2 * stated.length)


def test_a_stated_unit_is_converted(tmp_path):
    text = snt(CELL)
    for unit in ("micron", "mm", "pixels"):
        (tmp_path / f"{unit}.traces").write_text(text.replace("micron", unit))
    length = read_graph(tmp_path / "micron.traces").length
    assert read_graph(tmp_path / "mm.traces").length == pytest.approx(1000 * length)
    assert read_graph(tmp_path / "micron.traces", unit="mm").length == pytest.approx(length / 1000)
    with pytest.raises(InputError, match="Pixels cannot be converted"):
        read_graph(tmp_path / "pixels.traces", unit="um")


def test_an_snt_path_that_starts_and_ends_on_another_closes_a_loop(tmp_path):
    line = "".join(f'<point x="{x}" y="0" z="0"/>' for x in (0, 1, 7, 8))
    joins = 'startson="0" startsindex="1" endson="0" endsindex="2"'
    text = f'<tracings><path id="0">{line}</path><path id="1" {joins}><point x="4" y="4" z="0"/></path></tracings>'
    graph = read(tmp_path / "loop.traces", text)
    assert (graph.cycles, graph.length) == (1, 18)


SECOND_CELL = '("CellBody" (CellBody) (504 0 0 1) (500 4 0 1) (496 0 0 1))\n((Axon) (504 0 0 1) (520 0 0 1))'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.asc", asc(CELL)[:-200], "cut short"),
        ("two.asc", asc(CELL) + SECOND_CELL, "holds 2 cells"),
        ("word.asc", "; note\n\n((Axon)\n(0 0 0 1)\n(1 0 oops 1))", "line 5: is not a readable Neurolucida"),
        ("contour.asc", '("Pia" (0 0 0 1) (1 0 0 1))', "no tree"),
        ("deep.asc", "((Axon)" + "(1 0 0 1)(" * 3000 + ")" * 3001, "nested forks"),
        ("cut.traces", snt(CELL)[:-200], "not a readable SNT file"),
        ("orphan.traces", snt(CELL).replace('startson="1"', 'startson="999"'), "path 999, which is missing"),
        ("movie.traces", snt(CELL).replace('id="2"', 'id="2" frame="2"'), "several frames"),
        ("warp.h5", {"TransformGroup": [0]}, "ANTs transform"),
        ("cut.h5", b"\x89HDF\r\n\x1a\n" + bytes(99), "not a readable HDF5"),
        ("short.h5", h5(CELL) | {"points": np.zeros((9, 4))}, "does not describe a tree"),
        ("cell.ims", {"DataSet": [0]}, "Imaris.*xyz2swc"),
        ("cell.DAT", b"\xffV3 MicroBrightField\0\0", "binary Neurolucida.*ASCII"),
        ("cell.xml", '<?xml version="1.0"?>\n<mbf version="4.0"/>', "Neurolucida XML"),
        ("cell.nml", "<things><thing/></things>", "KNOSSOS"),
        ("cell.nml", "<neuroml/>", "NeuroML"),
        ("cell.nmx", b"PK\x03\x04\0", "KNOSSOS"),
        ("cell.swc", "# AmiraMesh 3D ASCII 2.0\n", "Amira"),
        ("cell.hoc", "create soma\n", "NEURON"),
        ("cell.mtr", b"MATLAB 5.0\0", "swc_tree"),
        ("cell.bin", b"\0\1\2", "export it as SWC"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_other_files_are_named_with_a_remedy(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / name, content, kind="swc")


def test_another_format_is_named_without_a_kind_too(tmp_path):
    with pytest.raises(InputError, match="NeuronJ"):
        read(tmp_path / "cell.ndf", "")


@pytest.mark.parametrize("name", ["marks.swc", "plain.asc", "plain.h5", "plain.traces"])
def test_the_limit_on_points_holds_for_every_format(tmp_path, monkeypatch, name):
    monkeypatch.setattr(trace, "MAX_POINTS", 10)
    with pytest.raises(InputError, match="the limit is 10"):
        read(tmp_path / name, CONVENTIONS[name](CELL))
