"""One listing of a dataset's folder, which detection and every reader share."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from math import ceil
from typing import NamedTuple

from hgdata.errors import BadFileError, DataError, Problem
from hgdata.limits import MAX_FILES, MAX_FOLDER_DEPTH
from hgdata.media.headers import IMAGE_SUFFIXES
from hgdata.output import MARKER
from hgdata.parallel import Job, run_all
from hgdata.report import Report
from hgdata.workers import current_workers

Listing = dict[str, list[str]]
"""Folder to its file names, in order. A folder is "" or ends in "/", so folder + name is a path."""

_NOT_DATA = {"__MACOSX", "__pycache__", "node_modules", "@eaDir", "$RECYCLE.BIN"}
_OFFICE_LOCK_PREFIX = "~$"
_NOT_DATA_MARKS = {MARKER, "pyvenv.cfg"}
_LARGE_FOLDER_BYTES = 200_000  # the size of a folder's own index, at some thousands of files
_MANY_FILES = 8000
_CHUNKS_PER_LEVEL = 16


class _Folder(NamedTuple):
    """Names travel joined by "/". Split anew, they lie in order in memory, which is quicker."""

    files: dict[str, str]  # by suffix
    folders: list[str]
    is_data: bool


class Tree:
    """The files under `root`, without hidden ones and without folders that hgdata wrote there."""

    def __init__(self, root: str, report: Report, *, only: frozenset[str] | None = None) -> None:
        """`only` names the top-level folders to enter; by default all are."""
        self.root = os.path.realpath(root)
        self.prefix = os.path.join(self.root, "")
        self.images: Listing = {}
        self.folders: list[str] = []
        self.passed_over: list[str] = []
        self._by_suffix: dict[str, Listing] = {}
        self._image_paths: Listing = {}
        self._files_seen = 0
        level: dict[str, tuple[str, ...]] = {"": (self.root,)}
        while level:
            level = self._read_level(level, report, only)
        self.images = dict(sorted(self.images.items()))

    def listing(self, *suffixes: str) -> Listing:
        merged: Listing = {}
        for suffix in suffixes:
            for folder, names in self._by_suffix.get(suffix, {}).items():
                merged[folder] = merged[folder] + names if folder in merged else names
        return merged

    def paths(self, *suffixes: str) -> Iterator[str]:
        return (f + name for f, names in self.listing(*suffixes).items() for name in names)

    def list_suffixes(self) -> list[str]:
        """Return the suffixes of all files but images. That of a file without one is empty."""
        return list(self._by_suffix)

    def exclude_directories(self, prefixes: tuple[str, ...]) -> None:
        """Forget the directories whose paths start with any of `prefixes`, and their files."""
        self.folders = [path for path in self.folders if not path.startswith(prefixes)]
        for listing in (self.images, *self._by_suffix.values()):
            for directory in [path for path in listing if path.startswith(prefixes)]:
                del listing[directory]

    def image_paths(self, folders: Iterable[str]) -> list[str]:
        """Made once, so that every step shares the strings and their hashes."""
        paths: list[str] = []
        for folder in folders:
            if folder not in self._image_paths:
                self._image_paths[folder] = [folder + name for name in self.images[folder]]
            paths += self._image_paths[folder]
        return paths

    def _read_level(
        self, level: dict[str, tuple[str, ...]], report: Report, only: frozenset[str] | None
    ) -> dict[str, tuple[str, ...]]:
        """List folders of one depth, each given with its real ancestors. Returns the next depth."""
        folders = list(level)
        if self._files_seen > _MANY_FILES or any(map(self._is_large, folders)):
            current_workers().start()  # now is best, while memory is still empty
        chunk = len(folders) // _CHUNKS_PER_LEVEL + 1
        job = Job(
            "Listing files",
            partial(_list_folder, self.prefix),
            str,
            _Folder,
            chunk,
            starts_helpers=False,
        )
        deeper = {}
        for folder, found in zip(folders, run_all(job, folders, report), strict=True):
            if found and folder and not found.is_data:
                self.passed_over.append(folder)
            elif found:
                self._add(folder, found)
                for name in found.folders:
                    wanted = folder or only is None or name in only
                    if wanted and (real := _real_folder(level[folder], name)):
                        deeper[f"{folder}{name}/"] = (*level[folder], real)
        return deeper

    def _is_large(self, folder: str) -> bool:
        with suppress(OSError):
            return os.stat(self.prefix + folder).st_size > _LARGE_FOLDER_BYTES
        return False

    def _add(self, folder: str, found: _Folder) -> None:
        self.folders.append(folder)
        self._files_seen += 1
        for suffix, joined in found.files.items():
            names = joined.split("/")
            self._files_seen += len(names)
            if suffix not in IMAGE_SUFFIXES:
                self._by_suffix.setdefault(suffix, {})[folder] = names
            else:
                self.images[folder] = (
                    sorted(self.images[folder] + names) if folder in self.images else names
                )
        if self._files_seen > MAX_FILES or folder.count("/") > MAX_FOLDER_DEPTH:
            raise DataError(
                f"{self.root} is over the limit of {MAX_FILES:,} files or {MAX_FOLDER_DEPTH} "
                "levels of folders. Name the dataset's own folder."
            )


def sample_evenly[Item](items: Sequence[Item], max_count: int) -> Sequence[Item]:
    """Return at most `max_count` evenly spaced items, starting with the first."""
    return items[:: max(ceil(len(items) / max_count), 1)]


def split_path(path: str) -> tuple[str, str]:
    """`a/b/c.jpg` gives `a/b/` and `c.jpg`."""
    cut = path.rfind("/") + 1
    return path[:cut], path[cut:]


def stem_of(name: str) -> str:
    """A name without its last suffix."""
    return name.rpartition(".")[0] or name


def joined_stems(names: list[str]) -> str:
    """The stems, joined by "/". Where all names have one suffix, this takes no Python loop."""
    joined, suffix = "/".join([*names, ""]), names[0].rpartition(".")[2] if names else ""
    stems = joined.replace(f".{suffix}/", "/")
    if len(joined) - len(stems) == len(names) * len(f".{suffix}"):
        return stems[:-1]
    return "/".join(map(stem_of, names))


def _list_folder(prefix: str, folder: str, report: Report) -> _Folder:
    files, folders = [], []
    try:
        with os.scandir(prefix + folder) as entries:
            for entry in entries:
                if entry.is_file():
                    files.append(entry.name)
                elif entry.is_dir() and entry.name not in _NOT_DATA:
                    folders.append(entry.name)
    except OSError as error:
        cause = f"cannot be listed ({error.strerror})"
        raise BadFileError(folder or prefix, cause, "Check its permissions.") from None
    is_data = _NOT_DATA_MARKS.isdisjoint(files)
    return _Folder(
        _by_suffix(_usable(folder, files, report)), _usable(folder, folders, report), is_data
    )


def _usable(folder: str, names: list[str], report: Report) -> list[str]:
    joined = "/".join(["", *names])
    if "/." in joined or _OFFICE_LOCK_PREFIX in joined:
        names = [name for name in names if not name.startswith((".", _OFFICE_LOCK_PREFIX))]
    if not _is_unicode(joined):
        cause, cure = "has a name that is not valid Unicode", "Rename it."
        report.refuse(
            *(Problem(ascii(folder + n), cause, cure) for n in names if not _is_unicode(n))
        )
        names = list(filter(_is_unicode, names))
    names.sort()
    return names


def _by_suffix(names: list[str]) -> dict[str, str]:
    joined = "/".join(names)
    if names and f"{joined}/".count(f".{(suffix := names[0].rpartition('.')[2])}/") == len(names):
        return {suffix.lower(): joined}
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(name.rpartition(".")[2].lower() if "." in name else "", []).append(name)
    return {suffix: "/".join(alike) for suffix, alike in groups.items()}


def _real_folder(ancestors: tuple[str, ...], name: str) -> str | None:
    """Where a folder really is, or None if it is a link back up."""
    path = os.path.join(ancestors[-1], name)
    if not os.path.islink(path):
        return path
    inside = os.path.join(os.path.realpath(path), "")
    leads_back = any(os.path.join(ancestor, "").startswith(inside) for ancestor in ancestors)
    return None if leads_back else os.path.realpath(path)


def _is_unicode(text: str) -> bool:
    return text.isascii() or not any("\ud800" <= character <= "\udfff" for character in set(text))
