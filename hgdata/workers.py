"""The helper processes that one library call shares between its steps."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import TYPE_CHECKING, Any, cast

from hgdata.errors import HgdataError

if TYPE_CHECKING:
    from concurrent.futures import Future, ProcessPoolExecutor
    from multiprocessing.context import SpawnContext


# Past this, helpers only wait for the process that hands out the work, or for the disk.
_MAX_DEFAULT_WORKERS = 16
MAX_WINDOWS_HELPERS = 61


class Workers:
    """This process and up to `count - 1` helpers, which start only if a job is large."""

    def __init__(self, count: int | None) -> None:
        self._count = count
        self._pool: ProcessPoolExecutor | None = None
        self.helpers = 0

    def start(self) -> None:
        """Best called before memory fills: after a fork, every page is copied when next touched."""
        helpers = min((self._count or default_workers()) - 1, MAX_WINDOWS_HELPERS)
        if not self._pool and helpers > 0 and (context := process_context(bool(self._count))):
            from concurrent.futures import ProcessPoolExecutor

            self._pool = ProcessPoolExecutor(helpers, context, prepare_helper)
            self.helpers = helpers
            self._pool.submit(int)  # processes start with the first task

    def ahead[Value](self, function: Callable[..., Value], *arguments: Any) -> Callable[[], Value]:
        """Begin on a helper, if any runs. What is returned gives the result."""
        if not self.helpers:
            return cache(partial(function, *arguments))
        return partial(self.result, self.submit(function, *arguments))

    def submit[Value](self, function: Callable[..., Value], *arguments: Any) -> Future[Value]:
        assert self._pool
        with _explaining_death():
            return self._pool.submit(function, *arguments)

    def result[Value](self, future: Future[Value]) -> Value:
        with _explaining_death():
            return future.result()

    def settle(self, futures: list[Future[bytes]]) -> None:
        for future in [each for each in futures if not each.cancel()]:
            future.exception()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


_current: ContextVar[Workers | None] = ContextVar("workers", default=None)
main_is_guarded = ContextVar("main_is_guarded", default=False)


def current_workers() -> Workers:
    return _current.get() or Workers(1)


def process_context(asked: bool) -> SpawnContext | None:
    """How to start helpers, if that is safe. `asked` says that the caller named a number."""
    import multiprocessing

    # Linux's usual forkserver is no wish of the caller's: tqdm and torch set it in passing.
    must_spawn = sys.platform != "linux" or multiprocessing.get_start_method(True) == "spawn"
    method = "spawn" if must_spawn else "fork"
    # Spawning re-runs the caller's script, which breaks one without a __main__ guard.
    is_safe = method == "fork" or asked or main_is_guarded.get()
    if is_safe and not multiprocessing.current_process().daemon:
        return cast("SpawnContext", multiprocessing.get_context(method))
    return None


def default_workers() -> int:
    return min(os.process_cpu_count() or 1, _MAX_DEFAULT_WORKERS)


@contextmanager
def bulk_work(workers: int | None) -> Iterator[None]:
    """Wrap a library call: share helpers within it, and pause the garbage collector.

    Records hold no cycles, yet making millions of them would set off endless collections.
    """
    if _current.get():
        yield
        return
    shared, was_collecting = Workers(workers), gc.isenabled()
    token = _current.set(shared)
    gc.disable()
    try:
        yield
    finally:
        _current.reset(token)
        shared.close()
        if was_collecting:
            gc.enable()


@contextmanager
def _explaining_death() -> Iterator[None]:
    from concurrent.futures import BrokenExecutor

    try:
        yield
    except BrokenExecutor:
        raise HgdataError(
            "A worker process died, perhaps for lack of memory. Try again with --workers 1."
        ) from None


def prepare_helper() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
