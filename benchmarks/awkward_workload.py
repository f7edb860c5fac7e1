"""A seeded, synthetic COCO dataset with all that makes a tool slow.

Photos have 40 kB of EXIF and lie seven folders deep, under names that repeat. There are 3,000
classes, and one box in twenty has an outline of 200 points.
"""

import io
import math
import os
from pathlib import Path
from random import Random
from typing import Any

import msgspec
import numpy as np
from PIL import Image

CLASSES = 3000
WIDTH, HEIGHT = 640, 480
_PER_FOLDER, _PER_SUBJECT = 25, 50
_ALL_DISTINCT = 20_000  # in a larger set, most photos are hard links
_LINKS_PER_FILE = 5000
_RING = [(math.cos(n * math.tau / 200), math.sin(n * math.tau / 200)) for n in range(200)]


def make_awkward(folder: Path, count: int) -> None:
    """`coco/`, and in `results.json` a detector's three boxes for each photo."""
    random, root = Random(count), folder / "coco"
    images, annotations, results = [], list[Any](), []
    for n in range(count):
        person = n // _PER_SUBJECT
        place = f"site{person // 400}/day{person // 20}/person{person}/take{n // _PER_FOLDER}/rgb"
        path = root / f"images/train/{place}/{n % _PER_FOLDER:04d}.jpg"
        if not n % _PER_FOLDER:
            path.parent.mkdir(parents=True)
        if count <= _ALL_DISTINCT or not n % _LINKS_PER_FILE:
            (original := path).write_bytes(_photo(n))
        else:
            os.link(original, path)
        size = {"width": WIDTH, "height": HEIGHT, "subject": f"person{person}"}
        images.append({"id": n + 1, "file_name": f"{place}/{path.name}", **size})
        own = [_box(random, n + 1) for _ in range(random.choice((1, 1, 2)))]
        for each in own:
            annotations.append(msgspec.Raw(_annotation(each, len(annotations) + 1)))
        found = [
            each | {"bbox": [round(v + random.random(), 2) for v in each["bbox"]]} for each in own
        ]
        for each in (found + [_box(random, n + 1) for _ in range(2)])[:3]:
            results.append(
                msgspec.Raw(msgspec.json.encode(each | {"score": round(random.random(), 4)}))
            )
    categories = [{"id": n, "name": f"sign {n}"} for n in range(1, CLASSES + 1)]
    document = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
    (root / "annotations").mkdir()
    (root / "annotations/instances_train.json").write_bytes(msgspec.json.encode(document))
    (folder / "results.json").write_bytes(msgspec.json.encode(results))


def _box(random: Random, image: int) -> dict[str, Any]:
    ranges = (0, WIDTH - 203), (0, HEIGHT - 203), (20, 200), (20, 200)
    box = [round(random.uniform(*each), 2) for each in ranges]
    return {"image_id": image, "category_id": random.randint(1, CLASSES), "bbox": box}


def _annotation(box: dict[str, Any], id_: int) -> bytes:
    x, y, width, height = box["bbox"]
    points = () if id_ % 20 else _RING
    outline = [
        round(v, 2) for a, b in points for v in (x + width * (1 + a) / 2, y + height * (1 + b) / 2)
    ]
    more = {"area": width * height, "iscrowd": 0, "segmentation": [outline] if outline else []}
    return msgspec.json.encode({"id": id_, **box, **more})


def _photo(seed: int) -> bytes:
    exif, buffer = Image.Exif(), io.BytesIO()
    exif.update({0x0112: 1, 0x010E: "x" * 40_000})
    patches = np.random.default_rng(seed).integers(0, 256, (24, 32, 3), np.uint8)
    Image.fromarray(patches).resize((WIDTH, HEIGHT), Image.Resampling.NEAREST).save(
        buffer, "JPEG", exif=exif
    )
    return buffer.getvalue()
