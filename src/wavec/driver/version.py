"""Which wavec this is."""

from typing import Final

from wavec.support import source

VERSION: Final = "0.1.0"


def version_line() -> str:
    build = "pure" if source.__file__.endswith((".py", ".pyc")) else "native"
    return f"wavec {VERSION} ({build})"
