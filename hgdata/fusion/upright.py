"""The square that the stages work on: a right hand, with its middle knuckle above its wrist."""

from typing import NamedTuple

import cv2
import numpy as np

from hgdata.derive.windows import Window, cut
from hgdata.fusion.arrays import Floats
from hgdata.hand_points import PALM, side_of
from hgdata.manifest.model import Object
from hgdata.media.pictures import Picture, Pixels

SIDE = 96
_ROOM = 1.25  # round the keypoint that lies farthest out
_MIDDLE_KNUCKLE = 9


class Upright(NamedTuple):
    """`up` is where the hand points in its picture, mirrored if it is a left one."""

    pixels: Pixels
    points: Floats
    up: Floats


def upright(picture: Picture, hand: Object) -> Upright:
    points = np.frombuffer(hand.keypoints or b"").reshape(-1, 3)[:, :2]
    (x, y), radius = cv2.minEnclosingCircle(points.astype(np.float32))
    side = 2 * _ROOM * max(radius, 1)
    window, size = Window(x, y, 1.5 * side), SIDE * 3 // 2  # so that it can be turned
    shrink = picture.shrink_up_to(side / SIDE)
    left, top, right, _ = window.corners(shrink)
    points = (points - (left, top)) * size / (right - left) - 0.5
    pixels = cut(picture, window, size, shrink)
    if side_of(hand) < 0:
        pixels, points = pixels[:, ::-1], (size - 1, 0) + points * (-1, 1)
    along = points[_MIDDLE_KNUCKLE] - points[PALM[0]]
    angle = np.arctan2(along[0], -along[1])
    turn: Floats = np.asarray(cv2.getRotationMatrix2D(((size - 1) / 2,) * 2, np.degrees(angle), 1))
    turn[:, 2] -= (size - SIDE) / 2
    turned = np.asarray(cv2.warpAffine(pixels, turn, (SIDE, SIDE)), np.uint8)
    inside = (points @ turn[:, :2].T + turn[:, 2]).clip(0, SIDE - 1)
    return Upright(turned, inside, np.array([np.sin(angle), -np.cos(angle)]))
