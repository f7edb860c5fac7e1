"""Write one row per box, and one for each image that has none."""

import csv
from collections.abc import Iterator

from hgdata.formats.class_lists import CLASSES_FILE
from hgdata.formats.csv.cells import escaped
from hgdata.formats.export import Export, WriteOptions
from hgdata.formats.losses import Holds
from hgdata.formats.values import pixel_text
from hgdata.manifest.model import Sample

_COLUMNS = (
    *("filename", "width", "height", "class", "xmin", "ymin", "xmax", "ymax"),
    *("ignore", "score", "subset", "image_label", "subject", "group"),
)


def holds(_: WriteOptions) -> Holds:
    return Holds.BOXES | Holds.IGNORE | Holds.SCORES | Holds.IMAGE_LABELS | Holds.SUBJECTS


def write(export: Export) -> None:
    with open(export.folder / "annotations.csv", "x", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(_COLUMNS)
        for subset, samples in export.subsets.items():
            names = export.name_images(samples)
            export.add_images(f"images/{subset}", samples, names)
            for sample, name in zip(samples, names, strict=True):
                table.writerows(_rows(sample, f"images/{subset}/{name}", subset))
    export.write_list(CLASSES_FILE, export.manifest.classes)


def _rows(sample: Sample, path: str, subset: str) -> Iterator[tuple[object, ...]]:
    image = path, sample.width, sample.height
    about = (
        subset,
        *(text and escaped(text) for text in (sample.label, sample.subject, sample.group)),
    )
    boxed = [(each, each.box) for each in sample.objects if each.box]
    for item, box in boxed:
        yield (
            *image,
            escaped(item.label),
            *map(pixel_text, box),
            int(item.ignore),
            item.score,
            *about,
        )
    if not boxed:
        yield *image, *[None] * 7, *about
