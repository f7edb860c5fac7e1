"""Take chosen members out of a zip on disk or on a server, reading little else."""

import os
import threading
import zipfile
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from hgdata.download.remote_file import MOST_PER_REQUEST, RemoteFile
from hgdata.download.target import Target
from hgdata.download.unpacking import explaining_damage, write_member, zip_name
from hgdata.progress import progress

_CONNECTIONS = 8


@dataclass
class _Run:
    """Wanted members that lie next to each other, and so take one request."""

    start: int
    end: int
    paths: list[str]


class OpenZip:
    def __init__(self, file: IO[bytes] | RemoteFile, name: str, folder: Path) -> None:
        self._file, self.name = file, name
        with explaining_damage(name):
            size = file.seek(0, os.SEEK_END)
            self._zip = zipfile.ZipFile(file)
        self._target = Target(name, size, folder)
        members = self._zip.infolist()
        self._members = {
            self._target.path_of(zip_name(each)): each for each in members if not each.is_dir()
        }
        self._starts = sorted([self._zip.start_dir, size, *(m.header_offset for m in members)])

    @property
    def paths(self) -> Iterable[str]:
        return self._members.keys()

    def extract(self, paths: Iterable[str]) -> None:
        """What an earlier try wrote whole is kept."""
        wanted = [path for path in paths if not self._is_there(path)]
        wanted.sort(key=lambda path: self._members[path].header_offset)
        total = sum(self._members[path].file_size for path in wanted)
        self._target.reserve(total, len(wanted))
        with explaining_damage(self.name), progress("Taking", total, in_bytes=True) as advance:
            for path in self._made_ready(wanted):
                with suppress(FileNotFoundError):
                    os.remove(self._target.prefix + path)
                write_member(self._zip, self._members[path], path, self._target)
                advance(self._members[path].file_size)

    def _is_there(self, path: str) -> bool:
        file = self._target.prefix + path
        return os.path.isfile(file) and os.path.getsize(file) == self._members[path].file_size

    def _made_ready(self, paths: list[str]) -> Iterator[str]:
        """Each path once its bytes are at hand, while the next ones are on their way."""
        file = self._file
        if not isinstance(file, RemoteFile):
            yield from paths
            return
        waiting = deque(self._runs(paths))
        started: deque[tuple[_Run, Future[bytes]]] = deque()
        cancel_event = threading.Event()
        with ThreadPoolExecutor(_CONNECTIONS) as pool, ExitStack() as cleanup:
            cleanup.callback(cancel_event.set)  # before the pool joins its threads
            while waiting or started:
                while waiting and len(started) < _CONNECTIONS:
                    run = waiting.popleft()
                    started.append((run, pool.submit(file.fetch, run.start, run.end, cancel_event)))
                run, data = started.popleft()
                file.window, file.read_ahead_to = (run.start, data.result()), run.end
                yield from run.paths

    def _runs(self, paths: list[str]) -> list[_Run]:
        runs: list[_Run] = []
        for path in paths:
            start = self._members[path].header_offset
            if not 0 <= start < self._zip.start_dir:
                raise zipfile.BadZipFile(f"{path} lies outside the archive")
            end = self._starts[bisect_right(self._starts, start)]
            if runs and runs[-1].end == start and end - runs[-1].start <= MOST_PER_REQUEST:
                runs[-1].end = end
                runs[-1].paths.append(path)
            else:
                runs.append(_Run(start, end, [path]))
        return runs
