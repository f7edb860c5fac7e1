from pathlib import Path

import pytest
from builders import build, coco, counts, written_coco

import hgdata

CLASSES = ["myleft", "myright", "yourleft", "no", "face"]


@pytest.fixture
def data(root):
    images = {
        "a.jpg": [{"category_id": number} for number in range(1, 5)],
        "b.jpg": [{"category_id": 5}],
    }
    return hgdata.load(build(root, {"a.json": coco(images, CLASSES), "a.jpg": None, "b.jpg": None}))


def own_map(text):
    Path("map.yaml").write_text(text)
    return "map.yaml"


@pytest.mark.parametrize(
    ("name", "classes", "labels"),
    [
        ("hand", ["hand"], ["hand"] * 5),
        ("sides", ["left", "right", "no", "face"], ["left", "right", "left", "no", "face"]),
    ],
)
def test_shipped_maps(data, name, classes, labels):
    mapped = data.map_classes(name)
    assert (mapped.classes, list(mapped.objects.label)) == (classes, labels)
    assert data.classes == list(data.objects.label) == CLASSES


@pytest.mark.parametrize(
    ("text", "classes", "objects"),
    [
        ("rename: {no: yes, MyLeft: myright}", ["myright", "yourleft", "yes", "face"], 5),
        ("rename: {myleft: myright, myright: myleft}", ["myright", "myleft", *CLASSES[2:]], 5),
        ("drop: [face, no]", CLASSES[:3], 3),
        ("rename: {'*': hand, face: null}", ["hand"], 4),
        ("order: [face, no]", ["face", "no", *CLASSES[:3]], 5),
        ("order: [face, mine]\nrename: {my*: mine}\ndrop: ['*']", ["face", "mine"], 3),
    ],
)
def test_own_maps_rename_merge_drop_and_order(data, text, classes, objects):
    result = data.map_classes(own_map(text)).export("out", "coco")
    assert (result.classes, result.objects, result.samples) == (classes, objects, 2)
    assert counts(result).get("objects-dropped", 0) == 5 - objects
    assert [(each["id"], each["name"]) for each in written_coco("out")["categories"]] == list(
        enumerate(classes, 1)
    )


def test_a_misspelt_name_is_counted(data):
    assert counts(data.map_classes(own_map("drop: [face, fase]")))["class-not-in-dataset"] == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("drop: [dog]", "matches no class"),
        ("drop: ['*']", "drops every class"),
        ("renme: {a: b}", "renme"),
        ("rename: {face: a, face: b}", "twice"),
    ],
)
def test_a_bad_map_is_refused(data, text, cause):
    with pytest.raises(hgdata.DataError, match=cause):
        data.map_classes(own_map(text))


def test_images_of_a_dropped_class_leave_the_split_too(root):
    data = hgdata.load(build(root, dict.fromkeys(["train/palm/a.jpg", "test/idle/a.jpg"])))
    mapped = data.map_classes(own_map("drop: [idle]"))
    assert (
        list(mapped.samples.id) == list(mapped.splits["official"].sample_id) == ["train/palm/a.jpg"]
    )


def test_classes_that_differ_in_case_can_be_told_apart(root):
    data = hgdata.load(build(root, {"a.json": coco({"a.jpg": []}, ["a", "A", "upright"])}))
    assert data.map_classes(own_map("drop: [a]\nrename:")).classes == ["A", "upright"]
    with pytest.raises(hgdata.DataError, match="matches no class"):
        data.map_classes("sides")
