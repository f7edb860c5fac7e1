"""Print results on stdout, and notes and errors on stderr."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from contextvars import ContextVar
from typing import TYPE_CHECKING, TextIO

import typer

from hgdata.errors import HgdataError, counted, listing

if TYPE_CHECKING:
    from hgdata.storing import Stored

# Names come from datasets, and must not reach the terminal as escape sequences.
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if code != 10}

_json_stream: ContextVar[TextIO | None] = ContextVar("json_stream", default=None)


def say(text: str, *, err: bool = False) -> None:
    print(text.translate(_CONTROLS), file=sys.stderr if err else sys.stdout, flush=True)


def say_json(result: object) -> None:
    import json

    import msgspec

    text = json.dumps(msgspec.to_builtins(result, enc_hook=str), indent=2)
    print(text, file=_json_stream.get(), flush=True)


def say_stored(stored: Stored) -> None:
    verb = {"stored": "Stored", "present": "Already have", "planned": "Would store"}[stored.status]
    variant = f" (variant {stored.variant})" if stored.variant else ""
    say(f"{verb} {stored.name}{variant} in {stored.path}")
    if stored.samples is not None:
        say(f"  {contents(stored.samples, stored.unit, stored.objects, stored.classes)}")
    if stored.subsets:
        say(f"  {per_subset(stored.subsets)} (split official)")
    if stored.matches_card:
        say("  The counts are those of its card.")
    if stored.status == "present" and stored.matches_card is False:
        say("  To look for what it lacks, fetch it again with --overwrite.")
    if stored.status != "planned":
        if len(stored.subsets) > 1:
            say(f"To check its split for leakage: hgdata check {stored.name}")
        has_boxes = stored.objects and stored.unit == "image"
        say(f"Next: hgdata convert {stored.name} --to {'yolo' if has_boxes else 'folders'}")


def contents(samples: int, unit: str, objects: int | None, classes: list[str]) -> str:
    counts = [counted(samples, unit), *([counted(objects, "object")] if objects else [])]
    counts += [f"{counted(len(classes), 'class')} ({listing(classes, 6)})"] if classes else []
    return ", ".join(counts)


def per_subset(counts: dict[str, int]) -> str:
    order = ("train", "val", "test", "unassigned")
    return ", ".join(f"{subset} {counts[subset]:,}" for subset in order if subset in counts)


def format_split(name: str, fold_index: int | None) -> str:
    """Name a split for a summary line: `split 5-fold, fold 0`, or `no split`."""
    if name == "none":
        return "no split"
    return f"split {name}" if fold_index is None else f"split {name}, fold {fold_index}"


@contextmanager
def reported(as_json: bool) -> Iterator[None]:
    """Run a command: print the library's notes, and turn its errors into an exit code."""
    import logging

    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(record.getMessage(), err=True)

    logger, handler = logging.getLogger("hgdata"), Notes()
    logger.addHandler(handler)
    try:
        with _only_json() if as_json else nullcontext():
            yield
    except BrokenPipeError:
        raise
    except (HgdataError, OSError, MemoryError) as error:
        message = _message(error)
        say(f"Error: {message}", err=True)
        if as_json:
            problems = [problem._asdict() for problem in getattr(error, "problems", ())]
            say_json({"error": message, "problems": problems})
        raise typer.Exit(getattr(error, "exit_code", 1)) from None
    finally:
        logger.removeHandler(handler)


@contextmanager
def _only_json() -> Iterator[None]:
    """Libraries print too, even from their own threads."""
    token = _json_stream.set(sys.stdout)
    try:
        with open(os.devnull, "w", encoding="utf-8") as nowhere, redirect_stdout(nowhere):
            yield
    finally:
        _json_stream.reset(token)


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return (
            f"{os.fsdecode(error.filename)}: {error.strerror}" if error.filename else error.strerror
        )
    return str(error) or "Out of memory."
