"""Override PyTorch's global backend settings temporarily, and restore the caller's exactly.

`torch.backends.cudnn.flags` cannot be used: it reads the legacy `allow_tf32`, which raises once
the caller has set a per-operator `fp32_precision`.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Literal

import torch
from torch.backends import cudnn


@contextmanager
def use_deterministic_cudnn() -> Iterator[None]:
    """Make cuDNN select the same deterministic algorithms in every run."""
    with (
        _override_setting(cudnn, "benchmark", False),
        _override_setting(cudnn, "deterministic", True),
    ):
        yield


@contextmanager
def use_fp32_precision(precision: Literal["ieee", "tf32"]) -> Iterator[None]:
    """Set the float32 precision of cuDNN's operators, and of others that inherit the global one."""
    with ExitStack() as stack:
        # The getters return inherited values. Parents go first, so a setting that inherits is
        # never written, and still inherits afterwards.
        operators = cudnn.conv, cudnn.rnn  # type: ignore[attr-defined]
        for backend in (torch.backends, cudnn, *operators):
            stack.enter_context(_override_setting(backend, "fp32_precision", precision))
        yield


@contextmanager
def use_exportable_precision() -> Iterator[None]:
    """Make the per-operator settings agree with `allow_tf32`, which `torch.export` reads."""
    with use_fp32_precision("tf32"):
        try:
            allows_tf32 = cudnn.allow_tf32
        except RuntimeError:  # it disagrees with "tf32", so it is False
            allows_tf32 = False
    with use_fp32_precision("tf32" if allows_tf32 else "ieee"):
        yield


@contextmanager
def _override_setting(backend: Any, name: str, value: object) -> Iterator[None]:
    if (previous_value := getattr(backend, name)) == value:
        yield
        return
    setattr(backend, name, value)
    try:
        yield
    finally:
        setattr(backend, name, previous_value)
