"""The jobs that `scaling.py` times, and their inputs, which are made once in the working folder."""

import os
import shutil
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from awkward_workload import make_awkward
from crop_workloads import videos
from full_size_trees import HAGRID_SUBSETS, make_hagrid

import hgdata
from hgdata.manifest import store

LABELS, MEDIA, MODELS = (1000, 100_000, 1_100_000), (100, 1000, 10_000), (30, 300, 3000)


class Job(NamedTuple):
    """`{x}` is the input, `{out}` a new path, and `{name}` a new name for the store.

    `rival` is a function of `plain_scripts.py`, or a command. It takes `raw` if that is given.
    """

    command: str
    call: str
    sizes: tuple[int, ...]
    source: Callable[[int], Path]
    rival: str = ""
    about_rival: str = ""
    raw: Callable[[int], Path] | None = None


def _once(make: Callable[[Path, int], object]) -> Callable[[int], Path]:
    def made(count: int) -> Path:
        if not (folder := Path(f"{make.__name__}-{count}").absolute()).exists():
            make(folder, count)
        return folder

    return made


@_once
def awkward(folder: Path, count: int) -> None:
    make_awkward(folder, count)


def coco(count: int) -> Path:
    return awkward(count) / "coco"


@_once
def voc(folder: Path, count: int) -> None:
    data = hgdata.load(coco(count))
    data.export(folder, "voc", media="none")
    stems = (folder / "ImageSets/Main/train.txt").read_text().split()
    for path, stem in zip(data.media_paths(), stems, strict=True):
        os.link(str(path), f"{folder}/JPEGImages/{stem}.jpg")


@_once
def hagrid(folder: Path, count: int) -> None:
    make_hagrid(folder, count / sum(HAGRID_SUBSETS.values()))


def stored(count: int) -> Path:
    if not store.has_dataset(name := f"set-{count}"):
        hgdata.import_dataset(coco(count), name)
    return store.dataset_folder(name)


def tagged(count: int) -> Path:
    hgdata.load(stored(count)).to_fiftyone().limit(count // 10).tag_samples("bad")
    return stored(count)


@_once
def photos(folder: Path, count: int) -> None:
    """Real HaGRID photos in two class folders. A copy has a byte more, and so is no duplicate."""
    for number, path in enumerate(islice(cycle(_real_hagrid().media_paths()), count)):
        (target := folder / f"class{number % 2}/{number}.jpg").parent.mkdir(
            parents=True, exist_ok=True
        )
        target.write_bytes(Path(str(path)).read_bytes() + b"%d" % number)


@_once
def films(folder: Path, count: int) -> None:
    if not (few := Path("few-films")).exists():
        _real_hagrid()
        videos(few, 3, 3, (854, 480))
    (folder / "swipe").mkdir(parents=True)
    for number, path in enumerate(islice(cycle(sorted(few.rglob("*.mp4"))), count)):
        shutil.copy(path, folder / f"swipe/{number}.mp4")


@_once
def run(folder: Path, _: int) -> None:
    hgdata.train("quick", photos(30), out=folder, epochs=1, init="random")


def nothing(_: int) -> Path:
    return Path()


def _real_hagrid() -> hgdata.Dataset:
    source = Path(os.environ["HGDATA_REAL_DATA"], "hagrid/release-2023")
    return hgdata.load(hgdata.fetch("hagrid", source=source, accept_terms=True).path)


_PANLABEL = "panlabel convert --allow-lossy -f {0} -t {1} -i {2} -o {3}"
JOBS = {
    "fetch": Job(
        "fetch hagrid --from {x} --accept-terms",
        "fetch('hagrid', source={x}, accept_terms=True)",
        LABELS, hagrid, "fetch", "json, imagesize and pandas",
    ),
    "import": Job(
        "import {x} --name {name}", "import_dataset({x}, {name})",
        LABELS, coco, "store", "json and pandas",
    ),
    "convert, COCO to YOLO": Job(
        "convert {x} --to yolo --media none --out {out}",
        "convert({x}, to='yolo', media='none', out={out})",
        LABELS, coco,
        _PANLABEL.format("coco", "yolo", "{x}/annotations/instances_train.json", "{out}"),
        "panlabel",
    ),
    "convert, VOC to COCO": Job(
        "convert {x} --to coco --media none --out {out}",
        "convert({x}, to='coco', media='none', out={out})",
        LABELS, voc, _PANLABEL.format("voc", "coco", "{x}", "{out}.json"), "panlabel",
    ),
    "split": Job(
        "split {x} --folds 5 --name {name}", "split({x}, folds=5, name={name})",
        LABELS, stored, "split", "scikit-learn",
    ),
    "info": Job("info {x.name}", "info({x.name})", LABELS, stored, "info", "pandas"),
    "stats": Job(
        "stats {x} --split none", "stats({x}, split='none')", LABELS, stored, "stats", "pandas"
    ),
    "check --quick": Job(
        "check {x} --quick --split none", "check({x}, quick=True, split='none')",
        LABELS, stored, "sizes", "json and imagesize", coco,
    ),
    "merge": Job(
        "merge {x} awkward-100/coco --name {name}", "merge([{x}, 'awkward-100/coco'], {name})",
        LABELS, stored, "merge", "pandas",
    ),
    "diff": Job("diff {x} {x}", "diff({x}, {x})", LABELS, stored, "diff", "pandas"),
    "eval": Job(
        "eval {x} --predictions {x.parent}/results.json --out {out}",
        "evaluate({x}, predictions={x.parent} + '/results.json', out={out})",
        LABELS, coco, "score", "hotcoco",
    ),
    "convert --media copy": Job(
        "convert {x} --to yolo --out {out}", "convert({x}, to='yolo', out={out})",
        MEDIA, coco, "copy", "shutil.copytree",
    ),
    "check": Job(
        "check {x} --split none", "check({x}, split='none')", MEDIA, stored, "check", "Pillow", coco
    ),
    "crop": Job(
        "crop {x} --out {out}", "crop({x}, out={out})", MEDIA, stored, "crop", "OpenCV", coco
    ),
    "degrade": Job(
        "degrade {x} --as low-res --out {out}", "degrade({x}, kind='low-res', out={out})",
        MEDIA, stored, "degrade", "OpenCV", coco,
    ),
    "browse": Job(
        "browse {x} --no-browser --reload", "browse({x}, browser=False, reload=True).close()",
        MEDIA, stored, "browse", "FiftyOne", coco,
    ),
    "curate": Job(
        "curate {x} --drop bad --name {name}", "curate({x}, drop='bad', name={name})",
        MEDIA, tagged, "curate", "FiftyOne",
    ),
    "clips": Job(
        "clips {x} --out {out}", "clips({x}, out={out})", (3, 30, 300), films, "clips", "OpenCV"
    ),
    "predict": Job(
        "predict mediapipe {x} --pictures 0 --out {out}",
        "predict('mediapipe', {x}, pictures=0, out={out})",
        MODELS, photos, "decode", "OpenCV, decoding only",
    ),
    "features": Job(
        "features {x} --pictures 0 --out {out}", "features({x}, pictures=0, out={out})",
        (10, 100, 1000), photos, "decode", "OpenCV, decoding only",
    ),
    "train, one epoch": Job(
        "train quick {x} --init random --epochs 1 --out {out}",
        "train('quick', {x}, init='random', epochs=1, out={out})",
        MODELS, photos, "train", "timm and ImageFolder",
    ),
    "export": Job(
        "export {x} --out {out}.onnx", "export({x}, out={out} + '.onnx')",
        (1,), run, "export", "torch.onnx",
    ),
    "list": Job("list", "list_datasets()", (1,), nothing),
    "demo": Job("demo --out {out}", "", (1200,), nothing),
}  # fmt: skip
