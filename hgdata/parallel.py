"""Run one function over many items on every core, in order, collecting bad input."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from hgdata.errors import BadFileError
from hgdata.progress import progress
from hgdata.read_ahead import reading_ahead
from hgdata.report import Report
from hgdata.workers import current_workers

if TYPE_CHECKING:
    from concurrent.futures import Future

type Outcome[Result] = tuple[list[Result | None], Report]

_MIN_CHUNKS_FOR_HELPERS = 8
_CHUNKS_QUEUED_PER_HELPER = 3


class Job[Item, Result](NamedTuple):
    """A picklable function with its item and result types, which let msgspec carry both.

    `chunk` items go to a process at a time: pick what takes about ten milliseconds.
    """

    title: str
    run: Callable[[Item, Report], Result]
    item_type: Any
    result_type: Any
    chunk: int = 500
    files: Callable[[Item], Iterable[str]] | None = None  # the small files that an item reads
    starts_helpers: bool = True  # else it only uses those that run already


def run_all[Item, Result](
    job: Job[Item, Result], items: Sequence[Item], report: Report
) -> list[Result | None]:
    """Each item's result, or None where it was bad and `report` has the problem."""
    return Run(job, items).finish(report)


class Run[Item, Result]:
    """A job under way. With `ahead`, helpers get on with it while this process does other work."""

    def __init__(
        self, job: Job[Item, Result], items: Sequence[Item], *, ahead: bool = False
    ) -> None:
        self._job, self._total = job, len(items)
        self._waiting = deque(items[i : i + job.chunk] for i in range(0, len(items), job.chunk))
        self._started: deque[Future[bytes] | Outcome[Result]] = deque()
        self._workers = current_workers()
        if job.starts_helpers and len(self._waiting) >= _MIN_CHUNKS_FOR_HELPERS:
            self._workers.start()
        self._helpers = self._workers.helpers if len(self._waiting) > 1 else 0
        self._ahead = list(self._waiting) if ahead and self._helpers else []
        while self._ahead and self._waiting:
            self._submit()

    def finish(self, report: Report) -> list[Result | None]:
        results: list[Result | None] = []
        self.feed(results.extend, report)
        return results

    def feed(self, take: Callable[[list[Result | None]], object], report: Report) -> None:
        """Hand over the results a chunk at a time, in order."""
        try:
            with progress(self._job.title, self._total) as advance:
                for results, chunk_report in self._outcomes():
                    report.merge(chunk_report)
                    take(results)
                    advance(len(results))
        finally:
            self.abandon()

    def abandon(self) -> None:
        """Returns once no helper is at work on it, so that its output can be removed."""
        self._workers.settle([each for each in self._started if not isinstance(each, tuple)])

    def _outcomes(self) -> Iterator[Outcome[Result]]:
        """This process takes a chunk whenever it would otherwise wait."""
        shape = tuple[list[self._job.result_type | None], Report]  # type: ignore[name-defined]
        decode = msgspec.msgpack.Decoder(shape).decode
        started, waiting = self._started, self._waiting
        while self._ahead and not isinstance(started[-1], tuple) and started[-1].cancel():
            started.pop()  # no helper has got to it yet, so it is shared out like any other
            waiting.appendleft(self._ahead.pop())
        while started or waiting:
            # Near the end, leave this process its share.
            room = min(self._helpers * _CHUNKS_QUEUED_PER_HELPER, len(waiting) - 1)
            queued = sum(not (isinstance(each, tuple) or each.done()) for each in started)
            for _ in range(room - queued):
                self._submit()
            if waiting and not (started and (isinstance(started[0], tuple) or started[0].done())):
                started.append(_run_chunk(self._job, waiting.popleft()))
                continue
            first = started[0]
            yield first if isinstance(first, tuple) else decode(self._workers.result(first))
            started.popleft()

    def _submit(self) -> None:
        packed = msgspec.msgpack.encode(self._waiting.popleft())
        self._started.append(self._workers.submit(_run_packed, self._job, packed))


def _run_chunk[Item, Result](job: Job[Item, Result], items: Sequence[Item]) -> Outcome[Result]:
    run, report = job.run, Report(skip_bad=True)  # the caller's report decides when to stop
    results: list[Result | None] = []
    for item in reading_ahead(items, job.files) if job.files else items:
        try:
            results.append(run(item, report))
        except BadFileError as error:
            report.refuse(*error.problems)
            results.append(None)
    return results, report


def _run_packed(job: Job[Any, Any], packed: bytes) -> bytes:
    items = msgspec.msgpack.decode(packed, type=list[job.item_type])  # type: ignore[name-defined]
    return msgspec.msgpack.encode(_run_chunk(job, items))
