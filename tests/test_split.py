"""Splits in the store, as id lists, and in one step with `convert`."""

import json
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from builders import (
    HGDATA,
    VOC_BOX,
    build,
    contents_of,
    counts,
    image,
    in_store,
    labelled,
    photo,
    split_rows,
    subsets,
    video,
    voc,
)
from PIL import Image, ImageOps

import hgdata


@pytest.fixture
def photos(root):
    for number in range(20):
        photo(root / f"p{number // 2}/{'ab'[number % 2]}/{number}.jpg", number)
    return root


@pytest.fixture
def mine(photos):
    return hgdata.import_dataset(photos, "mine", pattern="{subject}/{label}/*.jpg").path


def test_the_table_and_the_history(mine, cli):
    before = json.loads((mine / "manifest.json").read_text())
    said = cli("split", "--folds", 5, "--seed", 3).stdout
    assert "fold 4: train 16, test 4  (subjects: train 8, test 2)" in said
    assert "Kept on one side: subjects" in said
    table = pd.read_parquet(mine / "splits/5-fold.parquet")
    assert table.dtypes.to_dict() == hgdata.load("mine").splits["5-fold"].dtypes.to_dict()
    assert (list(table), len(table)) == (["sample_id", "fold", "subset"], 100)
    after = json.loads((mine / "manifest.json").read_text())
    step = {"step": "split", "name": "5-fold", "folds": 5, "group_by": "subject", "seed": 3}
    assert after == before | {"history": [*before["history"], step]}
    assert "5-fold: 5 folds" in cli("info", "mine").stdout


def test_a_split_is_replaced_only_when_asked(mine, cli):
    cli("split", "--protocol", "80-20", "--dry-run")
    assert not list(mine.glob("splits/*"))
    cli("split", "--protocol", "80-20")
    first = contents_of(mine)
    cli("split", "--protocol", "80-20")
    assert "--overwrite" in cli("split", "--protocol", "80-20", "--seed", 1, code=2).stderr
    assert contents_of(mine) == first
    cli("split", "--protocol", "80-20", "--seed", 1, "--overwrite")
    history = json.loads((mine / "manifest.json").read_text())["history"]
    assert [step["seed"] for step in history if step["step"] == "split"] == [1]


def test_several_at_once(mine):
    commands = [[*HGDATA, "split", "mine", "--folds", str(k)] for k in (2, 3, 4)]
    assert [run.wait() for run in list(map(subprocess.Popen, commands))] == [0, 0, 0]
    history = json.loads((mine / "manifest.json").read_text())["history"]
    assert sorted(step["name"] for step in history[2:]) == list(hgdata.load("mine").splits)
    assert len(history) == 5


def test_splits_outlive_a_new_import(mine, photos):
    def again(source):
        return hgdata.import_dataset(
            source, "mine", pattern="{subject}/{label}/*.jpg", overwrite=True
        )

    hgdata.split("mine", protocol="80-20")
    before = hgdata.load("mine").splits["80-20"]
    assert counts(again(photos)) == {}
    pd.testing.assert_frame_equal(hgdata.load("mine").splits["80-20"], before)
    assert json.loads((mine / "manifest.json").read_text())["history"][-1]["name"] == "80-20"
    shutil.rmtree(photos / "p0")
    assert counts(again(photos)) == {"splits-partial": 1}
    assert len(hgdata.load("mine").splits["80-20"]) == 18
    assert counts(again(photo("other/x/a/1.jpg", 0).parents[2])) == {"splits-stale": 1}


def test_a_split_made_before_the_subjects_were_known_is_set_aside(photos):
    folder = hgdata.import_dataset(photos, "mine", pattern="{label}/*.jpg").path
    table = hgdata.split("mine", protocol="80-20").path.read_bytes()
    for _ in range(2):
        hgdata.import_dataset(photos, "mine", pattern="{subject}/{label}/*.jpg", overwrite=True)
        assert hgdata.load("mine").splits == {}
        assert (folder / "stale-splits/80-20.parquet").read_bytes() == table


def test_a_split_benchmark_is_still_that_benchmark(cli):
    first = hgdata.fetch("demo", limit=20)
    hgdata.split("demo", protocol="80-20")
    assert hgdata.info("demo").card.name == "demo"
    again = hgdata.fetch("demo", limit=20)
    assert (again.status, again.matches_card) == ("present", first.matches_card)


def test_id_lists(mine, photos, cli):
    cli("split", "mine", "--folds", 2)
    cli("split", "mine", "--out", "lists")
    table = split_rows("mine", "2-fold")
    for (fold, subset), rows in table.groupby(["fold", "subset"]):
        assert Path(f"lists/fold{fold}/{subset}.txt").read_text().splitlines() == sorted(rows.id)
    assert "is no dataset" in cli("convert", "lists", "--to", "coco", code=1).stderr
    cli("split", photos, "--pattern", "{subject}/{label}/*.jpg", "--folds", 2)
    assert contents_of("data-2-fold") == contents_of("lists")
    assert "did not write" in cli("split", "mine", "--out", photos, "--overwrite", code=2).stderr


def test_lists_inside_a_raw_folder_do_not_become_its_split(root, cli, monkeypatch):
    for n in range(5):
        photo(build(root, {f"{n}.xml": voc(("palm", VOC_BOX))}) / f"{n}.jpg", n, (200, 100))
    monkeypatch.chdir(root)
    cli("split", "--protocol", "80-20")
    assert hgdata.load(root).splits == {}


@pytest.mark.parametrize("split", ["80-20", "80,20"])
def test_convert_splits_a_raw_folder_as_split_would(mine, photos, cli, split):
    options = ["--pattern", "{subject}/{label}/*.jpg", "--classes", "hand", "--seed", 4]
    said = cli("convert", photos, "--to", "coco", "--split", split, *options)
    assert "train 16, val 4" in said.stdout
    assert "Kept on one side: subjects" in said.stderr
    hgdata.split("mine", protocol="80-20", seed=4)
    val = split_rows("mine", "80-20").query("subset == 'val'")
    assert {p.name for p in Path("data-coco/images/val").iterdir()} == {
        Path(p).name for p in val.path
    }


def test_a_stored_split_wins_over_the_protocol_of_its_name(mine):
    hgdata.split("mine", ratios="50,50", name="80-20")
    assert hgdata.convert("mine", to="coco", split="80-20").subsets == {"train": 10, "val": 10}
    for other in ({"seed": 3}, {"group_by": "none"}):
        with pytest.raises(hgdata.UsageError, match="has a split 80-20 already, with seed 0"):
            hgdata.convert("mine", to="coco", split="80-20", **other)
    plain = hgdata.convert("mine", to="coco", split="70,30", group_by="none", out="plain")
    assert "subject-leak" in counts(plain)


def test_the_official_test_part_can_stay():
    rows = [("ab"[n % 2], f"p{n // 10}") for n in range(250)]
    in_store(labelled(rows, ["train"] * 200 + ["test"] * 50))
    official = subsets(hgdata.load("set"))
    for options, sizes in (
        ({"carve_val": 10}, {"train": 180, "val": 20, "test": 50}),
        ({"ratios": "75,25", "keep_test": True}, {"train": 150, "val": 50, "test": 50}),
        ({"folds": 2, "keep_test": True}, {"train": 100, "val": 100, "test": 50}),
    ):
        result = hgdata.split("set", **options)
        assert (result.folds[0], result.kept_official, result.leaks) == (sizes, ["test"], [])
        table = split_rows("set", result.name)
        assert ((table.subset == "test") == (table.id.map(official) == "test")).all()


@pytest.mark.parametrize("pattern", ["{label}/*", "{subject}/{label}/*"])
def test_copies_of_a_picture_stay_on_one_side(root, pattern):
    for number in range(10):
        with Image.open(photo(root / f"p{number}/a/{number}.jpg", number)) as original:
            (folder := root / f"q{number}/a").mkdir(parents=True)
            ImageOps.mirror(original).resize((64, 64)).save(folder / f"{number}.png")
    hgdata.import_dataset(root, "mine", pattern=pattern)
    for seed in range(3):
        assert hgdata.split("mine", protocol="80-20", seed=seed, name=f"s{seed}").folds == [
            {"train": 16, "val": 4}
        ]
    assert hgdata.check("mine").leaks == []
    hgdata.split("mine", folds=5, group_by="none")
    assert "duplicate" in [leak.shared for leak in hgdata.check("mine").leaks]


def test_a_class_of_one_picture_is_divided_with_a_warning(root):
    for number in range(10):
        image(root / f"same/{number}_copy{number}.jpg")
        photo(root / f"varied/{number}.jpg", number)
    result = hgdata.split(root, protocol="80-20")
    assert (result.folds, result.kept_whole) == ([{"train": 16, "val": 4}], [])
    assert counts(result) == {"too-alike": 10}


def test_clips_of_one_video_are_a_group(root):
    for number in range(4):
        video(root / f"a/{number}.mp4", 10 + number)
    folder = hgdata.import_dataset(root, "mine").path
    whole = pd.read_parquet(folder / "samples.parquet")
    parts = [whole.assign(id=whole.id + f"#{k}", start=k, end=k + 1) for k in range(5)]
    pd.concat(parts).to_parquet(folder / "samples.parquet")
    assert hgdata.split("mine", folds=2).grouped_by == "group"
    assert split_rows("mine", "2-fold").groupby(["fold", "path"]).subset.nunique().max() == 1


def test_roboflows_augmented_copies_stay_on_one_side(root):
    for number in range(30):
        photo(root / f"a/shot{number // 3}_jpg.rf.{number:032x}.jpg", number)
    table = split_rows(hgdata.load(root).with_split(folds=5), "5-fold")
    assert table.groupby(["fold", table.id.str[:7]]).subset.nunique().max() == 1
