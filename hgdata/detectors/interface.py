"""What every detector does, and the list of them."""

import os
import threading
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, Protocol

import msgspec

from hgdata.errors import UsageError, listing, require_module
from hgdata.manifest.model import Object
from hgdata.runs.record import is_run

if TYPE_CHECKING:
    from hgdata.media.pictures import Picture

TRUTH = "truth"
HAND = "hand"
USUAL_DETECTOR = "mediapipe"
USUAL_SCORE = 0.5
LOWEST_SCORE = 0.05  # of a run's boxes; average precision needs the unsure ones too


class Detector(Protocol):
    def detect(
        self, picture: Picture, shrink: int, before: Sequence[Object] = (), *, search: bool = True
    ) -> list[Object]:
        """Hands, best first. Without `search`, it may just follow those of the frame `before`."""


class Kind(NamedTuple):
    """`module` has a `load(weights, model)`, which takes the paths of `files`."""

    module: str
    files: tuple[str, ...]
    enough_pixels: int  # a picture is read at half size or less while its long side keeps these
    needs: str
    install: str
    has_keypoints: bool = False


_LITERT = "ai_edge_litert", "LiteRT, which has no build for Intel Macs: pip install ai-edge-litert"
KINDS = {
    "mediapipe": Kind(
        "detectors.mediapipe",
        ("palm_detection_full.tflite", "hand_landmark_full.tflite"),
        1280,
        *_LITERT,
        True,
    ),
    "mediapipe-lite": Kind(
        "detectors.mediapipe",
        ("palm_detection_lite.tflite", "hand_landmark_lite.tflite"),
        1280,
        *_LITERT,
        True,
    ),
    "hagrid": Kind(
        "detectors.hagrid",
        ("hand_detector.onnx",),
        480,
        "onnxruntime",
        "ONNX Runtime: pip install 'hgdata[onnx]'",
    ),
}

TRAINED = Kind("training.detecting", (), 0, "torch", "PyTorch: pip install 'hgdata[train]'")


class Model(msgspec.Struct, frozen=True):
    """All that decides what a detector finds. A run goes by its name, and is among `runs`."""

    detector: str
    sha256: tuple[str, ...]
    min_score: float
    enough_pixels: int = 0
    runs: tuple[str, ...] = ()  # the SHA-256 of each one's weights
    hands_by: str | None = None  # for a classifier
    classes: tuple[str, ...] = (HAND,)
    is_classifier: bool = False
    device: str | None = None  # for a run, if one was asked for

    @property
    def predictions_name(self) -> str:
        usual = self.runs or self.min_score == USUAL_SCORE
        return self.detector if usual else f"{self.detector}-{self.min_score:g}"

    def shrink_for(self, picture: Picture) -> int:
        return picture.shrink_up_to(max(picture.size) / self.enough_pixels)


_loaded = threading.local()  # a Dask worker has several threads, and a model serves one


def spelled(detector: str | os.PathLike[str] | None) -> str | None:
    """A name as it is. A run by its whole path, which still holds from another folder."""
    if not detector or detector in (TRUTH, *KINDS) or not is_run(detector):
        return os.fspath(detector) if detector else None
    return os.path.abspath(os.path.expanduser(detector))


def kind_of(detector: str) -> Kind:
    if not (kind := KINDS.get(detector) or (TRAINED if is_run(detector) else None)):
        names = listing([TRUTH, *KINDS])
        raise UsageError(f"There is no detector {detector!r}. Choose {names}, or a run's folder.")
    require_module(kind.needs, f"The detector {detector}", kind.install)
    return kind


def loaded(model: Model, weights: Sequence[str]) -> Detector:
    if getattr(_loaded, "model", None) != model:
        kind = TRAINED if model.runs else kind_of(model.detector)
        _loaded.detector = import_module(f"hgdata.{kind.module}").load(weights, model)
        _loaded.model = model
    return _loaded.detector  # type: ignore[no-any-return]
