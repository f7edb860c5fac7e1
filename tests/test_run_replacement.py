"""`train --overwrite` keeps the old run complete until the new one is finished."""

import os
import shutil
import signal
from itertools import count
from pathlib import Path

import apart
import pytest
from builders import contents_of, counts
from shapes import TINY_CLASSIFIER, sides

import hgdata
from hgdata.runs.record import read_run, run_folders
from hgdata.runs.replacement import REPLACEMENT_DIRECTORY, commit_replacement
from hgdata.training import checkpoints, metrics
from hgdata.training.result import Trained

USER_FILES = ("notes.txt", "optimizer/mine.safetensors", "scores/notes.txt")


def train_classifier(dataset: Path, **options: object) -> Trained:
    return hgdata.train("quick", dataset, **TINY_CLASSIFIER | {"out": "run", "epochs": 1} | options)


def read_visible_files(run_directory: str) -> dict[str, bytes]:
    """Return the files outside hgdata's hidden working directories."""
    files = contents_of(run_directory)
    return {name: content for name, content in files.items() if ".hgdata-" not in name}


def kill_before_second_checkpoint() -> None:
    save_epoch = checkpoints.save_epoch

    def save_or_kill(learner, epochs, *arguments, **options):
        if len(epochs) == 2:
            os.kill(os.getpid(), signal.SIGKILL)
        save_epoch(learner, epochs, *arguments, **options)

    checkpoints.save_epoch = save_or_kill


@pytest.fixture
def dataset(root, monkeypatch):
    monkeypatch.setattr(metrics, "draw_plot", lambda *_: None)  # it takes longer than training
    return sides(root, sizes=[("train", 4), ("val", 2)])


def test_killed_overwrite_keeps_old_run_and_resumes_exactly(dataset):
    train_classifier(dataset)
    for name in (*USER_FILES, "model.onnx"):
        Path("run", name).write_text(name)
    old_files = read_visible_files("run")
    flags = " ".join(f"--{name}={value}" for name, value in TINY_CLASSIFIER.items())
    command = f"train quick {dataset} {flags} --out run --epochs 2 --seed 1 --overwrite"
    assert apart.run(command, kill_before_second_checkpoint).code == -signal.SIGKILL
    assert hgdata.evaluate(dataset, run="run", subset="val").samples == 4
    assert read_visible_files("run") == old_files

    result = hgdata.train("quick", dataset, out="run", resume=True)
    assert counts(result) == {"replacement-resumed": 1}
    assert (result.runs[0].out, result.scores.out) == (Path("run"), Path("run/scores"))
    train_classifier(dataset, out="expected", epochs=2, seed=1)
    files, expected_files = contents_of("run"), contents_of("expected")
    assert files.keys() == {*expected_files, *USER_FILES}
    assert all(files[name] == old_files[name] for name in USER_FILES)
    for name in ("run.json", "optimizer/epoch-2.safetensors"):
        assert files[name] == expected_files[name]


def test_interrupted_overwrite_of_all_folds_keeps_every_old_fold(dataset, monkeypatch):
    options = {"split": "2-fold", "fold": "all"}
    train_classifier(dataset, **options)
    Path("run/fold-0/notes.txt").write_text("mine")
    old_files, save_epoch = read_visible_files("run"), checkpoints.save_epoch

    def save_or_interrupt(learner, epochs, directory, **options):
        if directory.name == "fold-1":
            raise KeyboardInterrupt
        save_epoch(learner, epochs, directory, **options)

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "save_epoch", save_or_interrupt)
        with pytest.raises(KeyboardInterrupt):
            train_classifier(dataset, seed=1, overwrite=True, **options)
    assert read_visible_files("run") == old_files

    hgdata.train("quick", dataset, out="run", resume=True)
    assert [read_run(directory).settings.seed for directory in run_folders("run")] == [1, 1]
    assert contents_of("run").keys() == old_files.keys()


@pytest.mark.parametrize("opened_directory", ["run", "run/fold-1"])
def test_reading_completes_commit_interrupted_at_any_move(opened_directory, monkeypatch):
    names = ["fold-0/run.json", "fold-0/best", "fold-1/run.json", "fold-1/best", "scores/scores"]
    expected_files = dict.fromkeys(names, b"new") | {"fold-0/notes.txt": b"old"}
    replace_file = Path.replace
    for failing_index in range(1, len(names) + 1):  # call 0 writes the commit file
        shutil.rmtree("run", ignore_errors=True)
        old_paths = [Path("run", name) for name in (*expected_files, "fold-1/model.onnx")]
        new_paths = [Path("run", REPLACEMENT_DIRECTORY, name) for name in names]
        for path in old_paths + new_paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("old" if path in old_paths else "new")
        remaining_calls = count(failing_index, -1)

        def replace_or_interrupt(source, target, remaining_calls=remaining_calls):
            if next(remaining_calls) == 0:
                raise KeyboardInterrupt
            return replace_file(source, target)

        monkeypatch.setattr(Path, "replace", replace_or_interrupt)
        with pytest.raises(KeyboardInterrupt):
            commit_replacement(Path("run"), [old_paths[-1], Path("run/scores/scores")])
        run_folders(opened_directory)
        assert contents_of("run") == expected_files
