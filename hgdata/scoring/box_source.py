"""Record where the boxes behind a metric came from."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hgdata.detectors.interface import TRUTH
from hgdata.manifest.model import Manifest
from hgdata.runs.record import name_of
from hgdata.scoring.result import BoxSource, Scores


def set_box_source(
    scores: Scores, manifest: Manifest, detector: str | None, default: BoxSource
) -> None:
    """Set `scores.box_source` and `scores.hands_by`.

    `detector` located a classifier's hands in the samples of `manifest`; `default` applies if
    there was none. If the samples are crops, the step that cut them had already located the
    hands, so it takes precedence.
    """
    crop_detectors = list(_find_crop_detectors(manifest.history))
    if TRUTH in crop_detectors:
        scores.box_source, scores.hands_by = "truth-crops", TRUTH
    elif crop_detectors:
        scores.box_source, scores.hands_by = "detector-crops", _get_name(crop_detectors[0])
    elif detector:
        scores.box_source = "truth" if detector == TRUTH else "detector"
        scores.hands_by = _get_name(detector)
    else:
        scores.box_source, scores.hands_by = default, None


def _find_crop_detectors(history: list[dict[str, Any]]) -> Iterator[str]:
    """Yield the detector of each step in `history` that cut out hands, also before a merge."""
    for step in history:
        if step.get("step") == "merge":
            for dataset in step.get("datasets", ()):
                yield from _find_crop_detectors(dataset["history"])
        elif step.get("step") in ("crop", "clips") and step.get("detector"):
            yield step["detector"]


def _get_name(detector: str) -> str:
    """Return a detector's name. A run is recorded by its absolute path."""
    return name_of(path) if (path := Path(detector)).is_absolute() else detector
