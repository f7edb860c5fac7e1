"""`hgdata diff`."""

from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import hgdata
from hgdata.commands import options
from hgdata.commands.printing import format_split, reported, say, say_json
from hgdata.errors import counted

if TYPE_CHECKING:
    from hgdata.audit.comparing.differences import DiffResult

_Side = Annotated[str, Argument(help="A stored dataset, folder or annotation file.")]
_EXAMPLES = 5


@options.with_reading()
def diff(
    a: _Side,
    b: _Side,
    tolerance: Annotated[float, Option(metavar="PIXELS", help="How far a point may move.")] = 0.5,
    split: options.SplitOfEach = None,
    fold: options.Fold = None,
    pictures: Annotated[bool, Option("--pictures", help="Compare the media too.")] = False,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Compare two datasets in any formats. Exits 1 if they differ."""
    with reported(as_json):
        result = hgdata.diff(
            a, b, tolerance=tolerance, split=split, fold=fold, pictures=pictures, **reading
        )
    if as_json:
        say_json(result)
    else:
        _say_diff(result, a, b)
    raise Exit(0 if result.equal else 1)


def _say_diff(result: DiffResult, a: str, b: str) -> None:
    from hgdata.audit.comparing.differences import TEXTS

    say(f"A: {a} ({format_split(result.split_a, result.fold_a)})")
    say(f"B: {b} ({format_split(result.split_b, result.fold_b)})")
    for code, count in result.differences.items():
        say(f"{TEXTS[code]}: {count:,}")
        for change in islice((each for each in result.changes if each.code == code), _EXAMPLES):
            say(f"  {change}")
        if count > _EXAMPLES:
            say(f"  ... and {count - _EXAMPLES:,} more, which --json lists")
    matched = counted(result.matched_samples, "sample")
    if result.matched_objects:
        matched += f" and {counted(result.matched_objects, 'object')}"
    if result.compared_pictures is not None:
        matched += f", and compared {counted(result.compared_pictures, 'picture')}"
    shift = f"; boxes moved by up to {result.largest_shift:.3g} px" if result.largest_shift else ""
    same = f"Labels are the same, within {result.tolerance:g} px"
    say(f"{same if result.equal else 'The datasets differ'}. Matched {matched}{shift}.")
