import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from builders import BOX, boxes, build, coco, labelled, refusal, small_voc, zipped

import hgdata

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def stored(root):
    detailed = {
        "segmentation": [[20, 10, 100, 10, 20, 60.5], [1, 1, 2, 2, 3, 1]],
        "keypoints": [30, 20, 2],
        "score": 0.25,
        "iscrowd": 1,
        "side": "left",
    }
    files = {"train.json": coco({"a.jpg": [{}, detailed]}), "test.json": coco({"b.jpg": []})}
    return hgdata.import_dataset(build(root, files | {"a.jpg": None, "b.jpg": None}), "mine").path


def header_of(folder):
    return json.loads((folder / "manifest.json").read_text())


def test_files_and_columns_are_the_documented_ones(stored, store):
    assert stored == store / "datasets/mine"
    columns = {
        name: " ".join(pd.read_parquet(stored / f"{name}.parquet"))
        for name in ("samples", "objects", "splits/official")
    }
    assert columns == {
        "samples": "id source path kind width height label subject group start end fps "
        "parent_id extra",
        "objects": "id sample_id label x1 y1 x2 y2 start end segmentation keypoints score "
        "ignore extra",
        "splits/official": "sample_id fold subset",
    }
    header = header_of(stored)
    assert (header["schema_version"], header["sources"]["mine"]["root"]) == (1, "../../../data")
    assert [step["step"] for step in header["history"]] == ["read", "import"]


def test_storing_changes_nothing(stored, root):
    raw, loaded = hgdata.load(root), hgdata.load("mine")
    pd.testing.assert_frame_equal(raw.objects, loaded.objects)
    pd.testing.assert_frame_equal(
        raw.samples.drop(columns="source"), loaded.samples.drop(columns="source")
    )
    pd.testing.assert_frame_equal(raw.splits["official"], loaded.splits["official"])


def test_version_1_opens_whole():
    data = hgdata.load(FIXTURES / "manifest-v1")
    assert (data.classes, data.keypoint_names) == (["palm", "fist"], ["wrist"])
    assert boxes(data) == {"a.jpg": [("palm", *BOX), ("fist", *BOX)], "b.jpg": []}
    assert data.samples[["label", "subject", "group"]].values.tolist()[1] == ["palm", "s1", "g1"]
    detailed = data.objects.iloc[1]
    assert [list(part) for part in detailed.segmentation] == [[20, 10, 100, 10, 20, 60.5]]
    assert (list(detailed.keypoints), detailed.score, detailed.ignore) == ([30, 20, 2], 0.25, True)
    assert json.loads(detailed.extra) == {"coco_id": 2, "side": "left"}
    assert data.splits["official"].values.tolist() == [["a.jpg", 0, "train"], ["b.jpg", 0, "test"]]


def test_a_split_of_version_1_keeps_its_folds():
    data = hgdata.load(FIXTURES / "split-v1")
    subjects = {
        (fold, subset): data.select("halves", subset, fold).samples.subject.tolist()
        for fold in (0, 1)
        for subset in ("train", "test")
    }
    assert subjects[0, "train"] == subjects[1, "test"] == ["s1", "s1", "s3", "s3"]
    assert subjects[0, "test"] == subjects[1, "train"] == ["s2", "s2", "s4", "s4"]


def test_the_fingerprint_follows_content_not_place_or_name(stored, root):
    copy = shutil.copytree(root, root.parent / "copy")
    fingerprints = [
        header_of(hgdata.import_dataset(source, name).path)["fingerprint"]
        for source, name in ((copy, "same"), ("mine", "again"))
    ]
    assert fingerprints == [header_of(stored)["fingerprint"]] * 2
    assert (
        header_of(hgdata.import_dataset(root, "other", classes="hand").path)["fingerprint"]
        not in fingerprints
    )


def test_a_folder_moved_with_its_media_still_opens(root):
    Path("set.zip").write_bytes(zipped(small_voc(root)))
    moved = shutil.move(hgdata.import_dataset("set.zip", "mine").path, "moved")
    assert [path.is_file() for path in hgdata.load(moved).media_paths()] == [True, True]


def test_moved_media_is_explained_and_can_be_repointed(stored, root):
    moved = root.rename(root.with_name("moved"))
    with pytest.raises(hgdata.DataError, match="--media-root"):
        hgdata.convert("mine", to="coco")
    hgdata.convert("mine", to="coco", out="out", media_root=moved)
    assert Path("out/images/test/b.jpg").is_file()
    assert [note.code for note in hgdata.info("mine").local.notes] == ["media-root-absent"]
    hgdata.import_dataset("mine", "mine", media_root=moved, overwrite=True)
    assert hgdata.load("mine").media_paths()[0].is_file()


def test_a_newer_version_is_refused_by_name(stored):
    (stored / "manifest.json").write_text('{"schema_version": 99}')
    assert "schema_version 99" in refusal("mine")


@pytest.mark.parametrize("name", ["manifest.json", "samples.parquet", "splits/official.parquet"])
def test_a_damaged_file_is_named(stored, name):
    (stored / name).write_bytes((stored / name).read_bytes()[:50])
    assert f"{name} is damaged" in refusal("mine")


@pytest.mark.parametrize(
    ("table", "column", "value", "cause"),
    [
        ("samples", "path", "../../x.jpg", "leaves its media root"),
        ("samples", "path", "/etc/x.jpg", "leaves its media root"),
        ("samples", "id", "same", "the same id"),
        ("samples", "width", 0, "no size"),
        ("objects", "x2", 1.0, "reversed"),
        ("splits/official", "sample_id", "a.jpg", "a sample twice"),
        ("objects", "label", "dog", "unknown class 'dog'"),
        ("objects", "sample_id", "nobody", "unknown sample 'nobody'"),
    ],
)
def test_tables_edited_with_pandas_are_checked(stored, table, column, value, cause):
    path = stored / f"{table}.parquet"
    pd.read_parquet(path).assign(**{column: value}).to_parquet(path)
    assert cause in refusal("mine")


def test_select_and_folds(stored):
    folds = {
        "sample_id": ["a.jpg", "b.jpg"] * 2,
        "fold": [0, 0, 1, 1],
        "subset": ["train", "val", "val", "train"],
    }
    pd.DataFrame(folds).to_parquet(stored / "splits/twofold.parquet")
    data = hgdata.load("mine")
    assert data.select(split="official", subset="test").export("test", "coco").subsets == {
        "test": 1
    }
    assert list(data.select("twofold", "val", fold=1).samples.id) == ["a.jpg"]
    assert data.export("all", "coco", split="none").subsets == {"train": 2}
    for options, cause in (
        ({"split": "twofold"}, "--fold from 0 to 1"),
        ({"split": "x"}, "official, twofold"),
        ({"subset": "val"}, "only train, test"),
    ):
        with pytest.raises(hgdata.UsageError, match=cause):
            data.select(**options)


@pytest.mark.parametrize("name", ["../x", "a/b", "", ".hidden"])
def test_a_dataset_name_is_never_a_path(root, name):
    with pytest.raises(hgdata.UsageError, match="cannot name a dataset"):
        hgdata.import_dataset(small_voc(root), name)


def test_info_names_a_damaged_split(stored, cli):
    path = stored / "splits/official.parquet"
    pd.read_parquet(path).assign(fold=pd.array([0, None], "Int64")).to_parquet(path)
    assert "official.parquet is damaged" in cli("info", "mine", code=1).stderr


@pytest.mark.parametrize("table", ["samples", "objects", "splits", "predictions"])
def test_assigning_to_a_table_raises(table):
    data = labelled([("a",), ("b",)])
    with pytest.raises(AttributeError, match=f"Dataset.{table} is read-only"):
        setattr(data, table, data.samples[:1])
    assert len(data) == len(data.samples) == 2
