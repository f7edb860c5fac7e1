"""The hands that a classifier or `features` is given."""

from hgdata.api.dataset import Dataset
from hgdata.api.opening import PathLike
from hgdata.detectors.interface import TRUTH
from hgdata.manifest.model import Manifest, Object
from hgdata.prediction_store import predictions_folder
from hgdata.report import Report
from hgdata.runs.record import Hands


def hands_found(
    data: Dataset,
    manifest: Manifest,
    hands: Hands,
    weights: PathLike | None,
    report: Report,
    workers: int | None,
    fps: float,
) -> dict[str, list[Object]]:
    if not hands.detector or hands.detector == TRUTH:
        return {}
    from hgdata.derive.detecting import found_by
    from hgdata.detectors.weights import model_for

    model, files = model_for(hands.detector, weights, hands.min_score)
    folder = predictions_folder(data._origin)
    found = found_by(model, files, manifest, folder, report, workers, fps=fps)
    report.stop_on_problems()
    return found
