"""Recognize the directories in which trainers leave plots, predictions and checkpoints."""

import re
from pathlib import Path

from hgdata.formats.tree import Tree
from hgdata.report import Finding, Report

# `runs` alone could be a class, so it counts only with a trainer's subdirectory or files.
_TRAINER_DIRECTORY = re.compile(
    r"(^|/)(runs/(?=(detect|segment|pose|obb|classify)/|([^/]+/)?exp\d*/)"
    r"|(wandb|mlruns|lightning_logs)/)",
    re.IGNORECASE,
)
_RUNS_DIRECTORY = re.compile(r"(^|/)runs/", re.IGNORECASE)
_CHECKPOINT_SUFFIXES = ("pt", "pth", "ckpt", "safetensors", "onnx", "h5", "keras")
_SETTINGS_FILES = frozenset(["args.yaml", "opt.yaml"])

TRAINER_OUTPUT = Finding("warning", "trainer-output", "directories of training output, not read")


def is_trainer_output(directory: Path) -> bool:
    """Return whether `directory` has a trainer's name, and holds nothing but a trainer's output."""
    if not (_RUNS_DIRECTORY.match(name := f"{directory.name}/") or _TRAINER_DIRECTORY.match(name)):
        return False
    if not directory.is_dir():
        return False
    report = Report(skip_bad=True)
    tree = Tree(str(directory.parent), report, only=frozenset([directory.name]))
    exclude_trainer_output(tree, report)
    return not any(path.startswith(name) for path in tree.images)


def exclude_trainer_output(tree: Tree, report: Report) -> None:
    """Remove trainers' output directories from `tree`, and count them in `report`."""
    matches = list(map(_TRAINER_DIRECTORY.search, tree.folders))
    run_directories = [
        directory
        for directory, names in tree.listing("yaml").items()
        if directory and not _SETTINGS_FILES.isdisjoint(names)
        if f"{directory}weights/" in tree.folders
    ]
    log_directories = [
        *tree.listing(*_CHECKPOINT_SUFFIXES),
        *(d for d, names in tree.listing("csv").items() if "results.csv" in names),
        *run_directories,
    ]
    matches += map(_RUNS_DIRECTORY.search, log_directories)
    directories = {match.string[: match.end()] for match in matches if match}
    directories.update(d for d in run_directories if not d.startswith(tuple(directories)))
    if directories:
        tree.exclude_directories(tuple(directories))
        report.count_each(TRAINER_OUTPUT, sorted(directories))
