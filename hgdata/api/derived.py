"""`hgdata.crop`, `hgdata.clips` and `hgdata.degrade`."""

import os
from collections import defaultdict
from pathlib import Path
from typing import Unpack, cast

from msgspec.structs import asdict, replace

from hgdata.api.deriving import Deriving, Filing, Job
from hgdata.api.opening import DatasetLike, PathLike
from hgdata.choices import USUAL_PAD, Degradation, Hands, check_choice, check_range
from hgdata.derive.clips import Clips
from hgdata.derive.crops import Crops
from hgdata.derive.plan import Plan, mirrored_stems, stems_of
from hgdata.derive.result import Derived
from hgdata.derive.spans import Timing
from hgdata.detectors.interface import (
    HAND,
    TRUTH,
    USUAL_DETECTOR,
    USUAL_SCORE,
    Model,
    kind_of,
    spelled,
)
from hgdata.errors import UsageError, listing
from hgdata.formats.naming import class_folders
from hgdata.formats.writing import check_class_names
from hgdata.hand_points import with_hand_points
from hgdata.limits import MAX_CLIP_FRAMES, MAX_CROP_SIZE, MAX_FPS
from hgdata.manifest.model import Manifest


def crop(
    dataset: DatasetLike | None = None,
    *,
    detector: PathLike | None = None,
    size: int = 64,
    pad: float | None = None,
    hands: Hands | None = None,
    min_score: float | None = None,
    weights: PathLike | None = None,
    fps: float = 5,
    source_fps: float | None = None,
    **options: Unpack[Filing],
) -> Derived:
    """Write a square crop of each hand in class folders, with a manifest."""
    check_choice("hands", hands, Hands)
    detector = spelled(detector)
    pad = USUAL_PAD if pad is None else pad
    timing = _checked(detector, size, pad, min_score, fps, source_fps)
    job = Job("crop", "crops", dataset, options)
    fold, filed = job.filing()
    source = job.source
    box_classes, image_classes = _classes_by_source(source)
    if box_classes and not detector and (boxless := image_classes.keys() - box_classes.keys()):
        raise UsageError(
            f"{listing(sorted(boxless))} has no boxes, unlike the rest of {source.name}. Pass "
            "--detector mediapipe to crop all of it, or --detector truth to leave that part out."
        )
    detector = detector or (TRUTH if box_classes else USUAL_DETECTOR)
    if detector == TRUTH and weights:
        raise UsageError("--weights needs a --detector: by default, the dataset's boxes are cut.")
    if detector == TRUTH and not box_classes:
        raise UsageError(f"{source.name} has no boxes. Find hands with --detector mediapipe.")
    model, files = (None, []) if detector == TRUTH else _model(job, detector, weights, min_score)
    size, pad = int(size), float(pad)
    settings = {"size": size, "pad": pad, "hands": hands, "min_score": min_score, **asdict(timing)}
    about, only_class = _with_a_class(job.about(detector=detector, **settings, **filed))
    if detector != TRUTH:
        about = replace(about, keypoint_names=[])
        about = with_hand_points(about) if kind_of(detector).has_keypoints else about
    plain = [
        k for k, own in box_classes.items() if len(own) == 1 and own.isdisjoint(image_classes[k])
    ]
    if box_classes and len(source.classes) == 1:  # a label that all share singles out no hand
        hands = hands or "all"
    folders = class_folders(about.classes)
    least = min_score or (USUAL_SCORE if model else 0)
    stage = Crops(model, size, pad, hands, least, timing, folders, only_class, plain)
    names = stems_of(source.samples, job.report)
    return job.run(Plan(source, about, stage, names, fold, folders, model, files), detector)


def clips(
    dataset: DatasetLike | None = None,
    *,
    fps: float = 10,
    frames: int = 16,
    size: int = 112,
    stride: int | None = None,
    source_fps: float | None = None,
    follow_hand: bool = False,
    detector: PathLike | None = None,
    pad: float | None = None,
    min_score: float | None = None,
    weights: PathLike | None = None,
    **options: Unpack[Filing],
) -> Derived:
    """Write clips of one length, rate and size as folders of frames, with a manifest."""
    check_range("frames", frames, 1, MAX_CLIP_FRAMES)
    check_range("stride", stride, 1)
    detector = spelled(detector)
    if detector == TRUTH:
        raise UsageError("Clips have no boxes to follow. Leave out --detector, or name another.")
    if not follow_hand and (detector or weights or min_score or pad is not None):
        raise UsageError("--detector, --weights, --pad and --min-score need --follow-hand.")
    pad = USUAL_PAD if pad is None else pad
    timing = _checked(detector, size, pad, min_score, fps, source_fps)
    job = Job("clips", "clips", dataset, options)
    fold, filed = job.filing()
    source = job.source
    if not source.count_clips():
        raise UsageError(
            f"{source.name} holds images, not videos. If each folder holds the frames of a clip, "
            "say so with a --pattern such as '{label}/*/'."
        )
    detector = detector or USUAL_DETECTOR if follow_hand else None
    model, files = _model(job, detector, weights, min_score) if detector else (None, [])
    size, frames, stride, pad = int(size), int(frames), stride and int(stride), float(pad)
    settings = {"size": size, "frames": frames, "stride": stride, **asdict(timing)}
    if detector:
        settings |= {"pad": pad, "min_score": min_score}
    about, only_class = _with_a_class(job.about(detector=detector, **settings, **filed))
    folders = class_folders(about.classes)
    stage = Clips(
        model, size, frames, stride, pad, min_score or USUAL_SCORE, timing, folders, only_class
    )
    names = stems_of(source.samples, job.report)
    return job.run(Plan(source, about, stage, names, fold, folders, model, files), detector)


def degrade(
    dataset: DatasetLike | None = None,
    *,
    kind: Degradation,
    scale: float | None = None,
    sigma: float | None = None,
    **options: Unpack[Deriving],
) -> Derived:
    """Write a copy of a dataset as a CCTV camera might have seen it, with its labels rescaled."""
    from hgdata.derive.degrading import Degrading

    check_choice("kind", str(kind), Degradation)
    check_range("scale", scale, 0.01, 1)
    check_range("sigma", sigma, 0.0, 255)
    if (scale is not None and "low-res" not in kind) or (sigma is not None and kind != "noise"):
        raise UsageError("--scale is for low-res and low-res-gray, and --sigma is for noise.")
    job = Job("degrade", kind, dataset, cast(Filing, options))
    scale, sigma = float(scale or 0.25), float(25 if sigma is None else sigma)
    stage = Degrading(kind, scale, sigma, options.get("seed", 0))
    settings = {"scale": stage.scale} if "low-res" in kind else {}
    if kind == "noise":
        settings = {"sigma": stage.sigma, "seed": stage.seed}
    names = mirrored_stems(job.source, "media", job.report)
    return job.run(Plan(job.source, job.about(kind=kind, **settings), stage, names))


def _classes_by_source(manifest: Manifest) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    """Those of its boxes, and those of its whole samples."""
    boxes: dict[str, set[str]] = defaultdict(set)
    wholes: dict[str, set[str]] = defaultdict(set)
    for sample in manifest.samples:
        if sample.label:
            wholes[sample.source].add(sample.label)
        for each in sample.objects:
            if each.box:
                boxes[sample.source].add(each.label)
    return boxes, wholes


def _checked(
    detector: str | None,
    size: int,
    pad: float,
    min_score: float | None,
    fps: float,
    source_fps: float | None,
) -> Timing:
    if detector and detector != TRUTH:
        kind_of(detector)
    check_range("size", size, 1, MAX_CROP_SIZE)
    check_range("pad", pad, 0.0, 5)
    check_range("min-score", min_score, 0.01, 1)
    check_range("fps", fps, 0.001, MAX_FPS)
    check_range("source-fps", source_fps, 0.001, MAX_FPS)
    return Timing(float(fps), source_fps and float(source_fps))


def _model(
    job: Job, detector: str, weights: PathLike | None, min_score: float | None
) -> tuple[Model | None, list[Path]]:
    if job.dry_run and (weights is None or os.path.exists(os.path.expanduser(weights))):
        return None, []
    from hgdata.detectors.weights import model_for

    return model_for(detector, weights, min_score)


def _with_a_class(about: Manifest) -> tuple[Manifest, str | None]:
    """Class folders need one, so a dataset without labels is given it."""
    check_class_names(about.classes)
    return (about, None) if about.classes else (replace(about, classes=[HAND]), HAND)
