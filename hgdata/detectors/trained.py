"""Describe a run as a model."""

from pathlib import Path

from hgdata.detectors.interface import LOWEST_SCORE, Model
from hgdata.errors import UsageError
from hgdata.files import sha256_of
from hgdata.formats.naming import safe_name
from hgdata.runs.recipes import LONG_SIDE
from hgdata.runs.record import BEST, RUN_FILE, name_of, read_run, require_torch, trained_folder


def run_model(path: str) -> tuple[Model, list[Path]]:
    """With the files that a worker needs."""
    run = read_run(folder := trained_folder(path))
    require_torch()
    files = [folder / BEST, folder / RUN_FILE]
    sha256 = (sha256_of(files[0]),)
    model = Model(
        safe_name(name_of(folder)),
        sha256,
        LOWEST_SCORE,
        enough_pixels=round(run.settings.size * LONG_SIDE),
        runs=sha256,
        classes=tuple(run.classes),
        is_classifier=run.kind.task == "classify",
    )
    return model, files


def detector_model(path: str) -> tuple[Model, list[Path]]:
    model, files = run_model(path)
    if model.is_classifier:
        raise UsageError(f"{path} is a classifier, and finds no hands. Train a detector for that.")
    return model, files
