"""A run's folder, and `run.json`, which says all but the weights. Reading it needs no torch."""

import os
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import msgspec

from hgdata.choices import USUAL_PAD
from hgdata.errors import BadFileError, DataError, UsageError, listing
from hgdata.files import in_natural_order, read_versioned
from hgdata.output import replacing
from hgdata.runs.recipes import RECIPES, Recipe, Settings
from hgdata.runs.replacement import recover_replacement

SCHEMA_VERSION = 1
FORMAT = "run"
RUN_FILE, USED_FILE = "run.json", "used.parquet"
BEST, LAST, ONNX = "best.safetensors", "last.safetensors", "model.onnx"
FOLD, SCORES = "fold-", "scores"
MAY_CHANGE = ("epochs", "patience", "precision")
"""The settings that --resume may change."""


class Hands(msgspec.Struct, frozen=True):
    """How a classifier's hands were found and cut. With no `detector`, it saw whole pictures."""

    detector: str | None = None
    min_score: float | None = None
    pad: float = USUAL_PAD
    two_handed_classes: tuple[str, ...] = ()  # those that are cut around both hands


class Run(msgspec.Struct, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    recipe: str
    settings: Settings
    classes: list[str]
    known_flips: dict[str, str] = {}  # class to its class after a horizontal flip, where known
    hands: Hands = Hands()
    input_shape: list[int] = []  # of the first example
    dataset: str
    fingerprint: str
    class_maps: list[dict[str, str | None]] = []
    split: str
    fold: int | None = None
    samples: dict[str, int] = {}
    epochs_done: int = 0
    best_epoch: int = 0
    is_finished: bool = False

    @property
    def kind(self) -> Recipe:
        return RECIPES[self.recipe]


def is_run(path: str | os.PathLike[str]) -> bool:
    folder = Path(os.path.expanduser(path))
    return (folder / RUN_FILE).is_file() or bool(_folds_in(folder))


def run_folders(path: str | os.PathLike[str]) -> list[Path]:
    """The run itself, or each fold that `--fold all` made there."""
    if not is_run(folder := Path(os.path.expanduser(path))):
        near = [str(each) for each in sorted(Path("runs").glob("*")) if is_run(each)]
        known = f" Here are: {listing(near)}." if near else " `hgdata train` makes one."
        raise UsageError(f"{path} is no run: it has no {RUN_FILE}.{known}")
    # A fold is replaced either alone, or with the other folds through their parent directory.
    for directory in (folder.resolve().parent, folder, *_folds_in(folder)):
        recover_replacement(directory)
    return [folder] if (folder / RUN_FILE).is_file() else _folds_in(folder)


def trained_folder(path: str | os.PathLike[str]) -> Path:
    """That of one run, which has weights."""
    folder, *others = run_folders(path)
    if others:
        raise UsageError(f"{path} holds a run for each fold. Name one, such as {folder}.")
    if not (folder / BEST).is_file():
        raise DataError(f"{folder} has no {BEST} yet. Go on training it with --resume.")
    return folder


def name_of(folder: Path) -> str:
    folder = folder.resolve()
    return f"{folder.parent.name}-{folder.name}" if folder.name.startswith(FOLD) else folder.name


def read_run(folder: Path) -> Run:
    try:
        run = read_versioned(path := folder / RUN_FILE, Run, SCHEMA_VERSION)
    except ValueError as error:
        cause = f"is not a run file ({error})"
        raise BadFileError(str(path), cause, "Restore it, or train again.") from None
    if run.recipe not in RECIPES:
        raise DataError(f"{path} has the unknown recipe {run.recipe!r}. Upgrade hgdata to open it.")
    return run


def check_alike(folds: list[Run]) -> None:
    """Reject folds that were trained with different settings or data."""
    first = folds[0]
    kept = {name: getattr(first.settings, name) for name in MAY_CHANGE}
    for run in folds[1:]:
        began = run.recipe, replace(run.settings, **kept), run.fingerprint, run.split, run.hands
        if began != (first.recipe, first.settings, first.fingerprint, first.split, first.hands):
            raise UsageError(
                f"Folds {first.fold} and {run.fold} are of different trainings. Train them all "
                "again with --overwrite."
            )


def write_run(run: Run, folder: Path) -> None:
    with replacing(folder / RUN_FILE) as path:
        path.write_bytes(msgspec.json.format(msgspec.json.encode(run)) + b"\n")


def require_torch() -> None:
    if not all(map(find_spec, ("torch", "torchvision", "timm", "safetensors"))):
        raise UsageError("This needs PyTorch and the rest of an extra: pip install 'hgdata[train]'")


def _folds_in(folder: Path) -> list[Path]:
    names = [path.parent.name for path in folder.glob(f"{FOLD}*/{RUN_FILE}")]
    return [folder / name for name in in_natural_order(names)]
