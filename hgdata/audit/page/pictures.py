"""Choose and shrink the page's pictures."""

import base64
import io
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from PIL import Image

from hgdata.arrays import Ints
from hgdata.chance import Chance
from hgdata.errors import BadFileError
from hgdata.manifest.columns import NONE, Columns
from hgdata.manifest.model import Sample
from hgdata.media.clips import pictures_of
from hgdata.media.headers import read_header
from hgdata.media.thumbnails import shrunk
from hgdata.parallel import Job, run_all
from hgdata.report import Report

_LONG_SIDE = 360
_QUALITY = 72
_MAX_BOXES = 50


class Picture(NamedTuple):
    row: int
    id: str
    jpeg: str  # in base 64
    width: int
    height: int
    label: str | None
    boxes: list[tuple[int, float, float, float, float]]  # class, then left, top, width, height in %


def choose_rows(columns: Columns, count: int, seed: int, unreadable: set[str]) -> Ints:
    """At random, but from each class in turn, and only one that has no class."""
    chance, classes = Chance(seed), columns.labels.copy()
    objects = chance.order(len(columns.owners))
    owners, firsts = np.unique(columns.owners[objects], return_index=True)
    drawn = columns.object_labels[objects[firsts]]
    classes[owners] = np.where(classes[owners] == NONE, drawn, classes[owners])
    has_media = np.array([bool(source.root) for source in columns.about.sources.values()])
    rows = chance.order(len(columns))
    rows = rows[has_media[columns.sources[rows]]]
    places = np.argsort(classes[rows], kind="stable")
    in_order = classes[rows[places]]
    turns = np.arange(len(rows)) - np.searchsorted(in_order, in_order)
    turns[in_order == NONE] *= len(rows)
    in_turn = rows[places[np.lexsort((places, turns))]].tolist()
    readable = (row for row in in_turn if columns.id(row) not in unreadable)
    chosen = np.array(list(islice(readable, count)), np.int64)
    return chosen[np.argsort(classes[chosen] % (len(columns.classes) + 1), kind="stable")]


def make_pictures(columns: Columns, rows: Ints) -> list[Picture]:
    """Those that cannot be read are left out: the checks tell of them."""
    rows = rows[(columns.sizes[rows] > 0).all(1)]
    samples = [columns.records[row] for row in rows]
    objects = {row: np.flatnonzero(columns.owners == row) for row in rows.tolist()}
    labels = [columns.labels[row] for row in rows]
    if columns.is_clip.any():  # a long video shows its first gesture
        spans = columns.spans
        for place, row in enumerate(rows):
            if len(timed := objects[row][np.isfinite(spans[objects[row]]).all(1)]):
                start, end = map(int, spans[timed[0]])
                samples[place] = replace(samples[place], start=start, end=end)
                labels[place] = columns.object_labels[timed[0]]
    items = [(columns.about.media_path(sample) or "", sample) for sample in samples]
    job = Job("Shrinking pictures", _jpeg, tuple[str, Sample], bytes, 4)
    jpegs, pictures = run_all(job, items, Report(skip_bad=True)), []
    for row, sample, label, jpeg in zip(rows.tolist(), samples, labels, jpegs, strict=True):
        if jpeg:
            boxed = objects[row][columns.has_valid_box[objects[row]]][:_MAX_BOXES]
            shares = columns.boxes[boxed] / np.tile(columns.sizes[row], 2) * 100
            shares[:, 2:] -= shares[:, :2]
            boxes = zip(
                columns.object_labels[boxed].tolist(), *shares.round(2).T.tolist(), strict=True
            )
            name = None if label == NONE else columns.classes[label]
            text = base64.b64encode(jpeg).decode()
            pictures.append(
                Picture(row, sample.id, text, sample.width, sample.height, name, list(boxes))
            )
    return pictures


def _jpeg(item: tuple[str, Sample], _: Report) -> bytes:
    path, sample = item
    if sample.kind == "image":
        header = read_header(path, path)
        scale = min(_LONG_SIDE / max(header[:2]), 1)
        size = max(round(header[0] * scale), 1), max(round(header[1] * scale), 1)
        image = shrunk(path, path, header, "RGB", size)
    else:
        middle = ((sample.start or 0) + (sample.end or 0)) // 2
        try:
            [pixels] = pictures_of(path, replace(sample, start=middle, end=middle + 1))
        except OSError as error:
            raise BadFileError(path, str(error.strerror), "Restore it.") from None
        (image := Image.fromarray(pixels)).thumbnail((_LONG_SIDE, _LONG_SIDE))
    image.info.clear()  # a camera's comments are not for sending on
    image.save(buffer := io.BytesIO(), "JPEG", quality=_QUALITY)
    return buffer.getvalue()
