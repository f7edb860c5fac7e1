"""Which samples a run can use, and which of them are train, val and test."""

from functools import partial

from msgspec.structs import replace

from hgdata.choices import Goal
from hgdata.errors import UsageError, reading_media
from hgdata.manifest.model import Fold, Manifest, Sample
from hgdata.media.pictures import open_picture
from hgdata.media.sampling import middle_frames, repeated
from hgdata.parallel import Job, run_all
from hgdata.report import Finding, Report
from hgdata.runs.recipes import WINDOWS_KEPT, Settings
from hgdata.splitting.holdout import hold_out_validation
from hgdata.training.leakage import (
    Duplicates,
    drop_held_out_duplicates,
    drop_val_minorities,
    require_samples,
)

CLIPS = Finding("loss", "clips-left-out", "clips, left out (`hgdata crop` takes hands from them)")
IMAGES = Finding("loss", "images-left-out", "still images, left out")
TIMED = Finding("loss", "timed-left-out", "videos with timed gestures, left out (see `clips`)")
NO_CLASS = Finding("loss", "no-class", "samples with no class or with several, left out")


def usable(manifest: Manifest, task: Goal, report: Report, *, clips: bool = False) -> Manifest:
    """With only the samples and classes that this task can learn, from clips or from images."""
    samples = _untimed_clips(manifest, report) if clips else _images(manifest, report)
    if task == "detect":
        used = {each.label for sample in samples for each in sample.objects if each.box}
        if not used:
            raise UsageError(f"{manifest.name} has no boxes. Try a classifier, such as quick.")
    else:
        report.count_each(NO_CLASS, [sample.id for sample in samples if not sample.only_class()])
        several = sum(len(sample.classes()) > 1 for sample in samples)
        samples = [sample for sample in samples if sample.only_class()]
        if several > len(samples):
            raise UsageError(
                f"Most pictures of {manifest.name} show several classes. Run `hgdata crop` to "
                "make a picture of each hand, and train on those."
            )
        if len(used := {name for sample in samples for name in sample.classes()}) < 2:
            raise UsageError(
                f"A classifier needs two classes, and {manifest.name} has {len(used)}."
            )
    classes = [name for name in manifest.classes if name in used]
    return replace(manifest.with_samples(samples), classes=classes)


def readable(manifest: Manifest, settings: Settings, report: Report) -> Manifest:
    """Damage is better met now, and all at once, than hours into training."""
    job = Job("Checking media", partial(_decodes, settings), tuple[Sample, str], bool, 10)
    items = [(sample, manifest.media_path(sample) or sample.path) for sample in manifest.samples]
    kept = [s for s, ok in zip(manifest.samples, run_all(job, items, report), strict=True) if ok]
    report.stop_on_problems(anything_left=bool(kept))
    return manifest.with_samples(kept)


def subsets_for(
    manifest: Manifest, split: str, fold: Fold, duplicates: Duplicates, report: Report
) -> Fold:
    """Drop duplicates of held-out samples, and hold out val from train if `fold` has none."""
    if "train" not in fold.values():
        raise UsageError(
            f"The split {split} of {manifest.name} has no train part. Make one with a --split such "
            "as 8-1-1 or 5-fold."
        )
    has_val = "val" in fold.values()
    fold = drop_held_out_duplicates(fold, duplicates, report)
    train = [sample for sample in manifest.samples if fold.get(sample.id) == "train"]
    if train and not has_val:
        val_ids = hold_out_validation(replace(manifest, samples=train, splits={}), report)
        fold |= dict.fromkeys(val_ids, "val")
        fold = drop_val_minorities(fold, duplicates, report)
        fold = drop_held_out_duplicates(fold, duplicates, report)
    require_samples(fold, "train", manifest.name)
    require_samples(fold, "val", manifest.name)
    return fold


def _images(manifest: Manifest, report: Report) -> list[Sample]:
    images = [sample for sample in manifest.samples if sample.kind == "image"]
    report.count(CLIPS, times=len(manifest.samples) - len(images))
    if not images:
        raise UsageError(
            f"{manifest.name} holds clips. Train mobilenet3d or landmarks on them, or take hands "
            "from them with `hgdata crop`."
        )
    return images


def clips_in(manifest: Manifest, report: Report) -> list[Sample]:
    clips = [sample for sample in manifest.samples if sample.kind != "image"]
    report.count(IMAGES, times=len(manifest.samples) - len(clips))
    if not clips:
        raise UsageError(
            f"{manifest.name} holds images, not clips. If each folder holds the frames of a clip, "
            "say so with a --pattern such as '{label}/*/'."
        )
    return clips


def _untimed_clips(manifest: Manifest, report: Report) -> list[Sample]:
    clips = clips_in(manifest, report)
    timed = {clip.id for clip in clips if any(each.end is not None for each in clip.objects)}
    if 2 * len(timed) > len(clips):
        raise UsageError(
            f"The videos of {manifest.name} hold timed gestures. Run `hgdata clips` to make a clip "
            "of each, and train on those."
        )
    report.count_each(TIMED, sorted(timed))
    return [clip for clip in clips if clip.id not in timed]


def _decodes(settings: Settings, item: tuple[Sample, str], _: Report) -> bool:
    sample, path = item
    with reading_media(path):
        if sample.kind == "image":
            pictures = iter([open_picture(path, (sample.width, sample.height))])
        else:
            most = settings.frames * WINDOWS_KEPT
            pictures = repeated(*middle_frames(path, sample, settings.fps, most))
        for picture in pictures:
            picture.pixels(picture.shrink_up_to(sample.width))
    return True
