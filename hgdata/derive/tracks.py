"""A steady window that follows one hand through a clip."""

import math

import numpy as np

from hgdata.derive.windows import Window
from hgdata.manifest.model import Box, Object

Track = dict[int, Object]
"""A hand by its place among the clip's frames."""

_SMOOTHING_SECONDS = 0.15
_REACH = 1.5  # hand sizes between one sighting and the next
_OFTEN_ENOUGH = 0.25  # of the sightings of the hand seen most: a quick one is often a blur
_SLACK = 1.2  # hand sizes, in which it may tremble without moving the window


def follow(hands: list[list[Object]], fps: float, pad: float) -> list[Window] | None:
    """A window for each frame. All have one size, so that a hand that nears the camera grows."""
    if not (track := moving_hand(hands)):
        return None
    seen = np.array([_box(hand) for hand in track.values()]).T
    boxes = np.stack([np.interp(range(len(hands)), list(track), edge) for edge in seen], 1)
    centres = _smoothed((boxes[:, :2] + boxes[:, 2:]) / 2, _SMOOTHING_SECONDS * fps)
    reach = np.quantile((seen[2:] - seen[:2]).max(0), 0.9) * _SLACK / 2
    # Where smoothing would lose the hand, as at a jump, the window gives way.
    limits = boxes[:, 2:] - reach, boxes[:, :2] + reach
    centres = centres.clip(np.minimum(*limits), np.maximum(*limits))
    return [Window(x, y, float(2 * reach * (1 + 2 * pad))) for x, y in centres.tolist()]


def moving_hand(hands: list[list[Object]]) -> Track:
    """Of those that are seen often, the one that moves most."""
    tracks = _tracks(hands)
    most = max(map(len, tracks), default=0)
    return max((t for t in tracks if len(t) >= most * _OFTEN_ENOUGH), key=_movement, default={})


def _tracks(hands: list[list[Object]]) -> list[Track]:
    """Each hand joins the track that ended nearest to it. A lone hand may jump, as in a swipe."""
    tracks: list[Track] = []
    for place, found in enumerate(hands):
        gaps = sorted(
            (_gap(track[next(reversed(track))], hand), number, which)
            for number, track in enumerate(tracks)
            for which, hand in enumerate(found)
        )
        free = dict(enumerate(found))
        for gap, number, which in gaps:
            if which in free and place not in tracks[number] and (gap <= _REACH or len(gaps) == 1):
                tracks[number][place] = free.pop(which)
        tracks += [{place: hand} for hand in free.values()]
    return tracks


def _gap(a: Object, b: Object) -> float:
    first, second = Window.around(_box(a), 0), Window.around(_box(b), 0)
    return math.dist(first[:2], second[:2]) / max(first.side, second.side)


def _movement(track: Track) -> float:
    """How far its points stray from their usual places: an idle hand hardly does."""
    points = [
        np.frombuffer(hand.keypoints).reshape(-1, 3)[:, :2]
        if hand.keypoints
        else np.array(hand.box)
        for hand in track.values()
    ]
    return float(np.std(points, axis=0).mean())


def _smoothed(points: np.ndarray, sigma: float) -> np.ndarray:
    """Mirrored about its ends, a steady movement comes through unchanged."""
    reach = math.ceil(3 * sigma)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    padded = np.pad(points, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    return np.stack([np.convolve(each, weights / weights.sum(), "valid") for each in padded.T], 1)


def _box(hand: Object) -> Box:
    assert hand.box
    return hand.box
