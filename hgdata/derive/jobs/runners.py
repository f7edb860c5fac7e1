"""Run chunks of a job in this process or in others on this machine."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.context import SpawnContext
from multiprocessing.process import BaseProcess
from traceback import format_exc
from typing import Protocol

import cv2

from hgdata.derive.jobs.task import Work, run_chunk
from hgdata.workers import MAX_WINDOWS_HELPERS, default_workers, prepare_helper, process_context

Chunk = list[int]
Finished = list[tuple[Chunk, bytes | None]]
"""Each with what `run_chunk` gave, or None if its worker died."""


class Runner(Protocol):
    slots: int  # how many chunks to have under way
    chunk_seconds: float

    def start(self, chunk: Chunk, packed: bytes) -> None: ...

    def finished(self) -> Finished:
        """Waits a while for at least one."""

    def close(self) -> None: ...


@contextmanager
def local_runner(work: Work, workers: int | None) -> Iterator[Runner]:
    count = min(workers or default_workers(), MAX_WINDOWS_HELPERS)
    context = process_context(bool(workers)) if count > 1 else None
    runner: Runner = _Processes(work, count, context) if context else _Here(work)
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)  # before any fork, which would leave OpenCV's threads behind
    try:
        yield runner
    finally:
        runner.close()
        cv2.setNumThreads(threads)


class _Here:
    slots, chunk_seconds = 1, 0.1

    def __init__(self, work: Work) -> None:
        self._work = work

    def start(self, chunk: Chunk, packed: bytes) -> None:
        self._chunk, self._packed = chunk, packed

    def finished(self) -> Finished:
        return [(self._chunk, run_chunk(self._work, self._packed))]

    def close(self) -> None:
        """Nothing was opened."""


class _Processes:
    """A pipe each. A pool's workers share one, which hangs if a writer is killed midway."""

    chunk_seconds = 0.1

    def __init__(self, work: Work, count: int, context: SpawnContext) -> None:
        self._work, self.slots, self._context = work, count, context
        self._processes: dict[Connection, BaseProcess] = {}
        self._busy: dict[Connection, Chunk] = {}

    def start(self, chunk: Chunk, packed: bytes) -> None:
        pipe = next((each for each in self._processes if each not in self._busy), None)
        if pipe is None:
            pipe, far_end = self._context.Pipe()
            process = self._context.Process(target=_serve, args=(self._work, far_end), daemon=True)
            with far_end:
                process.start()
            self._processes[pipe] = process
        self._busy[pipe] = chunk
        with suppress(OSError):  # it has died, as `finished` will see
            pipe.send_bytes(packed)

    def finished(self) -> Finished:
        ready, done = wait(self._busy), Finished()
        for pipe in [each for each in self._busy if each in ready]:
            try:
                answer = pipe.recv()
            except EOFError, OSError:
                answer = None
                self._stop(pipe)
            if isinstance(answer, Exception):
                raise answer
            done.append((self._busy.pop(pipe), answer))
        return done

    def close(self) -> None:
        for process in self._processes.values():
            process.kill()
        for pipe in list(self._processes):
            self._stop(pipe)

    def _stop(self, pipe: Connection) -> None:
        process = self._processes.pop(pipe)
        process.kill()
        process.join()
        pipe.close()


def _serve(work: Work, pipe: Connection) -> None:
    prepare_helper()
    with suppress(EOFError, ConnectionError):
        while packed := pipe.recv_bytes():
            try:
                answer: bytes | Exception = run_chunk(work, packed)
            except Exception as error:
                error.add_note(format_exc())
                answer = error
            pipe.send(answer)
