"""Other tools' predictions, as those tools and people write them."""

import json
from pathlib import Path

import pandas as pd
import pytest
from builders import build, counts, image
from test_scoring import pycocotools_figures

import hgdata

PALM, FIST = "0 0.25 0.25 0.2 0.2", "1 0.7 0.6 0.3 0.4"


@pytest.fixture
def data(root):
    """YOLO, with names that clash between folders and between subsets."""
    files = {"classes.txt": "palm\nfist\n"}
    for name in ("train/a", "train/t", "test/b", "test/x/a", "test/y/a", "test/7"):
        image(root / f"images/{name}.jpg")
        files[f"labels/{name}.txt"] = f"{PALM}\n{FIST}" if "x" in name else PALM
    return build(root, files)


def perfect_results(export):
    document = json.loads(Path(export, "annotations/instances_test.json").read_text())
    keys = "image_id", "category_id", "bbox"
    return [{key: row[key] for key in keys} | {"score": 0.9} for row in document["annotations"]]


def evaluated(data, predictions, **options):
    if isinstance(predictions, list):
        Path("results.json").write_text(json.dumps(predictions))
        predictions = "results.json"
    return hgdata.evaluate(data, predictions=predictions, save=False, **options)


def refused(data, predictions, **options):
    with pytest.raises(hgdata.HgdataError) as caught:
        evaluated(data, predictions, **options)
    return str(caught.value)


@pytest.mark.parametrize("classes", [None, "hand"])
def test_results_on_a_coco_export_score_alike_on_its_source(data, classes):
    hgdata.convert(data, to="coco", out="out", classes=classes)
    results = perfect_results("out")[1:]
    scores = evaluated(data, results, classes=classes)
    expected = pycocotools_figures("out/annotations/instances_test.json", "results.json")[0]
    assert 0.5 < scores.ap == pytest.approx(expected) == evaluated("out", results).ap < 1
    assert (scores.subset, scores.samples) == ("test", 4)


def test_results_may_name_files_or_spell_numbers_as_text(data):
    box = {"bbox": [15, 12, 20, 16], "score": "0.9", "category_id": "1"}
    width, height = hgdata.load(data).samples.iloc[0][["width", "height"]]
    box["bbox"] = [0.15 * width, 0.15 * height, 0.2 * width, 0.2 * height]
    results = [box | {"image_id": "b"}, box | {"image_id": 7}, box | {"image_id": "t"}]
    assert evaluated(data, results).tp == 2
    Path("results.json").write_text(json.dumps(results), encoding="utf-16")
    assert evaluated(data, "results.json").tp == 2
    assert evaluated(data, [box | {"image_id": 1, "file_name": "x_a.jpg"}]).tp == 1


def test_ids_that_could_be_names_or_numbers_are_refused(root):
    for name in (1, 2, 10):
        image(root / f"{name}.jpg")
        build(root, {f"{name}.txt": PALM})
    result = {"image_id": 2, "category_id": 1, "bbox": [0, 0, 9, 9], "score": 1}
    assert "could be the files' names" in refused(root, [result])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"image_id": 99}, "image ids that the test part lacks: 99"),
        ({"category_id": 0}, "class numbers that the dataset lacks: 0"),
        ({"bbox": [1, 2, 3]}, "bbox"),
        ({"bbox": [9, 9, -3, 3]}, "bbox"),
        ({"score": None}, "score"),
        ({"score": "nan"}, "not a number"),
    ],
)
def test_bad_results_name_the_cause(data, change, cause):
    result = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9], "score": 1}
    assert cause in refused(data, [result | change])


def yolo_predictions(data, spell=lambda text: text):
    hgdata.convert(data, to="yolo", out="out", overwrite=True)
    for path in Path("out/labels").rglob("*.txt"):
        rows = [f"{row} 0.8" for row in path.read_text().splitlines()]
        path.write_bytes(spell("\n".join(rows)).encode())
    return Path("out/labels")


@pytest.mark.parametrize(
    "spell",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", ";").replace(".", ","),
        lambda text: f"class x y w h confidence\n{text}\n",
    ],
)
def test_yolo_text_however_it_is_saved(data, spell):
    labels = yolo_predictions(data, spell)
    for folder in (labels, labels / "test"):
        scores = evaluated(data, folder)
        assert (scores.ap, scores.tp, scores.notes) == (pytest.approx(1), 5, [])
    assert evaluated(data, labels, min_score=0.81).tp == 0


def test_yolo_text_that_is_partial_or_for_other_images(data):
    labels = yolo_predictions(data) / "test"
    (labels / "b.txt").unlink()
    assert evaluated(data, labels).fn == 1
    (labels / "7.txt").write_text(PALM)
    assert counts(evaluated(data, labels)) == {"no-scores": 1}
    (labels / "7.txt").write_text(f"{PALM} 87")
    assert "7.txt:1: has the sixth value 87" in refused(data, labels)
    (labels / "7.txt").rename(labels / "stranger.txt")
    assert "stranger.txt: has no image" in refused(data, labels)
    assert evaluated(data, labels, skip_bad=True).tp == 3
    (labels / "stranger.txt").rename(labels / "a.txt")
    assert "name of several images" in refused(data, labels)
    build(Path("other"), {"t.txt": PALM})
    assert "belong to train" in refused(data, "other", subset="test")


def test_a_class_list_beside_yolo_text_gives_its_order(data):
    build(Path("own"), {"classes.txt": "fist\npalm", "b.txt": f"1{PALM[1:]} 0.9"})
    assert evaluated(data, "own").tp == 1


def test_a_table_of_the_datasets_own_objects_is_perfect(data):
    table = hgdata.load(data).objects
    table.to_parquet("own.parquet")
    assert evaluated(data, "own.parquet").ap == evaluated(data, table).ap == pytest.approx(1)
    assert evaluated(data, table, classes="hand").per_class.keys() == {"hand"}
    as_hands = evaluated(data, table.assign(label="hand"))
    assert (as_hands.tp, counts(as_hands)) == (5, {"all-hands": 1})
    assert evaluated(data, table, subset="all").samples == 6
    assert evaluated(data, table, task="classify").samples == 3


def test_bad_tables_name_the_cause(data):
    table = hgdata.load(data).objects
    assert "none of the dataset's" in refused(data, table.assign(label="dog"))
    assert "lacks: nobody" in refused(data, table.assign(sample_id="nobody"))
    assert "missing or reversed" in refused(data, table.drop(columns="y2"))
    assert "needs sample_id and label" in refused(data, table.drop(columns="label"))
    train_rows = table[table.sample_id.str.contains("train")]
    assert "nothing for any test" in refused(data, train_rows, subset="test")
    build(Path(), {"cut.parquet": "PAR1", "boxes.csv": "a,b"})
    assert "no table of predictions" in refused(data, "cut.parquet")
    assert "is not COCO results" in refused(data, "boxes.csv")
    assert "no file, folder or stored" in refused(data, "absent")


def test_numbers_count_the_classes_before_or_after_a_map(data):
    labels = yolo_predictions(data)
    hgdata.convert(data, to="coco", out="as-coco")
    results = perfect_results("as-coco")
    build(Path(), {"turned.yaml": "order: [fist, palm]", "palms.yaml": "drop: [fist]"})
    for predictions in (labels, results):
        assert evaluated(data, predictions, classes="hand").tp == 5
        assert evaluated(data, predictions, classes="palms.yaml").accuracy == 1
        assert "both before and after" in refused(data, predictions, classes="turned.yaml")


def test_ids_that_each_part_has_are_not_laid_on_every_fold(data):
    result = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 1, 1], "score": 1}
    expected = {"ids-per-subset": 1, "not-covered": 3, "no-hits": 1}
    assert counts(evaluated(data, [result], subset="test")) == expected
    data = hgdata.load(data).with_split(folds=2, group_by="none")
    assert "fit every fold" in refused(data, [result], split="2-fold", fold="all")


def test_columns_under_other_titles(data):
    right = hgdata.load(data).objects.assign(score=0.9)
    table = pd.concat([right.assign(x1=0, y1=0, x2=1, y2=1, score=0.1), right])
    titles = {"score": "Confidence", "x1": "xmin", "y1": "ymin", "x2": "xmax", "y2": "ymax"}
    assert evaluated(data, table.rename(columns=titles)).ap == pytest.approx(1)
    assert counts(evaluated(data, right.drop(columns="score"))) == {"no-scores": 1}
    assert "may be the true one" in refused(data, right.assign(prediction="palm"))
    assert "and no score" in refused(data, table[["sample_id", "label"]])
    assert "no table" in refused(data, pd.concat([right, right.label], axis=1))
