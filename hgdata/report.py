"""Counts of what a job repaired, lost or doubted, and the bad files that it met."""

import logging
from collections.abc import Collection
from itertools import islice
from typing import Literal, NamedTuple

import msgspec

from hgdata.errors import REPLACE_MEDIA, DataError, Problem, combine
from hgdata.limits import MAX_PROBLEMS

MAX_EXAMPLES = 3
Kind = Literal["info", "repair", "loss", "warning", "error", "aside"]
"""An aside is made in reading, but only `check` tells of it."""

log = logging.getLogger("hgdata")


class Finding(NamedTuple):
    """A kind of event worth counting. `code` is stable; `text` is for people."""

    kind: Kind
    code: str
    text: str


class Note(msgspec.Struct):
    """How often a finding occurred, with a few examples."""

    kind: Kind
    code: str
    text: str
    count: int
    examples: list[str]

    def __str__(self) -> str:
        if self.kind == "info":
            return f"info: {self.text}"
        more = ", ..." if self.count > len(self.examples) else ""
        examples = f" ({', '.join(self.examples)}{more})" if self.examples else ""
        return f"{self.kind}: {self.text}: {self.count:,}{examples}"


SKIPPED_BAD = Finding("warning", "skipped-bad", "bad files or records left out by --skip-bad")


class Report(msgspec.Struct):
    """Collects notes and problems. Workers each fill one, and the parent merges them."""

    skip_bad: bool = False
    notes: dict[str, Note] = {}
    problems: list[Problem] = []
    skipped: list[Problem] = []
    skip_damaged_media: bool = False  # it is then in `skipped`, for the caller to tell of

    def count(self, finding: Finding, *examples: str, times: int = 1) -> None:
        if times:
            self._add(Note(*finding, times, list(examples)))

    def count_each(self, finding: Finding, cases: Collection[str]) -> None:
        self.count(finding, *islice(cases, MAX_EXAMPLES), times=len(cases))

    def refuse(self, *problems: Problem) -> None:
        """Record bad input and go on, so that all of it can be listed at once."""
        self.problems += problems
        if len(self.problems) >= MAX_PROBLEMS and not all(map(self._passes, problems)):
            raise combine(self.problems, "The search stopped there; there may be more.")

    def merge(self, other: Report) -> None:
        for note in other.notes.values():
            self._add(note)
        self.refuse(*other.problems)

    def stop_on_problems(self, *, anything_left: bool = True) -> None:
        """Raise for all recorded problems, or under `skip_bad` count them."""
        if self.problems and not (anything_left and all(map(self._passes, self.problems))):
            raise self.failure("Or pass --skip-bad to go on without them." if anything_left else "")
        self.count_each(SKIPPED_BAD, [p.where for p in self.problems if not self.is_excused(p)])
        self.skipped, self.problems = self.skipped + self.problems, []

    def failure(self, advice: str = "") -> DataError:
        return combine(self.problems, advice)

    def announce(self) -> list[Note]:
        """Log the notes, which reaches stderr unless the program has set up logging."""
        notes = [note for note in self.notes.values() if note.kind != "aside"]
        for note in notes:
            log.warning("%s", note)
        return notes

    def is_excused(self, problem: Problem) -> bool:
        return self.skip_damaged_media and problem.cure == REPLACE_MEDIA

    def _passes(self, problem: Problem) -> bool:
        return self.skip_bad or self.is_excused(problem)

    def _add(self, note: Note) -> None:
        total = self.notes.setdefault(note.code, Note(note.kind, note.code, note.text, 0, []))
        if total.text != note.text:  # the same finding in another split or subset
            key = f"{note.code} {note.text}"
            total = self.notes.setdefault(key, Note(note.kind, note.code, note.text, 0, []))
        total.count += note.count
        total.examples = list(dict.fromkeys(total.examples + note.examples))[:MAX_EXAMPLES]
