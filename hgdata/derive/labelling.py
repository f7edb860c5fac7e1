"""Which of the hands in a picture are cropped, and under which class."""

from typing import NamedTuple

from hgdata.boxes import overlap
from hgdata.choices import Hands
from hgdata.manifest.ground_truth import get_united_box
from hgdata.manifest.model import Box, Object, Sample, envelope

_SAME_HAND = 0.25  # annotators and detectors differ on how much of the wrist is hand
_RECALLED = 0.5
_MIN_UNITED_IOU = 0.5


class Hand(NamedTuple):
    label: str
    box: Box
    item: Object


def label_detections(sample: Sample, detections: list[Object]) -> list[Hand]:
    """Give each detection the class of the box that it overlaps, unless that box is ignored.

    The box around a two-handed gesture counts as one of the sample's boxes.
    """
    ground_truth = [annotation for annotation in sample.objects if annotation.box]
    if united_box := get_united_box(sample):
        ground_truth.append(Object(str(sample.label), united_box))
    matches = _paired(ground_truth, detections, _SAME_HAND)
    return [
        Hand(ground_truth[matches[index]].label, detection.box, detection)
        for index, detection in enumerate(detections)
        if detection.box and index in matches and not ground_truth[matches[index]].ignore
    ]


def unite_detections(sample: Sample, hands: list[Hand]) -> list[Hand]:
    """Replace the detected hands of a two-handed gesture by the box around them.

    They are dropped if that box is not the gesture's, as when only one hand was detected.
    """
    gesture_hands = [hand for hand in hands if hand.label == sample.label]
    if not (gesture_hands and (united_box := get_united_box(sample))):
        return hands
    other_hands = [hand for hand in hands if hand.label != sample.label]
    detection = unite_objects([hand.item for hand in gesture_hands])
    if not detection.box or overlap(detection.box, united_box) < _MIN_UNITED_IOU:
        return other_hands
    return [Hand(str(sample.label), detection.box, detection), *other_hands]


def unite_objects(detections: list[Object]) -> Object:
    """Return one detection whose box contains them all, with the lowest of their confidences."""
    corners = [value for detection in detections for value in detection.box or ()]
    scores = [detection.score for detection in detections if detection.score is not None]
    return Object(detections[0].label, envelope(corners), score=min(scores, default=None))


def count_recalled(truth: list[Object], found: list[Object]) -> int:
    return len(_paired([each for each in truth if not each.ignore], found, _RECALLED))


def chosen(hands: list[Hand], label: str | None, which: Hands) -> list[Hand]:
    """The best is of the image's own class if any is; then the surest, or else the largest."""
    if which == "all" or len(hands) < 2:
        return hands
    return [max(hands, key=lambda hand: (hand.label == label, hand.item.score or 0, _area(hand)))]


def _paired(truth: list[Object], found: list[Object], least: float) -> dict[int, int]:
    """Detection to box, one to one, the closest pairs first."""
    overlaps = [
        (-shared, detection, box)
        for detection, hand in enumerate(found)
        for box, own in enumerate(truth)
        if hand.box and own.box and (shared := overlap(hand.box, own.box)) >= least
    ]
    pairs: dict[int, int] = {}
    for _, detection, box in sorted(overlaps):
        if detection not in pairs and box not in pairs.values():
            pairs[detection] = box
    return pairs


def _area(hand: Hand) -> float:
    x1, y1, x2, y2 = hand.box
    return (x2 - x1) * (y2 - y1)
