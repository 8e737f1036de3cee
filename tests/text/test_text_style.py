"""The text is for people too."""

import pytest

import wavec
from wavec.shading.printing.names import Names

BUFFERS = "RWStructuredBuffer<uint> U; RWStructuredBuffer<int> S; RWStructuredBuffer<float4> F;"


def body(statements, language="hlsl"):
    source = f"{BUFFERS}\n[numthreads(1, 1, 1)] void main() {{ {statements} }}"
    lines = wavec.loads(source).compile(language, optimize=1).splitlines()
    start = max(n for n, line in enumerate(lines) if line.endswith(") {") and line[0] != " ")
    return " ".join(line.strip() for line in lines[start + 1 : -1])


@pytest.mark.parametrize(
    "statements",
    [
        "U[0] = (U[1] + U[2]) * U[3];",
        "U[0] = U[1] - (U[2] - U[3]);",
        "U[0] += U[1];",
        "U[0] = (U[1] >> 4) & 0xffu;",
        "U[0] = U[1] << U[2];",
        "S[0] = S[1] / S[2] - 3;",
        "U[0] = (uint)S[0];",
        "F[0] = F[1] * F[2].x + F[3].wzyx;",
        "float4 c = F[1]; F[0] = float4(c.xyz * 0.1f, 1.0f);",
        "uint n = U[0]; for (uint i = 0u; i < n; i++) { U[i] = i; }",
        "int sum = 0; for (int i = 0; i < S[0]; i += 2) { sum += i; } S[1] = sum;",
        "while (U[0] < U[1]) { U[2]--; }",
        "if (U[0] == U[1]) { S[0] = 1; } else if (U[2] == U[3]) { S[1] = 2; } else { S[2] = 3; }",
    ],
)
def test_plain_hlsl_comes_back_as_it_was(statements):
    assert body(statements) == statements


def test_signed_arithmetic_wraps_in_msl():
    assert body("S[0] = S[1] * S[2];", "msl") == "S[0] = int(uint(S[1]) * uint(S[2]));"


def test_a_float_comparison_is_not_reversed():
    text = body("if (F[0].x < F[1].x) {} else { U[0] = 1; }")
    assert text == "if (!(F[0].x < F[1].x)) { U[0] = 1u; }"


@pytest.mark.parametrize(
    ("language", "name"), [("glsl", "buffer"), ("glsl", "vec3"), ("msl", "kernel"), ("msl", "dot")]
)
def test_keywords_are_renamed(language, name):
    text = body(f"uint {name} = U[0]; U[1] = {name}; U[2] = {name};", language)
    assert text.startswith(f"uint {name}_ = ")


def test_any_name_becomes_a_distinct_identifier():
    names = Names(frozenset(["if"]))
    hints = ["a.b", "a__b", "if", "if", "", "9", "gl_x", "*/ é"]
    assert [names.claim(hint) for hint in hints] == [
        "a_b", "a_b_1", "if_", "if_1", "v1", "_9", "_gl_x", "v2",
    ]  # fmt: skip
