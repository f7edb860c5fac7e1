"""Paint one subject's hand over that subject's background."""

from colorsys import hsv_to_rgb
from itertools import pairwise
from math import cos, dist, radians, sin
from random import Random
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFilter

from hgdata.benchmarks.readers.demo.skeleton import Build, Digit, Point, random_build
from hgdata.manifest.model import Box

WIDTH, HEIGHT = 224, 168
_OVERSAMPLING = 2  # Pillow draws without anti-aliasing
_WIDE, _TALL = WIDTH * _OVERSAMPLING, HEIGHT * _OVERSAMPLING
_MARGIN = 3
_LIGHTEST_SKIN, _DARKEST_SKIN = (252, 219, 192), (88, 54, 36)

Colour = tuple[int, int, int]
Disc = tuple[Point, float]


class Look(NamedTuple):
    """What stays the same in all of a subject's pictures."""

    build: Build
    skin: Colour
    sleeve: Colour
    background: Image.Image


def random_look(random: Random) -> Look:
    skin = _mix(_LIGHTEST_SKIN, _DARKEST_SKIN, random.random())
    return Look(random_build(random), skin, _any_colour(random, 0.7), _background(random))


class Staging(NamedTuple):
    """Where a hand is, before which part of its background. Lengths are shares of the height."""

    view: tuple[int, int]
    scale: float  # the palm's length
    tilt: float  # in degrees
    side: int
    wrist: Point = (0.0, 0.0)
    shade: float = 0.0
    lean: float = 0.0  # of the arm

    def place(self, point: Point) -> Point:
        """From hand units to the pixels that are drawn on."""
        x, y = point[0] * self.side * self.scale, -point[1] * self.scale
        across, down = cos(radians(self.tilt)), sin(radians(self.tilt))
        return (
            (self.wrist[0] + x * across - y * down) * _TALL,
            (self.wrist[1] + x * down + y * across) * _TALL,
        )


def random_staging(look: Look, digits: list[Digit], random: Random) -> Staging:
    """A size, tilt, side and place that keep the hand in view."""
    left = random.randrange(look.background.width - _WIDE)
    top = random.randrange(look.background.height - _TALL)
    scale, tilt = random.uniform(0.28, 0.39), random.uniform(-25, 25)
    staging = Staging((left, top), scale, tilt, random.choice((-1, 1)))
    x1, y1, x2, y2 = _extent(look.build, digits, staging)
    margin = _MARGIN * _OVERSAMPLING
    x = random.uniform(margin - x1, _WIDE - margin - x2)
    y = random.uniform(margin - y1, _TALL - margin - y2)
    shade, lean = random.uniform(0, 0.1), random.uniform(-0.5, 0.5)
    return staging._replace(wrist=(x / _TALL, y / _TALL), shade=shade, lean=lean)


def paint(
    look: Look, digits: list[Digit], staging: Staging
) -> tuple[Image.Image, Box, list[Point]]:
    """The picture, the box around the hand without its arm, and the 21 keypoints."""
    pen = _Pen(look, staging)
    skin = _mix(look.skin, (0, 0, 0), staging.shade)
    edge = _mix(skin, (40, 16, 10), 0.5)
    wrist = 0.27 * look.build.palm_width
    arm = [((0.0, 0.1), wrist), ((staging.lean, -6.0), wrist * 2)]
    thumb, *fingers = (_discs(look.build, digit, digit is digits[0]) for digit in digits)

    palm = _palm(look.build, digits)
    for colour, growth in ((edge, 0.02), (skin, 0.0)):  # one outline around the whole silhouette
        for limb in (arm, [*palm, palm[0]], thumb, *fingers):
            pen.limb(limb, colour, growth)
        pen.polygon([centre for centre, _ in palm], colour)
    cuff = [_between(arm[0], arm[1], share) for share in (0.16, 1)]
    pen.limb(cuff, look.sleeve, 0.06)
    _paint_creases(pen, look.build, _mix(skin, edge, 0.45))
    for digit, limb in zip([*digits[1:], digits[0]], [*fingers, thumb], strict=True):
        _paint_digit(pen, limb, digit.raised, skin, edge)

    joints = [(0.0, 0.0), *(joint for digit in digits for joint in digit.joints)]
    keypoints = [(x / _OVERSAMPLING, y / _OVERSAMPLING) for x, y in map(pen.place, joints)]
    x1, y1, x2, y2 = (round(v / _OVERSAMPLING, 2) for v in _extent(look.build, digits, staging))
    return pen.image.reduce(_OVERSAMPLING), (x1, y1, x2, y2), keypoints


class _Pen:
    """Draws in hand units."""

    def __init__(self, look: Look, staging: Staging) -> None:
        left, top = staging.view
        self.image = look.background.crop((left, top, left + _WIDE, top + _TALL))
        self._draw = ImageDraw.Draw(self.image)
        self.place, self._scale = staging.place, staging.scale * _TALL

    def polygon(self, points: list[Point], colour: Colour) -> None:
        self._draw.polygon(list(map(self.place, points)), colour)

    def limb(self, discs: list[Disc], colour: Colour, growth: float = 0.0) -> None:
        """Discs joined by tapering bands."""
        discs = [(centre, radius + growth) for centre, radius in discs]
        for centre, radius in discs:
            self._draw.circle(self.place(centre), radius * self._scale, colour)
        for (start, near), (end, far) in pairwise(discs):
            length = dist(start, end) or 1.0
            x, y = (start[1] - end[1]) / length, (end[0] - start[0]) / length
            sides = ((start, near), (end, far), (end, -far), (start, -near))
            self.polygon([(px + x * reach, py + y * reach) for (px, py), reach in sides], colour)


def _extent(build: Build, digits: list[Digit], staging: Staging) -> Box:
    discs = [disc for digit in digits for disc in _discs(build, digit, digit is digits[0])]
    placed = [
        (*staging.place(centre), (radius + 0.02) * staging.scale * _TALL)
        for centre, radius in [*discs, *_palm(build, digits)]
    ]
    return (
        min(x - r for x, _, r in placed),
        min(y - r for _, y, r in placed),
        max(x + r for x, _, r in placed),
        max(y + r for _, y, r in placed),
    )


def _discs(build: Build, digit: Digit, is_thumb: bool) -> list[Disc]:
    tapering = (1.7, 1.35, 1.12, 0.95) if is_thumb else (1.1, 1.03, 0.94, 0.84)
    return [
        (joint, build.finger_radius * t) for joint, t in zip(digit.joints, tapering, strict=True)
    ]


def _palm(build: Build, digits: list[Digit]) -> list[Disc]:
    knuckles = [(digit.joints[0], build.finger_radius * 1.1) for digit in digits[1:]]
    width = build.palm_width
    return [
        ((-0.14 * width, 0.1), 0.15),
        ((-0.28 * width, 0.4), 0.15),
        *knuckles,
        ((0.3 * width, 0.36), 0.15),
        ((0.15 * width, 0.1), 0.15),
    ]


def _paint_creases(pen: _Pen, build: Build, colour: Colour) -> None:
    life_line = ((-0.32, 0.68), (-0.12, 0.56), (-0.02, 0.36), (-0.02, 0.14))
    heart_line = ((-0.16, 0.78), (0.08, 0.68), (0.36, 0.64))
    for line in (life_line, heart_line):
        pen.limb([((x * build.palm_width, y), 0.008) for x, y in line], colour)


def _paint_digit(pen: _Pen, limb: list[Disc], raised: bool, skin: Colour, edge: Colour) -> None:
    if raised:
        pen.limb(limb[1:], _mix(skin, (255, 240, 225), 0.14), -0.045)
        for ((x, y), radius), (following, _) in pairwise(limb[1:]):  # a crease across each joint
            reach = 0.6 * radius / dist((x, y), following)
            dx, dy = (y - following[1]) * reach, (following[0] - x) * reach
            pen.limb([((x - dx, y - dy), 0.007), ((x + dx, y + dy), 0.007)], _mix(skin, edge, 0.5))
    else:  # folded over the palm, with its nail showing
        pen.limb(limb[1:], edge, 0.016)
        pen.limb(limb[1:], _mix(skin, edge, 0.08))
        nail = [_between(limb[2], limb[3], share) for share in (0.75, 1)]
        pen.limb(nail, _mix(skin, (255, 228, 222), 0.5), -0.035)


def _background(random: Random) -> Image.Image:
    """A blurred room: a wall, and things on it. Each picture shows a part."""
    size = width, height = WIDTH * 3 // 2, HEIGHT * 3 // 2
    shades = Image.linear_gradient("L").resize(size)
    low, high = (Image.new("RGB", size, _any_colour(random, 0.4)) for _ in range(2))
    room = Image.composite(low, high, shades)
    draw = ImageDraw.Draw(room)
    for _ in range(random.randint(4, 14)):
        x, y = random.uniform(-20, width), random.uniform(-20, height)
        corners = x, y, x + random.uniform(10, 90), y + random.uniform(10, 90)
        (draw.ellipse if random.random() < 0.25 else draw.rectangle)(
            corners, _any_colour(random, 0.5)
        )
    blurred = room.filter(ImageFilter.GaussianBlur(random.uniform(1, 3)))
    return blurred.resize(
        (width * _OVERSAMPLING, height * _OVERSAMPLING), Image.Resampling.BILINEAR
    )


def _between(start: Disc, end: Disc, share: float) -> Disc:
    x, y, radius = (
        a + (b - a) * share for a, b in zip((*start[0], start[1]), (*end[0], end[1]), strict=True)
    )
    return (x, y), radius


def _any_colour(random: Random, saturation: float) -> Colour:
    red, green, blue = hsv_to_rgb(
        random.random(), random.uniform(0.05, saturation), random.uniform(0.35, 0.95)
    )
    return round(red * 255), round(green * 255), round(blue * 255)


def _mix(colour: Colour, other: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(colour, other, strict=True))
    return red, green, blue
