"""Convert HDR video (ITU-R BT.2100, PQ or HLG) to 8-bit SDR with BT.709 primaries.

libswscale can convert these too, but it takes seconds to set up each converter and clips
everything above reference white.
"""

from functools import cache

import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc
from numpy.typing import NDArray

_MAX_CODE = 2**16 - 1
_REFERENCE_WHITE_NITS = 203  # ITU-R BT.2408
_PQ_PEAK_NITS = 10_000
_HLG_PEAK_NITS = 1000
_HLG_SYSTEM_GAMMA = 1.2
_SDR_GAMMA = 2.4  # ITU-R BT.1886
_KNEE = 0.75  # of reference white; brighter values are compressed
_MAX_LIGHT = 16  # times reference white; brighter values round to 255 anyway

_BT2020_LUMINANCE = np.array([[0.2627, 0.6780, 0.0593]], np.float32)
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def tone_map(codes: NDArray[np.uint16], transfer: int, primaries: int) -> NDArray[np.uint8]:
    """Convert full-range 16-bit RGB `codes` with the PQ or HLG `transfer` function to SDR.

    `primaries` other than BT.709 are read as BT.2020, which BT.2100 prescribes.
    """
    if transfer == ColorTrc.SMPTE2084:
        light = _build_pq_table().take(codes)
    else:
        light = _build_hlg_table().take(codes)
        luminance = cv2.transform(light, _BT2020_LUMINANCE).reshape(*codes.shape[:2], 1)
        light *= _HLG_PEAK_NITS / _REFERENCE_WHITE_NITS * luminance ** (_HLG_SYSTEM_GAMMA - 1)
    if primaries != ColorPrimaries.BT709:
        light = np.asarray(cv2.transform(light, _BT2020_TO_BT709))
    # The table is indexed by the square root, so that it resolves dark values.
    indices = np.sqrt(light.clip(0, _MAX_LIGHT) / _MAX_LIGHT) * _MAX_CODE
    return _build_sdr_table().take(indices.astype(np.uint16))


@cache
def _build_pq_table() -> NDArray[np.float32]:
    """Return each 16-bit code's display light, relative to reference white (the PQ EOTF)."""
    m1, m2 = 2610 / 16384, 2523 / 32
    c1, c2, c3 = 3424 / 4096, 2413 / 128, 2392 / 128
    power = np.linspace(0, 1, _MAX_CODE + 1) ** (1 / m2)
    light = (np.maximum(power - c1, 0) / (c2 - c3 * power)) ** (1 / m1)
    return np.asarray(light * _PQ_PEAK_NITS / _REFERENCE_WHITE_NITS, np.float32)


@cache
def _build_hlg_table() -> NDArray[np.float32]:
    """Return each 16-bit code's scene light, from 0 to 1 (the inverse HLG OETF)."""
    a, b, c = 0.17883277, 0.28466892, 0.55991073
    signal = np.linspace(0, 1, _MAX_CODE + 1)
    light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)
    return light.astype(np.float32)


@cache
def _build_sdr_table() -> NDArray[np.uint8]:
    """Return the 8-bit value for each index: linear up to the knee, then a Reinhard roll-off."""
    light = np.linspace(0, 1, _MAX_CODE + 1) ** 2 * _MAX_LIGHT
    excess, headroom = np.maximum(light - _KNEE, 0), 1 - _KNEE
    compressed = np.minimum(light, _KNEE) + headroom * excess / (excess + headroom)
    return np.asarray(np.rint(255 * compressed ** (1 / _SDR_GAMMA)), np.uint8)
