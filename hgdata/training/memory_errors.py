"""Turn the many forms of an out-of-memory failure into one error message."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import torch

from hgdata.errors import UsageError

# Only CUDA's caching allocator has an exception type, so the others are matched by message.
_ALLOCATION_FAILURE = re.compile(
    r"DefaultCPUAllocator|bad_alloc|out of memory|Insufficient memory|ALLOC(ATION)?_FAILED"
    r"|Cannot allocate memory|unable to allocate|Caught \w*MemoryError",
    re.IGNORECASE,
)
_WORKER_EXIT = re.compile(r"DataLoader worker \(pid")


def is_memory_error(error: Exception) -> bool:
    """Whether `error` reports a failed allocation or a killed data loading process."""
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(
        pattern.search(str(error)) for pattern in (_ALLOCATION_FAILURE, _WORKER_EXIT)
    )


@contextmanager
def translate_memory_errors(hint: str) -> Iterator[None]:
    """Raise a `UsageError` that ends with `hint` if the block runs out of memory."""
    try:
        yield
    except (MemoryError, RuntimeError, cv2.error) as error:
        if not is_memory_error(error):
            raise
        if _WORKER_EXIT.search(str(error)):
            message = (
                "A data loading process was killed, probably because memory or shared memory "
                "ran out. Pass --workers 1 to load data in the main process."
            )
        elif isinstance(error, torch.OutOfMemoryError):
            message = f"The GPU is out of memory. {hint}"
        else:
            message = f"Out of memory. {hint}"
        raise UsageError(message) from None
