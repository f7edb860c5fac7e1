"""On synthetic miniatures: the real files may not be passed on."""

import json
from pathlib import Path

import pytest
from builders import BOX, boxes, build, counts, image, photo, subsets, written_coco
from lxml import etree
from miniatures import prepared
from miniatures.oxford_hand import EMPTY, FOLDERS, hand, write_photo

import hgdata


def fetched(root, **options):
    stored = hgdata.fetch("oxford-hand", source=root, accept_terms=True, **options)
    return hgdata.load("oxford-hand"), counts(stored)


def test_corners_are_y_then_x_and_count_from_one(root):
    write_photo(root, "test", "VOC2010_6", hand())
    data, _ = fetched(root)
    assert list(boxes(data).values()) == [[("left", *BOX)]]
    assert data.objects.segmentation[0][0].tolist() == [
        20.5,
        10.5,
        99.5,
        10.5,
        99.5,
        59.5,
        20.5,
        59.5,
    ]


def test_voc_gets_the_official_upright_box_back(root):
    corners = [(370.91, 300.0), (393.0, 277.18), (410.70, 294.0), (388.0, 316.85)]
    write_photo(root, "test", "VOC2007_1", hand(corners), size=(500, 375))
    fetched(root)[0].export("out", "voc")
    box = etree.parse("out/Annotations/VOC2007_1.xml").find("object/bndbox")
    assert [float(each.text) for each in box] == [370.91, 277.18, 410.70, 316.85]


def test_sides_and_the_fields_that_some_hands_lack(root):
    hands = hand(side="L"), hand(side="R", truncated=1), hand(side=EMPTY), hand(side=None)
    write_photo(root, "train", "Buffy_1", *hands)
    data, _ = fetched(root)
    assert data.objects.label.tolist() == ["left", "right", "hand", "hand"]
    assert data.objects.extra.dropna().map(json.loads).to_dict() == {1: {"truncated": 1}}
    assert data.map_classes("hand").classes == ["hand"]


def test_small_is_told_by_the_rotated_rectangle(root):
    just_small = [(10, 10), (60, 10), (60, 40), (10, 40)]  # 1,500, but 1,581 with end pixels
    just_big = [(10, 10), (60.1, 10), (60.1, 40), (10, 40)]
    slanted = [(50, 10), (75, 35), (50, 60), (25, 35)]  # 1,250, in an upright box of 2,500
    write_photo(root, "test", "a", hand(just_small), hand(just_big), hand(slanted))
    assert fetched(root)[0].objects.ignore.tolist() == [True, False, True]


def test_a_box_over_the_edge_is_clipped_and_its_polygon_is_not(root):
    write_photo(root, "test", "a", hand([(-9, 21), (50, 21), (50, 165), (-9, 165)]))
    data, notes = fetched(root)
    assert (list(boxes(data).values()), notes["box-clipped"]) == ([[("left", 0, 20, 50, 100)]], 1)
    assert data.objects.segmentation[0][0][[0, 5]].tolist() == [-9.5, 164.5]


@pytest.mark.parametrize("format_name", ["voc", "yolo", "coco"])
def test_equal_names_stay_apart_and_validation_stays_out_of_train(root, server, format_name):
    hgdata.fetch(**prepared("oxford-hand", root, server)[1])
    data = hgdata.load("oxford-hand")
    assert subsets(data) == {
        "train/Buffy_1": "train",
        "train/VOC2007_1": "train",
        "val/Movie_boy_1": "val",
        "test/VOC2007_1": "test",
    }
    data.export("out", format_name)
    test = hgdata.load("out").select(subset="test")
    assert (test.samples.width.tolist(), test.objects.label.tolist()) == ([300], ["left"])


def test_gaps_are_counted_and_damage_is_named(root, cli, store):
    for stem in "abc":
        write_photo(root, "test", stem, hand())
    folder = root / FOLDERS["test"]
    (folder / "images/a.jpg").unlink()
    image(folder / "images/d.jpg")
    build(folder, {"annotations/b.mat": b"junk"})
    said = cli("fetch", "oxford-hand", "--from", folder, "--accept-terms", code=1).stderr
    assert "annotations/b.mat: is not an Oxford Hand label file" in said
    data, notes = fetched(folder, skip_bad=True)
    assert data.samples.id.tolist() == ["test/c"]
    assert notes.items() >= {"media-missing": 1, "image-not-listed": 1, "skipped-bad": 1}.items()
    assert Path(store, "datasets/oxford-hand/missing.txt").read_text() == "test/a\n"


def test_small_hands_are_ignored_only_in_held_out_subsets(root):
    small = hand([(10, 10), (30, 10), (30, 30), (10, 30)])
    for number in range(10):
        write_photo(root, "test" if number < 5 else "train", f"Inria_{number}", small)
    data, _ = fetched(root)
    assert data.objects.ignore.tolist() == [False] * 5 + [True] * 5
    resplit = data.with_split(ratios="60,20,20", group_by="none")
    resplit.export("out", "coco")
    for subset, expected in ("train", [0] * 6), ("val", [1] * 2), ("test", [1] * 2):
        annotations = written_coco("out", subset)["annotations"]
        assert [annotation["iscrowd"] for annotation in annotations] == expected
        assert resplit.select(subset=subset).objects.ignore.tolist() == expected
    assert hgdata.diff(resplit, "out").equal


def test_stills_of_one_film_are_a_group(root):
    for stem in "Buffy_1", "Buffy_20", "Movie_4weds_3", "Movie_apollo13_1", "Poselet_2":
        write_photo(root, "train", stem, hand())
    groups = fetched(root)[0].samples.sort_values("id").group.fillna("")
    assert groups.tolist() == ["Buffy", "Buffy", "Movie_4weds", "Movie_apollo13", ""]


def test_small_hands_are_trained_on_and_not_evaluated_under_a_new_split(root):
    small = hand([(10, 10), (30, 10), (30, 30), (10, 30)])
    big = hand([(101, 11), (190, 11), (190, 90), (101, 90)])
    for number in range(4):
        write_photo(root, "test" if number < 2 else "train", f"Inria_{number}", small, big)
        photo(next(root.rglob(f"Inria_{number}.jpg")), number, (200, 100))
    data, _ = fetched(root)
    official = subsets(data)
    swapped = {id_: "val" if subset == "train" else "train" for id_, subset in official.items()}
    data._manifest.splits = {"swapped": [swapped]}
    for subset, expected in ("train", [0, 0]), ("val", [1, 0]):
        assert hgdata.torch_dataset(data, subset=subset)[0][1]["iscrowd"].tolist() == expected
    big_hands = data.objects[data.objects.x1 == 100].assign(score=1.0)
    assert hgdata.evaluate(data, predictions=big_hands, save=False).recall == 1
    assert hgdata.crop(data).subsets == {"train": 4, "val": 2}
