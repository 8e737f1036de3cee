"""`wavec.__all__`, and the examples that show it."""

import re
import runpy
import shlex
import shutil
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
    with pytest.warns(UserWarning, match="careful"):
        wavec.loads("#warning careful" + SOURCE, defines={"VALUE": True}).compile("wir")


def test_wrong_arguments(tmp_path):
    with pytest.raises(wavec.UsageError, match="not a profile"):
        wavec.loads(SOURCE, profile="compute")
    with pytest.raises(wavec.UsageError, match="unknown format"):
        wavec.loads(SOURCE).compile("jpeg")
    with pytest.raises(TypeError, match="list of strings"):
        wavec.loads(SOURCE, flags="-Zpr")
    with pytest.raises(FileNotFoundError):
        wavec.load(tmp_path / "absent.hlsl")


def test_the_example_script(capsys):
    runpy.run_path(str(ROOT / "examples" / "histogram.py"))
    assert "64 lanes" in capsys.readouterr().out


def test_the_example_on_the_python_page(monkeypatch):
    monkeypatch.chdir(ROOT)
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["spirv"].startswith(b"\x03\x02\x23\x07")


@pytest.mark.parametrize("page", ["README.md", "docs/commands.md", "docs/dxc.md"])
def test_the_compile_commands_in_the_docs(cli, monkeypatch, tmp_path, page):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text = (ROOT / page).read_text(encoding="utf-8")
    commands = re.findall(r"^wavec[ -]((?:compile|dxc) .*)", text, re.MULTILINE)
    assert commands
    for command in commands:
        assert cli(*shlex.split(command)).status == 0, command
