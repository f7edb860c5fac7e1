"""Section 3.5.3, the directional active model: Freeman's chain code of the hand's outline."""

import cv2
import numpy as np

from hgdata.fusion.arrays import Ints, Mask

DIRECTIONS = 8
CORNERS = 12
_CODES = np.array([[3, 2, 1], [4, 0, 0], [5, 6, 7]])  # 0 is east, and 2 north
_ARM = 5  # steps on each side, over which a turn is measured


def outline(mask: Mask, start: Ints) -> Ints:
    """Anticlockwise, from its pixel nearest to `start`."""
    found, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    points = np.asarray(max(found, key=len)[:, 0], int)
    return np.roll(points, -np.square(points - start).sum(1).argmin(), 0)


def chain_code(points: Ints) -> Ints:
    """The direction of each step round an outline."""
    across, down = (np.roll(points, -1, 0) - points).T
    return np.asarray(_CODES[down + 1, across + 1])


def corners(points: Ints, count: int = CORNERS) -> Ints:
    """The sharpest changes of direction, in the outline's order."""
    places, codes = points @ (1, 1j), chain_code(points)
    turns = np.abs(
        np.angle((np.roll(places, -_ARM) - places) * (places - np.roll(places, _ARM)).conj())
    )
    turns[codes == np.roll(codes, 1)] = 0
    chosen = []
    for _ in range(count):
        chosen.append(sharpest := turns.argmax())
        turns[np.arange(sharpest - _ARM, sharpest + _ARM + 1) % len(turns)] = -1
    return points.take(np.sort(chosen), 0)
