"""The files that a compile can see: the disk's, or a snapshot of what one compile saw there."""

from __future__ import annotations

import errno
import os

from wavec.support.limits import MAX_SOURCE_BYTES


class Files:
    """The disk."""

    def is_file(self, path: str) -> bool:
        return os.path.isfile(path)

    def read(self, path: str) -> bytes:
        if os.path.getsize(path) > MAX_SOURCE_BYTES:
            raise OSError(
                errno.EFBIG, f"larger than the limit of {MAX_SOURCE_BYTES >> 20} MiB", path
            )
        with open(path, "rb") as stream:
            return stream.read()

    def match_any_case(self, folder: str, name: str) -> str:
        """The path that `name` would mean on a file system that ignores case, or ""."""
        path = folder
        for part in name.split("/"):
            if not os.path.exists(os.path.join(path, part) or "."):
                try:
                    entries = os.listdir(path or ".")
                except OSError:
                    return ""
                matches = [entry for entry in entries if entry.lower() == part.lower()]
                if not matches:
                    return ""
                part = min(matches)
            path = os.path.join(path, part)
        return path


class Snapshot:
    """Every answer that a compile got. A file that it did not find matters too."""

    def __init__(self) -> None:
        self.exists: dict[str, bool] = {}
        self.contents: dict[str, bytes] = {}
        self.matches: dict[tuple[str, str], str] = {}


class RecordedFiles(Files):
    """The disk, with a snapshot taken. Files in `known` are not read again."""

    def __init__(self, known: dict[str, bytes]) -> None:
        self.snapshot = Snapshot()
        self._known = known

    def is_file(self, path: str) -> bool:
        found = self.snapshot.exists[path] = super().is_file(path)
        return found

    def read(self, path: str) -> bytes:
        if path not in self._known:
            self._known[path] = super().read(path)
        data = self.snapshot.contents[path] = self._known[path]
        return data

    def match_any_case(self, folder: str, name: str) -> str:
        path = self.snapshot.matches[folder, name] = super().match_any_case(folder, name)
        return path


class ReplayedFiles(Files):
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def is_file(self, path: str) -> bool:
        return self._snapshot.exists[path]

    def read(self, path: str) -> bytes:
        return self._snapshot.contents[path]

    def match_any_case(self, folder: str, name: str) -> str:
        return self._snapshot.matches[folder, name]
