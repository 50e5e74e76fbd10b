"""What is written is whole, or else what was there stays."""

import os

import pytest

from outsample.atomic import atomic_file, atomic_path


def write(path, kind, text):
    with atomic_path(path) as draft:
        if kind == "folder":
            draft.mkdir()
        (draft / text if kind == "folder" else draft).write_text(text)


def contents(folder):
    return [path.read_text() for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize("kind", ["file", "folder"])
def test_it_is_replaced_whole_or_left_as_it_was(tmp_path, monkeypatch, kind):
    def full(_):
        raise OSError("No space left on device")

    path = tmp_path / ("n" * 255)
    write(path, kind, "first")
    write(path, kind, "second")
    assert contents(tmp_path) == ["second"]
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        write(path, kind, "third")
    assert (list(tmp_path.iterdir()), contents(tmp_path)) == ([path], ["second"])


def test_a_file_keeps_its_permissions(tmp_path):
    (path := tmp_path / "private").touch(0o600)
    with atomic_file(path) as file:
        file.write(b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)
