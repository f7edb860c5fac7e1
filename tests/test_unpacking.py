import io
import os
import stat
import tarfile
import zipfile
from pathlib import Path

import pytest
from builders import contents_of, zipped

from hgdata import DataError
from hgdata.download.unpacking import unpack


def tarred(members, mode="w"):
    """Members are `name: bytes`, or `name: (type, link target)`."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, tuple):
                (member.type, member.linkname), content = content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def zip_link(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


def unpacked(data):
    Path("archive").write_bytes(data)
    unpack(Path("archive"), Path("out"))
    return contents_of("out")


@pytest.mark.parametrize("mode", ["zip", "w", "w:gz", "w:bz2", "w:xz", "w:zst"])
def test_archives_are_told_by_content(mode):
    files = {"a/ü.txt": b"1", "b.txt": b""}
    assert unpacked(zipped(files) if mode == "zip" else tarred(files, mode)) == files


def test_windows_separators_make_folders():
    assert unpacked(zipped({"a\\": b"", "a\\b.txt": b"1"})) == {"a/b.txt": b"1"}


def test_links_inside_become_copies():
    members = {"d/soft": (tarfile.SYMTYPE, "../a"), "a": b"1", "hard": (tarfile.LNKTYPE, "a")}
    assert unpacked(tarred(members)) == {"a": b"1", "d/soft": b"1", "hard": b"1"}
    assert not Path("out/d/soft").is_symlink()


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("name", ["../x", "a/../../x", "..\\x", "C:/x", "a/C:x", "ABSOLUTE"])
def test_paths_cannot_leave(pack, name):
    with pytest.raises(DataError, match="leaves the folder"):
        unpacked(pack({name.replace("ABSOLUTE", os.path.abspath("x")): b"1"}))
    assert list(contents_of(".")) == ["archive"]


@pytest.mark.parametrize(
    "data",
    [
        tarred({"up": (tarfile.SYMTYPE, ".."), "up/x": b"1"}),
        tarred({"hard": (tarfile.LNKTYPE, "../archive")}),
        tarred({"pipe": (tarfile.FIFOTYPE, "")}),
        zipped({zip_link("up"): "../archive"}),
        zipped({"a": b"1", "./a": b"2"}),
    ],
    ids=["symlink", "hard link", "pipe", "zip symlink", "same name"],
)
def test_unsafe_members_are_refused(data):
    with pytest.raises(DataError, match="unsafe"):
        unpacked(data)
    assert sorted(os.listdir()) == ["archive", "out"]


@pytest.mark.parametrize("pack", [zipped, lambda files: tarred(files, "w:gz")])
def test_a_bomb_is_refused_before_it_is_written(pack):
    with pytest.raises(DataError, match="bomb"):
        unpacked(pack({"zeros": bytes(80 << 20)}))
    assert contents_of("out") == {}


def flipped(data, position):
    return data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]


TWO_FILES = {"a": bytes(range(256)) * 2, "b": b"2"}


@pytest.mark.parametrize(
    "data",
    [
        tarred(TWO_FILES)[:1024],
        tarred(TWO_FILES)[:700],
        flipped(tarred(TWO_FILES), 1030),
        flipped(tarred(TWO_FILES, "w:gz"), -6),
        flipped(zipped(TWO_FILES), 60),
    ],
    ids=["cut between members", "cut in a member", "bad header", "bad gzip CRC", "bad zip data"],
)
def test_damage_never_passes_for_a_smaller_archive(data):
    with pytest.raises(DataError, match="cut short or damaged"):
        unpacked(data)
