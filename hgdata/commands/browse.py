"""`hgdata browse` and `hgdata curate`."""

import sys
from contextlib import closing
from typing import Annotated, Any

from typer import Option

import hgdata
from hgdata.choices import Shown
from hgdata.commands import options
from hgdata.commands.printing import reported, say, say_json, say_stored
from hgdata.errors import counted

_PREDICTIONS = (
    "Overlay stored predictions, or a detector such as mediapipe, which is run if needed."
)
_CHECK = "Look for copies and blank images even among more than 10,000 samples."
_DROP = "Leave out the samples and labels with this tag. May be repeated."


@options.with_reading()
def browse(
    dataset: options.Dataset = None,
    *,
    predictions: Annotated[str | None, Option(metavar="NAME", help=_PREDICTIONS)] = None,
    weights: options.Weights = None,
    show: Annotated[
        Shown | None, Option(help="For a dataset that has both. Default: what it has more of.")
    ] = None,
    port: Annotated[
        int | None, Option(metavar="N", help="Default: 5151, or the next that is free.")
    ] = None,
    browser: Annotated[bool, Option(help="Open a browser. On a remote machine, do not.")] = True,
    limit: Annotated[int | None, Option(metavar="N", help="Show only so many samples.")] = None,
    check: Annotated[bool, Option("--check", help=_CHECK)] = False,
    reload: Annotated[
        bool, Option("--reload", help="Load it anew, undoing edits to labels. Tags stay.")
    ] = False,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Open a dataset in the FiftyOne App, until Ctrl-C."""
    from hgdata.browsing.connecting import as_only_user

    if sys.stderr.isatty():
        say("Starting FiftyOne, which takes some seconds...", err=True)
    with reported(as_json), as_only_user():
        app = hgdata.browse(
            dataset,
            predictions=predictions,
            weights=weights,
            show=show,
            port=port,
            browser=browser,
            limit=limit,
            check=check,
            reload=reload,
            seed=seed,
            **reading,
        )
        with closing(app):
            name, samples = app.dataset.name, len(app.dataset)
            if as_json:
                about = {"url": app.url, "name": name, "samples": samples, "loaded": app.loaded}
                say_json(about | {"notes": app.notes})
            else:
                state = "loaded into" if app.loaded else "unchanged in"
                say(f"{counted(samples, 'sample')} {state} FiftyOne's dataset {name}")
                if not browser:
                    ends = app.url.removeprefix("http://")
                    say(f"  From another machine: ssh -N -L {ends.partition(':')[2]}:{ends} HOST")
                say(f"Browse at {app.url}, and stop with Ctrl-C.")
            app.wait()


@options.with_reading()
def curate(
    dataset: options.Dataset = None,
    *,
    name: options.StoreName,
    drop: Annotated[list[str] | None, Option(metavar="TAG", help=_DROP)] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="TAG", help="Take only samples with one of these tags.")
    ] = None,
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Store a new dataset by the tags that you gave in the App. The original stays as it is."""
    from hgdata.browsing.connecting import as_only_user

    with reported(as_json), as_only_user():
        stored = hgdata.curate(
            dataset,
            name=name,
            drop=drop or (),
            keep=keep or (),
            overwrite=overwrite,
            dry_run=dry_run,
            **reading,
        )
    (say_json if as_json else say_stored)(stored)
