"""Read the numbered slices of one archive as one file, without joining them on disk."""

import io
import os
import re
import zipfile
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from pathlib import Path
from typing import IO

from hgdata.download.seekable import Seekable
from hgdata.download.target import BLOCK_BYTES

# `x-00`, `x.tar.gz.001`, or either wrapped in a zip of its own.
_PART = re.compile(r"(.*[-._])(\d{2,3})(\.zip)?", re.IGNORECASE)


def part_number(path: Path) -> tuple[str, int] | None:
    """The name that a slice shares with the others, and its number."""
    match = _PART.fullmatch(path.name)
    if not match or (match[3] and not _wrapped_slice(path)):
        return None
    return match[1], int(match[2])


@contextmanager
def joined(paths: Sequence[Path]) -> Iterator[tuple[IO[bytes], int]]:
    """The files' bytes in order, and how many they are."""
    with ExitStack() as stack:
        if len(paths) == 1:
            yield stack.enter_context(paths[0].open("rb")), os.path.getsize(paths[0])
            return
        slices: list[tuple[IO[bytes], int]] = []
        for path in paths:
            if member := _wrapped_slice(path):
                wrapper = stack.enter_context(zipfile.ZipFile(path))
                slices.append((stack.enter_context(wrapper.open(member)), member.file_size))
            else:
                slices.append((stack.enter_context(path.open("rb")), os.path.getsize(path)))
        whole = _Joined(slices)
        yield io.BufferedReader(whole, BLOCK_BYTES), whole.size


class _Joined(Seekable):
    def __init__(self, slices: list[tuple[IO[bytes], int]]) -> None:
        self._files = [file for file, _ in slices]
        *self._starts, self.size = accumulate((size for _, size in slices), initial=0)

    def read_at(self, position: int, most: int) -> bytes:
        index = bisect_right(self._starts, position) - 1
        self._files[index].seek(position - self._starts[index])
        return self._files[index].read(most)


def _wrapped_slice(path: Path) -> zipfile.ZipInfo | None:
    if path.suffix.lower() != ".zip":
        return None
    try:
        with zipfile.ZipFile(path) as wrapper:
            members = wrapper.infolist()
    except zipfile.BadZipFile, NotImplementedError, ValueError, OSError:  # unpacking will say so
        return None
    return next((each for each in members if each.filename.rpartition("/")[2] == path.stem), None)
