"""The learning rate, the best epoch and when to stop, each from the epochs so far alone."""

import math

import msgspec

from hgdata.runs.recipes import Settings

_PLATEAU_EPOCHS = 10
_FACTOR = 0.1
_REAL_GAIN = 1e-4
_WARM_UP = 0.05
_STEPS = (15 / 40, 25 / 40, 35 / 40)


class Epoch(msgspec.Struct):
    loss: float
    val: dict[str, float]  # the first figure chooses the best epoch
    lr: float
    seconds: float
    loading: float  # the share of the steps' time that went on getting batches

    @property
    def score(self) -> float:
        return next(iter(self.val.values()))


def learning_rate(settings: Settings, done: list[Epoch], step: int, steps: int) -> float:
    """For a step of the next epoch."""
    if settings.schedule == "constant":
        return settings.lr
    if settings.schedule == "steps":
        return settings.lr * _FACTOR ** sum(len(done) >= at * settings.epochs for at in _STEPS)
    if settings.schedule == "cosine":
        progress = (len(done) + (step + 0.5) / steps) / settings.epochs
        return settings.lr * min(progress / _WARM_UP, (1 + math.cos(math.pi * progress)) / 2)
    rate, least, idle = settings.lr, math.inf, 0
    for epoch in done:
        is_gain = epoch.loss < least * (1 - _REAL_GAIN)
        least, idle = (epoch.loss, 0) if is_gain else (least, idle + 1)
        if idle > _PLATEAU_EPOCHS:
            rate, idle = rate * _FACTOR, 0
    return rate


def best_epoch(settings: Settings, done: list[Epoch]) -> int:
    """Counted from 1. Of equals the last, since a small val part is soon all right."""
    if settings.keep == "last":
        return len(done)
    return max((epoch.score, number) for number, epoch in enumerate(done, 1))[1]


def is_over(settings: Settings, done: list[Epoch]) -> bool:
    scores = [epoch.score for epoch in done]
    idle = len(done) - 1 - scores.index(max(scores)) if done else 0
    return len(done) >= settings.epochs or 0 < settings.patience <= idle
