"""A judge that cannot fail proves nothing, so each is shown a right and a wrong input."""

import os
import time
from pathlib import Path

import pytest

from oracles.isolation import OracleFailure, isolated

CASE = Path(__file__).parents[1] / "cases" / "phi_swap.test"


def test_lavapipe_tells_right_results_from_wrong(lavapipe, dxc):
    def right(source, flags):
        return dxc.compile(source.read_text(), *flags)

    def wrong(source, flags):
        return dxc.compile(source.read_text().replace("] = ", "] = 1 + "), *flags)

    assert not lavapipe.problems(CASE, right)
    assert lavapipe.problems(CASE, wrong)


def test_spirv_val_rejects_a_truncated_module(spirv_val, dxc):
    module = dxc.compile("[numthreads(1, 1, 1)] void main() {}", "-spirv", "-T", "cs_6_0")
    spirv_val(module)
    with pytest.raises(AssertionError):
        spirv_val(module[:-4])


def test_dxc_rejects_a_truncated_container(dxc):
    container = dxc.compile("[numthreads(1, 1, 1)] void main() {}", "-T", "cs_6_0")
    dxc.validate(container)
    assert "define void @main" in dxc.disassemble(container)
    with pytest.raises(AssertionError):
        dxc.validate(container[:-64])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_tool_that_hangs_or_dies_costs_only_its_call():
    with pytest.raises(OracleFailure, match="no result"):
        isolated(lambda: time.sleep(60), timeout=0.05)
    with pytest.raises(OracleFailure, match="exit status 3"):
        isolated(lambda: os._exit(3), timeout=60)
