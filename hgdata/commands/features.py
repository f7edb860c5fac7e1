"""`hgdata features`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import hgdata
from hgdata.commands import options
from hgdata.commands.media_jobs import report_result
from hgdata.commands.printing import say
from hgdata.errors import counted

if TYPE_CHECKING:
    from hgdata.fusion.writing import Featured

_DETECTOR = "mediapipe, mediapipe-lite, or truth for the dataset's keypoints."

_OPTIONS: options.Shared = {
    **options.HANDS,
    "detector": (Annotated[str | None, Option(metavar="NAME", help=_DETECTOR)], None),
    "out": (
        Annotated[Path | None, Option(metavar="PATH", help="Default: ./DATASET-features.")],
        None,
    ),
    **options.PICTURES,
    "overwrite": (options.Overwrite, False),
    "dry_run": (options.DryRun, False),
}


@options.with_reading(also=_OPTIONS)
def features(
    dataset: options.Dataset = None, *, as_json: options.Json = False, **shared: Any
) -> None:
    """Write the features that fusion-rnn sees in each hand, and draw its stages."""
    with report_result(as_json, _print_summary) as print_result:
        result = hgdata.features(dataset, **shared)
    print_result(result)


def _print_summary(result: Featured) -> None:
    samples = f"{counted(result.samples, 'sample')}, with hands by {result.hands_by}"
    if result.dry_run:
        say(f"Would describe {samples}, into {result.out}")
    else:
        say(f"Described {counted(result.hands, 'hand')} in {samples}")
        if result.without_hand:
            say(f"  No hand in {counted(result.without_hand, 'sample')}")
        say(f"Wrote features.csv and {counted(result.drawn, 'drawing')} to {result.out}")
