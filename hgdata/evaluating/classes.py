"""Bring a model's classes and a dataset's to the same names."""

from msgspec.structs import replace

from hgdata.choices import Goal
from hgdata.class_maps import with_classes
from hgdata.detectors.interface import HAND, Model
from hgdata.errors import UsageError, listing
from hgdata.manifest.ancestry import class_maps
from hgdata.manifest.ground_truth import unite_two_handed_gestures
from hgdata.manifest.model import Manifest
from hgdata.report import Finding, Report
from hgdata.runs.record import Run
from hgdata.scoring.found import Found

RUNS_MAP = Finding("info", "run-class-map", "the run's class map is applied to the dataset")
ALL_HANDS = Finding("info", "all-hands", "the model knows only `hand`, so every box counts as one")
STRANGERS = Finding("warning", "class-not-in-dataset", "predicted classes that the dataset lacks")
UNKNOWN = Finding("warning", "class-not-in-model", "scored classes that the model does not know")
NO_CLASS = Finding("loss", "no-class", "samples with no class or with several, not scored")
CLIPS = Finding("loss", "clips-left-out", "clips, which have no boxes to score")


def as_trained(manifest: Manifest, run: Run, report: Report) -> Manifest:
    """Under the class maps that the run's own dataset went through."""
    for targets in run.class_maps:
        if targets not in class_maps(manifest) and targets.keys() >= set(manifest.classes):
            own = {name: targets[name] for name in manifest.classes}
            order = [name for name in run.classes if name in own.values()]
            manifest = with_classes(manifest, own, order, Report())
            report.count(RUNS_MAP)
    return manifest


def task_of(asked: Goal | None, manifest: Manifest, found: Found, model: Model | None) -> Goal:
    is_classifier = model.is_classifier if model else len(found.labels) and not found.has_box.any()
    if asked == "detect" and is_classifier:
        raise UsageError("These predictions are classes, with no boxes to score.")
    has_both = not found.has_box.all() and any(sample.label for sample in manifest.samples)
    return asked or (
        "classify" if is_classifier or has_both or not manifest.has_boxes() else "detect"
    )


def renamed(found: Found, manifest: Manifest) -> Found:
    """Under the class maps that the dataset went through."""
    known = set(manifest.classes)
    for targets in class_maps(manifest):
        found = found.named([], {old: new for old, new in targets.items() if old not in known})
    return found


def matched(
    manifest: Manifest, found: Found, task: Goal, model: Model | None, report: Report
) -> tuple[Manifest, Found]:
    known = set(manifest.classes)
    found = renamed(found, manifest)
    if task == "detect":
        report.count(CLIPS, times=manifest.count_clips())
        found = found.rows(found.has_box)
    else:
        report.count_each(NO_CLASS, [each.id for each in manifest.samples if not each.only_class()])
    names = (
        list(model.classes)
        if model
        else [found.names[n] for n in sorted(set(found.labels.tolist()))]
    )
    if task == "detect" and names == [HAND] and (known != {HAND} if model else HAND not in known):
        boxes = (each for sample in manifest.samples for each in sample.objects)
        report.count(ALL_HANDS, times=any(each.label != HAND for each in boxes))
        hands = with_classes(replace(manifest, splits={}), dict.fromkeys(known, HAND), [], Report())
        return hands, found.named([], dict.fromkeys(found.names, HAND))
    if task == "detect":
        manifest = unite_two_handed_gestures(manifest)
    if found.names and known.isdisjoint(found.names):
        raise UsageError(
            f"The model's classes ({listing(found.names)}) are none of the dataset's "
            f"({listing(manifest.classes)}). Rename the dataset's with a class map, as --classes."
        )
    if model:
        scored = {name for sample in manifest.samples for name in sample.classes()}
        report.count_each(UNKNOWN, sorted(scored.difference(found.names)))
    else:
        report.count_each(STRANGERS, [name for name in names if name not in known])
    return manifest, found
