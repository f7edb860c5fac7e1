"""Section 3.4: the palm's four extremes and the five fingers' ends."""

import cv2
import numpy as np

from hgdata.fusion.arrays import Floats, Ints, Mask, places_of
from hgdata.hand_points import PALM

FINGERS = ("thumb", "index", "middle", "ring", "pinky")
POINTS = (*FINGERS, "palm_left", "palm_right", "palm_top", "palm_bottom")


def distances_to_parts(points: Floats, side: int) -> Floats:
    """For each finger and then the palm, every pixel's distance from its bones.

    The 21 keypoints stand in for the paper's two detectors, of which it says nothing more.
    """
    joints = points.round().astype(np.int32)
    parts = np.ones((len(FINGERS) + 1, side, side), np.uint8)
    for part, finger in zip(parts, joints[1:].reshape(-1, 4, 2), strict=False):
        cv2.polylines(part, [finger], isClosed=False, color=0)
    cv2.fillConvexPoly(parts[-1], cv2.convexHull(joints[[1, *PALM]]), 0)
    return np.stack([cv2.distanceTransform(part, cv2.DIST_L2, 5) for part in parts])


def nine_points(mask: Mask, distances: Floats, tips: Floats) -> Ints:
    """As `POINTS` lists them. A finger ends at the pixel of its own that lies farthest its way."""
    places, away = places_of(mask), distances[:, mask]
    is_own = (away <= away.min(0)) | (away <= away.min(1, keepdims=True))
    palm = places[is_own[-1]]
    ways = [*(tips - palm.mean(0)), (-1, 0), (1, 0), (0, -1), (0, 1)]
    ends = []
    for part, way in zip([*is_own[:-1], *[is_own[-1]] * 4], ways, strict=True):
        reach = (own := places[part]) @ np.array(way)
        farthest = own[reach == reach.max()]
        ends.append(farthest[len(farthest) // 2])
    return np.array(ends)
