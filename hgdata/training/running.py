"""Carry out plans: make each run's folder, train, and score the best weights on test."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import fmean

import msgspec
import torch

from hgdata.errors import DataError, UsageError, combine
from hgdata.manifest.model import Manifest
from hgdata.output import MARKER, Marker, read_marker, scratch_in, staged
from hgdata.runs.record import (
    BEST,
    FORMAT,
    LAST,
    ONNX,
    RUN_FILE,
    SCORES,
    USED_FILE,
    is_run,
    name_of,
    run_folders,
    write_run,
)
from hgdata.runs.replacement import REPLACEMENT_DIRECTORY, commit_replacement
from hgdata.scoring.box_source import set_box_source
from hgdata.scoring.found import Found
from hgdata.scoring.judging import Judge, Trial
from hgdata.scoring.published import published_for
from hgdata.scoring.saving import save_scores
from hgdata.training import checkpoints, metrics
from hgdata.training.devices import Machine
from hgdata.training.examples import Examples
from hgdata.training.inference import Predictor
from hgdata.training.loading import KEPT_BYTES, Loader, stacked
from hgdata.training.loop import Training
from hgdata.training.memory_errors import is_memory_error
from hgdata.training.networks.base import network_for
from hgdata.training.planning import Plan
from hgdata.training.result import Trained
from hgdata.training.schedules import Epoch, best_epoch
from hgdata.training.starting import start
from hgdata.training.used import write_uses

_WATCHED = {"detect": ("ap", "ap50"), "classify": ("accuracy", "mean_class_accuracy")}
_ENTRIES = [
    RUN_FILE,
    USED_FILE,
    BEST,
    LAST,
    SCORES,
    ONNX,
    checkpoints.STATES,
    metrics.TABLE,
    metrics.PLOT,
]


def carry_out(
    plans: list[Plan],
    examples: Examples,
    machine: Machine,
    result: Trained,
    work_directory: Path,
    *,
    overwrite: bool,
) -> None:
    """Train and score in `work_directory`, and fill in `result`.

    If that is not `result.out`, the run there is replaced once everything is finished.
    """
    with ExitStack() as stack:
        machine.gathered(None)  # every process has read the directories before they change
        if work_directory != result.out and not machine.rank:
            stack.enter_context(_replace_run(result.out, resume=not overwrite))
        machine.gathered(None)
        _train_and_score(plans, examples, machine, result, work_directory, overwrite)
    machine.gathered(None)


@contextmanager
def _replace_run(run_directory: Path, *, resume: bool) -> Iterator[None]:
    """Lock the old run, and commit its replacement if the block succeeds."""
    replacement_directory = run_directory / REPLACEMENT_DIRECTORY
    old_directories = run_folders(run_directory)
    with ExitStack() as locks:
        for directory in dict.fromkeys([run_directory, *old_directories]):
            locks.enter_context(scratch_in(directory))
        if not resume:
            shutil.rmtree(replacement_directory, ignore_errors=True)
            replacement_directory.mkdir()
        try:
            yield
        except BaseException:
            if not is_run(replacement_directory):  # there is nothing to resume
                shutil.rmtree(replacement_directory, ignore_errors=True)
            raise
        commit_replacement(run_directory, _list_derived_files(run_directory, old_directories))


def _list_derived_files(run_directory: Path, fold_directories: list[Path]) -> list[Path]:
    """List the files that hgdata wrote for a run under names that another run may not have."""
    scores_marker = read_marker(run_directory / SCORES)
    score_files = scores_marker.entries if scores_marker else []
    return [run_directory / SCORES / name for name in score_files] + [
        path
        for directory in fold_directories
        for pattern in (ONNX, checkpoints.STATE_FILE_PATTERN)
        for path in directory.glob(pattern)
    ]


def _train_and_score(
    plans: list[Plan],
    examples: Examples,
    machine: Machine,
    result: Trained,
    work_directory: Path,
    overwrite: bool,
) -> None:
    trials, first = [], plans[0]
    for plan, fitted in zip(plans, result.runs, strict=True):
        done, trial = _fit(plan, examples, machine, overwrite)
        trials.append(trial)
        fitted.epochs, fitted.best_epoch = len(done), best_epoch(plan.run.settings, done)
        fitted.val = done[fitted.best_epoch - 1].val
        fitted.seconds = sum(epoch.seconds for epoch in done)
        fitted.loading = fmean(epoch.loading for epoch in done)
    scores = Judge(first.run.kind.task, first.parts["val"].classes).score_folds(trials)
    scores.dataset, scores.model, scores.split = result.dataset, name_of(result.out), result.split
    scores.fold, scores.leaks = None if scores.folds else first.run.fold, result.leaks
    scores.coverage = result.coverage
    is_detector = first.run.kind.task == "detect"
    set_box_source(scores, first.parts["val"], result.hands_by, "model" if is_detector else "none")
    scores.subset = "test" if "test" in first.parts else "val"
    scores.published = published_for(first.parts["val"], scores)
    if not machine.rank:
        save_scores(scores, work_directory / SCORES, overwrite=True)
        scores.out = result.out / SCORES
    result.scores, result.device = scores, str(machine.device)


def _fit(
    plan: Plan, examples: Examples, machine: Machine, overwrite: bool
) -> tuple[list[Epoch], Trial]:
    """The trial is of test, or of val where there is none."""
    run = plan.run
    torch.manual_seed(run.settings.seed)
    network = network_for(run)
    if is_new := not (plan.resumes and (plan.folder / LAST).exists()):
        start(network, run)
    predictor = Predictor(run, network.placed(machine.device), machine)
    lessons = Loader(examples.lessons(plan.parts["train"]), predictor.inputs, machine, KEPT_BYTES)
    _try_one(predictor, lessons)
    if is_new:
        network.fit(lessons.examples, predictor.inputs)
    val = Loader(examples.questions(plan.parts["val"]), predictor.inputs, machine, KEPT_BYTES // 8)
    judge = Judge(run.kind.task, plan.parts["val"].classes)

    for subset in plan.parts.keys() - {"train"}:  # one with nothing to score is better met now
        judge.score(plan.parts[subset].samples, Found.of([]))

    def validate() -> dict[str, float]:
        figures = judge.score(*_trial(predictor, val, plan.parts["val"])).figures
        return {name: figures[name] or 0 for name in _WATCHED[judge.task]}

    with _own_folder(plan, machine, overwrite):
        epochs = Training(run, network, lessons, machine).carry_out(plan.folder, validate)
        checkpoints.load_weights(network, plan.folder / BEST)
    test = plan.parts.get("test") or plan.parts["val"]
    questions = Loader(examples.questions(test), predictor.inputs, machine)
    return epochs, _trial(predictor, questions, test)


def _try_one(predictor: Predictor, lessons: Loader) -> None:
    """So that what cannot work fails before anything is written."""
    run = predictor.run
    if not lessons.examples:
        raise DataError(f"No hand was found in the train part of {run.dataset}.")
    plain = predictor.inputs.plain(lessons.examples[0])
    run.input_shape = list(plain.shape)
    try:
        with torch.no_grad():
            predictor.network.eval()(stacked([plain]).to(predictor.machine.device))
    except (RuntimeError, AssertionError) as error:
        if is_memory_error(error):
            raise
        cause = str(error).partition("\n")[0]
        raise UsageError(f"{run.settings.model} cannot take this --size ({cause}).") from None


@contextmanager
def _own_folder(plan: Plan, machine: Machine, overwrite: bool) -> Iterator[None]:
    with ExitStack() as stack:
        if not machine.rank:
            if not plan.resumes:
                # A run that another process has written here since planning is not replaced.
                may_overwrite = overwrite and not is_run(plan.folder)
                with staged(plan.folder, Marker(FORMAT), overwrite=may_overwrite) as folder:
                    write_run(plan.run, folder)
                    write_uses(plan.uses, folder)
            stack.enter_context(scratch_in(plan.folder))  # keeps a second writer out
            # Claimed ahead, so that --overwrite may replace them however training ends.
            (plan.folder / MARKER).write_bytes(
                msgspec.json.encode(Marker(FORMAT, entries=_ENTRIES))
            )
        machine.gathered(None)
        yield


def _trial(predictor: Predictor, questions: Loader, part: Manifest) -> Trial:
    found, problems = predictor.on_examples(questions)
    if problems:
        raise combine(problems)
    return part.samples, Found.of(found.get(sample.id, ()) for sample in part.samples)
