"""`wavec.__all__`, and the examples that show it."""

import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest

import wavec

ROOT = Path(__file__).parents[2]
SOURCE = """
#ifdef __spirv__
#define WIDTH 2
#else
#define WIDTH 1
#endif
RWStructuredBuffer<uint> Out;
[numthreads(WIDTH, 1, 1)] void main() { Out[0] = VALUE; }
"""


def test_every_public_name_exists():
    assert all(getattr(wavec, name) for name in wavec.__all__)


def test_check_is_the_function_though_a_package_shares_its_name():
    from wavec.check.verify import Verifier

    assert Verifier.__module__.startswith("wavec.check.")
    assert callable(wavec.check)


def test_source_is_read_anew_for_each_target():
    shader = wavec.loads(SOURCE, defines={"VALUE": 5})
    widths = [shader.reflect(target)["group_size"][0] for target in ("spirv", "dxil", "spirv")]
    assert widths == [2, 1, 2]
    assert shader.compile("spirv") == shader.compile("spirv")
    assert isinstance(shader.compile("wir", optimize="s"), str)


@pytest.mark.parametrize("format", ["wir", "spirv", "dxil"])
def test_what_is_compiled_loads_and_runs(format):
    compiled = wavec.loads(SOURCE, defines={"VALUE": 5}).compile(format)
    out = np.zeros(1, np.uint32)
    wavec.loads(compiled, format).run({"Out": out})
    assert out[0] == 5


def test_errors_and_warnings():
    with pytest.raises(wavec.CompileError, match=r"mine.hlsl:8:\d+: error: .*VALUE"):
        wavec.loads(SOURCE, name="mine.hlsl").compile("wir")
    with pytest.warns(UserWarning, match="careful") as warned:
        wavec.loads("#warning careful" + SOURCE, defines={"VALUE": True}).compile("wir")
    assert warned[0].filename == __file__


@pytest.mark.parametrize(("value", "expected"), [(None, 1), (False, 0), ("2 + 3", 5)])
def test_a_shader_that_has_run_can_be_pickled_with_its_macros(value, expected):
    shader, out = wavec.loads(SOURCE, defines={"VALUE": value}), np.full(1, 9, np.uint32)
    shader.run({"Out": out.copy()})
    pickle.loads(pickle.dumps(shader)).run({"Out": out})
    assert out[0] == expected


def test_wrong_arguments(tmp_path):
    with pytest.raises(wavec.UsageError, match="not a profile"):
        wavec.loads(SOURCE, profile="compute")
    with pytest.raises(wavec.UsageError, match="unknown format"):
        wavec.loads(SOURCE).compile("jpeg")
    with pytest.raises(TypeError, match="list of strings"):
        wavec.loads(SOURCE, flags="-Zpr")
    with pytest.raises(wavec.UsageError, match="-Zpr is a source flag"):
        wavec.loads(SOURCE).compile("spirv", flags=["-Zpr"])
    with pytest.raises(TypeError, match="load takes a path"):
        wavec.loads(tmp_path / "a.hlsl")
    with pytest.raises(TypeError, match="must map macros"):
        wavec.loads(SOURCE, defines=["VALUE"])
    with pytest.raises(FileNotFoundError):
        wavec.load(tmp_path / "absent.hlsl")


def test_the_example_script(capsys):
    runpy.run_path(str(ROOT / "examples" / "histogram.py"))
    assert "64 lanes" in capsys.readouterr().out
