"""The formats, and the choices that reading and writing them offer. Light enough for `--help`."""

from importlib import import_module
from typing import Any, Literal, NamedTuple

FormatName = Literal["yolo", "coco", "voc", "darknet", "folders", "csv"]
Task = Literal["detect", "segment", "pose"]
MediaMode = Literal["copy", "link", "none"]
ExifFrame = Literal["displayed", "stored"]
SizeMismatch = Literal["rescale", "keep"]


class Format(NamedTuple):
    """Modules under `hgdata.formats`, imported only when used.

    A reader has `read(scan)`. A writer has `holds(options)` and `write(export)`, and may have
    `choose(samples, options, report)` to leave out or refuse what it cannot write. With
    `NEEDS_VALIDATION` set, it is given `export.validation_ids` if the split has no val subset.
    `IMAGE_TYPES` limits the types of the images that are copied as they are, and
    `get_training_hint(manifest, output_directory)` says how to train on the result.
    """

    reader: str
    writer: str


FORMATS: dict[str, Format] = {
    "yolo": Format("yolo.reader", "yolo.ultralytics_writer"),
    "coco": Format("coco.reader", "coco.writer"),
    "voc": Format("voc.reader", "voc.writer"),
    "darknet": Format("yolo.reader", "yolo.darknet_writer"),
    "folders": Format("folders.reader", "folders.writer"),
    "csv": Format("csv.reader", "csv.writer"),
}


def reader_of(name: str) -> Any:
    return import_module(f"hgdata.formats.{FORMATS[name].reader}")


def writer_of(name: str) -> Any:
    return import_module(f"hgdata.formats.{FORMATS[name].writer}")
