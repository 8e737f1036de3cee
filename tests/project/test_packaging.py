"""The sdist, and a pure wheel built from it, hold all that wavec needs."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDERS = ("benchmarks", "docs", "examples", "native", "src", "tests")
FILES = ("MANIFEST.in", "README.md", "pyproject.toml", "setup.py")
LEFT_BY_TOOLS = shutil.ignore_patterns("__pycache__", "*.egg-info", "*.so", "*.pyd", ".*")


def python(*words, folder, **environment):
    done = subprocess.run(
        [sys.executable, *words],
        cwd=folder,
        env={**os.environ, "WAVEC_PURE": "1", **environment},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(kind, folder):
    python("-c", f"import setuptools.build_meta as b; b.build_{kind}('dist')", folder=folder)
    (archive,) = (folder / "dist").iterdir()
    return archive


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def source(tmp_path):
    for name in FOLDERS:
        shutil.copytree(ROOT / name, tmp_path / "source" / name, ignore=LEFT_BY_TOOLS)
    for name in FILES:
        shutil.copy(ROOT / name, tmp_path / "source")
    return tmp_path / "source"


def test_a_wheel_from_the_sdist_is_whole_and_runs(source, tmp_path):
    everything, package = files_in(source), files_in(source / "src")
    shutil.unpack_archive(build("sdist", source), tmp_path)
    (unpacked,) = tmp_path.glob("wavec-*")
    assert everything - files_in(unpacked) == set()

    site = tmp_path / "site"
    with zipfile.ZipFile(build("wheel", unpacked)) as wheel:
        wheel.extractall(site)
    assert {name for name in files_in(site) if ".dist-info" not in name} == package

    script = (
        "import runpy, wavec; print(wavec.__file__); runpy.run_path('source/examples/histogram.py')"
    )
    printed = python("-c", script, folder=tmp_path, PYTHONPATH=str(site))
    assert printed.startswith(str(site))
    assert "64 lanes" in printed
