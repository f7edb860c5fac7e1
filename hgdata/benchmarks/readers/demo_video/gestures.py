"""How a drawn hand moves and bends in each frame of a gesture."""

from collections.abc import Iterator
from math import pi, sin
from random import Random

from hgdata.benchmarks.readers.demo.painting import HEIGHT, WIDTH, Look, Staging, random_staging
from hgdata.benchmarks.readers.demo.skeleton import Digit, pose_between

FRAMES, FPS = 20, 10
_SWIPES = {"swipe_left": (-1, 0), "swipe_right": (1, 0), "swipe_up": (0, -1), "swipe_down": (0, 1)}
_OPEN, _BUNCHED, _FIST = (0.0,) * 5, (0.55,) * 5, (1.0,) * 5
_IDLE_POSES = [_OPEN, _OPEN, _BUNCHED, _FIST, (1, 0, 1, 1, 1), (1, 0, 0, 1, 1), (1, 0, 0, 0, 0)]


def performed(label: str, look: Look, random: Random) -> Iterator[tuple[list[Digit], Staging]]:
    """It starts and ends within any 16 frames in a row."""
    uniform = random.uniform
    scale = uniform(0.22, 0.3)
    still = random_staging(look, pose_between(look.build, _OPEN), random)._replace(scale=scale)
    x, y = WIDTH / HEIGHT / 2 + uniform(-0.1, 0.1), 0.5 + 0.9 * scale + uniform(-0.06, 0.06)
    start, end, reach = uniform(3.5, 6), uniform(12.5, 15.5), uniform(0.28, 0.42)
    across, down = _SWIPES.get(label, (0, 0))
    held = random.choice(_IDLE_POSES)
    slack = [uniform(0, 0.08) for _ in _OPEN]
    sways = [(uniform(0, 2 * pi), uniform(0.15, 0.4)) for _ in range(3)]
    for frame in range(FRAMES):
        done = (frame - start) / (end - start)
        curls = [max(pair) for pair in zip(_curls(label, done, held), slack, strict=True)]
        sway_x, sway_y, sway = (sin(phase + frame * speed) for phase, speed in sways)
        way = (_eased(done) - 0.5) * reach
        wrist = x + across * way + 0.012 * sway_x, y + down * way + 0.012 * sway_y
        tilt = still.tilt + 2 * sway + 40 * across * way
        yield pose_between(look.build, curls), still._replace(wrist=wrist, tilt=tilt)


def _curls(label: str, done: float, held: tuple[float, ...]) -> tuple[float, ...]:
    if label == "signal":  # the thumb is tucked in, and then the fingers trap it
        return _eased(done / 0.45), *[_eased((done - 0.55) / 0.45)] * 4
    if label.startswith("zoom"):  # the whole hand opens from a bunch, or closes to one
        return tuple(each * _eased(1 - done if label == "zoom_in" else done) for each in _BUNCHED)
    return held if label == "idle" else _OPEN


def _eased(share: float) -> float:
    share = min(max(share, 0), 1)
    return share * share * (3 - 2 * share)
