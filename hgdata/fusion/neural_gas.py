"""Section 3.5.2: a neural gas, whose nodes spread evenly over the hand."""

import numpy as np

from hgdata.fusion.arrays import Floats, Ints

NODES = 100
_POINTS_PER_NODE = 6
_ROUNDS = 8
_LAST_RANGE = 0.1


def neural_gas(points: Ints | Floats, count: int = NODES) -> Floats:
    """Equation 11 in its batch form, which needs no step size and no chance."""
    points = _spread(points, count * _POINTS_PER_NODE).astype(np.float32)
    nodes = _spread(points, count)
    for reach in np.geomspace(max(count / 20, 1), _LAST_RANGE, _ROUNDS):
        pulls = np.empty((len(points), count))
        by_rank = np.exp(-np.arange(count) / reach) + 1e-30
        np.put_along_axis(pulls, _squared(points, nodes).argsort(1), by_rank, 1)
        nodes = (pulls.T @ points / pulls.sum(0)[:, None]).astype(np.float32)
    return nodes


def edges(points: Ints | Floats, nodes: Floats) -> Ints:
    """Algorithm 1: two nodes are joined if they are the nearest two to some point."""
    return np.unique(np.sort(_squared(points, nodes).argsort(1)[:, :2]), axis=0)


def _spread(points: Ints | Floats, count: int) -> Floats:
    """By the golden ratio, since even steps through rows of pixels would line up."""
    places = np.arange(count) * (5**0.5 - 1) / 2 % 1 * len(points)
    return np.asarray(points[places.astype(int)], np.float32)


def _squared(points: Ints | Floats, nodes: Floats) -> Floats:
    across, down = (points[:, None, axis] - nodes[:, axis] for axis in (0, 1))
    return np.asarray(across * across + down * down)
