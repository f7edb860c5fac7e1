"""Make a FiftyOne dataset show one of ours, doing nothing if it does already."""

import hashlib
import os
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock
from msgspec.structs import replace

from hgdata.browsing import owning, presenting
from hgdata.browsing.gathering import Request, compares, narrowing, overlays_for, rows_for
from hgdata.browsing.rows import Rows
from hgdata.browsing.writing import Writer
from hgdata.manifest import store
from hgdata.manifest.ancestry import derivations
from hgdata.manifest.model import Manifest, Sample
from hgdata.manifest.tables import parts
from hgdata.media.stamps import media_stamp
from hgdata.prediction_store import prediction_files, predictions_folder
from hgdata.report import Report
from hgdata.version import VERSION


def mirror(request: Request, report: Report) -> tuple[Any, bool]:
    """The FiftyOne dataset, and whether anything had to be loaded."""
    manifest, origin = request.manifest, os.path.realpath(request.origin)
    media_type = "video" if manifest.count_clips() else "image"
    variant = _digest(media_type, narrowing(manifest))
    cache = store.home() / "previews" / _digest(origin, variant)
    cache.parent.mkdir(parents=True, exist_ok=True)
    files = prediction_files(predictions_folder(request.origin))
    with FileLock(cache.with_suffix(".lock")):
        dataset, record = owning.mirror_for(origin, variant, manifest.name, media_type)
        content = _content(request, files)
        is_stale = request.reload or record.content != _with_previews(content, cache)
        is_stale = is_stale or not owning.is_whole(dataset, record, len(manifest.samples))
        if is_stale:
            overlays = overlays_for(request, files, record, report)
            _load(dataset, record, rows_for(request, overlays, cache, report), request.reload)
            record.content = _with_previews(content, cache)
            owning.save(dataset, record)
        others = [field for name, field in record.overlays.items() if name != request.predictions]
        presenting.activate(dataset, others)
    return dataset, is_stale


def _load(dataset: Any, record: owning.Record, rows: Rows, reset: bool) -> None:
    schema = rows.schema | {f"frames.{path}": kind for path, kind in rows.frame_schema.items()}
    is_new_layout = not record.content or set(record.fields) != schema.keys()
    record.content = ""  # until it is whole again
    owning.declare(dataset, record, schema)
    Writer(dataset, rows, record.fields, reset=reset).write()
    dataset.reload()
    owning.remove(dataset, [path for path in record.fields if path not in schema])
    record.fields = list(schema)
    if is_new_layout:
        presenting.present(dataset, rows)
    dataset.default_classes = rows.manifest.classes
    presenting.save_views(dataset, record, rows)


def _content(request: Request, predictions: dict[str, Path]) -> str:
    manifest = request.manifest
    address = request.address if derivations(manifest) else ""
    about = replace(manifest, samples=[], history=[])
    stamps = {name: path.stat().st_mtime_ns for name, path in predictions.items()}
    content = _digest(VERSION, about, stamps, address, compares(request))
    for part in parts(manifest.samples):
        content = _digest(content, part, [_stamp(manifest, each) for each in part])
    return content


def _with_previews(content: str, cache: Path) -> str:
    """Deleted previews must be made again."""
    return f"{content} {len(os.listdir(cache)) if cache.exists() else 0}"


def _stamp(manifest: Manifest, sample: Sample) -> str | None:
    try:
        return media_stamp(manifest.media_path(sample) or "", sample)
    except OSError:
        return None


def _digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()[:24]
