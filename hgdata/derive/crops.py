"""The stage behind `hgdata crop`."""

from collections import defaultdict

import msgspec

from hgdata.choices import Hands
from hgdata.derive import missed
from hgdata.derive.finding import Finder
from hgdata.derive.jobs.task import Desk, Item, Outcome
from hgdata.derive.labelling import Hand, chosen, count_recalled, label_detections, unite_detections
from hgdata.derive.lineage import IGNORED, child_of, count_masks
from hgdata.derive.spans import Timing
from hgdata.derive.windows import Window, cut, moved
from hgdata.detectors.interface import Model
from hgdata.manifest.ground_truth import TWO_HANDED, get_united_box, unite_hands
from hgdata.manifest.model import Object, Sample
from hgdata.media.pictures import Picture, as_jpeg, open_picture
from hgdata.report import Finding

UNMATCHED = Finding("loss", "hands-unmatched", "hands found where the labels have none, left out")
NOT_BEST = Finding("loss", "not-best", "other hands, left out (--hands all keeps them)")
LOW_SCORE = Finding("loss", "low-score", "hands that score under --min-score, left out")
EMPTY_FRAMES = Finding("warning", "frames-without-hand", "frames of video with no hand found")


class Crops(msgspec.Struct, frozen=True):
    model: Model | None  # None for the dataset's own boxes
    size: int
    pad: float
    hands: Hands | None
    min_score: float
    timing: Timing
    folders: dict[str, str]
    only_class: str | None  # for a dataset without labels
    plain_sources: list[str]  # all their boxes are of one class, such as hand, that no image has

    def derive(self, item: Item, desk: Desk) -> Outcome:
        return (self._of_image if item.sample.kind == "image" else self._of_clip)(item, desk)

    def _of_image(self, item: Item, desk: Desk) -> Outcome:
        sample, outcome = item.sample, Outcome()
        truth = [each for each in sample.objects if each.box]
        desk.report.count(IGNORED, sample.path, times=sum(each.ignore for each in truth))
        label = sample.label or self.only_class
        picture = open_picture(item.path, (sample.width, sample.height))
        if self.model:
            finder = Finder(self.model, desk.weights, item)
            found = self._sure(finder.hands_in(picture), sample, desk)
            outcome.seen, outcome.found = finder.news(), count_recalled(truth, found)
            hands = label_detections(sample, found) if truth else _called(label, found)
            desk.report.count(UNMATCHED, sample.path, times=len(found) - len(hands))
            hands = unite_detections(sample, hands)
        else:
            gestures = [
                each for each in unite_hands(sample).objects if each.box and not each.ignore
            ]
            found = self._sure(gestures, sample, desk)
            hands = [Hand(each.label, each.box, each) for each in found if each.box]
        if sample.label and sample.source in self.plain_sources:
            hands = [hand._replace(label=sample.label) for hand in hands]
        which = self.hands or ("best" if sample.label else "all")
        if not hands:
            unmatched = missed.NO_MATCH if truth else missed.NO_LABEL
            outcome.missed = unmatched if found else missed.NO_HAND if self.model else missed.NO_BOX
        elif any(each.label == label for each in truth) and all(h.label != label for h in hands):
            outcome.missed = missed.OTHER_HAND
            hands = hands if which == "all" else []  # an idle hand does not stand for the image
        outcome.samples = self._write(item, desk, picture, chosen(hands, label, which), "")
        desk.report.count(NOT_BEST, sample.path, times=len(hands) - len(outcome.samples))
        return outcome

    def _of_clip(self, item: Item, desk: Desk) -> Outcome:
        if not self.model:
            return Outcome(missed=missed.NO_BOX)
        frames, spans = self.timing.sample(item, self.only_class, desk.report)
        if not spans:
            return Outcome(missed=missed.NO_LABEL)
        labels: dict[int, dict[str, None]] = defaultdict(dict)
        for label, taken in spans:
            for frame in taken:
                labels[frame][label] = None
        wanted, outcome = sorted(labels), Outcome()
        finder = Finder(self.model, desk.weights, item, wanted)
        which = self.hands or ("all" if self.only_class else "best")
        for frame, picture in zip(wanted, frames.pictures(wanted), strict=True):
            found = finder.hands_in(picture, frame, frames.time_of(frame))
            found = self._sure(found, item.sample, desk)
            desk.report.count(EMPTY_FRAMES, item.sample.path, times=not found)
            hands = [h for name in labels[frame] for h in chosen(_called(name, found), name, which)]
            for crop in self._write(item, desk, picture, hands, f"f{frame:06d}-"):
                crop.extra = {**(crop.extra or {}), "parent_frames": [frame]}
                outcome.samples.append(crop)
        outcome.seen, outcome.missed = finder.news(), None if outcome.samples else missed.NO_HAND
        return outcome

    def _sure(self, found: list[Object], sample: Sample, desk: Desk) -> list[Object]:
        sure = [each for each in found if each.score is None or each.score >= self.min_score]
        desk.report.count(LOW_SCORE, sample.path, times=len(found) - len(sure))
        return sure

    def _write(
        self, item: Item, desk: Desk, picture: Picture, hands: list[Hand], prefix: str
    ) -> list[Sample]:
        if not hands:
            return []
        windows = [Window.around(hand.box, self.pad) for hand in hands]
        shrink = picture.shrink_up_to(min(window.side for window in windows) / self.size)
        if self.model:  # its pixels are decoded already, and a second run must give the same
            shrink = min(shrink, self.model.shrink_for(picture))
        count_masks(item.sample, [hand.item for hand in hands], desk.report)
        crops = []
        for number, (hand, window) in enumerate(zip(hands, windows, strict=True)):
            tail, corners = f"{prefix}{number}", window.corners(shrink)
            path = f"{item.subset}/{self.folders[hand.label]}/{item.name}_{tail}.jpg"
            desk.write(path, as_jpeg(cut(picture, window, self.size, shrink)))
            crop = child_of(item.sample, tail, path, self.size, hand.label, parent_window=corners)
            if hand.label == item.sample.label and get_united_box(item.sample):
                crop.extra = {**(crop.extra or {}), TWO_HANDED: True}
            inside = moved(hand.item, corners, (self.size, self.size))
            inside.label, inside.coco_id, inside.start, inside.end = hand.label, None, None, None
            crop.objects = [inside]
            crops.append(crop)
        return crops


def _called(label: str | None, found: list[Object]) -> list[Hand]:
    return [Hand(label, each.box, each) for each in found if label and each.box]
