"""Files beside a dataset's own: subset lists, notes, trainers' output, and what is not read."""

import shutil
from pathlib import Path

import pytest
from builders import (
    VOC_BOX,
    YOLO_BOX,
    build,
    coco,
    contents_of,
    counts,
    image,
    refusal,
    small_voc,
    subsets,
    video,
    voc,
    zipped,
)
from test_dialects import make_workbook

import hgdata

CLASS_DIRECTORIES = dict.fromkeys(["fist/1.jpg", "fist/2.jpg", "palm/1.jpg"])
EXPECTED_SPLIT = {"fist/1.jpg": "train", "fist/2.jpg": "train", "palm/1.jpg": "test"}


@pytest.mark.parametrize(
    "lists",
    [
        {"train.txt": "fist/1.jpg\nfist/2.jpg\n", "test.txt": "palm/1.jpg\n"},
        {"meta/train.txt": "fist/1\nfist/2\n", "meta/test.txt": "palm/1\n"},
        {
            "annotations/trainlist01.txt": "fist/1.jpg 0\nfist/2.jpg 0",
            "testlist01.txt": "palm/1.jpg",
        },
        {"hands_test.txt": "\ufeffD:\\data\\Palm\\1.JPG\r\n"},
        {
            "train.csv": "label,file\n1,fist/1.jpg\n1,fist/2.jpg",
            "test.csv": "label,file\n2,palm/1.jpg",
        },
        {"splits.csv": "path;Split\nfist/1.jpg;train\nfist/2.jpg;Training\npalm/1.jpg;test"},
        {"lists.xlsx": make_workbook(train=[["fist/1.jpg"], ["2.jpg"]], test=[["palm/1.jpg"]])},
    ],
    ids=lambda lists: next(iter(lists)),
)
def test_subset_lists_split_class_directories(root, lists):
    data = hgdata.load(build(root, CLASS_DIRECTORIES | lists))
    assert subsets(data) == EXPECTED_SPLIT
    assert counts(data).keys() <= {"taken-as-train"}


def test_subset_lists_split_videos(root):
    video(root / "wave/a.mp4"), video(root / "stop/a.mp4")
    build(root, {"train.txt": "wave/a.mp4 1", "val.txt": "stop/a.mp4 2"})
    assert subsets(hgdata.load(root)) == {"wave/a.mp4": "train", "stop/a.mp4": "val"}


@pytest.mark.parametrize(
    "labels",
    [
        {"boxes.json": coco({"a.jpg": [{}], "b.jpg": [{}]})},
        {"boxes.csv": "file,class,x1,y1,x2,y2\na.jpg,palm,20,10,90,60\nb.jpg,palm,20,10,90,60"},
        {"a.txt": f"0 {YOLO_BOX}", "b.txt": f"0 {YOLO_BOX}", "classes.txt": "palm"},
    ],
)
def test_subset_lists_of_stems_split_every_format(root, labels):
    data = hgdata.load(
        build(root, labels | {"a.jpg": None, "b.jpg": None, "train.txt": "a", "val.txt": "b"})
    )
    assert subsets(data) == {"a.jpg": "train", "b.jpg": "val"}
    assert counts(data).keys() <= {"size-corrected"}


def test_val_list_holds_out_from_train_directory(root):
    paths = ["train/palm/1.jpg", "train/palm/2.jpg", "test/palm/3.jpg"]
    data = hgdata.load(build(root, dict.fromkeys(paths) | {"val.txt": "palm/2.jpg"}))
    assert subsets(data) == dict(zip(paths, ["train", "val", "test"], strict=True))


def test_list_that_contradicts_coco_subsets_is_reported(root):
    files = {"train.json": coco({"a.jpg": [{}]}), "a.jpg": None, "train.txt": "a.jpg"}
    assert counts(hgdata.load(build(root, files))) == {}
    assert counts(hgdata.load(build(root, {"test.txt": "a.jpg"}))) == {"files-not-read": 1}


def test_missing_list_entry_matches_no_other_class(root):
    data = hgdata.load(build(root, CLASS_DIRECTORIES | {"test.txt": "palm/1.jpg\npalm/2.jpg"}))
    assert (subsets(data), counts(data)["image-absent"]) == (EXPECTED_SPLIT, 1)


@pytest.mark.parametrize(
    ("lists", "reason"),
    [
        ({"test.txt": "1.jpg"}, "could be any of fist/1.jpg, palm/1.jpg"),
        (
            {
                **dict.fromkeys(["train1.txt", "test2.txt"], "fist/1.jpg"),
                **dict.fromkeys(["train2.txt", "test1.txt"], "palm/1.jpg"),
            },
            "as folds do",
        ),
    ],
)
def test_ambiguous_subset_lists_are_rejected(root, lists, reason):
    assert reason in refusal(build(root, CLASS_DIRECTORIES | lists))


@pytest.mark.parametrize(
    "files",
    [
        {"palm/notes.txt": "1.jpg was taken by the window"},
        {"palm/camera.json": {"iso": 100}, "docs/lighting.txt": "daylight"},
        {"train_log.csv": "epoch,loss\n1,0.5\n2,0.4"},
    ],
)
def test_notes_do_not_affect_class_directories(root, files):
    data = hgdata.load(build(root, CLASS_DIRECTORIES | files))
    assert (len(data), data.classes, subsets(data), counts(data)) == (3, ["fist", "palm"], {}, {})


@pytest.mark.parametrize(
    "files",
    [
        {"runs/classify/train/results.png": None, "runs/classify/train/results.csv": "epoch\n1"},
        {"runs/detect/predict/1.jpg": None, "runs/detect/predict/labels/1.txt": f"0 {YOLO_BOX}"},
        {"runs/train-cls/exp2/train_images.jpg": None},
        {"runs/monday/loss.png": None, "runs/monday/best.pt": b""},
        {"mine/v1/args.yaml": "epochs: 1", "mine/v1/weights/best.pt": b"", "mine/v1/a.png": None},
        {"wandb/run-1/files/media/a.png": None},
    ],
    ids=lambda files: next(iter(files)),
)
def test_trainer_output_is_no_class(root, files):
    data = hgdata.load(build(root, CLASS_DIRECTORIES | files))
    assert (len(data), data.classes, counts(data)) == (3, ["fist", "palm"], {"trainer-output": 1})


def test_working_directory_with_runs_is_the_default_dataset(root, monkeypatch):
    monkeypatch.chdir(build(root, CLASS_DIRECTORIES | {"runs/classify/train/results.png": None}))
    assert hgdata.load().classes == ["fist", "palm"]


def test_class_may_be_named_runs(root):
    assert hgdata.load(build(root, {"runs/1.jpg": None, "walks/1.jpg": None})).classes == [
        "runs",
        "walks",
    ]


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"a.json": {"shapes": []}}, "files-not-read"),
        ({"export.json": [{"image": "a.jpg"}]}, "files-not-read"),
        ({"cvat.xml": '<annotations><image name="a.jpg"/></annotations>'}, "files-not-read"),
        ({"people.xlsx": make_workbook(People=[["name"], ["Ann"]])}, "files-not-read"),
        ({"test.json": ["b"]}, "files-not-read"),
        ({"c.dng": b"raw"}, "media-not-read"),
        ({"c.mp4": b"video"}, "videos-not-read"),
    ],
    ids=lambda value: value if isinstance(value, str) else next(iter(value)),
)
def test_unread_labels_and_media_are_counted(root, files, code):
    assert counts(hgdata.load(build(small_voc(root), files))) == {code: 1}


@pytest.mark.parametrize("name", ["2", "2.jpg_large"])
def test_image_without_an_image_suffix_is_counted(root, name):
    image(root / "palm" / name, format="JPEG")
    assert counts(hgdata.load(build(root, CLASS_DIRECTORIES))) == {"media-not-read": 1}


@pytest.mark.parametrize(
    ("top_directory", "has_hidden_files"), [("", True), ("crops/", True), ("home/crops/", False)]
)
def test_zipped_crop_output_imports_completely(root, top_directory, has_hidden_files):
    for subject in ("ann", "bob"):
        build(root / subject, {"a.jpg": None, "a.xml": voc(("palm", VOC_BOX))})
    hgdata.crop(root, out="crops", pattern="{subject}/*", split="50-50")
    expected = hgdata.load("crops")
    expected_media = [Path(path).read_bytes() for path in expected.media_paths()]
    files = {
        top_directory + path: content
        for path, content in contents_of("crops").items()
        if has_hidden_files or path[0] != "."
    }
    Path("crops.zip").write_bytes(zipped(files | {"__MACOSX/._crops": b""}))
    shutil.rmtree("crops")

    assert hgdata.import_dataset("crops.zip", "copy").notes == []
    actual = hgdata.load("copy")
    assert actual._manifest.samples == expected._manifest.samples
    assert list(actual.samples.subject) == ["ann", "bob"]
    assert actual._manifest.splits == expected._manifest.splits != {}
    assert [Path(path).read_bytes() for path in actual.media_paths()] == expected_media


def test_zipped_manifest_without_media_takes_no_root_outside_the_archive(root):
    Path("set.zip").write_bytes(zipped(hgdata.import_dataset(small_voc(root), "set").path))
    assert counts(hgdata.import_dataset("set.zip", "copy")) == {"media-not-in-archive": 1}
    assert list(hgdata.load("copy").media_paths()) == [None, None]
    hgdata.import_dataset("set.zip", "whole", media_root=root)
    assert list(hgdata.load("whole").media_paths()) == list(hgdata.load("set").media_paths())
