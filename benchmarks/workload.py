"""A seeded, synthetic detection dataset of any size, as COCO, VOC and YOLO."""

import json
import os
from pathlib import Path
from random import Random

from PIL import Image

import hgdata

FORMATS = ("coco", "voc", "yolo")
_SIZES = ((1280, 720), (720, 1280), (640, 480), (800, 800))
_CLASSES = [f"gesture_{number}" for number in range(20)]
_LINKS_PER_FILE = 250


def make_workload(folder: Path, images: int, *, camera_photos: bool) -> None:
    """Camera photos carry a 30 kB EXIF block, and their boxes have decimals."""
    random = Random(images)
    pictures = folder / "coco/images/train"
    pictures.mkdir(parents=True)
    document: dict[str, list[dict[str, object]]] = {"images": [], "annotations": []}
    for id_ in range(1, images + 1):
        name = f"{random.getrandbits(64):016x}.jpg"
        if id_ % _LINKS_PER_FILE == 1:
            width, height = random.choice(_SIZES)
            original = _save_picture(pictures / name, (width, height), camera_photos)
        else:
            os.link(original, pictures / name)
        document["images"].append({"id": id_, "file_name": name, "width": width, "height": height})
        for _ in range(random.choice((0, 1, 1, 1, 2, 2, 3, 4))):
            sides = [random.uniform(20, 200) for _ in range(2)]
            corner = [random.uniform(0, width - 201), random.uniform(0, height - 201)]
            annotation = {
                "id": len(document["annotations"]) + 1,
                "image_id": id_,
                "category_id": random.randint(1, len(_CLASSES)),
                "bbox": [round(value, 2 if camera_photos else None) for value in corner + sides],
                "iscrowd": 0,
            }
            document["annotations"].append(annotation)
    document["categories"] = [{"id": n, "name": name} for n, name in enumerate(_CLASSES, 1)]
    (folder / "coco/annotations").mkdir()
    (folder / "coco/annotations/instances_train.json").write_text(json.dumps(document))

    data = hgdata.load(folder / "coco")
    data.export(folder / "voc", "voc", media="none")
    data.export(folder / "yolo", "yolo", media="none")
    # Peers refuse a description that names the same images as train and val.
    description = folder / "yolo/data.yaml"
    description.write_text(description.read_text().replace("val: images/train\n", ""))
    for picture in pictures.iterdir():
        for other in ("voc/JPEGImages", "yolo/images/train"):
            os.link(picture, folder / other / picture.name)


def _save_picture(path: Path, size: tuple[int, int], with_exif: bool) -> Path:
    exif = Image.Exif()
    if with_exif:
        exif.update({0x0112: 1, 0x010E: "x" * 30_000})
    Image.linear_gradient("L").resize(size).convert("RGB").save(path, exif=exif or b"")
    return path
