"""Ask the disk for many small files at once, when they turn out not to be in memory.

Read one by one, each waits for the disk alone, which takes over twice as long.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

_HEAD_BYTES = 4096
_ITEMS_PER_DISK_CHECK = 100


def reading_ahead[Item](
    items: Sequence[Item], files: Callable[[Item], Iterable[str]]
) -> Iterator[Item]:
    """If the first item of a batch had to wait for the disk, so would the others."""
    for start in range(0, len(items), _ITEMS_PER_DISK_CHECK):
        before, rest = disk_reads(), items[start + 1 : start + _ITEMS_PER_DISK_CHECK]
        yield items[start]
        if disk_reads() > before:
            read_ahead(path for item in rest for path in files(item))
        yield from rest


def disk_reads() -> int:
    """A count that grows whenever this process has had to go to the disk. Linux only."""
    if sys.platform != "linux":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_inblock


def read_ahead(paths: Iterable[str]) -> None:
    if sys.platform != "linux":
        return
    for path in paths:
        with suppress(OSError):  # whoever reads the file will report it
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.posix_fadvise(descriptor, 0, _HEAD_BYTES, os.POSIX_FADV_WILLNEED)
            finally:
                os.close(descriptor)
