"""A drop-in's page ends with the table of flags that it uses. Run this file to rewrite them."""

from importlib import import_module
from pathlib import Path

import pytest

from wavec.driver.commands import COMMANDS

DOCS = Path(__file__).parents[2] / "docs"
PAGES = {"dxc": "dxc.md", "glslc": "glsl.md", "spirv-cross": "cross-compiling.md"}
MARK = "<!-- Generated: `python tests/project/test_flag_tables.py` rewrites everything below. -->\n"


def flags_of(command):
    return import_module(COMMANDS[command].module).FLAGS.flags


def current_page(command):
    prose, _ = (DOCS / PAGES[command]).read_text(encoding="utf-8").split(MARK)
    rows = ["", "| Flag | Value | Is | Meaning or reason |", "|---|---|---|---|"]
    for flag in flags_of(command):
        names = " ".join(f"`{name}`" for name in flag.names)
        rows.append(f"| {names} | {flag.values} | {flag.treatment} | {flag.meaning} |")
    return prose + MARK + "\n".join(rows) + "\n"


@pytest.mark.parametrize("command", PAGES)
def test_the_page_is_current(command):
    page = (DOCS / PAGES[command]).read_text(encoding="utf-8")
    assert page == current_page(command), f"run python {__file__}"


def test_no_spelling_of_dxc_has_two_rows():
    names = [name for flag in flags_of("dxc") for name in flag.names]
    assert len(names) == len(set(names))


@pytest.mark.parametrize("command", COMMANDS)
def test_help_names_every_flag_that_is_not_refused(cli, command):
    words = set(cli(command, "--help").out.replace(",", " ").split())
    for flag in flags_of(command):
        assert flag.meaning, flag.name
        assert flag.name in words or flag.treatment == "refused", flag.name


if __name__ == "__main__":
    for command, name in PAGES.items():
        (DOCS / name).write_text(current_page(command), encoding="utf-8", newline="\n")
