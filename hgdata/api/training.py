"""`hgdata.train`."""

import os
from pathlib import Path
from typing import Literal, Unpack

from msgspec.structs import replace

from hgdata.api.hands import hands_found
from hgdata.api.opening import DatasetLike, PathLike, Reading, open_dataset, require_media
from hgdata.api.training_options import changed_settings
from hgdata.audit.leaks import LeakCoverage
from hgdata.detectors.interface import spelled
from hgdata.formats.naming import safe_name
from hgdata.manifest.ancestry import class_maps
from hgdata.manifest.flips import get_known_flips
from hgdata.manifest.selection import choose_folds
from hgdata.manifest.storage import fingerprint_of
from hgdata.report import Finding, Report
from hgdata.runs.recipes import RECIPES, Keep, Optimizer, Precision, Schedule
from hgdata.runs.record import Hands, Run, is_run, read_run, require_torch
from hgdata.training import planning, subsets
from hgdata.training.examples import Examples
from hgdata.training.folders import as_begun, check_folders, choose_work_directory, folders_for
from hgdata.training.hands import hands_to_read, hands_to_record
from hgdata.training.launching import is_first_process
from hgdata.training.leakage import find_duplicates, find_training_leaks
from hgdata.training.result import Fitted, Trained
from hgdata.training.used import uses_of
from hgdata.workers import bulk_work

NOTHING_BEGUN = Finding("warning", "nothing-to-resume", "runs that are begun, not resumed")


def train(
    recipe: str,
    dataset: DatasetLike | None = None,
    *,
    split: str | None = None,
    fold: int | Literal["all"] | None = None,
    classes: PathLike | None = None,
    out: PathLike | None = None,
    model: str | None = None,
    init: PathLike | None = None,
    freeze: bool | None = None,
    size: int | None = None,
    frames: int | None = None,
    fps: float | None = None,
    epochs: int | None = None,
    batch: int | None = None,
    optimizer: Optimizer | None = None,
    lr: float | None = None,
    dampening: float | None = None,
    weight_decay: float | None = None,
    schedule: Schedule | None = None,
    patience: int | None = None,
    keep: Keep | None = None,
    flip: bool | None = None,
    augment: bool | None = None,
    fit_anchors: bool | None = None,
    bees: int | None = None,
    precision: Precision | None = None,
    seed: int | None = None,
    detector: PathLike | None = None,
    weights: PathLike | None = None,
    min_score: float | None = None,
    device: str | None = None,
    resume: bool = False,
    allow_seen: bool = False,
    overwrite: bool = False,
    dry_run: bool = False,
    **reading: Unpack[Reading],
) -> Trained:
    """Train a recipe, and score its best weights on test. None leaves a setting as it has it."""
    changes = changed_settings(recipe, locals() | {"init": init and os.fspath(init)})
    require_torch()
    kind, workers = RECIPES[recipe], reading.get("workers")
    report = Report(reading.get("skip_bad", False))
    with bulk_work(workers):
        data = open_dataset(dataset, reading)
        out = Path(os.path.expanduser(out or Path("runs", safe_name(f"{recipe}-{data.name}"))))
        work_directory = choose_work_directory(out, report, resume=resume, overwrite=overwrite)
        split, fold = as_begun(work_directory, split, fold) if resume else (split, fold)
        # The split is the one that `split` makes: before the class map, and whatever the seed.
        data = data._with_split_called(split, 0)
        data = data.map_classes(classes) if classes else data
        require_media(whole := data._manifest)
        split, folds = choose_folds(whole, split, fold)
        final_directories = folders_for(out, list(folds), fold)
        folders = folders_for(work_directory, list(folds), fold)
        if is_first_process():
            needed = [each for each in (init, detector) if each]
            may_overwrite = overwrite or work_directory != out
            check_folders(
                out, final_directories, whole, needed, resume=resume, overwrite=may_overwrite
            )
            if resume and work_directory != out:
                check_folders(work_directory, folders, whole, needed, resume=True, overwrite=False)
        earlier = {f: read_run(f) for f in folders if resume and is_run(f)}
        report.count(NOTHING_BEGUN, str(out), times=resume and not earlier)
        settings = planning.settings_for(recipe, changes, list(earlier.values()))
        settings, hands = planning.for_samples(settings, recipe, whole), Hands()
        manifest = subsets.usable(whole, kind.task, report, clips=bool(settings.frames))
        if kind.task == "classify":
            learnt = planning.hands_of_start(settings, recipe)
            hands = hands_to_read(kind, manifest, spelled(detector), min_score, learnt)
        if flip is None and not earlier:
            settings = planning.disable_unsafe_flips(settings, manifest, report)
        run = Run(
            recipe=recipe,
            settings=settings,
            classes=manifest.classes,
            known_flips=get_known_flips(manifest),
            hands=hands_to_record(kind, manifest, hands) if kind.task == "classify" else hands,
            dataset=data.name,
            fingerprint=fingerprint_of(whole),
            class_maps=class_maps(whole),
            split=split,
        )
        manifest = subsets.readable(replace(manifest, classes=whole.classes), settings, report)
        uses = uses_of(manifest)
        duplicates = find_duplicates(manifest, split, uses, report)
        plans = planning.plans_for(run, manifest, folds, folders, earlier, uses, duplicates, report)
        for plan in plans:
            if not plan.resumes:
                planning.inherit(
                    plan, [settings.init, run.hands.detector], report, allow_seen=allow_seen
                )
    fitted = [
        Fitted(directory, plan.run.fold, plan.run.samples)
        for directory, plan in zip(final_directories, plans, strict=True)
    ]
    result = Trained(
        out, recipe, data.name, split, run.classes, run.settings, hands.detector, fitted, dry_run
    )
    result.leaks = find_training_leaks(manifest, split, [plan.fold for plan in plans], duplicates)
    result.coverage = LeakCoverage.from_dataset(duplicates.columns, duplicates.relations)
    found = {}
    if not dry_run:
        found = hands_found(data, manifest, hands, weights, report, workers, settings.fps)
    result.notes = data.notes + report.announce()
    if not dry_run:
        from hgdata.training.devices import training_machine
        from hgdata.training.running import carry_out

        with training_machine(device, workers) as machine:
            examples = Examples(kind, hands, found)
            carry_out(plans, examples, machine, result, work_directory, overwrite=overwrite)
    return result
