"""Text is read as people save it, and a failed write loses nothing."""

import os
import sys
import threading

import pytest

from wavec.support.files import decode_text, write_atomically

on_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions and links")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_unicode_text_is_read_whole(encoding, newline):
    text = "int a; // größe\nint b;\n"
    assert decode_text(text.replace("\n", newline).encode(encoding)) == text


def test_a_shift_jis_comment_does_not_end_in_a_backslash():
    data = "// 表\nint a;".encode("cp932")
    assert b"\\\n" in data
    assert decode_text(data) == "// 表\nint a;"


def test_other_bytes_are_kept_as_latin_1():
    assert decode_text(b"// caf\xe9\nint a;") == "// café\nint a;"


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(tmp_path, monkeypatch):
    def full(*_):
        raise OSError("no space")

    path = tmp_path / "out.spv"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "replace", full)
    with pytest.raises(OSError, match="no space"):
        write_atomically(str(path), b"new")
    assert [(each.name, each.read_bytes()) for each in tmp_path.iterdir()] == [("out.spv", b"old")]


@on_posix
def test_the_longest_name_can_be_written(tmp_path):
    path = tmp_path / ("n" * os.pathconf(tmp_path, "PC_NAME_MAX"))
    write_atomically(str(path), b"new")
    assert path.read_bytes() == b"new"


@on_posix
def test_a_link_and_the_permissions_survive(tmp_path):
    path, link = tmp_path / "out.spv", tmp_path / "link.spv"
    path.write_bytes(b"old")
    path.chmod(0o640)
    link.symlink_to(path)
    write_atomically(str(link), b"new")
    assert link.is_symlink()
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o640)


@on_posix
def test_an_open_descriptor_is_written_and_not_replaced(tmp_path):
    with open(tmp_path / "log", "ab+", buffering=0) as log:
        log.write(b"first ")
        write_atomically(f"/dev/fd/{log.fileno()}", b"second ")
        log.write(b"third")
    assert (tmp_path / "log").read_bytes() == b"first second third"


def test_a_file_that_is_being_read_is_replaced(tmp_path):
    path = tmp_path / "out.spv"
    path.write_bytes(b"old")
    with open(path, "rb") as reader:
        threading.Timer(0.02, reader.close).start()
        write_atomically(str(path), b"new")
    assert path.read_bytes() == b"new"
