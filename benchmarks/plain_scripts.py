"""What one would write for each job without hgdata. They check nothing, and use one process.

Usage: plain_scripts.py NAME INPUT OUT
"""

import hashlib
import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_LABELS = "annotations/instances_train.json"


def fetch(folder: Path, out: Path) -> None:
    import imagesize
    import pandas as pd

    rows = []
    for path in folder.glob("annotations/*/*.json"):
        for stem, record in json.loads(path.read_bytes()).items():
            size = imagesize.get(f"{folder}/HaGRIDv2_dataset_512/{path.stem}/{stem}.jpg")
            rows.append((stem, *size, record["user_id"], record["labels"], record["bboxes"]))
    pd.DataFrame(rows).rename(columns=str).to_parquet(out)


def store(folder: Path, out: Path) -> None:
    import pandas as pd

    document = json.loads((folder / _LABELS).read_bytes())
    for name in "images", "annotations":
        pd.DataFrame(document.pop(name)).to_parquet(f"{out}-{name}")


def info(folder: Path, _: Path) -> None:
    print([table.nunique() for table in _tables(folder, ["label"], ["label"])])


def split(folder: Path, out: Path) -> None:
    from sklearn.model_selection import StratifiedGroupKFold

    samples, objects = _tables(folder, ["id", "subject"], ["sample_id", "label"])
    labels = samples.id.map(objects.drop_duplicates("sample_id").set_index("sample_id").label)
    codes = labels.factorize()[0] % max(len(samples) // 10, 1)  # it needs five of some class
    for fold, (_, test) in enumerate(StratifiedGroupKFold().split(codes, codes, samples.subject)):
        samples.loc[test, "fold"] = fold
    samples.to_parquet(out)


def stats(folder: Path, _: Path) -> None:
    samples, objects = _tables(folder, None, ["label", "x1", "y1", "x2", "y2"])
    print(samples.subject.value_counts(), objects.label.value_counts(), objects.describe())


def sizes(folder: Path, _: Path) -> None:
    import imagesize

    print(sum(imagesize.get(path) == size for path, size, _ in _photos(folder)))


def merge(folder: Path, out: Path) -> None:
    import pandas as pd

    for number, table in enumerate(_tables(folder)):
        pd.concat([table, table[:1000]]).assign(id=lambda t: "a/" + t.id).to_parquet(
            f"{out}-{number}"
        )


def diff(folder: Path, _: Path) -> None:
    boxes = ["id", "sample_id", "label", "x1", "y1", "x2", "y2"]
    for a, b in zip(*(_tables(folder, None, boxes) for _ in range(2)), strict=True):
        print(a.sort_values("id").compare(b.sort_values("id")))


def score(folder: Path, _: Path) -> None:
    from hotcoco import COCO, COCOeval

    truth = COCO(str(folder / _LABELS))
    scoring = COCOeval(truth, truth.load_res(str(folder.parent / "results.json")), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()


def copy(folder: Path, out: Path) -> None:
    shutil.copytree(folder, out)


def check(folder: Path, _: Path) -> None:
    from PIL import Image

    seen = set()
    for path, _size, _boxes in _photos(folder):
        with Image.open(path) as image:
            small = image.convert("L").resize((16, 16)).tobytes()
        seen.add((small, hashlib.sha256(Path(path).read_bytes()).digest()))


def crop(folder: Path, out: Path) -> None:
    from usual_loops import truth

    out.mkdir()
    truth([(n, path, boxes) for n, (path, _, boxes) in enumerate(_photos(folder))], str(out))


def degrade(folder: Path, out: Path) -> None:
    import cv2

    out.mkdir()
    for number, (path, _, _) in enumerate(_photos(folder)):
        pixels: Any = cv2.imread(path)
        small = cv2.resize(pixels, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        cv2.imwrite(f"{out}/{number}.jpg", small)


def clips(folder: Path, out: Path) -> None:
    from usual_loops import clips

    out.mkdir()
    clips([(n, str(path), None) for n, path in enumerate(folder.rglob("*.mp4"))], str(out))


def decode(folder: Path, _: Path) -> None:
    import cv2

    for path in folder.rglob("*.jpg"):
        cv2.imread(str(path))


def browse(folder: Path, _: Path) -> None:
    from hgdata.browsing.connecting import as_only_user, connect  # it only finds MongoDB
    from hgdata.browsing.serving import choose_port, launch  # FiftyOne's own server never stops

    with as_only_user():
        fiftyone = connect()
        dataset = fiftyone.Dataset.from_dir(
            dataset_type=fiftyone.types.COCODetectionDataset,
            data_path=str(folder / "images/train"),
            labels_path=str(folder / _LABELS),
            label_types="detections",
        )
        launch(fiftyone, dataset, choose_port(None), auto=False, remote=True).close()


def curate(folder: Path, out: Path) -> None:
    from hgdata.browsing.connecting import as_only_user, connect

    with as_only_user():
        fiftyone = connect()
        kept = fiftyone.load_dataset(f"hgdata-{folder.name}").match_tags("bad", bool=False)
        kept.export(str(out), fiftyone.types.FiftyOneDataset, export_media=False)


def train(folder: Path, _: Path) -> None:
    import torch
    from torchvision import datasets, transforms

    steps = [transforms.RandomResizedCrop(128), transforms.ColorJitter(0.2), transforms.ToTensor()]
    data = datasets.ImageFolder(folder, transforms.Compose(steps))
    network = _network(len(data.classes))
    optimizer = torch.optim.AdamW(network.parameters())
    for pixels, labels in torch.utils.data.DataLoader(data, 32, shuffle=True):
        optimizer.zero_grad()
        torch.autograd.backward(torch.nn.functional.cross_entropy(network(pixels), labels))
        optimizer.step()


def export(_: Path, out: Path) -> None:
    import torch

    torch.onnx.export(_network(10).eval(), (torch.zeros(2, 3, 128, 128),), f"{out}.onnx")


def _network(classes: int) -> Any:
    import timm

    return timm.create_model("mobilenetv3_small_100", num_classes=classes)


def _tables(folder: Path, samples: Any = None, objects: Any = None) -> Iterator[Any]:
    import pandas as pd

    yield pd.read_parquet(folder / "samples.parquet", columns=samples)
    yield pd.read_parquet(folder / "objects.parquet", columns=objects)


def _photos(folder: Path) -> Iterator[tuple[str, tuple[int, int], list[list[float]]]]:
    document, boxes = json.loads((folder / _LABELS).read_bytes()), dict[int, Any]()
    for each in document["annotations"]:
        x, y, width, height = each["bbox"]
        boxes.setdefault(each["image_id"], []).append([x, y, x + width, y + height])
    for each in document["images"]:
        path = f"{folder}/images/train/{each['file_name']}"
        yield path, (each["width"], each["height"]), boxes[each["id"]]


if __name__ == "__main__":
    globals()[sys.argv[1]](*map(Path, sys.argv[2:]))
