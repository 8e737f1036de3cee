"""What the writer's lowerings compute. The reader that runs them is judged on DXC's output."""

import numpy as np
import pytest

import wavec

HEAD = """
struct Record { float3x4 m; double3 d; uint64_t wide; };
StructuredBuffer<Record> records : register(t0);
cbuffer Settings : register(b0) { float4 rows[2]; float2x2 square; double bias; };
tbuffer Table : register(t1) { float4 table[2]; double offset; };
RWStructuredBuffer<double> results : register(u0);
[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) { results[i] = EXPRESSION; }
"""
RECORD = np.dtype([("m", "<f4", (4, 3)), ("d", "<f8", 3), ("wide", "<u8")])


@pytest.mark.parametrize("profile", ["cs_6_0", "cs_6_2", "cs_6_6"])
@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("dot(records[i & 1].m[1], 1) + records[i & 1].m[2].y", [27, 87, 27, 87]),
        ("records[0].m[i % 3][i]", [0, 4, 8, 9]),
        ("records[1].d[i % 3] + records[0].d.z", [7.5, 8.5, 9.5, 7.5]),
        ("double(records[i & 1].wide >> 31)", [2, 6, 2, 6]),
        ("rows[i & 1][i] + square[i >> 1][i & 1] + bias", [8.5, 17.5, 11.5, 20.5]),
        ("table[i >> 1][i] + offset", [0.25, 1.25, 6.25, 7.25]),
        ("int(firstbithigh(i << 9) + firstbithigh(1 - 3 * int(i)))", [-1, 9, 12, 12]),
        ("round(atan2(float(i >> 1) - 0.5, float(i & 1) - 0.5) * 4 / 3.14159)", [-3, -1, 3, 1]),
        ("round(atan2(float(i) - 1, i == 1 ? -1.0 : 0.0) * 2 / 3.14159)", [-1, 2, 1, 1]),
        ("round(pow(i + 1, 3) + log(exp(float(i))))", [1, 9, 29, 67]),
    ],
)
def test_a_lowering_gives_the_right_values(expression, expected, profile):
    records = np.zeros(2, RECORD)
    records["m"] = np.arange(24).reshape(2, 4, 3)
    records["d"] = np.arange(6).reshape(2, 3) + 1.25
    records["wide"] = [1 << 32, 3 << 32]
    buffers = {
        "records": records,
        "Settings": np.frombuffer(
            np.arange(14, dtype="<f4").tobytes() + np.float64(0.5).tobytes(), "u1"
        ),
        "Table": np.frombuffer(
            np.arange(8, dtype="<f4").tobytes() + np.full(2, 0.25).tobytes(), "<u4"
        ),
        "results": np.zeros(32, "u1"),
    }
    source = wavec.loads(HEAD.replace("EXPRESSION", expression), "hlsl", profile=profile)
    written = wavec.loads(source.compile("dxil"))
    used = {resource["name"] for resource in written.reflect()["resources"]}
    written.run({name: array for name, array in buffers.items() if name in used})
    assert buffers["results"].view("<f8").tolist() == expected
