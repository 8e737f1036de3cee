"""With WAVEC_PURE=1, a native install runs the Python sources beside its compiled modules.

Importing this module has that effect, so it comes before any import of the core.
"""

import os
import sys
from importlib.machinery import SOURCE_SUFFIXES, FileFinder, SourceFileLoader

_PACKAGE = os.path.dirname(os.path.dirname(__file__))


def _find_sources_only(folder: str) -> FileFinder:
    if not folder.startswith(_PACKAGE + os.sep):
        raise ImportError("not a folder of wavec")
    return FileFinder(folder, (SourceFileLoader, SOURCE_SUFFIXES))


if os.environ.get("WAVEC_PURE") == "1":
    sys.path_hooks.insert(0, _find_sources_only)
