"""What `crop`, `clips` and `degrade` return."""

from pathlib import Path

import msgspec

from hgdata.errors import Problem
from hgdata.manifest.model import Unit
from hgdata.report import Note


class Derived(msgspec.Struct):
    """In a dry run, `samples` is None, and `subsets` counts the parents."""

    out: Path
    parents: int
    classes: list[str]
    dry_run: bool
    detector: str | None = None
    samples: int | None = None
    unit: Unit = "image"
    subsets: dict[str, int] = {}
    missed: dict[str, int] = {}  # per class, the parents in which no hand was found
    unreadable: list[Problem] = []
    missed_list: Path | None = None
    boxes: int = 0  # of the dataset's own, where a detector ran
    recall: float | None = None
    detected: int = 0  # parents that the detector read; the others' predictions were stored
    predictions: Path | None = None
    resumed: int = 0  # parents that an earlier run had finished
    notes: list[Note] = []
    split: str | None = None  # that shaped the class directories; a degraded copy has none
    fold: int | None = None  # of a split that has several
