"""Pascal VOC's matching, its two kinds of average precision, and counts at one score."""

from typing import NamedTuple

import numpy as np

from hgdata.arrays import Flags, Floats, Ints
from hgdata.scoring.found import Found, Truth
from hgdata.scoring.matching import find_best_matches

# The fourth, seventh and eighth lie a hair over their tenth, as in the tools that papers use.
_ELEVEN_RECALLS = np.linspace(0, 1, 11)


class Curve(NamedTuple):
    """One class's predictions, surest first, less those that hit a box which is ignored."""

    scores: Floats
    hits: Flags
    boxes: int

    @property
    def recall(self) -> Floats:
        return np.cumsum(self.hits) / self.boxes

    @property
    def precision(self) -> Floats:
        return np.cumsum(self.hits) / np.arange(1, len(self.hits) + 1)

    def average_precisions(self) -> tuple[float, float]:
        """Over all points, and over eleven."""
        best_from_here = np.maximum.accumulate(np.append(self.precision, 0)[::-1])[::-1]
        eleven = best_from_here[np.searchsorted(self.recall, _ELEVEN_RECALLS)]
        return float(best_from_here[:-1][self.hits].sum() / self.boxes), float(eleven.mean())

    def counts(self, min_score: float) -> tuple[int, int, int]:
        """True positives, false positives and missed boxes."""
        sure = self.hits[self.scores >= min_score]
        return (hits := int(sure.sum())), len(sure) - hits, self.boxes - hits


def curves(truth: Truth, found: Found, ranks: Ints, iou: float) -> list[Curve]:
    """For each of `found.names`. A prediction gets its closest box, unless a surer one has it."""
    order = np.lexsort((ranks[found.samples], -found.scores, found.labels))
    closest = find_best_matches(truth, found, iou)[order]
    counted = ~np.append(truth.ignore, False)[closest]
    order, closest = order[counted], closest[counted]
    hits = np.zeros(len(order), bool)
    matched = np.flatnonzero(closest >= 0)
    hits[matched[np.unique(closest[matched], return_index=True)[1]]] = True
    ends = np.cumsum(np.bincount(found.labels[order], minlength=len(found.names)))[:-1]
    boxes = np.bincount(truth.labels[~truth.ignore], minlength=len(found.names)).tolist()
    return list(
        map(Curve, np.split(found.scores[order], ends), np.split(hits, ends), boxes, strict=True)
    )
