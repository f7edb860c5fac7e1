"""Frames from a clip or a camera, and what many frames' answers add up to."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import cv2
import numpy as np
from cv2.utils import logging

from hgdata.errors import DataError, reading_media
from hgdata.manifest.model import Manifest, Object, Sample
from hgdata.media.pictures import Picture
from hgdata.media.sampling import open_frames

_RATE_IF_UNKNOWN = 10


class Raised(NamedTuple):
    """A gesture that is newly seen, in frames from the time `start` on."""

    label: str
    score: float
    start: float


class Frame(NamedTuple):
    number: int
    time: float
    picture: Picture
    objects: Sequence[Object] = ()
    is_last: bool = False
    is_classified: bool = False  # a classifier of clips ran on it and those before it
    raised: Raised | None = None
    rejected: Sequence[Object] = ()  # detections under --min-score, which are stored but not shown

    @property
    def gesture(self) -> Object | None:
        return next((each for each in self.objects if not each.box), None)


def frames_of(manifest: Manifest, clip: Sample, folder_fps: float) -> Iterator[Frame]:
    path, numbers = manifest.media_path(clip) or "", range(clip.start or 0, clip.end or 0)
    with reading_media(path):
        frames = open_frames(path, clip, folder_fps or _RATE_IF_UNKNOWN)
        for number, picture in zip(numbers, frames.pictures(numbers), strict=True):
            yield Frame(number, frames.time_of(number), picture, is_last=number == numbers[-1])


def camera_frames(number: int, seconds: float | None) -> Iterator[Frame]:
    """Until it has no more, or the time is up."""
    logging.setLogLevel(logging.LOG_LEVEL_SILENT)  # it would list every driver that it tries
    camera = cv2.VideoCapture(number)
    try:
        camera.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # a slow model skips frames, and does not lag
        start = None
        for frame in count():
            is_there, pixels = camera.read()
            if not (is_there or frame):
                raise DataError(
                    f"Camera {number} gives no picture. Check that it is connected and free, and "
                    "that this program may use it; camera:1 is the second."
                )
            start = start or time.monotonic()
            if not is_there or (seconds and time.monotonic() - start > seconds):
                return
            picture = Picture.of(np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)))
            yield Frame(frame, time.monotonic() - start, picture)
    finally:
        camera.release()


def summed_up(frames: Iterable[Frame]) -> list[Object]:
    """The hands, each stretch of one gesture, and the gesture with most weight as the class."""
    hands: list[Object] = []
    stretches: list[Object] = []
    weights: dict[str, float] = defaultdict(float)
    for frame in frames:
        hands += [each for each in (*frame.objects, *frame.rejected) if each.box]
        if not (gesture := frame.gesture):
            continue
        last = stretches[-1] if stretches else None
        if not (last and (last.label, last.end) == (gesture.label, frame.number)):
            stretches.append(last := Object(gesture.label, start=frame.number))
        last.end, last.score = frame.number + 1, max(last.score or 0, gesture.score or 0)
        weights[gesture.label] += gesture.score or 0
    best = sorted(weights, key=lambda label: -weights[label])[:1]
    whole = [Object(label, score=weights[label] / sum(weights.values())) for label in best]
    return hands + stretches + whole
