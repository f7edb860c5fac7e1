import os

import pytest
from builders import VOC_BOX, YOLO_BOX, build, coco, counts, refusal, small_voc, subsets, voc

import hgdata
from hgdata.formats import tree


def test_two_formats_side_by_side_need_a_choice(root):
    build(small_voc(root), {"a.txt": f"0 {YOLO_BOX}", "classes.txt": "fist"})
    assert "both voc (a.xml) and yolo (a.txt)" in refusal(root)
    assert hgdata.load(root, format="yolo").classes == ["fist"]
    assert hgdata.load(root, format="voc").classes == ["palm"]


def test_other_files_do_not_confuse_it(root):
    others = {"notes.json": {"categories": []}, "README.txt": "1 2 3 4 5", "pom.xml": "<project/>"}
    table = {"labels.csv": "filename,class,xmin,ymin,xmax,ymax\n"}
    data = hgdata.load(build(small_voc(root), others | table))
    assert (len(data), counts(data)) == (2, {"csv-not-read": 1})


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"a.jpg": None},
        {"annotations.xml": "<annotations><image/></annotations>", "images/a.jpg": None},
        {"palm/a.jpg": None, "palm/a.json": {"shapes": []}},
        {"a.json": coco({})},
        {"train/a.jpg": None, "test/a.jpg": None},
        {"annotations.xml": "<annotations/>", "s1/a.jpg": None, "s2/a.jpg": None},
    ],
)
def test_reading_nothing_is_an_error(root, files):
    assert "Found no VOC, COCO, YOLO, CSV or class-folder data" in refusal(build(root, files))


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        (["Training", "valid"], ["train", "val"]),
        (["hands_train", "hands_test"], ["train", "test"]),
        (["train_station", "park"], []),
        (["test_project/train", "test_project/val"], ["train", "val"]),
        (["photos", "test"], ["train", "test"]),
    ],
)
def test_subsets_from_folder_names(root, folders, expected):
    for folder in folders:
        build(root / folder, {"a.jpg": None, "a.xml": voc(("palm", VOC_BOX))})
    assert subsets(hgdata.load(root)) == {
        f"{f}/a.jpg": s for f, s in zip(folders, expected, strict=False)
    }


def test_linked_folders_are_followed_but_not_in_circles(root):
    os.symlink(small_voc(root.parent / "elsewhere"), root / "linked")
    os.symlink(root, root / "loop")
    os.symlink(root.parent, root / "up")
    assert list(hgdata.load(root).samples.path) == ["linked/a.jpg", "linked/b.jpg"]


def test_an_export_inside_the_source_is_not_read_as_part_of_it(root):
    hgdata.convert(small_voc(root), to="yolo", out=root / "yolo")
    assert len(hgdata.load(root)) == 2


def test_a_name_that_is_not_unicode_is_named(root):
    (small_voc(root) / os.fsdecode(b"\xff.jpg")).touch()
    assert "not valid Unicode" in refusal(root)


def test_too_many_files_are_refused(root, monkeypatch):
    monkeypatch.setattr(tree, "MAX_FILES", 3)
    assert "over the limit of 3 files" in refusal(small_voc(root))
