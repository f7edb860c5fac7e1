"""Section 3.2: the adaptive median filter, and gamma correction."""

import math

import cv2
import numpy as np

from hgdata.media.pictures import Pixels

_GAMMAS = 0.4, 2.5


def adaptive_median(pixels: Pixels, largest: int = 7) -> Pixels:
    """Only a value at an extreme of its window changes. A window grows until its median is none."""
    result, is_open = pixels.copy(), np.ones(pixels.shape, bool)
    for side in range(3, largest + 1, 2):
        window = np.ones((side, side), np.uint8)
        least, most = cv2.erode(pixels, window), cv2.dilate(pixels, window)
        median = cv2.medianBlur(pixels, side)
        is_settled = ((least < median) & (median < most)) | (side == largest)
        is_extreme = (pixels == least) | (pixels == most)
        np.copyto(result, median, where=is_open & is_settled & is_extreme)
        is_open &= ~is_settled
    return result


def gamma_for(brightness: float) -> float:
    """The one that takes this value, of 255, to the middle."""
    wanted = math.log(0.5) / math.log(min(max(brightness, 1), 254) / 255)
    return min(max(wanted, _GAMMAS[0]), _GAMMAS[1])


def gamma_corrected(pixels: Pixels, gamma: float) -> Pixels:
    table = (np.linspace(0, 1, 256) ** gamma * 255).round().astype(np.uint8)
    return table[pixels]
