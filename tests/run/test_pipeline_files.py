"""Reading, writing and judging pipeline files."""

import numpy as np
import pytest
from running import module_of, variable

from wavec.ir.root_signature import parse_root_signature
from wavec.run.arrays import ArrayBinding
from wavec.run.interpreter.launch import execute
from wavec.run.pipeline.binding import bind_pipeline
from wavec.run.pipeline.reading import read_pipeline
from wavec.run.pipeline.results import broken_rules
from wavec.run.pipeline.static_samplers import register_of, static_sampler
from wavec.run.pipeline.writing import write_pipeline
from wavec.run.suite.matching import check_options, match_checks
from wavec.support.diagnostics import CompileError
from wavec.support.source import Source

HEAD = "Shaders: [{Stage: Compute, Entry: main}]\n"


def read(text):
    return read_pipeline(Source("p.yaml", text))


def test_written_pipeline_replays_the_draw():
    declarations = """input @uv: f32x2 semantic=TEXCOORD location=0
        output @color: f32 location=0
        image @T: image<2d, f32, 4> shape=(3) binding=(1, 0) register=(0, 0)
        sampler @S: sampler binding=(1, 1) register=(0, 0)
        storage @Same: raw binding=(0, 1) register=(0, 4)"""
    body = """%u: f32, %v: f32 = load @uv
        %h: ref = handle @T, 2
        %a: f32, %b: f32, %c: f32, %d: f32 = sample %h sampler(@S) coordinates(%u, %v)
        store @color, %a
        store @Out[1], %a"""
    module = module_of(body, declarations, "pixel @main", "f32")
    shared = np.array([0x7FA00001, 5], np.uint32)
    values = {
        "Out": shared,
        "Same": shared,
        "T": {2: [np.array([[1, 200], [30, 4]], np.uint8), np.array([[9]], np.uint8)]},
        "S": {"address": "mirror", "lod_bias": 0.1, "mip_filter": "linear"},
        "TEXCOORD": [[0.1, 0.2], [0.9, 0.2], [0.1, 0.7], [0.9, 0.7]],
    }
    first = ArrayBinding(module, values, 16, None).dispatch
    first.helpers, first.schedule = {2}, 9
    text = write_pipeline(module, first)
    pipeline = read(text)
    second = bind_pipeline(module, pipeline, False, pipeline.wave_size)
    assert write_pipeline(module, second) == text
    assert second.resources[variable(module, "Out")] == second.resources[variable(module, "Same")]
    assert execute(module, first).outputs == execute(module, second).outputs
    assert bytes(pipeline.data["Out"].blocks[0].data) == shared.tobytes()


@pytest.mark.parametrize(("for_vulkan", "name"), [(False, "A"), (True, "B")])
def test_descriptor_is_found_by_the_place_of_the_api(for_vulkan, name):
    entry = "{{Name: {}, Kind: RWBuffer, DirectXBinding: {{Register: {}}},"
    entry += " VulkanBinding: {{Binding: {}}}}}"
    pipeline = read(
        HEAD
        + "Buffers: [{Name: A, Format: Int32, Data: [1]}, {Name: B, Format: Int32, Data: [2]}]\n"
        f"DescriptorSets: [Resources: [{entry.format('A', 0, 1)}, {entry.format('B', 1, 0)}]]"
    )
    module = module_of("")
    dispatch = bind_pipeline(module, pipeline, for_vulkan, 32)
    assert dispatch.resources[variable(module, "Out")] == {0: pipeline.data[name].blocks[0]}


@pytest.mark.parametrize(
    ("format", "actual", "expected", "rule", "holds"),
    [
        ("Float32", "0.0", "-0.0", "BufferExact", False),
        ("Float32", "1.0000001", "1", "BufferFloatULP, ULPT: 1", True),
        ("Float32", "1.0000002", "1", "BufferFloatULP, ULPT: 1", False),
        ("Float32", "nan", "-nan", "BufferFloatULP, ULPT: 0", True),
        ("Float32", "nan", "1", "BufferFloatEpsilon, Epsilon: 9", False),
        ("Float32", "0", "1e-40", "BufferFloatULP, ULPT: 0", True),
        ("Float32", "0", "1e-40", "BufferFloatULP, ULPT: 0, DenormMode: Preserve", False),
        ("Float16", "0x8001", "0x0001", "BufferFloatULP, ULPT: 3", True),
        ("Float64", "1.05", "1", "BufferFloatEpsilon, Epsilon: 0.1", True),
        ("Float16", "1.5, -0.0", "0x3E00, 0x8000", "BufferExact", True),
        ("Int32", "-1, 010", "0xFFFFFFFF,, 8", "BufferExact", True),
    ],
)
def test_rules(format, actual, expected, rule, holds):
    pipeline = read(
        f"{HEAD}Buffers:\n- {{Name: A, Format: {format}, Data: [{actual}]}}\n"
        f"- {{Name: E, Format: {format}, Data: [{expected}]}}\n"
        f"Results: [{{Rule: {rule}, Actual: A, Expected: E}}]"
    )
    assert (broken_rules(pipeline) == []) == holds


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "'Shaders' must list one shader"),
        ("a:\n  - b: 1\n\tc: 2", "3:2: .* indent with spaces"),
        ("a: [", "not valid YAML"),
        ("[" * 5000, "nest(ed|ing)"),
        (HEAD + "Buffers: 3", "p.yaml:2:10: error: 'Buffers' must be a list"),
        (HEAD + "Buffers: [{Name: A, Format: Int32, Data: [x]}]", "2:43: .* not 'x'"),
        (HEAD + "Buffers: [{Name: A, Format: Int7}]", "'Format' takes one of"),
        (HEAD + "Buffers: [{Name: A, Format: Hex8, FillSize: 99999999999}]", "must be from"),
        (HEAD + "DescriptorSets: [Resources: [{Name: A, Kind: Buffer}]]", "not among"),
        (HEAD + "Wavec: {Version: 2}", "'Version' must be 1"),
        (HEAD + "Buffers: [{Name: A, Format: Bool, Data: [ture]}]", "takes true or false"),
        ("Shaders: [Stage: Pixel]", "'Wavec' is missing"),
    ],
    ids=lambda text: text[-20:],
)
def test_bad_pipeline_gets_a_located_error(text, message):
    with pytest.raises(CompileError, match=message):
        read(text)


def test_static_sampler():
    _, clause = parse_root_signature(
        "DescriptorTable(SRV(t0)), StaticSampler(s2, space = 1, maxLOD = 4.f,"
        " filter = FILTER_MIN_MAG_POINT_MIP_LINEAR, addressV = TEXTURE_ADDRESS_MIRROR_ONCE)"
    )
    sampler = static_sampler(clause)
    assert (register_of(clause), sampler.max_lod) == ((1, 2), 4)
    assert (sampler.mag_filter, sampler.mip_filter) == ("nearest", "linear")
    assert sampler.address == ["repeat", "mirror_once", "repeat"]


@pytest.mark.parametrize(
    ("checks", "holds"),
    [
        ("X: a  1|X-NEXT: b|X-SAME: 2", True),
        ("X: b|X: a 1", False),
        ("X: a|X-NEXT: c", False),
        ("X: a|X-NOT: b|X: c", False),
        ("X: b|X-NOT: a", True),
        ("X-DAG: c|X-DAG: a", True),
        ("X-DAG: b|X-DAG: b", False),
        ("X: c|X-LABEL: b", False),
        ("X: a [[N:[0-9]+]]|X: c [[N]]", True),
        ("X: a [[N:[0-9]+]]|X: b [[N]]", False),
        ("X-COUNT-3: {{[[:digit:]]$}}|X-EMPTY:|X-NEXT: d", True),
        ("Y: a", False),
    ],
)
def test_check_lines(checks, holds):
    try:
        options = check_options(["FileCheck", "%s", "--check-prefix=X"])
        match_checks(Source("t", checks.replace("|", "\n")), options, "a 1\nb\t2\nc 1\n\nd\n")
    except CompileError:
        assert not holds
    else:
        assert holds


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Resluts: []", "2:1: warning: unknown key 'Resluts'; did you mean 'Results'"),
        ("Buffers: [{Name: A, Format: Hex8, Data: [], stride: 4}]", "mean 'Stride'"),
        ("Buffers: []\nBuffers: []", "3:1: warning: 'Buffers' is given twice"),
    ],
)
def test_a_suspicious_key_gets_a_warning(text, message, cli, tmp_path):
    (tmp_path / "p.yaml").write_text(HEAD + text)
    (tmp_path / "s.hlsl").write_text("[numthreads(1, 1, 1)] void main() {}")
    done = cli("run", tmp_path / "s.hlsl", "--pipeline", tmp_path / "p.yaml")
    assert done.status == 0
    assert message in done.err
