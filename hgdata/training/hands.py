"""Where a classifier's hands come from: a detector, the labels, or none but the whole picture."""

from msgspec.structs import replace

from hgdata.choices import USUAL_PAD
from hgdata.detectors.interface import KINDS, TRUTH, USUAL_DETECTOR, USUAL_SCORE, kind_of
from hgdata.errors import UsageError
from hgdata.hand_points import KEYPOINT_NAMES
from hgdata.manifest.ancestry import cropping, following
from hgdata.manifest.ground_truth import list_two_handed_classes
from hgdata.manifest.model import Manifest
from hgdata.runs.recipes import Recipe
from hgdata.runs.record import Hands, is_run

WHOLE = "none"
_FAINT_PALM = 0.1  # the landmark model checks each again, and the classifier picks among them


def hands_to_read(
    recipe: Recipe,
    manifest: Manifest,
    detector: str | None,
    min_score: float | None,
    learnt: Hands | None = None,
) -> Hands:
    """For this dataset. `learnt` is what a run was trained with."""
    needs_points = recipe.needs_points
    has_truth = any(
        each.box and (each.keypoints or not needs_points)
        for sample in manifest.samples
        if sample.kind == "image"
        for each in sample.objects
    ) and (not needs_points or len(manifest.keypoint_names) == len(KEYPOINT_NAMES))
    if detector is None and recipe.sees == "clips":
        detector = learnt.detector or WHOLE if learnt and not following(manifest) else WHOLE
    elif detector is None:
        detector = _usual(needs_points, manifest, has_truth, learnt)
    elif detector == TRUTH and not has_truth:
        lacking = "boxes with 21 keypoints" if needs_points else "boxes"
        raise UsageError(f"{manifest.name} has no {lacking}. Pass --detector {USUAL_DETECTOR}.")
    if needs_points and detector != TRUTH and not _gives_points(detector):
        raise UsageError(
            "This recipe needs keypoints: --detector mediapipe, mediapipe-lite or truth."
        )
    hands = replace(learnt or Hands(), detector=None if detector == WHOLE else detector)
    if not learnt and not needs_points:
        hands = replace(hands, two_handed_classes=tuple(list_two_handed_classes(manifest)))
    if detector in (WHOLE, TRUTH):
        if min_score:
            raise UsageError("--min-score is for a detector's hands, and no --detector runs here.")
        return replace(hands, min_score=None)
    kind_of(detector)
    usual = learnt.min_score if learnt and learnt.detector == detector else None
    return replace(
        hands, min_score=min_score or usual or (_FAINT_PALM if needs_points else USUAL_SCORE)
    )


def hands_to_record(recipe: Recipe, manifest: Manifest, read: Hands) -> Hands:
    """Crops were cut before training, and new pictures must be cut as they were."""
    step = (following if recipe.sees == "clips" else cropping)(manifest)
    if not step or read.detector not in (None, TRUTH):
        return read
    detector = str(step.get("detector"))
    if recipe.needs_points:
        return Hands(detector)
    pad = step.get("pad", USUAL_PAD)
    return Hands(detector, step.get("min_score"), pad, read.two_handed_classes)


def _usual(needs_points: bool, manifest: Manifest, has_truth: bool, learnt: Hands | None) -> str:
    if cropping(manifest) and (has_truth or not needs_points):
        return TRUTH if needs_points else WHOLE
    if not learnt:
        return USUAL_DETECTOR if needs_points else TRUTH if has_truth else WHOLE
    if learnt.detector == TRUTH and not has_truth:
        return USUAL_DETECTOR
    if learnt.detector and learnt.detector not in (TRUTH, *KINDS) and not is_run(learnt.detector):
        raise UsageError(
            f"The classifier was trained on the hands that {learnt.detector} found, and that run "
            "is not there. Pass its folder, or another detector, as --detector."
        )
    return learnt.detector or WHOLE


def _gives_points(detector: str) -> bool:
    return detector != WHOLE and kind_of(detector).has_keypoints
