"""`eval` states the source of its boxes and any leakage, and rejects re-saved training images."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from builders import counts, labelled, photo
from msgspec.structs import replace
from PIL import Image
from shapes import TINY_CLASSIFIER

import hgdata
from hgdata.training.used import read_uses, write_uses

SUBSET_SEEDS = {"train": range(8), "val": range(8, 10), "test": range(10, 14)}


@pytest.fixture(scope="module")
def dataset_directory(tmp_path_factory):
    """A COCO dataset of distinct images, with a labelled box each.

    Subject `p0` and group `take0` are in both train and test.
    """
    root = tmp_path_factory.mktemp("provenance") / "photos"
    (root / "annotations").mkdir(parents=True)
    for subset, seeds in SUBSET_SEEDS.items():
        document = {"images": [], "annotations": []}
        document["categories"] = [{"id": 1, "name": "palm"}, {"id": 2, "name": "fist"}]
        for seed in seeds:
            photo(root / f"images/{subset}/photo{seed}.png", seed)
            document["images"].append(
                {"id": seed + 1, "file_name": f"photo{seed}.png", "width": 96, "height": 72}
                | {"subject": "p0" if seed in (0, 10, 11) else f"p{seed}"}
                | {"group": "take0" if seed in (0, 10) else f"take{seed}"}
            )
            document["annotations"].append(
                {"id": seed + 1, "image_id": seed + 1, "category_id": 1 + seed % 2}
                | {"bbox": [20, 10, 40, 40]}
            )
        (root / f"annotations/instances_{subset}.json").write_text(json.dumps(document))
    return root


@pytest.fixture(scope="module")
def run_directory(dataset_directory):
    """A classifier that was trained on the ground-truth boxes of `dataset_directory`."""
    options = TINY_CLASSIFIER | {"detector": "truth", "epochs": 1, "workers": 1}
    output_directory = dataset_directory.with_name("classifier")
    return hgdata.train("quick", dataset_directory, out=output_directory, **options).out


def resave_images(source_directory, output_directory, subsets):
    """Write the images of `subsets` as smaller JPEGs under new names, in class directories."""
    for seed, subset in [(seed, name) for name in subsets for seed in SUBSET_SEEDS[name]]:
        path = Path(output_directory, ("palm", "fist")[seed % 2], f"{chr(97 + seed)}.jpg")
        path.parent.mkdir(parents=True, exist_ok=True)
        with Image.open(source_directory / f"images/{subset}/photo{seed}.png") as image:
            image.resize((64, 48)).save(path, quality=80)
    return output_directory


def summarize_leaks(scores):
    return [(leak.shared, leak.subsets, leak.examples, leak.samples) for leak in scores.leaks]


def test_evaluate_classifier_uses_detector_by_default(
    dataset_directory, run_directory, mediapipe_wheel, cli
):
    command = "eval", dataset_directory, "--run", run_directory, "--weights", mediapipe_wheel
    assert "end to end, hands by mediapipe" in cli(*command).stdout.splitlines()[0]
    scores = hgdata.evaluate(dataset_directory, predictions="classifier", save=False)
    assert (scores.box_source, scores.hands_by) == ("detector", "mediapipe")
    assert scores.unanswered == scores.samples == 4  # The images contain no hands.


def test_evaluate_states_ground_truth_boxes(dataset_directory, run_directory, cli):
    for source in ("--run", run_directory, "--detector", "truth"), ("--predictions", "classifier"):
        command = "eval", dataset_directory, *source, "--out", "scores", "--overwrite"
        assert "ground-truth boxes" in cli(*command).stdout.splitlines()[0]
        saved = json.loads(Path("scores/scores.json").read_text())
        assert (saved["box_source"], saved["hands_by"], saved["unanswered"]) == (
            "truth",
            "truth",
            0,
        )


def test_evaluate_states_source_of_crops(dataset_directory, run_directory, cli):
    crops = hgdata.crop(dataset_directory, size=32).out
    hgdata.load(crops).samples.rename(columns={"id": "sample_id"})[
        ["sample_id", "label"]
    ].to_parquet("labels.parquet")
    for source in ("--run", run_directory), ("--predictions", "labels.parquet"):
        first_line = cli("eval", crops, *source, "--no-save").stdout.splitlines()[0]
        assert "crops cut from ground-truth boxes" in first_line
    other_crops = hgdata.crop(dataset_directory, size=24, out="other-crops").out
    hgdata.merge([crops, other_crops], name="merged")
    table = hgdata.load("merged").samples.rename(columns={"id": "sample_id"})
    scores = hgdata.evaluate("merged", predictions=table[["sample_id", "label"]], save=False)
    assert (scores.box_source, scores.hands_by) == ("truth-crops", "truth")


def test_evaluate_reports_leaks_of_run(dataset_directory, run_directory):
    expected = [
        ("subject", ("train", "test"), ["p0"], 2),
        ("group", ("train", "test"), ["take0"], 1),
    ]
    data = hgdata.load(dataset_directory)
    for dataset in data, data.select("official", "test"), hgdata.crop(data, size=32).out:
        scores = hgdata.evaluate(dataset, run=run_directory, detector="none", save=False)
        assert (summarize_leaks(scores), scores.split) == (expected, "official")
    options = {"detector": "none", "subset": "val", "save": False}
    assert hgdata.evaluate(data, run=run_directory, **options).leaks == []


def test_evaluate_reports_leaks_of_predictions_file(dataset_directory, cli):
    hgdata.load(dataset_directory).objects.to_parquet("results.parquet")
    command = "eval", dataset_directory, "--predictions", "results.parquet"
    assert "1 subject in both train and test (p0), with 2 scored samples" in cli(*command).stdout
    printed = json.loads(cli(*command, "--json").stdout)
    assert [leak["shared"] for leak in printed["leaks"]] == ["subject", "group"]
    assert json.loads(Path(printed["out"], "scores.json").read_text())["leaks"] == printed["leaks"]


def test_evaluate_sums_leaks_over_folds():
    data = labelled([("a", "p0"), ("b", "p0"), ("a", "p1"), ("b", "p2")])
    ids = list(data.samples.id)
    data._manifest.splits["two"] = [
        dict(zip(ids, subsets, strict=True))
        for subsets in (["train", "test"] * 2, ["test", "train"] * 2)
    ]
    table = pd.DataFrame({"sample_id": ids, "label": "a"})
    scores = hgdata.evaluate(data, predictions=table, fold="all", save=False)
    assert summarize_leaks(scores) == [("subject", ("train", "test"), ["p0"], 2)]
    assert scores.box_source == "unknown"


def test_evaluate_pretrained_detector_reports_no_leaks(dataset_directory, patch_detector):
    options = {"run": "hagrid", "weights": patch_detector["weights"], "save": False}
    scores = hgdata.evaluate(dataset_directory, **options)
    assert (scores.leaks, scores.box_source) == ([], "model")


def test_evaluate_rejects_resaved_training_images(dataset_directory, run_directory):
    options = {"run": run_directory, "detector": "none", "save": False}
    copies = resave_images(dataset_directory, "copies", ["train", "test"])
    with pytest.raises(hgdata.UsageError, match=r"trained on 8 of the 12 .* near-duplicates"):
        hgdata.evaluate(copies, **options)
    assert counts(hgdata.evaluate(copies, allow_seen=True, **options)) == {"seen-samples": 8}
    held_out = hgdata.evaluate(resave_images(dataset_directory, "held-out", ["test"]), **options)
    assert (held_out.samples, held_out.notes, held_out.box_source) == (4, [], "none")


def test_evaluate_rejects_resaved_parents_of_training_crops(dataset_directory):
    crops = hgdata.crop(dataset_directory, size=32).out
    run = hgdata.train("quick", crops, epochs=1, workers=1, **TINY_CLASSIFIER).out
    copies = resave_images(dataset_directory, "copies", ["train", "test"])
    with pytest.raises(hgdata.UsageError, match="trained on 8 of the 12"):
        hgdata.evaluate(copies, run=run, detector="none", save=False)


def test_evaluate_accepts_own_test_subset_with_near_duplicates(dataset_directory, run_directory):
    """As after a split by frame, each test image has a near-duplicate among the training images."""
    run = shutil.copytree(run_directory, Path("by-frame"))
    uses = read_uses(run)
    neighbours = [
        replace(use, sample_id=f"{use.sample_id}+1", subset="train", origin="", digests=["other"])
        for use in uses
        if use.subset == "test"
    ]
    write_uses(uses + neighbours, run)
    options = {"run": run, "detector": "none", "save": False}
    hgdata.convert(dataset_directory, to="coco", out="export")
    for dataset in dataset_directory, "export":
        assert hgdata.evaluate(dataset, **options).samples == 4
    with pytest.raises(hgdata.UsageError, match="trained on 4 of the 4"):
        hgdata.evaluate(resave_images(dataset_directory, "copies", ["test"]), **options)


def test_evaluate_reports_run_without_thumbnails(dataset_directory, run_directory):
    run = shutil.copytree(run_directory, Path("old-run"))
    table = pq.read_table(run / "used.parquet").drop_columns(["group", "thumbnails"])
    pq.write_table(table, run / "used.parquet")
    copies = resave_images(dataset_directory, "copies", ["test"])
    scores = hgdata.evaluate(copies, run=run, detector="none", save=False)
    assert counts(scores) == {"near-duplicates-not-checked": 4}
