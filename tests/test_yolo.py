from pathlib import Path

import pytest
import yaml
from builders import BOX, YOLO_BOX, boxes, build, coco, counts, refusal, subsets

import hgdata

NAMES = "names: [palm, fist]\n"
PALM, FIST = [("palm", *BOX)], [("fist", *BOX)]


def one_image(root, rows, description=NAMES):
    return build(root, {"data.yaml": description, "images/a.jpg": None, "labels/a.txt": rows})


def written_rows(path):
    return [list(map(float, line.split())) for line in Path(path).read_text().splitlines()]


@pytest.mark.parametrize(
    "rows",
    [
        f"\ufeff\r\n1 {YOLO_BOX} \r\n\r\n",
        f"1 {YOLO_BOX}\r".encode("utf-16"),
        "1.0\t3e-1\t0.35\t.4\t0.5",
        "1,0.3,0.35,0.4,0.5",
        "1, 0.3, 0.35, 0.4, 0.5,",
        "1;0,3;0,35;0,4;0,5",
        "1 0,3 0,35 0,4 0,5",
        f"class x y w h\n# checked\n1 {YOLO_BOX} # the fist",
        f"fist {YOLO_BOX}",
        f"1 {YOLO_BOX} 0.9",
        "1 0.1 0.1 0.5 0.1 0.1 0.6",
        f"1 {YOLO_BOX} 0.2 0.2 2",
        "1 0.3000005 0.3500005 0.4 0.4999995",
    ],
)
def test_spellings_of_one_row(root, rows):
    assert boxes(one_image(root, rows)) == {"images/a.jpg": FIST}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (f"2 {YOLO_BOX}", "class 2 is not among the 2"),
        (f"-1 {YOLO_BOX}", "class -1"),
        ("0 0.3 0.35 0.4", "has 4 values"),
        ("0 60 35 80 50", "fractions"),
        ("0 0.3 nan 0.4 0.5", "'nan'"),
        (f"0 {YOLO_BOX} 0.1 0.2 0.3", "fit no box"),
    ],
)
def test_a_bad_row_is_named_by_its_line(root, row, cause):
    message = refusal(one_image(root, f"0 {YOLO_BOX}\n\n{row}\n"))
    assert "labels/a.txt:3" in message
    assert cause in message


@pytest.mark.parametrize(
    ("description", "classes"),
    [
        ("names: [no, on, 01, 1.0, null_sign]", ["no", "on", "01", "1.0", "null_sign"]),
        ("\ufeffNames:\r\n  '1': b\r\n  0: a\r\n", ["a", "b"]),
        ("nc: 5\nnames: [a, b]", ["a", "b"]),
        ("train: images\rnames: [é, e\u0301]\r", ["é"]),
        ('{"train": "images", "names": ["a"]}', ["a"]),
    ],
)
def test_class_names_stay_text(root, description, classes):
    assert (
        hgdata.convert(one_image(root, f"0 {YOLO_BOX}", description), to="yolo", out="out").classes
        == classes
    )
    assert list(yaml.safe_load(Path("out/data.yaml").read_text())["names"].values()) == classes


@pytest.mark.parametrize(
    "description",
    ["names:\n  0: a\n  0: b", "names: [a, b", "names: [[a]]", "names:\n  0:a\n  1:b"],
)
def test_a_bad_description_is_refused(root, description):
    assert "data.yaml" in refusal(one_image(root, f"0 {YOLO_BOX}", description))


def test_without_names_classes_keep_their_numbers(root):
    data = hgdata.load(build(root, {"a.jpg": None, "a.txt": f"2 {YOLO_BOX}"}))
    assert (data.classes, counts(data)) == (["0", "1", "2"], {"no-class-names": 3})


def test_each_labelimg_folder_has_its_own_class_order(root):
    for subset, names in (("train", "palm\nfist\n"), ("test", "fist\npalm\n")):
        build(root / subset, {"classes.txt": names, "a.jpg": None, "a.txt": f"0 {YOLO_BOX}"})
    assert boxes(root) == {"test/a.jpg": FIST, "train/a.jpg": PALM}


def test_a_label_never_strays_to_another_folders_image(root):
    labels = dict.fromkeys(
        ["labels/s1/1.txt", "labels/s1/2.txt", "labels/s2/3.txt"], f"0 {YOLO_BOX}"
    )
    images = dict.fromkeys(
        ["images/s1/1.jpg", "images/s2/2.jpg", "images/s2/3.JPG", "runs/plot.png"]
    )
    data = hgdata.load(build(root, {"data.yaml": NAMES, **labels, **images}))
    assert boxes(data) == {"images/s1/1.jpg": PALM, "images/s2/2.jpg": [], "images/s2/3.JPG": PALM}
    assert counts(data) == {"image-absent": 1, "no-label-file": 1, "image-not-listed": 1}


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ("train: ../a/images\nval: C:\\x\\b\\images\ntest: ../test/images", ["train", "val"]),
        ("path: /content/set\ntrain: [a/images, b/images]", ["train", "train"]),
        ("train: a/images\nval: a/images\ntest: b/images", ["train", "test"]),
        ("train: .\nval: b/images", ["train", "val"]),
        ("train: one.txt\nvalidation: two.txt", ["train", "val"]),
    ],
)
def test_subsets_come_from_the_description(root, entries, expected):
    files = {
        "data.yaml": NAMES + entries,
        "one.txt": "./a/images/1.jpg",
        "two.txt": "/old/b/images/1.jpg",
    }
    for folder in "ab":
        files |= {f"{folder}/images/1.jpg": None, f"{folder}/labels/1.txt": f"0 {YOLO_BOX}"}
    assert subsets(hgdata.load(build(root, files))) == dict(
        zip(["a/images/1.jpg", "b/images/1.jpg"], expected, strict=True)
    )


def test_parts_of_a_dataset_can_be_named(root):
    for subset in ("train", "valid"):
        build(root / subset, {"images/a.jpg": None, "labels/a.txt": f"1 {YOLO_BOX}"})
    build(root, {"data.yaml": NAMES + "train: ../train/images\nval: ../valid/images"})
    assert boxes(root / "valid") == {"images/a.jpg": FIST}
    assert len(hgdata.load(root / "data.yaml")) == 2


@pytest.mark.parametrize("title", ["Classes", "class_name", "LABELS", "My gestures:"])
def test_a_title_in_a_class_list_shifts_no_class(root, title):
    build(root, {"a.jpg": None, "a.txt": f"1 {YOLO_BOX}", "classes.txt": f"{title}\npalm\nfist\n"})
    assert f"{title!r} could be a title" in refusal(root)
    build(root, {"classes.txt": f"id;{title}\n0;palm\n1;fist\n"})
    assert boxes(root) == {"a.jpg": [("fist", *BOX)]}
    build(root, {"classes.txt": f"{title}\nfist\n"})  # with a title, there would be no class 1
    assert boxes(root) == {"a.jpg": [("fist", *BOX)]}


def test_darknet_counts_catch_a_title_line(root):
    files = {
        "obj.data": "classes = 2\nnames = data/obj.names",
        "a.jpg": None,
        "a.txt": f"0 {YOLO_BOX}",
    }
    assert "obj.names lists 3" in refusal(
        build(root, files | {"obj.names": "My classes\npalm\nfist"})
    )


def test_labels_without_images_say_why(root):
    assert "record no image sizes" in refusal(build(root, {"labels/a.txt": f"0 {YOLO_BOX}"}))


def test_the_description_has_no_machine_path_and_never_validates_on_test(root):
    build(
        root,
        {
            "train.json": coco({"a.jpg": [{}]}),
            "test.json": coco({"b.jpg": []}),
            "a.jpg": None,
            "b.jpg": None,
        },
    )
    assert counts(hgdata.convert(root, to="yolo", out="out")) == {"val-is-train": 1}
    assert yaml.safe_load(Path("out/data.yaml").read_text()) == {
        "train": "images/train",
        "val": "images/train",
        "test": "images/test",
        "nc": 2,
        "names": {0: "palm", 1: "fist"},
    }
    assert Path("out/labels/test/b.txt").read_text() == ""


def test_segment_rows_are_all_outlines(root):
    two_parts = [[20, 10, 40, 10, 20, 30], [60, 10, 220, 10, 60, 30]]
    build(root, {"a.json": coco({"a.jpg": [{"segmentation": two_parts}, {}]}), "a.jpg": None})
    found = counts(hgdata.convert(root, to="yolo", task="segment", out="out"))
    joined, rectangle = written_rows("out/labels/train/a.txt")
    assert joined[1::2] == [0.1, 0.2, 0.3, 1, 0.3, 0.3, 0.2, 0.1]
    assert rectangle == [0, 0.1, 0.1, 0.5, 0.1, 0.5, 0.6, 0.1, 0.6]
    assert found.items() >= {"outline-joined": 1, "outline-clipped": 1, "box-as-outline": 1}.items()


def test_pose_rows_all_have_the_declared_shape(root):
    build(
        root,
        {"a.json": coco({"a.jpg": [{"keypoints": [40, 20, 2, 250, 20, 1]}, {}]}), "a.jpg": None},
    )
    found = counts(hgdata.convert(root, to="yolo", task="pose", out="out"))
    assert [row[5:] for row in written_rows("out/labels/train/a.txt")] == [
        [0.2, 0.2, 2, 0, 0, 0],
        [0] * 6,
    ]
    assert found.items() >= {"keypoint-outside": 1, "keypoints-absent": 1}.items()
    assert list(hgdata.load("out").objects.keypoints[0]) == [40, 20, 2, 0, 0, 0]


def test_two_number_keypoints_are_not_an_outline(root):
    data = hgdata.load(one_image(root, f"0 {YOLO_BOX} 0.2 0.2 0 0", NAMES + "kpt_shape: [2, 2]"))
    assert (boxes(data), list(data.objects.keypoints[0])) == (
        {"images/a.jpg": PALM},
        [40, 20, 2, 0, 0, 0],
    )


@pytest.mark.parametrize("task", ["segment", "pose"])
def test_a_task_needs_its_kind_of_label(root, task):
    with pytest.raises(hgdata.UsageError, match="has none"):
        hgdata.convert(one_image(root, f"0 {YOLO_BOX}"), to="yolo", task=task)


def test_a_pose_without_its_shape_is_not_taken_for_an_outline(root):
    row = "0 0.8 0.8 0.2 0.2 0.72 0.72 0.88 0.75 0 0 0.8 0.88 0.75 0.8"
    data = hgdata.load(one_image(root, row))
    assert boxes(data) == {"images/a.jpg": [("palm", 140, 70, 180, 90)]}
    assert list(data.objects.keypoints[0][2::3]) == [2, 2, 0, 2, 2]


def test_class_names_may_start_with_their_number(root):
    build(root, {"classes.txt": "0 fingers\n1 finger", "a.jpg": None, "a.txt": f"0 {YOLO_BOX}"})
    assert hgdata.load(root).classes == ["0 fingers", "1 finger"]


def test_a_list_beside_the_labels_that_contradicts_the_description_is_refused(root):
    build(one_image(root, f"0 {YOLO_BOX}"), {"labels/classes.txt": "fist\npalm"})
    assert "names other classes than labels/classes.txt" in refusal(root)


def test_autosplit_lists_count_and_predictions_do_not(root):
    lists = {"autosplit_train.txt": "./images/a.jpg", "autosplit_val.txt": "./images/b.jpg"}
    predicted = {"runs/detect/p/a.jpg": None, "runs/detect/p/labels/a.txt": f"0 {YOLO_BOX}"}
    build(one_image(root, f"0 {YOLO_BOX}"), {"images/b.jpg": None, **lists, **predicted})
    data = hgdata.load(root)
    assert (len(data), subsets(data)) == (2, {"images/a.jpg": "train", "images/b.jpg": "val"})
