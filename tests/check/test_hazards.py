"""`check A`: each hazard, and its mended twin."""

import pytest
from checking import check, compute

DECLARATIONS = "groupshared uint slots[64]; groupshared uint total; Buffer<uint> Many[4];"
SYNC = "GroupMemoryBarrierWithGroupSync();"

# The kind, the shader, what makes it wrong, and what makes it right.
TWINS = [
    ("data-race", "slots[t] = t; {} Out[t] = slots[t ^ 1];", "", SYNC),
    ("data-race", f"slots[t] = t; {SYNC} uint v = slots[t ^ 1]; {{}} slots[t] = v;", "", SYNC),
    ("data-race", "Out[t] = 1; {}MemoryBarrierWithGroupSync(); Out[64 + t] = Out[t ^ 1];",
     "Group", "Device"),
    ("data-race", "Out[0] = {};", "t", "In[0]"),
    ("data-race", f"total = 0; {SYNC} {{}}", "total += 1;", "InterlockedAdd(total, 1);"),
    ("divergent-barrier", f"if (In[{{}}] == 1234) {SYNC}", "t", "0"),
    ("divergent-barrier", f"if (t >= 32) {{}}; {SYNC}", "return", "Out[t] = 1"),
    ("inactive-lane", "if (t & 1) Out[t] = WaveReadLaneAt(t, {});", "0", "1"),
    ("unset-memory", f"if (t < {{}}) slots[t] = 1; {SYNC} Out[t] = slots[t];", "63", "64"),
    ("unset-memory", "uint v{}; if (In[t] > 2) v = 1; Out[t] = v;", "", " = 0"),
    ("out-of-bounds", "uint a[4] = {{1, 2, 3, 4}}; Out[t] = a[In[t] % {}];", "5", "4"),
    ("out-of-bounds", "uint3 v = t; Out[t] = v[t % {}];", "4", "3"),
    ("out-of-bounds", "Out[t] = In[t {} 1];", "-", "+"),
    ("divergent-index", "Out[t] = Many[{}(t & 3)][0];", "", "NonUniformResourceIndex"),
    ("wave-size", "if (WaveIsFirstLane()) Out[t / {}] = t;", "32", "WaveGetLaneCount()"),
    ("wave-size", "uint4 b = WaveActiveBallot(true); Out[t] = b.x{};", "", " ^ b.y"),
]  # fmt: skip


@pytest.mark.parametrize(("kind", "body", "wrong", "right"), TWINS)
def test_twins(kind, body, wrong, right):
    bad, good = (check(compute(body.format(x), DECLARATIONS, threads=64)) for x in (wrong, right))
    hazards = bad.to_dict()["hazards"]
    assert [(each["kind"], each["location"]["line"]) for each in hazards] == [(kind, 4)]
    assert good.status == "no hazard found", str(good)


@pytest.mark.parametrize(
    "body",
    [
        "Out[t] = In[In[t]];",
        "Out[t] = 100 / In[t];",
        "uint unset; Out[t] = unset; Out[t] = 1;",
        "total = 5; Out[t] = total;",
        "Out[8 + t] = 1; DeviceMemoryBarrier(); uint n; InterlockedAdd(total, 0, n);"
        "InterlockedAdd(Out[0], 1, n); if (n == 7) Out[1] = Out[8];",
    ],
)
def test_is_no_hazard(body):
    verdict = check(compute(body, DECLARATIONS))
    assert verdict, str(verdict)


def test_a_race_names_both_lines():
    source = compute("slots[t] = 1;\nOut[t] = slots[7 - t];", DECLARATIONS)
    (hazard,) = check(source).to_dict()["hazards"]
    assert {hazard["location"]["line"], hazard["notes"][0]["location"]["line"]} == {4, 5}
    assert "'slots[7]'" in hazard["message"]


def test_only_the_wave_sizes_that_the_shader_allows_count():
    body = "Out[t] = WaveReadLaneAt(t, 15);"
    assert "in waves of 4 or 8 (but not of 16," in str(check(compute(body, threads=16)))
    assert check(compute(body, "[WaveSize(16)]", threads=16))


def test_a_derivative_in_a_divergent_branch():
    source = "float4 main(float x : X) : SV_Target { if (x > 1) return ddx(x); return 0; }"
    assert [each["kind"] for each in check(source).to_dict()["hazards"]] == ["inactive-lane"]
