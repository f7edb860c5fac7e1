"""`hgdata merge`."""

from typing import Annotated, Any

from typer import Argument, Option

import hgdata
from hgdata.commands import options
from hgdata.commands.printing import reported, say_json, say_stored

_SAME = "The datasets name people and groups alike, so do not tell them apart."


@options.with_reading()
def merge(
    datasets: Annotated[list[str], Argument(help="Stored datasets, folders or annotation files.")],
    name: options.StoreName,
    classes: options.Classes = None,
    split: options.SplitOfEach = None,
    fold: options.Fold = None,
    same_subjects: Annotated[bool, Option("--same-subjects", help=_SAME)] = False,
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Store several datasets as one, with their test parts kept out of training."""
    with reported(as_json):
        stored = hgdata.merge(
            datasets,
            name,
            classes=classes,
            split=split,
            fold=fold,
            same_subjects=same_subjects,
            overwrite=overwrite,
            dry_run=dry_run,
            **reading,
        )
    (say_json if as_json else say_stored)(stored)
