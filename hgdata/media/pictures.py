"""Upright RGB pixels of an image, decoded when asked for and no larger than needed."""

from collections.abc import Callable
from functools import partial

import numpy as np
import simplejpeg
from numpy.typing import NDArray

from hgdata.media.headers import (
    HEAD_BYTES,
    ImageHeader,
    displayed_size,
    image_bytes,
    read_header,
    require_size,
)
from hgdata.media.orientation import JPEG_QUALITY, read_rgb
from hgdata.media.video import check_jpeg

Pixels = NDArray[np.uint8]

_SHRINKS = (8, 4, 2, 1)


class Picture:
    """With a shrink of 2, each decoded pixel stands for 2 by 2 of the picture's own."""

    def __init__(
        self, size: tuple[int, int], decode: Callable[[int], Pixels], shrinks: tuple[int, ...]
    ) -> None:
        self.width, self.height = self.size = size
        self._decode, self._shrinks = decode, shrinks
        self._decoded: dict[int, Pixels] = {}

    @classmethod
    def of(cls, pixels: Pixels) -> Picture:
        return cls((pixels.shape[1], pixels.shape[0]), lambda _: pixels, (1,))

    def shrink_up_to(self, most: float) -> int:
        return next((each for each in self._shrinks if each <= most), 1)

    def pixels(self, shrink: int = 1) -> Pixels:
        if shrink not in self._decoded:
            self._decoded[shrink] = self._decode(shrink)
        return self._decoded[shrink]


def open_picture(path: str, size: tuple[int, int]) -> Picture:
    """`size` is the one that the labels assume."""
    content = image_bytes(path)
    header = read_header(path, path, content[:HEAD_BYTES])
    require_size(path, displayed_size(header), size)
    if not content.startswith(b"\xff\xd8"):
        return Picture(size, partial(_any_pixels, path), (1,))
    # A last row that stands for fewer pixels would come first once the picture is turned.
    shrinks = tuple(n for n in _SHRINKS if header[2] == 1 or not (size[0] % n or size[1] % n))
    return Picture(size, partial(_jpeg_pixels, path, content, header), shrinks)


def as_jpeg(pixels: Pixels) -> bytes:
    return bytes(simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), JPEG_QUALITY))


def _jpeg_pixels(path: str, content: bytes, header: ImageHeader, shrink: int) -> Pixels:
    width, height = -(-header[0] // shrink), -(-header[1] // shrink)
    try:
        stored = simplejpeg.decode_jpeg(content, min_width=width, min_height=height)
    except ValueError:  # damage, a harmless oddity, or CMYK: FFmpeg and Pillow tell them apart
        check_jpeg(content, path)
        return _any_pixels(path, shrink)
    if stored.shape[:2] != (height, width):  # so few pixels that another scale gave enough
        return _any_pixels(path, shrink)
    return _displayed(stored, header[2])


def _displayed(stored: Pixels, orientation: int) -> Pixels:
    if orientation == 1:
        return stored
    import cv2

    flip = {2: 1, 3: -1, 4: 0, 6: 0, 7: -1, 8: 1}.get(orientation)
    flipped = stored if flip is None else cv2.flip(stored, flip)
    return np.asarray(cv2.transpose(flipped) if orientation >= 5 else flipped)


def _any_pixels(path: str, shrink: int) -> Pixels:
    return np.asarray(read_rgb(path).reduce(shrink))
