"""What must hold in a manifest read from disk, whose tables anyone can edit."""

import re
from typing import get_args

from hgdata.manifest.model import SUBSETS, Kind, Manifest, Sample

_LEAVES_ROOT = re.compile(r"[\0/\\]\.\.[\0/\\]|\0[/\\]|\0[A-Za-z]:[/\\]")


def check_manifest(manifest: Manifest) -> None:
    """Raises ValueError with the first fault."""
    samples = manifest.samples
    labels = {each.label for sample in samples for each in sample.objects}
    labels.update(sample.label for sample in samples if sample.label is not None)
    subsets = {s for folds in manifest.splits.values() for fold in folds for s in fold.values()}
    for noun, unknown in (
        ("class", labels.difference(manifest.classes)),
        ("source", {sample.source for sample in samples}.difference(manifest.sources)),
        ("kind", {sample.kind for sample in samples}.difference(get_args(Kind))),
        ("subset", subsets.difference(SUBSETS)),
    ):
        if unknown:
            raise ValueError(f"it uses the unknown {noun} {unknown.pop()!r}")
    if len(set(manifest.classes)) < len(manifest.classes):
        raise ValueError("it lists a class twice")
    check_paths(samples)
    for sample in samples:
        width, height = sample.width or 0, sample.height or 0
        if min(width, height) <= 0:
            raise ValueError(f"{sample.id} has no size")
        if sample.kind != "image":
            _check_frame_ranges(sample)
        for x1, y1, x2, y2 in (each.box for each in sample.objects if each.box):
            if not (0 <= x1 < x2 <= width and 0 <= y1 < y2 <= height):
                raise ValueError(f"{sample.id} has a box that is reversed, empty or out of bounds")


def check_paths(samples: list[Sample]) -> None:
    if _LEAVES_ROOT.search("\0".join(["", *(sample.path for sample in samples), ""])):
        raise ValueError("a sample's path leaves its media root")


def _check_frame_ranges(clip: Sample) -> None:
    if clip.start is None or clip.end is None or not 0 <= clip.start < clip.end:
        raise ValueError(f"{clip.id} has no range of frames")
    for each in clip.objects:
        timed = each.start is not None or each.end is not None
        if timed and not clip.start <= (each.start or 0) < (each.end or 0) <= clip.end:
            raise ValueError(f"{clip.id} has a gesture that is reversed, empty or out of bounds")
