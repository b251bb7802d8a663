"""What image files say about their axes, scale and classes. All images are synthetic."""

import nibabel
import nrrd
import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

from morphograph import InputError, measure, read_graph
from morphograph.config.settings import Reading
from morphograph.errors import ProblemsError
from morphograph.readers.batch import read_batch
from morphograph.readers.mask import load_mask, read_objects
from morphograph.study.graph_checks import check_units
from morphograph.study.members import Member
from morphograph.study.voxel_sizes import voxel_size_in
from planning import load
from test_stacks import stack

ACROSS, DOWN = np.zeros((2, 60, 80), np.uint8)
ACROSS[28:33, 10:70] = DOWN[5:55, 38:43] = 1
CROSS = ACROSS | DOWN
SLAB = np.pad(np.stack([CROSS] * 3), ((2, 2), (0, 0), (0, 0)))


def imagej(path, pixels, axes, size=None, **metadata):
    resolution = None if size is None else (1 / size[0], 1 / size[1])
    tifffile.imwrite(path, pixels, imagej=True, resolution=resolution, metadata={"axes": axes, **metadata})
    return path


def ome(path, pixels, axes, size=(), units=()):
    metadata = {f"PhysicalSize{axis}": value for axis, value in zip("XYZ", size, strict=False)}
    metadata |= {f"PhysicalSize{axis}Unit": unit for axis, unit in zip("XYZ", units, strict=False)}
    tifffile.imwrite(path, pixels, ome=True, photometric="minisblack", metadata={"axes": axes, **metadata})
    return path


def nifti(path, pixels, size, unit):
    image = nibabel.Nifti1Image(pixels.T, np.diag([*size, 1]))
    image.header.set_xyzt_units(unit, "sec")
    nibabel.save(image, path)
    return path


def slicer(path, pixels, **header):
    nrrd.write(str(path), pixels.T, {key.replace("_", " "): value for key, value in header.items()})
    return path


def picture(path, pixels, palette=None):
    image = Image.fromarray(pixels.astype(np.uint8))
    if palette is not None:
        image.putpalette(palette)
    image.save(path)
    return path


def mask_in(path, **settings):
    return load_mask(path, Reading(**settings)).pixels


@pytest.mark.parametrize("seed", range(3))
def test_one_random_tree_comes_back_from_every_convention(tmp_path, seed):
    rng = np.random.default_rng(seed)
    size = np.array([0.5, 0.25, rng.integers(1, 4)])
    tips = np.array([(20, 0, 0), (-10, 18, 0), (-10, -18, 0)]) + rng.uniform(-5, 5, (3, 3))
    mask = stack([(np.zeros(3), tip) for tip in tips], 2, size, seed).astype(np.uint8)
    other = np.roll(mask, 5, axis=2)
    turn = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    layered = np.vstack([np.full(3, np.nan), np.diag(size)])
    microns = {"spacing": size[2], "unit": "micron"}
    tifffile.imwrite(tmp_path / "plain.tif", mask, photometric="minisblack", resolution=(300, 300))
    for plane in mask:
        tifffile.imwrite(tmp_path / "appended.tif", plane, append=True)
    given = {"voxel_size": size, "unit": "\N{MICRO SIGN}m"}
    files = {
        tmp_path / "plain.tif": given,
        tmp_path / "appended.tif": given,
        imagej(tmp_path / "as_channels.tif", mask, "CYX"): given,
        imagej(tmp_path / "a.tif", mask, "ZYX", size, **microns): {},
        imagej(tmp_path / "b.tif", mask, "ZYX", size, spacing=size[2] * 1000, unit="\\u00B5m", zunit="nm"): {},
        imagej(tmp_path / "c.tif", mask, "ZYX", size / 1e4, spacing=size[2] / 1e4, unit="cm"): {},
        imagej(tmp_path / "d.tif", np.stack([other, mask], 1), "ZCYX", size, **microns): {"channel": 2},
        ome(tmp_path / "a.ome.tif", mask, "ZYX", size): {},
        ome(tmp_path / "b.ome.tif", mask, "ZYX", size * [1000, 1000, 1], ["nm", "nm"]): {},
        ome(tmp_path / "c.ome.tif", np.stack([0 * mask, mask])[None], "TCZYX", size): {},
        nifti(tmp_path / "a.nii", mask, size, "micron"): {},
        nifti(tmp_path / "b.nii.gz", mask[None], size / 1e3, "mm"): {},
        nifti(tmp_path / "c.nii", mask * 7 + other * (1 - mask), size, "unknown"): {"unit": "um", "mask_values": 7},
        nifti(tmp_path / "d.nii", np.stack([other, mask]), size, "micron"): {"channel": 2},
        slicer(tmp_path / "a.nrrd", mask, spacings=size, units=["microns"] * 3, encoding="raw"): {},
        slicer(tmp_path / "b.nhdr", mask, space_directions=size[:, None] * turn, space_units=["um"] * 3): {},
        slicer(tmp_path / "c.seg.nrrd", np.stack([mask, other], -1), space_directions=layered): {
            "channel": 1,
            "unit": "um",
        },
    }
    graphs = {path.name: read_graph(path, **settings) for path, settings in files.items()}
    assert graphs["plain.tif"].length == pytest.approx(np.linalg.norm(tips, axis=1).sum(), rel=0.06)
    for name, graph in graphs.items():
        assert (graph.n_edges, graph.info["unit"]) == (3, "um"), name
        assert graph.length == pytest.approx(graphs["plain.tif"].length, rel=1e-4), name


def test_a_printer_s_resolution_or_a_placeholder_is_no_calibration(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", CROSS, resolution=(300, 300), resolutionunit="inch")
    for path in (
        tmp_path / "a.tif",
        nifti(tmp_path / "a.nii", CROSS[None], (1, 1, 1), "unknown"),
        imagej(tmp_path / "no_unit.tif", CROSS, "YX", [1 / 72] * 2),
        imagej(tmp_path / "b.tif", CROSS, "YX", [1 / 220] * 2, unit="inch"),
        imagej(tmp_path / "c.tif", CROSS, "YX", [2.54 / 72] * 2, unit="cm"),
        ome(tmp_path / "d.ome.tif", CROSS, "YX", [352.778] * 2),
    ):
        mask = load_mask(path, Reading())
        assert (mask.spacing.tolist(), mask.unit) == ([1, 1], "px")


def test_a_stack_needs_its_slice_spacing(tmp_path):
    path = ome(tmp_path / "a.ome.tif", SLAB, "ZYX", [0.5, 0.5])
    with pytest.raises(InputError, match="`voxel_size`"):
        read_graph(path)
    assert read_graph(path, project_xy=True).length == pytest.approx(50, rel=0.05)


def test_the_unit_changes_lengths_and_nothing_else(tmp_path):
    path = imagej(
        tmp_path / "a.tif", np.triu(np.tril(np.ones((60, 80), np.uint8), 9), 7) | DOWN, "YX", (0.5, 0.5), unit="um"
    )
    usual = measure(read_graph(path))
    for unit, per_micrometre in {"nm": 1000, "mm": 1e-3, "m": 1e-6}.items():
        features = measure(read_graph(path, unit=unit))
        assert features["branch_length"] == pytest.approx(usual["branch_length"] * per_micrometre, rel=1e-4)
        assert features["bending_energy"] == pytest.approx(usual["bending_energy"] / per_micrometre**2, rel=0.01)
    assert measure(read_graph(path, unit="px"))["branch_length"] == pytest.approx(2 * usual["branch_length"])
    with pytest.raises(InputError, match="Pixels cannot be converted"):
        read_graph(picture(tmp_path / "a.png", CROSS), unit="um")


def test_a_network_in_metres_is_converted(tmp_path):
    path = tmp_path / "a.geojson"
    path.write_text('{"type": "LineString", "coordinates": [[10.5, 0], [10.51, 0]]}')
    graph = read_graph(path, unit="km", crs="EPSG:4326")
    assert (graph.length, graph.info["length_read"]) == pytest.approx((1.113, 1.113), rel=0.01)


def test_a_cohort_has_one_unit(tmp_path):
    def check(*rows, unit=None):
        members = [Member(str(k), path.name, str(path), 0, voxel_size=size) for k, (path, size) in enumerate(rows)]
        graphs, records = read_batch(members, "mask", Reading(unit=unit))
        check_units(records, unit, has_bending_scale=False)
        return [graph.length for graph in graphs.values()]

    calibrated = imagej(tmp_path / "a.tif", CROSS, "YX", (0.5, 0.5), unit="um"), None
    in_nanometres = ome(tmp_path / "b.ome.tif", CROSS, "YX", (500, 500), ("nm", "nm")), None
    bare = picture(tmp_path / "c.png", CROSS)
    assert check(calibrated, in_nanometres, (bare, (0.5, 0.5)), unit="um") == pytest.approx([50] * 3, rel=0.05)
    assert check(calibrated, in_nanometres) == pytest.approx([50] * 2, rel=0.05)
    with pytest.raises(InputError, match=r"um \(0\); px \(1\).*`voxel_size`"):
        check(calibrated, (bare, None))
    with pytest.raises(InputError, match="Set `unit`"):
        check(calibrated, (bare, (0.5, 0.5)))
    with pytest.raises(InputError, match="`bending_scale`"):
        check(calibrated, (bare, (500, 500)), unit="um")


def test_voxel_sizes_as_people_type_them():
    for cell in ("0.5 x 0.5 x 2", "0.5x0.5x2", "[0.5, 0.5, 2]", "0.5,0.5,2", "0,5; 0,5; 2", "0,5 0,5 2"):
        assert voxel_size_in(cell) == (0.5, 0.5, 2)
    assert (voxel_size_in("0,5"), voxel_size_in("")) == ((0.5, 0.5), None)
    for cell in ("1,5", "0.5 um", "0 x 1", "1 2 3 4", "n/a"):
        with pytest.raises(InputError, match="not clear"):
            voxel_size_in(cell)


def test_a_row_s_own_unit_is_converted_or_refused(tmp_path):
    sheet = "sample,path,voxel_size,unit\na,a.swc,500 x 500 x 2000,nm\nb,b.swc,1 x 1 x 3,microns\n"
    members = load(tmp_path, sheet, unit="um").checked.members
    assert [member.voxel_size for member in members] == [(0.5, 0.5, 2), (1, 1, 3)]
    for text, settings in ((sheet, {}), (sheet.replace("500 x 500 x 2000", ""), {"unit": "um"})):
        with pytest.raises(InputError, match="in nm, um"):
            load(tmp_path, text, **settings)


def test_the_planner_notes_each_row_s_voxel_size_and_data_file(tmp_path):
    slicer(tmp_path / "a.nhdr", SLAB)
    sheet = "sample,path,Voxel size\na,a.nhdr,1 x 1 x 3\nb,a.nhdr,{}\n"
    first, second = load(tmp_path, sheet.format(""), kind="mask").checked.members
    assert (first.voxel_size, second.voxel_size) == ((1, 1, 3), None)
    assert first.companions == (str(tmp_path / "a.raw.gz"),)
    with pytest.raises(ProblemsError, match="line 3: the voxel_size 'big'"):
        _ = load(tmp_path, sheet.format("big"), kind="mask").checked


def test_channels_are_neither_alpha_nor_merged(tmp_path):
    channels = np.stack([ACROSS, 0 * DOWN, 0 * DOWN, DOWN]) * 255
    tifffile.imwrite(tmp_path / "planar.tif", channels, photometric="rgb", planarconfig="separate")
    tifffile.imwrite(tmp_path / "samples.tif", np.moveaxis(channels, 0, -1), photometric="rgb")
    for path in (imagej(tmp_path / "a.tif", channels, "CYX"), tmp_path / "planar.tif", tmp_path / "samples.tif"):
        with pytest.raises(InputError, match="`channel`"):
            read_graph(path)
        assert np.array_equal(mask_in(path, channel=1), ACROSS)
        assert np.array_equal(mask_in(path, channel=4), DOWN)
        with pytest.raises(InputError, match="no channel 5"):
            read_graph(path, channel=5)
    assert np.array_equal(mask_in(tmp_path / "planar.tif", voxel_size=(1, 1, 1)), channels > 0)


def test_true_alpha_in_a_tiff_is_the_drawing(tmp_path):
    for mode in ("LA", "RGBA"):
        Image.fromarray(np.dstack([0 * CROSS, 255 * CROSS])).convert(mode).save(tmp_path / "a.tif")
        assert np.array_equal(mask_in(tmp_path / "a.tif"), CROSS)


def test_time_and_stage_positions_are_not_z(tmp_path):
    with tifffile.TiffWriter(tmp_path / "positions.ome.tif") as file:
        for _ in range(3):
            file.write(CROSS)
    refusals = {
        imagej(tmp_path / "a.tif", SLAB, "TYX"): "time",
        ome(tmp_path / "a.ome.tif", SLAB, "TYX"): "time",
        nifti(tmp_path / "a.nii", SLAB[:, None], (1, 1, 1), "mm"): "time",
        slicer(tmp_path / "a.nrrd", SLAB, kinds=["domain", "domain", "time"]): "time",
        tmp_path / "positions.ome.tif": "stage positions",
        imagej(tmp_path / "b.tif", SLAB, "CYX"): "`voxel_size`.*`channel`",
    }
    for path, cause in refusals.items():
        with pytest.raises(InputError, match=cause):
            read_graph(path)


WRITERS = {
    "pillow.tif": lambda path: Image.fromarray(SLAB[0]).save(
        path, save_all=True, append_images=[*map(Image.fromarray, SLAB[1:])], compression="tiff_lzw"
    ),
    "shaped.tif": lambda path: tifffile.imwrite(path, SLAB, compression="zlib"),
    "big.tif": lambda path: tifffile.imwrite(path, SLAB, bigtiff=True, metadata=None),
    "imagej.tif": lambda path: imagej(path, SLAB, "ZYX"),
    "one_header.tif": lambda path: tifffile.imwrite(path, SLAB, imagej=True, truncate=True, metadata={"axes": "ZYX"}),
    "a.ome.tif": lambda path: ome(path, SLAB, "ZYX"),
    "a.nrrd": lambda path: slicer(path, SLAB),
    "a.nii": lambda path: nifti(path, SLAB, (1, 1, 1), "mm"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_is_cut_short_is_refused(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    assert np.array_equal(mask_in(path), SLAB)
    whole = path.read_bytes()
    for share in np.linspace(0, 0.95, 40):
        path.write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(InputError):
            mask_in(path)


def test_thresholds_and_numbers_are_stored_values(tmp_path):
    values, colours = 20 + 180 * CROSS, np.random.default_rng(0).integers(150, 256, (256, 3), np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", values, colormap=colours.T.astype(np.uint16) << 8)
    inverted = np.repeat(np.arange(256)[::-1], 3).tolist()
    with_tables = picture(tmp_path / "a.png", values, colours.tobytes()), picture(tmp_path / "b.png", values, inverted)
    packed_greys = picture(tmp_path / "c.png", 1 - CROSS, [200] * 3 + [20] * 3)
    for path in (tmp_path / "a.tif", *with_tables, packed_greys):
        assert np.array_equal(mask_in(path, threshold=100), CROSS)
        assert np.array_equal(mask_in(path, mask_values=("200",)), CROSS)


def test_mask_values_pick_colours(tmp_path):
    classes, colours = ACROSS + 2 * DOWN, np.array([[0, 0, 0], [255, 0, 0], [0, 0, 255], [0, 255, 0]], np.uint8)
    for path in (
        picture(tmp_path / "a.png", colours[classes]),
        picture(tmp_path / "b.png", classes, colours.tobytes()),
    ):
        assert np.array_equal(mask_in(path, mask_values=("#FF0000", "#00ff00")), ACROSS)
        with pytest.raises(InputError, match="#000000, #0000ff, #00ff00, #ff0000"):
            read_graph(path, mask_values="#ffff00")
    with pytest.raises(InputError, match="JPEG"):
        read_graph(picture(tmp_path / "a.jpg", colours[classes]), mask_values="#ff0000")
    with pytest.raises(InputError, match="Remove one"):
        read_graph(tmp_path / "b.png", mask_values=1, threshold=0)


@pytest.mark.parametrize("margin", [2, 15, 60])
def test_tissue_is_not_taken_for_the_object(tmp_path, margin):
    path = picture(tmp_path / "a.png", np.pad(128 + 127 * CROSS, margin))
    with pytest.raises(InputError, match=r"0, 128, 255.*`mask_values`"):
        read_graph(path)
    assert read_graph(path, mask_values=255).n_edges == 4


def test_a_label_is_an_object_even_where_it_touches_another(tmp_path):
    labels = np.where(DOWN, 70_000, ACROSS * np.uint32(3))
    tifffile.imwrite(tmp_path / "a.tif", labels)

    def lengths(path, **settings):
        return {number: graph.length for number, graph in read_objects(path, Reading(**settings))}

    assert lengths(tmp_path / "a.tif") == pytest.approx({3: 56, 70_000: 46}, abs=2)
    assert lengths(tmp_path / "a.tif", closing=1) == pytest.approx({3: 56, 70_000: 46}, abs=2)
    assert list(lengths(tmp_path / "a.tif", threshold=0)) == [1]
    assert list(lengths(picture(tmp_path / "a.png", 255 * np.dstack([DOWN, CROSS - DOWN, 0 * DOWN])))) == [1, 2]
    soft_edges = np.rint(ndimage.gaussian_filter(CROSS * 7.0, 0.7)) * 36
    assert list(lengths(picture(tmp_path / "b.png", soft_edges))) == [1]
