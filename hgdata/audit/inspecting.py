"""Open every sample's media: is it there, is it whole, and is it a copy of another's?"""

import hashlib
import os
from collections import defaultdict, deque
from enum import IntEnum
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from hgdata.arrays import Flags, Ints
from hgdata.audit.findings import Findings
from hgdata.audit.lookalikes import Thumbnails, alike_sets, are_blank
from hgdata.audit.sets import without_singles
from hgdata.errors import BadFileError
from hgdata.files import sampled_digest
from hgdata.manifest.columns import NONE
from hgdata.manifest.model import Sample
from hgdata.media.clips import frame_files
from hgdata.media.headers import displayed_size, image_bytes, read_header
from hgdata.media.thumbnails import SIDE, grey_thumbnail
from hgdata.media.video import check_jpeg, first_frames, upright
from hgdata.parallel import Job, Run
from hgdata.report import Finding, Report

MISSING = Finding("error", "media-missing", "samples whose media is missing")
CORRUPT = Finding("error", "media-corrupt", "samples whose media is damaged")
WRONG_SIZE = Finding("error", "size-differs", "samples whose media is not of the recorded size")
NO_MEDIA = Finding("warning", "no-media", "samples that the dataset has no media for")

_DIGEST_BYTES = 16
_NOTHING = b"", b""

_FAULTS = {finding.code: finding for finding in (MISSING, CORRUPT, WRONG_SIZE)}

_Item = tuple[str, Sample]
_Seen = tuple[bytes, bytes]
"""A digest of the media, and an image's thumbnail. Either may be empty."""
_Outcome = tuple[_Seen, str, str]
"""With the code of any fault, and its detail."""


class Depth(IntEnum):
    HEADERS = 0
    THUMBNAILS = 1
    EVERYTHING = 2


class Media(NamedTuple):
    """What was seen of each sample's media. Rows of zeros are those that were not read."""

    digests: np.ndarray
    thumbnails: Thumbnails
    faults: dict[Finding, dict[int, str]]  # the rows, each with a detail


class Copies(NamedTuple):
    """Sets of samples, as in `sets`. `alike` includes `exact`."""

    exact: Ints
    alike: Ints
    blank: Flags
    is_read: Flags  # the samples whose media was compared
    thumbnails: Thumbnails


def inspect_media(items: list[_Item | None], depth: Depth) -> Media:
    present = [item for item in items if item]
    rows = (row for row, item in enumerate(items) if item)
    digests = np.zeros(len(items), f"S{_DIGEST_BYTES}")
    media = Media(digests, np.zeros((len(items), SIDE * SIDE), np.uint8), defaultdict(dict))
    media.faults[NO_MEDIA] = {row: "" for row, item in enumerate(items) if not item}

    def take(outcomes: list[_Outcome | None]) -> None:
        for ((digest, thumbnail), code, detail), row in zip(
            filter(None, outcomes), rows, strict=False
        ):
            digests[row] = digest
            if thumbnail:
                media.thumbnails[row] = np.frombuffer(thumbnail, np.uint8)
            if code:
                media.faults[_FAULTS[code]][row] = detail

    has_videos = any(sample.kind == "video" for _, sample in present)
    chunk = 2 if has_videos else 20 if depth else 500
    job = Job("Reading media", partial(_inspect, depth), _Item, _Outcome, chunk)
    Run(job, present).feed(take, Report())
    return media


def find_copies(findings: Findings, depth: Depth = Depth.THUMBNAILS) -> Copies:
    """Media that is at fault is flagged."""
    columns, order = findings.columns, findings.columns.id_order
    paths = zip(map(columns.about.media_path, columns.records), columns.records, strict=True)
    media = inspect_media([(path, sample) if path else None for path, sample in paths], depth)
    for finding, details in media.faults.items():
        findings.flag(finding, np.array(list(details), np.int64), list(details.values()))
    read = order[media.digests[order] != b""]
    _, firsts, same = np.unique(media.digests[read], return_index=True, return_inverse=True)
    exact, alike = np.full((2, len(columns)), NONE)
    exact[read] = read[firsts][same]
    distinct = read[np.sort(firsts)]
    images, blank = distinct[~columns.is_clip[distinct]], np.zeros(len(columns), bool)
    blank[images] = are_blank(media.thumbnails[images])
    blank[read] = blank[exact[read]]
    pictures = images[~blank[images]]
    alike[distinct] = distinct
    alike[pictures] = pictures[alike_sets(media.thumbnails[pictures])]
    alike[read] = alike[exact[read]]
    is_read = media.digests != b""
    return Copies(without_singles(exact), without_singles(alike), blank, is_read, media.thumbnails)


def _inspect(depth: Depth, item: _Item, _: Report) -> _Outcome:
    path, sample = item
    look = {"image": _image, "video": _video, "frames": _frames}[sample.kind]
    try:
        size, seen = look(path, sample, depth)
    except (BadFileError, OSError) as error:
        if not os.path.exists(path):
            return _NOTHING, MISSING.code, ""
        if isinstance(error, OSError):
            return _NOTHING, CORRUPT.code, f": {error.strerror}"
        where, cause, _cure = error.problems[0]
        return _NOTHING, CORRUPT.code, f"{where.removeprefix(path)} {cause}"
    if size == (sample.width, sample.height):
        return seen, "", ""
    detail = f" is {size[0]} x {size[1]}, not {sample.width} x {sample.height}"
    return seen, WRONG_SIZE.code, detail


def _image(path: str, _: Sample, depth: Depth) -> tuple[tuple[int, int], _Seen]:
    header = read_header(path, path)
    if not depth:
        return displayed_size(header), _NOTHING
    content, thumbnail = image_bytes(path), grey_thumbnail(path, path, header)
    if depth == Depth.EVERYTHING and content[:2] == b"\xff\xd8":
        check_jpeg(content, path)
    return displayed_size(header), (_digest(content), thumbnail)


def _frames(path: str, clip: Sample, depth: Depth) -> tuple[tuple[int, int], _Seen]:
    """The first, middle and last frames stand for the clip."""
    if not (names := frame_files(path, clip)):
        raise BadFileError(path, "has no frames in its range", "Fetch the dataset again.")
    telling = [names[0], names[len(names) // 2], names[-1]]
    looked_at = names if depth == Depth.EVERYTHING else telling
    frames = {name: _image(os.path.join(path, name), clip, depth) for name in looked_at}
    sizes = {size for size, _ in frames.values()}
    size = min(sizes - {(clip.width, clip.height)} or sizes)
    if not depth:
        return size, _NOTHING
    return size, (_digest(b"%d" % len(names), *(frames[name][1][0] for name in telling)), b"")


def _video(path: str, clip: Sample, depth: Depth) -> tuple[tuple[int, int], _Seen]:
    frames = first_frames(path, (clip.end or 1) if depth == Depth.EVERYTHING else 1)
    [(height, width)] = [upright(frame).shape[:2] for _, frame in islice(frames, 1)]
    deque(frames, 0)
    if not depth:
        return (width, height), _NOTHING
    span = f"{clip.start} {clip.end}".encode()
    return (width, height), (_digest(sampled_digest(path), span), b"")


def _digest(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()[:_DIGEST_BYTES]
