"""`hgdata import`."""

from typing import Annotated, Any

from typer import Argument

import hgdata
from hgdata.commands import options
from hgdata.commands.printing import reported, say_json, say_stored


@options.with_reading()
def import_dataset(
    path: Annotated[str, Argument(help="A directory, a label file, or a zip or tar archive.")],
    name: options.StoreName,
    classes: options.Classes = None,
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Put any other dataset in the store."""
    with reported(as_json):
        stored = hgdata.import_dataset(
            path,
            name,
            classes=classes,
            overwrite=overwrite,
            dry_run=dry_run,
            **reading,
        )
    (say_json if as_json else say_stored)(stored)
