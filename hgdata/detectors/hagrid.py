"""HaGRID's small ONNX detector: quick on gesture photos, and poor on any others."""

import os
from collections.abc import Sequence

import cv2
import numpy as np

from hgdata.boxes import clipped
from hgdata.detectors.interface import HAND, Model
from hgdata.errors import UsageError
from hgdata.manifest.model import Object
from hgdata.media.pictures import Picture

_SIZE = 320, 240
_NOT_IT = (
    "--weights is not a model like HaGRID's hand_detector.onnx, which takes 1 x 3 x 240 x 320 "
    "floats and gives boxes, labels and scores"
)


class Hagrid:
    def __init__(self, weights: Sequence[str], model: Model) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._min_score = model.min_score
        try:
            with open(weights[0], "rb") as file:  # as bytes, a model can name no other file
                self._session = onnxruntime.InferenceSession(
                    file.read(), options, ["CPUExecutionProvider"]
                )
            self._input = self._session.get_inputs()[0].name
            self._run(np.zeros((*_SIZE[::-1], 3), np.uint8))
        except Exception as error:  # its errors share no other base
            raise UsageError(f"{_NOT_IT} ({error}).") from None

    def detect(
        self, picture: Picture, shrink: int, before: Sequence[Object] = (), *, search: bool = True
    ) -> list[Object]:
        found = self._run(cv2.resize(picture.pixels(shrink), _SIZE))
        return [
            Object(HAND, box, score=score)
            for score, corners in sorted(found, reverse=True)
            if score >= self._min_score
            and (box := clipped(np.multiply(corners, picture.size * 2).tolist(), *picture.size))
        ]

    def _run(self, pixels: cv2.typing.MatLike) -> list[tuple[float, list[float]]]:
        planes = (pixels.transpose(2, 0, 1)[None].astype(np.float32, order="C") - 127) / 128
        boxes, _, scores = self._session.run(None, {self._input: planes})
        return list(zip(scores.ravel().tolist(), boxes.reshape(-1, 4).tolist(), strict=True))


load = Hagrid
