"""Tell without reading it whether a sample's media has changed."""

import os

from hgdata.manifest.model import Sample
from hgdata.media.clips import PIXEL_ASPECT_RATIO


def media_stamp(path: str, sample: Sample) -> str:
    """`BYTES@TIME`. A copy may have another time, but keeps the bytes.

    For a video read with non-square pixels it is `BYTESxRATIO@TIME`, since boxes and previews
    made at its storage size do not fit it.
    """
    if sample.kind == "frames":
        with os.scandir(path) as entries:
            stats = [entry.stat() for entry in entries]
    else:
        stats = [os.stat(path)]
    newest = max((each.st_mtime_ns for each in stats), default=0)
    ratio = (sample.extra or {}).get(PIXEL_ASPECT_RATIO) if sample.kind == "video" else None
    scaling = f"x{ratio}" if ratio else ""
    return f"{sum(each.st_size for each in stats)}{scaling}@{newest}"


def bytes_in(stamp: str) -> str:
    return stamp.partition("@")[0]
