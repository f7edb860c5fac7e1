import os

import pytest
from builders import build, coco, counts, refusal, subsets

import hgdata


def labels(data):
    return dict(zip(data.samples.path, data.samples.label, strict=True))


@pytest.mark.parametrize(
    ("paths", "expected_labels", "expected_subsets"),
    [
        (["palm/a.jpg", "fist/a.PNG"], ["palm", "fist"], []),
        (["Dataset/images/10/a.jpg", "Dataset/images/2/a.jpg"], ["10", "2"], []),
        (["train/palm/a.jpg", "valid/palm/a.jpg"], ["palm", "palm"], ["train", "val"]),
        (["palm/train/a.jpg", "fist/test/a.jpg"], ["palm", "fist"], ["train", "test"]),
        (["bus/a.jpg", "train/a.jpg"], ["bus", "train"], []),
        (["train/bus/a.jpg", "train/train/a.jpg"], ["bus", "train"], ["train", "train"]),
        (["palm/a.jpg", "palm/more/a.jpg", "Ann/a.jpg"], ["palm", "palm", "Ann"], []),
        (
            ["seg_train/seg_train/palm/a.jpg", "seg_test/palm/a.jpg"],
            ["palm"] * 2,
            ["train", "test"],
        ),
    ],
)
def test_layouts(root, paths, expected_labels, expected_subsets):
    data = hgdata.load(
        build(root, dict.fromkeys(paths) | {"__MACOSX/x/a.jpg": b"", "._a.jpg": b""})
    )
    assert labels(data) == dict(zip(paths, expected_labels, strict=True))
    assert subsets(data) == dict(zip(paths, expected_subsets, strict=False))


def test_a_pattern_gives_subject_label_and_more(root):
    build(
        root, dict.fromkeys(["set/ann/palm/1_dark.JPG", "set/bob/fist/2_lit.jpg", "set/cover.jpg"])
    )
    hgdata.import_dataset(root, "mine", pattern="{subject}/{label}/*_{light}.jpg")
    data = hgdata.load("mine")
    assert data.classes == ["fist", "palm"]
    assert data.samples[["subject", "label", "extra"]].values.tolist() == [
        ["ann", "palm", '{"light":"dark"}'],
        ["bob", "fist", '{"light":"lit"}'],
    ]
    assert "set/ann/palm/1_dark.JPG" in refusal(root, pattern="{label}/*.png")


def test_images_are_filed_under_their_one_class_in_equal_folders(root):
    classes = ["a/b", "CON", "a_b", "unused"]
    train = coco(
        {"1.jpg": [{}, {}], "2.jpg": [{"category_id": 2}], "3.jpg": [{}, {"category_id": 2}]},
        classes,
    )
    val = coco({"4.jpg": [{"category_id": 3}], "5.jpg": []}, classes)
    build(root, {"train.json": train, "val.json": val} | {f"{n}.jpg": None for n in range(1, 6)})
    result = hgdata.convert(root, to="folders", out="out")
    assert counts(result) == {"no-single-class": 2, "boxes": 4, "empty-class-folder": 3}
    assert (
        sorted(os.listdir("out/train")) == sorted(os.listdir("out/val")) == ["_CON", "a_b", "a_b_2"]
    )
    again = hgdata.load("out")
    assert again.classes == classes
    assert labels(again) == {
        "train/_CON/2.jpg": "CON",
        "train/a_b_2/1.jpg": "a/b",
        "val/a_b/4.jpg": "a_b",
    }


@pytest.mark.parametrize(
    ("format_name", "kept"), [("coco", True), ("csv", True), ("voc", False), ("yolo", False)]
)
def test_image_labels_are_kept_or_counted(root, format_name, kept):
    result = hgdata.convert(
        build(root, {"palm/a.jpg": None, "fist/b.jpg": None}), to=format_name, out="out"
    )
    assert counts(result).get("image-labels") == (None if kept else 2)
    assert hgdata.load("out").samples.label.dropna().tolist() == (["fist", "palm"] if kept else [])


@pytest.mark.parametrize(
    "paths", [["s1/palm/a.jpg", "s2/palm/a.jpg"], ["Dataset/0/a.jpg", "Examples/a.jpg"]]
)
def test_two_levels_that_could_both_be_the_class_need_a_pattern(root, paths):
    assert "--pattern" in refusal(build(root, dict.fromkeys(paths)))


def test_a_pattern_that_fits_two_ways_is_refused(root):
    build(root, {"thumbs_up_1.png": None})
    assert "'thumbs_up'" in refusal(root, pattern="{label}_*.png")
    assert hgdata.load(root, pattern="{label}_#.png").classes == ["thumbs_up"]
