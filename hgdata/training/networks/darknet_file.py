"""Read Darknet's weights: a header, then each layer's floats, with nothing that names them."""

import math
import os
import re

import numpy as np
import torch
from torch import Tensor

from hgdata.errors import BadFileError

Shapes = dict[str, tuple[int, ...]]

_NORMED = ("bn.bias", "bn.weight", "bn.running_mean", "bn.running_var", "conv.weight")
_IMAGENET_HEAD = 1000 * (1024 + 1)
_CURE = "Give the weights of a full YOLOv3, or darknet53.conv.74."


def is_one(path: str) -> bool:
    return bool(re.search(r"\.(weights|backup|conv\.\d+)$", path, re.IGNORECASE))


def read(path: str, own: dict[str, Tensor], body: list[str], rest: list[str]) -> dict[str, Tensor]:
    """The layers are named in the file's order, and `own` has their shapes.

    The file's length tells whether it has the `rest`, and how many outputs its heads have.
    """
    with open(os.path.expanduser(path), "rb") as file:
        major, minor = np.pad(np.fromfile(file, "<i4", 2), (0, 2))[:2].tolist()
        start = 20 if major * 10 + minor >= 2 else 16  # the count of pictures seen grew to 64 bits
        count, odd = divmod(os.fstat(file.fileno()).st_size - start, 4)
        shapes = _shapes(own, body, 0)
        if count - _floats(shapes) not in (0, _IMAGENET_HEAD):
            without, with_one = (_floats(_shapes(own, body + rest, n)) for n in (0, 1))
            outputs, left = divmod(count - without, with_one - without)
            odd = odd or left or outputs < 1
            shapes = _shapes(own, body + rest, outputs)
        if odd:
            raise BadFileError(path, "is cut short, or is of another Darknet network", _CURE)
        file.seek(start)
        weights = {n: np.fromfile(file, "<f4", math.prod(s)).reshape(s) for n, s in shapes.items()}
    if not all(np.isfinite(each).all() for each in weights.values()):
        raise BadFileError(path, "holds weights that are not numbers", _CURE)
    return {name: torch.from_numpy(each) for name, each in weights.items()}


def _shapes(own: dict[str, Tensor], layers: list[str], outputs: int) -> Shapes:
    shapes: Shapes = {}
    for layer in layers:
        if (head := own.get(f"{layer}.weight")) is not None:
            shapes |= {f"{layer}.bias": (outputs,), f"{layer}.weight": (outputs, *head.shape[1:])}
        else:
            shapes |= {f"{layer}.{part}": tuple(own[f"{layer}.{part}"].shape) for part in _NORMED}
    return shapes


def _floats(shapes: Shapes) -> int:
    return sum(map(math.prod, shapes.values()))
