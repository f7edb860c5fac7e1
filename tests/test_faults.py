"""Each command that writes is killed, runs out of disk, meets its twin, and may not write much.

FAULTS=1000 kills each at every change that it makes to the disk.
"""

import os
import shutil
import signal
from contextlib import suppress
from functools import partial
from pathlib import Path

import apart
import numpy as np
import pytest
from builders import build, coco, contents_of, photo, video, zipped

import hgdata

FAULTS = int(os.environ.get("FAULTS", 1))
TINY = "--model test_efficientnet --init random --size 32 --batch 4 --epochs 2"
# Each with its output. `set` is stored with a split of the user's own.
COMMANDS = {
    "convert": ("convert in/photos --to voc --media link --out out", "out"),
    "import": ("import in/photos.zip --name set --overwrite", "home/datasets/set"),
    "fetch": ("fetch in/card.yaml --from in/photos.zip", "home/datasets/mine"),
    "merge": ("merge set in/videos --name both", "home/datasets/both"),
    "split": ("split set --folds 2", "home/datasets/set"),
    "lists": ("split in/photos --folds 2 --out out", "out"),
    "stats": ("stats in/photos --html out/page.html", "out"),
    "crop": ("crop in/photos --out out", "out"),
    "clips": ("clips in/videos --frames 2 --out out", "out"),
    "degrade": ("degrade in/videos --as gray --out out", "out"),
    "eval": ("eval in/photos --predictions in/results.json --out out", "out"),
    "features": ("features in/hands --detector truth --pictures 1 --out out", "out"),
    "predict": ("predict in/run in/photos --out out", "out"),
    "train": (f"train quick in/photos {TINY} --out out", "out"),
}
if FAULTS > 10:  # it takes seconds each time, and writes as `stats` does
    COMMANDS["export"] = "export in/run --out out/model.onnx", "out"
each_command = pytest.mark.parametrize("name", COMMANDS)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("in")
    boxes = {f"{n}.jpg": [{"category_id": 1 + n % 2}] for n in range(10)}
    for number, name in enumerate(boxes):
        photo(folder / "photos" / name, number, (200, 100))
    build(folder, {"photos/a.json": coco(boxes), "card.yaml": "name: mine"})
    found = {"image_id": 1, "category_id": 1, "bbox": [20, 10, 80, 50], "score": 1}
    build(folder, {"photos.zip": zipped(folder / "photos"), "results.json": [found]})
    video(folder / "videos/up/a.mp4"), video(folder / "videos/down/b.mp4", 12)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HGDATA_HOME", str(tmp_path_factory.mktemp("home")))
        hgdata.fetch("demo", only="one,two", limit=1)
        hgdata.convert("demo", to="coco", out=folder / "hands")
    options = {"model": "test_efficientnet", "init": "random", "size": 32, "epochs": 1}
    hgdata.train("quick", folder / "photos", out=folder / "run", **options)
    return folder


class Trial:
    """It has run once, and `whole` is what it wrote."""

    def __init__(self, name):
        line, self.out = COMMANDS[name]
        line += " --workers 1" * (name != "export")
        # A run is its own record of progress, and so has no earlier self to keep.
        self.is_run = name == "train"
        self.line = f"{line} --{'resume' if self.is_run else 'overwrite'}"
        self.sources = contents_of("in")
        assert apart.run(line).code == 0
        self.whole = self.output()

    def output(self):
        """Less what holds a time."""
        return {
            name: content[-10_000:] if name.endswith(".safetensors") else content
            for name, content in contents_of(self.out).items()
            if "partial" not in name and not name.startswith("metrics.")
        }

    def fail(self, prepare):
        if self.is_run:
            shutil.rmtree(self.out, ignore_errors=True)
        return apart.run(self.line, prepare)

    def check_recovery(self):
        assert contents_of("in") == self.sources
        with suppress(hgdata.HgdataError):  # reading undoes a swap that was killed halfway
            hgdata.load(self.out)
        assert self.is_run or self.output() == self.whole
        again = apart.run(self.line)
        assert again.code == 0, again.said
        assert self.output() == self.whole
        assert not list(Path(self.out).rglob("*partial*"))


@pytest.fixture
def trial(name, inputs, monkeypatch):
    monkeypatch.setenv("HGDATA_HOME", os.path.abspath("home"))
    shutil.copytree(inputs, "in")
    hgdata.import_dataset("in/photos.zip", "set")
    hgdata.split("set", protocol="80-20")
    return Trial(name)


@each_command
def test_killed_midway(trial, name):
    if trial.is_run:
        shutil.rmtree(trial.out)
    changes = apart.changes_made_by(trial.line)
    points = set(np.linspace(0, len(changes), FAULTS + 2)[1:-1].astype(int).tolist())
    if name == "import":  # its swap has the user's split to lose
        points.update(place for place, change in enumerate(changes) if change == "os.rename")
    for last in sorted(points):
        assert trial.fail(partial(apart.kill_at, last)).code == -signal.SIGKILL
        trial.check_recovery()


@each_command
def test_a_full_disk(trial, name):
    if name == "split":
        trial.line += " --seed 1"  # the same split would not be written again
    largest = max(map(len, trial.whole.values()))
    for size in 10, 300 if name == "convert" else largest // 4:
        ended = trial.fail(partial(apart.fill_disk_at, size))
        assert ended.code == 1, ended.said
        assert "too large" in ended.said or "Free some space" in ended.said, ended.said
        assert trial.is_run or trial.output() == trial.whole
    trial.line = trial.line.removesuffix(" --seed 1")
    trial.check_recovery()


@each_command
def test_two_at_once(trial):
    if trial.is_run:
        shutil.rmtree(trial.out)
    first, second = sorted(wait() for wait in [apart.start(trial.line) for _ in range(2)])
    assert first.code == 0, first.said
    assert second.code == 0 or (second.code == 2 and "hgdata process" in second.said), second.said
    assert trial.output() == trial.whole


@each_command
def test_a_read_only_source_and_no_links(trial):
    for path in Path("in"), *Path("in").rglob("*"):
        path.chmod(0o555)
    ended = trial.fail(apart.lose_privileges)
    assert ended.code == 0, ended.said
    assert (contents_of("in"), trial.output()) == (trial.sources, trial.whole)
