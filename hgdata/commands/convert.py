"""`hgdata convert`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import hgdata
from hgdata.commands import options
from hgdata.commands.printing import contents, format_split, per_subset, reported, say, say_json
from hgdata.formats.registry import FormatName, MediaMode, Task


@options.with_reading()
def convert(
    dataset: options.Dataset = None,
    *,
    to: Annotated[FormatName, Option(help="The format to write.")],
    out: Annotated[Path | None, Option(metavar="PATH", help="Default: ./NAME-FORMAT.")] = None,
    task: Annotated[
        Task, Option(help="What YOLO rows hold: boxes, outlines or keypoints.")
    ] = "detect",
    classes: options.Classes = None,
    split: options.Split = None,
    fold: options.Fold = None,
    group_by: options.Grouping = None,
    media: Annotated[
        MediaMode, Option(help="Copy images, link to them, or write labels only.")
    ] = "copy",
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Write a dataset as a folder that trains as it is."""
    with reported(as_json):
        result = hgdata.convert(
            dataset,
            to=to,
            out=out,
            task=task,
            classes=classes,
            split=split,
            fold=fold,
            media=media,
            group_by=group_by,
            seed=seed,
            overwrite=overwrite,
            dry_run=dry_run,
            **reading,
        )
    if as_json:
        say_json(result)
    else:
        say(f"{'Would write' if dry_run else 'Wrote'} {to} to {result.out}")
        say(f"  {contents(result.samples, result.unit, result.objects, result.classes)}")
        say(f"  {per_subset(result.subsets)} ({format_split(result.split, result.fold)})")
        if result.train_with:
            say(f"Train with: {result.train_with}")
