"""The one way from predictions to scores, for `eval` and for training's own checks."""

from collections.abc import Sequence
from typing import NamedTuple

from hgdata.choices import USUAL_IOU, Goal
from hgdata.detectors.interface import USUAL_SCORE
from hgdata.manifest.model import Sample
from hgdata.scoring.boxes import score_boxes
from hgdata.scoring.classes import score_classes
from hgdata.scoring.found import Found, joined
from hgdata.scoring.result import Scores

Trial = tuple[Sequence[Sample], Found]


class Judge(NamedTuple):
    task: Goal
    classes: Sequence[str]
    iou: float = USUAL_IOU
    min_score: float = USUAL_SCORE

    def score(self, samples: Sequence[Sample], found: Found) -> Scores:
        found = found.named(self.classes, {})
        if self.task == "detect":
            return score_boxes(samples, found, self.iou, self.min_score)
        return score_classes(samples, found)

    def score_folds(self, folds: Sequence[Trial]) -> Scores:
        if len(folds) == 1:
            return self.score(*folds[0])
        pooled = self.score(
            [sample for samples, _ in folds for sample in samples],
            joined([found for _, found in folds], [len(samples) for samples, _ in folds]),
        )
        pooled.average([self.score(*fold).figures for fold in folds])
        return pooled
