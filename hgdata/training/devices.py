"""Where training runs: the device, its precision, and the other processes under torchrun."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import torch
import torch.distributed as dist

from hgdata.errors import UsageError
from hgdata.runs.recipes import Precision
from hgdata.training.backend_settings import use_deterministic_cudnn
from hgdata.training.launching import is_launched
from hgdata.training.memory import memory_kept
from hgdata.training.memory_errors import translate_memory_errors
from hgdata.workers import default_workers, process_context

if TYPE_CHECKING:
    from multiprocessing.context import SpawnContext


_EXAMPLES_PER_HELPER = 200
_CORES_PER_HELPER = 4


@dataclass
class Machine:
    device: torch.device
    workers: int | None = None
    rank: int = 0
    processes: int = 1

    @property
    def context(self) -> SpawnContext | None:
        return process_context(bool(self.workers))

    def helpers_for(self, examples: int) -> int:
        """Processes that load data. On a CPU, the network has more use for most of the cores."""
        if not self.context:
            return 0
        if self.workers:
            return self.workers - 1
        cores = default_workers() // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        spare = cores // _CORES_PER_HELPER if self.device.type == "cpu" else cores - 1
        return max(min(spare, examples // _EXAMPLES_PER_HELPER), 0)

    def half_type(self, precision: Precision, suits_cpu: bool) -> torch.dtype | None:
        """That of mixed precision. `suits_cpu` says that the network gains from it on a CPU."""
        if precision == "full" or (self.device.type == "mps" and precision == "auto"):
            return None
        if self.device.type == "cpu":
            has = torch.cpu.get_capabilities()
            is_quicker = suits_cpu and (has.get("avx512_bf16") or has.get("amx_bf16"))
            return torch.bfloat16 if is_quicker or precision == "mixed" else None
        has_bfloat = self.device.type == "cuda" and torch.cuda.is_bf16_supported(False)
        return torch.bfloat16 if has_bfloat else torch.float16

    def gathered[Value](self, value: Value) -> list[Value]:
        """That of each process. It returns once all have got here."""
        values = [value] * self.processes
        if self.processes > 1:
            dist.all_gather_object(values, value)
        return values

    def share(self, network: torch.nn.Module) -> None:
        """Give every process the batch-norm statistics of the first."""
        for buffer in network.buffers() if self.processes > 1 else ():
            dist.broadcast(buffer, 0)


def choose_device(asked: str | None) -> torch.device:
    if asked is None and torch.cuda.is_available():
        asked = f"cuda:{os.environ['LOCAL_RANK']}" if is_launched() else "cuda"
    elif asked is None:
        asked = "mps" if torch.backends.mps.is_available() and not is_launched() else "cpu"
    elif asked == "cuda" and is_launched():
        asked = f"cuda:{os.environ['LOCAL_RANK']}"
    try:
        torch.zeros(1, device=(device := torch.device(asked))).item()
    except Exception as error:  # a build without that device raises one of several
        cause = str(error).strip().partition("\n")[0].partition(". ")[0]
        raise UsageError(f"--device {asked} cannot be used ({cause}). Try cpu.") from None
    return device


@contextmanager
def training_machine(device: str | None, workers: int | None) -> Iterator[Machine]:
    """It leaves the caller's random numbers and thread counts as they were."""
    machine, threads = Machine(choose_device(device), workers), cv2.getNumThreads()
    gpus = [machine.device] if machine.device.type == "cuda" else []
    for gpu in gpus:
        torch.cuda.set_device(gpu.index or 0)
    if joins := is_launched() and not dist.is_initialized():
        dist.init_process_group("nccl" if gpus and dist.is_nccl_available() else "gloo")
    if is_launched():
        machine.rank, machine.processes = dist.get_rank(), dist.get_world_size()
    cv2.setNumThreads(1)  # its threads would fight torch's
    try:
        with (
            translate_memory_errors("Lower --batch or --size."),
            memory_kept(),
            torch.random.fork_rng(gpus),
            use_deterministic_cudnn(),
        ):
            yield machine
    finally:
        cv2.setNumThreads(threads)
        if joins:
            dist.destroy_process_group()
