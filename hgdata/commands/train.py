"""`hgdata train` and `hgdata export`."""

import logging
from dataclasses import asdict
from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import hgdata
from hgdata.commands import options
from hgdata.commands.printing import format_split, per_subset, reported, say, say_json
from hgdata.commands.scores import say_leak, say_scores
from hgdata.errors import counted, listing
from hgdata.runs.recipes import RECIPES, Keep, Optimizer, Precision, Schedule, Settings
from hgdata.training.launching import is_first_process

if TYPE_CHECKING:
    from hgdata.training.result import Trained

_UNLISTED = ("precision", "seed")
_LISTED_IF_ON = ("freeze", "fit-anchors")


def _setting(kind: Any, text: str, metavar: str | None = None) -> tuple[Any, None]:
    return Annotated[kind | None, Option(metavar=metavar, help=text, show_default=False)], None


def _flag(name: str, text: str) -> tuple[Any, bool]:
    return Annotated[bool, Option(name, help=text)], False


_OPTIONS: options.Shared = {
    "split": (options.Split, None),
    "classes": (options.Classes, None),
    "out": _setting(Path, "Default: ./runs/RECIPE-DATASET.", "RUN"),
    "model": _setting(str, "A ResNet for retinanet, any of timm's for quick, and so on.", "NAME"),
    "init": _setting(str, "coco, imagenet, random, a run, or a file of weights.", "START"),
    "freeze": _setting(bool, "Train only the last layer, with batch norm fixed."),
    "size": _setting(int, "The side of a crop or clip, or of a detector's picture.", "PIXELS"),
    "frames": _setting(int, "In a clip's window.", "N"),
    "fps": _setting(float, "The rate at which they are taken.", "RATE"),
    "epochs": _setting(int, "At most so many.", "N"),
    "batch": _setting(int, "Examples in a step, for each process.", "N"),
    "optimizer": _setting(Optimizer, "sgd has a momentum of 0.9."),
    "lr": _setting(float, "The highest learning rate.", "RATE"),
    "dampening": _setting(float, "Of sgd's momentum.", "SHARE"),
    "weight_decay": _setting(float, "As in PyTorch's optimizer of that name.", "RATE"),
    "schedule": _setting(Schedule, "How the learning rate falls."),
    "keep": _setting(Keep, "The weights of the best epoch on val, or of the last."),
    "patience": _setting(int, "Stop after so many epochs with no gain on val; 0 never.", "N"),
    "flip": _setting(
        bool,
        "Flip half of the examples horizontally, swapping left and right classes. Default: as in "
        "the recipe, but off if a flip might change a class.",
    ),
    "augment": _setting(bool, "Vary their size, place, angle and colour."),
    "fit_anchors": _setting(bool, "For yolov3: anchors from train's boxes, not COCO's."),
    "bees": _setting(int, "For fusion-rnn: the colony that picks features; 0 keeps all.", "N"),
    "precision": _setting(Precision, "Default: mixed where that is quicker."),
    "seed": _setting(int, "For weights, order and variation, not for the split.", "N"),
    **options.HANDS,
    "device": (options.Device, None),
    "resume": _flag("--resume", "Continue the run in --out, or its interrupted --overwrite."),
    "allow_seen": _flag("--allow-seen", "Start from a run that was trained on this test part."),
    "overwrite": (options.Overwrite, False),
    "dry_run": (options.DryRun, False),
}


def flags_of(settings: Settings) -> str:
    flags = []
    for name, value in asdict(settings).items():
        name = name.replace("_", "-")
        if isinstance(value, bool) and (value or name not in _LISTED_IF_ON):
            flags.append(f"--{name}" if value else f"--no-{name}")
        elif value and name not in _UNLISTED:
            flags.append(f"--{name}={value}")
    return " ".join(flags)


RECIPES_HELP = "Recipes, with the settings that options override:" + "".join(
    f"\n\n\b\n{name}: {recipe.about}\n  "
    + "\n  ".join(wrap(flags_of(recipe.settings), 90, break_on_hyphens=False))
    for name, recipe in RECIPES.items()
)


@options.with_reading(also=_OPTIONS)
def train(
    recipe: Annotated[str, Argument(help=f"{listing(RECIPES, len(RECIPES))}.")],
    dataset: options.Dataset = None,
    *,
    fold: options.Folds = None,
    as_json: options.Json = False,
    **shared: Any,
) -> None:
    """Train a reference model, and score its best weights on test."""
    logging.getLogger("hgdata").disabled = not is_first_process()
    with reported(as_json):
        result = hgdata.train(recipe, dataset, fold=options.fold_or_all(fold), **shared)
    if is_first_process():
        (say_json if as_json else _say)(result)


def export(
    run: Annotated[str, Argument(help="A run's folder.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="Default: RUN/model.onnx.")] = None,
    shape: Annotated[
        str | None, Option(metavar="WxH", help="A detector's input. Default: as in training.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Write a run as an ONNX model, and check that it gives the same answers."""
    with reported(as_json):
        result = hgdata.export(run, out=out, shape=shape, overwrite=overwrite)
    if as_json:
        say_json(result)
        return
    say(f"Wrote {result.out}")
    say(f"  It takes {result.input}, and gives {listing(result.outputs)}.")
    say(f"  ONNX Runtime and PyTorch differ by at most {result.difference:.1e}.")


def _say(result: Trained) -> None:
    verb = "Would train" if result.dry_run else "Trained"
    say(f"{verb} {result.recipe} on {result.dataset} into {result.out}")
    say(f"  {counted(len(result.classes), 'class')} ({listing(result.classes, 6)})")
    say(f"  {format_split(result.split, None)}")
    if result.dry_run:
        say(f"  {flags_of(result.settings)}")
    for run in result.runs:
        line = (
            per_subset(run.samples)
            if run.fold is None
            else f"fold {run.fold}: {per_subset(run.samples)}"
        )
        if run.epochs:
            name, figure = next(iter(run.val.items()))
            line += f"; {counted(run.epochs, 'epoch')} in {run.seconds:,.0f} s on {result.device}"
            kept = f"the best {run.best_epoch}" if result.settings.keep == "best" else "the last"
            line += f", {kept} with val {name} {figure:.4f}"
        say(f"  {line}")
    if result.scores:
        say_scores(result.scores, in_full=False)
        if result.scores.hands_by == result.hands_by == "truth":
            say(f"End to end, with a detector: hgdata eval DATASET --run {result.out}")
        if result.scores.subset == "val" and result.settings.keep == "best":
            say("Val chose the weights, so these are too high. For a test part: --split 8-1-1")
    else:
        for leak in result.leaks:
            say_leak(leak)
