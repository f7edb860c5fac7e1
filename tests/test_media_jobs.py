"""What `crop`, `clips`, `degrade`, `predict` and `features` report: bad files and the split."""

import json
from pathlib import Path

import pandas as pd
import pytest
from builders import frame_folder, video
from patches import RED, picture

import hgdata

SAMPLE_COUNT = 4


def truncate_file(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def get_last_step(directory):
    return json.loads(Path(directory, "manifest.json").read_bytes())["history"][-1]


@pytest.fixture
def image_paths():
    """Of the stored dataset `demo`, which has boxes and keypoints."""
    hgdata.fetch("demo", only="five", limit=SAMPLE_COUNT)
    return hgdata.load("demo").media_paths()


@pytest.fixture
def commands(patch_detector):
    """By name, a command line for `demo` and a function that counts the samples in its output."""
    weights = "--weights", patch_detector["weights"]

    def count_rows(name):
        return lambda: pd.read_csv(f"out/{name}.csv").sample_id.nunique()

    def count_parents():
        return hgdata.load("out").samples.parent_id.nunique()

    return {
        "crop": (["crop", "demo"], count_parents),
        "degrade": (["degrade", "demo", "--as", "gray"], count_parents),
        "predict": (["predict", "hagrid", "demo", *weights], count_rows("predictions")),
        "features": (["features", "demo", "--detector", "truth"], count_rows("features")),
    }


@pytest.mark.parametrize("name", ["crop", "degrade", "predict", "features"])
def test_bad_files_exit_1_after_the_rest_is_written(image_paths, commands, cli, name):
    arguments, count_samples = commands[name]
    arguments = *arguments, "--out", "out", "--overwrite", "--workers", 1
    truncate_file(image_paths[0])
    image_paths[1].unlink()
    picture(image_paths[2], (50, 50))
    done = cli(*arguments, code=1)
    assert count_samples() == len(image_paths) - 3
    assert "Wrote" in done.stdout
    assert "3 problems" in done.stderr
    assert done.stderr.count("--skip-bad") == 1
    printed = json.loads(cli(*arguments, "--json", code=1).stdout)
    assert (printed["out"], len(printed["problems"]), "error" in printed) == ("out", 3, True)
    printed = json.loads(cli(*arguments, "--json", "--skip-bad").stdout)
    assert (len(printed["unreadable"]), "error" in printed) == (3, False)


def test_api_raises_data_error_with_the_result(root):
    for name in ("bad", "good"):
        frame_folder(root / "wave" / name)
    truncate_file(root / "wave/bad/00002.jpg")
    with pytest.raises(hgdata.DataError, match=r"00002\.jpg") as caught:
        hgdata.clips(root, pattern="{label}/*/", out="out")
    assert caught.value.result.samples == len(hgdata.load("out")) == 1
    assert hgdata.clips(root, pattern="{label}/*/", skip_bad=True).samples == 1


def test_file_with_corrupt_header_fails_predict(root, patch_detector):
    picture(root / "good.jpg", red=RED)
    (root / "empty.jpg").touch()
    with pytest.raises(hgdata.DataError, match=r"empty\.jpg") as caught:
        hgdata.predict("hagrid", root, weights=patch_detector["weights"])
    assert caught.value.result.hands == 1


@pytest.mark.parametrize("command", ["crop", "clips", "predict"])
def test_default_split_is_named(root, cli, patch_detector, command):
    for subset in ("train", "test"):
        video(root / f"{subset}/wave/v.mp4", 2)
    arguments = {
        "crop": ["crop", root, "--detector", "hagrid", "--weights", patch_detector["weights"]],
        "clips": ["clips", root],
        "predict": ["predict", "hagrid", root, "--subset", "test"],
    }[command]
    arguments += ["--weights", patch_detector["weights"]] if command == "predict" else []
    assert "split official" in cli(*arguments, "--dry-run").stdout
    assert json.loads(cli(*arguments, "--out", "out", "--json").stdout)["split"] == "official"
    if command != "predict":
        assert (get_last_step("out")["split"], get_last_step("out")["fold"]) == ("official", None)


def test_inherited_fold_is_named_and_recorded(root, cli):
    for index in range(4):
        video(root / f"wave/{index}.mp4", 2 + index)
    hgdata.clips(root, split="2-fold", fold=1, frames=2, size=16, out="first")
    assert "split 2-fold, fold 1" in cli("clips", "first", "--out", "second").stdout
    assert (get_last_step("second")["split"], get_last_step("second")["fold"]) == ("2-fold", 1)
