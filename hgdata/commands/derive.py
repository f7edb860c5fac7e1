"""`hgdata crop`, `hgdata clips` and `hgdata degrade`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import hgdata
from hgdata.choices import Degradation, Hands
from hgdata.commands import options
from hgdata.commands.media_jobs import report_result
from hgdata.commands.printing import contents, format_split, per_subset, say
from hgdata.errors import counted, listing

if TYPE_CHECKING:
    from hgdata.derive.result import Derived

_DETECTORS = "mediapipe, mediapipe-lite, hagrid or a run"
_SCHEDULER = "Run on the Dask cluster at tcp://HOST:PORT, whose workers see the same folders."
_HANDS = "Default: best for images with a label, else all."
_STRIDE = "Start a clip every N frames. Default: one clip, from the middle."

Size = Annotated[int, Option(metavar="PIXELS", help="The side of each square picture.")]
Pad = Annotated[
    float | None, Option(metavar="SHARE", help="Room on each side of the hand. Default: 0.1.")
]
Fps = Annotated[float, Option(metavar="RATE", help="Frames to take from each second of video.")]
SourceFps = Annotated[
    float | None, Option(metavar="RATE", help="The rate of frame folders that record none.")
]

_JOB: options.Shared = {
    "out": (Annotated[Path | None, Option(metavar="PATH", help="Default: ./NAME-KIND.")], None),
    "classes": (options.Classes, None),
    "scheduler": (Annotated[str | None, Option(metavar="ADDRESS", help=_SCHEDULER)], None),
    "overwrite": (options.Overwrite, False),
    "dry_run": (options.DryRun, False),
    "seed": (options.Seed, 0),
}
_FILING: options.Shared = {
    "split": (options.Split, None),
    "fold": (options.Fold, None),
    "group_by": (options.Grouping, None),
    **_JOB,
}


@options.with_reading(also=_FILING)
def crop(
    dataset: options.Dataset = None,
    *,
    detector: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help=f"truth, {_DETECTORS}. Default: truth if there are boxes, else mediapipe.",
        ),
    ] = None,
    size: Size = 64,
    pad: Pad = None,
    hands: Annotated[Hands | None, Option(help=_HANDS)] = None,
    min_score: options.MinScore = None,
    weights: options.Weights = None,
    fps: Fps = 5,
    source_fps: SourceFps = None,
    as_json: options.Json = False,
    **shared: Any,
) -> None:
    """Write a crop of each hand, in class folders."""
    with report_result(as_json, partial(_say, what="crops")) as print_result:
        result = hgdata.crop(
            dataset,
            detector=detector,
            size=size,
            pad=pad,
            hands=hands,
            min_score=min_score,
            weights=weights,
            fps=fps,
            source_fps=source_fps,
            **shared,
        )
    print_result(result)


@options.with_reading(also=_FILING)
def clips(
    dataset: options.Dataset = None,
    *,
    fps: Fps = 10,
    frames: Annotated[int, Option(metavar="N", help="The length of each clip.")] = 16,
    size: Size = 112,
    stride: Annotated[int | None, Option(metavar="N", help=_STRIDE)] = None,
    source_fps: SourceFps = None,
    follow_hand: Annotated[
        bool, Option("--follow-hand", help="Crop along the hand's track, not the centre.")
    ] = False,
    detector: Annotated[
        str | None, Option(metavar="NAME", help=f"{_DETECTORS}. Default: mediapipe.")
    ] = None,
    pad: Pad = None,
    min_score: options.MinScore = None,
    weights: options.Weights = None,
    as_json: options.Json = False,
    **shared: Any,
) -> None:
    """Write clips of one length, rate and size from videos, frame folders or timed gestures."""
    with report_result(as_json, partial(_say, what="clips")) as print_result:
        result = hgdata.clips(
            dataset,
            fps=fps,
            frames=frames,
            size=size,
            stride=stride,
            source_fps=source_fps,
            follow_hand=follow_hand,
            detector=detector,
            pad=pad,
            min_score=min_score,
            weights=weights,
            **shared,
        )
    print_result(result)


@options.with_reading(also=_JOB)
def degrade(
    dataset: options.Dataset = None,
    *,
    kind: Annotated[Degradation, Option("--as", help="What the copy loses or gains.")],
    scale: Annotated[
        float | None, Option(metavar="SHARE", help="Of each side, for low-res. Default: 0.25.")
    ] = None,
    sigma: Annotated[
        float | None, Option(metavar="LEVELS", help="The noise, out of 255. Default: 25.")
    ] = None,
    as_json: options.Json = False,
    **shared: Any,
) -> None:
    """Write a copy as a CCTV camera might see it, with its boxes rescaled."""
    with report_result(as_json, partial(_say, what=f"a {kind} copy")) as print_result:
        result = hgdata.degrade(dataset, kind=kind, scale=scale, sigma=sigma, **shared)
    print_result(result)


def _say(result: Derived, what: str) -> None:
    by = f", by {result.detector}" if result.detector else ""
    parents = counted(result.parents, "sample")
    say(f"{'Would write' if result.dry_run else 'Wrote'} {what} from {parents} to {result.out}{by}")
    if result.samples is not None:
        say(f"  {contents(result.samples, result.unit, None, result.classes)}")
    if result.split:
        say(f"  {format_split(result.split, result.fold)}")
    if result.subsets:
        say(f"  {per_subset(result.subsets)}")
    if result.recall is not None:
        say(f"  Recall: {result.recall:.3f} of {counted(result.boxes, 'labelled box')}, at IoU 0.5")
    if result.missed:
        per_class = listing((f"{name} ({count:,})" for name, count in result.missed.items()), 20)
        say(f"  {'No box' if result.detector == 'truth' else 'No hand'}: {per_class}")
    if result.missed_list:
        say(f"  What was missed is listed in {result.missed_list}")
    if result.resumed:
        say(f"  An earlier run had done {counted(result.resumed, 'sample')}.")
    if result.predictions:
        verb = "stored in" if result.detected else "taken from"
        say(f"  Detections {verb} {result.predictions}")
