"""Cut a square out of a picture, and move labels along with the pixels."""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from hgdata.arrays import Floats
from hgdata.boxes import clipped
from hgdata.manifest.model import Box, Object, pack_floats, unpack_floats
from hgdata.media.pictures import Picture, Pixels
from hgdata.media.resizing import resized


class Window(NamedTuple):
    """A square, by its centre. It may reach outside its picture."""

    x: float
    y: float
    side: float

    @classmethod
    def around(cls, box: Box, pad: float) -> Window:
        x1, y1, x2, y2 = box
        return cls((x1 + x2) / 2, (y1 + y2) / 2, max(x2 - x1, y2 - y1) * (1 + 2 * pad))

    @classmethod
    def amid(cls, width: int, height: int) -> Window:
        return cls(width / 2, height / 2, min(width, height))

    def corners(self, shrink: int) -> tuple[int, int, int, int]:
        """On the nearest edges of decoded pixels, so that cutting shifts nothing."""
        side = max(math.ceil(self.side / shrink - 1e-9), 1)
        x, y = round(self.x / shrink - side / 2), round(self.y / shrink - side / 2)
        return x * shrink, y * shrink, (x + side) * shrink, (y + side) * shrink


def cut(picture: Picture, window: Window, size: int, shrink: int) -> Pixels:
    """What lies outside the picture is black."""
    pixels = picture.pixels(shrink)
    x1, y1, x2, y2 = (each // shrink for each in window.corners(shrink))
    left, top, scale = max(x1, 0), max(y1, 0), size / (x2 - x1)
    inside = pixels[top : max(y2, 0), left : max(x2, 0)]
    if inside.shape[:2] == (y2 - y1, x2 - x1):
        return resized(inside, size, size)
    square = np.zeros((size, size, 3), np.uint8)
    rows = slice(round((top - y1) * scale), round((top + inside.shape[0] - y1) * scale))
    columns = slice(round((left - x1) * scale), round((left + inside.shape[1] - x1) * scale))
    if (part := square[rows, columns]).size:
        part[:] = resized(inside, part.shape[1], part.shape[0])
    return square


def moved(item: Object, region: Box, size: tuple[int, int]) -> Object:
    """As it lies once `region` of its picture has become a picture of this size."""
    left, top, right, bottom = region
    across, down = size[0] / (right - left), size[1] / (bottom - top)
    new = replace(item, id="", extra=dict(item.extra) if item.extra else None)
    if item.box:
        x1, y1, x2, y2 = item.box
        box = (x1 - left) * across, (y1 - top) * down, (x2 - left) * across, (y2 - top) * down
        new.box = clipped(box, *size)
    if item.outlines:
        new.outlines = []
        for outline in item.outlines:
            points = np.frombuffer(outline).copy()
            xs: Floats = np.maximum((points[::2] - left) * across, 0)
            ys: Floats = np.maximum((points[1::2] - top) * down, 0)
            points[::2], points[1::2] = np.minimum(xs, size[0]), np.minimum(ys, size[1])
            new.outlines.append(points.tobytes())
    if item.keypoints:
        values = unpack_floats(item.keypoints)
        for at in range(0, len(values), 3):
            if values[at + 2]:  # else it is not labelled
                x, y = (values[at] - left) * across, (values[at + 1] - top) * down
                is_inside = 0 <= x <= size[0] and 0 <= y <= size[1]
                values[at : at + 3] = x, y, values[at + 2] if is_inside else 1
        new.keypoints = pack_floats(values)
    if new.extra:
        new.extra.pop("segmentation", None)  # a mask of the old pixels
        if "area" in new.extra:
            new.extra["area"] *= across * down
    return new
