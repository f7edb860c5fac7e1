"""The Signal for Help paper's queue: a classifier of clips on a stream, while a hand is seen."""

import math
from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hgdata.manifest.model import Object
from hgdata.media.pictures import Picture
from hgdata.predicting.streams import Frame, Raised
from hgdata.training.clip_inputs import Clips
from hgdata.training.inputs import Array

if TYPE_CHECKING:
    from hgdata.training.inference import Predictor

_SURE = 0.5
_SLACK = 1e-6
_MAX_GAP_FRACTION = 0.25  # of a window; a longer run of frames without a hand means that it left


@dataclass
class _Queued:
    """`taken` is what the classifier last got from it, when its eye was on `sight`."""

    time: float
    picture: Picture
    hands: list[Object]
    sight: Any = None
    taken: Array | None = None

    def shown(self) -> Picture:
        return self.picture


class Queue:
    """For one stream. Unless it `follows` hands, they are only the gate.

    The queue holds one appearance of a hand: from a frame that shows one, until none has been seen
    for more than a quarter of a window. A classifier that was never trained on an empty scene
    would take a hand's entry for a gesture, so no window reaches back before it.
    """

    def __init__(self, classifier: Predictor, *, is_gated: bool, follows: bool) -> None:
        assert isinstance(classifier.inputs, Clips)
        self._classifier, self._inputs = classifier, classifier.inputs
        self._is_gated, self._follows = is_gated, follows
        self._length, self._fps = classifier.run.settings.frames, classifier.run.settings.fps
        self._frames: deque[_Queued] = deque(maxlen=self._length)
        self._gap_frames: list[_Queued] = []  # they join the queue if the hand returns in time
        self._gap_ticks = 0
        self._is_appearance_classified = False
        self._start: float | None = None
        self._before, self._ticks = 0.0, 0
        self._gesture: list[Object] = []
        self._classified_ticks = 0  # a clock that stands still while the classifier does not run
        self._last_seen: dict[str, int] = {}

    def passed(self, frame: Frame) -> Frame:
        """It takes a frame with its hands, and adds the latest gesture."""
        tick_count, is_open = self._count_ticks(frame), bool(frame.objects) or not self._is_gated
        self._enqueue_frame(frame, tick_count, is_open)
        self._gesture = self._gesture if is_open else []
        has_ended = frame.is_last or self._gap_ticks > self._length * _MAX_GAP_FRACTION
        is_full = bool(tick_count) and is_open and len(self._frames) == self._length
        is_due = is_full or (has_ended and not self._is_appearance_classified)
        if is_due and (window_frames := self._select_window_frames(frame.is_last)):
            self._is_appearance_classified = True
            self._classified_ticks += tick_count
            self._gesture = [gesture := self._classifier.on_window(self._window(window_frames))]
            raised = self._raised(gesture, window_frames[0].time)
            frame = frame._replace(is_classified=True, raised=raised)
        if has_ended:
            self._frames.clear()
            self._gap_frames.clear()
            self._is_appearance_classified = False
        if 2 * self._gap_ticks > self._length:  # the next appearance is another gesture
            self._last_seen.clear()
        return frame._replace(objects=[*frame.objects, *self._gesture])

    def _count_ticks(self, frame: Frame) -> int:
        """Return the number of ticks of the run's rate that this frame is the nearest to."""
        if self._start is None:
            self._start = self._before = frame.time
        reach = frame.time - self._start + (frame.time - self._before) / 2
        ticks = max(math.floor(reach * self._fps + _SLACK) + 1 - self._ticks, 0)
        self._before, self._ticks = frame.time, self._ticks + ticks
        return ticks

    def _enqueue_frame(self, frame: Frame, tick_count: int, is_open: bool) -> None:
        """Add `frame` once per tick: to the queue if the gate `is_open`, else to the gap."""
        queued = _Queued(frame.time, frame.picture, list(frame.objects))
        copies = [queued] * min(tick_count, self._length)
        if not is_open:
            self._gap_ticks += tick_count
            self._gap_frames += copies if self._frames else []
        elif tick_count:
            self._frames += self._gap_frames + copies
            self._gap_frames, self._gap_ticks = [], 0

    def _select_window_frames(self, is_last: bool) -> list[_Queued]:
        """Return the frames to classify, or none if under half of a window shows a hand.

        A few frames without a hand are taken for the gate's misses. More are left out.
        """
        with_hand = [each for each in self._frames if each.hands or not self._is_gated]
        window_ticks = min(self._length, self._ticks) if is_last else self._length  # a short clip
        if 2 * len(with_hand) < window_ticks:
            return []
        miss_count = len(self._frames) - len(with_hand)
        is_mostly_hand = miss_count <= len(self._frames) * _MAX_GAP_FRACTION
        return list(self._frames) if is_mostly_hand else with_hand

    def _window(self, frames: list[_Queued]) -> Array:
        sights = self._inputs.sights([e.hands if self._follows else [] for e in frames])
        taken = []
        for each, sight in zip(frames, sights, strict=True):
            if each.taken is None or each.sight != sight:
                each.sight, each.taken = sight, self._inputs.take(each.shown, sight)
            taken.append(each.taken)
        return self._inputs.window(taken)

    def _raised(self, gesture: Object, start_time: float) -> Raised | None:
        """One gesture passes through many windows, and is told once."""
        if (score := gesture.score or 0) < _SURE:
            return None
        last_tick = self._last_seen.get(gesture.label, -math.inf)
        self._last_seen[gesture.label] = self._classified_ticks
        is_new = self._classified_ticks - last_tick > self._length
        return Raised(gesture.label, score, start_time) if is_new else None
