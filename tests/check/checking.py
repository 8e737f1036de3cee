"""Small shaders for the checker's tests, and a check of them with little effort."""

from pathlib import Path

import wavec
from wavec.check.exploring import Settings
from wavec.driver.checking import check_inputs
from wavec.driver.shader import open_shader

TALLY = (Path(__file__).parents[2] / "examples" / "tally.hlsl").read_text()
# What jump threading makes of it.
TALLY_THREADED = """
StructuredBuffer<uint> Materials : register(t0);
RWStructuredBuffer<uint> Counts : register(u1);
[numthreads(32, 1, 1)]
void main(uint pixel : SV_DispatchThreadID) {
  uint material = Materials[pixel], current;
  do {
    current = WaveReadLaneFirst(material);
  } while (current != material);
  uint count = WaveActiveCountBits(true);
  if (WaveIsFirstLane())
    InterlockedAdd(Counts[current], count);
}
"""


def compute(body, declarations="", type="uint", threads=8):
    """The body starts on line 4."""
    return (
        f"StructuredBuffer<{type}> In; RWStructuredBuffer<{type}> Out;\n"
        f"{declarations}\n"
        f"[numthreads({threads}, 1, 1)] void main(uint t : SV_GroupIndex) {{\n{body}\n}}"
    )


def check(*shaders, pairs=None, **settings):
    loaded = [wavec.loads(each) if isinstance(each, str | bytes) else each for each in shaders]
    opened = [open_shader(shader) for shader in loaded]
    return check_inputs(opened, Settings(effort=250_000, **settings), None, pairs or {})
