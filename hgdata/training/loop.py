"""The training loop."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.parallel import DistributedDataParallel

from hgdata.errors import DataError, combine
from hgdata.progress import progress
from hgdata.report import log
from hgdata.runs.recipes import RANDOM, Settings
from hgdata.runs.record import Run, write_run
from hgdata.training import checkpoints, metrics
from hgdata.training.devices import Machine
from hgdata.training.loading import Loader
from hgdata.training.networks.base import Network
from hgdata.training.schedules import Epoch, best_epoch, is_over, learning_rate

_SECONDS_BETWEEN_NEWS = 10
_SLOW_SAVE_SECONDS = 1
_WORK_PER_SAVE = 10
_MOMENTUM = 0.9
_STEPS_AVERAGED = 10


class Training:
    def __init__(self, run: Run, network: Network, lessons: Loader, machine: Machine) -> None:
        self._run, self._lessons, self._machine = run, lessons, machine
        self._half = machine.half_type(run.settings.precision, network.likes_bfloat16)
        if run.settings.freeze:
            network.requires_grad_(False).last_layer().requires_grad_(True)
        learnt = [each for each in network.parameters() if each.requires_grad]
        self._next_save = 0.0
        self._learner = checkpoints.Learner(
            network,
            _optimizer(learnt, run.settings),
            torch.amp.GradScaler(machine.device.type, enabled=self._half == torch.float16),
        )

    def carry_out(self, folder: Path, validate: Callable[[], dict[str, float]]) -> list[Epoch]:
        """It goes on from the folder's last epoch."""
        run, machine, network = self._run, self._machine, self._learner.network
        done = checkpoints.restore(self._learner, folder, run.settings)
        stepping = DistributedDataParallel(network) if machine.processes > 1 else network
        told = time.monotonic()
        while not is_over(run.settings, done):
            start = time.monotonic()
            # Frozen, batch norm keeps its statistics too.
            loss, lr, loading = self._epoch(stepping.train(not run.settings.freeze), done)
            machine.share(network)
            done.append(Epoch(loss, validate(), lr, time.monotonic() - start, loading))
            if not machine.rank:
                self._save(done, folder)
                if time.monotonic() - told > _SECONDS_BETWEEN_NEWS:
                    self._tell(done, folder)
                    told = time.monotonic()
        if not machine.rank:
            self._record(done, folder)
            metrics.draw_plot(done, best_epoch(run.settings, done), folder)
        machine.gathered(None)  # the others read the best weights next
        return done

    def _epoch(self, stepping: torch.nn.Module, done: list[Epoch]) -> tuple[float, float, float]:
        """Returns the mean loss, the last rate, and the share of the time that loading took."""
        settings, machine, device = self._run.settings, self._machine, self._machine.device
        _, optimizer, scaler = self._learner
        # Seeded anew, so that a resumed run needs no state of any generator.
        seed = int(np.random.SeedSequence((settings.seed, len(done))).generate_state(1)[0])
        torch.manual_seed(seed + machine.rank)
        steps, total = self._lessons.steps(settings.batch), torch.zeros((), device=device)
        norms = [each for each in stepping.modules() if isinstance(each, _BatchNorm)]
        start = stepped = time.perf_counter()
        waited = 0.0
        with progress(f"Epoch {len(done) + 1}", steps, is_shown=not machine.rank) as advance:
            for step, batch in enumerate(self._lessons.shuffled(settings.batch, seed)):
                waited += time.perf_counter() - stepped
                if batch.problems:
                    raise combine(batch.problems)
                optimizer.param_groups[0]["lr"] = lr = learning_rate(settings, done, step, steps)
                if settings.init == RANDOM:
                    _average_over(len(done) * steps + step + 1, norms)
                given = [each.to(device, non_blocking=True) for each in batch[1:3]]
                with torch.autocast(device.type, self._half, enabled=bool(self._half)):
                    loss = stepping(*given)
                optimizer.zero_grad()
                scaler.scale(loss).backward()
                scaler.step(optimizer)
                scaler.update()
                total += loss.detach()
                advance(1)
                stepped = time.perf_counter()
        mean = sum(machine.gathered(total.item())) / steps / machine.processes
        if not math.isfinite(mean):
            raise DataError(
                f"The loss became {mean} in epoch {len(done) + 1}. Train again with a lower --lr, "
                "or with --precision full."
            )
        return mean, lr, waited / (time.perf_counter() - start)

    def _save(self, done: list[Epoch], folder: Path) -> None:
        """A large network on a small dataset would spend more time on this than on learning."""
        settings, start = self._run.settings, time.monotonic()
        is_best = best_epoch(settings, done) == len(done)
        must = is_over(settings, done) or (is_best and settings.keep == "best")
        if must or start >= self._next_save:
            checkpoints.save_epoch(self._learner, done, folder, is_best=is_best)
            self._record(done, folder)
            if (seconds := time.monotonic() - start) > _SLOW_SAVE_SECONDS:
                self._next_save = time.monotonic() + seconds * _WORK_PER_SAVE

    def _record(self, done: list[Epoch], folder: Path) -> None:
        best = best_epoch(self._run.settings, done)
        run = replace(self._run, epochs_done=len(done), best_epoch=best)
        metrics.write_table(done, folder)
        write_run(replace(run, is_finished=is_over(run.settings, done)), folder)

    def _tell(self, done: list[Epoch], folder: Path) -> None:
        val = ", ".join(f"{name} {figure:.3f}" for name, figure in done[-1].val.items())
        epochs = self._run.settings.epochs
        log.warning("epoch %d of %d: loss %.4f, val %s", len(done), epochs, done[-1].loss, val)
        metrics.draw_plot(done, best_epoch(self._run.settings, done), folder)


def _average_over(steps: int, norms: list[_BatchNorm]) -> None:
    """A new batch norm assumes a variance of 1, which would outweigh small ones for 100 steps."""
    for norm in norms:
        norm.momentum = 1 / min(steps, _STEPS_AVERAGED)


def _optimizer(learnt: list[torch.nn.Parameter], settings: Settings) -> torch.optim.Optimizer:
    decay = settings.weight_decay
    if settings.optimizer == "sgd":
        return torch.optim.SGD(
            learnt, momentum=_MOMENTUM, dampening=settings.dampening, weight_decay=decay
        )
    kind = torch.optim.AdamW if settings.optimizer == "adamw" else torch.optim.Adam
    return kind(learnt, weight_decay=decay, fused=True)
