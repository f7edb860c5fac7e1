"""`hgdata split`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import hgdata
from hgdata.commands import options
from hgdata.commands.printing import per_subset, reported, say, say_json
from hgdata.errors import counted, listing
from hgdata.splitting.wording import kept_whole_text

if TYPE_CHECKING:
    from hgdata.splitting.result import SplitResult

_PROTOCOL = "80-20, 8-1-1, subject-4fold, lared-holdout, leave-one-subject-out, or a YAML file."
_CARVE = "Make this much of train val. Alone, it divides the official train part."
_KEEP = "Leave the official test part as it is. Default: only in a merged dataset."
_OUT = "Write lists of ids; with no way to split, those of the split --name."
_FOLDS_SHOWN = 10


@options.with_reading()
def split(
    dataset: options.Dataset = None,
    protocol: Annotated[str | None, Option(metavar="P", help=_PROTOCOL)] = None,
    ratios: Annotated[
        str | None, Option(metavar="70,15,15", help="The shares of train, val and test.")
    ] = None,
    folds: Annotated[int | None, Option(metavar="K", help="K-fold cross-validation.")] = None,
    carve_val: Annotated[float | None, Option(metavar="PERCENT", help=_CARVE)] = None,
    keep_test: Annotated[bool | None, Option(help=_KEEP, show_default=False)] = None,
    group_by: options.Grouping = None,
    name: Annotated[str | None, Option(metavar="N", help="Default: the protocol's.")] = None,
    out: Annotated[Path | None, Option(metavar="PATH", help=_OUT)] = None,
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Add a split that balances classes and keeps people apart."""
    with reported(as_json):
        result = hgdata.split(
            dataset,
            protocol=protocol,
            ratios=ratios,
            folds=folds,
            carve_val=carve_val,
            keep_test=keep_test,
            group_by=group_by,
            name=name,
            out=out,
            seed=seed,
            overwrite=overwrite,
            dry_run=dry_run,
            **reading,
        )
    (say_json if as_json else _say_split)(result)


def _say_split(result: SplitResult) -> None:
    if result.path:
        verb = "Would add" if result.dry_run else "Added"
        say(f"{verb} the split {result.name} to {result.dataset}, as its default")
    if result.out:
        verb = "Would write" if result.dry_run else "Wrote"
        say(f"{verb} the ids of the split {result.name} to {result.out}")
    folds = list(zip(result.folds, result.subjects, strict=True))
    for number, (samples, subjects) in enumerate(folds[:_FOLDS_SHOWN]):
        people = f"  (subjects: {per_subset(subjects)})" if subjects else ""
        say(f"  {f'fold {number}: ' if len(folds) > 1 else ''}{per_subset(samples)}{people}")
    if len(folds) > _FOLDS_SHOWN:
        say(f"  ... and {len(folds) - _FOLDS_SHOWN:,} more folds")
    if result.grouped_by:
        say(f"  {kept_whole_text(result.kept_whole)}")
        for sentence in result.coverage.describe_gaps():
            say(f"  {sentence}")
    if result.kept_official:
        say(f"  The official {' and '.join(result.kept_official)} samples stay where they were.")
    for leak in result.leaks:
        more = ", ..." if leak.count > len(leak.examples) else ""
        shared = f"{counted(leak.count, leak.shared)} ({listing(leak.examples)}{more})"
        say(f"  On both sides, in {' and '.join(leak.subsets)}: {shared}")
