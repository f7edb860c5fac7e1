"""What a worker is given, what it does with it, and what it hands back."""

import errno
import os
import time
import zlib
from typing import NamedTuple, Protocol

import cv2
import msgspec
import numpy as np

from hgdata.errors import REPLACE_MEDIA, BadFileError, HgdataError, Problem, UsageError, unreadable
from hgdata.files import write_bytes
from hgdata.manifest.model import Sample, Seen
from hgdata.media.stamps import bytes_in, media_stamp
from hgdata.report import Report
from hgdata.version import VERSION

_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EFBIG)


class Item(msgspec.Struct, array_like=True, gc=False):
    """A sample, where its media lies, and the subset and name of what is made from it."""

    sample: Sample
    path: str
    subset: str
    name: str
    cached_passes: list[Seen] = []


class Outcome(msgspec.Struct, array_like=True, omit_defaults=True):
    samples: list[Sample] = []
    seen: Seen | None = None  # where a detector ran
    found: int = 0  # of the sample's own boxes
    missed: str | None = None  # the reason
    report: Report | None = None
    pass_stamp: str = ""  # of the pass that was asked for, whether it was cached or not


class Row(NamedTuple):
    """A packed outcome. It still holds while `stamp_of` gives this stamp."""

    stamp: str
    outcome: bytes
    unseen: str = ""  # a file that the worker could not find or open


class Desk:
    """Where a stage writes files and counts notes for one item."""

    def __init__(self, work: Work) -> None:
        self.weights, self._prefix = work.weights, os.path.join(work.folder, "")
        self.report = Report(skip_bad=True)

    def place(self, path: str) -> str:
        os.makedirs(os.path.dirname(self._prefix + path), exist_ok=True)
        return self._prefix + path

    def write(self, path: str, content: bytes) -> None:
        try:
            write_bytes(self._prefix + path, content)
        except FileNotFoundError:
            write_bytes(self.place(path), content)


class Stage(Protocol):
    """The settings of a job, as a msgspec struct. An outcome may depend on nothing but its item."""

    def derive(self, item: Item, desk: Desk) -> Outcome: ...


class Work(NamedTuple):
    stage: Stage
    folder: str
    weights: list[str]
    version: str = VERSION


def run_chunk(work: Work, packed: bytes) -> bytes:
    """From packed items to the seconds taken and a row for each."""
    _check_worker(work)
    cv2.setNumThreads(1)
    # Once glibc has freed a block this large, it reuses the memory of pictures.
    np.empty(30 << 20, np.uint8)
    start = time.perf_counter()
    rows = [_row(work, item) for item in msgspec.msgpack.decode(packed, type=list[Item])]
    return msgspec.msgpack.encode((time.perf_counter() - start, rows))


def failed(problem: Problem) -> Row:
    """It has no stamp, so that the next run tries again."""
    return Row("", msgspec.msgpack.encode(Outcome(report=Report(problems=[problem]))))


def stamp_of(item: Item, media: str, made: list[Sample], folder: str) -> str:
    """It changes with the labels, with the media's stamp, and if a file made is lost or cut."""
    labels = zlib.crc32(msgspec.msgpack.encode((item.sample, item.subset, item.name)))
    sizes = (bytes_in(media_stamp(os.path.join(folder, each.path), each)) for each in made)
    return f"{media} {labels} {sum(map(int, sizes))}"


def _row(work: Work, item: Item) -> Row:
    desk = Desk(work)
    try:
        media = media_stamp(item.path, item.sample)
        outcome = work.stage.derive(item, desk)
    except BadFileError as error:
        return failed(error.problems[0])
    except MemoryError:
        return failed(Problem(item.path, "needs more memory than there is", REPLACE_MEDIA))
    except OSError as error:
        if error.errno in _DISK_ERRORS or str(error.filename).startswith(work.folder):
            raise OSError(error.errno, error.strerror, error.filename) from None
        row = failed(unreadable(item.path, error))
        is_unseen = isinstance(error, FileNotFoundError | PermissionError)
        return row._replace(unseen=error.filename or "") if is_unseen else row
    outcome.report = desk.report if desk.report.notes else None
    return Row(stamp_of(item, media, outcome.samples, work.folder), msgspec.msgpack.encode(outcome))


def _check_worker(work: Work) -> None:
    if work.version != VERSION:
        raise UsageError(f"A worker has hgdata {VERSION}. Install {work.version} on all of them.")
    if not os.path.isdir(work.folder):
        raise not_shared(work.folder)


def not_shared(path: str) -> HgdataError:
    return HgdataError(
        f"A worker cannot read {path}. The media and --out must lie at the same paths on every "
        "machine."
    )
