"""Masks and line layers against their peers, and how joining grows with its input. All in CPU time, on one core."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
import tifffile
from scipy import ndimage

from morphograph import read_graph
from morphograph.arrays import Array, norms
from morphograph.graph.join import connect
from morphograph.graph.normal import normal_form
from morphograph.graph.skeleton import skeleton_segments
from morphograph.readers import networks
from timing import DATA, compare, cpu_least, cpu_of_command, files

SKAN = """
import skan, tifffile
from skimage.morphology import skeletonize

def read(path):
    return skan.summarize(skan.Skeleton(skeletonize(tifffile.imread(path) > 0)), separator="_")
"""
OURS = "from morphograph import read_graph as read"


def against_skan(title: str, paths: list[Path], repeats: int = 3) -> None:
    peer: dict[str, Any] = {}
    exec(SKAN, peer)
    times = [[cpu_least(read, path, repeats) for read in (read_graph, peer["read"])] for path in paths]
    compare(f"{title} to graph, against skeletonize and skan", *np.mean(times, axis=0))


def tubes(shape: tuple[int, int, int], count: int) -> Array:
    """A synthetic stack of wandering tubes, with radii from 1.5 to 5 voxels."""
    rng, mask = np.random.default_rng(0), np.zeros(shape, bool)
    for radius in rng.uniform(1.5, 5, count):
        headings = ndimage.gaussian_filter1d(rng.normal(size=(200, 3)), 15, axis=0)
        path = rng.uniform(0, shape) + np.cumsum(headings / norms(headings)[:, None], axis=0)
        ball = np.argwhere(np.linalg.norm(np.indices((11, 11, 11)) - 5, axis=0) <= radius) - 5
        voxels = (np.rint(path).astype(int)[:, None] + ball).reshape(-1, 3)
        mask[tuple(voxels[((voxels >= 0) & (voxels < shape)).all(axis=1)].T)] = True
    return mask


def masks() -> None:
    against_skan("HRF file", files("retina_hrf", 9))
    against_skan("A real stack of 100^3", files("vessels_3d"), repeats=5)
    stack = tifffile.imread(files("vessels_3d")[0])
    with tempfile.TemporaryDirectory() as folder:
        tifffile.imwrite(path := Path(folder, "a.tif"), np.pad(stack, [(0, 100), (0, 100), (0, 150)], "symmetric"))
        against_skan("That stack mirrored to ten times its size", [path])
        tifffile.imwrite(path, tubes((120, 256, 256), 60).astype(np.uint8))
        against_skan("Synthetic tubes in 256 x 256 x 120", [path])


def dozen() -> None:
    """Imports included. A cold run starts without numba's cache, and fills it for the warm one."""
    loop = f"\nfor path in {list(map(str, files('retina_hrf')[:12]))}: read(path)"
    with tempfile.TemporaryDirectory() as cache:
        for state in ("cold", "warm"):
            times = (
                cpu_of_command(sys.executable, "-c", reader + loop, NUMBA_CACHE_DIR=cache) for reader in (OURS, SKAN)
            )
            compare(f"A dozen HRF masks in a new process, {state}, against skeletonize and skan", *times)


def salt(pixels: int) -> Array:
    """Synthetic noise that covers 40% of a square."""
    side = round(pixels**0.5)
    return np.random.default_rng(0).random((side, side)) < 0.4


def write_fragments(path: Path, roots: int, soma_share: float = 0) -> None:
    """A synthetic SWC file of short random walks in a cube, equally dense at any number.

    A soma in the middle, with one stem, has `soma_share` of the side as its radius.
    """
    rng, length = np.random.default_rng(0), 10
    side = 20 * roots ** (1 / 3)
    starts = rng.uniform(-side / 2, side / 2, (roots, 1, 3))
    points = (starts + rng.normal(0, 1, (roots, length, 3)).cumsum(axis=1)).reshape(-1, 3)
    ids = np.arange(1, len(points) + 1)
    parents = np.where(ids % length == 1, -1, ids - 1)
    soma = ""
    if soma_share:
        parents[0] = len(points) + 1
        soma = f"{parents[0]} 1 0 0 0 {soma_share * side} -1"
    np.savetxt(path, np.column_stack([ids, points, parents]), "%d 3 %.3f %.3f %.3f 1 %d", header=soma, comments="")


def growth(title: str, work: Callable[[Any], Any], small: Any, large: Any) -> None:
    before, after = cpu_least(work, small), cpu_least(work, large, repeats=2)
    print(
        f"{title}: {before:.3g} s, then {after:.3g} s, {after / before:.3g} times for ten times the input", flush=True
    )


def joining() -> None:
    noise = salt(100_000), salt(1_000_000)
    pieces = (normal_form(skeleton_segments(mask, np.ones(2), min_pixels=3)) for mask in noise)
    growth("Joining alone, salt noise from 0.1 million pixels", lambda graph: connect(graph, join=True), *pieces)
    with tempfile.TemporaryDirectory() as folder:
        images, traces = ([Path(folder, f"{size}.{ending}") for size in "ab"] for ending in ("tif", "swc"))
        for path, mask in zip(images, noise, strict=True):
            tifffile.imwrite(path, mask.astype(np.uint8))
        growth("Reading that noise", read_graph, *images)
        for path, roots in zip(traces, (1_500, 15_000), strict=True):
            write_fragments(path, roots)
        growth("Reading an SWC file, from 1,500 roots", read_graph, *traces)
        for path, roots in zip(traces, (500, 5_000), strict=True):
            write_fragments(path, roots, soma_share=0.15)
        growth("The same about a large soma, from 500 roots", read_graph, *traces)


def layers() -> None:
    def ours(path: Path) -> Any:
        networks._cached.cache_clear()
        return read_graph(path)

    def noded(path: Path) -> Any:
        return shapely.line_merge(shapely.union_all(shapely.from_wkb(pyogrio.raw.read(path, columns=[])[2])))

    meta, _, wkb, _ = pyogrio.raw.read(DATA / "street_formats/files/belgrade.geojson", columns=[])
    with tempfile.TemporaryDirectory() as folder:
        for ending in ("geojson", "shp", "gpkg"):
            path = Path(folder, f"lines.{ending}")
            pyogrio.raw.write(path, wkb, [], [], crs=meta["crs"], geometry_type="LineString")
            title = f"Belgrade as .{ending} to graph, against pyogrio and shapely's union and merge"
            compare(title, cpu_least(ours, path), cpu_least(noded, path))
