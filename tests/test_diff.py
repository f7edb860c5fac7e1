import json

import pytest
from builders import COCO_BOX, VOC_BOX, build, coco, counts, frame_folder, photo, video, voc

import hgdata


def dataset(folder, images, classes=("palm", "fist")):
    for seed, name in enumerate(images):
        photo(folder / name, seed, (200, 100))
    return build(folder, {"labels.json": coco(images, classes)})


def moved(by):
    return {"bbox": [COCO_BOX[0] + by, *COCO_BOX[1:]]}


@pytest.mark.parametrize("media", ["copy", "none"])
@pytest.mark.parametrize("to", ["coco", "voc", "csv"])
def test_an_export_equals_its_source_though_names_clash(root, to, media):
    names = ["s1/a.jpg", "s2/a.jpg", "s2/A.png", "s1/b.jpg", "s2/c?.jpg"]
    dataset(root, {name: [moved(n * 3.25)] for n, name in enumerate(names)})
    hgdata.convert(root, to=to, media=media, out="out")
    for sides in ((root, "out"), ("out", root)):
        result = hgdata.diff(*sides, tolerance=0.01)
        assert (result.differences, result.matched_objects) == ({}, 5)


@pytest.mark.parametrize(
    ("to", "task", "aside"),
    [("yolo", "pose", 2), ("darknet", "detect", 3), ("folders", "detect", 3)],
)
def test_what_a_format_cannot_hold_is_no_difference(to, task, aside):
    hgdata.fetch("demo", limit=4)
    hgdata.convert("demo", to=to, task=task, out="out")
    result = hgdata.diff("demo", "out", pictures=True)
    assert (result.equal, counts(result)) == (True, {"not-compared": aside})


def test_every_kind_of_difference(root, cli):
    far, outline = {"bbox": [150, 50, 20, 20]}, [[20, 10, 100, 10, 20, 60]]
    pairs = {
        "same": ([{}, far], [far, moved(0.4)]),
        "moved": ([{}], [moved(2)]),
        "relabelled": ([{}, far], [far, {"category_id": 2}]),
        "lost": ([{}, far], [{}]),
        "gained": ([], [{}]),
        "crowd": ([{}], [{"iscrowd": 1}]),
        "score": ([{"score": 0.5}], [{"score": 0.6}]),
        "outline": ([{"segmentation": outline}], [{"segmentation": [[21, *outline[0][1:]]]}]),
        "keypoints": ([{"keypoints": [30, 20, 2]}], [{"keypoints": [30, 20, 1]}]),
    }
    a = dataset(root / "a", {f"{k}.jpg": v for k, (v, _) in pairs.items()} | {"old.jpg": []})
    b = dataset(root / "b", {f"{k}.jpg": v for k, (_, v) in pairs.items()}, ["palm", "fist", "ok"])
    result = json.loads(cli("diff", a, b, "--json", code=1).stdout)
    assert {each["code"]: each["sample"] for each in result["changes"]} == {
        "class-only-in-b": None,
        "sample-only-in-a": "old.jpg",
        "box": "moved.jpg",
        "object-label": "relabelled.jpg",
        "object-only-in-a": "lost.jpg",
        "object-only-in-b": "gained.jpg",
        "ignore": "crowd.jpg",
        "score": "score.jpg",
        "outline": "outline.jpg",
        "keypoints": "keypoints.jpg",
    }
    assert (set(result["differences"].values()), result["largest_shift"]) == ({1}, 2)
    assert "moved.jpg: palm 20 10 100 60 -> 22 10 102 60" in cli("diff", a, b, code=1).stdout
    assert "box" not in hgdata.diff(a, b, tolerance=2).differences


def test_losing_every_box_is_a_difference(root):
    dataset(root, {"a.jpg": [{}]})
    hgdata.convert(root, to="voc", out="out")
    build("out", {"Annotations/a.xml": voc()})
    assert hgdata.diff(root, "out").differences == {"object-only-in-a": 1}


def test_the_voc_offset_is_named(root, cli):
    a = dataset(root / "a", {"a.jpg": [{"bbox": [21, 11, 79, 49]}]}, ["palm"])
    b = build(root / "b", {"a.jpg": None, "a.xml": voc(("palm", VOC_BOX))})
    assert "--no-voc-offset" in cli("diff", a, b, code=1).stderr
    assert "Labels are the same" in cli("diff", a, b, "--no-voc-offset").stdout
    assert hgdata.diff(a, b, voc_offset=False, pictures=True).differences == {"picture": 1}


def test_renamed_files_match_by_content(root):
    a = dataset(root / "a", {"1.jpg": [{}], "2.jpg": []})
    assert hgdata.diff(a, dataset(root / "b", {"x.jpg": [{}], "y.jpg": []})).equal


def test_subsets(root):
    hgdata.import_dataset(dataset(root, {f"{n}.jpg": [{}] for n in range(10)}), "mine")
    hgdata.split("mine", protocol="80-20")
    hgdata.split("mine", folds=5)
    hgdata.convert("mine", to="yolo", split="5-fold", fold=3, out="out")
    assert hgdata.diff("mine", "out", split="5-fold", fold=3).equal
    assert hgdata.diff("mine", "out", split="5-fold", fold=2).differences == {"subset": 4}
    assert hgdata.diff("mine", "out", split="none").equal


def test_clips(root):
    for side, frames in (("a", 5), ("b", 6)):
        video(root / f"{side}/wave/1.mp4", frames)
        frame_folder(root / f"{side}-frames/wave/1.5", frames)
    assert hgdata.diff(root / "a", root / "b").differences == {"frames": 1}
    result = hgdata.diff(root / "a-frames", root / "b-frames", pattern="{label}/*/")
    assert result.differences == {"frames": 1}


def test_a_name_that_moved_to_another_subset(root):
    for subset, first in (("train", 0), ("val", 6)):
        names = [photo(root / f"{subset}/{n}.jpg", first + n, (200, 100)).name for n in range(6)]
        build(
            root, {f"{subset}/a.json": coco({n: [moved(first + i)] for i, n in enumerate(names)})}
        )
    hgdata.convert(root, to="coco", split="50,50", out="out")
    assert hgdata.diff(root, "out", split="none", pictures=True).equal


def test_a_pattern_is_not_for_the_export(root):
    for seed, name in enumerate(["s1/palm/1.jpg", "s2/fist/1.jpg"]):
        photo(root / name, seed)
    hgdata.convert(root, to="coco", pattern="{subject}/{label}/*.jpg", out="out")
    assert hgdata.diff(root, "out", pattern="{subject}/{label}/*.jpg").equal


def test_masks_and_outlines(root):
    first, second = ({"segmentation": [[21, 11, 99, 11, x, 59]]} for x in (21, 99))
    a, b = dataset(root / "a", {"1.jpg": [first, second]}), root / "b"
    assert hgdata.diff(a, dataset(b, {"1.jpg": [second, first]})).equal
    hgdata.convert(a, to="yolo", task="segment", out="out")
    assert hgdata.diff(a, "out").equal
    for folder, ones in ((a, 50), (b, 4000)):
        mask = {"size": [100, 200], "counts": [0, ones, 20_000 - ones]}
        dataset(folder, {"1.jpg": [{"segmentation": mask}]})
    assert hgdata.diff(a, b).differences == {"mask": 1}
