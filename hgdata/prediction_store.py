"""Where a dataset's predictions lie."""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

import msgspec

from hgdata.detectors.interface import Model
from hgdata.formats.naming import safe_name
from hgdata.manifest import store
from hgdata.manifest.header import is_manifest
from hgdata.manifest.model import OFFICIAL, Manifest, Object
from hgdata.media.stamps import bytes_in, media_stamp
from hgdata.runs.record import RUN_FILE, USED_FILE

FOLDER = "predictions"


def predictions_folder(origin: Path) -> Path:
    """In the manifest's folder. Raw files are never written to, so theirs lie in the store."""
    if origin.is_dir() and is_manifest(origin) and os.access(origin, os.W_OK):
        return origin / FOLDER
    digest = hashlib.sha256(os.fsencode(os.path.realpath(origin))).hexdigest()[:12]
    return store.home() / FOLDER / f"{safe_name(origin.resolve().name)}-{digest}"


def prediction_files(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("[!.]*.parquet"))}


def stored_model(path: Path) -> Model | None:
    """None if the table is absent, damaged or another tool's."""
    from hgdata.manifest.predictions import read_model

    with suppress(msgspec.ValidationError):
        return msgspec.convert(read_model(path.parent, path.stem), Model)
    return None


def run_record(folder: Path, sha256: str) -> Path:
    """A copy of all that a run says but its weights, so that its predictions outlive it."""
    return folder / "runs" / safe_name(sha256[:16])


def keep_run_record(folder: Path, sha256: str, run: Path, scratch: Path) -> None:
    (record := run_record(folder, sha256)).mkdir(parents=True, exist_ok=True)
    for name in (RUN_FILE, USED_FILE):
        Path(shutil.copyfile(run / name, scratch / name)).replace(record / name)


def current_predictions(
    manifest: Manifest, path: Path, *, exact: bool = False
) -> dict[str, list[Object]]:
    """By sample, for those that the model saw as they are now. `exact` minds the files' times."""
    from hgdata.manifest.predictions import read_any

    samples, current, is_foreign = {sample.id: sample for sample in manifest.samples}, {}, False
    for id_, seen in read_any(path):
        if sample := samples.get(id_):
            then = now = seen.stamp.partition(" ")[0]
            with suppress(OSError):
                now = media_stamp(manifest.media_path(sample) or "", sample)
            is_foreign = not then
            if is_foreign or now == then or (not exact and bytes_in(now) == bytes_in(then)):
                current[id_] = seen.objects
    if is_foreign:  # it does not say where it looked: take all of each subset that it has rows for
        fold = manifest.splits.get(OFFICIAL, [{}])[0]
        subsets = set(map(fold.get, current))
        return {id_: current.get(id_, []) for id_ in samples if fold.get(id_) in subsets}
    return current
