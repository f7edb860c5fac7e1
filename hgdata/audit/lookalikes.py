"""Tell which thumbnails show the same picture, without comparing all pairs.

Each thumbnail, and its mirror image, gets 256 bits: the sides of fixed random planes that it lies
on. Sorting by some of the bits brings alike pictures together, and only neighbours are compared.
Sixteen sorts by different bits leave a pair little chance of never meeting.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hgdata.arrays import Flags, Floats, Ints
from hgdata.audit.sets import joined
from hgdata.chance import Chance
from hgdata.media.thumbnails import SIDE

Thumbnails = NDArray[np.uint8]

MIN_CORRELATION = 0.99
MAX_PIXEL_GAP = 0.7  # in standard deviations: a large local change makes another picture
_MIN_DEVIATION = 2  # grey levels; below it there is only noise to compare
_PIXELS = SIDE * SIDE
_BITS, _SORTS, _NEIGHBOURS = 256, 16, 6
_MAX_BITS_APART = 24  # twice what the lowest correlation gives on average
_BATCH = 20_000


def are_blank(thumbnails: Thumbnails) -> Flags:
    spreads = [_spread(each.astype(np.float64)) for each in _batches(thumbnails)]
    return np.concatenate(spreads) < _MIN_DEVIATION * _PIXELS


def alike_sets(thumbnails: Thumbnails) -> Ints:
    """For each, the lowest place among those that a chain of alike pairs links it with."""
    count, chance = len(thumbnails), Chance(0)
    sets = np.arange(count)
    if count < 2:
        return sets
    hashes = _hashes(thumbnails, chance)
    for _ in range(_SORTS):
        keys = np.ascontiguousarray(hashes.view(np.uint8)[:, chance.order(_BITS // 8)[:8]])
        order = np.argsort(keys.view(">u8").ravel().astype(np.uint64), kind="stable")
        in_order, rows = hashes[order], order % count
        for gap in range(1, _NEIGHBOURS + 1):
            apart = np.bitwise_count(in_order[gap:] ^ in_order[:-gap]).sum(1)
            near = np.flatnonzero(apart <= _MAX_BITS_APART)
            first, second = rows[near], rows[near + gap]
            near = near[sets[first] != sets[second]]
            a, b = order[near], order[near + gap]
            alike = are_alike(thumbnails, a % count, b % count, (a < count) != (b < count))
            sets = joined(sets, sets[a[alike] % count], sets[b[alike] % count])
    return sets


def are_alike(thumbnails: Thumbnails, a: Ints, b: Ints, mirrored: Flags) -> Flags:
    """For pairs of places, whatever their brightness and contrast."""
    alike = np.zeros(len(a), bool)
    for start in range(0, len(a), _BATCH):
        part = slice(start, start + _BATCH)
        one, other = thumbnails[a[part]], thumbnails[b[part]]
        other[mirrored[part]] = _mirror(other[mirrored[part]])
        alike[part] = _match(one.astype(np.float64), other.astype(np.float64))
    return alike


def match_directly(thumbnails: Thumbnails, query_rows: Ints, reference_rows: Ints) -> Flags:
    """Mark the queries that are alike to a reference themselves, not through a chain."""
    references = thumbnails[reference_rows].astype(np.float64)
    scales = np.maximum(_spread(references), 1)
    references = (_PIXELS * references - references.sum(1, keepdims=True)) / scales[:, None]
    batch_count = len(query_rows) * len(reference_rows) // (_BATCH * _PIXELS) + 1
    nearest = np.concatenate(
        [
            (thumbnails[rows] @ references.T).argmax(1)
            for rows in np.array_split(query_rows, batch_count)
        ]
    )
    return are_alike(thumbnails, query_rows, reference_rows[nearest], np.zeros(len(nearest), bool))


def compute_correlations(thumbnails: Thumbnails, first_rows: Ints, second_rows: Ints) -> Floats:
    """Return Pearson's correlation for each pair of rows, or 0 if either has a single value."""
    correlations = np.zeros(len(first_rows))
    for start in range(0, len(first_rows), _BATCH):
        batch = slice(start, start + _BATCH)
        first = thumbnails[first_rows[batch]].astype(np.float64)
        second = thumbnails[second_rows[batch]].astype(np.float64)
        scale = np.maximum(_spread(first) * _spread(second), 1)
        correlations[batch] = _compute_covariance(first, second) / scale
    return correlations


def _compute_covariance(first: Floats, second: Floats) -> Floats:
    """Return the covariance of each pair of rows, times the squared number of pixels."""
    products: Floats = np.einsum("ij,ij->i", first, second)
    return _PIXELS * products - first.sum(1) * second.sum(1)


def _match(one: NDArray[np.float64], other: NDArray[np.float64]) -> Flags:
    """Only whole numbers are added up, so that every machine agrees."""
    sums, spreads = [one.sum(1), other.sum(1)], [_spread(one), _spread(other)]
    alike: Flags = _compute_covariance(one, other) > MIN_CORRELATION * spreads[0] * spreads[1]
    first, second = (
        (_PIXELS * pixels[alike] - total[alike, None]) / spread[alike, None]
        for pixels, total, spread in zip((one, other), sums, spreads, strict=True)
    )
    alike[alike] = np.abs(first - second).max(1) <= MAX_PIXEL_GAP
    return alike


def _spread(pixels: NDArray[np.float64]) -> NDArray[np.float64]:
    """The standard deviation, times the number of pixels."""
    squares = np.einsum("ij,ij->i", pixels, pixels)
    return np.sqrt(_PIXELS * squares - pixels.sum(1) ** 2)


def _hashes(thumbnails: Thumbnails, chance: Chance) -> NDArray[np.uint64]:
    """Of all the thumbnails, then of all their mirror images."""
    # As many +1 as -1 in each plane, so that brightness cancels.
    planes = np.array([chance.order(_PIXELS) % 2 * 2 - 1 for _ in range(_BITS)], np.float32)
    bits = [
        np.packbits(batch.astype(np.float32) @ each.T > 0, axis=1)
        for each in (planes, _mirror(planes))
        for batch in _batches(thumbnails)
    ]
    return np.concatenate(bits).view(np.uint64)


def _mirror(rows: NDArray[Any]) -> NDArray[Any]:
    return rows.reshape(-1, SIDE, SIDE)[:, :, ::-1].reshape(-1, _PIXELS)


def _batches(thumbnails: Thumbnails) -> list[Thumbnails]:
    return np.array_split(thumbnails, len(thumbnails) // _BATCH + 1)
