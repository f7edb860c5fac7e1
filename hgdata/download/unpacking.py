"""Unpack zip and tar archives."""

import errno
import gzip
import lzma
import os
import posixpath
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from compression import zstd
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from hgdata.download.parts import joined
from hgdata.download.target import BLOCK_BYTES, Target
from hgdata.errors import DataError
from hgdata.output import require_space
from hgdata.progress import progress

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst")
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    gzip.BadGzipFile,
    lzma.LZMAError,
    zlib.error,
    zstd.ZstdError,
    EOFError,
)
_GZIP_MAGIC = b"\x1f\x8b"
_MAX_PATH_BYTES = 4096


class DamagedArchiveError(DataError):
    """The archive was cut short or altered, so getting it again may help."""


def looks_like_archive(path: Path) -> bool:
    if not path.is_file():
        return False
    return (
        path.suffix.lower() in ARCHIVE_SUFFIXES
        or zipfile.is_zipfile(path)
        or tarfile.is_tarfile(path)
    )


@contextmanager
def unpacked(archive: Path, folder: Path) -> Iterator[Path]:
    unpack(archive, folder)
    with named_after(str(archive), folder):
        yield folder


@contextmanager
def named_after(origin: str, folder: Path) -> Iterator[None]:
    """Make the block's errors name where the files came from, not their passing folder."""
    try:
        yield
    except DataError as error:
        message = str(error).replace(os.path.realpath(folder), origin)
        raise DataError(message, error.problems) from None


def unpack(archive: Path, folder: Path, further_parts: Sequence[Path] = ()) -> None:
    """Add to a folder, replacing nothing. The kind of archive is told by its content."""
    name = f"{archive} with its further parts" if further_parts else str(archive)
    folder.mkdir(parents=True, exist_ok=True)
    with explaining_damage(name), joined([archive, *further_parts]) as (file, size):
        target = Target(name, size, folder)
        head = file.read(512)
        file.seek(0)
        if head[:2] == b"PK":
            _unzip(file, target)
        elif head.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] == b"<":
            raise DataError(f"{name} is an HTML page, not an archive.")
        elif tarfile.is_tarfile(file):
            require_space(folder, size, "Unpacking")  # a lower bound, since a tar has no index
            _untar(file, size, target)
        elif head[:2] == _GZIP_MAGIC:
            raise EOFError("its start is not that of a tar archive")
        else:
            doubt = " Is its first part missing?" if further_parts else ""
            raise DataError(f"{name} is not a zip or tar archive.{doubt}")
        target.copy_links()


@contextmanager
def explaining_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (NotImplementedError, RuntimeError) as error:  # zipfile's, for Deflate64 and passwords
        raise DataError(f"{name} cannot be unpacked here ({error}). Unpack it yourself.") from None
    except (*_DAMAGE, UnicodeError, OSError) as error:
        # A damaged zip makes for a seek before the file's start; other errors are the disk's.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        raise DamagedArchiveError(
            f"{name} is cut short or damaged ({error}). Get it again."
        ) from None


def _unzip(archive: IO[bytes], target: Target) -> None:
    with zipfile.ZipFile(archive) as opened:
        members = opened.infolist()
        total = sum(member.file_size for member in members)  # zipfile never yields more than this
        target.reserve(total, len(members))
        paths = [target.path_of(zip_name(member)) for member in members]
        with progress("Unpacking", total, in_bytes=True) as advance:
            for member, path in zip(members, paths, strict=True):
                write_member(opened, member, path, target)
                advance(member.file_size)


def write_member(
    opened: zipfile.ZipFile, member: zipfile.ZipInfo, path: str, target: Target
) -> None:
    if member.filename.endswith(("/", "\\")):
        return
    with opened.open(member) as content:
        if stat.S_ISLNK(member.external_attr >> 16):
            name = zip_name(member)
            target.add_link(name, _beside(name, content.read(_MAX_PATH_BYTES).decode()))
        else:
            target.write(path, content)


def zip_name(member: zipfile.ZipInfo) -> str:
    """macOS and Linux tools write UTF-8 names without the flag that says so."""
    if member.flag_bits & 0x800:
        return member.filename
    try:
        return member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


def _untar(archive: IO[bytes], size: int, target: Target) -> None:
    bar = progress("Unpacking", size, in_bytes=True)
    done = 0
    with tarfile.open(fileobj=archive) as opened, bar as advance:
        for member in _members(opened):
            target.reserve(member.size)
            path = target.path_of(member.name)
            if member.issym():
                target.add_link(member.name, _beside(member.name, member.linkname))
            elif member.islnk():
                target.add_link(member.name, member.linkname)
            elif member.isfile() and (content := opened.extractfile(member)):
                target.write(path, content)
                advance(archive.tell() - done)
                done = archive.tell()
            elif not member.isdir():
                raise target.unsafe(f"the device or pipe {member.name!r}")
        _read_to_end(opened, target)


def _members(opened: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    while member := opened.next():
        opened.members.clear()  # type: ignore[attr-defined]  # or memory grows with every file
        yield member


def _read_to_end(opened: tarfile.TarFile, target: Target) -> None:
    """tarfile stops in silence at a cut or bad header, and gzip checks its CRC only at the end."""
    stream = opened.fileobj
    if stream.tell() - opened.offset != tarfile.BLOCKSIZE:
        raise EOFError("it has no end marker")
    while block := stream.read(BLOCK_BYTES):
        if block.strip(b"\0"):
            raise EOFError("a member's header is unreadable")
        target.reserve(len(block))


def _beside(name: str, points_to: str) -> str:
    return posixpath.join(posixpath.dirname(name), points_to)
