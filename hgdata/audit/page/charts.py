"""The numbers behind the page's charts. The template draws them."""

from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np

from hgdata.arrays import Floats

GRID = 32
_BARS = 40
_RAMP = np.array([(222, 235, 250), (110, 170, 222), (37, 99, 180), (12, 30, 90)])


class HeatMap(NamedTuple):
    cells: list[tuple[int, int, int, str]]  # column, row, count and colour
    most: int
    reach: float  # of both axes, as a share of the image


class Histogram(NamedTuple):
    bars: list[tuple[float, float, int]]  # from, up to, and count
    most: int


def heat_map(points: Floats, *, zoom: bool) -> HeatMap:
    """`zoom` shows only as much of the unit square as the points need."""
    reach = min(ceil(points.max() * 5) / 5, 1) if zoom else 1
    places = np.minimum((points / reach * GRID).astype(np.int64), GRID - 1)
    counts = np.bincount(places[:, 0] * GRID + places[:, 1])
    most, filled = int(counts.max()), np.flatnonzero(counts).tolist()
    cells = [(*divmod(i, GRID), int(counts[i]), _colour(counts[i] / most)) for i in filled]
    return HeatMap(cells, most, reach)


def histogram(values: Floats, *, whole: bool) -> Histogram:
    """With bars of a round width, which is at least 1 for whole numbers."""
    needed = max(float(np.ptp(values)) / _BARS, 1 if whole else 0.01)
    power = 10.0 ** floor(log10(needed))
    width = next(step * power for step in (1, 2, 5, 10) if step * power >= needed)
    places = np.floor(values / width + 1e-9).astype(np.int64)
    first = int(places.min())
    counts = np.bincount(places - first).tolist()
    bars = [((first + i) * width, (first + i + 1) * width, n) for i, n in enumerate(counts)]
    return Histogram(bars, max(counts))


def _colour(share: float) -> str:
    stops = np.linspace(0, 1, len(_RAMP))
    return "#" + "".join(f"{round(np.interp(share, stops, channel)):02x}" for channel in _RAMP.T)
