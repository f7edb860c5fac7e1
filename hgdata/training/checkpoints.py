"""Weights, and what `--resume` needs besides. A kill at any moment leaves a matching pair."""

from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from hgdata.errors import BadFileError
from hgdata.output import replacing
from hgdata.runs.recipes import Settings
from hgdata.runs.record import BEST, LAST, ONNX
from hgdata.training.schedules import Epoch, is_over

STATES = "optimizer"
STATE_FILE_PATTERN = f"{STATES}/epoch-*.safetensors"
Tensors = dict[str, torch.Tensor]

_CURE = "Restore it, or train again."


class Learner(NamedTuple):
    network: torch.nn.Module
    optimizer: torch.optim.Optimizer
    scaler: torch.amp.GradScaler


class _Progress(msgspec.Struct):
    epochs: list[Epoch]
    scaler: dict[str, Any]


def save_epoch(learner: Learner, done: list[Epoch], folder: Path, *, is_best: bool) -> None:
    """The last weights go last, and name the optimizer's file that belongs to them."""
    states = learner.optimizer.state_dict()["state"]
    flat = {f"{n}.{key}": value for n, state in states.items() for key, value in state.items()}
    progress = msgspec.json.encode(_Progress(done, learner.scaler.state_dict())).decode()
    (folder / STATES).mkdir(exist_ok=True)
    _write(flat, own := _state_file(folder, len(done)), {})
    for name in (BEST, LAST) if is_best else (LAST,):
        _write(learner.network.state_dict(), folder / name, {"progress": progress})
        if name == BEST:
            (folder / ONNX).unlink(missing_ok=True)  # it was of other weights
    for older in set(folder.glob(STATE_FILE_PATTERN)) - {own}:
        older.unlink()


def restore(learner: Learner, folder: Path, settings: Settings) -> list[Epoch]:
    """Returns the epochs that were done. A run that is over needs no optimizer."""
    if not (folder / LAST).exists():
        return []
    about = load_weights(learner.network, folder / LAST)
    if "progress" not in about:
        raise BadFileError(str(folder / LAST), "was not written by this run", _CURE)
    progress = msgspec.json.decode(about["progress"], type=_Progress)
    if is_over(settings, progress.epochs):
        return progress.epochs
    flat, _ = read_tensors(_state_file(folder, len(progress.epochs)))
    states: dict[int, Tensors] = defaultdict(dict)
    for name, value in flat.items():
        place, _, key = name.partition(".")
        states[int(place)][key] = value
    # Fused steps take the moments to lie in memory as their parameters do.
    for number, parameter in enumerate(learner.optimizer.param_groups[0]["params"]):
        for key, value in states.get(number, {}).items():
            if value.shape == parameter.shape:
                states[number][key] = torch.empty_like(parameter).copy_(value)
    learner.optimizer.load_state_dict(learner.optimizer.state_dict() | {"state": states})
    if progress.scaler:
        learner.scaler.load_state_dict(progress.scaler)
    return progress.epochs


def load_weights(network: torch.nn.Module, path: Path) -> dict[str, str]:
    """Returns the file's metadata."""
    tensors, about = read_tensors(path)
    try:
        network.load_state_dict(tensors)
    except RuntimeError:
        raise BadFileError(str(path), "does not fit the model in run.json", _CURE) from None
    return about


def read_tensors(path: Path) -> tuple[Tensors, dict[str, str]]:
    try:
        with safe_open(path, "pt") as file:
            names = file.keys()
            return {name: file.get_tensor(name).clone() for name in names}, file.metadata() or {}
    except (SafetensorError, OSError) as error:
        raise BadFileError(str(path), f"cannot be read ({error})", _CURE) from None


def _state_file(folder: Path, epoch: int) -> Path:
    return folder / STATES / f"epoch-{epoch}.safetensors"


def _write(tensors: Tensors, target: Path, about: dict[str, str]) -> None:
    with replacing(target) as path:
        path.write_bytes(save({name: each.contiguous() for name, each in tensors.items()}, about))
