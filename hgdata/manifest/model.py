"""The records that every reader makes and every writer takes.

They are msgspec structs: as quick to make as tuples, cheap to send to a worker process, and
available without importing NumPy or pandas. Operations copy a record rather than change it.
"""

import os
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

import msgspec

Box = tuple[float, float, float, float]
"""x1, y1, x2, y2 in pixels from the top-left corner of the image as displayed."""

Fold = dict[str, str]
"""Sample id to subset."""

Kind = Literal["image", "video", "frames"]
Unit = Literal["image", "clip"]
"""What messages call a dataset's samples."""

SUBSETS = ("train", "val", "test")
OFFICIAL = "official"


class Object(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """One labelled thing in a sample."""

    label: str
    box: Box | None = None
    coco_id: int | None = None  # stored in `extra`; a dict for just this would double the memory
    extra: dict[str, Any] | None = None
    ignore: bool = False
    outlines: list[bytes] | None = None  # see pack_floats
    keypoints: bytes | None = None  # packed too: x, y, visibility for each, as in COCO
    score: float | None = None
    start: int | None = None
    end: int | None = None
    id: str = ""  # given when the manifest is first stored


class Sample(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """One image, video or frame folder, at `path` under its source's root."""

    id: str
    source: str
    path: str
    width: int
    height: int
    objects: list[Object]
    coco_id: int | None = None
    extra: dict[str, Any] | None = None
    label: str | None = None
    subject: str | None = None
    group: str | None = None
    kind: Kind = "image"
    start: int | None = None
    end: int | None = None
    fps: float | None = None
    parent_id: str | None = None

    def file_path(self) -> str:
        """With a suffix, which a folder of frames lacks."""
        return f"{self.path}.frames" if self.kind == "frames" else self.path

    def classes(self) -> set[str]:
        """Its label, else those of its objects."""
        return {self.label} if self.label else {each.label for each in self.objects}

    def only_class(self) -> str | None:
        labels = self.classes()
        return labels.pop() if len(labels) == 1 else None


class Seen(msgspec.Struct, array_like=True, gc=False):
    """What a model found in a sample. `stamp` changes with its media, and with the frames read."""

    stamp: str
    objects: list[Object]


class Source(msgspec.Struct):
    """Where media lies, and under which terms. `root` is None if there is no media."""

    root: str | None
    licence: str | None = None
    citation: str | None = None


class Manifest(msgspec.Struct):
    """A whole dataset. Source roots are absolute here, and relative on disk."""

    name: str
    classes: list[str]
    samples: list[Sample]
    sources: dict[str, Source]
    splits: dict[str, list[Fold]] = {}
    keypoint_names: list[str] = []
    history: list[dict[str, Any]] = []
    extra: dict[str, Any] = {}

    def count_objects(self) -> int:
        return sum([len(sample.objects) for sample in self.samples])

    def has_boxes(self) -> bool:
        return any(each.box for sample in self.samples for each in sample.objects)

    def count_clips(self) -> int:
        return len([1 for sample in self.samples if sample.kind != "image"])

    def media_path(self, sample: Sample) -> str | None:
        root = self.sources[sample.source].root
        return None if root is None else f"{root}{os.sep}{sample.path}"

    def real_media_paths(self) -> Iterator[str]:
        """Every root, then every media file, with links followed."""
        yield from (source.root for source in self.sources.values() if source.root)
        folders: dict[str, str] = {}
        for path in filter(None, map(self.media_path, self.samples)):
            folder = os.path.dirname(path)
            if folder not in folders:
                folders[folder] = os.path.realpath(folder)
                yield folders[folder]
            if os.path.islink(path):
                yield os.path.realpath(path)

    def with_samples(self, samples: list[Sample]) -> Manifest:
        """A copy that holds only these samples, in its splits too."""
        ids = {sample.id for sample in samples}
        splits = {
            name: [{id_: subset for id_, subset in fold.items() if id_ in ids} for fold in folds]
            for name, folds in self.splits.items()
        }
        return msgspec.structs.replace(self, samples=samples, splits=splits)

    def after(self, step: str, **settings: Any) -> Manifest:
        """A copy whose history ends with this step."""
        return msgspec.structs.replace(self, history=[*self.history, {"step": step, **settings}])


def rename_labels(samples: Iterable[Sample], names: Mapping[str, str]) -> None:
    """In place, so only for samples that a reader has just made."""
    for sample in samples:
        sample.label = sample.label and names[sample.label]
        for each in sample.objects:
            each.label = names[each.label]


def pack_floats(coordinates: Iterable[float]) -> bytes:
    """Pack as float64, a quarter of the memory of a list of floats."""
    return array("d", coordinates).tobytes()


def unpack_floats(packed: bytes | None) -> list[float]:
    return array("d", packed or b"").tolist()


def envelope(coordinates: Sequence[float]) -> Box:
    """The box around x, y, x, y, ..."""
    xs, ys = coordinates[::2], coordinates[1::2]
    return min(xs), min(ys), max(xs), max(ys)
