"""The joints of a drawn hand. The unit is the palm's length, and y points to the fingers."""

from collections.abc import Sequence
from math import cos, radians, sin
from random import Random
from typing import NamedTuple

Point = tuple[float, float]

_KNUCKLES = ((-0.30, 0.93), (-0.08, 1.0), (0.13, 0.95), (0.33, 0.84))
_FINGER_LENGTHS = (0.86, 0.95, 0.88, 0.70)
_SPLAY_DEGREES = (-13, -1, 11, 25)
_PHALANGES = (0.44, 0.30, 0.26)
_THUMB_HEADINGS = (-48, -50, -44), (-22, 52, 80)  # raised, and folded


class Build(NamedTuple):
    """One subject's proportions."""

    palm_width: float
    finger_length: float
    finger_radius: float
    splay: float


class Digit(NamedTuple):
    joints: list[Point]
    raised: bool


def random_build(random: Random) -> Build:
    uniform = random.uniform
    return Build(
        uniform(0.92, 1.15), uniform(0.88, 1.12), uniform(0.088, 0.112), uniform(0.8, 1.25)
    )


def pose(build: Build, count: int, random: Random) -> list[Digit]:
    """The thumb, then the fingers. Counting starts at the index finger and ends with the thumb."""
    fingers = []
    for index in range(len(_KNUCKLES)):
        lean, raised = random.gauss(0, 2), index < count
        bends = (random.uniform(0, 14), 6, 5) if raised else (random.uniform(62, 72), 112, 40)
        fingers.append(_finger(build, index, build.splay if raised else 0.35, lean, bends))
    headings = [each + random.gauss(0, 4) for each in _THUMB_HEADINGS[count != 5]]
    return [_thumb(build, headings), *fingers]


def pose_between(build: Build, curls: Sequence[float]) -> list[Digit]:
    """The thumb's curl, then each finger's, from 0 for raised to 1 for folded."""

    def mixed(raised: Sequence[float], folded: Sequence[float], curl: float) -> list[float]:
        return [a + (b - a) * curl for a, b in zip(raised, folded, strict=True)]

    digits = [_thumb(build, mixed(*_THUMB_HEADINGS, curls[0]))]
    for index, curl in enumerate(curls[1:]):
        splay, *bends = mixed((build.splay, 5, 6, 5), (0.35, 67, 112, 40), curl)
        digits.append(_finger(build, index, splay, 0, bends))
    return digits


def _finger(build: Build, index: int, splay: float, lean: float, bends: Sequence[float]) -> Digit:
    x, y = _KNUCKLES[index]
    heading = _SPLAY_DEGREES[index] * splay + lean
    length = _FINGER_LENGTHS[index] * build.finger_length
    joints, bent = [(x * build.palm_width, y)], 0.0
    for share, bend in zip(_PHALANGES, bends, strict=True):
        bent += bend  # towards the viewer, so the bone looks shorter, then points down
        joints.append(_step(joints[-1], heading, length * share * cos(radians(bent))))
    return Digit(joints, raised=bent < 90)


def _thumb(build: Build, headings: Sequence[float]) -> Digit:
    joints = [(-0.22 * build.palm_width, 0.17)]
    for heading, length in zip(headings, (0.34, 0.29, 0.24), strict=True):
        joints.append(_step(joints[-1], heading, length * build.finger_length))
    return Digit(joints, raised=headings[-1] < 0)


def _step(start: Point, heading: float, length: float) -> Point:
    return start[0] + length * sin(radians(heading)), start[1] + length * cos(radians(heading))
