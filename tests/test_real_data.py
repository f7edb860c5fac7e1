"""Real benchmark files and other tools' exports, found through HGDATA_REAL_DATA."""

import csv
import os
import shutil
import xml.etree.ElementTree as ET
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from builders import boxes, build, counts, image, subsets, zipped
from PIL import Image
from scipy.io import loadmat
from test_coco import score_against_itself

import hgdata
from hgdata.benchmarks.readers.egohands import video_digest
from hgdata.media.headers import read_header

pytestmark = pytest.mark.realdata

# Images, boxes, and boxes flagged crowd or difficult, as counted without any dataset library.
EXPORTS = {
    "exports/roboflow-yolo-finger-counts": (40, 40, 0),
    "exports/roboflow-coco-thumbs": (30, 30, 0),
    "exports/roboflow-coco-asl": (18, 18, 0),
    "exports/voc2012-subset": (20, 58, 6),
    "exports/cvat-coco": (20, 58, 0),
    "exports/cvat-darknet": (20, 58, 0),
    "exports/datumaro/yolo-strict": (1, 2, 0),
    "exports/datumaro/yolo-labels": (2, 4, 0),
    "exports/datumaro/yolo-annotations": (1, 2, 0),
    "exports/datumaro/roboflow-coco": (3, 4, 1),
    "exports/datumaro/roboflow-voc": (3, 4, 0),
    "exports/datumaro/roboflow-yolo": (3, 4, 0),
    "exports/datumaro/voc1": (2, 2, 0),
    "exports/datumaro/coco-instances": (2, 3, 1),
    "exports/labelformat/coco": (2, 16, 0),
    "exports/labelformat/voc": (2, 16, 0),
    "exports/labelformat/yolo": (2, 16, 0),
    "exports/labelformat/yolo-seg": (2, 3, 0),
    "finger-count-voc": (32, 33, 0),
    "egohands-small-yolo": (700, 2117, 0),
}


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def corners(data):
    rows = sorted(
        (row[0], *np.round(row[1:], 1), *row[1:]) for found in boxes(data).values() for row in found
    )
    return [row[0] for row in rows], np.array([row[5:] for row in rows])


@pytest.mark.parametrize("name", EXPORTS)
def test_counts_and_round_trip(real_data, name):
    data = hgdata.load(real_data / name)
    assert (len(data), len(data.objects), data.objects.ignore.sum()) == EXPORTS[name]
    data.export("0", "coco")
    for path in Path("0/annotations").iterdir():
        if '"iscrowd":0' in path.read_text():
            assert score_against_itself(path) == pytest.approx(1)
    # YOLO records no sizes, so a set without images can only go as far as VOC.
    chain = ["voc", "yolo", "coco"] if all(data.media_paths()) else ["voc", "coco"]
    for step, format_name in enumerate(chain):
        last = hgdata.convert(str(step), to=format_name, out=str(step + 1)).out
    result = hgdata.load(last)
    assert (result.classes, corners(result)[0]) == (data.classes, corners(data)[0])
    assert np.abs(corners(result)[1] - corners(data)[1]).max() <= 0.01


def test_cvat_equals_voc_without_the_offset(real_data):
    plain = corners(hgdata.load(real_data / "exports/voc2012-subset", voc_offset=False))
    for name in ("cvat-coco", "cvat-darknet"):
        assert corners(real_data / "exports" / name)[1] == pytest.approx(plain[1], abs=0.001)


def test_labelimg_boxes_equal_the_numbers_in_the_files(real_data):
    directory = real_data / "finger-count-voc"
    for path, actual in boxes(directory).items():
        elements = ET.parse((directory / path).with_suffix(".xml")).iterfind("object/bndbox")
        expected = [tuple(float(corner.text) for corner in element) for element in elements]
        assert [row[1:] for row in actual] == expected


@pytest.mark.parametrize("dimensions", [2, 3])
def test_real_poses_are_inferred_without_kpt_shape(real_data, root, dimensions):
    source = real_data / "hand-keypoints"
    shutil.copytree(source / "images", root / "images")
    for path in source.glob("labels/*/*.txt"):
        fields = path.read_text().split()
        triples = zip(fields[5::3], fields[6::3], strict=True)
        keypoints = [value for x, y in triples for value in (x, y, "0.97")[:dimensions]]
        build(root, {path.relative_to(source): " ".join([*fields[:5], *keypoints, "0.9", "1"])})
    (root / "classes.txt").write_text("hand")
    data = hgdata.load(root)
    assert boxes(data) == boxes(source)
    assert {len(keypoints) for keypoints in data.objects.keypoints} == {63}


def test_image_headers_agree_with_pillow(real_data):
    photos = [path for path in real_data.rglob("*") if path.suffix.lower() in (".jpg", ".png")]
    assert len(photos) > 3000
    for path in photos:
        with Image.open(path) as photo:
            expected = *photo.size, photo.getexif().get(0x0112) or 1
        assert read_header(str(path), path.name) == expected


def test_class_folders(real_data):
    data = hgdata.load(real_data / "sign-language-digits")
    assert (len(data), data.classes) == (2059, list("0123456789"))


def test_the_egohands_card_has_the_published_digests(real_data):
    reference = real_data / "egohands/reference"
    files = {
        row["video_id"]: {"polygons.mat": row["polygons_sha256"]}
        for row in rows_of(reference / "videos.csv")
    }
    for row in rows_of(reference / "frames.csv"):
        video, name = row["path"].split("/")
        files[video][name] = row["sha256"]
    assert hgdata.info("egohands").card.digests == {
        video: video_digest(each) for video, each in files.items()
    }


def test_two_real_egohands_videos_match_their_digests(real_data, server, cli):
    url = server.add("egohands_data.zip", zipped(real_data / "egohands/archive"))
    stored = hgdata.fetch("egohands", source=url)
    assert (stored.samples, stored.objects, counts(stored)["videos-absent"]) == (200, 665, 46)
    assert "videos-differ" not in counts(stored)
    cli("convert", "--to", "coco", "--out", "out")
    assert score_against_itself("out/annotations/instances_test.json", "segm") == pytest.approx(1)


def test_all_of_egohands_equals_the_official_matlab_output(real_data, root):
    """The real annotation files, with a blank picture in place of each frame."""
    source, blank = real_data / "egohands", image(root / ".blank.jpg", (1280, 720))
    for path in source.glob("*/_LABELLED_SAMPLES/*/polygons.mat"):
        (root / path.parent.name).mkdir()
        shutil.copy(path, root / path.parent.name)
    for row in rows_of(source / "reference/frames.csv"):
        os.link(blank, root / row["path"])
    assert counts(hgdata.fetch("egohands", source=root)) == {"videos-differ": 48}
    data = hgdata.load("egohands")

    official = {}
    for video, frame, *numbers in map(
        str.split, (source / "reference/official_boxes.txt").read_text().splitlines()
    ):
        found = np.reshape(list(map(int, numbers)), (-1, 4))
        official[f"{video}/frame_{int(frame):04d}.jpg"] = [
            (x - 1, y - 1, x - 1 + w, y - 1 + h) for x, y, w, h in found
        ]
    assert {path: [row[1:] for row in found] for path, found in boxes(data).items()} == official
    assert Counter(map(len, official.values())) == {0: 13, 1: 83, 2: 1162, 3: 1522, 4: 2020}
    assert Counter(data.objects.label) == {
        "myleft": 2560,
        "myright": 3416,
        "yourleft": 4567,
        "yourright": 4510,
    }
    assert (data.samples.subject.nunique(), data.samples.group.nunique()) == (4, 24)
    split = {
        row["video_id"]: row["split"].replace("valid", "val")
        for row in rows_of(source / "reference/videos.csv")
    }
    assert subsets(data) == {id_: split[id_.split("/")[0]] for id_ in data.samples.id}
    frames = (
        frame
        for video in sorted(split)
        for frame in loadmat(root / video / "polygons.mat")["polygons"][0]
    )
    outlines = np.concatenate([hand.ravel() for frame in frames for hand in frame if hand.size])
    assert np.array_equal(
        np.concatenate([parts[0] for parts in data.objects.segmentation]), outlines
    )

    assert hgdata.convert(to="yolo", media="link").subsets == {
        "train": 3600,
        "val": 400,
        "test": 800,
    }
    assert sorted(boxes("egohands-yolo").values()) == sorted(boxes(data).values())

    leaks = {(e.shared, e.subsets): e.count for e in hgdata.check("egohands", quick=True).leaks}
    assert (leaks["subject", ("train", "test")], leaks["group", ("train", "test")]) == (4, 8)
    by_game = hgdata.split("egohands", protocol="80-20")
    assert (by_game.grouped_by, by_game.folds) == ("group", [{"train": 3800, "val": 1000}])
    assert hgdata.diff("egohands", "egohands-yolo", tolerance=0.001, split="official").equal


def test_real_photos_are_whole_and_only_their_copies_are_alike(real_data, root):
    for name in ("hagrid/release-2023/hagrid_dataset_512", "sign-language-digits/Dataset"):
        shutil.copytree(real_data / name, root, dirs_exist_ok=True)
    originals = sorted(root.glob("*/*"))[::25]
    for path in originals:
        with Image.open(path) as picture:
            picture.reduce(2).save(f"{path}.webp", quality=60)
    result = hgdata.check(root, deep=True)
    ids = [path.relative_to(root).as_posix() for path in originals]
    assert (result.ok, result.duplicates) == (True, [[id_, f"{id_}.webp"] for id_ in ids])
