"""A folder that holds a dataset as it was downloaded: archives, their parts, and label files."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hgdata.download.parts import part_number
from hgdata.download.unpacking import ARCHIVE_SUFFIXES, looks_like_archive, unpack
from hgdata.errors import DataError, UsageError, listing
from hgdata.media.headers import IMAGE_SUFFIXES
from hgdata.media.video import VIDEO_SUFFIXES

LABEL_SUFFIXES = (
    ".csv",
    ".tsv",
    ".json",
    ".txt",
    ".xml",
    ".mat",
    ".yaml",
    ".yml",
    ".names",
    ".data",
)
_ENDINGS = re.compile(r"(?<=.)(-0\d\d)?(\.(zip|tar|tgz|gz|bz2|xz|zst|\d+))+$", re.IGNORECASE)
_MEDIA_SUFFIXES = {f".{suffix}" for suffix in (*IMAGE_SUFFIXES, *VIDEO_SUFFIXES)}


class Packed(NamedTuple):
    folder: str  # to unpack it in
    files: list[Path]  # several if it comes in parts


def packed_in(folder: Path) -> list[Packed]:
    """The archives at any depth. There are none if any media is unpacked."""
    found: list[list[Path]] = []
    sliced: dict[tuple[Path, str], dict[int, Path]] = defaultdict(dict)
    for path in _files(folder):
        if path.suffix.lower() in _MEDIA_SUFFIXES:
            return []
        if part := part_number(path):
            sliced[path.parent, part[0]].setdefault(part[1], path)
        elif is_archive(path):
            found.append([path])
    for parts in sliced.values():
        first = parts[min(parts)]
        if len(parts) > 1 and min(parts) <= 1:
            found.append(_in_order(parts))
        elif is_archive(first) or first.suffix[1:].isdecimal():  # else it is like `notes-05`
            found += [[path] for path in parts.values()]
    return [Packed(_folder_for(files[0], folder), files) for files in sorted(found)]


def is_archive(path: Path) -> bool:
    """Not by content where there is another suffix, since office files are zips too."""
    suffix = path.suffix.lower()
    return suffix in ARCHIVE_SUFFIXES or (not suffix and looks_like_archive(path))


def unpack_each(archives: list[Packed], folder: Path) -> None:
    for name, (first, *further) in archives:
        unpack(first, folder / name, further)


def copy_loose_labels(origin: Path, folder: Path) -> None:
    for path in _files(origin):
        if path.suffix.lower() in LABEL_SUFFIXES:
            target = folder / path.relative_to(origin)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)


def refuse_lone_part(path: Path) -> None:
    if part := part_number(path):
        others = (part_number(each) for each in path.parent.iterdir() if each != path)
        if any(other and other[0] == part[0] for other in others):
            raise UsageError(
                f"{path.name} is one part of an archive. Name a folder that holds all the parts "
                "and the labels, and no other media."
            )


def _in_order(parts: dict[int, Path]) -> list[Path]:
    first = parts[min(parts)]
    if absent := [f"{n:02d}" for n in range(min(*parts, 1), max(parts)) if n not in parts]:
        raise DataError(f"The archive of {first} lacks the parts numbered {listing(absent)}.")
    return [parts[number] for number in sorted(parts)]


def _files(folder: Path) -> Iterator[Path]:
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        is_new = real not in seen
        seen.add(real)
        folders[:] = [name for name in folders if is_new and name[0] != "." and name != "__MACOSX"]
        yield from (Path(parent, name) for name in names if is_new and name[0] != ".")


def _folder_for(archive: Path, top: Path) -> str:
    """Drive spreads one tree over `x-001.zip` and `x-002.zip`, so these share a folder."""
    short = archive.with_name(_ENDINGS.sub("", archive.name))
    # A folder of that name holds loose labels, perhaps the archive's own.
    return (archive if short.is_dir() else short).relative_to(top).as_posix()
