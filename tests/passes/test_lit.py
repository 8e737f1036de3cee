"""The RUN/CHECK files of tests/passes/lit."""

import subprocess
import sys
from pathlib import Path

from wavec.passes.manager import PASSES

SUITE = Path(__file__).with_name("lit")


def test_the_lit_suite_passes(tool, tmp_path):
    command = [sys.executable, "-c", "from lit.main import main; main()", "-j1", "-v", SUITE]
    command += [f"-Doutput={tmp_path}", f"-Dfilecheck={tool('FileCheck')}"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_pass_has_a_run_line():
    words = {word for path in SUITE.glob("*.wir") for word in path.read_text().split()}
    assert [name for name in PASSES if f"-{name}" not in words] == []


def test_a_fused_pass_can_be_printed_after(cli):
    result = cli("opt", "-O2", "--print-after", "gvn", SUITE / "gvn.wir")
    assert "; after simplify" in result.err
    assert "did not run" not in result.err
