"""Which folders a training writes, and what it may find in them."""

import os
from itertools import chain
from pathlib import Path
from typing import Literal

from hgdata.errors import UsageError, listing
from hgdata.manifest.model import Manifest
from hgdata.output import Marker, check_output
from hgdata.report import Finding, Report
from hgdata.runs.record import FOLD, FORMAT, SCORES, is_run, read_run, run_folders
from hgdata.runs.replacement import REPLACEMENT_DIRECTORY
from hgdata.scoring import saving

Folds = int | Literal["all"] | None


def choose_work_directory(out: Path, report: Report, *, resume: bool, overwrite: bool) -> Path:
    """Return the directory to train in: `out`, or that of a replacement for the run in `out`."""
    replacement_directory = out / REPLACEMENT_DIRECTORY
    if not (is_run(out) and run_folders(out)):  # reading completes a committed replacement
        return out
    if resume and is_run(replacement_directory):
        text = (
            f"resuming the interrupted --overwrite of {out}. To resume the old run instead, "
            f"delete {replacement_directory}."
        )
        report.count(Finding("info", "replacement-resumed", text))
        return replacement_directory
    return replacement_directory if overwrite else out


def as_begun(out: Path, split: str | None, fold: Folds) -> tuple[str | None, Folds]:
    """The split and fold of the run in `out`, unless others are named."""
    if not is_run(out):
        return split, fold
    run = read_run(first := run_folders(out)[0])
    return split or run.split, fold if fold is not None else run.fold if first == out else "all"


def folders_for(out: Path, numbers: list[int | None], fold: Folds) -> list[Path]:
    return [out / f"{FOLD}{number or 0}" for number in numbers] if fold == "all" else [out]


def check_folders(
    out: Path,
    folders: list[Path],
    manifest: Manifest,
    needed: list[str | os.PathLike[str]],
    *,
    resume: bool,
    overwrite: bool,
) -> None:
    """`needed` are the runs and files that training reads."""
    present = run_folders(out) if is_run(out) else []
    if others := [str(each) for each in present if each not in folders]:
        raise UsageError(
            f"{out} holds runs for other folds ({listing(others, 3)}). Choose another --out."
        )
    if present and not (resume or overwrite):
        raise UsageError(
            f"{out} holds a run. Pass --resume to go on with it, --overwrite to replace it, or "
            "another --out."
        )
    for folder in folders:
        if not (resume and folder in present):
            paths = (os.path.realpath(os.path.expanduser(each)) for each in needed)
            inputs = chain(paths, manifest.real_media_paths())
            check_output(folder.resolve(), Marker(FORMAT), inputs, overwrite=overwrite)
    check_output(out / SCORES, Marker(saving.FORMAT), (), overwrite=bool(present) or overwrite)
