"""What scoring returns. Figures are fractions, or None where there was nothing to measure."""

from pathlib import Path
from statistics import fmean, stdev
from typing import ClassVar, Literal

import msgspec

from hgdata.audit.leaks import Leak, LeakCoverage
from hgdata.benchmarks.published import Published
from hgdata.choices import Goal
from hgdata.report import Note

Figures = dict[str, float | None]

BoxSource = Literal[
    "model",  # the scored model predicted them
    "detector",
    "truth",
    "detector-crops",  # the samples were cut from such boxes beforehand
    "truth-crops",
    "none",  # the samples were classified uncropped
    "unknown",  # another tool's class predictions do not record it
]

COCO_FIGURES = (
    *("ap", "ap50", "ap75", "ap_small", "ap_medium", "ap_large"),
    *("ar1", "ar10", "ar100", "ar_small", "ar_medium", "ar_large"),
)


class Alarms(msgspec.Struct):
    """Counts of samples. They were `streamed` as by `predict`, or else their class decides."""

    label: str
    streamed: bool
    true: int
    false: int
    missed: int
    quiet: int


class Scores(msgspec.Struct, kw_only=True):
    """Over several folds, each figure is their mean, and the other fields are of them pooled."""

    FIGURES: ClassVar[tuple[str, ...]] = ("precision", "recall", "f1", "accuracy")

    task: Goal
    dataset: str = ""
    model: str = ""
    box_source: BoxSource = "unknown"
    hands_by: str | None = None
    split: str | None = None
    fold: int | None = None
    subset: str = ""
    leaks: list[Leak] = []  # between the training samples and the scored samples
    coverage: LeakCoverage | None = None  # None if the training samples are unknown
    samples: int
    precision: float
    recall: float
    f1: float
    accuracy: float
    spread: Figures = {}  # the standard deviation over the folds
    folds: list[Figures] = []
    per_class: dict[str, Figures]
    robustness: dict[str, Figures] = {}  # by the kind of degraded copy
    published: list[Published] = []
    out: Path | None = None
    notes: list[Note] = []

    @property
    def figures(self) -> Figures:
        return {name: getattr(self, name) for name in self.FIGURES}

    def average(self, folds: list[Figures]) -> None:
        self.folds = folds
        for name in self.FIGURES:
            values = [value for fold in folds if (value := fold[name]) is not None]
            setattr(self, name, fmean(values) if values else None)
            self.spread[name] = stdev(values) if len(values) > 1 else None


class BoxScores(Scores, kw_only=True):
    """`accuracy` is TP / (TP + FP + FN). `curves` has each class's recalls and precisions."""

    FIGURES = (*COCO_FIGURES, "voc_ap", "voc_ap_11", *Scores.FIGURES)

    ap: float
    ap50: float
    ap75: float
    ap_small: float | None
    ap_medium: float | None
    ap_large: float | None
    ar1: float
    ar10: float
    ar100: float
    ar_small: float | None
    ar_medium: float | None
    ar_large: float | None
    voc_ap: float
    voc_ap_11: float
    tp: int
    fp: int
    fn: int
    iou: float
    min_score: float
    curves: dict[str, list[tuple[float, float]]]


class ClassScores(Scores, kw_only=True):
    """`confusion` counts the predicted classes of each true class, with "" for no answer."""

    FIGURES = ("mean_class_accuracy", *Scores.FIGURES)

    mean_class_accuracy: float
    unanswered: int
    confusion: dict[str, dict[str, int]]
    per_subject: dict[str, Figures]
    per_attribute: dict[str, dict[str, Figures]]
    alarms: Alarms | None = None


def rates(tp: int, fp: int, fn: int) -> Figures:
    """0 where nothing was predicted, or nothing was there."""
    return {
        "precision": tp / max(tp + fp, 1),
        "recall": tp / max(tp + fn, 1),
        "f1": 2 * tp / max(2 * tp + fp + fn, 1),
    }
