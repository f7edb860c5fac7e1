"""Check the options of `hgdata.train`."""

from dataclasses import asdict
from typing import Any

from hgdata.choices import check_choice, check_range
from hgdata.errors import UsageError, listing
from hgdata.limits import MAX_BATCH, MAX_BEES, MAX_CROP_SIZE, MAX_FPS, MAX_WINDOW_FRAMES
from hgdata.runs.recipes import RECIPES, Keep, Optimizer, Precision, Recipe, Schedule

_SMALLEST_SIZE = 16
_HANDS = ("detector", "weights", "min_score")


def changed_settings(recipe: str, given: dict[str, Any]) -> dict[str, Any]:
    """Those that were given, once all options have passed."""
    if recipe not in RECIPES:
        raise UsageError(f"There is no recipe {recipe!r}. Choose {listing(RECIPES, len(RECIPES))}.")
    check_choice("schedule", given["schedule"], Schedule)
    check_choice("precision", given["precision"], Precision)
    check_choice("optimizer", given["optimizer"], Optimizer)
    check_choice("keep", given["keep"], Keep)
    check_range("frames", given["frames"], 1, MAX_WINDOW_FRAMES)
    check_range("fps", given["fps"], 0.1, MAX_FPS)
    check_range("dampening", given["dampening"], 0.0, 0.99)
    check_range("bees", given["bees"], 0, MAX_BEES)
    check_range("size", given["size"], _SMALLEST_SIZE, MAX_CROP_SIZE)
    check_range("lr", given["lr"], 1e-12, 10)
    check_range("weight-decay", given["weight_decay"], 0.0, 10)
    check_range("min-score", given["min_score"], 0.01, 1)
    check_range("seed", given["seed"], 0, 2**32 - 1)
    check_range("batch", given["batch"], 1, MAX_BATCH)
    check_range("epochs", given["epochs"], 1)
    check_range("patience", given["patience"], 0)
    if given["resume"] and given["overwrite"]:
        raise UsageError("Give --resume or --overwrite, not both.")
    kind = RECIPES[recipe]
    unfit = _unfit(kind, given["optimizer"] or kind.settings.optimizer)
    if names := [f"--{name.replace('_', '-')}" for name in unfit if given[name]]:
        raise UsageError(f"{recipe} takes no {listing(names)}.")
    if recipe in ("mobilenet", "quick", "mobilenet3d", "resnext3d") and given["batch"] == 1:
        raise UsageError(f"{recipe} has batch norm, which needs a --batch of 2 or more.")
    return {name: given[name] for name in asdict(kind.settings) if given[name] is not None}


def _unfit(kind: Recipe, optimizer: Optimizer) -> list[str]:
    """The options that would mean nothing."""
    fits = {
        **dict.fromkeys(_HANDS, kind.task == "classify"),
        **dict.fromkeys(("frames", "fps"), kind.needs_points or kind.sees == "clips"),
        "size": not kind.needs_points,
        "flip": kind.sees != "features",
        "bees": kind.sees == "features",
        "fit_anchors": kind.network == "yolov3",
        "dampening": optimizer == "sgd",
    }
    return [name for name, does in fits.items() if not does]
