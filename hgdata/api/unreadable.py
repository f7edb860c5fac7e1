"""How media jobs treat unreadable files: finish the rest, then fail unless `skip_bad` is set."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from hgdata.api.opening import UNREADABLE
from hgdata.errors import DataError, Problem, combine
from hgdata.report import SKIPPED_BAD, Report


class JobResult(Protocol):
    """The fields that the results of `crop`, `clips`, `degrade`, `predict` and `features` share."""

    out: Path
    unreadable: list[Problem]


class IncompleteResultError(DataError):
    """A job wrote its output without the files in `problems`. `result` describes that output."""

    def __init__(self, message: str, problems: Sequence[Problem] = (), result: Any = None) -> None:
        super().__init__(message, problems)
        self.result = result


def defer_problems(reading_report: Report) -> Report:
    """Return a report that no bad file stops, holding the corrupt media that reading skipped."""
    corrupt_media = list(filter(reading_report.is_excused, reading_report.skipped))
    return Report(skip_bad=True, skipped=corrupt_media)


def collect_unreadable(report: Report) -> list[Problem]:
    """Return one problem for each file that a `defer_problems` report skipped, and count them."""
    problems = {problem.where: problem for problem in report.skipped}
    report.notes.pop(SKIPPED_BAD.code, None)  # the same files, but --skip-bad may not be set
    report.count_each(UNREADABLE, problems)
    return list(problems.values())


def raise_if_incomplete(result: JobResult, *, skip_bad: bool) -> None:
    """Raise a `DataError` that carries `result` if it lacks unreadable files, unless `skip_bad`."""
    if result.unreadable and not skip_bad:
        hint = (
            f"The results for all other samples are in {result.out}. "
            "Pass --skip-bad to accept output without these files."
        )
        error = combine(result.unreadable, hint)
        raise IncompleteResultError(str(error), error.problems, result)
