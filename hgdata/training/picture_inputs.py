"""A picture or a hand as pixels, and how training varies them."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from hgdata.derive.windows import Window, cut
from hgdata.manifest.model import Object
from hgdata.media.pictures import Picture
from hgdata.media.resizing import resized
from hgdata.runs.recipes import LONG_SIDE
from hgdata.training.inputs import IGNORED, Array, Example, Inputs

_MOSTLY_GONE = 0.4
_JITTER = 0.3
_TURN_DEGREES = 10
_SHEAR = 0.1


def scene_of(picture: Picture, size: int, long_side: float = LONG_SIDE) -> Array:
    """With `size` as its short side, unless the long one would then be too long."""
    scale = min(size / min(picture.size), size * long_side / max(picture.size))
    width, height = (max(round(side * scale), 1) for side in picture.size)
    return resized(picture.pixels(picture.shrink_up_to(1 / scale)), width, height)


def crop_of(picture: Picture, hand: Object | None, size: int | None, pad: float) -> Array:
    """The square that `hgdata crop` would cut round the hand, or one round the whole picture."""
    box = hand and hand.box
    window = Window.around(box, pad) if box else Window.around((0, 0, *picture.size), 0)
    size = size or max(round(window.side), 1)
    return cut(picture, window, size, picture.shrink_up_to(window.side / size))


class _Pixels(Inputs):
    def _move(self, chance: Generator, flips: bool, size: Array, turn: float, zoom: float) -> Array:
        """A matrix for points that count from the corner. `turn` is in degrees."""
        matrix: Array = np.eye(2)
        shift: Array = np.zeros(2)
        if self._settings.augment:
            angle, scale, stretch, *shifts = chance.uniform(-1, 1, 5).tolist()
            matrix = cv2.getRotationMatrix2D((0, 0), angle * turn, zoom**scale)[:, :2]
            matrix, shift = matrix * (1.1**stretch, 1), size * shifts * (zoom - 1) / 3
        matrix = matrix * (-1 if flips else 1, 1)
        return np.column_stack([matrix, (size - matrix @ size) / 2 + shift])

    def _painted(self, pixels: Array, matrix: Array, chance: Generator, border: int) -> Array:
        on_centres = matrix.copy()  # OpenCV counts from the middle of the first pixel
        on_centres[:, 2] += (matrix[:, :2].sum(1) - 1) / 2
        pixels = cv2.warpAffine(pixels, on_centres, pixels.shape[1::-1], borderMode=border)
        if not self._settings.augment:
            return pixels
        contrast, colour, light, *tint = chance.uniform(-1, 1, 6).tolist()
        mix = (np.eye(3) * (1 + colour / 3) - colour / 9) * 1.3**contrast * np.power(1.08, tint)
        return cv2.transform(pixels, np.column_stack([mix, np.full(3, 25 * light)]))


class Scenes(_Pixels):
    """Whole pictures in their own shape. A target has a row of corners and class for each box."""

    def of(self, picture: Callable[[], Picture], hand: Object | None) -> Array:
        return scene_of(picture(), self._settings.size)

    def _matrix(self, chance: Generator, flips: bool, size: Array) -> Array:
        return self._move(chance, flips, size, turn=0, zoom=1.4)

    def _varied(
        self, material: Array, example: Example, chance: Generator, flips: bool
    ) -> tuple[Array, Array]:
        sample, size = example.sample, np.array(material.shape[1::-1])
        matrix = self._matrix(chance, flips, size)
        objects = [each for each in sample.objects if each.box]
        corners = np.array([each.box for each in objects], float).reshape(-1, 2, 2)
        corners = corners * size / (sample.width, sample.height)
        centres = corners.mean(1) @ matrix[:, :2].T + matrix[:, 2]
        # A hand turns as the ellipse in its box does; the box's corners would make it too large.
        halves = np.sqrt((np.ptp(corners, 1) / 2) ** 2 @ matrix[:, :2].T ** 2)
        corners = np.stack([centres - halves, centres + halves], 1)
        inside = corners.clip(0, size)
        whole, left = (np.diff(each, axis=1).prod((1, 2)) for each in (corners, inside))
        labels = [self._class(None if each.ignore else each.label, flips) for each in objects]
        rows = inside.reshape(-1, 4), np.where(left < _MOSTLY_GONE * whole, IGNORED, labels)
        target = np.column_stack(rows)[left > 0].astype(np.float32)
        return self._painted(material, matrix, chance, cv2.BORDER_CONSTANT), target


class Fitted(Scenes):
    """With `size` as their long side, and Darknet's jitter: each edge moves on its own."""

    def of(self, picture: Callable[[], Picture], hand: Object | None) -> Array:
        return scene_of(picture(), self._settings.size, 1)

    def _matrix(self, chance: Generator, flips: bool, size: Array) -> Array:
        if not self._settings.augment:
            return super()._matrix(chance, flips, size)
        near, far = chance.uniform(-_JITTER, _JITTER, (2, 2)) * size + [(0, 0), size]
        angle, shear = chance.uniform(-1, 1, 2).tolist()
        turn = cv2.getRotationMatrix2D((0, 0), angle * _TURN_DEGREES, 1)[:, :2]
        stretch = size / (far - near) * (-1 if flips else 1, 1)
        matrix = turn @ [(1, shear * _SHEAR), (0, 1)] * stretch
        return np.column_stack([matrix, (size - matrix @ (near + far)) / 2])


class Squares(Scenes):
    """Stretched to `size` by `size`."""

    def of(self, picture: Callable[[], Picture], hand: Object | None) -> Array:
        whole, size = picture(), self._settings.size
        return resized(whole.pixels(whole.shrink_up_to(min(whole.size) / size)), size, size)


class Crops(_Pixels):
    def of(self, picture: Callable[[], Picture], hand: Object | None) -> Array:
        return crop_of(picture(), hand, self._settings.size, self._pad)

    def _varied(
        self, material: Array, example: Example, chance: Generator, flips: bool
    ) -> tuple[Array, Array]:
        matrix = self._move(chance, flips, np.array(material.shape[:2]), turn=15, zoom=1.25)
        pixels = self._painted(material, matrix, chance, cv2.BORDER_REPLICATE)
        return pixels, np.array(self._class(example.label, flips))
