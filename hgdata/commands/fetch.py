"""`hgdata fetch`."""

import sys
from functools import partial
from typing import Annotated, Any

from typer import Argument, Option, confirm

import hgdata
from hgdata.commands import options
from hgdata.commands.printing import reported, say, say_json, say_stored
from hgdata.errors import TermsError, UsageError

_FROM = "Your own copy: an archive, a folder of archives, an unpacked folder or a URL."


@options.with_reading("media_root")
def fetch(
    name: Annotated[str, Argument(help="A benchmark from `hgdata list`, or your own card file.")],
    source: Annotated[str | None, Option("--from", metavar="PATH_OR_URL", help=_FROM)] = None,
    variant: Annotated[
        str | None, Option(metavar="V", help="The release or size: see `hgdata info NAME`.")
    ] = None,
    only: Annotated[str | None, Option(metavar="CLASS,...", help="Just these classes.")] = None,
    limit: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Just N samples of each class, drawn by --seed."),
    ] = None,
    accept_terms: Annotated[
        bool, Option("--accept-terms", help="Agree to terms that ask for it.")
    ] = False,
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Download, verify and normalize a benchmark."""
    run = partial(
        hgdata.fetch,
        name,
        source=source,
        variant=variant,
        only=only,
        limit=limit,
        seed=seed,
        overwrite=overwrite,
        dry_run=dry_run,
        **reading,
    )
    with reported(as_json):
        try:
            stored = run(accept_terms=accept_terms)
        except TermsError as error:
            _ask(error)
            stored = run(accept_terms=True)
    (say_json if as_json else say_stored)(stored)


def _ask(error: TermsError) -> None:
    """Only a person at a terminal can agree: a script's input is meant for something else."""
    if not (sys.stdin and sys.stdin.isatty()):
        raise error
    say(error.terms, err=True)
    if not confirm("Do you accept them?", err=True):
        raise UsageError("The terms were not accepted, so nothing was fetched.")
