"""`eval` scores predictions against the subset that they belong to, or stops."""

import json
from pathlib import Path

import pytest
from builders import build, counts

import hgdata

SUBSET_SIZES = {"train": 12, "val": 4, "test": 4}
PREDICTION_FORMATS = ["coco", "yolo", "table"]


def write_dataset(root, *, reuse_names=False, reuse_boxes=False):
    """Write a YOLO dataset with one box per image, which overlaps no other image's box."""
    files, position = {"classes.txt": "hand\n"}, 0
    for subset, size in SUBSET_SIZES.items():
        for index in range(size):
            stem = f"{subset}/{'image' if reuse_names else subset}_{index:02d}"
            position += not reuse_boxes
            files[f"images/{stem}.jpg"] = None
            files[f"labels/{stem}.txt"] = f"0 {0.04 + 0.04 * position:.2f} 0.5 0.04 0.4"
    return build(root, files)


def write_predictions(dataset, prediction_format, subset, split="official"):
    """Write the ground truth of `subset` as predictions, under a name that does not reveal it."""
    data = dataset if isinstance(dataset, hgdata.Dataset) else hgdata.load(dataset)
    if prediction_format == "table":
        data.select(split, subset).objects.assign(score=0.9).to_parquet("results.parquet")
        return "results.parquet"
    data.export("export", prediction_format, split=split)
    if prediction_format == "yolo":
        paths = Path("export/labels", subset).glob("*.txt")
        return build("results", {path.name: f"{path.read_text().strip()} 0.9" for path in paths})
    document = json.loads(Path(f"export/annotations/instances_{subset}.json").read_text())
    rows = [annotation | {"score": 0.9} for annotation in document["annotations"]]
    Path("results.json").write_text(json.dumps(rows))
    return "results.json"


@pytest.mark.parametrize("prediction_format", PREDICTION_FORMATS)
@pytest.mark.parametrize("reuse_names", [False, True])
@pytest.mark.parametrize("subset", SUBSET_SIZES)
def test_evaluate_infers_subset_of_predictions(root, prediction_format, reuse_names, subset):
    write_dataset(root, reuse_names=reuse_names)
    predictions = write_predictions(root, prediction_format, subset)
    scores = hgdata.evaluate(root, predictions=predictions, save=False)
    assert (scores.subset, scores.ap) == (subset, pytest.approx(1))
    assert ("subset-inferred" in counts(scores)) == (subset != "test")


@pytest.mark.parametrize("prediction_format", PREDICTION_FORMATS)
def test_evaluate_rejects_predictions_of_other_subset(root, cli, prediction_format):
    write_dataset(root, reuse_names=True)
    predictions = write_predictions(root, prediction_format, "val")
    message = cli("eval", root, "--predictions", predictions, "--subset", "test", code=2).stderr
    assert "belong to val" in message
    assert "--subset" in message


def test_evaluate_infers_subset_of_coco_dataset_with_reused_ids(root):
    predictions = write_predictions(write_dataset(root), "coco", "val")
    scores = hgdata.evaluate("export", predictions=predictions, save=False)
    assert (scores.subset, scores.ap) == ("val", pytest.approx(1))


@pytest.mark.parametrize("prediction_format", ["coco", "yolo"])
def test_evaluate_requires_subset_if_several_fit(root, prediction_format):
    write_dataset(root, reuse_names=True, reuse_boxes=True)
    predictions = write_predictions(root, prediction_format, "val")
    with pytest.raises(hgdata.UsageError, match=r"100% of val, 100% of test .* --subset"):
        hgdata.evaluate(root, predictions=predictions, save=False)
    scores = hgdata.evaluate(root, predictions=predictions, subset="val", save=False)
    assert scores.ap == pytest.approx(1)


def test_evaluate_ignores_stray_test_row_among_val_predictions(root):
    table = hgdata.load(write_dataset(root)).objects.assign(score=0.9)
    table = table[table.sample_id.str.contains("val_|test_00")]
    assert hgdata.evaluate(root, predictions=table, save=False).subset == "val"


def test_evaluate_rejects_predictions_of_other_split(root):
    data = hgdata.load(write_dataset(root))
    ids = [sample.id for sample in data._manifest.samples]
    scattered = {id_: "test" if id_.endswith("_00.jpg") else "train" for id_ in ids}
    overlapping = {id_: "test" if "test_" in id_ and "03" not in id_ else "train" for id_ in ids}
    data._manifest.splits |= {"scattered": [scattered], "overlapping": [overlapping]}
    for split, expected in (("scattered", "--subset"), ("overlapping", "--split overlapping")):
        predictions = write_predictions(data, "table", "test", split)
        with pytest.raises(hgdata.UsageError, match=expected):
            hgdata.evaluate(data, predictions=predictions, save=False)
        scores = hgdata.evaluate(data, predictions=predictions, split=split, save=False)
        assert scores.ap == pytest.approx(1)


def test_evaluate_infers_subset_of_stored_predictions(root, patch_detector):
    write_dataset(root)
    hgdata.predict("hagrid", root, weights=patch_detector["weights"], subset="val", pictures=0)
    assert hgdata.evaluate(root, predictions="hagrid", save=False).subset == "val"
    with pytest.raises(hgdata.UsageError, match=r"belong to val .* --subset"):
        hgdata.evaluate(root, predictions="hagrid", subset="test", save=False)


@pytest.mark.parametrize("subset", SUBSET_SIZES)
def test_evaluate_rejects_subset_without_split(root, cli, subset):
    build(root, {"a.jpg": None, "a.txt": "0 0.5 0.5 0.2 0.2", "classes.txt": "hand\n"})
    hgdata.load(root).objects.to_parquet("results.parquet")
    command = "eval", root, "--predictions", "results.parquet", "--no-save"
    assert "--subset all" in cli(*command, "--subset", subset, code=2).stderr
    assert "1 sample (all, no split)" in cli(*command).stdout


def test_evaluate_rejects_subset_missing_from_split(root):
    data = hgdata.load(write_dataset(root)).select("official", "val")
    with pytest.raises(hgdata.UsageError, match="has no test samples, only val"):
        hgdata.evaluate(data, predictions=data.objects, subset="test", save=False)
