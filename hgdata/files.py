"""Read and write whole files. The raw calls matter: datasets hold a file per image."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Annotated

import msgspec

from hgdata.errors import BadFileError, DataError
from hgdata.limits import MAX_LABEL_FILE_BYTES, MAX_LIST_BYTES, MAX_TABLE_BYTES

BREAKS_A_LIST = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029\ufffe\uffff]|^# ")

_BINARY = getattr(os, "O_BINARY", 0)
_READ = os.O_RDONLY | _BINARY
_CREATE = os.O_WRONLY | os.O_CREAT | _BINARY
_SMALL_FILE_BYTES = 8192
_SAMPLE_BYTES = 1 << 16


def read_head(path: str, where: str, size: int) -> bytes:
    """The first `size` bytes of a file that messages call `where`."""
    try:
        descriptor = os.open(path, _READ)
        try:
            return os.read(descriptor, size)
        finally:
            os.close(descriptor)
    except OSError as error:
        cure = "Check that the file exists and that you may read it."
        raise BadFileError(where, f"cannot be read ({error.strerror})", cure) from None


def read_bytes(path: str, where: str, limit: int = MAX_LABEL_FILE_BYTES) -> bytes:
    head = read_head(path, where, _SMALL_FILE_BYTES)
    if len(head) < _SMALL_FILE_BYTES:
        return head
    if os.path.getsize(path) > limit:
        cause = f"is over the limit of {limit >> 20:,} MiB for such a file"
        raise BadFileError(where, cause, "Split it, or move it out of the dataset.")
    with open(path, "rb") as file:
        return file.read()


def read_text(path: str, where: str, limit: int = MAX_LABEL_FILE_BYTES) -> str:
    """Read UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    data = read_bytes(path, where, limit)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cause = f"is not UTF-8 text (byte {data[error.start]:#04x}), and its encoding is unknown"
        raise BadFileError(f"{where}:{line}", cause, "Save it as UTF-8.") from None


def read_utf8(path: str, where: str, limit: int) -> bytes:
    """As `read_text`, for a parser that takes bytes. A large file is spared two copies."""
    data = read_bytes(path, where, limit)
    return data if json.detect_encoding(data) == "utf-8" else read_text(path, where, limit).encode()


def read_json[Shape](
    path: str,
    where: str,
    shape: type[Shape],
    *,
    noun: str,
    cure: str,
    limit: int = MAX_LABEL_FILE_BYTES,
) -> Shape:
    """A number may be written as text. `noun` says what the file should have been."""
    try:
        return msgspec.json.decode(read_utf8(path, where, limit), type=shape, strict=False)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadFileError(where, f"is not a {noun} ({error})", cure) from None


class _Versioned(msgspec.Struct):
    schema_version: Annotated[int, msgspec.Meta(ge=1)]


def read_versioned[Shape](path: os.PathLike[str], shape: type[Shape], newest: int) -> Shape:
    """One of our own JSON files. Raises ValueError if it is damaged."""
    try:
        data = read_utf8(os.fspath(path), os.fspath(path), MAX_TABLE_BYTES)
        if (version := msgspec.json.decode(data, type=_Versioned).schema_version) > newest:
            raise DataError(
                f"{path} has schema_version {version}, and this hgdata reads up to {newest}. "
                "Upgrade hgdata to open it."
            )
        return msgspec.json.decode(data, type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(error) from None


def peek_text(path: str, size: int) -> str:
    """The start of a file, only to tell what kind it is: never an error."""
    try:
        data = read_head(path, path, size)
    except BadFileError:
        return ""
    return data.decode(json.detect_encoding(data), "replace").replace("\r", "\n")


def read_lines(path: str, where: str) -> list[str]:
    """The lines of a list, trimmed, without blank lines and `# comments`."""
    lines = map(str.strip, read_text(path, where, MAX_LIST_BYTES).splitlines())
    return [line for line in lines if line and not line.startswith("# ")]


def sha256_of(path: str | os.PathLike[str]) -> str:
    import hashlib

    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sampled_digest(path: str) -> bytes:
    """Of a file's length, start, middle and end: enough to tell media apart, at any size."""
    import hashlib

    with open(path, "rb", buffering=0) as file:
        length = file.seek(0, os.SEEK_END)
        digest = hashlib.sha256(b"%d" % length)
        for start in sorted({max((length - _SAMPLE_BYTES) * half // 2, 0) for half in range(3)}):
            file.seek(start)
            digest.update(file.read(_SAMPLE_BYTES))
    return digest.digest()


def write_text(path: str, text: str) -> None:
    """Create a UTF-8 file. It fails if the file exists, so no output replaces another."""
    write_bytes(path, text.encode(), os.O_EXCL)


def write_bytes(path: str, data: bytes, if_there: int = os.O_TRUNC) -> None:
    descriptor = os.open(path, _CREATE | if_there, 0o666)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    finally:
        os.close(descriptor)


def write_lines(path: str, lines: list[str]) -> None:
    write_text(path, "\n".join(lines) + "\n" if lines else "")


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Sorted with `2` before `10`."""
    return sorted(names, key=lambda name: (re.sub(r"\d+", lambda m: m[0].zfill(20), name), name))


def count_common_prefix(sequences: Iterable[Sequence[str]]) -> int:
    """Count the leading path components, or characters, that all `sequences` share."""
    columns = zip(*sequences, strict=False)
    return sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, columns))
