"""Batches of examples. One depends on the seed, the epoch and its examples, and on no process."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from hgdata.chance import Chance
from hgdata.errors import BadFileError, Problem, reading_media
from hgdata.training.devices import Machine
from hgdata.training.hand_inputs import Rows
from hgdata.training.inputs import Array, Example, Inputs
from hgdata.workers import prepare_helper

KEPT_BYTES = 2 << 30


class Order(NamedTuple):
    """With a `seed`, the examples are varied, and come with their targets."""

    places: list[int]
    seed: int | None = None


class Batch(NamedTuple):
    places: list[int]  # of the examples that could be read
    inputs: torch.Tensor
    targets: torch.Tensor
    problems: list[Problem]


class _Batches(Dataset[Batch]):
    def __init__(self, examples: Sequence[Example], inputs: Inputs, room: int) -> None:
        self._examples, self._inputs, self._room = examples, inputs, room
        self._kept: dict[int, Array] = {}

    def __getitem__(self, order: Order) -> Batch:
        places, inputs, targets, problems = [], [], [], []
        for place in order.places:
            example = self._examples[place]
            try:
                plain = self._plain(place, example, order.seed is not None)
            except BadFileError as error:
                problems += error.problems
                continue
            places.append(place)
            if order.seed is not None:
                chance = np.random.default_rng((order.seed, place))
                plain, target = self._inputs.lesson(plain, example, chance)
                targets.append(target)
            inputs.append(plain)
        return Batch(places, stacked(inputs), stacked(targets), problems)

    def _plain(self, place: int, example: Example, is_taught: bool) -> Array:
        if (plain := self._kept.get(place)) is None:
            with reading_media(example.path):
                plain = (self._inputs.material if is_taught else self._inputs.plain)(example)
            if plain.nbytes <= self._room:
                self._room -= plain.nbytes
                self._kept[place] = plain.copy()  # a view would keep its whole picture
        return plain


class Loader:
    """For lessons or for questions. Inputs are decoded once and kept, as far as `room` bytes go."""

    def __init__(
        self, examples: Sequence[Example], inputs: Inputs, machine: Machine, room: int = 0
    ) -> None:
        self.examples, self._inputs, self._machine = examples, inputs, machine
        self._points: Array | None = None
        self._orders: list[Order] = []
        inputs.prepare(examples, machine.workers)
        helpers = 0 if inputs.is_light else machine.helpers_for(len(examples))
        self._loader = DataLoader(
            _Batches(examples, inputs, room // max(helpers, 1)),
            batch_size=None,
            sampler=self._orders,
            num_workers=helpers,
            collate_fn=_as_it_is,
            pin_memory=machine.device.type == "cuda",
            worker_init_fn=_prepare,
            multiprocessing_context=machine.context if helpers else None,
            generator=torch.Generator(),  # or starting helpers would draw from dropout's numbers
            persistent_workers=bool(helpers and room),
        )

    def steps(self, batch: int) -> int:
        return math.ceil(len(self.examples) / (batch * self._machine.processes))

    def shuffled(self, batch: int, seed: int) -> Iterator[Batch]:
        """This process's share. The last batch is filled from the first, as batch norm needs."""
        shape = self.steps(batch), self._machine.processes, batch
        places = np.resize(Chance(seed).order(len(self.examples)), shape)[:, self._machine.rank]
        if not isinstance(inputs := self._inputs, Rows):
            return self._load([Order(each, seed) for each in places.tolist()])
        if self._points is None:
            self._points = np.stack(list(map(inputs.plain, self.examples)))
        varied = inputs.lessons(self._points, self.examples, np.random.default_rng(seed))
        points, targets = (torch.from_numpy(each[places]) for each in varied)
        return (Batch(*each, []) for each in zip(places.tolist(), points, targets, strict=True))

    def in_order(self, batch: int) -> Iterator[Batch]:
        """This process's share, unvaried."""
        places = range(len(self.examples))
        orders = [Order(list(places[start : start + batch])) for start in places[::batch]]
        return self._load(orders[self._machine.rank :: self._machine.processes])

    def _load(self, orders: list[Order]) -> Iterator[Batch]:
        self._orders[:] = orders
        return iter(self._loader)


def stacked(arrays: list[Array]) -> torch.Tensor:
    """Smaller ones are filled up with zeros."""
    if not arrays:
        return torch.empty(0)
    shape = map(max, zip(*(each.shape for each in arrays), strict=True))
    whole = np.zeros((len(arrays), *shape), arrays[0].dtype)
    for row, each in enumerate(arrays):
        whole[row, ...][tuple(slice(side) for side in each.shape)] = each
    return torch.from_numpy(whole)


def _as_it_is(batch: object) -> object:
    return batch


def _prepare(_: int) -> None:
    prepare_helper()
    cv2.setNumThreads(1)
