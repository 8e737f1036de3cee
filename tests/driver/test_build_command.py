"""`wavec build`: manifests, the cache, workers and clusters. And the CMake example."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
SHADER = """#include "common.hlsli"
RWStructuredBuffer<uint> Out;
#if MODE == 13
#error unlucky
#endif
[numthreads(8, 1, 1)] void main(uint t : SV_GroupIndex) { Out[t] = WaveActiveSum(t * MODE) + BIAS; }
"""
MANIFEST = """
targets = ["spirv", "dxil"]
include = ["first", "second"]
[[shader]]
source = "a.hlsl"
profile = "cs_6_6"
matrix = {{ MODE = {modes}, UNUSED = [true, "x y"] }}
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("first").mkdir()
    Path("second").mkdir()
    Path("second/common.hlsli").write_text("#define BIAS 1\n")
    Path("a.hlsl").write_text(SHADER)
    use_modes([1, 2, 3])
    return tmp_path


def use_modes(modes):
    Path("shaders.toml").write_text(MANIFEST.format(modes=list(modes)))


def outputs(folder="build"):
    return {p.name: p.read_bytes() for p in Path(folder).iterdir() if p.suffix in (".spv", ".dxil")}


def start_build(*flags, **environment):
    command = [sys.executable, "-m", "wavec", "build", "shaders.toml", *flags]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | environment
    )


def wait_for_an_output(folder, build):
    while build.poll() is None and not any(Path(folder).glob("*.spv")):
        time.sleep(0.005)


@pytest.mark.parametrize("jobs", [1, 2])
def test_equal_permutations_compile_once_and_match_single_compiles(cli, project, jobs):
    assert cli("build", "shaders.toml", "-j", jobs).out == "6 compiled, 6 reused, 0 failed\n"
    cli("compile", "a.hlsl", "-Tcs_6_6", "-Isecond", "-DMODE=2", "-o", "single.dxil")
    assert outputs()["a.MODE=2.UNUSED=x_y.dxil"] == Path("single.dxil").read_bytes()
    assert len(set(outputs().values())) == 6


def test_what_is_rebuilt(cli, project):
    def compiled():
        return int(cli("build", "shaders.toml", "-j1").out.split()[0])

    compiled()
    first, output = outputs(), Path("build/a.MODE=1.UNUSED=1.spv")
    written = output.stat().st_mtime_ns
    assert (compiled(), output.stat().st_mtime_ns) == (0, written)
    output.write_bytes(b"spoiled")
    assert (compiled(), outputs()) == (0, first)
    Path("second/common.hlsli").write_text("#define BIAS 2\n")
    assert compiled() == 6
    assert outputs() != first
    Path("first/common.hlsli").write_text("#define BIAS 1 // found earlier in the search\n")
    assert (compiled(), outputs()) == (6, first)
    use_modes([1, 2, 3, 4])
    assert compiled() == 2


def test_failures_are_summarized_and_the_rest_is_built(cli, project):
    use_modes([1, 13])
    done = cli("build", "shaders.toml", "-j1")
    assert (done.status, done.out) == (1, "2 compiled, 2 reused, 4 failed\n")
    assert done.err.count("error: unlucky") == 1
    assert "a.MODE=13.UNUSED=1.dxil and 3 more" in done.err


@pytest.mark.parametrize("line", ["#error unlucky", "#extension GL_unlucky : require"])
def test_a_glsl_permutation_fails_though_another_has_its_tokens(cli, project, line):
    body = "layout(local_size_x = 1) in; void main() {}"
    Path("a.comp").write_text(f"#version 450\n#if BAD\n{line}\n#endif\n{body}")
    Path("shaders.toml").write_text('[[shader]]\nsource = "a.comp"\nmatrix = { BAD = [0, 1] }')
    done = cli("build", "shaders.toml", "-j1")
    assert (done.status, list(outputs())) == (1, ["a.BAD=0.spv"])
    assert "unlucky" in done.err


@pytest.mark.skipif(sys.platform == "win32", reason="it signals a process group")
def test_ctrl_c_ends_the_workers_tasks(project):
    script = (
        "from wavec.driver.workers import local_workers\n"
        "with local_workers(2) as workers:\n"
        "    tasks = [workers.executor.submit(exec, TASK) for _ in range(6)]\n"
        "    tasks[0].result()"
    ).replace("TASK", repr("import os, time; os.write(1, b'.'); time.sleep(3600)"))
    with subprocess.Popen(
        [sys.executable, "-c", script],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as parent:
        try:
            assert parent.stdout.read(2) == b".."
            os.killpg(parent.pid, signal.SIGINT)
            assert parent.communicate(timeout=120)[0] == b""  # no queued task began
        finally:
            parent.kill()


def test_warnings_come_from_the_cache_too(cli, project):
    Path("second/common.hlsli").write_text("#warning look\n#define BIAS 1\n")
    assert "warning: look" in cli("build", "shaders.toml", "-j1").err
    assert "warning: look" in cli("build", "shaders.toml", "-j1").err


def test_verify_is_not_served_by_an_unverified_entry(cli, project):
    use_modes([1])
    cli("build", "shaders.toml", "-j1")
    assert cli("build", "shaders.toml", "-j1", "--verify").out == "2 compiled, 2 reused, 0 failed\n"


def test_a_damaged_cache_is_rebuilt(cli, project):
    cli("build", "shaders.toml", "-j1")
    expected, [cache] = outputs(), Path("build/.cache").iterdir()
    sound = cache.read_bytes()
    for seed in range(12):
        chance = random.Random(seed)
        damaged = bytearray(sound[: len(sound) // 2] if seed == 0 else sound)
        for _ in range(4 * seed**2):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        shutil.rmtree("build")
        cache.parent.mkdir(parents=True)
        cache.write_bytes(damaged)
        assert cli("build", "shaders.toml", "-j1").status == 0
        assert outputs() == expected


def test_builds_that_share_a_cache_or_are_killed_agree(cli, project):
    use_modes(range(20, 60))
    cli("build", "shaders.toml", "-j1")
    killed = start_build("-o", "one", "--cache", "cache")
    wait_for_an_output("one", killed)
    killed.kill()
    killed.communicate()  # which ends only once its workers have
    builds = [
        start_build("-o", "one", "--cache", "cache", PYTHONHASHSEED="1"),
        start_build("-o", "two", "--cache", "cache", PYTHONHASHSEED="2"),
        start_build("-o", "pure", PYTHONHASHSEED="3", WAVEC_PURE="1"),
    ]
    assert all(build.communicate()[0].endswith(" 0 failed\n") for build in builds)
    assert outputs("one") == outputs("two") == outputs("pure") == outputs()


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(cli, project, tmp_path_factory):
    from distributed import Client, LocalCluster

    use_modes(range(20, 140))
    cli("build", "shaders.toml", "-j1")
    elsewhere = tmp_path_factory.mktemp("workers")  # where no path of the project means anything
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        command += ["--nthreads=1", "--no-dashboard", "--host=127.0.0.1"]
        workers = [subprocess.Popen(command, cwd=elsewhere) for _ in range(2)]
        try:
            with Client(address) as client:
                client.wait_for_workers(2, timeout=120)
            build = start_build("-o", "remote", "--scheduler", address)
            wait_for_an_output("remote", build)
            workers[0].kill()
            assert build.poll() is None
            assert build.communicate(timeout=300)[0] == "240 compiled, 240 reused, 0 failed\n"
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert outputs("remote") == outputs()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[shader]\n", "line 1"),
        ("version = 2", "version 1 only"),
        ('[shader]\nsource = "a.hlsl"', "two pairs of brackets"),
        ('[[shader]]\nsource = "a.hlsl"\nname = "C:a"', "inside the output folder"),
        ("", "no [[shader]]"),
        ('[[shader]]\nsorce = "a.hlsl"', "unknown key 'sorce'"),
        ('[[shader]]\nsource = "a.hlsl"\ntargets = ["gpu"]', "unknown target 'gpu'"),
        ('[[shader]]\nsource = "a.hlsl"\nflags = ["-Q"]', "unknown flag '-Q'"),
        ('[[shader]]\nsource = "a.hlsl"\nmatrix = { A = 1 }', "array of its values"),
        ('[[shader]]\nsource = "a.hlsl"\nname = "{stem.upper}"', "may hold only"),
        ('[[shader]]\nsource = "a.hlsl"\nname = "../a"', "inside the output folder"),
        ('[[shader]]\nsource = "a.hlsl"\nname = "a"\nmatrix = { A = [1, 2] }', "two outputs"),
        ('output = "."\n[[shader]]\nsource = "a.hlsl"\ntargets = ["hlsl"]', "overwrite a source"),
        ('[[shader]]\nsource = "none.hlsl"', "error: none.hlsl: "),
    ],
)
def test_a_bad_manifest(cli, project, text, message):
    Path("shaders.toml").write_text(text)
    done = cli("build", "shaders.toml")
    assert done.status == 1
    assert message in done.err


def test_the_cmake_example_follows_includes(tool, tmp_path):
    cmake, source, build = tool("cmake"), tmp_path / "source", tmp_path / "build"
    shutil.copytree(EXAMPLES / "cmake", source)
    cmake("-S", source, "-B", build, f"-DCMAKE_PROGRAM_PATH={Path(sys.executable).parent}")
    cmake("--build", build)
    first = outputs(build)
    assert sorted(first) == ["scale.dxil", "scale.spv"]
    assert "Generating" not in cmake("--build", build)
    (source / "settings.hlsli").write_text("#define FACTOR 3.0\n")
    cmake("--build", build)
    assert all(data != first[name] for name, data in outputs(build).items())
