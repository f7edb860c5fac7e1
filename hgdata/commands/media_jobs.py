"""Output that `crop`, `clips`, `degrade`, `predict` and `features` share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import typer

from hgdata.commands.printing import reported, say, say_json


@contextmanager
def report_result(
    as_json: bool, print_summary: Callable[[Any], None]
) -> Iterator[Callable[[Any], None]]:
    """Run a job as `reported` does, and yield the function that prints its result.

    A job that finished without some unreadable files has its result printed with the error.
    """
    from msgspec.structs import asdict

    from hgdata.api.unreadable import IncompleteResultError

    with reported(as_json):
        try:
            yield say_json if as_json else print_summary
        except IncompleteResultError as error:
            if not as_json:
                print_summary(error.result)
                raise
            say(f"Error: {error}", err=True)
            problems = [problem._asdict() for problem in error.problems]
            say_json(asdict(error.result) | {"error": str(error), "problems": problems})
            raise typer.Exit(error.exit_code) from None
