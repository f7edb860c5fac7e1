"""Damage each kind of file at random: it is read whole, or refused with one of our errors.

FUZZ=5000 tries more of each, and FUZZ_SEED others.
"""

import json
import os
import re
import shutil
from pathlib import Path
from random import Random

import pytest
from builders import VOC_BOX, build, coco, contents_of, image, refusal, voc, written_coco, zipped
from miniatures import prepared

import hgdata
from hgdata.files import count_common_prefix

ROUNDS, SEED = int(os.environ.get("FUZZ", 40)), os.environ.get("FUZZ_SEED", "")
VALUES = [None, True, -1, 0, 0.5, 1e308, -1e308, 2**70, 10**400, "", " ", "x", "1", "nan", "inf"]
VALUES += ["²", "9" * 5000, "\0", "../x", [], {}, [[]], [None], [1], ["x"] * 6, {"a": 1}, [{}]]
WORDS = [json.dumps(value).encode() for value in VALUES]
WORDS += [
    *b"nan inf -inf 1e999 1e-320 -0 1,5 1_0 0x1 ~ *a &a !!x %s ' \" < & ]]> : # - [ { ?".split()
]
WORDS += [
    *map(str.encode, ["²", "٣", "\ufeff", "\u2028", "\x85"]),
    b"\\ud800",
    b"\xff",
    b"\0",
    b"\n",
    b"\r",
]

DETAILS = {
    "segmentation": [[20, 10, 100, 10, 20, 60]],
    "keypoints": [30, 20, 2],
    "score": 0.5,
    "area": 9,
    "iscrowd": 0,
    "attributes": {"rotation": 0, "difficult": False},
}
COCO = coco({"a.jpg": [{}, DETAILS], "b.jpg": [{"attributes": {"rotation": 9}}]})
COCO["images"][0] |= {"label": "palm", "subject": "s", "license": 1}
COCO["categories"][0] |= {"supercategory": "none", "keypoints": ["wrist"], "skeleton": [[1, 1]]}
COCO |= {"info": {"year": 1}, "licenses": [{"id": 1, "name": "free"}]}
TAGS = (
    "<difficult>1</difficult><score>0.5</score><part><name>x</name></part><polygon><x1>30</x1>"
    "<y1>20</y1><x2>50</x2><y2>20</y2><x3>50</x3><y3>40</y3></polygon>"
)
TURNED = "<attributes><attribute><name>rotation</name><value>9</value></attribute></attributes>"
ROWS = "0 0.3 0.35 0.4 0.5\n1 0.3 0.35 0.4 0.5 0.9\n1 0.1 0.1 0.5 0.1 0.5 0.6\n"
TABLE = "filename,width,height,class,xmin,ymin,xmax,ymax,score,subset,x\n"
PHOTOS = {"a.jpg": None, "b.jpg": None}
DATASETS = {
    "coco": {"a.json": COCO},
    "coco without images": {"a.json": COCO},
    "voc": {
        "a.xml": voc(("palm", VOC_BOX, TAGS), ("fist", VOC_BOX, TURNED)),
        "ImageSets/Main/val.txt": "a\n",
        "labelmap.txt": "palm:1,2,3::\nfist:::\n",
    },
    "yolo": {
        "a.txt": ROWS,
        "data.yaml": "path: .\ntrain: .\nnc: 2\nnames:\n  0: palm\n  1: fist\n",
    },
    "tracked yolo": {
        "a.txt": "0 0.3 0.35 0.4 0.5 0.9 1\n1 0.1 0.1 0.5 0.1 0.5 0.6 0.1 0.6 0.8 2\n"
    },
    "coco with modes": {
        "a.json": coco(
            {"a.jpg": [{"bbox_mode": 0}, {"bbox": [60, 35, 20, 10, 9], "bbox_mode": 4}]}
        ),
        "splits.csv": "file,split\na.jpg,val\n",
    },
    "numbered yolo": {"a.txt": ROWS},
    "pose": {
        "a.txt": "0 0.3 0.35 0.4 0.5 0.3 0.3 2 0.4 0.4 1\n",
        "data.yaml": "names: [a]\nkpt_shape: [2, 3]\nflip_idx: [1, 0]\nkpt_names: {0: [b, c]}\n",
    },
    "darknet": {
        "a.txt": ROWS,
        "obj.names": "palm\nfist\n",
        "obj.data": "classes = 2\ntrain = train.txt\nnames = obj.names\n",
        "train.txt": "data/a.jpg\ndata/b.jpg\n",
    },
    "csv": {
        "a.csv": TABLE + "a.jpg,200,100,palm,20,10,100,60,0.5,train,y\nb.jpg,200,100,,,,,,,val,"
    },
}
RESULT = {"image_id": 1, "category_id": 1, "bbox": [20, 10, 80, 50], "score": 0.5}
OPTIONS = {
    "class map": (
        {"f.yaml": "rename:\n  palm: open\n  'f*': shut\ndrop: [a]\norder: [shut]\n"},
        lambda data: data.map_classes("f.yaml").export("out", "yolo", overwrite=True),
    ),
    "protocol": (
        {"f.yaml": "ratios: {train: 1, val: 1, test: 2}\nfolds: 2\ncount: samples\ngroup_by: none"},
        lambda data: data.with_split("f.yaml"),
    ),
    "coco results": (
        {"f.json": [RESULT, RESULT | {"image_id": "b", "file_name": "a.jpg"}]},
        lambda data: hgdata.evaluate(data, predictions="f.json", save=False),
    ),
    "yolo results": (
        {"f/a.txt": ROWS, "f/classes.txt": "palm\nfist\n"},
        lambda data: hgdata.evaluate(data, predictions="f", save=False),
    ),
}


def damaged(content, random):
    if content[:1] in b"[{" and random.random() < 0.7:
        return json.dumps(_with_another_value(json.loads(content), random)).encode()
    pieces = re.findall(rb"[\w.+-]+|[\s\S]", content) or [b""]
    words = [place for place, piece in enumerate(pieces) if piece[:1].isalnum()] or [0]
    for _ in range(random.choice((1, 1, 2, 4))):
        place = random.choice(words) if random.random() < 0.7 else random.randrange(len(pieces))
        others = [b"", random.choice(pieces), random.randbytes(1)]
        pieces[place] = random.choice(random.choice([WORDS, others]))
    whole = b"".join(pieces)
    return whole[: random.randrange(len(whole) + 1)] if random.random() < 0.05 else whole


def _with_another_value(value, random):
    if isinstance(value, dict | list) and value and random.random() < 0.9:
        key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if random.random() < 0.07:
            del value[key]
        else:
            value[key] = _with_another_value(value[key], random)
        return value
    return random.choice(VALUES)


def fuzz(paths, use, rounds=ROUNDS):
    use()
    random, escaped, refused = Random(SEED), {}, 0
    for _ in range(rounds):
        whole = (path := Path(random.choice(sorted(paths)))).read_bytes()
        path.write_bytes(content := damaged(whole, random))
        try:
            use()
        except hgdata.HgdataError:
            refused += 1
        except Exception as error:
            trace = error.__traceback__
            while (
                trace.tb_next and "site-packages" not in trace.tb_next.tb_frame.f_code.co_filename
            ):
                trace = trace.tb_next
            where = f"{trace.tb_frame.f_code.co_filename}:{trace.tb_lineno} {type(error).__name__}"
            start = max(count_common_prefix([whole, content]) - 30, 0)
            escaped.setdefault(where, f"{error!s:.150} in {path.name}: {content[start:][:90]}")
        path.write_bytes(whole)
    assert not escaped, "\n".join(map(": ".join, escaped.items()))
    assert refused


def take_everywhere(path):
    """What was read can be stored, counted and written, and all of that can be read again."""
    hgdata.import_dataset(path, "set", overwrite=True)
    hgdata.stats("set")
    try:
        data = hgdata.load("set")
    except hgdata.HgdataError as error:
        raise AssertionError(f"stored, but {error}") from None
    for format_name in "coco", "voc", "csv", "yolo":
        shutil.rmtree("out", ignore_errors=True)
        data.export("out", format_name)
        if format_name != "yolo" or None not in data.media_paths():
            try:
                assert len(hgdata.load("out").objects) == len(data.objects)
            except hgdata.HgdataError as error:
                raise AssertionError(f"written as {format_name}, but {error}") from None


@pytest.mark.parametrize("name", DATASETS)
def test_labels(root, name):
    build(root, DATASETS[name] | ({} if "without" in name else PHOTOS))
    fuzz([root / path for path in DATASETS[name]], lambda: take_everywhere(root))


@pytest.mark.parametrize("name", OPTIONS)
def test_files_that_options_name(root, name):
    files, use = OPTIONS[name]
    rows = {f"{stem}.jpg": [{}] for stem in "abcd"}
    data = hgdata.load(build(root, {"a.json": coco(rows), **dict.fromkeys(rows)}))
    build(".", files)
    fuzz(files, lambda: use(data))


def test_image_headers(root):
    paths = [image(root / f"a/a.{end}", (16, 8), 6) for end in ("jpg", "png", "webp", "tif")]
    paths += [image(root / f"a/b.{end}", (16, 8)) for end in ("jpg", "bmp", "gif", "ppm")]

    def use():
        hgdata.check(root, deep=True)
        hgdata.convert(root, to="folders", overwrite=True)

    fuzz(paths, use)


def test_archives(root):
    archive = build(".", {"a.zip": zipped(build(root, DATASETS["voc"] | PHOTOS))}) / "a.zip"
    fuzz([archive], lambda: hgdata.import_dataset(archive, "set", overwrite=True))


def test_stored_files(root):
    build(root, DATASETS["coco"] | PHOTOS)
    folder = hgdata.import_dataset(root, "set").path

    def use():
        hgdata.info("set"), hgdata.check("set")
        hgdata.convert("set", to="coco", overwrite=True)

    fuzz([folder / "manifest.json"] * 4 + list(folder.rglob("*.parquet")), use)


@pytest.mark.parametrize("name", ["egogesture", "hagrid", "jester", "signal-for-help", "wlasl"])
def test_a_benchmarks_tables(name, root, server):
    _, arguments = prepared(name, root, server)
    media = shutil.copytree(hgdata.fetch(**arguments).path / "media", "copy")
    tables = [Path(media, path) for path in contents_of(media) if path.endswith((".csv", ".json"))]
    arguments |= {"source": media, "overwrite": True}
    fuzz(tables, lambda: hgdata.load(hgdata.fetch(**arguments).path), ROUNDS // 4)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"score": "inf"}, "its score is inf"), ({"keypoints": ["nan", 1, 2]}, "its keypoints")],
)
def test_find_a_number_that_is_none(root, change, cause):
    assert cause in refusal(build(root, {"a.json": coco({"a.jpg": [change]})}))


def test_find_an_id_too_long_for_int(root):
    document = coco({"a.jpg": [{}]})
    document["categories"][1]["id"] = "9" * 5000
    assert hgdata.load(build(root, {"a.json": document})).classes == ["palm", "fist"]


def test_find_a_key_that_json_escapes(root):
    keys = {'width "px"': 1, "a\\b": 2, "other_0": 3}
    hgdata.convert(build(root, {"a.json": coco({"a.jpg": [keys]})}), to="coco", out="out")
    assert written_coco("out")["annotations"][0].items() >= keys.items()


def test_find_a_colour_without_a_class(root):
    files = {"a.xml": voc(("palm", VOC_BOX)), "labelmap.txt": ":1,2,3::\npalm:::\n"}
    assert hgdata.load(build(root, files)).classes == ["palm"]


def test_find_an_edited_header(root):
    header = hgdata.import_dataset(build(root, DATASETS["coco"]), "set").path / "manifest.json"
    header.write_text(json.dumps(json.loads(header.read_text()) | {"extra": {"coco": "x"}}))
    assert "manifest.json is damaged" in refusal("set")
