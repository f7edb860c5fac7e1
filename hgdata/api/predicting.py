"""`hgdata.predict`."""

import os
import re
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Unpack

from msgspec.structs import replace

from hgdata.api.opening import (
    DatasetLike,
    PathLike,
    Reading,
    open_media,
    require_media,
)
from hgdata.api.unreadable import collect_unreadable, defer_problems, raise_if_incomplete
from hgdata.choices import USUAL_PICTURES, check_range
from hgdata.detectors.interface import spelled
from hgdata.errors import UsageError
from hgdata.formats.naming import safe_name
from hgdata.manifest import store
from hgdata.manifest.model import Manifest
from hgdata.manifest.selection import select_fold
from hgdata.output import Marker, check_output, staged
from hgdata.predicting.events import Listener
from hgdata.predicting.result import Event, Predicted
from hgdata.predicting.running import CAMERA, predict_camera, predict_dataset
from hgdata.predicting.system import System
from hgdata.prediction_store import predictions_folder
from hgdata.report import Report
from hgdata.scoring.alarms import alarm_class
from hgdata.training.subsets import clips_in
from hgdata.workers import bulk_work


def predict(
    model: PathLike,
    source: DatasetLike | int,
    *,
    detector: PathLike | None = None,
    weights: PathLike | None = None,
    min_score: float | None = None,
    split: str | None = None,
    fold: int | None = None,
    subset: str | None = None,
    out: PathLike | None = None,
    pictures: int = USUAL_PICTURES,
    seconds: float | None = None,
    alarm: str | None = None,
    on_event: Callable[[Event], object] | None = None,
    device: str | None = None,
    seed: int = 0,
    overwrite: bool = False,
    dry_run: bool = False,
    **reading: Unpack[Reading],
) -> Predicted:
    """Run a detector, a classifier or both on a dataset, a file, a folder, or "camera".

    A classifier of clips calls `on_event` as soon as it sees a gesture.
    """
    check_range("min-score", min_score, 0.01, 1)
    check_range("pictures", pictures, 0)
    check_range("seconds", seconds, 0.001)
    camera, workers = _camera_in(source), reading.get("workers")
    if seconds and camera is None:
        raise UsageError("--seconds is for a camera.")
    if (split or fold is not None) and not subset:
        raise UsageError("--split and --fold need a --subset.")
    split_name = fold_index = None
    with bulk_work(workers):
        if isinstance(source, int) or camera is not None:
            manifest, origin, report, notes = Manifest(CAMERA, [], [], {}), Path(), Report(), []
        else:
            data, report = open_media(source, reading)
            if subset:
                data = data._with_split_called(split, seed)
                split_name, fold_index, _ = select_fold(data._manifest, split, fold)
                data = data.select(split, subset, fold)
            manifest, origin, notes = data._manifest, data._origin, data.notes
            require_media(manifest)
    report = defer_problems(report)
    system = System(
        os.fspath(model),
        manifest,
        stored := predictions_folder(origin),
        detector=spelled(detector),
        weights=weights,
        min_score=min_score,
        device=device,
        workers=workers,
    )
    if alarm and not system.clip_fps:
        raise UsageError("--alarm is for a classifier of clips, such as mobilenet3d.")
    listener = Listener(alarm_class(alarm, system.model.classes), on_event)
    if system.clip_fps and camera is None:
        manifest = replace(manifest, samples=clips_in(manifest, report))
    name = system.model.predictions_name
    out = Path(os.path.expanduser(out or safe_name(f"{manifest.name}-by-{name}")))
    inputs = chain(manifest.real_media_paths(), map(os.path.realpath, system.files))
    check_output(out.resolve(), marker := Marker("predictions"), inputs, overwrite=overwrite)
    result = Predicted(out, name, system.model.hands_by, len(manifest.samples), dry_run)
    result.streams = bool(system.clip_fps)
    result.split, result.fold = split_name, fold_index
    result.subset = subset if split_name else None
    if not dry_run:
        system.load()
        with staged(out.resolve(), marker, overwrite=overwrite) as folder:
            if camera is None:
                predict_dataset(system, manifest, folder, pictures, listener, result, report)
                report.stop_on_problems(anything_left=bool(result.samples))
                result.predictions = stored / f"{name}.parquet"
            else:
                predict_camera(system, camera, seconds, folder, pictures, listener, result)
    result.unreadable = collect_unreadable(report)
    result.notes = notes + report.announce()
    raise_if_incomplete(result, skip_bad=reading.get("skip_bad", False))
    return result


def _camera_in(source: object) -> int | None:
    """`camera`, `camera:1` or `1`, unless a file or a stored dataset has that name."""
    if not isinstance(source, str):
        return source if isinstance(source, int) else None
    match = re.fullmatch(rf"{CAMERA}|(?:{CAMERA}:)?(\d{{1,3}})", source)
    is_data = os.path.exists(source) or store.has_dataset(source)
    return int(match[1] or 0) if match and not is_data else None
