"""Each stated limit is refused within five seconds of processor time and 500 MB."""

import io
import os
import struct
import zipfile
import zlib
from pathlib import Path

import apart
import pytest
from builders import build, coco, video, voc

from hgdata import limits

PHOTO = {"a.jpg": None}
YOLO = {"images/a.jpg": None, "labels/a.txt": "0 .5 .5 .2 .2", "data.yaml": "names: [a]"}
COCO = {"a.json": coco({"a.jpg": [{}]}), **PHOTO}
CONVERT = "convert . --to coco --out ../out"


class Padded(str):
    """A file that starts so, and has `size` bytes which take no room."""

    def to(self, size):
        self.size = size + 1
        return self


def png_of(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n\0\0\0\r"
        + header
        + struct.pack(">I", zlib.crc32(header))
        + b"\0\0\0\0IDAT"
    )


def bomb():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", bytes(limits.UNPACK_RATIO_FREE_BYTES + 1))
    return buffer.getvalue()


LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10 if n else "ha"}">' for n in range(10))
ALIASES = "".join(f"k{n}: &k{n} [{f'*k{n - 1}, ' * 10 if n else 'a'}]\n" for n in range(10))
MANY_KEYS = coco({"a.jpg": [{f"key{n}": 1} for n in range(limits.MAX_RECORD_KEYS + 1)]})
CASES = {
    "levels": (lambda: {"d/" * 66 + "a.jpg": None}, CONVERT, "64 levels"),
    "ratio": (lambda: {"a.zip": bomb()}, "import a.zip --name a", "bomb"),
    "pixels": (lambda: {"a/a.png": png_of(16_000)}, CONVERT, "outside the limit"),
    "label file": (
        lambda: PHOTO | {"a.xml": Padded(voc()).to(limits.MAX_LABEL_FILE_BYTES)},
        CONVERT,
        "limit of 64 MiB",
    ),
    "list": (
        lambda: YOLO | {"classes.txt": Padded("a\n").to(limits.MAX_LIST_BYTES)},
        CONVERT,
        "limit of 1,024 MiB",
    ),
    "COCO": (
        lambda: PHOTO | {"a.json": Padded('{"images": [').to(limits.MAX_TABLE_BYTES)},
        CONVERT,
        "limit of 4,096 MiB",
    ),
    "CSV": (
        lambda: PHOTO | {"a.csv": Padded("file,x1,y1,x2,y2\n").to(limits.MAX_TABLE_BYTES)},
        CONVERT,
        "limit of 4,096 MiB",
    ),
    "results": (
        lambda: COCO | {"../r.json": Padded("[").to(limits.MAX_TABLE_BYTES)},
        "eval . --predictions ../r.json",
        "limit of 4,096 MiB",
    ),
    "YAML": (
        lambda: YOLO | {"data.yaml": Padded("names: [a]\n").to(limits.MAX_YAML_BYTES)},
        CONVERT,
        "limit of 4 MiB",
    ),
    "classes": (
        lambda: PHOTO | {"a.json": coco({"a.jpg": []}, map(str, range(limits.MAX_CLASSES + 1)))},
        CONVERT,
        "limit of 100,000",
    ),
    "class number": (
        lambda: {**PHOTO, "a.txt": "4000000000 .5 .5 .2 .2"},
        CONVERT,
        "is not a class number",
    ),
    "keys": (lambda: PHOTO | {"a.json": MANY_KEYS}, CONVERT, "over 200 different keys"),
    "XML nesting": (lambda: PHOTO | {"a.xml": voc(more="<a>" * 10**5)}, CONVERT, "depth"),
    "JSON nesting": (
        lambda: PHOTO | {"a.json": '{"images": [], "a": ' + "[" * 10**6},
        CONVERT,
        "Stack overflow",
    ),
    "YAML nesting": (lambda: YOLO | {"data.yaml": "names: " + "[" * 10**5}, CONVERT, "too deeply"),
    "YAML aliases": (lambda: YOLO | {"data.yaml": ALIASES + "names: *k9"}, CONVERT, "no name"),
    "entities": (
        lambda: PHOTO | {"a.xml": f"<!DOCTYPE annotation [{LAUGHS}]>" + voc(more="<a>&e9;</a>")},
        CONVERT,
        "entit",
    ),
    "bad files": (
        lambda: {f"{n}.xml": "<annotation>" for n in range(3 * limits.MAX_PROBLEMS)},
        CONVERT,
        "stopped there",
    ),
    "folds": (lambda: COCO, "split . --folds 1001", "limit of 1,000"),
    "pictures": (lambda: COCO, "stats . --html ../a.html --pictures 1001", "to 1,000"),
    "size": (lambda: COCO, "crop . --size 4097", "to 4096"),
    "pad": (lambda: COCO, "crop . --pad 5.1", "to 5"),
    "frames": (lambda: COCO, "clips . --frames 10001", "to 10000"),
    "fps": (lambda: COCO, "clips . --fps 1001", "to 1000"),
    "batch": (lambda: COCO, "train quick . --batch 65537", "to 65536"),
    "window": (lambda: COCO, "train mobilenet3d . --frames 257", "to 256"),
    "bees": (lambda: COCO, "train fusion-rnn . --bees 1001", "to 1000"),
}


@pytest.mark.parametrize("name", CASES)
def test_it_is_refused_at_once(name):
    make, line, cause = CASES[name]
    build(".", files := make())
    for path, content in files.items():
        if isinstance(content, Padded):
            os.truncate(path, content.size)
    ended = apart.run(line, apart.cap)
    assert (ended.code in (1, 2), cause in ended.said) == (True, True), ended


def test_an_image_of_too_many_bytes():
    os.truncate(build(".", COCO) / "a.jpg", limits.MAX_IMAGE_BYTES + 1)
    for line in "crop . --out ../out", "check .":
        assert "limit of 2 GiB" in apart.run(line, apart.cap).said


def test_a_video_of_too_many_frames():
    video(Path("up/a.mkv"), [0, 2_000_000])
    assert "limit of 1,000,000" in apart.run("clips . --fps 1000 --out ../out", apart.cap).said


def test_a_large_class_map_takes_no_longer_than_its_size_needs():
    names = [f"class {number}" for number in range(5000)]
    renames = "".join(f"  {name}: {name[:7]}\n" for name in names)
    build(".", PHOTO | {"a.json": coco({"a.jpg": [{}]}, names), "../m.yaml": f"rename:\n{renames}"})
    assert "10 classes" in apart.run(f"{CONVERT} --classes ../m.yaml", apart.cap).said
