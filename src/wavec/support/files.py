"""Reading text as people save it, and writing so that a failure loses nothing."""

from __future__ import annotations

import codecs
import os
import stat
import time
from typing import Final

_OPEN_DESCRIPTORS: Final = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")
_RETRY_SECONDS: Final = (0.01, 0.02, 0.05, 0.1, 0.3, 0.5)


def decode_text(data: bytes) -> str:
    """Decode a source file and give it `\\n` line ends.

    Only comments and strings can hold anything but ASCII, so a legacy encoding need not be
    identified. Shift-JIS is the exception: the second byte of a character can be a backslash,
    which at the end of a `//` comment would swallow the next line.
    """
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    elif data[1:2] == b"\0" and data[3:4] == b"\0":
        text = data.decode("utf-16-le", "replace")
    elif data[0:1] == b"\0" and data[2:3] == b"\0":
        text = data.decode("utf-16-be", "replace")
    else:
        text = _decode_bytewise(data)
    return normalize_newlines(text)


def _decode_bytewise(data: bytes) -> str:
    for encoding in ("utf-8-sig", "cp932"):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    return data.decode("latin-1")


def normalize_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def write_atomically(path: str, data: bytes) -> None:
    """Replace the file at `path` in one step. A device or a pipe is written in place."""
    if path.startswith(_OPEN_DESCRIPTORS):  # whose file others write too, or has no name any more
        with open(path, "ab") as stream:
            stream.write(data)
        return
    permissions: int | None = None
    if os.path.exists(path):
        mode = os.stat(path).st_mode
        if not stat.S_ISREG(mode):
            with open(path, "wb") as stream:
                stream.write(data)
            return
        # On Windows the only permission is "read-only", and such a file could not be removed.
        permissions = stat.S_IMODE(mode) | stat.S_IWUSR
    target = os.path.realpath(path) if os.path.islink(path) else path
    # Not named after the target, whose name may be as long as the file system allows.
    staged = os.path.join(os.path.dirname(target), f"wavec-{os.urandom(6).hex()}.tmp")
    try:
        with open(staged, "xb") as stream:
            stream.write(data)
        if permissions is not None:
            os.chmod(staged, permissions)
        _replace(staged, target)
    except BaseException:
        if os.path.exists(staged):
            os.remove(staged)
        raise


def _replace(staged: str, target: str) -> None:
    """Windows refuses while anyone has either file open, as a virus scanner or a game may."""
    if os.name == "nt":
        for seconds in _RETRY_SECONDS:
            try:
                os.replace(staged, target)
                return
            except PermissionError:
                time.sleep(seconds)
    os.replace(staged, target)
