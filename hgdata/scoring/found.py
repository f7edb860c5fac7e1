"""Predictions and true boxes as columns."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hgdata.arrays import Flags, Floats, Ints
from hgdata.manifest.model import Object, Sample

NO_BOX = (np.nan,) * 4


class Found(NamedTuple):
    """A row without a box is a class for its whole sample."""

    samples: Ints  # places among the scored samples
    labels: Ints  # places in `names`
    corners: Floats
    scores: Floats
    names: list[str]

    @classmethod
    def of(cls, objects: Iterable[Iterable[Object]], names: Sequence[str] = ()) -> Found:
        """Takes each sample's predictions. Those in single frames of a clip are not scored."""
        rows = [(row, each) for row, own in enumerate(objects) for each in own if each.end is None]
        places = {name: place for place, name in enumerate(names)}
        return cls(
            np.array([row for row, _ in rows], np.int64),
            np.array([places.setdefault(o.label, len(places)) for _, o in rows], np.int64),
            np.array([each.box or NO_BOX for _, each in rows], float).reshape(-1, 4),
            np.array([1 if each.score is None else each.score for _, each in rows], float),
            list(places),
        )

    @property
    def has_box(self) -> Flags:
        return np.asarray(~np.isnan(self.corners[:, 0]))

    def rows(self, which: Flags) -> Found:
        if which.all():
            return self
        columns = self.samples[which], self.labels[which], self.corners[which], self.scores[which]
        return Found(*columns, self.names)

    def among(self, kept: Sequence[bool]) -> Found:
        """For only those of the samples."""
        is_kept = np.array(kept, bool)
        found = self.rows(is_kept[self.samples])
        return found._replace(samples=(np.cumsum(is_kept) - 1)[found.samples])

    def named(self, names: Sequence[str], targets: Mapping[str, str | None]) -> Found:
        """With `names` first among its own, after renaming. A target of None drops the rows."""
        places = {name: place for place, name in enumerate(names)}
        new = [targets.get(name, name) for name in self.names]
        moves = [places.setdefault(name, len(places)) if name else -1 for name in new]
        labels = np.array(moves, np.int64)[self.labels]
        moved = self._replace(labels=labels, names=list(places))
        return moved if all(new) else moved.rows(labels >= 0)


def joined(parts: Sequence[Found], sizes: Sequence[int]) -> Found:
    """For the samples of all the parts, one part after another."""
    names = list(dict.fromkeys(name for part in parts for name in part.names))
    parts, starts = [part.named(names, {}) for part in parts], np.cumsum([0, *sizes[:-1]])
    return Found(
        np.concatenate([part.samples + start for part, start in zip(parts, starts, strict=True)]),
        np.concatenate([part.labels for part in parts]),
        np.concatenate([part.corners for part in parts]),
        np.concatenate([part.scores for part in parts]),
        names,
    )


class Truth(NamedTuple):
    samples: Ints
    labels: Ints
    corners: Floats
    ignore: Flags
    areas: Floats  # as a COCO file states them, else NaN

    @classmethod
    def of(cls, samples: Sequence[Sample], names: Sequence[str]) -> Truth:
        rows = [(row, o) for row, sample in enumerate(samples) for o in sample.objects if o.box]
        places = {name: place for place, name in enumerate(names)}
        areas = (each.extra and each.extra.get("area") for _, each in rows)
        return cls(
            np.array([row for row, _ in rows], np.int64),
            np.array([places[each.label] for _, each in rows], np.int64),
            np.array([each.box for _, each in rows], float).reshape(-1, 4),
            np.array([each.ignore for _, each in rows], bool),
            np.array([area if isinstance(area, int | float) else np.nan for area in areas], float),
        )
