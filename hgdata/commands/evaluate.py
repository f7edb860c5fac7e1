"""`hgdata eval`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import hgdata
from hgdata.choices import USUAL_IOU, Goal, Subset
from hgdata.commands import options
from hgdata.commands.printing import reported, say_json
from hgdata.commands.scores import say_scores

_PREDICTIONS = "COCO results, a folder of YOLO text, a Parquet table, or a stored table's name."
_SUBSET = "Default: the one that the predictions cover, else test, else val, else all."
_OUT = "For the scores and their picture. Default: under ./scores."

_OPTIONS: options.Shared = {
    "split": (options.Split, None),
    "subset": (Annotated[Subset | None, Option(help=_SUBSET)], None),
    "classes": (options.Classes, None),
    "task": (Annotated[Goal | None, Option(help="Default: as the predictions suit.")], None),
    "iou": (
        Annotated[float, Option(metavar="SHARE", help="For all but COCO's figures.")],
        USUAL_IOU,
    ),
    "alarm": (options.Alarm, None),
    "robustness": (
        Annotated[bool, Option("--robustness", help="Also score the four copies of `degrade`.")],
        False,
    ),
    **options.HANDS,
    "device": (options.Device, None),
    "allow_seen": (
        Annotated[bool, Option("--allow-seen", help="Score samples that the run was trained on.")],
        False,
    ),
    "out": (Annotated[Path | None, Option(metavar="PATH", help=_OUT)], None),
    "save": (Annotated[bool, Option(help="Write that folder.")], True),
    "overwrite": (options.Overwrite, False),
    "seed": (options.Seed, 0),
}


@options.with_reading(also=_OPTIONS)
def evaluate(
    dataset: options.Dataset = None,
    *,
    run: Annotated[
        str | None, Option("--run", metavar="RUN", help="A run's folder, or a detector's name.")
    ] = None,
    predictions: Annotated[str | None, Option(metavar="FILE_OR_NAME", help=_PREDICTIONS)] = None,
    fold: options.Folds = None,
    as_json: options.Json = False,
    **shared: Any,
) -> None:
    """Score a run or predictions: average precision for boxes, accuracy for classes."""
    with reported(as_json):
        folds = options.fold_or_all(fold)
        scores = hgdata.evaluate(dataset, run=run, predictions=predictions, fold=folds, **shared)
    (say_json if as_json else say_scores)(scores)
