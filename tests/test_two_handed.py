"""HaGRIDv2's two-handed gestures are one box around both hands, as in the authors' loader."""

import json

import pytest
from builders import boxes, build, photo
from miniatures.hagrid import record
from msgspec.structs import replace
from shapes import TINY_CLASSIFIER

import hgdata
from hgdata.derive.labelling import label_detections, unite_detections
from hgdata.manifest.model import Object
from hgdata.runs.record import read_run
from hgdata.training.examples import Examples

FIRST_HAND, SECOND_HAND, BOTH_HANDS = (20, 10, 60, 60), (80, 20, 120, 70), (20, 10, 120, 70)


@pytest.fixture
def hagrid(root):
    """Synthetic images of `xsign`, which takes two hands, and of `call`, beside an idle hand."""
    hands = [[0.1, 0.1, 0.2, 0.5], [0.4, 0.2, 0.2, 0.5]]
    united = {"united_bbox": [[0.1, 0.1, 0.5, 0.6]], "united_label": ["xsign"]}
    for index, subset in enumerate(["train", "val", "test"]):
        records = {
            "xsign": record("2024", "xsign", "xsign", user=subset, bboxes=hands, **united),
            "call": record("2024", "call", "no_gesture", user=subset, bboxes=hands),
        }
        for offset, (label, content) in enumerate(records.items()):
            photo(root / f"{label}/{label}-{subset}.jpg", 2 * index + offset, (200, 100))
            build(root, {f"annotations/{subset}/{label}.json": {f"{label}-{subset}": content}})
    hgdata.fetch("hagrid", source=root)
    return hgdata.load("hagrid")


def read_test_boxes(directory):
    [rows] = [rows for path, rows in boxes(directory).items() if "xsign-test" in path]
    return [(label, *(round(value, 3) for value in xyxy)) for label, *xyxy in rows]


@pytest.mark.parametrize("export_format", ["yolo", "coco", "voc"])
def test_export_writes_the_united_box(hagrid, export_format):
    hagrid.export("out", export_format)
    assert read_test_boxes("out") == [("xsign", *BOTH_HANDS)]
    assert hgdata.diff(hagrid, "out").equal


def test_hand_class_and_keypoints_keep_the_hands_apart(hagrid):
    hagrid.map_classes("hand").export("hands", "yolo")
    assert read_test_boxes("hands") == [("hand", *FIRST_HAND), ("hand", *SECOND_HAND)]
    hagrid.export("pose", "yolo", task="pose")
    assert read_test_boxes("pose") == [("xsign", *FIRST_HAND), ("xsign", *SECOND_HAND)]
    assert hgdata.diff(hagrid, "pose").equal


def test_crop_contains_both_hands(hagrid):
    crops = hgdata.load(hgdata.crop(hagrid, pad=0).out).samples.set_index("parent_id")
    assert json.loads(crops.extra["xsign-test"])["parent_window"] == [20, -10, 120, 90]


def test_detections_of_both_hands_are_united_and_a_single_one_is_dropped(hagrid):
    sample = hagrid._by_id["xsign-test"]

    def unite(*xyxys):
        detections = [Object("hand", xyxy, score=0.9) for xyxy in xyxys]
        hands = unite_detections(sample, label_detections(sample, detections))
        return [(hand.label, hand.box) for hand in hands]

    assert unite(FIRST_HAND, SECOND_HAND) == unite(BOTH_HANDS) == [("xsign", BOTH_HANDS)]
    assert unite(FIRST_HAND) == []


def test_detection_targets_and_evaluation_use_the_united_box(hagrid):
    dataset = hgdata.torch_dataset(hagrid, subset="test")
    _, target = dataset[dataset.sample_ids.index("xsign-test")]
    assert target["boxes"].tolist() == [list(BOTH_HANDS)]
    hagrid.export("out", "yolo")
    assert hgdata.evaluate(hagrid, predictions="out/labels/test", save=False).ap == pytest.approx(1)


@pytest.mark.parametrize("uses_crops", [False, True])
def test_classifier_is_trained_on_and_given_both_hands(hagrid, uses_crops):
    dataset = hgdata.crop(hagrid).out if uses_crops else hagrid
    run = read_run(hgdata.train("quick", dataset, epochs=1, **TINY_CLASSIFIER).out)
    assert run.hands.two_handed_classes == ("xsign",)
    examples = Examples(run.kind, run.hands, {}).lessons(hagrid._manifest)
    assert {example.hand.box for example in examples if example.label == "xsign"} == {BOTH_HANDS}

    detections = [Object("hand", xyxy, score=0.9) for xyxy in (FIRST_HAND, SECOND_HAND)]
    inputs = Examples(run.kind, replace(run.hands, detector="mediapipe"), {}).asked(detections)
    assert [hand.box for hand in inputs] == [FIRST_HAND, BOTH_HANDS]
