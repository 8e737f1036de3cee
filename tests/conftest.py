"""Fixtures for the command line, and for the outside tools that judge wavec.

A test whose tool is missing is skipped, unless CI or WAVEC_REQUIRE_TOOLS is set: then it fails.
"""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from oracles.dxc import Dxc
from oracles.dxc_library import library_path
from oracles.isolation import OracleFailure
from oracles.tools import HOME, Tool, missing

import wavec
from wavec.support.limits import RECURSION_LIMIT

TESTS = Path(__file__).parent


def pytest_generate_tests(metafunc):
    """A test that takes `case_file` runs once for the path of each file in tests/cases."""
    if "case_file" in metafunc.fixturenames:
        paths = sorted(TESTS.glob("cases/*.test"))
        metafunc.parametrize("case_file", paths, ids=lambda path: path.stem)


@pytest.fixture
def cli(capsys, monkeypatch):
    """`cli("compile", path)` runs wavec in process, and gives its `status`, `out` and `err`."""
    monkeypatch.setenv("WAVEC_TRACEBACK", "1")

    def run(*words):
        capsys.readouterr()
        status = wavec.main([str(word) for word in words])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def tool():
    """`tool("opt")` finds a program, and `tool("opt")("-S", input=text)` gives its output."""
    return Tool


@pytest.fixture(scope="session")
def spirv_val():
    """`spirv_val(module)` fails the test unless the bytes are valid SPIR-V for Vulkan."""
    validator = Tool("spirv-val")

    def validate(module, environment="vulkan1.3"):
        validator("--target-env", environment, "--scalar-block-layout", "-", input=module)

    return validate


@pytest.fixture(scope="session")
def lavapipe(spirv_val):
    """An `oracles.judge.Judge` on Mesa's CPU driver, or the driver that VK_DRIVER_FILES names."""
    if "VK_DRIVER_FILES" not in os.environ:
        drivers = sorted(HOME.glob("conda/share/vulkan/icd.d/lvp_icd.*.json"))
        os.environ["VK_DRIVER_FILES"] = str(drivers[0] if drivers else missing("lavapipe"))
    try:
        from oracles.judge import Judge

        return Judge(spirv_val)
    except (ImportError, OSError, OracleFailure) as error:
        return missing(f"a working Vulkan loader ({error})")


@pytest.fixture(scope="session")
def dxc():
    """An `oracles.dxc.Dxc`."""
    return Dxc() if library_path().exists() else missing("DXC")


@pytest.fixture
def deep_stack():
    """The recursion limit that commands run with, for a test that calls a reader directly."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(RECURSION_LIMIT)
    yield
    sys.setrecursionlimit(before)
