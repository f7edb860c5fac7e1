"""Training drops near-duplicates of held-out samples, and reports the leakage that remains."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from builders import build, coco, counts, photo, write_frames
from PIL import Image
from shapes import TINY_CLASSIFIER, scenes

import hgdata
from hgdata.training import leakage
from hgdata.training.result import Trained


def write_images(directory: Path, seeds: range, quality: int = 95) -> None:
    """Write class directories. Equal seeds with another `quality` give near-duplicates."""
    for seed in seeds:
        photo(
            directory / ("left", "right")[seed % 2] / f"{seed}-{quality}.jpg", seed, quality=quality
        )


def write_static_scene(directory: Path, seed: int, frame_count: int) -> None:
    for index in range(frame_count):
        photo(directory / f"copy{index}_{index}.jpg", seed, quality=95 - index)


def plan_training(dataset: object, **options: object) -> Trained:
    return hgdata.train("quick", dataset, dry_run=True, **options)


@pytest.fixture
def leaking_dataset(root):
    """Train has 10 distinct images, and each of the 4 test images saved again."""
    write_images(root / "train", range(10))
    write_images(root / "train", range(10, 14), quality=70)
    write_images(root / "test", range(10, 14))
    return root


def test_train_drops_near_duplicates_of_test_and_resumes_with_same_samples(
    leaking_dataset, monkeypatch
):
    result = hgdata.train("quick", leaking_dataset, out="run", epochs=1, **TINY_CLASSIFIER)
    assert result.runs[0].samples == {"train": 9, "val": 1, "test": 4}
    assert (counts(result), result.leaks) == ({"held-out-near-duplicates": 4}, [])
    assert not pd.read_parquet("run/used.parquet").sample_id.str.contains("-70").any()

    monkeypatch.setattr(leakage.Duplicates, "get_near_sets", lambda *_: {})
    resumed = plan_training(leaking_dataset, out="run", resume=True)
    assert resumed.runs[0].samples == result.runs[0].samples
    with pytest.raises(hgdata.UsageError, match="began with other samples"):
        plan_training(leaking_dataset, out="run", resume=True, split="2-fold", fold=0)

    write_images(leaking_dataset / "test", range(2), quality=60)
    with pytest.raises(hgdata.UsageError, match="near-duplicates of them"):
        plan_training(leaking_dataset, init="run")


def test_train_drops_near_duplicates_of_official_test_under_new_split(leaking_dataset):
    data = hgdata.load(leaking_dataset).with_split(carve_val=20, group_by="none")
    result = plan_training(data, split="official-val")
    assert (counts(result)["held-out-near-duplicates"], result.leaks) == (4, [])


def test_train_fails_if_every_train_sample_is_near_duplicate(root, cli):
    write_images(root / "train", range(4), quality=70)
    write_images(root / "test", range(4))
    assert "No train sample of data is left" in cli("train", "quick", root, code=1).stderr
    with pytest.raises(hgdata.DataError, match="No train sample"):
        hgdata.torch_dataset(root, subset="train")


def test_automatic_val_has_no_near_duplicate_in_train_and_keeps_static_class(root):
    write_images(root / "train", range(20))
    write_static_scene(root / "train/nothing", 99, frame_count=10)
    result = plan_training(root, flip=False)
    assert result.runs[0].samples == {"train": 28, "val": 2}
    assert (counts(result), result.leaks) == ({}, [])


def test_train_drops_crops_whose_parents_are_near_duplicates(root):
    # The boxes differ, so the crops themselves are not alike.
    for subset, quality, seeds, box in (
        ("train", 70, range(6), [0, 0, 40, 40]),
        ("val", 95, range(4, 8), [120, 50, 40, 40]),
    ):
        boxes = {f"{seed}.jpg": [{"category_id": 1 + seed % 2, "bbox": box}] for seed in seeds}
        for seed in seeds:
            photo(root / subset / f"{seed}.jpg", seed, (200, 100), quality=quality)
        build(root, {f"{subset}/_annotations.coco.json": coco(boxes)})
    result = plan_training(hgdata.crop(root, workers=1).out)
    assert result.runs[0].samples == {"train": 4, "val": 4}


def test_default_split_without_groups_is_not_frame_level(root):
    write_images(root, range(20))
    write_static_scene(root / "nothing", 99, frame_count=10)
    by_default = plan_training(root, split="8-1-1")
    assert (counts(by_default)["held-out-near-duplicates"], by_default.leaks) == (9, [])
    data = hgdata.load(root).with_split("8-1-1", group_by="none")
    assert [leak.shared for leak in plan_training(data).leaks] == ["duplicate"]


def test_train_drops_frames_alike_across_a_cut_and_reports_the_recording(root):
    for scene, label in enumerate(["a", "b"]):
        paths = write_frames(root / f"{label}/frame_{{}}.jpg", scene, 40)
        with Image.open(paths[-1]) as test_frame:
            test_frame.save(paths[5], quality=50)
    result = plan_training(root, split="8-1-1")
    [dropped] = [note for note in result.notes if note.code == "held-out-near-duplicates"]
    assert dropped.examples == ["a/frame_5.jpg", "b/frame_5.jpg"]
    assert [(leak.shared, leak.count) for leak in result.leaks] == [("group", 2)]


def test_frame_level_protocol_keeps_near_duplicates_and_reports_them(root):
    write_static_scene(root / "left", 0, frame_count=10)
    write_static_scene(root / "right", 1, frame_count=10)
    hgdata.import_dataset(root, "frames")
    hgdata.split("frames", protocol="lared-holdout")
    for dataset in ("frames", hgdata.degrade("frames", kind="noise", sigma=2, workers=1).out):
        result = plan_training(dataset, split="lared-holdout")
        assert result.runs[0].samples == {"train": 16, "val": 2, "test": 2}
        assert [(leak.shared, leak.count) for leak in result.leaks] == [("duplicate", 2)]


def test_train_prints_split_and_subject_leakage_with_metric(root, cli):
    for index, directory in enumerate(["train/ann", "train/bob", "val/bob", "test/ann"]):
        write_images(root / directory, range(2 * index, 2 * index + 2))
    arguments = ["train", "quick", root, "--pattern", "{subset}/{subject}/{label}/*.jpg"]
    flags = [f"--{name}={value}" for name, value in TINY_CLASSIFIER.items()]
    output = cli(*arguments, *flags, "--epochs=1").stdout
    assert "split official" in output
    assert "ground-truth" not in output
    assert "leakage" in output.partition("Overall")[2].lower()
    (leak,) = json.loads(cli(*arguments, "--resume", "--json").stdout)["leaks"]
    assert (leak["shared"], leak["subsets"]) == ("subject", ["train", "test"])
    assert leak["examples"] == ["ann"]
    assert json.loads(Path("runs/quick-data/scores/scores.json").read_text())["leaks"] == [leak]


def test_train_states_that_classifier_uses_ground_truth_boxes(root, cli):
    scenes(root, [("train", 4), ("val", 2)])
    flags = [f"--{name}={value}" for name, value in TINY_CLASSIFIER.items()]
    assert "ground-truth boxes" in cli("train", "quick", root, *flags, "--epochs=1").stdout


def test_torch_dataset_drops_duplicates_from_train_only(leaking_dataset):
    shutil.copy(leaking_dataset / "test/left/10-95.jpg", leaking_dataset / "train/left/copy.jpg")
    assert len(hgdata.torch_dataset(leaking_dataset, subset="train")) == 10
    assert len(hgdata.torch_dataset(leaking_dataset, subset="test")) == 4
    assert len(hgdata.torch_dataset(leaking_dataset, split="none")) == 19
