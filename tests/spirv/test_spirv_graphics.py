"""Vertex and pixel shaders, drawn by a Vulkan driver."""

import numpy as np
import pytest
from oracles import offload_format as offload
from spirv_support import read, written

from wavec.passes.pipelines import optimize

graphics = pytest.importorskip("oracles.vulkan_graphics", exc_type=(ImportError, OSError))
Draw, CLEAR = graphics.Draw, graphics.CLEAR_COLOR

SIZE = 8
Y, X = np.mgrid[:SIZE, :SIZE] + 0.5  # the centers of the pixels
ZERO, ONE = np.zeros_like(X), np.ones_like(X)
# One triangle over the whole target, whose corners have a w of 1, 2 and 4.
CORNERS = np.array([[-1, -1, 0.25, 1], [6, -2, 0.5, 2], [-4, 12, 1, 4]], "f4")
ON_SCREEN = np.array([1 - (X + Y) / (2 * SIZE), X / (2 * SIZE), Y / (2 * SIZE)])  # their weights
W = 1 / np.tensordot(1 / CORNERS[:, 3], ON_SCREEN, 1)
IN_SPACE = ON_SCREEN / CORNERS[:, 3, None, None] * W

COVER = """
float4 vertex(uint id : SV_VertexID) : SV_Position {
  return float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0.25, 1);
}"""


def image(*channels):
    return np.stack(np.broadcast_arrays(*channels), -1)


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)


@pytest.fixture
def ours(cli, tmp_path):
    """Compiles as the `dxc` fixture does."""

    def compile(text, *flags):
        source, output = tmp_path / "shader.hlsl", tmp_path / "shader.spv"
        source.write_text(text)
        done = cli("dxc", *flags, "-Fo", output, source)
        assert done.status == 0, done.err
        return output.read_bytes()

    return compile


def stages(compile, text, vertex_flags=(), pixel_flags=()):
    return (
        compile(text, "-spirv", "-T", "vs_6_6", "-Dvertex=main", *vertex_flags),
        compile(text, "-spirv", "-T", "ps_6_6", "-Dpixel=main", *pixel_flags),
    )


def recompiled(spirv):
    module = read(spirv)
    optimize(module, "3")
    return written(module)


@pytest.fixture(params=["from HLSL", "from DXC's SPIR-V"])
def draw(request, lavapipe, ours):
    """Draws the functions `vertex` and `pixel` of some HLSL, with SPIR-V that wavec wrote."""

    def through_dxc(text, *flags):
        return recompiled(request.getfixturevalue("dxc").compile(text, *flags))

    def run(text, vertex_flags=(), pixel_flags=(), **settings):
        compile = ours if request.param == "from HLSL" else through_dxc
        return lavapipe.render(*stages(compile, text, vertex_flags, pixel_flags), Draw(**settings))

    return run


VARYINGS = """
struct Varyings {
  float4 position : SV_Position;
  float smooth : A;
  noperspective float straight : B;
  nointerpolation float flat : C;
  centroid float inside : D;
  int2 whole : E;
  float2x2 turn : F;
  float pair[2] : G;
  bool odd : H;
};
Varyings vertex(float4 position : POSITION, float value : VALUE, int2 whole : WHOLE) {
  Varyings v = {position, value.xxxx, whole, value * float4(1, 2, 3, 4), 5, -value, whole.y & 1};
  return v;
}
void pixel(Varyings v, out float4 a : SV_Target0, out float4 b : SV_Target1,
           out float4 c : SV_Target2, out float4 d : SV_Target3) {
  a = float4(v.smooth, v.straight, v.flat, v.inside);
  b = float4(v.whole, v.pair[0], v.pair[1]);
  c = float4(v.turn[0], v.turn[1]);
  d = float4(v.odd, v.pair[uint(v.position.x) & 1], 0, 0);
}"""
VALUES = np.array([3, 5, 11], "f4")
# lavapipe loses `noperspective` values when it clips. So this triangle fits a target of twice the
# size, whose first quarter then looks as the whole does with CORNERS.
UNCLIPPED = CORNERS.copy()
UNCLIPPED[:, :2] = (CORNERS[:, :2] - CORNERS[:, 3:]) / 2
ATTRIBUTES = [UNCLIPPED, VALUES[:, None], np.array([[-7, 9], [1, 2], [3, 4]], "i4")]


def test_inputs_are_interpolated_as_their_modifiers_say(draw):
    colors = draw(VARYINGS, attributes=ATTRIBUTES, size=2 * SIZE, target_count=4).colors
    colors = colors[:, :SIZE, :SIZE]
    smooth, straight = np.tensordot(VALUES, IN_SPACE, 1), np.tensordot(VALUES, ON_SCREEN, 1)
    assert_close(colors[0], image(smooth, straight, 3, smooth))
    assert_close(colors[1], image(-7, 9, 5, -smooth))
    assert_close(colors[2], image(smooth, 2 * smooth, 3 * smooth, 4 * smooth))
    assert_close(colors[3], image(1, np.where(X // 1 % 2, -smooth, 5), 0, 0))


def test_our_stages_link_with_those_of_dxc(lavapipe, ours, dxc):
    settings = Draw(ATTRIBUTES, target_count=4)
    mine, theirs = stages(ours, VARYINGS), stages(dxc.compile, VARYINGS)
    expected = lavapipe.render(*theirs, settings).colors
    assert_close(lavapipe.render(mine[0], theirs[1], settings).colors, expected)
    assert_close(lavapipe.render(theirs[0], mine[1], settings).colors, expected)


POSITION = """
float4 vertex(float4 position : POSITION) : SV_Position { return position; }
float4 pixel(float4 position : SV_Position) : SV_Target { return position; }"""


@pytest.mark.parametrize(("flags", "w"), [([], 1 / W), (["-fvk-use-dx-position-w"], W)])
def test_the_position_of_a_pixel(draw, flags, w):
    frame = draw(POSITION, pixel_flags=flags, attributes=[CORNERS])
    assert_close(frame.colors[0], image(X, Y, 0.25, w))
    assert_close(frame.depth, ONE / 4)


def test_invert_y_turns_the_picture_over(draw):
    frame = draw(POSITION, vertex_flags=["-fvk-invert-y"], attributes=[CORNERS])
    assert_close(frame.colors[0], image(X, Y, 0.25, 1 / W[::-1]))


NUMBERS = """
struct Varyings { float4 position : SV_Position; uint2 ids : IDS; };
Varyings vertex(float2 at : POSITION, uint id : SV_VertexID, uint instance : SV_InstanceID) {
  Varyings v = {at, 0, 1, id, instance};
  return v;
}
float4 pixel(Varyings v, uint primitive : SV_PrimitiveID, bool front : SV_IsFrontFace) : SV_Target {
  return float4(v.ids, primitive, front);
}"""


@pytest.mark.parametrize(
    ("flags", "instance"), [([], 6), (["-fvk-support-nonzero-base-instance"], 1)]
)
def test_system_values_number_vertices_instances_and_triangles(draw, flags, instance):
    left, right = [[0, -3], [0, 3], [-3, 0]], [[0, -3], [0, 3], [3, 0]]  # clockwise, and not
    corners = np.array([[0, 0], [0, 0], *left, *right], "f4")
    frame = draw(NUMBERS, flags, attributes=[corners], vertices=range(2, 8), instances=range(5, 7))
    second = X > SIZE / 2
    assert_close(frame.colors[0], image(2 + 3 * second, instance, second, ~second))


def test_clip_distances_cut_a_triangle_and_reach_its_pixels(draw):
    text = """
    struct Varyings {
      float4 position : SV_Position; float far : SV_ClipDistance1; float2 near : SV_ClipDistance0;
    };
    Varyings vertex(float4 at : POSITION) {
      Varyings v = {at, at.w / 2 - at.y, at.x, at.w * 7};
      return v;
    }
    float4 pixel(Varyings v) : SV_Target { return float4(v.near, v.far, 0) * v.position.w; }"""
    x, y = 2 * X / SIZE - 1, 2 * Y / SIZE - 1
    expected = np.where(image((x > 0) & (y < 0.5)), image(x, 7, 0.5 - y, 0), CLEAR)
    assert_close(draw(text, attributes=[CORNERS]).colors[0], expected)


def at_corner(values, column=None, row=None):
    """For each pixel, the value in this column or row of its quad."""
    rows, columns = np.mgrid[:SIZE, :SIZE]
    return values[
        rows if row is None else rows & ~1 | row,
        columns if column is None else columns & ~1 | column,
    ]


PRODUCT = X * X * Y
ACROSS = at_corner(PRODUCT, column=1) - at_corner(PRODUCT, column=0)
DOWN = at_corner(PRODUCT, row=1) - at_corner(PRODUCT, row=0)


def test_derivatives_and_quad_operations(draw):
    text = """
    void pixel(float4 p : SV_Position, out float4 a : SV_Target0, out float4 b : SV_Target1) {
      float v = p.x * p.x * p.y, plane = 2 * p.x - 3 * p.y;
      a = float4(ddx_fine(v), ddy_fine(v), ddx(plane) + 8 * ddy_coarse(plane), fwidth(plane));
      b = float4(QuadReadAcrossX(v), QuadReadAcrossY(v), QuadReadAcrossDiagonal(v),
                 QuadReadLaneAt(v, 2));
    }"""
    colors = draw(COVER + text, [], ["-fspv-target-env=vulkan1.1"], target_count=2).colors
    assert_close(colors[0], image(ACROSS, DOWN, -22, 5))
    other = np.arange(SIZE) ^ 1
    swapped = PRODUCT[:, other], PRODUCT[other], PRODUCT[other][:, other]
    assert_close(colors[1], image(*swapped, at_corner(PRODUCT, 0, 1)))


def test_quad_votes_and_a_lane_that_is_not_constant(lavapipe, ours):
    text = """
    float4 pixel(float4 p : SV_Position) : SV_Target {
      float v = p.x * p.x * p.y;
      return float4(QuadAny(v > 99), QuadAll(v > 99), QuadReadLaneAt(v, uint(p.x) / 2), 0);
    }"""
    frame = lavapipe.render(*stages(ours, COVER + text, pixel_flags=["-T", "ps_6_7"]), Draw())
    corners = [at_corner(PRODUCT, lane & 1, lane >> 1) for lane in range(4)]
    chosen = np.choose(X.astype(int) // 2, corners)
    assert_close(frame.colors[0], image(corners[3] > 99, corners[0] > 99, chosen, 0))


def pipeline(*resources, samplers=None):
    """Each resource is a kind and a `Buffer`, or "Sampler" and a name. Bindings count from 0."""
    buffers = {data.name: data for kind, data in resources if kind != "Sampler"}
    bound = [
        offload.Resource(data if kind == "Sampler" else data.name, kind, 0, binding)
        for binding, (kind, data) in enumerate(resources)
    ]
    return offload.Pipeline("main", buffers, bound, samplers=samplers or {})


def counters(count):
    return "RWStructuredBuffer", offload.Buffer("counts", "UInt32", [bytes(4 * count)])


def counted(frame):
    return np.frombuffer(frame.buffers["counts"].blocks[0], "u4").tolist()


@pytest.mark.parametrize("environment", ["vulkan1.1", "vulkan1.3"])
@pytest.mark.parametrize("level", ["-O0", "-O3"])
def test_a_discarded_pixel_writes_nothing_and_still_helps(lavapipe, ours, environment, level):
    text = """
    RWStructuredBuffer<uint> counts : register(u0);
    float4 pixel(float4 p : SV_Position) : SV_Target {
      InterlockedAdd(counts[0], 1);
      for (uint i = 0; i < uint(p.y); ++i) clip(int(p.x + i) % 5 - 1);
      InterlockedAdd(counts[1], 1);
      float v = p.x * p.x * p.y;
      return float4(ddx_fine(v), ddy_fine(v), IsHelperLane(), QuadReadAcrossX(IsHelperLane()));
    }"""
    flags = [level, f"-fspv-target-env={environment}"]
    modules = stages(ours, COVER + text, pixel_flags=flags)
    frame = lavapipe.render(*modules, Draw(pipeline=pipeline(counters(2))))
    gone = -(X // 1) % 5 < Y // 1
    kept = image(ACROSS, DOWN, 0, gone[:, np.arange(SIZE) ^ 1])
    assert_close(frame.colors[0], np.where(image(gone), CLEAR, kept))
    assert_close(frame.depth, np.where(gone, 1, 0.25))
    assert counted(frame) == [SIZE * SIZE, np.sum(~gone)]


@pytest.mark.parametrize("environment", ["vulkan1.1", "vulkan1.3"])
def test_wave_operations_leave_out_discarded_pixels(draw, environment):
    text = """
    RWStructuredBuffer<uint> counts : register(u0);
    float4 pixel(float4 p : SV_Position) : SV_Target {
      uint before = WaveActiveCountBits(true);
      if (WaveIsFirstLane()) InterlockedAdd(counts[0], before);
      if (uint(p.x + p.y) % 3 == 0) discard;
      uint after = WaveActiveCountBits(true);
      if (WaveIsFirstLane()) InterlockedAdd(counts[1], after);
      return 1;
    }"""
    flags = [f"-fspv-target-env={environment}"]
    frame = draw(COVER + text, pixel_flags=flags, pipeline=pipeline(counters(2)))
    assert counted(frame) == [SIZE * SIZE, np.sum((X + Y) % 3 != 0)]


@pytest.mark.parametrize("semantic", ["SV_Depth", "SV_DepthGreaterEqual", "SV_DepthLessEqual"])
def test_a_written_depth_is_tested_and_stored(draw, semantic):
    depth = X / 32 if "Less" in semantic else 0.25 + X / 16
    text = f"""
    float4 pixel(noperspective centroid float4 p : SV_Position, out float depth : {semantic})
        : SV_Target {{
      depth = {"p.x / 32" if "Less" in semantic else "p.z + p.x / 16"};
      return 1;
    }}"""
    assert_close(draw(COVER + text).depth, depth)


@pytest.mark.parametrize(("attribute", "count"), [("", 128), ("[earlydepthstencil]", 64)])
def test_an_early_depth_test_keeps_hidden_pixels_from_running(draw, attribute, count):
    text = f"""
    RWStructuredBuffer<uint> counts : register(u0);
    float4 vertex(uint id : SV_VertexID, uint layer : SV_InstanceID) : SV_Position {{
      return float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0.25 + layer / 2.0, 1);
    }}
    {attribute} float4 pixel(float4 p : SV_Position) : SV_Target {{
      InterlockedAdd(counts[0], 1);
      return p.z;
    }}"""
    frame = draw(text, instances=range(2), pipeline=pipeline(counters(1)))
    assert counted(frame) == [count]
    assert_close(frame.colors[0], image(*[ONE / 4] * 4))


def test_rasterizer_ordered_writes_follow_the_order_of_triangles(lavapipe, ours):
    text = """
    RasterizerOrderedStructuredBuffer<uint> counts : register(u0);
    struct Varyings { float4 position : SV_Position; uint layer : LAYER; };
    Varyings vertex(uint id : SV_VertexID, uint layer : SV_InstanceID) {
      Varyings v = {id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1, layer};
      return v;
    }
    float4 pixel(Varyings v) : SV_Target {
      uint at = uint(v.position.y) * 8 + uint(v.position.x);
      if (v.layer == 2 && at % 2) return 0;
      counts[at] = 10 * counts[at] + v.layer;
      return 1;
    }"""
    if "VK_EXT_fragment_shader_interlock" not in lavapipe.device.features:
        pytest.skip("the driver has no interlock")
    settings = Draw(instances=range(1, 4), pipeline=pipeline(counters(SIZE * SIZE)))
    assert counted(lavapipe.render(*stages(ours, text), settings)) == [123, 13] * 32


def test_targets_go_by_their_semantics_and_coverage_can_drop_a_pixel(draw):
    text = """
    struct Targets { float4 c : SV_Target2; uint mask : SV_Coverage; float4 a : SV_Target0; };
    Targets pixel(float4 p : SV_Position, uint mask : SV_Coverage, uint number : SV_SampleIndex) {
      Targets t = {p.yyyy, p.x < 4, mask, number, 2, 3};
      return t;
    }"""
    colors = draw(COVER + text, target_count=3).colors
    assert_close(colors[0], np.where(image(X < 4), image(ONE, 0, 2, 3), CLEAR))
    assert_close(colors[2], np.where(image(X < 4), image(Y, Y, Y, Y), CLEAR))


SAMPLING = """
Texture2D<float4> picture : register(t0);
Texture2D<float> shadow : register(t1);
SamplerState smooth : register(s2);
SamplerComparisonState nearer : register(s3);
cbuffer Settings : register(b4) { float2x2 turn; float bias; };
struct Varyings { float4 position : SV_Position; float2 uv : UV; float4 tint : TINT; };
Varyings vertex(float4 at : POSITION) {
  Varyings v = {at, mul(turn, at.xy), picture.SampleLevel(smooth, at.zz, 1)};
  return v;
}
struct Targets { float4 of[8] : SV_Target; };
Targets pixel(Varyings v) {
  float2 uv = v.uv;
  uint width, height, levels;
  picture.GetDimensions(1, width, height, levels);
  Targets t = {
    picture.Sample(smooth, uv) * v.tint,
    picture.SampleBias(smooth, uv, bias, int2(-1, 2)),
    picture.SampleGrad(smooth, uv, ddy(uv) * 2, ddx(uv) / 2),
    picture.GatherGreen(smooth, uv, int2(1, 0)),
    picture.GatherRed(smooth, uv, int2(v.position.yx) - 3),
    picture.Load(int3(v.position.xy / 2, 1), int2(1, 0)),
    shadow.SampleCmp(nearer, uv, 0.5), shadow.SampleCmpLevelZero(nearer, uv, 0.25, int2(1, 1)),
    shadow.GatherCmp(nearer, uv, 0.5).xz,
    picture.CalculateLevelOfDetailUnclamped(smooth, uv), width, height, levels,
  };
  return t;
}"""


def test_sampling_equals_that_of_dxc(draw, lavapipe, dxc):
    random = np.random.default_rng(1).random(4 * (256 + 64 + 16), "f4").tobytes()
    picture = offload.Buffer("picture", "Float32", [random], 4, width=16, height=16, mip_levels=3)
    shadow = offload.Buffer("shadow", "Depth32", [random], width=16, height=16)
    settings = np.array([0.3, 0.1, 0, 0, -0.2, 0.4, 0, 0, 1, 0, 0, 0], "f4").tobytes()
    resources = pipeline(
        ("Texture2D", picture),
        ("Texture2D", shadow),
        ("Sampler", "smooth"),
        ("Sampler", "nearer"),
        ("ConstantBuffer", offload.Buffer("Settings", "Float32", [settings])),
        samplers={
            "smooth": {"Address": "Repeat"},
            "nearer": {"Kind": "SamplerComparison", "ComparisonOp": "Less", "Address": "Repeat"},
        },
    )
    scene = {"attributes": [CORNERS], "target_count": 8, "pipeline": resources}
    expected = lavapipe.render(*stages(dxc.compile, SAMPLING), Draw(**scene)).colors
    assert all(np.ptp(target[..., 0]) > 0.1 for target in expected)
    assert_close(draw(SAMPLING, **scene).colors, expected)


GLSL_VERTEX = """#version 450
layout(location = 0) in vec4 position;
layout(location = 1) in float value;
layout(location = 0) out Varyings { float smoothed; noperspective vec2 straight; flat int id; } v;
void main() {
  gl_Position = position;
  v.smoothed = value; v.straight = vec2(value, -value); v.id = gl_VertexIndex + gl_InstanceIndex;
}"""
GLSL_PIXEL = """#version 450
layout(location = 0) in Varyings { float smoothed; noperspective vec2 straight; flat int id; } v;
layout(location = 0) out vec4 colors[2];
void main() {
  if (gl_FragCoord.y > 6) discard;
  colors[0] = vec4(v.smoothed, v.straight.y, v.id, gl_FrontFacing);
  colors[1] = vec4(interpolateAtOffset(v.straight, vec2(0.25, 0)).x,
                   interpolateAtCentroid(v.smoothed), dFdyFine(v.straight.x), gl_HelperInvocation);
  gl_FragDepth = gl_FragCoord.x / 8;
}"""


def test_glsl_blocks_and_builtins(lavapipe, cli, tmp_path):
    modules = []
    for name, text in (("a.vert", GLSL_VERTEX), ("a.frag", GLSL_PIXEL)):
        (tmp_path / name).write_text(text)
        assert cli("glslc", tmp_path / name, "-o", tmp_path / "a.spv").status == 0
        modules.append((tmp_path / "a.spv").read_bytes())
    settings = Draw(ATTRIBUTES[:2], instances=range(4, 5), size=2 * SIZE, target_count=2)
    frame = lavapipe.render(*modules, settings)
    smooth, straight = np.tensordot(VALUES, IN_SPACE, 1), np.tensordot(VALUES, ON_SCREEN, 1)
    across, down = (VALUES[1:] - VALUES[0]) / (2 * SIZE)
    assert_close(frame.colors[0, :6, :SIZE], image(smooth, -straight, 4, 1)[:6])
    assert_close(frame.colors[1, :6, :SIZE], image(straight + across / 4, smooth, down, 0)[:6])
    assert_close(frame.depth[:SIZE, :SIZE], np.where(Y > 6, 1, X / 8))
