"""The errors that users see. Each says where, what was found and what to do next."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import NamedTuple

MAX_PROBLEMS_SHOWN = 20
REPLACE_MEDIA = "Replace or remove it."
"""The cure that marks a problem as a damaged image or video."""

PYTHON_314_ONLY_MODULES = ("ai_edge_litert", "eikonalfm", "fiftyone", "onnxruntime")
"""Features need these, but `pyproject.toml` leaves them out on Python 3.15 for lack of wheels."""


class Problem(NamedTuple):
    """One broken or ambiguous piece of input."""

    where: str
    cause: str
    cure: str


class HgdataError(Exception):
    """Base of every error that hgdata raises on purpose."""

    exit_code = 1


class UsageError(HgdataError):
    """The request is wrong: an unknown name, a missing option, an output that exists."""

    exit_code = 2


class TermsError(UsageError):
    """A benchmark's terms need the user's yes."""

    def __init__(self, terms: str) -> None:
        super().__init__(terms)
        self.terms = terms

    def __str__(self) -> str:
        return f"{self.terms}\nPass --accept-terms to agree."


class DataError(HgdataError):
    """The data is broken or ambiguous. `problems` lists the files, where there are any."""

    def __init__(self, message: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(message)
        self.problems = list(problems)


class BadFileError(DataError):
    """One file or record is bad. Readers collect these, to list them all at once."""

    def __init__(self, where: str, cause: str, cure: str) -> None:
        super().__init__(f"{where}: {cause}. {cure}", [Problem(where, cause, cure)])

    def __reduce__(self) -> tuple[type[BadFileError], Problem]:
        return type(self), self.problems[0]


def require_module(module: str, feature: str, install_hint: str) -> None:
    """Raise UsageError unless `module` is installed. `install_hint` follows "`feature` needs"."""
    if find_spec(module):
        return
    if module in PYTHON_314_ONLY_MODULES and sys.version_info >= (3, 15):
        raise UsageError(
            f"{feature} needs {module}, which is not available for Python 3.15 or later yet. "
            "Use Python 3.14."
        )
    raise UsageError(f"{feature} needs {install_hint}")


@contextmanager
def reading_media(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadFileError(*unreadable(path, error)) from None


def unreadable(path: str, error: OSError) -> Problem:
    return Problem(path, f"cannot be read ({error.strerror})", REPLACE_MEDIA)


def combine(problems: Sequence[Problem], advice: str = "") -> DataError:
    """One error for many problems, with each cure given once, under the files it applies to."""
    by_cure: dict[str, list[Problem]] = {}
    for problem in problems[:MAX_PROBLEMS_SHOWN]:
        by_cure.setdefault(problem.cure, []).append(problem)
    lines = [f"{counted(len(problems), 'problem')} in the input:"]
    for cure, alike in by_cure.items():
        lines += [f"  {where}: {cause}" for where, cause, _ in alike]
        lines.append(f"    -> {cure}")
    if len(problems) > MAX_PROBLEMS_SHOWN:
        lines.append(f"  ... and {len(problems) - MAX_PROBLEMS_SHOWN:,} more")
    return DataError("\n".join([*lines, advice]).rstrip(), problems)


def counted(count: int, noun: str) -> str:
    """`1 box`, `2,000 boxes`."""
    ending = "" if count == 1 else "es" if noun.endswith(("s", "x")) else "s"
    return f"{count:,} {noun}{ending}"


def listing(names: Iterable[str], most: int = 8) -> str:
    """The first few names, for a message."""
    items = list(names)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest if items else "none"
