"""Exports load in the tools that they are written for."""

from pathlib import Path

import pytest
import yaml
from builders import BOX, YOLO_BOX, build, coco, white_patch, written_coco
from PIL import Image
from pillow_heif import register_heif_opener
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import hgdata
from hgdata.hand_points import BONES


def test_coco_export_with_missing_keypoints_evaluates_in_pycocotools(root):
    keypoints = [value for index in range(21) for value in (25 + 3 * index, 20 + index, 2)]
    document = coco({"a.jpg": [{"keypoints": keypoints}, {"bbox": [120, 10, 50, 50]}]}, ["hand"])
    hgdata.convert(build(root, {"a.json": document, "a.jpg": None}), to="coco", out="out")
    ground_truth = COCO("out/annotations/instances_train.json")
    assert [annotation["num_keypoints"] for annotation in ground_truth.anns.values()] == [21, 0]
    prediction = {"image_id": 1, "category_id": 1, "keypoints": keypoints, "score": 1}
    evaluation = COCOeval(ground_truth, ground_truth.loadRes([prediction]), "keypoints")
    evaluation.params.kpt_oks_sigmas = evaluation.params.kpt_oks_sigmas[:1].repeat(21)
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    assert evaluation.stats[0] == pytest.approx(1)
    assert hgdata.diff(root, "out").equal
    assert hgdata.load("out").objects.keypoints[1] is None


@pytest.mark.parametrize(("keypoint_count", "expected"), [(21, BONES), (5, [])])
def test_coco_export_of_unnamed_hand_keypoints_has_a_skeleton(root, keypoint_count, expected):
    files = {
        "images/a.jpg": None,
        "labels/a.txt": f"0 {YOLO_BOX}{' 0.3 0.3 2' * keypoint_count}",
        "data.yaml": f"names: [hand]\nkpt_shape: [{keypoint_count}, 3]",
    }
    hgdata.convert(build(root, files), to="coco", out="out")
    assert written_coco("out")["categories"][0]["skeleton"] == expected


@pytest.mark.parametrize(
    ("export_format", "expected"),
    [
        ("yolo", ["a.jpg", "b.png", "c.png", "d.webp", "e.tif", "f.jpg", "g.jpg"]),
        ("darknet", ["a.jpg", "b.png", "c.png", "d.jpg", "e.png", "f.jpg", "g.jpg"]),
        ("folders", ["a.jpg", "b.png", "c.ppm", "d.webp", "e.tif", "f.jpg", "g.jpg"]),
        ("coco", ["a.jfif", "b.gif", "c.ppm", "d.webp", "e.tif", "f.jpg", "g.jpg"]),
    ],
)
def test_export_transcodes_image_types_that_its_loader_skips(root, export_format, expected):
    register_heif_opener()
    names = ["a.jfif", "b.gif", "c.ppm", "d.webp", "e.tif", "f.heic", "g.heic"]
    build(root, dict.fromkeys(names))
    (root / "g.heic").rename(root / "g.jpg")
    build(root, {"a.json": coco({name: [{}] for name in [*names[:-1], "g.jpg"]})})
    hgdata.convert(root, to=export_format, out="out")
    paths = sorted(hgdata.load("out").media_paths())
    assert [path.name for path in paths] == expected
    assert paths[0].read_bytes() == (root / "a.jfif").read_bytes()
    for path in paths:
        assert white_patch(path) == BOX
        with Image.open(path) as written:
            assert written.format == Image.registered_extensions()[path.suffix]


@pytest.mark.parametrize(
    ("classes", "needs_settings"),
    [(["left", "right"], True), (["links", "rechts"], True), (["hand"], False)],
)
def test_yolo_export_disables_flips_unless_they_are_safe(root, cli, classes, needs_settings):
    build(root, {"a.json": coco({"a.jpg": [{}]}, classes), "a.jpg": None})
    printed = cli("convert", root, "--to", "yolo", "--out", "out").stdout
    assert ("yolo train cfg=out/hyp.yaml data=out/data.yaml" in printed) == needs_settings
    settings = [yaml.safe_load(path.read_text()) for path in Path("out").glob("hyp.yaml")]
    assert settings == [{"fliplr": 0}] * needs_settings
    assert hgdata.load("out").notes == []
    assert ("flip=0" in cli("convert", root, "--to", "darknet").stdout) == needs_settings


@pytest.mark.parametrize(("keypoint_count", "is_kept"), [(21, False), (4, True)])
def test_pose_export_resets_flip_indices_that_swap_hand_joints(root, keypoint_count, is_kept):
    identity = list(range(keypoint_count))
    swapped = identity[::-1]
    files = {
        "images/a.jpg": None,
        "labels/a.txt": f"0 {YOLO_BOX}{' 0.3 0.3 2' * keypoint_count}",
        "data.yaml": f"names: [hand]\nkpt_shape: [{keypoint_count}, 3]\nflip_idx: {swapped}",
    }
    hgdata.convert(build(root, files), to="yolo", task="pose", out="out")
    written = yaml.safe_load(Path("out/data.yaml").read_text())["flip_idx"]
    assert written == (swapped if is_kept else identity)


def test_yolo_export_without_train_gives_no_training_command(root):
    build(root, {"test/a.json": coco({"a.jpg": [{}]}), "test/a.jpg": None})
    result = hgdata.convert(root, to="yolo")
    assert (result.train_with, [note.code for note in result.notes]) == (None, ["no-train"])
