"""Run a command, and measure its time and the memory of all its processes. Linux only."""

import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Measured(NamedTuple):
    """Memory is the sum of each process's peak, which counts shared pages twice."""

    seconds: float
    megabytes: float


def measured(
    arguments: list[str], environment: Mapping[str, str] = {}, stop_after: str = ""
) -> Measured:
    """It gets Ctrl-C once it prints `stop_after`. If it prints `took SECONDS`, that is its time."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    peaks: dict[str, int] = {}
    with tempfile.NamedTemporaryFile() as log:
        start, said = time.perf_counter(), Path(log.name)
        run = subprocess.Popen(arguments, stdout=log, stderr=log, env={**os.environ, **environment})
        while run.poll() is None:
            with suppress(OSError, IndexError):  # it ended meanwhile
                children = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
                for pid in (str(run.pid), *children):
                    status = Path(f"/proc/{pid}/status").read_text()
                    peaks[pid] = int(status.partition("VmHWM:")[2].split()[0])
            if stop_after and said.stat().st_size < 10_000 and stop_after in said.read_text():
                run.send_signal(signal.SIGINT)
                stop_after = ""
            time.sleep(0.005 if time.perf_counter() - start < 3 else 0.05)
        seconds, text = time.perf_counter() - start, said.read_text()
    if run.returncode:
        raise RuntimeError(f"{arguments} ended with {run.returncode}:\n{text[-2000:]}")
    own = re.search(r"^took (\S+)$", text, re.MULTILINE)
    return Measured(round(float(own[1]) if own else seconds, 3), round(sum(peaks.values()) / 1024))


def peak_megabytes(arguments: list[str]) -> float:
    return measured(arguments).megabytes
