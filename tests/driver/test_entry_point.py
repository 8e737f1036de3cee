"""`wavec.main`: help, exit statuses, and what it leaves behind in the process."""

import gc
import os
import subprocess
import sys
from pathlib import Path

import pytest

import wavec
from wavec.driver.commands import COMMANDS, reflect

EXAMPLE = Path(__file__).parents[2] / "examples" / "scan.hlsl"


def python(*words, **environment):
    return subprocess.run(
        [sys.executable, *map(str, words)],
        capture_output=True,
        text=True,
        timeout=120,
        env={**os.environ, **environment},
    )


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_an_example_that_parses(cli, name):
    example = COMMANDS[name].example
    assert example in cli("--help").out
    assert example in cli(name, "--help").out
    assert cli(*example.split()[1:], "--help").status == 0


def test_bad_usage(cli):
    assert cli().status == 2
    result = cli("compiel")
    assert result.status == 2
    assert "did you mean 'compile'" in result.err


@pytest.mark.parametrize("words", ["compile a.hlsl", ["compile", 5]])
def test_main_takes_a_list_of_words(capsys, words):
    assert wavec.main(words) == 2
    assert "takes a list of words" in capsys.readouterr().err


def test_a_program_with_no_console(monkeypatch, tmp_path):
    for name in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(sys, name, None)
    assert wavec.main(["compile", EXAMPLE, "-o", tmp_path / "a.spv"]) == 0
    assert wavec.main(["compile", "-", "-Tcs_6_0", "--to", "wir"]) == 1
    assert sys.stdin is sys.stdout is sys.stderr is None


@pytest.mark.parametrize("words", [["--help"], ["compile", EXAMPLE, "--to", "spirv"]])
def test_a_closed_pipe_ends_a_command_quietly(words):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        command = [sys.executable, "-m", "wavec", *words]
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, timeout=120)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("error", "status", "said"),
    [
        (KeyboardInterrupt(), 130, ""),
        (BrokenPipeError(), 141, ""),
        (MemoryError(), 1, "out of memory"),
        (RecursionError(), 1, "nested too deeply"),
        (PermissionError(13, "Permission denied", "a.hlsl"), 1, "a.hlsl: Permission denied"),
        (KeyError("oops"), 4, "internal error: KeyError"),
    ],
)
def test_no_exception_escapes(cli, monkeypatch, error, status, said):
    def fail(arguments):
        raise error

    monkeypatch.setattr(reflect, "run", fail)
    assert ("Traceback" in cli("reflect").err) == isinstance(error, (KeyError, RecursionError))
    monkeypatch.delenv("WAVEC_TRACEBACK")
    result = cli("reflect")
    assert result.status == status
    assert said in result.err
    assert "Traceback" not in result.err


@pytest.mark.parametrize("text", ["wir 1\nmodule compute @m\nfunction @m() {\nreturn\n}", "wrong"])
def test_the_runtime_is_left_as_it_was(cli, tmp_path, text):
    (tmp_path / "a.wir").write_text(text)
    limit = sys.getrecursionlimit()
    assert cli("reflect", tmp_path / "a.wir").status == (text == "wrong")
    assert gc.isenabled()
    assert sys.getrecursionlimit() == limit


def test_a_trace_survives_a_legacy_code_page(tmp_path):
    text = "RWBuffer<uint> O; [numthreads(1, 1, 1)] void main() { O[0] = WaveActiveSum(1); } // 波"
    (tmp_path / "a.hlsl").write_text(text, encoding="utf-8")
    words = ["run", tmp_path / "a.hlsl", "--zeros", "O=1", "--trace"]
    done = python("-m", "wavec", *words, PYTHONIOENCODING="cp1252")
    assert done.returncode == 0, done.stderr
    assert "// \\u6ce2" in done.stdout


def test_the_variable_forces_pure_python():
    assert "(pure)" in python("-m", "wavec", "--version", WAVEC_PURE="1").stdout


@pytest.mark.parametrize("flags", [[], ["-spirv"]])
def test_native_and_pure_agree_under_any_hash_seed(cli, tmp_path, flags):
    words = ["dxc", *flags, "-T", "cs_6_6", EXAMPLE, "-Fo"]
    assert cli(*words, tmp_path / "here").status == 0
    python("-m", "wavec", *words, tmp_path / "there", WAVEC_PURE="1", PYTHONHASHSEED="7")
    assert (tmp_path / "here").read_bytes() == (tmp_path / "there").read_bytes()


def test_a_compile_imports_nothing_slow(tmp_path):
    script = (
        "import sys; before = set(sys.modules); import wavec\n"
        "assert not wavec.main(['dxc', '-Tcs_6_6', sys.argv[1], '-Fo', sys.argv[2]])\n"
        "assert not wavec.main(['compile', sys.argv[1], '-o', sys.argv[2], '--to', 'spirv'])\n"
        "print(*set(sys.modules) - before)"
    )
    imported = set(python("-c", script, EXAMPLE, tmp_path / "out").stdout.split())
    assert "wavec" in imported
    assert not imported & {"argparse", "dataclasses", "llvmlite", "numpy", "rich", "yaml"}
