"""`hgdata.evaluate`."""

import os
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

from hgdata.api.dataset import Dataset
from hgdata.api.opening import DatasetLike, PathLike, Reading, open_dataset, require_media
from hgdata.charts import warm_up
from hgdata.choices import USUAL_IOU, Goal, Subset, check_choice, check_range
from hgdata.detectors.interface import TRUTH, USUAL_SCORE, spelled
from hgdata.errors import UsageError
from hgdata.evaluating import classes as naming
from hgdata.evaluating.coverage import resolve_subset
from hgdata.evaluating.leakage import find_training_leaks
from hgdata.evaluating.parts import Parts, for_its_kind
from hgdata.evaluating.sources import Source, file_source, is_coco_results, model_sources
from hgdata.evaluating.trials import alarms_in, scores_of
from hgdata.loading import find_dataset
from hgdata.output import Marker, check_output
from hgdata.prediction_store import predictions_folder
from hgdata.report import Report
from hgdata.scoring.alarms import alarm_class
from hgdata.scoring.published import published_for
from hgdata.scoring.result import ClassScores, Scores
from hgdata.scoring.saving import FORMAT, save_scores
from hgdata.workers import bulk_work, current_workers

if TYPE_CHECKING:
    from pandas import DataFrame


def evaluate(
    dataset: DatasetLike | None = None,
    *,
    run: PathLike | None = None,
    predictions: PathLike | DataFrame | None = None,
    split: str | None = None,
    fold: int | Literal["all"] | None = None,
    subset: Subset | None = None,
    classes: PathLike | None = None,
    task: Goal | None = None,
    iou: float = USUAL_IOU,
    min_score: float | None = None,
    alarm: str | None = None,
    robustness: bool = False,
    detector: PathLike | None = None,
    weights: PathLike | None = None,
    device: str | None = None,
    allow_seen: bool = False,
    out: PathLike | None = None,
    save: bool = True,
    seed: int = 0,
    overwrite: bool = False,
    **reading: Unpack[Reading],
) -> Scores:
    """Score a run, or predictions. With `save`, also write the scores and their picture."""
    if (run is None) == (predictions is None):
        raise UsageError("Give either --run or --predictions.")
    if run is None and (detector or weights or device or robustness):
        raise UsageError("--detector, --weights, --device and --robustness need a --run.")
    if out and not save:
        raise UsageError("Give --out or --no-save, not both.")
    check_choice("subset", subset, Subset)
    check_choice("task", task, Goal)
    check_range("iou", iou, 0.01, 1)
    check_range("min-score", min_score, 0.0, 1)
    folder = Path(os.path.expanduser(out)) if out else None
    report, workers = Report(reading.get("skip_bad", False)), reading.get("workers")
    with bulk_work(workers):
        origin = dataset._origin if isinstance(dataset, Dataset) else find_dataset(dataset)
        options = {"min_score": min_score, "device": device, "workers": workers}

        def sources_in(store: Path) -> list[Source]:
            if run is None:
                return [file_source(predictions, store)]
            return model_sources(
                os.fspath(run), store, fold, spelled(detector), weights=weights, **options
            )

        sources = sources_in(predictions_folder(origin))
        # pycocotools takes true boxes as they are written.
        given = dataset if isinstance(dataset, Dataset) else origin
        data = open_dataset(given, reading, clips_boxes=not is_coco_results(predictions))
        if run is not None:
            require_media(data._manifest)
        if folder:
            inputs = chain([os.path.realpath(origin)], data._manifest.real_media_paths())
            check_output(folder.resolve(), Marker(FORMAT), inputs, overwrite=overwrite)
        if save:
            current_workers().ahead(warm_up)
        mapped = data.map_classes(classes) if classes else data
        whole, notes = mapped._manifest, mapped.notes
        if sources[0].run and not classes:
            whole = naming.as_trained(whole, sources[0].run, report)
        parts = Parts(
            whole, data._manifest, cache(lambda name: data._with_split_called(name, seed)._manifest)
        )
        if alarm and task == "detect":
            raise UsageError("--alarm is for classes, not boxes. Pass --task classify.")
        alarm_label = alarm_class(alarm, whole.classes)
        owned = [
            (
                place,
                for_its_kind(resolve_subset(source, part, split, subset, report), source, report),
            )
            for place, source in enumerate(sources)
            for part in parts.of(source, split, None if source.is_a_fold else fold, subset)
        ]
        jobs = [(part, sources[place].prepare(part)) for place, part in owned]
        for part, ready in jobs:
            parts.check_unseen(part, ready.runs, report, allow=allow_seen)
        first, model = sources[0].run, jobs[0][1].model
        if robustness and first and first.kind.needs_points and model and model.hands_by == TRUTH:
            raise UsageError(
                "Stored keypoints are not degraded along with their picture. For --robustness, "
                "pass --detector mediapipe."
            )
        least = USUAL_SCORE if min_score is None else min_score
        scores = scores_of(jobs, "classify" if alarm else task, iou, least, report)
        scores.leaks, scores.coverage = find_training_leaks(jobs, parts.read_uses)
        if alarm_label and isinstance(scores, ClassScores):
            scores.alarms = alarms_in(jobs, alarm_label, scores, report)
        if robustness:
            from hgdata.api.robustness import robustness_of

            scores.robustness = robustness_of(
                scores,
                owned,
                origin,
                sources_in,
                lambda jobs: scores_of(jobs, scores.task, iou, least, Report()),
                seed=seed,
                workers=workers,
            )
        scores.dataset, scores.model = data.name, sources[0].name
        scores.published, scores.notes = published_for(whole, scores), notes + report.announce()
        if save:
            scores.out = save_scores(scores, folder, overwrite=overwrite)
    return scores
