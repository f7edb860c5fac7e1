"""Decide all about a run before torch is imported: its settings, its samples and its folder."""

import os
from collections import Counter
from dataclasses import asdict, dataclass
from dataclasses import replace as changed
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from hgdata.errors import UsageError, listing
from hgdata.manifest.ancestry import following
from hgdata.manifest.flips import get_known_flips
from hgdata.manifest.ground_truth import apply_ignore_rule, unite_two_handed_gestures
from hgdata.manifest.model import SUBSETS, Fold, Manifest
from hgdata.report import Finding, Report
from hgdata.runs.recipes import CLIP_FPS, CLIP_FRAMES, COCO, IMAGENET, RANDOM, RECIPES, Settings
from hgdata.runs.record import (
    LAST,
    MAY_CHANGE,
    Hands,
    Run,
    check_alike,
    is_run,
    read_run,
    trained_folder,
)
from hgdata.training.leakage import Duplicates
from hgdata.training.subsets import subsets_for
from hgdata.training.used import Use, check_unseen, find_near_duplicates, learnt_by, read_uses

_OF_THE_WEIGHTS = ("model", "size", "frames", "fps", "bees")

UNTAUGHT = Finding("warning", "class-not-in-train", "classes with no example in train")


@dataclass
class Plan:
    run: Run
    folder: Path
    parts: dict[str, Manifest]  # by subset; test may be absent
    uses: list[Use]
    resumes: bool = False

    @property
    def fold(self) -> Fold:
        """The subset of each sample that the run uses."""
        return {sample.id: subset for subset, part in self.parts.items() for sample in part.samples}


def settings_for(recipe: str, changes: dict[str, Any], earlier: list[Run]) -> Settings:
    """`earlier` has the run that is resumed, for each fold that has begun."""
    if earlier:
        check_alike(earlier)
        before = asdict(earlier[0].settings) | {"recipe": earlier[0].recipe}
        asked = (changes | {"recipe": recipe}).items()
        if fixed := [
            f"{k} {before[k]}" for k, v in asked if v != before[k] and k not in MAY_CHANGE
        ]:
            raise UsageError(
                f"The run has {listing(fixed)}, and --resume goes on as it began. To start anew "
                "from its weights, give it as --init."
            )
        return changed(earlier[0].settings, **changes)
    kind = RECIPES[recipe]
    settings = changed(
        kind.settings, **dict(kind.frozen if changes.get("freeze") else ()) | changes
    )
    if settings.freeze and settings.init == RANDOM:
        raise UsageError("--freeze would keep untrained layers as they are. Give a run as --init.")
    if settings.init in (COCO, IMAGENET, RANDOM) or os.path.isfile(
        os.path.expanduser(settings.init)
    ):
        return settings
    if not is_run(settings.init):
        raise UsageError(
            f"--init {settings.init}: give {COCO}, {IMAGENET}, {RANDOM}, a run or a file."
        )
    start = read_run(trained_folder(settings.init))
    if start.kind.network != kind.network:
        raise UsageError(
            f"{settings.init} is a {start.recipe} run, so {recipe} cannot start from it."
        )
    if changes.get("bees", start.settings.bees) != start.settings.bees:
        raise UsageError(f"The features are those that {settings.init} chose. Leave out --bees.")
    inherited = {name: getattr(start.settings, name) for name in _OF_THE_WEIGHTS}
    return changed(settings, **inherited | changes)


def for_samples(settings: Settings, recipe: str, manifest: Manifest) -> Settings:
    """A recipe that takes both learns from clips if there are no images, or if told a rate."""
    has_only_clips = manifest.count_clips() == len(manifest.samples)
    if not (RECIPES[recipe].needs_points and (settings.frames or settings.fps or has_only_clips)):
        return settings
    if following(manifest):
        raise UsageError(
            f"{recipe} learns how a hand moves, which --follow-hand took out of {manifest.name}. "
            "Train on clips that were cut without it."
        )
    if is_run(settings.init) and not read_run(trained_folder(settings.init)).settings.frames:
        raise UsageError(f"{settings.init} learnt from pictures, so it is no start for clips.")
    return changed(settings, frames=settings.frames or CLIP_FRAMES, fps=settings.fps or CLIP_FPS)


def hands_of_start(settings: Settings, recipe: str) -> Hands | None:
    """Layers that learnt from a window on the hand are given that window again."""
    if RECIPES[recipe].sees == "clips" and is_run(settings.init):
        return read_run(trained_folder(settings.init)).hands
    return None


def disable_unsafe_flips(settings: Settings, manifest: Manifest, report: Report) -> Settings:
    """Turn `settings.flip` off unless every class's class after a flip is known."""
    known_flips = get_known_flips(manifest)
    unknown_classes = [name for name in manifest.classes if name not in known_flips]
    if not (settings.flip and unknown_classes):
        return settings
    text = (
        f"horizontal flips are off, because a flip might change the class of "
        f"{listing(unknown_classes, 3)}. If it does not, pass --flip."
    )
    report.count(Finding("info", "no-flips", text))
    return changed(settings, flip=False)


def plans_for(
    run: Run,
    manifest: Manifest,
    folds: dict[int | None, Fold],
    folders: list[Path],
    earlier_runs: dict[Path, Run],
    uses: list[Use],
    duplicates: Duplicates,
    report: Report,
) -> list[Plan]:
    """Return a plan for each fold. Those whose directory is in `earlier_runs` are resumed."""
    plans = []
    for (number, fold), folder in zip(folds.items(), folders, strict=True):
        sample_ids = [sample.id for sample in manifest.samples if not fold or sample.id in fold]
        fold = {id_: fold.get(id_, "train") for id_ in sample_ids}
        if earlier_run := earlier_runs.get(folder):
            fold = _restore_fold(fold, read_uses(folder))
        else:
            fold = subsets_for(manifest, run.split, fold, duplicates, report)
        plans.append(plan := _plan(replace(run, fold=number), folder, manifest, fold, uses, report))
        if earlier_run:
            resume(plan, earlier_run)
    return plans


def _restore_fold(fold: Fold, recorded_uses: list[Use]) -> Fold:
    """Return the subsets that a run began with, so that no duplicate search can change them.

    A sample that `fold` has moved or lost is omitted, which `resume` then rejects.
    """
    val_source = "val" if "val" in fold.values() else "train"
    return {
        use.sample_id: use.subset
        for use in recorded_uses
        if use.sample_id
        and fold.get(use.sample_id) == (val_source if use.subset == "val" else use.subset)
    }


def _plan(
    run: Run, folder: Path, manifest: Manifest, fold: Fold, uses: list[Use], report: Report
) -> Plan:
    manifest = apply_ignore_rule(manifest, fold)
    if run.kind.task == "detect":
        manifest = unite_two_handed_gestures(manifest)
    parts = {
        subset: replace(manifest, samples=samples, splits={})
        for subset in SUBSETS
        if (samples := [sample for sample in manifest.samples if fold.get(sample.id) == subset])
    }
    train_samples = [sample for sample in manifest.samples if fold.get(sample.id) == "train"]
    taught = {label for s in train_samples for label in (s.label, *(o.label for o in s.objects))}
    report.count_each(UNTAUGHT, [name for name in run.classes if name not in taught])
    counts = Counter(fold.values())
    run = replace(run, samples={subset: counts[subset] for subset in parts})
    own = [replace(use, subset=fold[use.sample_id]) for use in uses if use.sample_id in fold]
    return Plan(run, folder, parts, own)


def inherit(plan: Plan, names: list[str | None], report: Report, *, allow_seen: bool) -> None:
    """What the run of --init or --detector has learnt from counts as this run's too."""
    test = [use for use in plan.uses if use.subset == "test"]
    for name in filter(is_run, filter(None, names)):
        learnt = learnt_by(run_uses := read_uses(trained_folder(name)))
        if test:
            copies = find_near_duplicates(plan.parts["test"], test, run_uses, "test", report)
            check_unseen(test, learnt, name, report, allow=allow_seen, copies=copies)
        plan.uses += [replace(use, sample_id=None) for use in learnt]


def resume(plan: Plan, earlier: Run) -> None:
    def content(uses: list[Use]) -> list[tuple[str | None, str, str]]:
        return [(use.sample_id, use.subset, use.digests[0]) for use in uses if use.sample_id]

    run, uses = plan.run, read_uses(plan.folder)
    if earlier.epochs_done and not (plan.folder / LAST).is_file():
        raise UsageError(f"{plan.folder} has lost its {LAST}. Give it as --init to another run.")
    if run.settings.epochs < earlier.epochs_done:
        raise UsageError(
            f"{plan.folder} has done {earlier.epochs_done} epochs, more than --epochs."
        )
    if (run.fingerprint, run.hands, content(plan.uses)) != (
        earlier.fingerprint,
        earlier.hands,
        content(uses),
    ):
        raise UsageError(
            f"{plan.folder} began with other samples, labels or hands: {earlier.dataset}, split "
            f"{earlier.split}. Give --resume the dataset, --classes and --detector that it "
            "began with, or start anew from its weights with --init."
        )
    plan.run, plan.uses, plan.resumes = replace(earlier, settings=run.settings), uses, True
