"""`split`, `merge`, `check` and exports agree on which samples belong in one subset."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from builders import (
    YOLO_BOX,
    build,
    counts,
    in_store,
    labelled,
    photo,
    split_rows,
    subsets,
    write_frames,
)
from hypothesis import given, settings
from hypothesis import strategies as st

import hgdata


def write_yolo_videos(root, video_count, frame_count):
    for scene in range(video_count):
        for path in write_frames(root / f"images/video{scene}_{{:04d}}.jpg", scene, frame_count):
            build(root, {f"labels/{path.stem}.txt": f"0 {YOLO_BOX}"})
    return build(root, {"classes.txt": "hand"})


def list_videos(paths):
    return {Path(path).name.rpartition("_")[0] for path in paths}


def list_leaks(result):
    return [(leak.shared, leak.count) for leak in result.leaks]


def test_convert_keeps_inferred_recordings_whole(root):
    hgdata.convert(write_yolo_videos(root, 5, 12), to="yolo", split="80-20", out="out")
    train, val = (list_videos(Path("out/images", name).iterdir()) for name in ("train", "val"))
    assert (len(train), len(val), train & val) == (4, 1, set())
    assert hgdata.check("out").ok


def test_check_finds_recordings_split_by_frame(root):
    write_yolo_videos(root, 5, 12)
    hgdata.convert(root, to="coco", split="80-20", group_by="none", out="out")
    assert ("group", 5) in list_leaks(hgdata.check("out"))


def test_recordings_in_directories_with_equal_file_names_stay_whole(root):
    for scene in range(5):
        write_frames(root / f"{'ab'[scene % 2]}/take{scene}/frame_{{}}.jpg", scene, 10)
    data = hgdata.load(root, pattern="{label}/*/*.jpg").with_split(folds=2)
    table = split_rows(data, "2-fold")
    assert table.groupby(["fold", table.path.str[:7]]).subset.nunique().max() == 1


@pytest.mark.parametrize(
    ("split", "expected_sizes"),
    [("80-20", [80, 20]), ("8-1-1", [80, 10, 10]), ("70,15,15", [70, 15, 15])],
)
def test_single_recording_is_cut_into_contiguous_runs(root, split, expected_sizes):
    result = hgdata.convert(write_yolo_videos(root, 1, 100), to="yolo", split=split, out="out")
    assert list(result.subsets.values()) == expected_sizes
    for subset in result.subsets:
        numbers = sorted(int(path.stem[-4:]) for path in Path("out/images", subset).iterdir())
        assert numbers == list(range(numbers[0], numbers[-1] + 1))
    checked = hgdata.check("out")
    assert checked.ok
    assert "recording-cut" in [finding.code for finding in checked.findings]


def test_check_finds_single_recording_split_by_frame(root):
    write_yolo_videos(root, 1, 100)
    hgdata.convert(root, to="yolo", split="80-20", group_by="none", out="out")
    assert ("group", 1) in list_leaks(hgdata.check("out"))


@pytest.mark.parametrize("is_one_video", [False, True])
def test_one_recording_per_class_puts_every_class_in_val(root, is_one_video):
    for index, label in enumerate("abc"):
        if is_one_video:
            frames = write_frames(root / ".all/frame_{}.jpg", 0, 60)[20 * index :][:20]
            (root / label).mkdir()
            for path in frames:
                path.rename(root / label / path.name)
        else:
            write_frames(root / f"{label}/frame_{{}}.jpg", index, 20)
    data = hgdata.load(root).with_split("80-20")
    val = split_rows(data, "80-20").query("subset == 'val'")
    numbers = val.path.str.extract(r"(\d+)")[0].astype(int) % 20
    assert numbers.groupby(val.label).apply(sorted).tolist() == [[16, 17, 18, 19]] * 3
    assert hgdata.check(data).ok


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """Four synthetic recordings of different lengths, by their number."""
    directory = tmp_path_factory.mktemp("videos")
    for scene, frame_count in enumerate([60, 35, 20, 20]):
        write_frames(directory / f"hand/video{scene}_{{}}.jpg", scene, frame_count)
    return hgdata.load(directory)


@settings(max_examples=20)
@given(
    st.sets(st.sampled_from("0123"), min_size=1),
    st.sampled_from([{"ratios": "80,20"}, {"ratios": "8,1,1"}, {"folds": 3}, {"folds": 5}]),
    st.integers(0, 5),
)
def test_check_accepts_every_split_of_recordings(videos, scenes, options, seed):
    samples = [sample for sample in videos._manifest.samples if sample.path[10] in scenes]
    data = hgdata.Dataset(videos._manifest.with_samples(samples), Path(), [])
    assert hgdata.check(data.with_split(seed=seed, **options)).leaks == []


def test_unrelated_numbered_photos_form_no_recording(root):
    for number in range(40):
        photo(root / f"a/{'IMG' if number < 20 else 'hand'}_{number:04d}.jpg", number)
    result = hgdata.split(root, protocol="80-20", dry_run=True)
    assert (result.grouped_by, result.coverage.with_group) == ("none", 0)


def test_crops_inherit_the_recordings_of_their_parents(root):
    hgdata.crop(write_yolo_videos(root, 5, 12), out="crops")
    hgdata.split("crops", folds=5)
    table = split_rows("crops", "5-fold")
    assert table.groupby(["fold", table.parent_id.str[:13]]).subset.nunique().max() == 1


def test_recordings_never_divide_a_subject(root):
    for scene in range(10):
        write_frames(root / f"person{scene % 2}/a/video{scene}_{{}}.jpg", scene, 5)
    result = hgdata.split(root, protocol="80-20", pattern="{subject}/{label}/*", dry_run=True)
    assert (result.grouped_by, result.leaks) == ("subject", [])


@pytest.mark.realdata
def test_real_video_frames_are_recordings_and_real_photos_are_not(real_data):
    data = hgdata.load(real_data / "egohands-small-yolo").with_split("80-20")
    table = split_rows(data, "80-20")
    train, val = (list_videos(table.path[table.subset == name]) for name in ("train", "val"))
    assert (len(train | val), train & val) == (7, set())
    for name in "sign-language-digits", "hand-keypoints", "exports/voc2012-subset":
        assert hgdata.check(real_data / name).coverage.with_group == 0


@pytest.mark.parametrize("quick", [False, True])
def test_check_finds_roboflow_copies_across_subsets(root, quick):
    for number, subset in enumerate(["train", "train", "valid"]):
        photo(root / f"{subset}/a/shot{number % 2}_jpg.rf.{number:032x}.jpg", number)
    assert list_leaks(hgdata.check(root, quick=quick)) == [("duplicate", 1)]


def test_subject_names_ignore_case_spacing_and_unicode_form():
    names = ["Anna", "anna", "ANNA ", "Zo\u00eb", "zoe\u0308", "bo"]
    in_store(labelled([("a", name) for name in names], ["train", "test"] * 3))
    assert list_leaks(hgdata.check("set")) == [("subject", 2)]
    assert len(hgdata.stats("set").subjects) == 3
    assert len(hgdata.split("set", protocol="leave-one-subject-out").folds) == 3


@pytest.mark.parametrize("held_out", ["val", "test"])
def test_merge_keeps_held_out_subject_of_equal_name_out_of_train(held_out):
    rows = [("a", f"p{number}") for number in range(3)]
    in_store(labelled(rows, [held_out, "train", "train"]), "day1")
    in_store(labelled([("a", "P0"), ("a", "p1")], ["train", "train"]), "day2")
    assert counts(hgdata.merge(["day1", "day2"], "both"))["test-subjects"] == 1
    assert "day2/000000" not in subsets(hgdata.load("both"))
    assert hgdata.check("both").leaks == []


def test_merge_keeps_train_where_the_source_split_shares_its_subjects():
    for name in "ab":
        in_store(labelled([("a", "anna")] * 4, ["train"] * 3 + ["test"]), name)
    merged = hgdata.merge(["a", "b"], "both")
    assert (merged.subsets, counts(merged)["subject-leak"]) == ({"train": 6, "test": 2}, 1)


def test_split_without_media_claims_nothing_about_duplicates(root, cli):
    for number in range(10):
        photo(root / f"a/{number}.jpg", number)
    hgdata.import_dataset(root, "mine")
    assert hgdata.split("mine", protocol="80-20", dry_run=True).kept_whole == ["duplicates"]
    shutil.rmtree(root)
    assert hgdata.split("mine", protocol="80-20", dry_run=True).kept_whole == []
    printed = cli("split", "mine", "--protocol", "80-20").stdout
    assert "Kept on one side" not in printed
    assert "Not checked: 10 samples whose media was not compared" in printed


def test_check_and_page_state_what_was_not_checked(cli):
    rows = [("a", "anna"), ("a", "bo"), *[("a",)] * 8]
    in_store(labelled(rows, ["train", "test"] * 5))
    cli("stats", "--html", "page.html")
    for text in cli("check").stdout, Path("page.html").read_text():
        assert "Checked for leakage: subjects (2 of 10 samples)." in text
        assert "Not checked: 8 samples with no subject" in text
        assert "No leak" not in text
    coverage = json.loads(cli("check", "--json").stdout)["coverage"]
    assert coverage == {"samples": 10, "with_subject": 2, "with_group": 0, "compared": 0}


def test_newest_split_is_the_default_and_is_named(cli):
    rows = [(None, f"p{number // 2}", None, ["a"]) for number in range(20)]
    in_store(labelled(rows, ["train", "test"] * 10))

    def convert(*options):
        return cli("convert", "set", "--to", "coco", "--dry-run", *options).stdout

    assert "train 10, test 10 (split official)" in convert()
    cli("split", "--protocol", "80-20")
    assert "train 16, val 4 (split 80-20)" in convert()
    assert "(split official)" in convert("--split", "official")
    cli("split", "--folds", 5)
    assert "(split 5-fold, fold 0)" in convert()
    assert "(split 5-fold, fold 3)" in convert("--fold", 3)
    cli("split", "--protocol", "80-20")
    assert json.loads(convert("--json"))["split"] == hgdata.stats("set").split == "80-20"
    assert "80-20: train 16, val 4 (default)" in cli("info", "set").stdout


def test_split_of_crops_replaces_the_split_of_their_directories(root):
    hgdata.crop(write_yolo_videos(root, 5, 4), split="80-20", out="crops")
    hgdata.split("crops", ratios="60,20,20")
    assert hgdata.convert("crops", to="folders", dry_run=True).split == "60-20-20"


@pytest.mark.parametrize("export_format", ["yolo", "darknet"])
def test_export_without_val_holds_out_a_recording(root, export_format):
    result = hgdata.convert(write_yolo_videos(root, 10, 4), to=export_format, out="out")
    assert result.subsets == {"train": 36, "val": 4}
    train, val = (Path(f"out/{name}.txt").read_text().splitlines() for name in ("train", "val"))
    assert (len(list_videos(val)), list_videos(train) & list_videos(val)) == (1, set())
    assert all(Path("out", path).is_file() for path in train + val)
    if export_format == "yolo":
        config = yaml.safe_load(Path("out/data.yaml").read_text())
        assert (config["train"], config["val"]) == ("train.txt", "val.txt")
        assert len(list(Path("out/images/train").iterdir())) == 40
    else:
        assert "valid = val.txt" in Path("out/obj.data").read_text()
    assert hgdata.diff(root, "out").equal
    assert hgdata.check("out").ok
    assert hgdata.load("out").notes == []


def test_recordings_that_span_merged_datasets_stay_whole(root):
    for scene in range(5):
        for index, path in enumerate(write_frames(root / f"video{scene}_{{}}.jpg", scene, 12)):
            subset = "test" if scene == 0 else "train"
            directory = root / ("odd/a" if index % 2 else f"even/{subset}/a")
            directory.mkdir(parents=True, exist_ok=True)
            path.rename(directory / path.name)
    merged = hgdata.merge([root / "even", root / "odd"], "both")
    assert merged.subsets == {"train": 48, "test": 6}
    hgdata.split("both", folds=5, keep_test=False)
    table = split_rows("both", "5-fold")
    assert (
        table.groupby(["fold", table.path.str.extract(r"(video.)")[0]]).subset.nunique().max() == 1
    )


def test_evaluate_reports_recordings_in_train_and_test(root, cli):
    hgdata.import_dataset(write_yolo_videos(root, 5, 12), "set")
    hgdata.split("set", ratios="80,0,20", group_by="none")
    hgdata.convert("set", to="yolo", out="out")
    scores = hgdata.evaluate("set", predictions="out/labels/test", save=False)
    assert [(leak.shared, leak.subsets) for leak in scores.leaks] == [("group", ("train", "test"))]
    shutil.rmtree(root)
    printed = cli("eval", "set", "--predictions", "out/labels/test", "--no-save").stdout
    assert "Not checked: 60 samples whose media was not compared" in printed
