"""The features of many hands: computed on every core, and kept in the store."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec
import numpy as np

from hgdata.database import open_database
from hgdata.errors import reading_media
from hgdata.fusion.arrays import Floats
from hgdata.fusion.describing import NAMES, Described, described
from hgdata.hand_points import side_of
from hgdata.manifest import store
from hgdata.manifest.model import Object, Sample
from hgdata.media.pictures import open_picture
from hgdata.media.sampling import open_frames, repeated
from hgdata.media.stamps import media_stamp
from hgdata.parallel import Job, Run
from hgdata.report import Report
from hgdata.version import VERSION

_CACHE = "features.sqlite"
_SET_UP = "CREATE TABLE IF NOT EXISTS known (key BLOB PRIMARY KEY, rows BLOB)"


class Shown(NamedTuple):
    """An image or a clip, with the hands to describe. A clip's are in the order of its frames."""

    sample: Sample
    path: str
    hands: list[Object]


def stages_of(shown: Shown) -> Iterator[Described]:
    sample, path, hands = shown
    with reading_media(path):
        if sample.kind == "image":
            pictures = iter([open_picture(path, (sample.width, sample.height))] * len(hands))
        else:
            frames = [hand.start or 0 for hand in hands]
            pictures = repeated(open_frames(path, sample, None), frames)
        yield from map(described, pictures, hands, strict=True)


def features_of(shown: Sequence[Shown], report: Report) -> list[Floats | None]:
    """A row for each hand, or None where the file is bad and `report` has the problem."""
    keys = list(map(_key, shown))
    store.home().mkdir(parents=True, exist_ok=True)
    with open_database(store.home() / _CACHE, "The cache of features", _SET_UP) as cache:
        stored = (cache.execute("SELECT rows FROM known WHERE key = ?", (key,)) for key in keys)
        packed = [next(each, [None])[0] for each in stored]
        missing = [place for place, rows in enumerate(packed) if rows is None]
        places = iter(missing)

        def keep(chunk: list[bytes | None]) -> None:
            with cache:
                for rows, place in zip(chunk, places, strict=False):
                    packed[place] = rows
                    cache.execute("REPLACE INTO known VALUES (?, ?)", (keys[place], rows))

        job = Job("Computing features", _packed, Shown, bytes, 4)
        Run(job, [shown[place] for place in missing]).feed(keep, report)
    return [
        None if rows is None else np.frombuffer(rows, np.float32).reshape(-1, len(NAMES))
        for rows in packed
    ]


def _packed(shown: Shown, _: Report) -> bytes:
    return b"".join(each.features.tobytes() for each in stages_of(shown))


def _key(shown: Shown) -> bytes:
    stamp = ""
    with suppress(OSError):  # it is named when it is read
        stamp = media_stamp(shown.path, shown.sample)
    hands = [(hand.start, hand.keypoints, side_of(hand)) for hand in shown.hands]
    about = VERSION, os.fsencode(os.path.realpath(shown.path)), stamp, hands
    return hashlib.sha256(msgspec.msgpack.encode(about)).digest()
