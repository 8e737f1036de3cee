"""Running a few lines of HLSL, to see what they mean."""

import numpy as np

import wavec

_TEMPLATE = """
RWStructuredBuffer<{element}> Out : register(u0);
StructuredBuffer<int> In : register(t1);  // 0, 1, 2...: values that no compiler can fold
static uint written = 0;
void put({element} value) {{ Out[written++] = value; }}
{declarations}
[numthreads(1, 1, 1)] void main() {{
{body}
}}
"""
_UNSET = 77777


def program(body, declarations="", element="int"):
    return _TEMPLATE.format(body=body, declarations=declarations, element=element)


def load(text, *flags):
    return wavec.loads(text, flags=["-T", "cs_6_6", *flags])


def results(shader, dtype=np.int32, **buffers):
    """What the shader gives to `put`."""
    out = np.full(64, _UNSET, dtype)
    names = {resource["name"] for resource in shader.reflect()["resources"]}
    arrays = {"Out": out, "In": np.arange(16, dtype=np.int32), **buffers}
    shader.run({name: array for name, array in arrays.items() if name in names})
    return out[: out.tolist().index(_UNSET)].tolist()
