"""What a release promised still holds: its API, its flags, its JSON, and the files that it stored.

Each folder of released/ was written by that release, and is never brought up to date.
"""

import inspect
import json
import shutil
import sqlite3
import tomllib
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest

import wavec
from wavec.driver.commands import COMMANDS

ROOT = Path(__file__).parents[2]
SOURCE = "profile=None, entry=None, defines=None, include_folders=(), flags=()"
SIGNATURES = {
    "load": f"path, format=None, *, {SOURCE}",
    "loads": f"text, format=None, *, name='<string>', {SOURCE}",
    "check": "a, b=None, *, wave_size=None, pipeline=None, seed=0, pairs=None",
    "main": "argv=None",
    "Shader.compile": "self, format, *, optimize='3', flags=()",
    "Shader.reflect": "self, format=None",
    "Shader.run": "self, buffers, *, groups=(1, 1, 1), wave_size=None, engine=None, "
    "budget=2000000, invocations=None",
}
ERRORS = ("CompileError", "RunError", "UsageError")


@pytest.fixture(params=sorted(ROOT.glob("tests/project/released/*")), ids=lambda path: path.name)
def release(request, tmp_path, monkeypatch):
    """A copy of a release's files, with the examples, as the current folder."""
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "tests/hazards/race.bad.hlsl", tmp_path)
    monkeypatch.chdir(tmp_path)


def test_the_public_names():
    names = {name.partition(".")[0] for name in SIGNATURES}
    assert set(wavec.__all__) == {*names, *ERRORS, "__version__"}
    assert all(issubclass(getattr(wavec, name), Exception) for name in ERRORS)


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_signature(name):
    owner, _, method = name.partition(".")
    function = getattr(wavec.Shader, method) if method else getattr(wavec, owner)
    parameters = inspect.signature(function).parameters.values()
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    assert str(bare) == f"({SIGNATURES[name]})"


def test_every_flag_is_still_taken(release):
    for commands, flags in tomllib.loads(Path("flags.toml").read_text(encoding="utf-8")).items():
        for command in commands.split():
            table = import_module(COMMANDS[command].module).FLAGS
            for flag in flags.split():
                name, _, count = flag.partition(":")
                values = ["x"] * int(count or 0)
                [(_, taken)] = table.parse([name, *values]).given
                assert taken == values, (command, name)


def leaves(data, path=""):
    """The path and value of each number, string, boolean and null."""
    if not isinstance(data, (dict, list)):
        return {path: data}
    items = data.items() if isinstance(data, dict) else enumerate(data)
    return {at: leaf for key, item in items for at, leaf in leaves(item, f"{path}/{key}").items()}


def stored(name):
    return json.loads(Path(name).read_text(encoding="utf-8"))


def test_reflection_has_only_gained_keys(cli, release):
    now = json.loads(cli("reflect", "interface.hlsl", "-spirv", "-Tps_6_6").out)
    assert leaves(stored("reflect.json")).items() - leaves(now).items() == set()


def keys(data):
    """With their types, and whatever the lengths of arrays: the inputs that are tried may vary."""
    return {
        ("/".join(part for part in path.split("/") if not part.isdigit()), type(value))
        for path, value in leaves(data).items()
    }


@pytest.mark.parametrize(
    ("name", "shaders"),
    [("differs", "examples/tally.hlsl examples/tally.bad.dxil"), ("hazard", "race.bad.hlsl")],
)
def test_a_verdict_has_only_gained_keys(cli, release, name, shaders):
    done = cli("check", *shaders.split(), "--json", "--witness", "new.yaml")
    then, now = stored(f"{name}.json"), json.loads(done.out)
    assert (done.status, now["version"], now["status"]) == (1, then["version"], then["status"])
    assert keys(then) - keys(now) == set()


@pytest.mark.parametrize(
    ("shader", "counts"),
    [
        ("tally.wir", "31, 1"),
        ("tally.ll", "31, 1"),
        ("tally.s", "31, 1"),
        ("examples/tally.bad.dxil", "0, 32"),
    ],
)
def test_a_stored_shader_runs_on_a_stored_witness(cli, release, shader, counts):
    assert f"[ {counts} ]" in cli("run", shader, "--pipeline", "witness.yaml").out


def cached_outputs():
    with closing(sqlite3.connect("cache-1.sqlite")) as database:
        return set(database.execute("SELECT * FROM outputs"))


def test_a_stored_manifest_builds_and_leaves_the_stored_cache_whole(cli, release):
    before = cached_outputs()
    done = cli("build", "shaders.toml", "-j1", "--cache", ".")
    assert done.out == "3 compiled, 0 reused, 0 failed\n"  # another wavec's code is never served
    assert sorted(path.as_posix() for path in Path("out").rglob("*.*")) == [
        "out/filters/blur.spv",
        "out/histogram.main.BINS=16.dxil",
        "out/histogram.main.BINS=16.spv",
    ]
    assert before < cached_outputs()
