"""The `hgdata` program."""

import gc
import io
import signal
import sys
from typing import Annotated

import typer

from hgdata.commands import (
    browse,
    catalog,
    check,
    convert,
    demo,
    derive,
    diff,
    evaluate,
    features,
    fetch,
    importing,
    merge,
    predict,
    split,
    stats,
    train,
)
from hgdata.version import VERSION
from hgdata.workers import main_is_guarded

# Plain help: loading Rich would double the time that `--help` takes.
app = typer.Typer(
    name="hgdata",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command("demo")(demo.demo)
app.command("list")(catalog.list_datasets)
app.command("info")(catalog.info)
app.command("fetch")(fetch.fetch)
app.command("import")(importing.import_dataset)
app.command("convert")(convert.convert)
app.command("split")(split.split)
app.command("merge")(merge.merge)
app.command("check")(check.check)
app.command("stats")(stats.stats)
app.command("diff")(diff.diff)
app.command("crop")(derive.crop)
app.command("clips")(derive.clips)
app.command("degrade")(derive.degrade)
app.command("features")(features.features)
app.command("browse")(browse.browse)
app.command("curate")(browse.curate)
app.command("train", epilog=train.RECIPES_HELP)(train.train)
app.command("predict")(predict.predict)
app.command("eval")(evaluate.evaluate)
app.command("export")(train.export)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"hgdata {VERSION}")
        raise typer.Exit


@app.callback()
def _program(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Fetch, normalize and convert hand-detection and gesture datasets."""


class _WithoutPandas:
    """Only FiftyOne needs pandas, yet Arrow imports it wherever it can, which takes 0.2 s."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas" and "torch" not in sys.modules:  # which only asks if it is there
            raise ModuleNotFoundError(name=name)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # class names may not fit the console's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(100_000)  # importing and parsing make objects, not garbage
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    main_is_guarded.set(True)
    if not {"browse", "curate"}.intersection(sys.argv[1:2]):
        sys.meta_path.insert(0, _WithoutPandas())
    try:
        app(prog_name="hgdata")
    except KeyboardInterrupt:  # a second one, during the clean-up
        sys.exit(130)
    finally:
        if "torch" not in sys.modules:  # its Triton would print a page about leaks
            gc.freeze()  # spares the interpreter a last search for cycles on its way out
