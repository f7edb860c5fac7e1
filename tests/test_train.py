"""The loop, its runs, and what each recipe learns. The data is synthetic unless marked."""

import dataclasses
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from builders import contents_of, counts
from msgspec.structs import replace
from PIL import Image
from safetensors.torch import load_file, save_file
from shapes import TINY_CLASSIFIER, TINY_DETECTOR, scenes, sides

import hgdata
from hgdata.runs.recipes import RECIPES
from hgdata.training import checkpoints, schedules


def train(data, out="run", **options):
    return hgdata.train("quick", data, out=out, **TINY_CLASSIFIER | {"epochs": 3} | options)


def weights(run, name="last"):
    return load_file(Path(run, f"{name}.safetensors"))


def same(a, b):
    return a.keys() == b.keys() and all(torch.equal(a[name], b[name]) for name in a)


def history(run):
    return pd.read_csv(Path(run, "metrics.csv")).drop(columns=["seconds", "loading"])


def refused(data, **options):
    with pytest.raises(hgdata.HgdataError) as caught:
        train(data, **options)
    return str(caught.value)


@pytest.mark.slow
def test_mobilenet_learns(root):
    result = hgdata.train("mobilenet", sides(root), epochs=25, batch=16, size=32)
    assert result.scores.accuracy > 0.9


def test_quick_learns_from_imagenet_with_left_and_right_swapped_by_flips(
    root, hub_cache, monkeypatch
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    result = hgdata.train("quick", sides(root), epochs=15, batch=16, size=64)
    assert (result.settings.flip, result.scores.accuracy > 0.9) == (True, True)
    name = "blocks.1.0.conv_pw.weight"
    pair = weights(result.out)[f"net.{name}"].flatten(), load_file(hub_cache)[name].flatten()
    assert np.corrcoef(*pair)[0, 1] > 0.99


def test_landmarks_learns_for_each_fold(cli):
    hgdata.fetch("demo", limit=24)
    options = "--split", "3-fold", "--fold", "all", "--detector", "truth", "--epochs", 15, "--json"
    result = json.loads(cli("train", "landmarks", "demo", *options).stdout)
    scores, each = result["scores"], [fold["accuracy"] for fold in result["scores"]["folds"]]
    assert (len(each), scores["samples"], min(each) > 0.8) == (3, 120, True)
    assert scores["spread"]["accuracy"] == pytest.approx(np.std(each, ddof=1))
    again = hgdata.evaluate("demo", run=result["out"], detector="truth")
    assert [fold["accuracy"] for fold in again.folds] == each
    assert hgdata.evaluate("demo", run=result["out"], fold=1, detector="truth").accuracy == each[1]
    assert "Name one" in cli("predict", result["out"], "demo", code=2).stderr
    assert "other folds" in cli("train", "landmarks", "demo", "--overwrite", code=2).stderr


@pytest.mark.realdata
@pytest.mark.slow
def test_landmarks_on_hagrid_is_not_helped_by_the_boxes(real_data, mediapipe_wheel):
    source = real_data / "hagrid/release-2023"
    hgdata.fetch("hagrid", source=source, only="like,dislike,stop,stop_inverted", accept_terms=True)
    result = hgdata.train(
        "landmarks", "hagrid", split="60,10,30", weights=mediapipe_wheel, epochs=30
    )
    assert result.scores.accuracy > 0.8
    data = hgdata.load("hagrid").with_split(ratios="60,10,30").select("60-10-30", "test")
    data._manifest.samples = [replace(each, objects=[]) for each in data._manifest.samples]
    assert hgdata.evaluate(data, run=result.out).confusion == result.scores.confusion


def test_a_run_holds_its_settings_metrics_and_weights(root, cli):
    flags = [f"--{name}={value}" for name, value in TINY_CLASSIFIER.items()]
    said = cli("train", "quick", sides(root), *flags, "--epochs", 2, "--no-augment").stdout
    run = json.loads(Path("runs/quick-data/run.json").read_text())
    assert "train 32, val 8, test 16" in said
    assert (run["classes"], run["is_finished"], run["epochs_done"]) == (["left", "right"], True, 2)
    assert (run["settings"]["augment"], run["settings"]["lr"]) == (False, 0.001)
    stored = hgdata.import_dataset(root, "stored").path
    assert run["fingerprint"] == json.loads((stored / "manifest.json").read_text())["fingerprint"]
    assert history("runs/quick-data").epoch.tolist() == [1, 2]
    assert Image.open("runs/quick-data/metrics.png").size == (1000, 400)
    assert weights("runs/quick-data", "best").keys() == weights("runs/quick-data").keys()


def test_help_lists_every_recipe_with_its_settings(cli):
    said = cli("train", "--help").stdout
    assert all(f"{name}: " in said for name in RECIPES)
    assert "--batch=1 --optimizer=adamw --lr=1e-05" in " ".join(said.split())


def test_the_seed_decides_and_neither_helpers_nor_the_test_part_do(root, tmp_path):
    state = torch.get_rng_state()
    train(sides(root), "a")
    assert torch.equal(state, torch.get_rng_state())
    shutil.rmtree(root / "test")
    shutil.copytree(sides(tmp_path / "other", seed=5) / "test", root / "test")
    train(root, "b", workers=2), train(root, "c", seed=1)
    assert same(weights("a"), weights("b"))
    assert same(weights("a", "best"), weights("b", "best"))
    assert not same(weights("a"), weights("c"))


@pytest.mark.parametrize("stop_at", range(4, 8))
def test_a_run_stopped_between_any_two_files_resumes_exactly(root, monkeypatch, stop_at):
    train(sides(root), "whole", epochs=4)
    write, calls = checkpoints._write, iter(range(1, 99))

    def stopping(*arguments):
        if next(calls) == stop_at:
            raise KeyboardInterrupt
        write(*arguments)

    monkeypatch.setattr(checkpoints, "_write", stopping)
    with pytest.raises(KeyboardInterrupt):
        train(root, epochs=4)
    hgdata.train("quick", root, out="run", resume=True)
    assert same(weights("run"), weights("whole"))
    assert same(weights("run", "best"), weights("whole", "best"))
    assert history("run").equals(history("whole"))


@pytest.mark.slow
def test_a_detector_goes_on_exactly_for_more_epochs(root):
    scenes(root, [("train", 4), ("val", 1)])
    options = TINY_DETECTOR | {"augment": True}
    for out, epochs in (("whole", 2), ("run", 1)):
        hgdata.train("retinanet", root, out=out, epochs=epochs, **options)
    hgdata.train("retinanet", root, out="run", epochs=2, resume=True)
    assert same(weights("run"), weights("whole"))


def test_mixed_precision_goes_on_exactly_too(root):
    sides(root, sizes=[("train", 4), ("val", 1)])
    for out, epochs, precision in ("full", 2, "full"), ("whole", 2, "mixed"), ("run", 1, "mixed"):
        options = {"epochs": epochs, "precision": precision, "schedule": "constant"}
        hgdata.train("quick", root, out=out, **TINY_CLASSIFIER, **options)
    hgdata.train("quick", root, out="run", epochs=2, resume=True)
    assert same(weights("run"), weights("whole"))
    assert not same(weights("full"), weights("whole"))


def test_resume_and_overwrite_lose_nothing(root):
    train(sides(root), epochs=1)
    Path("run/notes.txt").write_text("mine")
    before = contents_of(Path("run"))
    assert "Pass --resume" in refused(root)
    assert "The run has lr 0.001" in refused(root, resume=True, lr=0.1)
    assert "timm has no model" in refused(root, overwrite=True, model="hf-hub:some/where")
    (root / "train/left/0.png").unlink()
    assert "began with other samples" in refused(root, resume=True)
    with pytest.raises(hgdata.UsageError, match="run files"):
        hgdata.convert(root, to="folders", out="run", overwrite=True)
    assert contents_of(Path("run")) == before
    assert train(root, overwrite=True, epochs=2).runs[0].samples["train"] == 31
    assert (Path("run/notes.txt").read_text(), len(history("run"))) == ("mine", 2)


@pytest.mark.slow
def test_two_processes_learn_what_one_does_with_both_batches():
    hgdata.fetch("demo", limit=16)
    options = {"detector": "truth", "epochs": 3, "split": "8-1-1"}
    alone = hgdata.train("landmarks", "demo", out="one", batch=16, **options)
    flags = [f"--{name}={value}" for name, value in options.items()]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [
        "-m",
        "hgdata",
        "train",
        "landmarks",
        "demo",
        *flags,
        "--batch=8",
        "--out=two",
        "--json",
    ]
    done = subprocess.run([*launch, *command], capture_output=True, text=True, timeout=300)
    assert (done.returncode, "leaked" in done.stderr) == (0, False), done.stderr
    assert json.loads(done.stdout)["scores"]["confusion"] == alone.scores.confusion
    assert np.allclose(history("one"), history("two"), atol=1e-4)
    assert all(
        torch.allclose(each, weights("two")[n], atol=1e-3) for n, each in weights("one").items()
    )


def epochs_with(losses=(), scores=()):
    pairs = zip(losses or [1] * len(scores), scores or [0] * len(losses), strict=True)
    return [schedules.Epoch(loss, {"ap": score}, 0, 0, 0) for loss, score in pairs]


def test_the_plateau_schedule_is_torchs():
    settings = RECIPES["mobilenet"].settings
    optimizer = torch.optim.Adam([torch.zeros(1)], settings.lr)
    theirs = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.1, patience=10, eps=0)
    losses = np.random.default_rng(0).uniform(1, 2, 80).tolist()
    for count, loss in enumerate(losses, 1):
        theirs.step(loss)
        ours = schedules.learning_rate(settings, epochs_with(losses[:count]), 0, 9)
        assert ours == optimizer.param_groups[0]["lr"]
    assert ours < settings.lr / 99


def test_training_stops_when_val_stalls_and_keeps_the_best(root):
    done = epochs_with(scores=[0.2, 0.9, 0.5, 0.9, 0.1])
    settings = dataclasses.replace(RECIPES["mobilenet"].settings, patience=3)
    assert [schedules.is_over(settings, done[:count]) for count in (4, 5)] == [False, True]
    assert schedules.best_epoch(settings, done) == 4
    (run,) = train(sides(root), epochs=50, patience=2, lr=1e-12, augment=False).runs
    assert run.epochs < 20


def test_val_is_carved_by_subject_and_copies_of_test_are_not_learnt(root):
    for person in range(10):
        sides(root, sizes=[(f"train/p{person}", 2)], seed=person)
    sides(root, sizes=[("test/q", 2)], seed=99)
    shutil.copy(root / "test/q/left/0.png", root / "train/p0/left/copy.png")
    result = train(root, pattern="{subset}/{subject}/{label}/*.png", epochs=1)
    used = pd.read_parquet("run/used.parquet")
    assert used.groupby("subject").subset.nunique().max() == 1
    assert result.runs[0].samples == {"train": 36, "val": 4, "test": 4}
    assert counts(result) == {"held-out-copies": 1}


def test_damaged_images_are_listed_before_training(root):
    for name in ("train/left/0.png", "test/right/1.png"):
        path = (root / name) if (root / name).exists() else sides(root) / name
        path.write_bytes(path.read_bytes()[:-60])
    assert "2 problems" in refused(root)
    assert train(root, skip_bad=True, epochs=1).runs[0].samples == {
        "train": 31,
        "val": 8,
        "test": 15,
    }


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lr": 0}, "--lr takes"),
        ({"batch": 1}, "batch norm"),
        ({"device": "abacus"}, "cannot be used"),
        ({"init": "nowhere"}, "--init nowhere"),
        ({"init": "coco"}, "no COCO weights"),
        ({"detector": "truth"}, "has no boxes"),
        ({"classes": "hand"}, "needs two classes"),
        ({"model": "levit_128s", "size": 224}, "two heads"),
        ({"fold": "0"}, "--fold from 0 to 0"),
        ({"fold": 1}, "--fold from 0 to 0"),
    ],
)
def test_what_cannot_work_is_refused_and_leaves_no_run(root, options, cause):
    assert cause in refused(sides(root), **options)
    assert not Path("run").exists()


def test_folds_of_different_trainings_are_not_mixed(root):
    options = {"split": "2-fold", "fold": "all", "epochs": 1}
    train(sides(root), **options), train(root, "other", lr=0.1, **options)
    shutil.copytree("other/fold-1", "run/fold-1", dirs_exist_ok=True)
    assert "different trainings" in refused(root, resume=True)
    with pytest.raises(hgdata.UsageError, match="different trainings"):
        hgdata.evaluate(root, run="run")


def test_a_run_of_format_1_opens(tmp_path):
    """Its weights are made here, under the names and shapes that the format has."""
    run = shutil.copytree(Path(__file__).parent / "fixtures/run-v1", tmp_path / "old")
    shapes = {"net.0": (256, 253), "net.2": (256, 256), "net.4": (5, 256)}
    tensors = {f"{name}.weight": torch.zeros(shape) for name, shape in shapes.items()}
    tensors |= {f"{name}.bias": torch.arange(float(shape[0])) for name, shape in shapes.items()}
    save_file(tensors, run / "best.safetensors")
    hgdata.fetch("demo", limit=4)
    scores = hgdata.evaluate("demo", run=run, subset="all", detector="truth", allow_seen=True)
    last = json.loads((run / "run.json").read_text())["classes"][-1]
    assert list(scores.confusion.values()) == [{last: 4}] * 5


def test_a_runs_weights_outlast_mistakes(root):
    train(sides(root), epochs=2)
    best = weights("run", "best")
    assert "holds the input" in refused(root, init="run", overwrite=True)
    assert "more than --epochs" in refused(root, resume=True, epochs=1)
    shutil.rmtree("run/optimizer")
    assert train(root, resume=True, epochs=2).runs[0].epochs == 2
    Path("run/last.safetensors").unlink()
    assert "has lost its last" in refused(root, resume=True)
    assert same(best, weights("run", "best"))
