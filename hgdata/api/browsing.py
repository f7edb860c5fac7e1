"""`hgdata.browse` and `hgdata.curate`."""

import os
import webbrowser
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Unpack

from msgspec.structs import replace

from hgdata.api.dataset import Dataset
from hgdata.api.opening import (
    DatasetLike,
    PathLike,
    Reading,
    open_media,
    require_media,
    with_damage_counted,
)
from hgdata.browsing.connecting import connect, quiet
from hgdata.browsing.serving import USUAL_PORT, App, address_of, choose_port, launch
from hgdata.choices import Shown, check_choice
from hgdata.detectors.interface import KINDS
from hgdata.errors import UsageError, listing
from hgdata.prediction_store import current_predictions, prediction_files, predictions_folder
from hgdata.report import Finding, Note, Report
from hgdata.runs.record import is_run
from hgdata.workers import bulk_work

if TYPE_CHECKING:
    from hgdata.storing import Stored

_COUNTED_FILTERS = 100_000  # up to here, a filter lists its values with their counts

UNREADABLE = Finding("warning", "unreadable", "files that the model could not read")


def browse(
    dataset: DatasetLike | None = None,
    *,
    predictions: str | None = None,
    weights: PathLike | None = None,
    show: Shown | None = None,
    port: int | None = None,
    browser: bool = True,
    limit: int | None = None,
    check: bool = False,
    reload: bool = False,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> App:
    """Open a dataset in the FiftyOne App, which runs until the result is closed."""
    port = choose_port(port)
    with bulk_work(reading.get("workers")):
        data, report = _opened(dataset, reading)
        data = _limited(_of_one_kind(data, show, report), limit, seed)
    options = predictions, weights, check, reload, reading.get("workers"), port
    shown, loaded, notes = _shown(data, report, *options)
    fiftyone = connect()
    in_notebook = fiftyone.core.context.is_notebook_context()
    config = fiftyone.app_config.copy()
    config.default_query_performance = len(data) > _COUNTED_FILTERS
    with quiet():
        session = launch(fiftyone, shown, port, remote=not in_notebook, config=config)
    if browser and not in_notebook:
        webbrowser.open(address_of(port))
    return App(address_of(port), shown, session, loaded, data.notes + notes)


def to_fiftyone(
    data: Dataset,
    predictions: str | None,
    weights: PathLike | None,
    show: Shown | None,
    check: bool,
    reload: bool,
    workers: int | None,
) -> Any:
    data = _of_one_kind(data, show, report := Report())
    return _shown(data, report, predictions, weights, check, reload, workers, USUAL_PORT)[0]


def curate(
    dataset: DatasetLike | None = None,
    *,
    name: str,
    drop: str | Iterable[str] = (),
    keep: str | Iterable[str] = (),
    overwrite: bool = False,
    dry_run: bool = False,
    **reading: Unpack[Reading],
) -> Stored:
    """Store a copy without what was tagged `drop` in the App, or of only what was tagged `keep`."""
    from hgdata.storing import check_store, storing, summary

    drop, keep = ([tags] if isinstance(tags, str) else list(tags) for tags in (drop, keep))
    if not (drop or keep):
        raise UsageError("Give --drop TAG or --keep TAG.")
    with bulk_work(reading.get("workers")):
        data, report = _opened(dataset, reading)
    check_store(name, [os.path.realpath(data._origin)], overwrite=overwrite)
    connect()
    from hgdata.browsing.curating import curated
    from hgdata.browsing.tags import Tags

    manifest = curated(data._manifest, Tags(data._manifest, data._origin), keep, drop, report)
    manifest = replace(manifest, name=name).after("curate", of=data.name, keep=keep, drop=drop)
    if dry_run:
        return summary(manifest, "planned", report)
    with storing(name, overwrite=overwrite) as (_, save):
        return save(manifest, report)


def _opened(dataset: DatasetLike | None, reading: Reading) -> tuple[Dataset, Report]:
    data, report = open_media(dataset, reading)
    return data, with_damage_counted(report)


def _shown(
    data: Dataset,
    report: Report,
    predictions: str | None,
    weights: PathLike | None,
    check: bool,
    reload: bool,
    workers: int | None,
    port: int,
) -> tuple[Any, bool, list[Note]]:
    require_media(data._manifest)
    folder = predictions_folder(data._origin)
    stored = prediction_files(folder)
    is_model = predictions in KINDS or (
        predictions not in stored and predictions and is_run(predictions)
    )
    if predictions and not (is_model or predictions in stored):
        known = listing({**stored, **KINDS})
        raise UsageError(f"{data.name} has no predictions {predictions!r}. Try {known}, or a run.")
    if weights and not is_model:
        raise UsageError("--weights needs a detector as --predictions.")
    connect()
    if predictions in KINDS and predictions in stored and not weights:
        # Those that other weights made serve too, and may be all that can be had.
        seen = current_predictions(data._manifest, stored[predictions], exact=True)
        is_model = len(seen) < len(data)
    if predictions and is_model:
        from hgdata.predicting.system import System

        system = System(predictions, data._manifest, folder, weights=weights, workers=workers)
        system.on_dataset(data._manifest, lenient := Report(skip_bad=True))
        report.count_each(UNREADABLE, [problem.where for problem in lenient.problems])
        predictions = system.model.predictions_name
    from hgdata.browsing.gathering import Request
    from hgdata.browsing.mirroring import mirror

    request = Request(data._manifest, data._origin, address_of(port), predictions, check, reload)
    with bulk_work(workers), quiet():
        shown, loaded = mirror(request, report)
    return shown, loaded, report.announce()


def _of_one_kind(data: Dataset, show: Shown | None, report: Report) -> Dataset:
    """The App cannot draw images and clips in one grid."""
    check_choice("show", show, Shown)
    manifest, clips = data._manifest, data._manifest.count_clips()
    wants_clips = show == "clips" if show else 2 * clips > len(data)
    if (count := clips if wants_clips else len(data) - clips) == len(data):
        return data
    if not count:
        raise UsageError(f"{data.name} has no {show}.")
    other = "images" if wants_clips else "clips"
    finding = Finding("warning", "other-kind", f"{other}, which only --show {other} shows")
    report.count(finding, times=0 if show else len(data) - count)
    samples = [sample for sample in manifest.samples if (sample.kind != "image") == wants_clips]
    return Dataset(manifest.with_samples(samples), data._origin, data.notes)


def _limited(data: Dataset, limit: int | None, seed: int) -> Dataset:
    if limit is not None and limit < 1:
        raise UsageError("--limit takes a number of samples, from 1 up.")
    if limit is None or limit >= len(data):
        return data
    import numpy as np

    from hgdata.chance import Chance

    samples = [
        data._manifest.samples[row] for row in Chance(seed).some(np.arange(len(data)), limit)
    ]
    limited = data._manifest.with_samples(samples).after("limit", limit=limit, seed=seed)
    return Dataset(limited, data._origin, data.notes)
