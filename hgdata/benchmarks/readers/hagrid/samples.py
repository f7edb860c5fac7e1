"""Make samples in pixels from a label file's records and its photos' sizes."""

from collections.abc import Iterator
from sys import intern
from typing import Any

import numpy as np

from hgdata.benchmarks.copy import Copy
from hgdata.benchmarks.part import class_key
from hgdata.benchmarks.readers.hagrid.label_files import LabelFile
from hgdata.benchmarks.readers.hagrid.records import RESTORE, Records
from hgdata.errors import BadFileError
from hgdata.formats.fitting import fit_to_image
from hgdata.formats.values import MAX_SIDE
from hgdata.hand_points import KEYPOINT_NAMES
from hgdata.manifest.ground_truth import UNITED_BOX
from hgdata.manifest.model import Object, Sample
from hgdata.media.headers import ImageHeader, displayed_size
from hgdata.report import Finding

ODD_LANDMARKS = Finding("loss", "landmarks-unpaired", "photos whose landmarks fit no box or hand")


def samples_of(
    copy: Copy, classes: list[str], file: LabelFile, headers: list[ImageHeader | None]
) -> Iterator[Sample]:
    """`headers` are those of `file.photos`. A million samples fit in memory by sharing texts."""
    records, report, source = file.records, copy.report, copy.name
    as_stored = copy.options.exif_frame == "stored"
    sizes = [(0, 0)] * len(records.stems)
    for place, header in zip(file.photos, headers, strict=True):
        if header:
            sizes[place] = header[:2] if as_stored else displayed_size(header)
    names = {name: intern(class_key(name)) for name in set(records.labels)}
    unknown = set(names.values()).difference(classes)
    hands, starts = _hands(records, names, sizes), [0, *records.ends]
    for (place, path), header in zip(file.photos.items(), headers, strict=True):
        if not header:
            continue
        stem, user, (width, height) = records.stems[place], records.users[place], sizes[place]
        where, objects = f"{file.path}: {stem}", hands[starts[place] : starts[place + 1]]
        sample = Sample(stem, source, path, width, height, objects, label=file.label)
        sample.subject, sample.extra = user and intern(user), records.leading.get(place)
        if place in records.united:
            left, top, across, down = records.united[place]
            corners = left * width, top * height, (left + across) * width, (top + down) * height
            sample.extra = {UNITED_BOX: corners}
        if place in records.odd_landmarks:
            report.count(ODD_LANDMARKS, path)
        try:
            if place in records.faults:
                raise BadFileError(where, records.faults[place], RESTORE)
            if unknown and (odd := [each.label for each in objects if each.label in unknown]):
                cause = f"{odd[0][:40]!r} is not a class of this release"
                raise BadFileError(where, cause, RESTORE)
            yield fit_to_image(sample, header, where, copy.options, report, "nothing")
        except BadFileError as error:
            report.refuse(*error.problems)


def _hands(records: Records, names: dict[str, str], sizes: list[tuple[int, int]]) -> list[Object]:
    scales = np.array(sizes, float).repeat(np.diff(records.ends, prepend=0), axis=0)
    near, extent = np.frombuffer(records.boxes).reshape(-1, 2, 2).swapaxes(0, 1)
    corners = np.hstack([near * scales, (near + extent) * scales]).T.tolist()
    points = _keypoints(records, scales[np.array(records.has_points, bool)])
    return [
        Object(names[label], box, keypoints=next(points) if has_points else None)
        for label, box, has_points in zip(
            records.labels, zip(*corners, strict=True), records.has_points, strict=True
        )
    ]


def _keypoints(records: Records, scales: Any) -> Iterator[bytes]:
    """A point outside the photo gets COCO's visibility 1: labelled, but not seen."""
    fractions = np.frombuffer(records.points).reshape(-1, len(KEYPOINT_NAMES), 2)
    fractions = fractions.clip(-MAX_SIDE, MAX_SIDE)  # or they could overflow
    inside = (fractions >= 0) & (fractions <= 1)
    triples = np.empty((*fractions.shape[:2], 3))
    triples[..., :2] = fractions * scales[:, None]
    triples[..., 2] = (inside[..., 0] & inside[..., 1]) + 1
    return (hand.tobytes() for hand in triples)
