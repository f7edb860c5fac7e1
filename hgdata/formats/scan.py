"""What a reader is given, and what it gives back."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from hgdata.formats.registry import ExifFrame, SizeMismatch
from hgdata.formats.tree import Listing, Tree, split_path
from hgdata.manifest.model import Sample
from hgdata.report import Finding, Report

IMAGE_ABSENT = Finding("warning", "image-absent", "listed or labelled images not found, left out")
NO_IMAGES = Finding("warning", "no-images", "images not found, so their recorded sizes are trusted")


class ReadOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    """The user's answers to what a dataset cannot say for itself."""

    voc_offset: bool | None = None  # None: chosen from the signature of the files' writer
    exif_frame: ExifFrame | None = None
    size_mismatch: SizeMismatch | None = None
    pattern: str | None = None
    clips_boxes: bool = True


@dataclass
class Scan:
    """A dataset on disk. `media` is `tree` unless the user keeps the images elsewhere."""

    name: str
    tree: Tree
    media: Tree
    options: ReadOptions
    report: Report
    scope: str = ""  # the one file or folder of annotations that the user named
    frame_folders: bool = False  # each folder of images is one clip
    used_paths: set[str] = field(default_factory=set)  # the tables and lists that were read
    # For the suffix of a format with a label file per image: the files that were no such file.
    unpaired_paths: dict[str, list[str]] = field(default_factory=dict)

    def annotations(self, *suffixes: str) -> Listing:
        """The files with these suffixes, within the scope."""
        listing = self.tree.listing(*suffixes)
        folder, name = split_path(self.scope)
        if name:
            return {folder: [name]} if name in listing.get(folder, ()) else {}
        return {each: names for each, names in listing.items() if each.startswith(folder)}

    def annotation_paths(self, *suffixes: str) -> list[str]:
        return [f + name for f, names in self.annotations(*suffixes).items() for name in names]

    @property
    def is_one_file(self) -> bool:
        return bool(split_path(self.scope)[1])


@dataclass
class Contents:
    """`listed` maps a subset to sample ids, which may repeat or name samples that were left out."""

    samples: list[Sample]
    classes: list[str]
    listed: dict[str, list[str]]
    has_images: bool = True
    keypoint_names: list[str] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)
    voc_offset: bool | None = None  # the rule that the VOC reader applied
