"""Turn samples into what a network learns from, and into what it is asked."""

from collections.abc import Iterator

from msgspec.structs import replace

from hgdata.derive.labelling import Hand, chosen, label_detections, unite_detections, unite_objects
from hgdata.detectors.interface import TRUTH
from hgdata.manifest.ground_truth import TWO_HANDED, unite_hands
from hgdata.manifest.model import Manifest, Object, Sample
from hgdata.runs.recipes import Recipe
from hgdata.runs.record import Hands
from hgdata.training.inputs import Example


class Examples:
    """`found` has a detector's hands by sample, if `hands` names one."""

    def __init__(self, recipe: Recipe, hands: Hands, found: dict[str, list[Object]]) -> None:
        self._hands, self._found = hands, found
        self._has_points = recipe.needs_points

    def lessons(self, manifest: Manifest) -> list[Example]:
        return [
            Example(sample, manifest.media_path(sample) or "", hand, label)
            for sample in manifest.samples
            if sample.kind == "image"
            for hand, label in self._taught(sample)
        ] + [clip._replace(label=clip.sample.only_class()) for clip in self._clips(manifest)]

    def questions(self, manifest: Manifest) -> list[Example]:
        """They owe nothing to the labels, unless the hands are the truth."""
        return [
            Example(sample, manifest.media_path(sample) or "", hand)
            for sample in manifest.samples
            if sample.kind == "image"
            for hand in self.asked(self._candidates(sample))
        ] + self._clips(manifest)

    def asked(self, found: list[Object] | None) -> list[Object | None]:
        """The best hand, as in the paper. Keypoints cost so little that each hand is tried.

        A classifier with two-handed classes is also given the box around the two best detections.
        """
        if found is None:
            return [None]
        hands = self.sure(found)
        if self._has_points:
            return [*hands]
        if self._hands.two_handed_classes and self._hands.detector != TRUTH and len(hands) > 1:
            return [hands[0], replace(unite_objects(hands[:2]), extra={TWO_HANDED: True})]
        return [*hands[:1]]

    def sure(self, found: list[Object]) -> list[Object]:
        return [each for each in found if (each.score or 0) >= (self._hands.min_score or 0)]

    def _clips(self, manifest: Manifest) -> list[Example]:
        clips = (
            Example(s, manifest.media_path(s) or "", hands=self.sure(self._found.get(s.id, [])))
            for s in manifest.samples
            if s.kind != "image"
        )
        return [clip for clip in clips if clip.hands or not self._has_points]

    def _candidates(self, sample: Sample) -> list[Object] | None:
        """Best first, or None for the whole picture."""
        if self._hands.detector != TRUTH:
            return self._found.get(sample.id, []) if self._hands.detector else None
        if not (boxes := self._true_hands(sample)) and not self._has_points:
            return None
        return [hand.item for hand in chosen(boxes, sample.only_class(), "best")]

    def _taught(self, sample: Sample) -> Iterator[tuple[Object | None, str | None]]:
        label, truth = sample.only_class(), [each for each in sample.objects if each.box]
        if (found := self._candidates(sample)) is None:
            yield None, label
            return
        if self._hands.detector == TRUTH or not truth:
            yield from ((hand, label) for hand in self.sure(found)[:1])
            return
        hands = label_detections(sample, self.sure(found))
        hands = hands if self._has_points else unite_detections(sample, hands)
        is_told = any(each.label == label for each in truth)  # else the boxes are just hands
        own = [hand for hand in hands if hand.label == label or not is_told]
        yield from ((hand.item, label) for hand in chosen(own, label, "best"))
        if self._has_points:
            yield from ((hand.item, None) for hand in hands if hand not in own)

    def _true_hands(self, sample: Sample) -> list[Hand]:
        sample = sample if self._has_points else unite_hands(sample)
        return [
            Hand(each.label, each.box, each)
            for each in sample.objects
            if each.box and not each.ignore and (each.keypoints or not self._has_points)
        ]
