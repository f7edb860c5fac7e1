"""A run behind the interface of detectors."""

from collections.abc import Sequence
from pathlib import Path

from hgdata.detectors.interface import Model
from hgdata.manifest.model import Object
from hgdata.media.pictures import Picture
from hgdata.training.inference import Predictor


class Trained:
    def __init__(self, weights: Sequence[str], model: Model) -> None:
        self._predictor = Predictor.of(Path(weights[0]).parent, model.device)

    def detect(
        self, picture: Picture, shrink: int, before: Sequence[Object] = (), *, search: bool = True
    ) -> list[Object]:
        return self._predictor.on_picture(picture)


load = Trained
