"""`hgdata check`."""

from typing import Annotated, Any

from typer import Exit, Option

import hgdata
from hgdata.commands import options
from hgdata.commands.printing import reported, say, say_json
from hgdata.errors import counted, listing

_DEEP = "Decode every frame of every clip, and JPEG files strictly."


@options.with_reading("skip_bad")
def check(
    dataset: options.Dataset = None,
    split: Annotated[str | None, Option(metavar="NAME", help="Default: every split.")] = None,
    deep: Annotated[bool, Option("--deep", help=_DEEP)] = False,
    quick: options.Quick = False,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Find damaged media, bad boxes, duplicates and leaks. Exits 1 on errors."""
    with reported(as_json):
        result = hgdata.check(dataset, split=split, deep=deep, quick=quick, **reading)
    if as_json:
        say_json(result)
    else:
        for note in result.findings:
            say(str(note))
        splits = f"splits: {listing(result.splits)}" if result.splits else "no split"
        scope = f"{counted(result.samples, result.unit)}; {splits}"
        found = f"{counted(result.errors, 'error')}, {counted(result.warnings, 'warning')}"
        say(f"{result.dataset}: {found} ({scope})")
        if result.splits:
            say("\n".join(result.coverage.describe()))
        if any(leak.split == "official" for leak in result.leaks):
            say("`hgdata split` makes splits that keep people, or else recordings, on one side.")
    raise Exit(0 if result.ok else 1)
