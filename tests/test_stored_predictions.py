"""No command loses predictions that another has stored."""

from itertools import permutations
from pathlib import Path

import pandas as pd
import pytest
from patches import GREEN, RED, film, picture, pixels

import hgdata
from hgdata.derive.known_hands import known_hands
from hgdata.detectors.interface import Model
from hgdata.manifest.model import Object, Seen

FRAME_COUNT = 21
COMMANDS = {
    "predict": lambda **options: hgdata.predict(
        options.pop("detector"), "set", pictures=0, **options
    ),
    "crop": lambda **options: hgdata.crop("set", fps=2, **options),
    "crop-3-fps": lambda **options: hgdata.crop("set", fps=3, **options),
    "clips": lambda **options: hgdata.clips("set", follow_hand=True, frames=4, size=16, **options),
}


@pytest.fixture
def video_path(root):
    """The only video of the stored dataset `set`, with one hand in each frame."""
    frames = [pixels((96, 64), red=(n, 10, n + 30, 50)) for n in range(FRAME_COUNT)]
    path = film(root / "wave/v.mp4", frames)
    hgdata.import_dataset(root, "set")
    return path


@pytest.fixture
def run_command(patch_detector):
    return lambda name, **options: COMMANDS[name](
        out=name, overwrite=True, workers=1, **patch_detector | options
    )


def load_rows(name="hagrid"):
    table = hgdata.load("set").predictions[name]
    return sorted(table[["start", "x1", "y1", "x2", "y2", "score"]].itertuples(index=False))


def copy_weights(patch_detector):
    """Return the same network under another checksum."""
    path = Path("other.onnx")
    path.write_bytes(patch_detector["weights"].read_bytes().replace(b"patches", b"PATCHES"))
    return path


@pytest.mark.parametrize(("first", "second"), list(permutations(COMMANDS, 2)))
def test_second_command_keeps_rows_of_first(video_path, run_command, first, second):
    run_command(first)
    first_rows = load_rows()
    run_command(second)
    rows = load_rows()
    assert set(rows) >= set(first_rows) != set()
    assert len({row.start for row in rows}) == len(rows)
    if "predict" in (first, second):
        assert len(rows) == FRAME_COUNT
    else:
        assert len(rows) > len(first_rows)


def test_each_frame_selection_stays_cached(video_path, run_command):
    for name in COMMANDS:
        run_command(name)
    assert [run_command(name).detected for name in ("crop", "crop-3-fps", "clips")] == [0, 0, 0]


def test_touched_video_keeps_rows_and_replaced_video_loses_them(video_path, run_command):
    run_command("predict")
    video_path.touch()
    assert run_command("crop").detected == 1
    assert len(load_rows()) == FRAME_COUNT
    film(video_path, [pixels((96, 64), red=(60, 10, 90, 50))] * FRAME_COUNT)
    run_command("crop")
    assert [round(row.x1) for row in load_rows()] == [60] * 4


def test_higher_min_score_keeps_low_confidence_rows(root, run_command):
    film(root / "wave/v.mp4", [pixels(red=RED, green=GREEN)] * 2)
    hgdata.import_dataset(root, "set")
    run_command("predict")
    expected = load_rows()
    assert run_command("predict", min_score=0.8).hands == 2
    assert (len(expected), load_rows()) == (4, expected)


def test_other_weights_keep_earlier_table_under_another_name(
    video_path, run_command, patch_detector
):
    run_command("predict")
    run_command("crop")
    expected = load_rows()
    run_command("crop", weights=copy_weights(patch_detector))
    (archive_name,) = hgdata.load("set").predictions.keys() - {"hagrid"}
    assert (load_rows(archive_name), len(load_rows())) == (expected, 4)
    assert run_command("crop").detected == 0
    (other_name,) = hgdata.load("set").predictions.keys() - {"hagrid"}
    assert (load_rows(), len(load_rows(other_name))) == (expected, 4)


def test_edited_table_is_not_replaced(video_path, run_command):
    path = run_command("predict").predictions
    pd.read_parquet(path).head(3).to_parquet(path)
    with pytest.raises(hgdata.UsageError, match="was edited"):
        run_command("crop")
    assert len(pd.read_parquet(path)) == 3


def test_other_subset_keeps_rows(root, run_command):
    for subset in ("train", "test"):
        picture(root / f"{subset}/palm/a.jpg", red=RED)
    hgdata.import_dataset(root, "set")
    for subset in ("train", "test"):
        path = run_command("predict", subset=subset).predictions
    assert pd.read_parquet(path).sample_id.tolist() == ["test/palm/a.jpg", "train/palm/a.jpg"]


@pytest.mark.parametrize("second_device", [None, "cpu"])
def test_overlapping_jobs_keep_both_results(tmp_path, second_device):
    directory, stored_pass = tmp_path / "predictions", Seen("1@1", [Object("hand", RED)])
    with (
        known_hands(Model("m", (), 0.5), [], directory) as first,
        known_hands(Model("m", (), 0.5, device=second_device), [], directory) as second,
    ):
        for job, sample_id in ((first, "a"), (second, "b")):
            job.add(sample_id, stored_pass)
            job.save()
    assert pd.read_parquet(directory / "m.parquet").sample_id.tolist() == ["a", "b"]
