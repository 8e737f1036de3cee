"""Past a limit the refusal names it, and within the limits nothing overflows the stack."""

import re
import subprocess
import sys
from pathlib import Path

import large_inputs as large
import pytest

from wavec.support import limits

HERE = Path(__file__).parent

# How an input grows, how far, and the number that its refusal must name.
PAST = [
    (large.bytes_of_source, limits.MAX_SOURCE_BYTES + 1, limits.MAX_SOURCE_BYTES >> 20),
    (large.tokens, limits.MAX_TOKENS + 2, limits.MAX_TOKENS),
    (large.includes, limits.MAX_INCLUDE_DEPTH + 1, limits.MAX_INCLUDE_DEPTH),
    (large.macro_arguments, limits.MAX_MACRO_DEPTH + 1, limits.MAX_MACRO_DEPTH),
    (large.doubling_macros, 60, limits.MAX_TOKENS),
    (large.doubling_pastes, 60, limits.MAX_TOKENS),
    (large.brackets, 10_000, limits.MAX_NESTING),
    (large.loops, 10_000, limits.MAX_NESTING),
    (large.structs, 1000, limits.MAX_NESTING),
    (large.operators, 10_000, limits.MAX_EXPRESSION_DEPTH),
    (large.templates, 10_000, limits.MAX_TEMPLATE_DEPTH),
    (large.doubling_templates, 30, limits.MAX_TEMPLATE_USES),
    (large.doubling_names, 60, limits.MAX_TYPE_NAME),
    (large.calls, 1000, limits.MAX_CALL_DEPTH),
    (large.calls_in_sums, 100, limits.MAX_LOWERING_DEPTH),
    (large.calls_in_constant_branches, 30, limits.MAX_LOWERING_DEPTH),
    (large.calls_in_loops, 100, limits.MAX_REGION_DEPTH),
    (large.llvm_loops, 1000, limits.MAX_REGION_DEPTH),
    (large.doubling_calls, 60, limits.MAX_OPS),
    (large.copies, 10_000, limits.MAX_OPS),
    (large.unrolling, 1 << 30, limits.MAX_UNROLL),
    (large.array, 1 << 30, limits.MAX_VALUE_SCALARS),
    (large.constant_buffer, 1 << 30, limits.MAX_VALUE_SCALARS),
    (large.doubling_structs, 60, limits.MAX_VALUE_SCALARS),
    (large.doubling_empty_structs, 60, limits.MAX_VALUE_SCALARS),
]
WITHIN = [
    (large.includes, limits.MAX_INCLUDE_DEPTH - 1),
    (large.macro_arguments, limits.MAX_MACRO_DEPTH - 1),
    (large.brackets, limits.MAX_NESTING - 6),
    (large.arguments, limits.MAX_NESTING - 6),
    (large.loops, limits.MAX_NESTING - 6),
    (large.structs, limits.MAX_NESTING - 6),
    (large.operators, limits.MAX_EXPRESSION_DEPTH - 6),
    (large.templates, limits.MAX_TEMPLATE_DEPTH // 4),
    (large.calls, limits.MAX_CALL_DEPTH - 2),
    (large.calls_in_sums, limits.MAX_LOWERING_DEPTH // 102),
    (large.calls_in_loops, limits.MAX_REGION_DEPTH // 22),
    (large.llvm_loops, limits.MAX_REGION_DEPTH // 2 - 6),
]
IN_GLSL_TOO = (
    large.arguments,
    large.operators,
    large.structs,
    large.calls_in_sums,
    large.array,
    large.doubling_structs,
)


def in_each_language(rows):
    for grow, size, *rest in rows:
        extension = "ll" if grow is large.llvm_loops else "hlsl"
        for name in (extension, "comp") if grow in IN_GLSL_TOO else (extension,):
            arguments = (size, large.glsl) if name == "comp" else (size,)
            yield pytest.param(grow, arguments, name, *rest, id=f"{grow.__name__}.{name}")


def capped(*words):
    command = [sys.executable, HERE / "capped.py", *words]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)


def compile_capped(path, text):
    path.write_text(text)
    output = path.with_name("out.ll" if path.suffix == ".ll" else "out.spv")
    return capped("compile", path, "-o", output)


@pytest.mark.parametrize(("grow", "arguments", "extension", "limit"), list(in_each_language(PAST)))
def test_a_refusal_names_its_limit(grow, arguments, extension, limit, tmp_path):
    done = compile_capped(tmp_path / f"large.{extension}", grow(*arguments))
    assert done.returncode == 1
    assert re.search(rf"error: .* {limit}\b", done.stderr), done.stderr[:300]


@pytest.mark.parametrize(("grow", "arguments", "extension"), list(in_each_language(WITHIN)))
def test_the_deepest_inputs_fit_a_small_stack(grow, arguments, extension, tmp_path):
    done = compile_capped(tmp_path / f"large.{extension}", grow(*arguments))
    assert done.returncode == 0, done.stderr[:300]


def test_a_block_whose_offsets_would_wrap_is_refused(tmp_path):
    block = f"layout(binding = 1) buffer Large {{ int many[{1 << 30}]; int last; }};"
    done = compile_capped(tmp_path / "large.comp", large.glsl("x = last;", block))
    assert done.returncode == 1
    assert f"limit of {limits.MAX_BUFFER_BYTES} bytes" in done.stderr


def test_a_buffer_that_is_too_large_is_never_allocated(tmp_path):
    shader, pipeline = tmp_path / "small.hlsl", tmp_path / "large.yaml"
    shader.write_text(large.hlsl(""))
    buffers = f"Buffers: [{{Name: B, Format: Int32, FillSize: {1 << 40}}}]"
    pipeline.write_text("Shaders: [{Stage: Compute, Entry: main}]\n" + buffers)
    done = capped("run", shader, "--pipeline", pipeline)
    assert done.returncode == 1
    assert str(1 << 32) in done.stderr


def test_a_buffer_that_is_too_large_is_never_printed(tmp_path):
    shader, pipeline = tmp_path / "small.hlsl", tmp_path / "large.yaml"
    shader.write_text(large.hlsl(""))
    pipeline.write_text(f"""Shaders: [{{Stage: Compute}}]
Buffers: [{{Name: B, Format: Int32, FillSize: {4 * limits.MAX_PRINTED_VALUES + 4}}}]
DescriptorSets:
  - Resources: [{{Name: B, Kind: RWStructuredBuffer, DirectXBinding: {{Register: 0, Space: 0}}}}]
""")
    done = capped("run", shader, "--pipeline", pipeline)
    assert done.returncode == 1
    assert f"the limit is {limits.MAX_PRINTED_VALUES}" in done.stderr


def test_the_page_states_every_limit():
    page = (HERE.parents[1] / "docs/limits.md").read_text()
    stated = dict(re.findall(r"^\| `(\w+)` \| ([\d,]+) \|", page, re.M))
    assert stated == {
        name: f"{value:,}" for name, value in vars(limits).items() if name.startswith("MAX_")
    }
    assert f"recursion limit to {limits.RECURSION_LIMIT:,}" in page
