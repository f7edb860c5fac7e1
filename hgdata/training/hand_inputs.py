"""A hand as a few numbers: its keypoints, or the feature-fusion paper's features."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from hgdata.hand_points import side_of
from hgdata.manifest.model import Object
from hgdata.media.pictures import Picture
from hgdata.report import Report
from hgdata.runs.record import Run
from hgdata.training.inputs import Array, Example, Inputs
from hgdata.workers import bulk_work


class Rows(Inputs):
    """A frame without a hand is all zeros."""

    is_light = True

    def lessons(
        self, plain: Array, examples: Sequence[Example], chance: Generator
    ) -> tuple[Array, Array]:
        """A whole epoch's at once: one by one, they would take as long as the steps."""
        flips = (chance.random(len(plain)) < 0.5) & self._settings.flip
        labels = list(
            map(self._class, (each.label for each in examples), flips.tolist(), strict=True)
        )
        return self.varied(plain[:, None], flips, chance)[:, 0], np.array(labels)

    def varied(self, rows: Array, flips: Array, chance: Generator) -> Array:
        """`rows` are by example, then by frame."""
        return rows


class Keypoints(Rows):
    """x, y and side for each of 21 points."""

    def of(self, picture: Callable[[], Picture], hand: Object | None) -> Array:
        if not hand:
            return np.zeros((21, 3), np.float32)
        points = np.frombuffer(hand.keypoints or b"").reshape(-1, 3).astype(np.float32)
        points[:, 2] = side_of(hand)
        return points

    def varied(self, rows: Array, flips: Array, chance: Generator) -> Array:
        points = rows * np.where(flips[:, None, None, None], (-1, 1, -1), 1).astype(np.float32)
        if self._settings.augment:
            turn, stretch = chance.uniform(-1, 1, (2, len(rows), 1, 1))
            places = points[..., 0] * 1.1**stretch + 1j * points[..., 1]
            places *= np.exp(1j * np.radians(20) * turn)
            points[..., 0], points[..., 1] = places.real, places.imag
            extent = np.maximum(np.ptp(places.real, axis=2), np.ptp(places.imag, axis=2))
            noise = chance.standard_normal(points[..., :2].shape, np.float32)
            points[..., :2] += noise * 0.015 * extent[..., None, None]
        return points


class Features(Rows):
    """The numbers that `fusion.describing.NAMES` lists."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._known: dict[int, tuple[Object, Array]] = {}  # the hand is kept, so its id stays its

    def prepare(self, examples: Sequence[Example], workers: int | None) -> None:
        from hgdata.fusion.computing import Shown, features_of

        shown = [Shown(each.sample, each.path, each.all_hands) for each in examples]
        with bulk_work(workers):
            # A file that cannot be read is named when its example is loaded.
            computed = features_of(shown, Report(skip_bad=True))
        for each, rows in zip(shown, computed, strict=True):
            for hand, row in zip(each.hands, rows, strict=True) if rows is not None else ():
                self._known[id(hand)] = hand, row

    def of(self, picture: Callable[[], Picture], hand: Object | None) -> Array:
        from hgdata.fusion.describing import NAMES, described

        if not hand:
            return np.zeros(len(NAMES), np.float32)
        known = self._known.get(id(hand))
        return known[1] if known else described(picture(), hand).features
