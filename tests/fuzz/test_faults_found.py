"""wavec's output steers clear of the faults in docs/faults.md, where it can."""

from pathlib import Path

import numpy as np

import wavec

SIGNED_FOLDS = """
RWStructuredBuffer<int> Out : register(u0);
[numthreads(1, 1, 1)]
void main() {
  int i = 0;
  [loop] do { i++; } while (i < 1);
  Out[0] = asint(float(i - 3));
  Out[1] = min(i - 3, 1);
  Out[2] = max(i - 3, 1);
  Out[3] = abs(i - 7);
}
"""


def test_signed_operations_survive_the_folding_of_spirv_opt(tool, tmp_path):
    spirv = wavec.loads(SIGNED_FOLDS, "hlsl").compile("spirv", optimize=0)
    path = Path(tmp_path, "optimized.spv")
    path.write_bytes(tool("spirv-opt")("-O", "-", "-o", "-", input=spirv))
    out = np.zeros(4, np.int32)
    wavec.load(path).run({"Out": out})
    assert out.tolist() == [np.float32(-2).view(np.int32), -2, 1, 6]
