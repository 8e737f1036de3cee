"""A mypy plugin that makes mypyc check each module after the modules that it imports.

mypyc joins all modules of a library into one import cycle, with edges as strong as those of
`from package import module`. A table could then be checked before its constants have types. This
gives such imports the strength of `from module import name`.
"""

from pathlib import Path

from mypy.build import PRI_HIGH
from mypy.nodes import ImportFrom
from mypy.plugin import Plugin

SOURCES = Path(__file__).resolve().parents[1] / "src"


class ImportOrder(Plugin):
    def get_additional_deps(self, file):
        return [
            (PRI_HIGH, f"{statement.id}.{name}", statement.line)
            for statement in file.imports
            if isinstance(statement, ImportFrom) and statement.is_top_level
            for name, _ in statement.names
            if is_module(statement.id, name)
        ]


def is_module(package, name):
    # By listing, as the file system may take a class `Parser` for `parser.py`.
    folder = SOURCES.joinpath(*package.split("."))
    return any(path.stem == name for path in folder.glob("*.py"))


def plugin(version):
    return ImportOrder
