"""`hgdata predict`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import hgdata
from hgdata.commands import options
from hgdata.commands.media_jobs import report_result
from hgdata.commands.printing import format_split, say
from hgdata.errors import counted, listing

if TYPE_CHECKING:
    from hgdata.predicting.result import Event, Predicted

_MODEL = "A run's folder, or mediapipe, mediapipe-lite or hagrid."
_INPUT = "A dataset, an image, a video, a folder of those, or camera (camera:1 for the second)."

_OPTIONS: options.Shared = {
    **options.HANDS,
    "subset": (
        Annotated[str | None, Option(metavar="NAME", help="Only train, val or test.")],
        None,
    ),
    "split": (options.Split, None),
    "fold": (options.Fold, None),
    "out": (
        Annotated[Path | None, Option(metavar="PATH", help="Default: ./INPUT-by-MODEL.")],
        None,
    ),
    **options.PICTURES,
    "seconds": (
        Annotated[float | None, Option(metavar="N", help="For a camera. Default: until Ctrl-C.")],
        None,
    ),
    "alarm": (options.Alarm, None),
    "device": (options.Device, None),
    "overwrite": (options.Overwrite, False),
    "dry_run": (options.DryRun, False),
    "seed": (options.Seed, 0),
}


@options.with_reading(also=_OPTIONS)
def predict(
    model: Annotated[str, Argument(help=_MODEL)],
    source: Annotated[str, Argument(metavar="INPUT", help=_INPUT)],
    *,
    as_json: options.Json = False,
    **shared: Any,
) -> None:
    """Find hands, name their gesture, or both, and draw the answers."""
    with report_result(as_json, _print_summary) as print_result:
        result = hgdata.predict(model, source, on_event=None if as_json else _say_event, **shared)
    print_result(result)


def _print_summary(result: Predicted) -> None:
    selection = "  no split: every sample"
    if result.split:
        selection = f"  {format_split(result.split, result.fold)}, subset {result.subset}"
    by = f", with hands by {result.hands_by}" if result.hands_by else ""
    if result.dry_run:
        say(
            f"Would run {result.model} on {counted(result.samples, 'sample')} into {result.out}{by}"
        )
        say(selection)
        return
    tell = partial(say, err=result.streams)  # stdout is then for events alone
    tell(f"Ran {result.model} on {counted(result.frames, 'frame')}{by}")
    tell(selection)
    tell(f"  {result.fps:,.1f} frames a second, not counting start-up and drawing")
    if result.hands or not result.gestures:
        tell(f"  {counted(result.hands, 'hand')} found")
    if result.gestures:
        tell(f"  {listing((f'{name} ({count:,})' for name, count in result.gestures.items()), 12)}")
    if result.streams:
        alarms = counted(sum(event.alarm for event in result.events), "alarm")
        events = counted(len(result.events), "event")
        tell(f"  The classifier ran {counted(result.classified, 'time')}: {events}, {alarms}")
        if not result.classified:
            tell("  It waits until a hand stays in view for at least half of a window")
    tables = "predictions.csv, events.jsonl" if result.streams else "predictions.csv"
    tell(f"Wrote {tables} and {counted(result.drawn, 'drawing')} to {result.out}")
    if result.predictions:
        tell(f"  For eval and browse, they are stored as --predictions {result.model}")


def _say_event(event: Event) -> None:
    from hgdata.predicting.events import as_line

    say(as_line(event))
