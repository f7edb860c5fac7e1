"""Where predictions come from: a model that is run now, a stored table, or another tool's file."""

import os
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hgdata.choices import ALL
from hgdata.detectors.interface import KINDS, TRUTH, USUAL_DETECTOR, Model
from hgdata.errors import DataError, UsageError, counted, listing
from hgdata.manifest.ancestry import cropping
from hgdata.manifest.model import Object, Sample
from hgdata.prediction_store import current_predictions, prediction_files, run_record, stored_model
from hgdata.report import Finding, Report
from hgdata.runs.record import (
    BEST,
    Run,
    check_alike,
    is_run,
    name_of,
    read_run,
    run_folders,
    trained_folder,
)
from hgdata.scoring.files.coco_results import Results, found_in, locate_results, parse_results
from hgdata.scoring.files.names import ELSEWHERE
from hgdata.scoring.found import Found
from hgdata.scoring.part import Part
from hgdata.workers import current_workers

_WORTH_A_HELPER = 2 << 20
_MANY = 0.3

NOT_COVERED = Finding("warning", "not-covered", "scored samples with no prediction at all")

Locator = Callable[[Part], dict[Hashable, int]]
"""Maps the predictions' ids or file names that fit a scored sample to that sample's index."""


class Ready(NamedTuple):
    """`runs` are the folders, or the stored records, of those that take part.

    `streamed` gives the classes that a clip raises events of, where the model is one for clips.
    """

    found: Callable[[Report], Found]
    model: Model | None = None
    runs: tuple[Path, ...] = ()
    streamed: Callable[[Sample], set[str]] | None = None


@dataclass
class Source:
    """`folder` and `run` are those of the run that is scored, if it is one."""

    name: str
    prepare: Callable[[Part], Ready]
    folder: Path | None = None
    locate: Locator | None = None  # None for a model, which can predict any subset
    is_a_fold: bool = False  # of several runs, which each know their own
    run: Run | None = field(init=False)

    def __post_init__(self) -> None:
        self.run = read_run(self.folder) if self.folder else None


def is_coco_results(predictions: object) -> bool:
    return isinstance(predictions, str | os.PathLike) and os.fspath(predictions).lower().endswith(
        ".json"
    )


def model_sources(
    model: str, store: Path, fold: int | str | None, detector: str | None, **options: Any
) -> list[Source]:
    """One for each fold of a run, or for that `fold`. `options` are the system's."""

    def source(path: str) -> Source:
        def prepare(part: Part) -> Ready:
            from hgdata.predicting.system import System

            system = System(
                path,
                part.whole,
                store,
                detector=detector or _choose_detector(path, part),
                **options,
            )

            def streamed(clip: Sample) -> set[str]:
                frames = system.watch_clip(part.scored, clip) if clip.kind != "image" else ()
                return {frame.raised.label for frame in frames if frame.raised}

            def found(report: Report) -> Found:
                objects = system.on_dataset(part.scored, report)
                report.stop_on_problems(anything_left=bool(objects))
                return _as_found(objects, part, system.model)

            runs = tuple(file.parent for file in system.files if file.name == BEST)
            return Ready(found, system.model, runs, streamed if system.clip_fps else None)

        if path in KINDS:
            return Source(path, prepare)
        return Source(name_of(Path(os.path.expanduser(model))), prepare, trained_folder(path))

    if model in KINDS:
        return [source(model)]
    sources = [source(str(folder)) for folder in run_folders(model)]
    check_alike([each.run for each in sources if each.run])
    if len(sources) == 1:
        return sources
    by_fold = {each.run.fold: replace(each, is_a_fold=True) for each in sources if each.run}
    if fold in (None, ALL):
        return list(by_fold.values())
    if not isinstance(fold, int) or fold not in by_fold:
        raise UsageError(f"{sources[0].name} has the folds {listing(map(str, by_fold))}.")
    return [by_fold[fold]]


def _choose_detector(model: str, part: Part) -> str | None:
    """Return the default detector for `model`, or None to use the one that it was trained with.

    A classifier that was trained on ground-truth boxes is evaluated end to end on whole images.
    """
    if model in KINDS or cropping(part.whole):
        return None
    return USUAL_DETECTOR if read_run(trained_folder(model)).hands.detector == TRUTH else None


def file_source(predictions: Any, store: Path) -> Source:
    """A stored table's name, a path, or a DataFrame."""
    if not isinstance(predictions, str | os.PathLike):
        return _foreign("table", predictions)
    path = Path(os.path.expanduser(predictions))
    stored = prediction_files(store)
    if isinstance(predictions, str) and predictions in stored and not path.is_file():
        path = stored[predictions]
    elif is_run(path):
        raise UsageError(f"{path} is a run. Give it as --run.")
    elif not path.exists():
        raise UsageError(
            f"{path} is no file, folder or stored predictions. Stored: {listing(stored)}."
        )
    if path.is_file() and path.suffix.lower() not in (".json", ".txt", ".parquet"):
        raise UsageError(
            f"{path} is not COCO results (.json), YOLO text (.txt) or a .parquet table."
        )
    model = stored_model(path) if path.suffix.lower() == ".parquet" else None
    return _stored(path, model) if model else _foreign(path.resolve().stem, path)


def _stored(path: Path, model: Model) -> Source:
    runs = tuple(run_record(path.parent, sha256) for sha256 in model.runs)
    if not all(map(is_run, runs)):
        raise DataError(
            f"{path.parent / 'runs'} lacks the record of what {model.detector} was trained on. "
            "Copy that folder along with the predictions, or predict again."
        )

    def prepare(part: Part) -> Ready:
        def found(_: Report) -> Found:
            objects = current_predictions(part.scored, path)
            if unseen := [sample.id for sample in part.scored.samples if sample.id not in objects]:
                raise UsageError(
                    f"{path.stem} has not seen {counted(len(unseen), 'sample')} to score, or they "
                    f"have changed since: {listing(unseen, 3)}. Give the model as --run."
                )
            return _as_found(objects, part, model)

        return Ready(found, model, runs)

    @cache
    def read_sample_ids() -> set[str]:
        from hgdata.manifest.predictions import read_any

        return {sample_id for sample_id, _ in read_any(path)}

    def locate(part: Part) -> dict[Hashable, int]:
        return _locate_ids(read_sample_ids(), part)

    return Source(path.stem, prepare, runs[0] if runs else None, locate)


def _foreign(name: str, source: Any) -> Source:
    results = None
    if is_coco_results(source) and source.is_file():
        if source.stat().st_size > _WORTH_A_HELPER:
            current_workers().start()
        results = current_workers().ahead(parse_results, str(source))

    def found(part: Part, report: Report) -> Found:
        if results:
            rows = found_in(results(), part, report)
        elif _is_yolo_text(source):
            from hgdata.scoring.files.yolo_text import read_yolo_text

            rows = read_yolo_text(source, part, report)
        else:
            from hgdata.scoring.files.tables import read_table

            rows = read_table(source, part, report)
        is_scored = rows.samples != ELSEWHERE
        if len(is_scored) and not is_scored.any():
            raise UsageError(
                f"{name} has nothing for any {part.subset} sample. Pass its own --subset."
            )
        rows, count = rows.rows(is_scored), len(part.scored.samples)
        without = count - np.count_nonzero(np.bincount(rows.samples))
        report.count(NOT_COVERED, times=int(without) if without > _MANY * count else 0)
        return rows

    def prepare(part: Part) -> Ready:
        return Ready(lambda report: found(part, report))

    return Source(name, prepare, locate=_make_locator(source, results))


def _is_yolo_text(source: Any) -> bool:
    return isinstance(source, Path) and source.suffix.lower() != ".parquet"


def _make_locator(source: Any, get_results: Callable[[], Results] | None) -> Locator:
    """Return the locator for another tool's predictions. It lists their keys only once."""
    if get_results:
        return lambda part: locate_results(get_results(), part)
    if _is_yolo_text(source):
        from hgdata.scoring.files.yolo_names import list_yolo_files, locate_yolo_files

        list_files = cache(list_yolo_files)
        return lambda part: locate_yolo_files(list_files(source), part)
    from hgdata.scoring.files.tables import read_sample_ids

    read_ids = cache(lambda: read_sample_ids(source))
    return lambda part: _locate_ids(read_ids(), part)


def _locate_ids(sample_ids: Collection[str], part: Part) -> dict[Hashable, int]:
    samples = enumerate(part.scored.samples)
    return {sample.id: index for index, sample in samples if sample.id in sample_ids}


def _as_found(objects: dict[str, list[Object]], part: Part, model: Model) -> Found:
    found = Found.of((objects.get(sample.id, ()) for sample in part.scored.samples), model.classes)
    if model.is_classifier:  # the detector's boxes are no answers
        return found.rows(~found.has_box).named(
            [], dict.fromkeys(found.names[len(model.classes) :])
        )
    return found
