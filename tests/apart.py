"""Run a command in a process of its own, which can be killed, starved or stripped of rights."""

import ctypes
import multiprocessing
import os
import re
import resource
import shlex
import signal
import sys
import tempfile
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psutil

from hgdata.commands.app import main

_CHANGES = ("os.mkdir", "os.rename", "os.remove", "os.rmdir")
_CAPABILITIES_V3 = 0x20080522
_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload(
    [
        *("cv2", "av", "matplotlib.figure", "pyarrow.compute", "scipy.sparse", "pytest"),
        *("hgdata.commands.app", "hgdata.api.datasets", "hgdata.api.training", "timm"),
        "hgdata.training.running",
    ]
)


class Ended(NamedTuple):
    code: int
    said: str


def start(line, prepare=int):
    """Returns the function that waits for it."""
    descriptor, log = tempfile.mkstemp(dir=Path.cwd().parent)
    os.close(descriptor)
    process = _SERVER.Process(target=_main, args=(line, prepare, dict(os.environ), log))
    process.start()

    def wait():
        process.join(120)
        process.kill()
        said = Path(log).read_text()
        assert process.exitcode is not None, f"{line} hangs"
        assert "Traceback" not in said, said
        return Ended(process.exitcode, said)

    return wait


def run(line, prepare=int):
    return start(line, prepare)()


def changes_made_by(line):
    ended = run(line, partial(kill_at, None))
    assert ended.code == 0, ended.said
    return re.findall("\0(.*)", ended.said)


def kill_at(last):
    """Just before that change to the disk. It prints each earlier one."""
    changes = count()

    def hook(event, arguments):
        is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if event in _CHANGES or is_write:
            if next(changes) == last:
                os.kill(os.getpid(), signal.SIGKILL)
            os.write(2, f"\0{event}\n".encode())

    sys.addaudithook(hook)


def fill_disk_at(size):
    """No file can grow past this. What is printed waits in memory."""
    _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(line_buffering=False)
        stream.flush = int
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, most))


def cap(seconds=5, megabytes=500):
    taken = psutil.Process().memory_info().data
    resource.setrlimit(resource.RLIMIT_DATA, (taken + (megabytes << 20),) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)


def lose_privileges():
    """Root may write what is read-only, and Windows lets few make links."""
    header, nothing = (ctypes.c_uint32 * 2)(_CAPABILITIES_V3), (ctypes.c_uint32 * 6)()
    assert ctypes.CDLL(None).capset(header, nothing) == 0

    def hook(event, _):
        if event in ("os.symlink", "os.link"):
            raise PermissionError(1, "A required privilege is not held")

    sys.addaudithook(hook)


def _main(line, prepare, environment, log):
    os.environ.clear()
    os.environ.update(environment)
    multiprocessing.set_start_method(environment.get("START_METHOD"), force=True)
    sys.dont_write_bytecode = True
    sys.stdout = sys.stderr = open(log, "a", 1 << 20)  # noqa: SIM115
    os.dup2(sys.stderr.fileno(), 2)
    sys.argv = ["hgdata", *shlex.split(line)]
    prepare()
    try:
        main()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        vars(sys.stderr).pop("flush", None)
