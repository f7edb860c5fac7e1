"""The hands in one sample: those stored for it if its media is unchanged, else the detector's."""

import zlib
from collections import defaultdict
from collections.abc import Sequence

import msgspec

from hgdata.derive.jobs.task import Item
from hgdata.derive.passes import find_pass, make_partial_stamp
from hgdata.detectors.interface import Model, loaded
from hgdata.manifest.model import Object, Seen
from hgdata.media.pictures import Picture
from hgdata.media.sampling import Frames
from hgdata.media.stamps import media_stamp

_FOLLOW_SECONDS = 0.25  # after longer, a hand is no longer where it was
_SEARCH_SECONDS = 0.45  # how soon a new hand is looked for, while others are followed


class Tracker:
    """Gives a detector the frames of one video, and lets it follow hands where it can."""

    def __init__(self, model: Model, weights: list[str]) -> None:
        self._model, self._weights = model, weights
        self._before: list[Object] = []
        self._time = self._searched = -float("inf")

    def hands_in(self, picture: Picture, frame: int | None, time: float) -> list[Object]:
        before = self._before if time - self._time <= _FOLLOW_SECONDS else []
        if search := not before or time - self._searched >= _SEARCH_SECONDS:
            self._searched = time
        detector, shrink = loaded(self._model, self._weights), self._model.shrink_for(picture)
        hands = detector.detect(picture, shrink, before, search=search)
        for hand in hands:
            hand.start, hand.end = frame, None if frame is None else frame + 1
        self._before, self._time = hands, time
        return hands


class Finder:
    """`frames` are those of a clip that will be asked for, in order."""

    def __init__(
        self, model: Model, weights: list[str], item: Item, frames: Sequence[int] = ()
    ) -> None:
        self._tracker = Tracker(model, weights)
        self.stamp = media_stamp(item.path, item.sample)
        if frames:
            key = zlib.crc32(msgspec.msgpack.encode((frames, item.sample.fps)))
            self.stamp = make_partial_stamp(self.stamp, str(key))
        cached = find_pass(item.cached_passes, self.stamp)
        self.is_known = cached is not None
        self.by_frame: dict[int | None, list[Object]] = defaultdict(list)
        for hand in cached.objects if cached else ():
            self.by_frame[hand.start].append(hand)

    def hands_in(self, picture: Picture, frame: int | None = None, time: float = 0) -> list[Object]:
        if not self.is_known:
            self.by_frame[frame] = self._tracker.hands_in(picture, frame, time)
        return self.by_frame[frame]

    def look_through(self, frames: Frames, wanted: Sequence[int]) -> None:
        if not self.is_known:
            for frame, picture in zip(wanted, frames.pictures(wanted), strict=True):
                self.hands_in(picture, frame, frames.time_of(frame))

    def news(self) -> Seen | None:
        hands = [hand for hands in self.by_frame.values() for hand in hands]
        return None if self.is_known else Seen(self.stamp, hands)
