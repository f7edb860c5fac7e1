import json
import shutil

import pandas as pd
import pytest
from builders import build, coco, frame_folder, image, in_store, labelled, photo, video
from PIL import Image

import hgdata


def found(dataset, **options):
    return {
        note.code: (note.kind, note.count) for note in hgdata.check(dataset, **options).findings
    }


@pytest.fixture
def mine(root):
    for subset, seeds in (("train", range(6)), ("test", range(6, 9))):
        names = [photo(root / f"{subset}/{n}.jpg", n, (200, 100)).name for n in seeds]
        build(root, {f"{subset}/labels.json": coco({name: [{}] for name in names}, ["palm"])})
    return hgdata.import_dataset(root, "mine").path


def test_a_clean_dataset(mine, cli):
    assert (
        cli("check", "--deep").stdout.splitlines()[0]
        == "mine: 0 errors, 0 warnings (9 images; splits: official)"
    )


def test_media_that_changed_after_the_import(mine, root, cli):
    (root / "train/0.jpg").unlink()
    (root / "train/1.jpg").write_text("<html>")
    (root / "train/2.jpg").write_bytes((root / "train/2.jpg").read_bytes()[:1500])
    photo(root / "train/3.jpg", 3, (100, 200))
    whole = (root / "train/4.jpg").read_bytes()
    (root / "train/4.jpg").write_bytes(whole[:2000] + bytes(800) + whole[2800:])
    result = json.loads(cli("check", "--json", code=1).stdout)
    assert result["flagged"] == {
        "media-missing": ["train/0.jpg"],
        "media-corrupt": ["train/1.jpg", "train/2.jpg"],
        "size-differs": ["train/3.jpg"],
    }
    assert "train/3.jpg is 100 x 200, not 200 x 100" in cli("check", code=1).stdout
    assert found("mine", quick=True)["media-corrupt"] == ("error", 1)
    assert found("mine", deep=True)["media-corrupt"] == ("error", 3)


def test_faults_of_raw_files_are_listed_together(root, cli):
    annotations = {
        "outside.jpg": [{"bbox": [150, 50, 80, 20]}],
        "empty.jpg": [{"bbox": [10, 10, 0, 20]}],
        "doubled.jpg": [{}, {"bbox": [120, 10, 50, 50]}, {"bbox": [20.5, 10, 80, 50]}],
        "conflict.jpg": [{}, {"category_id": 2}],
        "tiny.jpg": [{"bbox": [10, 10, 1, 20]}],
        "broken.jpg": [{}],
        "absent.jpg": [{}],
    }
    for seed, name in enumerate(list(annotations)[:5]):
        photo(root / name, seed, (200, 100))
    build(root, {"a.json": coco(annotations, ["palm", "fist", "ok"]), "broken.jpg": b"\xff\xd8no"})
    assert found(root) == {
        **dict.fromkeys(
            ["box-outside", "box-empty", "box-doubled", "unreadable", "image-absent"], ("error", 1)
        ),
        **dict.fromkeys(
            ["box-clipped", "box-conflict", "box-tiny", "class-unused"], ("warning", 1)
        ),
    }
    assert "broken.jpg: is not an image" in cli("check", root, code=1).stdout


def test_bad_boxes_in_an_edited_table_are_findings(mine):
    table = pd.read_parquet(mine / "objects.parquet")
    table.loc[0, "x2"], table.loc[1, "y2"], table.loc[2, "x1"] = 5, 101, None
    table.to_parquet(mine / "objects.parquet")
    assert found("mine") == {"box-invalid": ("error", 3)}


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [("path", "../x", "leaves its media root"), ("label", "dog", "'dog'")],
)
def test_a_damaged_table_is_named(mine, column, value, cause):
    pd.read_parquet(mine / "samples.parquet").assign(**{column: value}).to_parquet(
        mine / "samples.parquet"
    )
    with pytest.raises(hgdata.DataError, match=cause):
        hgdata.check("mine")


def test_duplicates_and_their_leak(mine, root):
    shutil.copy(root / "train/0.jpg", root / "train/1.jpg")
    photo(root / "test/8.jpg", 2, (200, 100), quality=20)
    result = hgdata.check("mine")
    assert result.duplicates == [["test/8.jpg", "train/2.jpg"], ["train/0.jpg", "train/1.jpg"]]
    assert found("mine") == {
        "duplicate-leak": ("error", 1),
        "duplicate": ("warning", 1),
        "near-duplicate": ("warning", 1),
    }
    assert result.leaks[0].examples == ["train/2.jpg ~ test/8.jpg"]
    assert hgdata.check("mine", split="none").ok


def test_copies_that_are_turned_deep_or_blank(root):
    image(root / "a/upright.jpg")
    image(root / "b/turned.jpg", orientation=6)
    for name, colour in (("black", "black"), ("white", "white")):
        Image.new("RGB", (40, 40), colour).save(root / f"a/{name}.png")
    for seed in (1, 2):
        with Image.open(photo(root / f"a/depth{seed}.png", seed)) as picture:
            deep = picture.convert("L").convert("I").point(lambda value: value * 20 + 500)
        deep.convert("I;16").save(root / f"a/depth{seed}.png")
    shutil.copy(root / "a/depth1.png", root / "b/depth1.png")
    result = hgdata.check(root)
    assert result.duplicates == [
        ["a/depth1.png", "b/depth1.png"],
        ["a/upright.jpg", "b/turned.jpg"],
    ]
    assert result.flagged["blank"] == ["a/black.png", "a/white.png"]
    assert result.flagged["duplicate-conflict"] == ["b/depth1.png"]


def test_people_recordings_and_absent_classes_in_each_split():
    rows = [("a", "anna", "g1"), ("b", "bo", "g2"), ("a", "anna", "g3"), ("a", "cy", "g2")]
    in_store(labelled(rows, ["train", "train", "test", "val"]))
    hgdata.split("set", protocol="leave-one-subject-out", name="loso")
    result = hgdata.check("set")
    assert [(e.split, e.shared, e.subsets, e.examples) for e in result.leaks] == [
        ("loso", "group", ("train", "test"), ["g2"]),
        ("official", "subject", ("train", "test"), ["anna"]),
        ("official", "group", ("train", "val"), ["g2"]),
    ]
    absent = [
        str(n) for n in hgdata.check("set", split="official").findings if n.code == "class-absent"
    ]
    assert absent == [f"warning: official: classes absent from {s}: 1 (b)" for s in ("val", "test")]


def test_videos(root):
    for number in range(3):
        video(root / f"a/{number}.mkv", 200 + number)
    shutil.copy(root / "a/0.mkv", root / "a/copy.mkv")
    hgdata.import_dataset(root, "mine")
    video(root / "a/1.mkv", 100)
    (root / "a/2.mkv").write_bytes(b"")
    assert found("mine") == {"media-corrupt": ("error", 1), "duplicate": ("warning", 1)}
    assert hgdata.check("mine", deep=True).flagged["media-corrupt"] == ["a/1.mkv", "a/2.mkv"]


def test_frame_folders(root):
    for number in range(3):
        frame_folder(root / f"a/{number}", 6 + number)
    hgdata.import_dataset(root, "mine", pattern="{label}/*/")
    (root / "a/0/00006.jpg").unlink()
    (root / "a/1/00002.jpg").write_bytes(b"")
    assert hgdata.check("mine").flagged == {"media-corrupt": ["a/0"]}
    assert (
        hgdata.check("mine", deep=True).findings[0].examples[1].startswith("a/1/00002.jpg is not")
    )


def test_validating_on_train_and_labelimgs_zero_are_warnings(root):
    files = {"images/train/a.jpg": None, "labels/train/a.txt": "0 0.1975 0.35 0.4 0.5"}
    build(root, files | {"data.yaml": "train: images/train\nval: images/train\nnames: [palm]"})
    assert found(root) == {"subsets-same": ("warning", 1), "box-clipped": ("warning", 1)}
    assert [note.code for note in hgdata.load(root).notes] == ["box-clipped"]


def test_timed_gestures(root):
    frame_folder(root / "a/1", 20)
    folder = hgdata.import_dataset(root, "mine", pattern="{label}/*/").path
    spans = {"start": [0, 0, 5, 15], "end": [5, 5, 10, 21]}
    table = pd.DataFrame({"id": list("wxyz"), "sample_id": "a/1", "label": "a", **spans})
    others = pd.read_parquet(folder / "objects.parquet").columns.difference(table.columns)
    table.assign(**dict.fromkeys(others)).to_parquet(folder / "objects.parquet")
    assert found("mine") == {"range-invalid": ("error", 1), "box-doubled": ("error", 1)}


def test_background_images_of_a_merged_detection_set_lack_no_label():
    in_store(labelled([("a",), (None,)], ["train"] * 2), "labels")
    in_store(labelled([(None, None, None, ["a"]), (None,)]), "boxes")
    hgdata.merge(["labels", "boxes"], "both")
    [note] = (each for each in hgdata.check("both").findings if each.code == "unlabelled")
    assert note.examples == ["labels/000001"]
