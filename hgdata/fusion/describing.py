"""Take one hand through the stages, and fuse what they give into one row of features."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hgdata.fusion import chain_code as chain
from hgdata.fusion.arrays import Floats, Ints, Mask, places_of
from hgdata.fusion.denoising import adaptive_median, gamma_corrected, gamma_for
from hgdata.fusion.extraction import hand_mask, saliency, skin
from hgdata.fusion.geodesics import geodesic_distances
from hgdata.fusion.neural_gas import neural_gas
from hgdata.fusion.skeleton import FINGERS, POINTS, distances_to_parts, nine_points
from hgdata.fusion.upright import SIDE, upright
from hgdata.hand_points import PALM, side_of
from hgdata.manifest.model import Object
from hgdata.media.pictures import Picture, Pixels

_PAIRS = list(combinations(range(len(FINGERS)), 2))
_SHARES = (25, 50, 75, 100)
_SECTORS, _RINGS = 8, (0.8, 1.6, 2.4)
_FINGER_WIDTH = 0.4  # as a share of the palm's radius

PLACING = ("palm_x", "palm_y", "palm_radius")
NAMES = (
    *(f"{point}_{axis}" for point in POINTS for axis in "xy"),
    *(f"geodesic_{point}" for point in POINTS),
    *(f"geodesic_{FINGERS[a]}_{FINGERS[b]}" for a, b in _PAIRS),
    *(f"geodesic_percentile_{share}" for share in _SHARES),
    *(f"gas_{ring}_{sector}" for ring in range(len(_RINGS)) for sector in range(_SECTORS)),
    *(f"chain_{code}" for code in range(chain.DIRECTIONS)),
    *(f"corner_{n}_{axis}" for n in range(chain.CORNERS) for axis in "xy"),
    *("up_x", "up_y", "side"),
    *PLACING,
)
"""Lengths are in palm radii, and places from the palm's centre. `PLACING` alone is in pixels."""


class Described(NamedTuple):
    """What each stage made."""

    pixels: Pixels
    cleaned: Pixels
    skin: Floats
    saliency: Floats
    mask: Mask
    centre: Ints
    points: Ints
    cloud: Floats
    nodes: Floats
    outline: Ints
    corners: Ints
    features: Floats


def described(picture: Picture, hand: Object) -> Described:
    pixels, joints, up = upright(picture, hand)
    middle, radius = _palm(joints)
    distances = distances_to_parts(joints, SIDE)
    away = distances.min(0) / (_FINGER_WIDTH * radius)
    cleaned = adaptive_median(pixels)
    cleaned = gamma_corrected(cleaned, gamma_for(cleaned[away == 0].mean()))
    is_skin, is_salient = skin(cleaned, away == 0), saliency(cleaned, away < 0.3, away > 1)
    mask = hand_mask(np.sqrt(is_skin * is_salient), away)
    places = places_of(mask)
    centre = places[np.square(places - middle).sum(1).argmin()]
    points = nine_points(mask, distances, joints[4::4])
    cloud, *from_fingers = (geodesic_distances(mask, each) for each in (centre, *points[:4]))
    nodes, outline = neural_gas(places), chain.outline(mask, points[0])
    corners = chain.corners(outline)
    where, size = _palm(np.frombuffer(hand.keypoints or b"").reshape(-1, 3)[:, :2])
    lengths: list[ArrayLike] = [
        points - middle,
        cloud[points[:, 1], points[:, 0]].clip(max=2 * SIDE),
        [min(from_fingers[a][points[b, 1], points[b, 0]], 2 * SIDE) for a, b in _PAIRS],
        np.percentile(cloud[mask].clip(max=2 * SIDE), _SHARES),
    ]
    features = [
        *(np.ravel(each) / radius for each in lengths),
        _density((nodes - middle) / radius).ravel(),
        np.bincount(chain.chain_code(outline), minlength=chain.DIRECTIONS) / len(outline),
        (corners - middle).ravel() / radius,
        [*up, side_of(hand), *where, size],
    ]
    stages = pixels, cleaned, is_skin, is_salient, mask, centre, points, cloud, nodes, outline
    return Described(*stages, corners, np.concatenate(features, dtype=np.float32))


def _palm(joints: Floats) -> tuple[Floats, float]:
    """Its centre and radius."""
    centre = joints[PALM].mean(0)
    return centre, max(float(np.linalg.norm(joints[0] - centre)) / 1.3, 1)


def _density(nodes: Floats) -> Floats:
    """The share of nodes near each of a fixed set of places, since nodes come in no order."""
    spots = np.outer(_RINGS, np.exp(2j * np.pi * np.arange(_SECTORS) / _SECTORS))
    gaps = np.abs(nodes @ (1, 1j) - spots[..., None]) / (0.4 * np.array(_RINGS))[:, None, None]
    return np.asarray(np.exp(-np.square(gaps)).mean(2))
