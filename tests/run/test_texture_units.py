"""Filtering, addressing and texel formats, against values worked out from Vulkan's equations."""

import numpy as np
import pytest
from running import module_of

from wavec.run.arrays import run_with_arrays
from wavec.run.engines import Runner

RAMP = np.array([[0, 1, 2, 3], [10, 11, 12, 13]], np.float32)
LEVELS = [np.full((4 >> level, 4 >> level), 8 * level, np.float32) for level in range(3)]
FACES = np.arange(6, dtype=np.float32).repeat(4).reshape(6, 2, 2)
TEXEL = "%a: f32, %b: f32, %c: f32, %d: f32"


def read(type, operation, texture, results=TEXEL, **sampler):
    """The results of one operation."""
    names = [result.split(":")[0] for result in results.split(", ")]
    stores = "\n".join(f"store @Out[{index}], {name}" for index, name in enumerate(names))
    declarations = f"image @T: image<{type}>\nsampler @S: sampler"
    module = module_of(f"{results} = {operation}\n{stores}", declarations, "compute @main", "f32")
    out = np.zeros(len(names), np.float32)
    run_with_arrays(Runner(module), {"Out": out, "T": texture, "S": sampler})
    return out.tolist()


def sample(coordinates, more="lod(0.0)"):
    return f"sample_lod @T sampler(@S) coordinates({coordinates}) {more}"


def test_linear_filter_weighs_four_texels_and_fills_missing_channels():
    assert read("2d, f32, 4", sample("0.3125, 0.5"), RAMP) == [5.75, 0, 0, 1]


@pytest.mark.parametrize(
    ("address", "expected"),
    [("clamp", 0), ("repeat", 2), ("mirror", 1), ("mirror_once", 1), ("border", 7)],
)
def test_address_modes(address, expected):
    settings = {"filter": "nearest", "address": address, "border": [7, 7, 7, 7]}
    assert read("2d, f32, 4", sample("-0.375, 0.25"), RAMP, **settings)[0] == expected


@pytest.mark.parametrize(
    ("more", "settings", "expected"),
    [
        ("lod(0.75)", {}, 8),
        ("lod(0.75)", {"mip_filter": "linear"}, 6),
        ("lod(0.0)", {"lod_bias": 9}, 16),
        ("lod(2.0)", {"max_lod": 1}, 8),
        ("ddx(0.5, 0.0) ddy(0.0, 0.25)", {}, 8),
        ("ddx(0.0, 0.0) ddy(0.0, 0.0) min_lod(2.0)", {}, 16),
    ],
)
def test_level_of_detail(more, settings, expected):
    assert read("2d, f32, 4", sample("0.5, 0.5", more), LEVELS, **settings)[0] == expected


def test_implicit_level_comes_from_the_quad():
    body = f"""%x: i32 = and %t, 1
        %f: f32 = u2f %x
        {TEXEL} = sample @T sampler(@S) coordinates(%f, 0.0) bias(-1.0)
        %lod: f32, %raw: f32 = query_lod @T sampler(@S) coordinates(%f, 0.0)
        store @Out[0], %a
        store @Out[1], %lod"""
    module = module_of(body, "image @T: image<2d, f32, 4>\nsampler @S: sampler", out="f32")
    out = np.zeros(2, np.float32)
    run_with_arrays(Runner(module), {"Out": out, "T": LEVELS})
    assert out.tolist() == [8, 2]


def test_gather_goes_anticlockwise_from_the_bottom_left():
    gather = "gather @T sampler(@S) coordinates(0.25, 0.5) offset(1, 0) component(0)"
    assert read("2d, f32, 4", gather, RAMP) == [11, 12, 2, 1]


def test_comparison_comes_before_the_filter():
    operation = sample("0.25, 0.5", "compare(0.5) lod(0.0)")
    assert read("2d, f32, 4", operation, RAMP, "%a: f32", comparison="less") == [0.75]


@pytest.mark.parametrize(
    ("direction", "expected"),
    [("1.0, 0.0, 0.0", 0), ("0.0, -2.0, 0.1", 3), ("0.0, 0.0, -1.0", 5), ("1.0, 0.0, 1.0", 2)],
)
def test_cube_picks_a_face_and_filters_across_its_edge(direction, expected):
    assert read("cube, f32, 4", sample(direction), FACES)[0] == expected


def test_layer_is_rounded_and_depth_is_filtered():
    assert read("2d, f32, 4 arrayed", sample("0.5, 0.5, 2.6"), FACES)[0] == 3
    assert read("3d, f32, 4", sample("0.5, 0.5, 0.5"), FACES)[0] == 2.5


def test_load_picks_a_sample():
    texture = np.arange(8, dtype=np.float32).reshape(1, 2, 4)
    load = "image_load @T coordinates(1, 0) sample(2)"
    assert read("2d, f32, 4 multisampled", load, texture)[0] == 6


def test_bytes_are_normalized_both_ways():
    body = f"""{TEXEL} = image_load @T coordinates(0, 0)
        image_store @T coordinates(1, 0) texel(%a, 0.5, 2.0, -1.0)
        store @Out[0], %b"""
    module = module_of(body, "image @T: image<2d, f32, 4> writable", out="f32")
    texture, out = np.array([[[51, 255, 0, 0], [9] * 4]], np.uint8), np.zeros(1, np.float32)
    run_with_arrays(Runner(module), {"Out": out, "T": texture})
    assert (texture[0, 1].tolist(), out[0]) == ([51, 128, 255, 0], 1)


@pytest.mark.parametrize("coordinate", ["0x7fc00000:f32", "inf", "-inf", "1e38"])
@pytest.mark.parametrize("type", ["3d", "cube"])
def test_wild_coordinates_give_some_texel(type, coordinate):
    operation = sample(", ".join([coordinate] * 3), f"lod({coordinate})")
    assert 0 <= read(f"{type}, f32, 4", operation, FACES, address="repeat")[0] <= 5
