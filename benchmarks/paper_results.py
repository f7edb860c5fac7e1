"""Measure the systems of the YOLOv3, Signal for Help and feature-fusion papers.

Real data comes from HGDATA_REAL_DATA. The store and the runs are kept in --folder.
"""

import argparse
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, median
from typing import Any

from crop_workloads import videos
from safetensors.numpy import load_file
from training_results import hgdata

from hgdata.detectors.weights import model_for

_FINGERS = "{data}/finger-count-voc"
_HAGRID = "hagrid --classes hagrid-7 --split subject-4fold --fold all"
_ADAMW = "--optimizer adamw --weight-decay 0.05 --schedule cosine --batch 16"
_SEEDS = 5


def timed(line: str) -> tuple[Any, float]:
    start = time.perf_counter()
    return hgdata(line), time.perf_counter() - start


def detector(recipe: str, options: str) -> None:
    result, seconds = timed(f"train {recipe} {_FINGERS} {options} --out runs/{recipe} --overwrite")
    fit = hgdata(f"eval {_FINGERS} --run runs/{recipe} --subset train --allow-seen --no-save")
    test = {name: round(result["scores"][name], 3) for name in ("ap50", "precision", "recall")}
    print(f"{recipe}: train AP50 {fit['ap50']:.3f}, test {test}, {seconds:.0f} s")


def ssd() -> None:
    hgdata(f"train ssd {_FINGERS} --epochs 50 --batch 4 --out runs/ssd-varied --overwrite")
    detector("ssd", "--init runs/ssd-varied --no-augment --epochs 12 --batch 4")


def classifiers() -> None:
    for recipe, options in ("small-cnn", ""), ("vgg16", "--size 128 --epochs 3"):
        line = f"train {recipe} {{data}}/sign-language-digits --split 8-1-1 {options} --overwrite"
        result, seconds = timed(line)
        print(f"{recipe}: accuracy {result['scores']['accuracy']:.3f}, {seconds:.0f} s")


def signal() -> None:
    hgdata("fetch demo-video")
    for name, options in (
        ("pretrained", f"--classes without-signal --model width-0.5 {_ADAMW} --lr 0.002"),
        (
            "frozen",
            f"--classes signal --init runs/pretrained --freeze {_ADAMW} --lr 0.01 --epochs 20",
        ),
        ("signal", f"--classes signal --init runs/pretrained {_ADAMW} --lr 0.001 --epochs 10"),
    ):
        result, seconds = timed(
            f"train mobilenet3d demo-video {options} --out runs/{name} --overwrite"
        )
        print(f"mobilenet3d, {name}: accuracy {result['scores']['accuracy']:.4f}, {seconds:.0f} s")
    for options in "--detector none --robustness", "":
        scores = hgdata(f"eval demo-video --run runs/frozen {options} --no-save")
        print(options or "gated", scores["alarms"], scores["robustness"] or "")


def tracks() -> None:
    hgdata("fetch demo-video")
    for recipe in "landmarks", "fusion-rnn":
        result, seconds = timed(f"train {recipe} demo-video --overwrite")
        figures = {name: result["scores"][name] for name in ("samples", "accuracy", "unanswered")}
        print(f"{recipe} on demo-video: {figures}, {seconds:.0f} s")


def streaming() -> None:
    """The weights make no difference to the speed, so one epoch on a few clips makes them."""
    _fetch_hagrid()
    if not Path("480p").exists():
        videos(Path("480p"), 6, 10, (854, 480))
    if not Path("few").exists():
        hgdata("fetch demo-video")
        hgdata("convert demo-video --to folders --classes signal --out few")
        for number, path in enumerate(sorted(Path("few").rglob("*.mp4"))):
            if number % 20:
                path.unlink()
    few = "few --epochs 1 --batch 8"
    for recipe in "mobilenet3d", "resnext3d":
        hgdata(f"train {recipe} {few} --out runs/{recipe} --overwrite")
        results = [hgdata(f"predict runs/{recipe} 480p --pictures 0 --overwrite") for _ in range(3)]
        frames, hands, runs = (results[0][name] for name in ("frames", "hands", "classified"))
        print(
            f"{recipe}: {median(each['fps'] for each in results):.1f} frames a second; "
            f"{frames} frames, {hands} hands, {runs} runs of the classifier"
        )


def fusion() -> None:
    _fetch_hagrid()
    for recipe in "fusion-rnn", "fusion-rnn --bees 0", "landmarks":
        accuracies, kept = [], []
        for seed in range(_SEEDS):
            result = hgdata(f"train {recipe} {_HAGRID} --seed {seed} --overwrite")
            accuracies.append(result["scores"]["accuracy"])
            weights = (load_file(f"{run['out']}/best.safetensors") for run in result["runs"])
            kept += [each["kept"].sum() if "kept" in each else 0 for each in weights]
        print(
            f"{recipe}: accuracy {fmean(accuracies):.4f}, from {min(accuracies):.4f} to "
            f"{max(accuracies):.4f}; {fmean(kept):.0f} features; "
            f"{result['scores']['unanswered']} of {result['scores']['samples']} without a hand"
        )
    model_for("mediapipe", None, None)
    home = Path(os.environ["HGDATA_HOME"])
    (home / "features.sqlite").unlink()
    shutil.rmtree(home / "datasets/hagrid/predictions")
    for cache in "empty", "full":
        result, seconds = timed("features hagrid --pictures 0 --overwrite")
        print(f"features, {cache} caches: {result['samples'] / seconds:.1f} images a second")
    (home / "features.sqlite").unlink()
    result, seconds = timed("predict runs/fusion-rnn-hagrid/fold-0 hagrid --pictures 0 --overwrite")
    print(f"predict: {result['fps']:.1f} images a second, {result['frames'] / seconds:.1f} in all")


def _fetch_hagrid() -> None:
    hgdata("fetch hagrid --from {data}/hagrid/release-2023 --accept-terms")


PARTS: dict[str, Callable[[], None]] = {
    "yolov3": lambda: detector(
        "yolov3", "--init random --size 224 --fit-anchors --no-augment --epochs 80 --batch 4"
    ),
    **{part.__name__: part for part in (ssd, classifiers, signal, tracks, streaming, fusion)},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--folder", type=Path, required=True)
    options = parser.parse_args()
    os.environ["HGDATA_REAL_DATA"] = os.path.abspath(os.environ["HGDATA_REAL_DATA"])
    options.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(options.folder)
    os.environ["HGDATA_HOME"] = os.path.abspath("home")
    for part in options.parts:
        PARTS[part]()


if __name__ == "__main__":
    main()
