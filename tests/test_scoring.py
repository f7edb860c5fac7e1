"""Scores against pycocotools, scikit-learn, the VOC devkit's loop, and published figures."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from builders import build, counts, in_store, voc
from msgspec.structs import replace
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from sklearn import metrics

import hgdata
from hgdata.arrays import overlaps
from hgdata.boxes import overlap
from hgdata.manifest.model import Manifest, Sample, Source
from hgdata.scoring import coco
from hgdata.scoring.result import COCO_FIGURES


def messy_case(root, seed):
    """Crowds, stated areas, tied scores, boxes past the border, and ids out of order."""
    chance = np.random.default_rng(seed)
    ids = chance.permutation(60)[:25] + (seed % 2)
    images = [{"id": int(n), "file_name": f"p{n}.jpg", "width": 300, "height": 300} for n in ids]
    truth, results = [], []
    for image in ids.tolist():
        for _ in range(chance.integers(0, 6)):
            box = np.round([*chance.uniform(0, 220, 2), *chance.uniform(4, 130, 2)], 1)
            where = {"image_id": image, "category_id": int(chance.choice([2, 5, 9]))}
            more = {"area": box[2] * box[3] * 0.7, "iscrowd": int(chance.random() < 0.15)}
            truth.append({"id": len(truth) + 1, "bbox": box.tolist(), **where, **more})
            for _ in range(chance.integers(0, 4)):
                near = np.abs(box + chance.normal(0, 6, 4)).round(2)
                near = box * (1, 1, 1, 0.5) if chance.random() < 0.2 else near
                wrong = {"category_id": 11} if chance.random() < 0.1 else {}
                score = round(chance.random(), 1)
                results.append({**where, **wrong, "bbox": near.tolist(), "score": score})
    categories = [{"id": n, "name": f"c{n}"} for n in (2, 5, 9, 11)]
    document = {"info": {}, "images": images, "annotations": truth, "categories": categories}
    build(root, {"truth/all.json": document, "results.json": json.dumps(results)})
    return document, results


def scored(root, **options):
    return hgdata.evaluate(root / "truth", predictions=root / "results.json", save=False, **options)


def pycocotools_figures(truth, results):
    known = COCO(str(truth))
    scoring = COCOeval(known, known.loadRes(str(results)), "bbox")
    scoring.evaluate(), scoring.accumulate(), scoring.summarize()
    return [None if each < 0 else each for each in scoring.stats.tolist()]


def devkit(document, results, category, least):
    """VOCevaldet.m, line by line: recalls and precisions."""

    def corners(row):
        x, y, width, height = row["bbox"]
        return x, y, x + width, y + height

    truth = [row for row in document["annotations"] if row["category_id"] == category]
    rows = [row for row in results if row["category_id"] == category]
    taken, hits = set(), []
    for row in sorted(rows, key=lambda row: (-row["score"], row["image_id"])):
        own = [each for each in truth if each["image_id"] == row["image_id"]]
        best = max(own, key=lambda each: overlap(corners(row), corners(each)), default=None)
        if not best or overlap(corners(row), corners(best)) < least:
            hits.append(False)
        elif not best["iscrowd"]:
            hits.append(best["id"] not in taken)
            taken.add(best["id"])
    found = np.cumsum(hits)
    return found / sum(not each["iscrowd"] for each in truth), found / np.arange(1, len(hits) + 1)


@pytest.mark.parametrize("seed", range(12))
def test_the_twelve_figures_are_those_of_pycocotools(root, seed, monkeypatch):
    monkeypatch.setattr("hgdata.scoring.coco._CLASSES_AT_ONCE", 1 + seed % 3)
    messy_case(root, seed)
    figures = scored(root).figures
    expected = pycocotools_figures(root / "truth/all.json", root / "results.json")
    assert [figures[name] for name in COCO_FIGURES] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_voc_figures_are_those_of_the_devkit(root, seed):
    document, results = messy_case(root, seed)
    areas, elevens = [], []
    for category in (2, 5, 9):
        recall, precision = devkit(document, results, category, 0.45)
        envelope = [precision[place:].max() for place in range(len(precision))]
        areas.append(np.diff(recall, prepend=0) @ envelope)
        elevens += [precision[recall >= t].max(initial=0) for t in np.arange(0, 1.1, 0.1)]
    scores = scored(root, iou=0.45)
    assert (scores.voc_ap, scores.voc_ap_11) == pytest.approx((np.mean(areas), np.mean(elevens)))


def write_dense_case(root, box_count, extent):
    """Write one image with `box_count` integer boxes within `extent` pixels, and a detection each.

    Integer coordinates and two-digit scores produce tied IoUs and tied scores.
    """
    rng = np.random.default_rng(0)
    boxes = np.hstack(
        [rng.integers(0, extent, (box_count, 2)), rng.integers(9, 30, (box_count, 2))]
    )
    annotations = [
        {"id": index, "image_id": 1, "category_id": 1, "bbox": box, "area": box[2] * box[3]}
        | {"iscrowd": int(index % 50 == 0)}
        for index, box in enumerate(boxes.tolist(), 1)
    ]
    results = [
        {"image_id": 1, "category_id": 1, "bbox": box, "score": round(rng.random(), 2)}
        for box in (boxes + rng.integers(0, 5, boxes.shape)).tolist()
    ]
    document = {
        "info": {},
        "images": [{"id": 1, "file_name": "a.jpg", "width": 9000, "height": 9000}],
        "annotations": annotations,
        "categories": [{"id": 1, "name": "hand"}],
    }
    build(root, {"truth/all.json": document, "results.json": json.dumps(results)})
    return document, results


@pytest.mark.parametrize(("extent", "iou"), [(300, 0.5), (300, 0.01), (5, 0.75)])
def test_evaluate_dense_image_equals_pycocotools_and_devkit(root, extent, iou):
    document, results = write_dense_case(root, 250, extent)
    scores = scored(root, iou=iou, min_score=0)
    expected = pycocotools_figures(root / "truth/all.json", root / "results.json")
    assert [scores.figures[name] for name in COCO_FIGURES] == pytest.approx(expected, abs=1e-12)
    recall, precision = devkit(document, results, 1, iou)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    assert scores.voc_ap == pytest.approx(np.diff(recall, prepend=0) @ envelope, abs=1e-12)
    assert (scores.recall, scores.precision) == (recall[-1], precision[-1])


@pytest.mark.parametrize(("extent", "max_pairs_per_box"), [(2000, 10), (20, 300)])
def test_evaluate_dense_image_does_linear_work(root, extent, max_pairs_per_box, monkeypatch):
    box_count, pair_counts, coco_row_counts = 3000, [], []
    write_dense_case(root, box_count, extent)

    def count_pairs(boxes, truth_boxes):
        pair_counts.append(len(boxes))
        return overlaps(boxes, truth_boxes)

    def count_coco_rows(truth, detections, *arguments):
        coco_row_counts.append(len(detections.scores))
        return evaluate_classes(truth, detections, *arguments)

    evaluate_classes = coco._by_class
    monkeypatch.setattr("hgdata.scoring.matching.overlaps", count_pairs)
    monkeypatch.setattr(coco, "_by_class", count_coco_rows)
    assert scored(root).tp > 0
    assert box_count <= sum(pair_counts) < max_pairs_per_box * box_count
    assert coco_row_counts == [100]


def test_the_papers_counts_and_difficult_boxes(root):
    difficult = "<difficult>1</difficult>"
    boxes = [("palm", (1, 1, 20, 20)), ("palm", (31, 1, 50, 20)), ("fist", (31, 25, 50, 44))]
    build(root, {"a.xml": voc(*boxes, ("palm", (1, 25, 20, 44), difficult))})
    rows = [
        ("palm", 0, 0, 20, 20, 0.9),
        ("palm", 1, 0, 20, 20, 0.8),  # a second box on the same hand
        ("palm", 0, 24, 20, 44, 0.7),  # on the difficult one
        ("palm", 30, 24, 50, 44, 0.6),  # on the fist
        ("palm", 30, 0, 50, 20, 0.4),  # right, but unsure
    ]
    table = pd.DataFrame(rows, columns=["label", "x1", "y1", "x2", "y2", "score"])
    scores = hgdata.evaluate(root, predictions=table.assign(sample_id="a.jpg"))
    assert (scores.tp, scores.fp, scores.fn) == (1, 2, 2)
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx((1 / 3,) * 3)
    assert scores.accuracy == pytest.approx(1 / 5)
    assert scores.per_class["palm"]["voc_ap"] == pytest.approx(1 / 2 + 1 / 2 * 2 / 4)
    assert scores.curves == {"fist": [], "palm": [(0.5, 1), (1, 0.5)]}
    assert Image.open(scores.out / "pr-curve.png").size == (800, 550)


def test_no_predictions_score_nothing(root):
    messy_case(root, 0)
    (root / "results.json").write_text("[]")
    assert {each for each in scored(root).figures.values() if each is not None} == {0}


def classified(seed, count=200):
    chance, names = np.random.default_rng(seed), ["$a$", "b", "c", "d", "unused"]
    truth = chance.choice(names[:4], count, p=[0.5, 0.3, 0.15, 0.05])
    answers = np.where(chance.random(count) < 0.7, truth, chance.choice([*names, ""], count))
    samples = [
        Sample(f"{n}.jpg", "s", f"{n}.jpg", 9, 9, [], label=str(label), subject=f"p{n % 3}")
        for n, label in enumerate(truth)
    ]
    for number, sample in enumerate(samples):
        sample.extra = {"background": ("simple", "complex")[number % 2], "name": sample.id}
    table = pd.DataFrame({"sample_id": [each.id for each in samples], "label": answers})
    manifest = Manifest("set", names, samples, {"s": Source(None)})
    return manifest, table[table.label != ""], truth, answers


def as_dataset(manifest):
    return hgdata.Dataset(manifest, Path("set"), [])


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("seed", range(4))
def test_class_figures_are_those_of_scikit_learn(seed):
    manifest, table, truth, answers = classified(seed)
    scores, names = hgdata.evaluate(as_dataset(manifest), predictions=table), sorted(set(truth))
    options = {"labels": names, "zero_division": 0}
    means = metrics.precision_recall_fscore_support(truth, answers, average="macro", **options)
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(means[:3])
    assert scores.accuracy == metrics.accuracy_score(truth, answers)
    balanced = metrics.balanced_accuracy_score(truth, answers)
    assert scores.mean_class_accuracy == pytest.approx(balanced)
    each = np.transpose(
        metrics.precision_recall_fscore_support(truth, answers, average=None, **options)
    )
    ours = [
        [own[n] for n in ("precision", "recall", "f1", "samples")]
        for own in scores.per_class.values()
    ]
    assert np.allclose(ours, each)
    matrix = [[scores.confusion[row].get(column, 0) for column in names] for row in names]
    assert matrix == metrics.confusion_matrix(truth, answers, labels=names).tolist()
    assert scores.unanswered == (answers == "").sum()
    assert scores.per_subject["p1"]["accuracy"] == (truth == answers)[1::3].mean()
    assert list(scores.per_attribute) == ["background"]
    assert (
        scores.per_attribute["background"]["complex"]["accuracy"] == (truth == answers)[1::2].mean()
    )
    assert Image.open(scores.out / "confusion.png").width > 400


def test_folds_give_mean_and_spread():
    manifest, table, truth, answers = classified(0)
    ids = [sample.id for sample in manifest.samples]
    folds = [
        {id_: "test" if n % 4 == k else "train" for n, id_ in enumerate(ids)} for k in range(4)
    ]
    data = as_dataset(replace(manifest, splits={"four": folds}))
    scores = hgdata.evaluate(data, predictions=table, fold="all", save=False)
    each = [(truth == answers)[fold::4].mean() for fold in range(4)]
    assert [fold["accuracy"] for fold in scores.folds] == each
    assert (scores.accuracy, scores.spread["accuracy"]) == pytest.approx(
        (np.mean(each), np.std(each, ddof=1))
    )
    assert sum(sum(row.values()) for row in scores.confusion.values()) == scores.samples == 200
    with pytest.raises(hgdata.UsageError, match="--fold from 0 to 3"):
        hgdata.evaluate(data, predictions=table, split="four")


def test_the_papers_figures_stand_beside_ours_for_a_whole_benchmark_only(cli):
    manifest, table, _, _ = classified(0)
    table.to_parquet("answers.parquet")
    fold = {sample.id: "test" for sample in manifest.samples}
    for name, is_whole in (("whole", None), ("part", False)):
        history = [{"step": "fetch", "benchmark": "tinyhands", "matches_card": is_whole}]
        in_store(as_dataset(replace(manifest, splits={"official": [fold]}, history=history)), name)
    said = cli("eval", "whole", "--predictions", "answers.parquet").stdout
    ours = hgdata.evaluate("whole", predictions=table).per_attribute["background"]["complex"]
    assert f"accuracy 0.9043 (ours {ours['accuracy']:.4f})" in said
    assert "paper" not in cli("eval", "part", "--predictions", "answers.parquet").stdout


def test_scoring_again_replaces_nothing(root, cli):
    messy_case(root, 0)
    command = "eval", root / "truth", "--predictions", root / "results.json", "--json"
    first, same, other = (json.loads(cli(*command, "--iou", n).stdout) for n in (0.5, 0.5, 0.7))
    assert first["out"] == same["out"] != other["out"]
    assert {"ap", "ap50", "ap75", "voc_ap", "precision", "recall", "f1"} <= first.keys()
    assert "--overwrite" in cli(*command, "--out", first["out"], code=2).stderr


def test_a_predictions_file_needs_no_torch(root):
    messy_case(root, 0)
    script = "import sys; sys.modules['torch'] = None; from hgdata.commands.app import main; main()"
    command = [sys.executable, "-c", script]
    scoring = [*command, "eval", root / "truth", "--predictions", root / "results.json", "--json"]
    assert json.loads(subprocess.check_output(scoring))["ap"] == scored(root).ap
    done = subprocess.run([*command, "train", "quick", root], capture_output=True, text=True)
    assert (done.returncode, "hgdata[train]" in done.stderr) == (2, True)


@pytest.mark.realdata
def test_published_coco_figures(real_data):
    folder = real_data / "scores/ap-coco-val2014-100"
    results = folder / "instances_val2014_fakebbox100_results.json"
    figures = hgdata.evaluate(folder / "sampled_gts_bbox_area.json", predictions=results).figures
    assert [round(figures[name], 6) for name in COCO_FIGURES] == [
        *(0.503647, 0.696973, 0.571667, 0.593252, 0.557991, 0.489363),
        *(0.386813, 0.593680, 0.595353, 0.654764, 0.603130, 0.553744),
    ]


def from_text(root, truth, found, corners):
    """Rows of `class [score] numbers` as VOC files and a table. VOC's corners are inclusive."""
    rows = []
    for path in sorted(truth.glob("*.txt")):
        lines = map(str.split, path.read_text().strip().splitlines())
        objects = [(name, corners(*map(float, box))) for name, *box in lines]
        name = f"{path.stem}.jpg"
        build(root, {f"{path.stem}.xml": voc(*objects, size=(999, 999), filename=name)})
    for path in sorted(found.glob("*.txt")):
        for name, score, *box in map(str.split, path.read_text().strip().splitlines()):
            x1, y1, x2, y2 = corners(*map(float, box))
            rows.append((f"{path.stem}.jpg", name, float(score), x1 - 1, y1 - 1, x2, y2))
    return pd.DataFrame(rows, columns=["sample_id", "label", "score", "x1", "y1", "x2", "y2"])


@pytest.mark.realdata
def test_published_figures_of_cartucho(root, real_data):
    folder = real_data / "scores/ap-cartucho"
    files = folder / "ground-truth", folder / "detection-results"
    table = from_text(root, *files, lambda *box: [each + 1 for each in box])
    scores = hgdata.evaluate(root, predictions=table)
    assert (round(scores.voc_ap, 6), len(scores.per_class)) == (0.310477, 30)
    names = "sofa", "remote", "tvmonitor", "pottedplant"
    assert [round(scores.per_class[n]["voc_ap"], 4) for n in names] == [
        0.9048,
        0.7321,
        0.6325,
        0.6231,
    ]
    assert "class-not-in-dataset" in counts(scores)


@pytest.mark.realdata
@pytest.mark.parametrize(
    ("iou", "expected"),
    [
        (0.1, (0.337198, 0.333333)),
        (0.3, (0.245687, 0.268398)),
        (0.5, (0.022222, 0.030303)),
        (0.75, (0, 0)),
    ],
)
def test_published_figures_of_padilla(root, real_data, iou, expected):
    folder = real_data / "scores/ap-padilla-7-images"
    table = from_text(
        root, folder / "gts", folder / "dets", lambda x, y, w, h: (x, y, x + w, y + h)
    )
    scores = hgdata.evaluate(root, predictions=table, iou=iou, save=False)
    assert (round(scores.voc_ap, 6), round(scores.voc_ap_11, 6)) == expected
