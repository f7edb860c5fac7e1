"""MediaPipe Hands: one model finds palms, and a second puts 21 keypoints on each hand."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from hgdata.arrays import Floats
from hgdata.boxes import clipped, overlap
from hgdata.detectors.interface import HAND, Model
from hgdata.detectors.litert import Network, Region
from hgdata.manifest.model import Object
from hgdata.media.pictures import Picture

_ANCHORS = np.array(
    [
        ((column + 0.5) * stride, (row + 0.5) * stride)
        for stride, each_cell in ((8, 2), (16, 6))
        for row in range(192 // stride)
        for column in range(192 // stride)
        for _ in range(each_cell)
    ]
)
_SAME_PALM = 0.3
_SAME_REGION = 0.5
_SAME_HAND = 0.7
_PRESENT = 0.5
_MOST_HANDS = 16
_BOX_MARGIN = 0.1
_KNUCKLES = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]  # all but the fingers' ends


class MediaPipe:
    def __init__(self, weights: Sequence[str], model: Model) -> None:
        self._palms = Network(weights[0], cv2.BORDER_CONSTANT)
        self._landmarks = Network(weights[1], cv2.BORDER_REPLICATE)
        self._min_logit = math.log(model.min_score / (1 - model.min_score))

    def detect(
        self, picture: Picture, shrink: int, before: Sequence[Object] = (), *, search: bool = True
    ) -> list[Object]:
        hands: list[Object] = []
        for earlier in before:
            self._add(hands, picture, shrink, _region_around(earlier), earlier.score or 0.0)
        if search or not hands or len(hands) < len(before):
            followed = [_extent(_region_around(hand)) for hand in hands]
            for score, region in self._find_palms(picture, shrink):
                if all(overlap(_extent(region), each) <= _SAME_REGION for each in followed):
                    self._add(hands, picture, shrink, region, score)
        return sorted(hands, key=lambda hand: -(hand.score or 0))

    def _find_palms(self, picture: Picture, shrink: int) -> Iterator[tuple[float, Region]]:
        whole = Region(picture.width / 2, picture.height / 2, max(picture.size))
        rows, logits = self._palms.run(picture.pixels(shrink), shrink, whole)
        found = np.flatnonzero(logits >= self._min_logit)
        scores = 1 / (1 + np.exp(-logits[found, 0].astype(float)))
        # Centre, size, wrist and, after the index finger's, the middle finger's knuckle.
        palms = rows[found].reshape(-1, 9, 2)[:, [0, 1, 2, 4]].astype(float)
        palms[:, [0, 2, 3]] += _ANCHORS[found, None]
        matrix = whole.matrix(self._palms.size)
        palms *= matrix[0, 0]
        palms[:, [0, 2, 3]] += matrix[:, 2]
        for score, (centre, size, wrist, knuckle) in _merged(scores, palms):
            angle = _angle(wrist, knuckle)
            # MediaPipe's shift of half the palm towards the fingers, and its 2.6 palms a hand.
            x, y = centre + np.array([math.sin(angle), -math.cos(angle)]) * size[1] / 2
            yield score, Region(x, y, 2.6 * size.max(), angle)

    def _add(
        self, hands: list[Object], picture: Picture, shrink: int, region: Region, score: float
    ) -> None:
        found, presence, is_right, _ = self._landmarks.run(picture.pixels(shrink), shrink, region)
        if presence[0] <= _PRESENT:
            return
        points = found.reshape(-1, 3).astype(float)
        matrix = region.matrix(self._landmarks.size)
        points[:, :2] = places = points[:, :2] @ matrix[:, :2].T + matrix[:, 2]
        points[:, 2] = 1 + ((places >= 0) & (places <= picture.size)).all(1)  # COCO's visibility
        near, far = places.min(0), places.max(0)
        margin = (far - near) * _BOX_MARGIN
        box = clipped([*(near - margin).tolist(), *(far + margin).tolist()], *picture.size)
        if box and all(overlap(box, hand.box or box) < _SAME_HAND for hand in hands):
            # MediaPipe's own package names the other hand, as it assumes a mirrored selfie.
            extra = {"handedness": "right" if is_right[0] > 0.5 else "left"}
            hands.append(Object(HAND, box, extra=extra, keypoints=points.tobytes(), score=score))


load = MediaPipe


def _merged(scores: Floats, palms: Floats) -> Iterator[tuple[float, Floats]]:
    """Each best palm's score, and its mean with those that overlap it, weighted by score."""
    boxes = np.hstack([palms[:, 0] - palms[:, 1] / 2, palms[:, 0] + palms[:, 1] / 2]).tolist()
    left = [i for i in np.argsort(-scores, kind="stable").tolist() if palms[i, 1].min() > 0]
    for _ in range(_MOST_HANDS):
        if not left:
            return
        same = [i for i in left if overlap(boxes[i], boxes[left[0]]) > _SAME_PALM]
        weights = scores[same] / scores[same].sum()
        yield float(scores[left[0]]), (palms[same] * weights[:, None, None]).sum(0)
        left = [i for i in left if i not in same]


def _region_around(hand: Object) -> Region:
    """Where to look in the next frame: twice the knuckles' extent, a little towards the fingers."""
    points = np.frombuffer(hand.keypoints or b"").reshape(-1, 3)[:, :2]
    angle = _angle(points[0], (points[5] + points[13]) / 4 + points[9] / 2)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    upright = points[_KNUCKLES] @ turn
    size = np.ptp(upright, axis=0)
    x, y = turn @ (upright.min(0) + size * (0.5, 0.4))
    return Region(x, y, 2 * size.max(), angle)


def _angle(wrist: Floats, knuckle: Floats) -> float:
    return math.atan2(knuckle[0] - wrist[0], wrist[1] - knuckle[1])


def _extent(region: Region) -> tuple[float, ...]:
    half = region.side / 2
    return region.x - half, region.y - half, region.x + half, region.y + half
