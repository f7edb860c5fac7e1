"""Section 3.3: the hand's pixels, by skin colour and saliency."""

import cv2
import numpy as np

from hgdata.fusion.arrays import Floats, Mask
from hgdata.media.pictures import Pixels

_LEAST_SPREAD = np.diag([20.0, 2.0, 2.0]) ** 2  # in Lab: skin varies in light far more than in hue
_TOLERANCE = 3  # standard deviations
_BINS = 12
_TINY = 1e-6


def skin(pixels: Pixels, sure: Mask) -> Floats:
    """From 0 to 1. The colour is learnt from the `sure` pixels, so that every skin counts."""
    colours = cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab).astype(float)
    offsets = colours - colours[sure].mean(0)
    spread = offsets[sure].T @ offsets[sure] / sure.sum() + _LEAST_SPREAD
    squares = ((offsets @ np.linalg.inv(spread)) * offsets).sum(2)
    return np.asarray(0.5 ** (squares / _TOLERANCE**2))


def saliency(pixels: Pixels, centre: Mask, surround: Mask) -> Floats:
    """From 0 to 1: how much more common each pixel's colour is in the centre than round it."""
    levels = pixels.astype(int) * _BINS // 256
    colours = levels @ (_BINS**2, _BINS, 1)
    near, far = (
        np.bincount(colours[part], minlength=_BINS**3) / max(int(part.sum()), 1) + _TINY
        for part in (centre, surround)
    )
    return np.asarray(cv2.blur((near / (near + far))[colours], (3, 3)))


def hand_mask(likeness: Floats, distance: Floats) -> Mask:
    """One piece, without holes. `distance` is from the bones, in the widths of a finger.

    The farther out a pixel is, the more like the hand it must look: a face is skin too.
    """
    is_hand = (likeness > 1.4 * distance - 0.45) | (distance == 0)
    outlines, _ = cv2.findContours(is_hand.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    mask = np.zeros(is_hand.shape, np.uint8)
    cv2.drawContours(mask, [max(outlines, key=cv2.contourArea)], 0, 1, cv2.FILLED)
    return mask.view(bool)
