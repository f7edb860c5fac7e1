"""A clip as a window of frames: their pixels, or one hand's numbers in each."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from hgdata.derive.tracks import follow, moving_hand
from hgdata.derive.windows import Window, cut
from hgdata.manifest.model import Object
from hgdata.media.pictures import Picture
from hgdata.media.resizing import resized
from hgdata.media.sampling import Frames, middle_frames, repeated
from hgdata.runs.recipes import WINDOWS_KEPT
from hgdata.runs.record import Run
from hgdata.training.hand_inputs import Rows
from hgdata.training.inputs import Array, Example, Inputs

_SMALLEST_CROP = 0.5


class Clips(Inputs):
    """Frames are at the run's rate. A short clip is filled up with its last one."""

    def sights(self, hands: list[list[Object]]) -> Sequence[Any]:
        """What to take from each frame, given the hands in each."""
        raise NotImplementedError

    def take(self, picture: Callable[[], Picture], sight: Any) -> Array:
        raise NotImplementedError

    def window(self, taken: Sequence[Array] | Array) -> Array:
        return np.stack([taken[min(n, len(taken) - 1)] for n in range(self._settings.frames)])

    def plain(self, example: Example) -> Array:
        return self.window(self._taken(example, self._settings.frames, self.take))

    def material(self, example: Example) -> Array:
        return np.stack(self._taken(example, self._settings.frames * WINDOWS_KEPT, self._keep))

    def lesson(self, material: Array, example: Example, chance: Generator) -> tuple[Array, Array]:
        spare = max(len(material) - self._settings.frames, 0)
        start = int(chance.integers(spare + 1)) if self._settings.augment else spare // 2
        return super().lesson(material[start : start + self._settings.frames], example, chance)

    def _keep(self, picture: Callable[[], Picture], sight: Any) -> Array:
        return self.take(picture, sight)

    def _pictures(self, frames: Frames, wanted: list[int]) -> Iterable[Callable[[], Picture]]:
        return (partial(_same, picture) for picture in repeated(frames, wanted))

    def _taken(self, example: Example, most: int, take: Callable[..., Array]) -> list[Array]:
        frames, wanted = middle_frames(example.path, example.sample, self._settings.fps, most)
        by_frame = defaultdict(list)
        for hand in example.hands:
            by_frame[hand.start].append(hand)
        sights = self.sights([by_frame[frame] for frame in wanted])
        return list(map(take, self._pictures(frames, wanted), sights, strict=True))


class Footage(Clips):
    """The square in the middle, or with hands the one that `clips --follow-hand` cuts."""

    def sights(self, hands: list[list[Object]]) -> Sequence[Window | None]:
        return follow(hands, self._settings.fps, self._pad) or [None] * len(hands)

    def take(self, picture: Callable[[], Picture], sight: Window | None) -> Array:
        whole, size = picture(), self._settings.size
        window = sight or Window.amid(*whole.size)
        return cut(whole, window, size, whole.shrink_up_to(window.side / size))

    def _keep(self, picture: Callable[[], Picture], sight: Window | None) -> Array:
        """The whole frame, as large as its smallest crop needs."""
        if sight or not self._settings.augment:
            return self.take(picture, sight)
        whole = picture()
        scale = min(self._settings.size / _SMALLEST_CROP / min(whole.size), 1)
        width, height = (round(side * scale) for side in whole.size)
        return resized(whole.pixels(whole.shrink_up_to(1 / scale)), width, height)

    def _varied(
        self, material: Array, example: Example, chance: Generator, flips: bool
    ) -> tuple[Array, Array]:
        size, (height, width) = self._settings.size, material.shape[1:3]
        if self._settings.augment:
            side = max(round(min(height, width) * chance.uniform(_SMALLEST_CROP, 1)), 1)
            top, left = (int(chance.integers(each - side + 1)) for each in (height, width))
            material = material[:, top : top + side, left : left + side]
        window = self.window([resized(frame, size, size) for frame in material])
        return window[:, :, :: -1 if flips else 1], np.array(self._class(example.label, flips))


class Tracks(Clips):
    """The hand that moves most, as `rows` gives it in each frame."""

    is_light = True

    def __init__(self, run: Run, rows: Rows) -> None:
        super().__init__(run)
        self._rows = rows

    def prepare(self, examples: Sequence[Example], workers: int | None) -> None:
        self._rows.prepare(examples, workers)

    def sights(self, hands: list[list[Object]]) -> Sequence[Object | None]:
        return list(map(moving_hand(hands).get, range(len(hands))))

    def take(self, picture: Callable[[], Picture], sight: Object | None) -> Array:
        return self._rows.of(picture, sight)

    def _pictures(self, frames: Frames, wanted: list[int]) -> Iterable[Callable[[], Picture]]:
        """Hardly any is asked for."""
        return (partial(next, frames.pictures([frame])) for frame in wanted)

    def _varied(
        self, material: Array, example: Example, chance: Generator, flips: bool
    ) -> tuple[Array, Array]:
        rows = self._rows.varied(self.window(material)[None], np.array([flips]), chance)
        return rows[0], np.array(self._class(example.label, flips))


def _same(picture: Picture) -> Picture:
    return picture
