import nibabel
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw
from scipy import ndimage

from morphograph import InputError, measure, read_graph
from morphograph.config.settings import Reading
from morphograph.graph.skeleton import skeleton_segments
from morphograph.readers import raster
from morphograph.readers.mask import load_mask, read_objects


def drawn(strokes, radius, angle=0.0, size=420):
    """The pixels within `radius` of the strokes, turned about the middle of the image."""
    turn = np.exp(1j * np.radians(angle))
    pixels = (np.arange(size) - size / 2) + 1j * (np.arange(size)[:, None] - size / 2)
    mask = np.zeros((size, size), bool)
    for a, b in strokes:
        local = (pixels - a * turn) / ((b - a) * turn)
        mask |= np.abs(local - local.real.clip(0, 1)) * abs(b - a) <= radius
    return mask


def graph_of(tmp_path, mask, **settings):
    tifffile.imwrite(tmp_path / "a.tif", mask.astype(np.uint8), photometric="minisblack")
    return read_graph(tmp_path / "a.tif", **settings)


Y = [(0, 180 * np.exp(2j * np.pi * k / 3)) for k in range(3)]
CIRCLE = [(100 * np.exp(2j * np.pi * k / 40), 100 * np.exp(2j * np.pi * (k + 1) / 40)) for k in range(40)]
SHAPES = {
    "line": ([(-180, 180)], 2, 1),
    "fork": (Y, 4, 3),
    "cross": ([(-180, 180), (-180j, 180j)], 5, 4),
    "ring": (CIRCLE, 1, 1),
    "theta": ([*CIRCLE, (-100, 100)], 2, 3),
    "lollipop": ([*CIRCLE, (100, 200)], 2, 2),
}
MASK = drawn(Y, 3, 10)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("radius", [0.75, 1.5, 4])
def test_drawn_shapes_come_back_at_any_angle(tmp_path, shape, radius):
    strokes, nodes, edges = SHAPES[shape]
    for angle in (0, 7, 22.5, 30, 45, 63, 90, 135):
        graph = graph_of(tmp_path, drawn(strokes, radius, angle))
        assert (graph.n_nodes, graph.n_edges) == (nodes, edges), angle
        assert graph.length == pytest.approx(sum(abs(b - a) for a, b in strokes), rel=0.02), angle


@pytest.mark.parametrize("width", [1, 2, 4, 6])
def test_blunt_ends_grow_no_spurs(tmp_path, width):
    for angle in np.radians(np.arange(0, 180, 15)):
        picture, end = Image.new("1", (400, 400)), 180 * np.array([np.cos(angle), np.sin(angle)])
        ImageDraw.Draw(picture).line([*(200 - end), *(200 + end)], 1, width)
        graph = graph_of(tmp_path, np.asarray(picture))
        assert (graph.n_edges, graph.length) == (1, pytest.approx(360, rel=0.02)), angle


@pytest.mark.parametrize("turns", range(2))
def test_a_diagonal_two_pixels_wide_keeps_its_length(tmp_path, turns):
    stairs = np.pad(np.eye(200) + np.eye(200, k=1), 3)
    assert graph_of(tmp_path, np.rot90(stairs, turns)).length == pytest.approx(199 * np.sqrt(2), rel=0.02)


def coloured(background, *colours):
    stripes = np.arange(MASK.shape[1]) * len(colours) // MASK.shape[1]
    return np.where(MASK[..., None], np.array(colours)[stripes], background).astype(np.uint8).squeeze()


def with_palette():
    picture = Image.fromarray((~MASK).astype(np.uint8))
    picture.putpalette([252, 254, 252, 4, 2, 4])
    return picture


ENCODINGS = {
    "ones.png": coloured(0, [1]),
    "white.bmp": coloured(0, [255]),
    "bits.png": MASK,
    "bits.tif": MASK,
    "deep.png": MASK.astype(np.uint16) * 4000,
    "real.tif": MASK.astype(np.float32),
    "black_on_white.png": coloured(255, [0]),
    "classes.png": coloured(0, [1], [2], [3]),
    "instances.png": coloured(0, *[[k] for k in range(1, 20)]),
    "colours.png": coloured([0, 0, 0], [255, 0, 0], [0, 0, 255], [0, 255, 0]),
    "colours.tif": coloured([0, 0, 0], [255, 0, 0], [0, 0, 255]),
    "colours_on_white.png": coloured([255, 255, 255], [255, 0, 0], [0, 0, 255]),
    "opaque.png": coloured([0, 0, 0, 255], [255, 255, 255, 255]),
    "transparent.png": coloured([0, 0, 0, 0], [0, 0, 0, 255]),
    "palette.gif": with_palette(),
    "palette.tif": with_palette(),
    "noisy.jpg": coloured(0, [255]),
    "noisy_on_white.jpeg": coloured([255, 255, 255], [0, 0, 0]),
}


@pytest.mark.parametrize("name", ENCODINGS)
def test_the_foreground_is_found_in_any_encoding(tmp_path, name):
    content = ENCODINGS[name]
    (content if isinstance(content, Image.Image) else Image.fromarray(content)).save(tmp_path / name)
    assert np.array_equal(load_mask(tmp_path / name, Reading())[0], MASK)


@pytest.mark.parametrize("name", ["camera", "retina", "astronaut", "glow"])
def test_photographs_need_a_threshold(tmp_path, name):
    from skimage import data

    glow = ndimage.gaussian_filter(MASK * 200.0, 2) + np.random.default_rng(0).poisson(8, MASK.shape)
    Image.fromarray(glow.astype(np.uint8) if name == "glow" else getattr(data, name)()).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="`threshold`"):
        read_graph(tmp_path / "a.png")
    if name == "glow":
        assert read_graph(tmp_path / "a.png", threshold=100).length == pytest.approx(540, rel=0.02)


@pytest.mark.parametrize("pixels", [[], [(5, 5)], [(2, 2), (9, 9)], [(5, 5), (5, 6)]])
def test_empty_and_tiny_skeletons_are_input_errors(tmp_path, pixels):
    mask = np.zeros((20, 20), bool)
    for pixel in pixels:
        mask[pixel] = True
    with pytest.raises(InputError, match=r"blank|no piece"):
        graph_of(tmp_path, mask)


def test_objects_at_the_border_keep_their_topology(tmp_path):
    mask = np.zeros((100, 200), bool)
    mask[:3] = mask[:, 99:102] = True
    graph = graph_of(tmp_path, mask)
    assert (graph.n_edges, graph.length) == (3, pytest.approx(298, rel=0.02))


def test_closing_joining_and_spur_pruning(tmp_path):
    broken = drawn([(-150, -4), (4, 150), (50, 50 + 12j)], 3)
    assert graph_of(tmp_path, broken).info["n_components"] == 2
    assert graph_of(tmp_path, broken, closing=3).info["n_components"] == 1
    pruned = graph_of(tmp_path, broken, prune_spurs=20)
    assert (pruned.n_edges, pruned.length) == (1, pytest.approx(300, rel=0.02))


def test_radii_are_the_distance_transform():
    spacing = np.array([2.0, 0.5])
    segments = skeleton_segments(MASK, spacing, 6)
    expected = ndimage.distance_transform_edt(MASK, spacing)[tuple(np.rint(segments.vertices / spacing).astype(int).T)]
    assert np.allclose(segments.radii, expected)


@pytest.mark.parametrize("width", [2, 3, 4, 5, 6])
def test_bars_survive_3d_thinning(tmp_path, width):
    mask = np.zeros((20, 90, 120), bool)
    mask[8 : 8 + width, 8 : 8 + width, 5:115] = True
    assert graph_of(tmp_path, mask).length == pytest.approx(110 - width, abs=4)
    mask[8 : 8 + width, 8:85, 60 : 60 + width] = True
    assert graph_of(tmp_path, mask).length == pytest.approx(187 - 2 * width, abs=6)


def test_voxel_size_comes_from_the_header_or_the_setting(tmp_path):
    volume = np.zeros((9, 12, 70), np.uint8)
    for k in range(60):
        volume[4, 5, 5 + k] = 1
    nibabel.save(nibabel.Nifti1Image(volume, np.diag([0.5, 0.5, 2, 1])), tmp_path / "a.nii.gz")
    assert read_graph(tmp_path / "a.nii.gz").length == pytest.approx(118)
    assert read_graph(tmp_path / "a.nii.gz", [1, 1, 3]).length == pytest.approx(177)
    assert graph_of(tmp_path, volume, voxel_size=[0.1, 1, 1]).length == pytest.approx(5.9)


def test_each_object_is_a_graph_in_the_field_s_coordinates(tmp_path):
    field = drawn([(-150 - 99j, -50 - 99j), (50j, 150j), (100, 100.5)], 2)
    Image.fromarray(field).save(tmp_path / "a.png")
    objects = dict(read_objects(tmp_path / "a.png", Reading()))
    assert list(objects) == [1, 3]
    assert np.allclose([graph.centroid for graph in objects.values()], [(110, 111), (210, 310)], atol=1.5)
    assert measure(objects[1], "extended")["mask_area"] == field[:150].sum()


def test_oversized_and_broken_images_are_refused(tmp_path, monkeypatch):
    for name in ("a.png", "a.tif", "a.nii.gz"):
        (tmp_path / name).write_bytes(b"not an image")
        with pytest.raises(InputError, match="not a readable"):
            read_graph(tmp_path / name)
    monkeypatch.setattr(raster, "MAX_PIXELS", 1000)
    with pytest.raises(InputError, match="the limit is 1,000"):
        graph_of(tmp_path, MASK)


def test_real_formats(data):
    lengths = {path.stem: read_graph(path).length for path in (data / "mask_formats/files").iterdir()}
    originals = {"hrf_01_h_lossy": "retina_hrf/files/01_h.tif", "hrf_09_h_classes": "retina_hrf/files/09_h.tif"}
    for name, original in (originals | {"drive_01_artery_vein": "retina_drive/files/01_manual1.gif"}).items():
        assert lengths[name] == pytest.approx(read_graph(data / original).length, rel=0.02)
    assert 20_000 < lengths["fives_rgba"] < lengths["fives_rgb"] < 40_000
