"""What `train` returns."""

from pathlib import Path

import msgspec

from hgdata.audit.leaks import Leak, LeakCoverage
from hgdata.report import Note
from hgdata.runs.recipes import Settings
from hgdata.scoring.result import Scores


class Fitted(msgspec.Struct):
    """One run. `loading` is the share of its steps' time that went on getting batches."""

    out: Path
    fold: int | None
    samples: dict[str, int]
    epochs: int = 0
    best_epoch: int = 0
    val: dict[str, float] = {}
    seconds: float = 0
    loading: float = 0


class Trained(msgspec.Struct):
    """`scores` are those of the best weights on test, or on val where there is no test part.

    `leaks` is what the training samples share with the scored ones.
    """

    out: Path
    recipe: str
    dataset: str
    split: str
    classes: list[str]
    settings: Settings
    hands_by: str | None
    runs: list[Fitted]
    dry_run: bool
    leaks: list[Leak] = []
    coverage: LeakCoverage | None = None
    device: str | None = None
    scores: Scores | None = None
    notes: list[Note] = []


class Exported(msgspec.Struct):
    """`difference` is the largest between ONNX Runtime's outputs and PyTorch's, on random input."""

    out: Path
    input: str
    outputs: list[str]
    classes: list[str]
    difference: float
