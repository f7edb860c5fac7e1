"""Tell which object of one sample is which of another."""

from collections.abc import Iterator
from itertools import chain, repeat
from operator import attrgetter
from typing import Any

from hgdata.manifest.model import Object, unpack_floats

Pair = tuple[Object | None, Object | None]

_TRAITS = attrgetter("label", "start", "end", "ignore", "score")
_MIN_OVERLAP = 0.1
_MOST_TO_ASSIGN = 2000  # the cost grows with its cube


def match_objects(ours: list[Object], theirs: list[Object], tolerance: float) -> Iterator[Pair]:
    """In any order. An object with no partner comes with None."""
    if len(ours) > 1:
        ours, theirs = sorted(ours, key=_order), sorted(theirs, key=_order)
    if len(ours) == len(theirs) and all(map(_are_same, ours, theirs, repeat(tolerance))):
        return zip(ours, theirs, strict=True)
    starts = range(0, max(len(ours), len(theirs)), _MOST_TO_ASSIGN)
    parts = (slice(start, start + _MOST_TO_ASSIGN) for start in starts)
    return chain.from_iterable(_assigned(ours[part], theirs[part], tolerance) for part in parts)


def shift(a: Object, b: Object) -> float:
    """How far the farthest edge is from its place."""
    return max(abs(p - q) for p, q in zip(_extent(a), _extent(b), strict=True))


def _are_same(a: Object, b: Object, tolerance: float) -> bool:
    return _TRAITS(a) == _TRAITS(b) and (a.box == b.box or shift(a, b) <= tolerance)


def _order(item: Object) -> tuple[Any, ...]:
    """Rounded, so that a format's noise keeps the order. Equal boxes go by what they hold."""
    x1, y1, x2, y2 = _extent(item)
    points = item.outlines[0] if item.outlines else item.keypoints
    inside = round(sum(unpack_floats(points))) if points else 0
    return round(x1), round(y1), round(x2), round(y2), item.label, inside


def _extent(item: Object) -> tuple[float, float, float, float]:
    """A timed gesture is a box on the time line, apart from all real ones."""
    return item.box or (item.start or 0, -2, item.end or 1, -1)


def _assigned(ours: list[Object], theirs: list[Object], tolerance: float) -> Iterator[Pair]:
    partners = _partners(ours, theirs, tolerance) if ours and theirs else {}
    for i, each in enumerate(ours):
        yield each, theirs[partners[i]] if i in partners else None
    taken = set(partners.values())
    yield from ((None, each) for j, each in enumerate(theirs) if j not in taken)


def _partners(ours: list[Object], theirs: list[Object], tolerance: float) -> dict[int, int]:
    import numpy as np
    from scipy.optimize import linear_sum_assignment

    from hgdata.arrays import overlaps

    a, b = (np.array(list(map(_extent, each)), float) for each in (ours, theirs))
    overlap = overlaps(a[:, None], b[None])
    close = np.abs(a[:, None] - b[None]).max(2) <= tolerance
    alike = np.array([[x.label == y.label for y in theirs] for x in ours])
    may_pair = close | (overlap >= _MIN_OVERLAP)
    gains = (overlap + 2 * close + alike / 2 + 4 * (close & alike)) * may_pair
    best = np.transpose(linear_sum_assignment(gains, maximize=True)).tolist()
    return {i: j for i, j in best if gains[i, j]}
