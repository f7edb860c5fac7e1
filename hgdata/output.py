"""Output folders: built aside, moved into place when whole, never at the cost of other files."""

import os
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from hgdata.errors import HgdataError, UsageError, counted, listing
from hgdata.manifest import store
from hgdata.manifest.header import HEADER_FILE

MARKER = ".hgdata.json"
_STAGING = ".hgdata-partial"
_JOB = "job-"
_SWAP_SECONDS = 60
_PRECIOUS = {"manifest", "run"}  # only another of its kind replaces one
_DESKTOP_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", _STAGING}
_TRAINER_CACHE_SUFFIX = ".cache"
_TIMESTAMP_RESOLUTION_SECONDS = 0.016  # the coarsest clock tick of Linux and Windows


class NoSpaceError(HgdataError):
    """The disk is too full, which says nothing against the data."""


class Marker(msgspec.Struct, omit_defaults=True):
    """Says that hgdata wrote a folder, how, and which of its entries `--overwrite` may replace."""

    format: str
    voc_offset: bool = True
    entries: list[str] = []
    frame_folders: bool = False
    is_swapping: bool = False
    has_held_out_val: bool = False  # its val images were train in the source
    file_count: int | None = None  # under `entries`


def read_marker(folder: Path) -> Marker | None:
    try:
        return msgspec.json.decode((folder / MARKER).read_bytes(), type=Marker)
    except OSError, msgspec.DecodeError:
        return None


def check_output(target: Path, marker: Marker, inputs: Iterable[str], *, overwrite: bool) -> None:
    """Refuse a target that is taken, unless it is ours, holds no input, and may be replaced."""
    if not os.path.lexists(target):
        return
    if not target.is_dir():
        raise UsageError(f"{target} exists and is not a folder. Choose another place.")
    if set(os.listdir(target)) <= _DESKTOP_LITTER:
        return
    existing = read_marker(target)
    if existing is None:
        raise UsageError(
            f"{target} holds files that hgdata did not write, and even --overwrite will not "
            "replace it. Choose a new or empty folder."
        )
    if existing.format != marker.format and {existing.format, marker.format} & _PRECIOUS:
        raise UsageError(f"{target} holds hgdata's {existing.format} files. Choose another folder.")
    if not overwrite:
        raise UsageError(f"{target} exists already. Pass --overwrite to replace it.")
    inside = os.path.join(os.path.realpath(target), "")
    for path in inputs:
        if os.path.join(path, "").startswith(inside):
            raise UsageError(f"{target} holds the input {path}, so it cannot be replaced.")
    for name, root in store.media_roots():
        if os.path.join(root, "").startswith(inside) and store.dataset_folder(name) != target:
            raise UsageError(
                f"{target} holds the images of the stored dataset {name}, so it cannot be "
                f"replaced. To give up {name}, delete {store.dataset_folder(name)}."
            )
    if existing.format not in _PRECIOUS:
        _check_unmodified(target, existing)


@contextmanager
def staged(target: Path, marker: Marker, *, overwrite: bool, job: str = "") -> Iterator[Path]:
    """Yield a folder whose content becomes `target` if the block succeeds."""
    with scratch_in(target, job=job) as new:
        yield new
        marker.entries = sorted(os.listdir(new))
        if marker.format not in _PRECIOUS:
            marker.file_count = sum(
                1 for _ in _scan_output_files(str(new), _list_checked_entries(marker))
            )
        (new / MARKER).write_bytes(msgspec.json.encode(marker))
        check_output(target, marker, (), overwrite=overwrite)
        if target.is_dir():
            _replace_entries(target, new, new.with_name("old"), marker)
        else:
            new.rename(target)
        os.utime(target / MARKER)
        time.sleep(_TIMESTAMP_RESOLUTION_SECONDS)  # so that any edit is later than the marker
        _remove(*new.parents[bool(job)].glob(f"{_JOB}*"))


@contextmanager
def scratch_in(target: Path, wait: float = 0, job: str = "") -> Iterator[Path]:
    """Be the only process that writes `target`, with an empty folder on its file system.

    That of a named `job` is as its last run left it, and its parent is the job's own too.
    """
    from filelock import FileLock, Timeout

    # An existing folder is kept, since it may be a mount point or someone's working folder.
    beside = target.with_name(f".{target.name}{_STAGING}") if target.name else target
    staging = target / _STAGING if target.is_dir() else beside
    staging.mkdir(parents=True, exist_ok=True)
    lock = FileLock(staging / "lock", timeout=wait)
    try:
        lock.acquire()
    except Timeout:
        raise UsageError(f"Another hgdata process is writing {target}.") from None
    work = staging / f"{_JOB}{job}" if job else staging
    new, old = work / "new", work / "old"
    passing = [old] if job else [new, old]
    try:
        for stopped in staging, *staging.glob(f"{_JOB}*"):
            _undo_swap(target, stopped)
        _remove(*passing)  # what a killed run left
        new.mkdir(parents=True, exist_ok=True)
        yield new
    finally:
        _undo_swap(target, work)
        _remove(*passing)
        lock.release()
        with suppress(OSError):
            (staging / "lock").unlink(missing_ok=True)
            staging.rmdir()


def settle(folder: Path) -> None:
    """Before reading: wait for a swap that is under way, or undo one that was killed."""
    if (marker := read_marker(folder)) and marker.is_swapping:
        with scratch_in(folder.resolve(), _SWAP_SECONDS):
            pass


def write_whole(path: Path, content: bytes) -> None:
    with scratch_in(target := Path(os.path.realpath(path))) as scratch:
        (scratch / "file").write_bytes(content)
        (scratch / "file").replace(target)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write to, in a folder that no other process writes.

    `target` is then the old file or the new, even after a power cut.
    """
    partial = target.with_name(f".{target.name}.partial")
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def require_space(folder: Path, needed: int, purpose: str) -> None:
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    free = shutil.disk_usage(existing).free
    if free < needed:
        raise NoSpaceError(
            f"{purpose} needs {size_text(needed)}, but {existing} has {size_text(free)} free. "
            "Free some space or use another disk; HGDATA_HOME moves the store."
        )


def size_text(size: int) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"


def _check_unmodified(target: Path, marker: Marker) -> None:
    """Reject an output whose entries hold files that were added or edited after it was written.

    The marker is touched last, so a later modification time shows an edit. A later status change
    also shows a file that was moved in with an old modification time, unless the whole directory
    has been copied since, which the marker's own status change shows.
    """
    written = (target / MARKER).stat()
    is_in_place = written.st_ctime_ns == written.st_mtime_ns
    modified, file_count = [], 0
    for file in _scan_output_files(str(target), _list_checked_entries(marker)):
        file_count += 1
        status = file.stat(follow_symlinks=False)
        if status.st_nlink > 1:  # it changes with its other name, under which it also remains
            continue
        was_moved_in = is_in_place and status.st_ctime_ns > written.st_ctime_ns
        if was_moved_in or status.st_mtime_ns > written.st_mtime_ns:
            modified.append(os.path.relpath(file.path, target))
    added_count = 0 if marker.file_count is None else file_count - marker.file_count
    if modified or added_count > 0:
        names = f" ({listing(sorted(modified), 3)})" if modified else ""
        raise UsageError(
            f"{target} holds {counted(max(len(modified), added_count), 'file')} that you added or "
            f"edited{names}, which --overwrite would delete. Choose another --out, or delete the "
            "directory yourself."
        )


def _list_checked_entries(marker: Marker) -> set[str]:
    """`hgdata split` changes the other two, and a replacement keeps those splits."""
    return set(marker.entries) - {HEADER_FILE, "splits"}


def _scan_output_files(directory: str, names: Collection[str] | None) -> Iterator[os.DirEntry[str]]:
    """Yield the files under the given `names`, or all, except those that tools recreate."""
    with os.scandir(directory) as entries:
        for entry in entries:
            if names is not None and entry.name not in names:
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _scan_output_files(entry.path, None)
            elif not (entry.name in _DESKTOP_LITTER or entry.name.endswith(_TRAINER_CACHE_SUFFIX)):
                yield entry


def _replace_entries(target: Path, new: Path, old: Path, marker: Marker) -> None:
    existing = read_marker(target)
    present = set(os.listdir(target))
    ours = present.intersection(existing.entries if existing else ())
    if taken := present.intersection(marker.entries) - ours:
        raise UsageError(f"{target} holds your own {listing(taken)}, which would be replaced.")
    old.mkdir()
    earlier = existing or Marker(marker.format)
    for folder in old, target:
        noted = msgspec.structs.replace(earlier, is_swapping=folder == target)
        (old / _STAGING).write_bytes(msgspec.json.encode(noted))
        (old / _STAGING).replace(folder / MARKER)
    for name in sorted(ours, key=_turn):
        (target / name).replace(old / name)
    for name in sorted([*marker.entries, MARKER], key=_turn, reverse=True):
        (new / name).replace(target / name)


def _undo_swap(target: Path, work: Path) -> None:
    """Put the earlier output back, if `_replace_entries` was stopped. This may be stopped too."""
    new, old = work / "new", work / "old"
    if not ((old / MARKER).exists() and (arriving := read_marker(new))):
        return
    for name in sorted(arriving.entries, key=_turn):
        if os.path.lexists(target / name) and not os.path.lexists(new / name):
            (target / name).replace(new / name)
    for name in sorted(set(os.listdir(old)) - {_STAGING}, key=_turn, reverse=True):
        (old / name).replace(target / name)


def _turn(name: str) -> tuple[bool, bool]:
    """What says that a folder is whole leaves first and arrives last."""
    return name != MARKER, name != HEADER_FILE


def _remove(*folders: Path) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
