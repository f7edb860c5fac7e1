"""`hgdata demo`: the real commands, one after another, on synthetic data."""

import io
import shlex
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from hgdata.commands import options
from hgdata.commands.printing import say, say_json


def demo(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="PATH", help="Where the exports go.")] = Path(
        "hgdata-demo"
    ),
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Take a synthetic benchmark through the pipeline, offline."""
    shared = [] if workers is None else ["--workers", str(workers)]
    again = ["--overwrite"] if overwrite else []
    redraw = ["--seed", str(seed), *again] if seed else again
    steps = [["fetch", "demo", *redraw, *shared], ["info", "demo"]]
    steps += [["split", "demo", "--protocol", "subject-4fold", *redraw]]
    steps += [["check", "demo", "--split", "subject-4fold", *shared]]
    shared += ["--split", "official"]  # the new split has become the default
    for source, folder, flags in (
        ("demo", "yolo", ["--to", "yolo", "--task", "pose"]),
        (str(out / "yolo"), "coco", ["--to", "coco"]),
        ("demo", "voc", ["--to", "voc", "--classes", "hand"]),
        ("demo", "folders", ["--to", "folders"]),
    ):
        if overwrite or not (out / folder).exists():
            steps.append(["convert", source, *flags, "--out", str(out / folder), *again, *shared])
        else:
            say(f"{out / folder} is there already; --overwrite writes it again.", err=True)

    if overwrite or not (out / "crops").exists():
        steps += [["crop", "demo", "--out", str(out / "crops"), *again, *shared]]
    if overwrite or not (out / "demo.html").exists():
        steps += [["stats", "demo", "--html", str(out / "demo.html"), *again, *shared]]

    results: list[dict[str, Any]] = []
    status = 0
    for arguments in steps:
        command = shlex.join(["hgdata", *arguments])
        say(f"\n$ {command}", err=as_json)
        if as_json:
            import json

            with redirect_stdout(io.StringIO()) as printed:
                status = _run(context, [*arguments, "--json"])
            results.append({"command": command, "result": json.loads(printed.getvalue() or "null")})
        else:
            status = _run(context, arguments)
        if status:
            break
    if as_json:
        say_json({"out": out, "steps": results})
    elif not status:
        say(f"\nDone. The synthetic hands are in {out}. For real ones: hgdata fetch egohands")
    raise typer.Exit(status)


def _run(context: typer.Context, arguments: list[str]) -> int:
    return context.find_root().command.main(arguments, "hgdata", standalone_mode=False) or 0
