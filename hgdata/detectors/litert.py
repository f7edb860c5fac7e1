"""Run a TensorFlow Lite model on a square cut from a picture."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from hgdata.arrays import Floats
from hgdata.media.pictures import Pixels

_STDERR = 2
_stderr_lock = threading.Lock()


class Region(NamedTuple):
    """A square round x, y in the picture's pixels, turned clockwise by `angle` radians."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    def matrix(self, size: int) -> Floats:
        """Takes a point of the model's input to the picture."""
        cos, sin = self.side * math.cos(self.angle), self.side * math.sin(self.angle)
        return np.array(
            [
                [cos / size, -sin / size, self.x - (cos - sin) / 2],
                [sin / size, cos / size, self.y - (sin + cos) / 2],
            ]
        )


class Network:
    def __init__(self, path: str, border: int) -> None:
        with _silenced(), open(path, "rb") as file:
            self._interpreter = Interpreter(model_content=file.read(), num_threads=1)
            self._interpreter.allocate_tensors()
        (given,) = self._interpreter.get_input_details()
        self.size = int(given["shape"][1])
        self._input, self._border = self._interpreter.tensor(given["index"]), border
        self._outputs = [each["index"] for each in self._interpreter.get_output_details()]

    def run(self, pixels: Pixels, shrink: int, region: Region) -> list[NDArray[np.float32]]:
        matrix = region.matrix(self.size)
        matrix[:, 2] -= (shrink - 1) / 2  # a shrunk pixel lies amid those that it stands for
        square = cv2.warpAffine(
            pixels,
            matrix / shrink,
            (self.size, self.size),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=self._border,
        )
        np.multiply(square, np.float32(1 / 255), out=self._input()[0])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


@contextmanager
def _silenced() -> Iterator[None]:
    """LiteRT announces itself from every process, and has no switch for it."""
    with _stderr_lock, open(os.devnull, "wb") as nowhere:
        kept = os.dup(_STDERR)
        os.dup2(nowhere.fileno(), _STDERR)
        try:
            yield
        finally:
            os.dup2(kept, _STDERR)
            os.close(kept)
