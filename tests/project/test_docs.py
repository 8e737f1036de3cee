"""The README and docs/: their examples run, their links resolve, and their tables are whole."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest
from oracles.dxc import Dxc
from oracles.tools import HOME

from wavec.driver.commands import COMMANDS
from wavec.driver.formats import FORMATS

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "src" / "wavec"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SECONDS = 600
# The outside program that a command needs, by a sign of it.
NEEDS = {".svg": "dot", "cmake ": "cmake", "spirv-opt ": "spirv-opt"}

# Commands that install or test cannot run inside the tests. Each is one that .ci/run calls.
RUN_BY_CI = {
    "python3 -m venv .venv": "python3 -m venv .venv",
    ". .venv/bin/activate": ". .venv/bin/activate",
    'pip install ".[test]"': 'pip install -q ".[test,lint]"',
    "tests/oracles/install": "tests/oracles/install",
    "python -m pytest -n auto": "python -m pytest -n auto",
}


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, *languages):
    return [block for block in FENCED.findall(text_of(page)) if block[0] in languages]


def pages_with(*languages):
    pages = [page for page in PAGES if blocks(page, *languages)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


@pytest.fixture
def clone(tmp_path):
    """A folder with what the examples name."""
    for folder in ("examples", "tests/cases", "tests/hazards"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return tmp_path


class Shell:
    """Runs a page's lines in a folder, with this environment's wavec and with DXC as `dxc`."""

    def __init__(self, folder, request):
        self.folder = folder
        self.request = request
        self.tool = request.getfixturevalue("tool")
        self.printed = ""
        dxc = folder / "bin" / "dxc"
        dxc.parent.mkdir()
        dxc.write_text(f'#!/bin/sh\nexec {shlex.join(Dxc.command)} "$@"\n')
        dxc.chmod(0o755)
        folders = [dxc.parent, sysconfig.get_path("scripts"), HOME / "bin", os.environ["PATH"]]
        path = os.pathsep.join(map(str, folders))
        self.environment = {**os.environ, "PATH": path, "TMPDIR": str(folder)}

    def run(self, line):
        line, _, comment = line.partition("  # ")
        expected = re.match(r"exits with (\d+)", comment)
        for command in line.strip().split(" && "):
            if command in RUN_BY_CI:
                assert RUN_BY_CI[command] in text_of(ROOT / ".ci" / "run")
            elif benchmark := re.match(r"python (benchmarks/\w+\.py)", command):
                self.check_flags(ROOT / benchmark[1], command)
            else:
                self.execute(command, int(expected[1]) if expected else 0)

    def check_flags(self, script, command):
        """A benchmark takes minutes, so test_benchmarks.py runs it on less."""
        usage = subprocess.check_output([sys.executable, script, "--help"], text=True)
        for flag in re.findall(r" (--?[a-z][\w-]*)", command):
            assert flag in usage.split(), command

    def execute(self, command, status):
        if re.search(r"--compiler '?dxc|^dxc ", command):
            self.request.getfixturevalue("dxc")
        for sign, program in NEEDS.items():
            if sign in command:
                self.tool(program)
        done = subprocess.run(
            [self.tool("bash"), "-c", command],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=SECONDS,
        )
        assert done.returncode == status, f"{command}\n{done.stdout}{done.stderr}"
        self.printed = done.stdout + done.stderr


@pages_with("sh")
def test_commands_run_and_print_what_is_shown(page, clone, request):
    shell = Shell(clone, request)
    for language, text in blocks(page, "sh", "output"):
        if language == "output":
            assert text in shell.printed
            continue
        for line in text.replace("\\\n", "").splitlines():
            if line and not line.startswith("#"):
                shell.run(line)


@pages_with("python")
def test_python_examples_run(page, clone):
    code = "\n".join(text for _, text in blocks(page, "python"))
    (clone / "test_example.py").write_text(code, encoding="utf-8")
    runner = ["-m", "pytest"] if "def test_" in code else []
    command = [sys.executable, *runner, "test_example.py"]
    done = subprocess.run(command, cwd=clone, capture_output=True, text=True, timeout=SECONDS)
    assert done.returncode == 0, done.stdout + done.stderr


@pages_with("toml")
def test_toml_examples_parse(page):
    for _, text in blocks(page, "toml"):
        assert tomllib.loads(text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_no_command_hides_in_a_block_that_is_not_run(page):
    for _, text in blocks(page, "", "text", "bash", "console"):
        assert not re.search(r"^(\$ )?(wavec[ -]|python|pip )", text, re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_and_source_paths_resolve(page):
    prose = FENCED.sub("", text_of(page))
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub("`[^`]*`", "", prose)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
    tops = "|".join(["src", "tests", "examples", "benchmarks", *packages()])
    for path in re.findall(rf"`((?:{tops})/[\w./-]+)`", prose):
        assert (ROOT / path).exists() or (PACKAGE / path).exists(), path


def packages():
    return [path.parent.name for path in PACKAGE.glob("*/__init__.py")]


def test_the_readme_lists_every_page():
    readme = text_of(PAGES[0])
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_every_command_and_format_is_listed():
    rows = re.findall(r"^\| \[?`([\w-]+)`(.*)", text_of(ROOT / "docs/commands.md"), re.MULTILINE)
    assert set(COMMANDS) | set(FORMATS) <= {name for name, _ in rows}
    for name, format in FORMATS.items():
        assert re.findall(r"`(\.\w+)`", dict(rows)[name]) == format.extensions


def test_the_folders_are_those_of_the_architecture_page():
    page = text_of(ROOT / "docs/architecture.md")
    rows = re.findall(r"^\| \d \| `(\w+)/` \|(.*)", page, re.MULTILINE)
    assert {name: set(re.findall(r"`(\w+)/`", holds)) for name, holds in rows} == {
        name: {path.parent.name for path in PACKAGE.glob(f"{name}/*/__init__.py")}
        for name in packages()
    }
