"""An example, and what every way of giving it to a network shares."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from numpy.random import Generator
from numpy.typing import NDArray

from hgdata.manifest.flips import find_opposite_classes
from hgdata.manifest.model import Object, Sample
from hgdata.media.pictures import Picture, open_picture
from hgdata.runs.record import Run

Array = NDArray[Any]

IGNORED = -1
"""The class of a box that is neither object nor background, and of a hand that makes no gesture."""


class Example(NamedTuple):
    """A picture, one hand in it, or a clip with the hands of its frames.

    In training, a hand without a `label` makes no gesture.
    """

    sample: Sample
    path: str
    hand: Object | None = None
    label: str | None = None
    hands: Sequence[Object] = ()

    @property
    def all_hands(self) -> list[Object]:
        return [self.hand] if self.hand else list(self.hands)

    def picture(self) -> Picture:
        return open_picture(self.path, (self.sample.width, self.sample.height))


class Inputs:
    is_light = False  # loading them is no work for a helper

    def __init__(self, run: Run) -> None:
        self._settings, self._pad = run.settings, run.hands.pad
        self._places = {name: place for place, name in enumerate(run.classes)}
        # Under an explicit --flip, a class with no known flip target keeps its label.
        flip_targets = find_opposite_classes(run.classes) | run.known_flips
        self._mirrored = {name: self._places[flip_targets.get(name, name)] for name in run.classes}
        self.is_flip_invariant = all(run.known_flips.get(name) == name for name in run.classes)

    def prepare(self, examples: Sequence[Example], workers: int | None) -> None:
        """Do ahead what is better done for all at once."""

    def of(self, picture: Callable[[], Picture], hand: Object | None) -> Array:
        raise NotImplementedError

    def plain(self, example: Example) -> Array:
        """What a network is asked."""
        return self.of(example.picture, example.hand)

    def material(self, example: Example) -> Array:
        """What its lessons are made from."""
        return self.plain(example)

    def lesson(self, material: Array, example: Example, chance: Generator) -> tuple[Array, Array]:
        """The input, varied, and its target."""
        flips = self._settings.flip and chance.random() < 0.5
        return self._varied(material, example, chance, flips)

    def _varied(
        self, material: Array, example: Example, chance: Generator, flips: bool
    ) -> tuple[Array, Array]:
        raise NotImplementedError

    def _class(self, label: str | None, flips: bool) -> int:
        return IGNORED if label is None else (self._mirrored if flips else self._places)[label]
