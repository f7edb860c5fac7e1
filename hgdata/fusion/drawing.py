"""One picture of what each stage made of a sample's hands."""

from collections.abc import Iterable

import cv2
import numpy as np

from hgdata.fusion.arrays import Floats, Ints, places_of
from hgdata.fusion.chain_code import DIRECTIONS, chain_code
from hgdata.fusion.describing import Described
from hgdata.fusion.neural_gas import edges
from hgdata.fusion.skeleton import FINGERS
from hgdata.media.pictures import Pixels

_ZOOM = 2
_TITLE_HEIGHT = 22
_WHITE, _GOLD, _BLUE = (255, 255, 255), (255, 215, 0), (0, 200, 255)


def drawn(hands: Iterable[Described]) -> Pixels:
    """Eight panels for each hand, in two rows."""
    rows = []
    for hand in hands:
        panels = [_titled(title, pixels) for title, pixels in _panels(hand).items()]
        rows += [np.hstack(panels[:4]), np.hstack(panels[4:])]
    return np.vstack(rows)


def _panels(hand: Described) -> dict[str, Pixels]:
    inside = hand.mask[..., None]
    skeleton = _zoomed(hand.cleaned * inside)
    gas, outline = (_zoomed(hand.cleaned * inside // 3) for _ in range(2))
    for place, point in enumerate(hand.points):
        _line(skeleton, hand.centre, point, _WHITE)
        _dot(skeleton, point, 4, _GOLD if place < len(FINGERS) else _BLUE)
    for first, second in hand.nodes[edges(places_of(hand.mask), hand.nodes)]:
        _line(gas, first, second, _BLUE)
    for node in hand.nodes:
        _dot(gas, node, 1, _WHITE)
    colours = _coloured(chain_code(hand.outline)[None] / DIRECTIONS, cv2.COLORMAP_HSV)[0]
    for point, colour in zip(hand.outline, colours.tolist(), strict=True):
        _dot(outline, point, 1, colour)
    for corner in hand.corners:
        _dot(outline, corner, 3, _WHITE)
    cloud = _coloured(hand.cloud / max(float(hand.cloud[hand.mask].max()), 1), cv2.COLORMAP_TURBO)
    return {
        "upright": _zoomed(hand.pixels),
        "median and gamma": _zoomed(hand.cleaned),
        "skin": _zoomed(_coloured(hand.skin, cv2.COLORMAP_INFERNO)),
        "saliency": _zoomed(_coloured(hand.saliency, cv2.COLORMAP_INFERNO)),
        "hand and skeleton": skeleton,
        "geodesic distance": _zoomed(cloud * inside),
        "neural gas": gas,
        "chain code": outline,
    }


def _titled(title: str, pixels: Pixels) -> Pixels:
    panel = np.pad(pixels, ((_TITLE_HEIGHT, 2), (2, 2), (0, 0)), constant_values=40)
    cv2.putText(panel, title, (4, 15), cv2.FONT_HERSHEY_SIMPLEX, 0.45, _WHITE, 1, cv2.LINE_AA)
    return panel


def _coloured(shares: Floats, colour_map: int) -> Pixels:
    levels = (shares.clip(0, 1) * 255).astype(np.uint8)
    return np.asarray(cv2.applyColorMap(levels, colour_map)[..., ::-1])


def _zoomed(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.resize(pixels, None, fx=_ZOOM, fy=_ZOOM))


def _at(point: Ints | Floats) -> list[int]:
    return [round((each + 0.5) * _ZOOM) for each in point.tolist()]


def _line(panel: Pixels, start: Ints | Floats, end: Ints | Floats, colour: tuple[int, ...]) -> None:
    cv2.line(panel, _at(start), _at(end), colour, 1, cv2.LINE_AA)


def _dot(panel: Pixels, point: Ints | Floats, radius: int, colour: tuple[int, ...]) -> None:
    cv2.circle(panel, _at(point), radius, colour, cv2.FILLED, cv2.LINE_AA)
