"""Everything that is decided about a job before any picture is read."""

import hashlib
import os
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from hgdata.derive.jobs.task import Item, Stage
from hgdata.detectors.interface import Model
from hgdata.formats.layout import UNASSIGNED, fold_name
from hgdata.formats.naming import export_names, safe_name
from hgdata.formats.tree import stem_of
from hgdata.manifest.ancestry import grouping
from hgdata.manifest.model import Fold, Manifest, Sample
from hgdata.report import Report
from hgdata.version import VERSION


@dataclass
class Plan:
    """`about` describes the new dataset. With `folders`, its samples lie in SUBSET/CLASS/."""

    source: Manifest
    about: Manifest
    stage: Stage
    names: list[str]
    fold: Fold = field(default_factory=dict)
    folders: dict[str, str] | None = None
    model: Model | None = None
    weights: list[Path] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._group_of = grouping(self.source.samples)

    @cached_property
    def key(self) -> str:
        """Two runs with one key make the same of the same item."""
        return hashlib.sha256(msgspec.msgpack.encode((VERSION, self.stage))).hexdigest()[:16]

    def subset_of(self, sample: Sample) -> str:
        return self.fold.get(sample.id, UNASSIGNED) if self.fold else "train"

    def item(self, index: int) -> Item:
        sample = self.source.samples[index]
        if (group := self._group_of(sample)) != sample.group:
            sample = replace(sample, group=group)
        path = self.source.media_path(sample) or ""
        return Item(sample, path, self.subset_of(sample), self.names[index])


def stems_of(samples: list[Sample], report: Report) -> list[str]:
    """A name for each that no other has, in any class: a detection may change its class."""
    return list(map(stem_of, export_names(list(map(Sample.file_path, samples)), report)))


def mirrored_stems(manifest: Manifest, top: str, report: Report) -> list[str]:
    """Paths without suffix that keep the folders of the source."""
    places: dict[str, list[int]] = defaultdict(list)
    for index, sample in enumerate(manifest.samples):
        source = [sample.source] if len(manifest.sources) > 1 else []
        places["/".join([*source, os.path.dirname(sample.path)])].append(index)
    folders: dict[str, tuple[str, list[int]]] = {}
    for place, members in places.items():
        safe = "/".join([top, *map(safe_name, filter(None, place.split("/")))])
        folders.setdefault(fold_name(safe), (safe, []))[1].extend(members)
    names = [""] * len(manifest.samples)
    for folder, members in folders.values():
        stems = stems_of([manifest.samples[index] for index in members], report)
        for index, stem in zip(members, stems, strict=True):
            names[index] = f"{folder}/{stem}"
    return names


def spread_stems(samples: list[Sample], most: int) -> dict[str, str]:
    """By id, a file name for at most so many samples, from all over the dataset."""
    count = min(most, len(samples))
    chosen = [samples[n * len(samples) // count] for n in range(count)]
    return dict(zip((each.id for each in chosen), stems_of(chosen, Report()), strict=True))
