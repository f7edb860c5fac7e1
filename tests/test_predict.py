"""Runs at work: `predict`, `eval --run`, `crop --detector`, ONNX, and users' own loops."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import av
import cv2
import numpy as np
import onnxruntime
import pandas as pd
import pytest
import torch
from builders import counts
from patches import film
from PIL import Image
from shapes import TINY_CLASSIFIER, TINY_DETECTOR, scene, scenes, sides
from torch.utils.data import DataLoader
from torchvision.transforms import v2

import hgdata
from hgdata.boxes import overlap

CORNERS = ["x1", "y1", "x2", "y2"]


def table(result):
    return pd.read_csv(Path(result.out, "predictions.csv"))


def corners(box):
    x, y, width, height = box
    return x, y, x + width, y + height


def two_colours(path):
    return film(path, [scene(500, "red")[0]] * 4 + [scene(501, "blue")[0]] * 6)


def refusal(*arguments, **options):
    with pytest.raises(hgdata.UsageError) as caught:
        hgdata.evaluate(*arguments, **options)
    return str(caught.value)


@pytest.fixture(scope="module")
def trained(colours):
    """With a `detector` of the patches too."""
    made = SimpleNamespace(**vars(colours), detector=colours.scenes.with_name("finder"))
    options = {"schedule": "cosine", "epochs": 12, "precision": "full", **TINY_DETECTOR}
    made.found = hgdata.train("retinanet", made.scenes, out=made.detector, **options)
    return made


def test_retinanet_learns(trained):
    assert trained.found.classes == ["hand"]
    assert (trained.found.scores.subset, trained.found.scores.samples) == ("test", 10)
    assert trained.found.scores.ap50 > 0.6


def test_eval_repeats_the_figures_of_training(trained):
    for run, result in ((trained.detector, trained.found), (trained.classifier, trained.named)):
        scores = hgdata.evaluate(trained.scenes, run=run, detector=result.scores.hands_by)
        assert scores.figures == result.scores.figures
        assert (
            hgdata.evaluate(trained.scenes, predictions=run.name).figures == result.scores.figures
        )


def test_both_models_on_a_photo_twice_the_size(trained, root, cli):
    pixels, box = scene(500, "blue")
    Image.fromarray(pixels.repeat(2, 0).repeat(2, 1)).save(root / "=photo.png")
    command = "predict", trained.classifier, root / "=photo.png", "--detector", trained.detector
    result = json.loads(cli(*command, "--min-score", 0.1, "--json").stdout)
    best = pd.read_csv(Path(result["out"], "predictions.csv")).iloc[0]
    assert (best.sample_id, best.label, best.gesture) == ("'=photo.png", "hand", "blue")
    assert overlap(best[CORNERS].tolist(), np.multiply(corners(box), 2)) > 0.6
    assert (result["gestures"], result["fps"] > 0) == ({"blue": 1}, True)
    drawn = np.asarray(Image.open(Path(result["out"], "=photo.jpg")), int)
    assert (np.abs(drawn - (255, 215, 0)).sum(2) < 60).sum() > 200  # the gesture's box and words


def test_every_frame_of_a_video(trained, root):
    options = {"detector": trained.detector, "min_score": 0.1}
    result = hgdata.predict(trained.classifier, two_colours(root / "v.mp4"), **options)
    assert table(result).dropna().gesture.tolist() == ["red"] * 4 + ["blue"] * 6
    with av.open(result.out / "v.mp4") as file:
        assert [round(frame.time, 2) for frame in file.decode()] == [n / 10 for n in range(10)]
    stored = pd.read_parquet(result.predictions).query("label != 'hand'")
    rows = stored[["label", "start", "end"]].fillna({"start": -1, "end": -1}).to_numpy().tolist()
    assert rows == [["red", 0, 4], ["blue", 4, 10], ["blue", -1, -1]]


def test_a_camera(trained, root, monkeypatch, cli):
    """OpenCV reads a file in the camera's place."""
    path, capture = two_colours(root / "v.mp4"), cv2.VideoCapture
    monkeypatch.setattr(
        cv2, "VideoCapture", lambda n: capture(str(path if n == 1 else root / "no"))
    )
    command = "predict", trained.classifier, "--detector", trained.detector, "--min-score", 0.1
    done = cli(*command, "camera:1", "--out", "seen")
    assert [line.split()[-1] for line in done.stderr.splitlines()] == ["red", "blue"]
    assert "10 frames" in done.stdout
    with av.open("seen/camera.mp4") as file:
        assert len(list(file.decode())) == 10
    assert "Camera 0 gives no picture" in cli(*command, "camera", code=1).stderr


def test_a_damaged_file_is_listed_and_the_rest_go_on(trained, root):
    sides(root, sizes=[("all", 3)])
    (path := root / "all/left/1.png").write_bytes(path.read_bytes()[:-60])
    for model, options in ((trained.detector, {}), (trained.classifier, {"detector": "none"})):
        result = hgdata.predict(model, root / "all/left", pictures=1, skip_bad=True, **options)
        assert (result.frames, result.drawn, counts(result)) == (2, 1, {"unreadable": 1})
    with pytest.raises(hgdata.DataError, match="left/1"):
        hgdata.evaluate(root / "all", run=trained.classifier, detector="none")


def test_skipped_images_are_not_scored_and_anothers_table_is_not_replaced(trained, tmp_path):
    stored = hgdata.import_dataset(shutil.copytree(trained.scenes, tmp_path / "own"), "own").path
    (path := tmp_path / "own/images/test/test0.png").write_bytes(path.read_bytes()[:-60])
    scores = hgdata.evaluate("own", run=trained.classifier, detector="truth", skip_bad=True)
    assert (scores.samples, scores.accuracy) == (9, 1)
    hgdata.load("own").objects.to_parquet(stored / "predictions/finder.parquet")
    assert "another tool's" in refusal("own", run=trained.detector)


def test_the_papers_stages_and_what_they_may_be_scored_on(trained):
    crops = hgdata.crop(trained.scenes, detector=trained.detector, size=32, pad=0.2, min_score=0.1)
    assert crops.recall > 0.6
    run = hgdata.train("quick", crops.out, epochs=15, lr=0.01, **TINY_CLASSIFIER).out
    assert json.loads((run / "run.json").read_text())["hands"]["pad"] == 0.2
    whole = hgdata.evaluate(trained.scenes, run=run)
    assert (whole.hands_by, whole.samples, whole.accuracy > 0.6) == ("finder", 10, True)
    assert "trained on" in refusal(trained.scenes, run=run, subset="train", detector="truth")
    assert "trained on" in refusal(crops.out, run=trained.classifier, subset="train")
    blind = hgdata.evaluate(trained.scenes, run=run, min_score=1)
    assert (blind.accuracy, blind.unanswered) == (0, 10)


def test_trained_samples_are_known_under_other_names_and_no_others(trained, tmp_path):
    run = shutil.copytree(trained.detector, tmp_path / "copy")
    assert "trained on 24 of the 24" in refusal(trained.scenes, run=run, subset="train")
    assert "trained on 30 of the 40" in refusal(trained.scenes, run=run, subset="all")
    assert counts(hgdata.evaluate(trained.scenes, run=run, subset="val")) == {"val-chose": 1}
    hgdata.convert(trained.scenes, to="yolo", out="yolo", split="none", classes="hand")
    for name in "data.yaml", "train.txt", "val.txt":  # as another tool would export it
        Path("yolo", name).unlink()
    Path("yolo/classes.txt").write_text("hand")
    assert "trained on 30 of the 40" in refusal("yolo", run=run)
    assert counts(hgdata.evaluate("yolo", run=run, allow_seen=True)) == {"seen-samples": 30}
    namesakes = scenes(tmp_path / "scenes", [("train", 4)], seed=900)
    assert hgdata.evaluate(namesakes, run=run).samples == 4
    assert "belong to val" in refusal(trained.scenes, predictions="copy", subset="test")
    shutil.rmtree(run)
    assert "trained on 30 of the 40" in refusal("yolo", predictions="copy")


def test_a_runs_class_map_goes_with_it(root):
    Path("map.yaml").write_text("rename: {a: first, b: second}")
    options = TINY_CLASSIFIER | {"epochs": 1, "classes": "map.yaml"}
    result = hgdata.train("quick", sides(root, "ab"), **options)
    assert hgdata.evaluate(root, run=result.out).confusion == result.scores.confusion
    assert list(result.scores.confusion) == ["first", "second"]


def test_a_run_is_overlaid_in_fiftyone(trained, fo):
    scores = hgdata.evaluate(trained.scenes, run=trained.detector, subset="all", allow_seen=True)
    shown = hgdata.load(trained.scenes).to_fiftyone(str(trained.detector))
    assert [shown.sum(f"finder_{mark}") for mark in ("tp", "fp", "fn")] == [
        scores.tp,
        scores.fp,
        scores.fn,
    ]
    shown = hgdata.load(trained.scenes).to_fiftyone(str(trained.classifier))
    assert shown.count_values("namer_label.label") == {"red": 20, "blue": 20}


def test_a_damaged_or_newer_run_is_named(trained, tmp_path, cli):
    run = shutil.copytree(trained.classifier, tmp_path / "run")
    (run / "best.safetensors").write_bytes(b"cut")
    assert "best.safetensors: cannot be read" in cli("predict", run, trained.scenes, code=1).stderr
    (run / "run.json").write_text('{"schema_version": 2}')
    assert "Upgrade hgdata" in cli("eval", trained.scenes, "--run", run, code=1).stderr
    assert (
        "is a classifier"
        in cli("crop", trained.scenes, "--detector", trained.classifier, code=2).stderr
    )


def test_an_exported_detector_finds_the_same_boxes(trained, root):
    pixels, _ = scene(500, "red")
    Image.fromarray(pixels).save(root / "a.png")
    ours = table(hgdata.predict(trained.detector, root, min_score=0.1))
    model = onnxruntime.InferenceSession(hgdata.export(trained.detector, out="m.onnx").out)
    boxes, scores, _ = model.run(None, {"pixels": pixels[None]})
    assert np.allclose(boxes[scores >= 0.1], ours[CORNERS], atol=0.01)
    assert np.allclose(scores[scores >= 0.1], ours.score, atol=1e-4)


def test_an_exported_classifier_gives_the_same_probabilities(trained, root, cli):
    paths = sorted(sides(root, sizes=[("all", 5)]).glob("all/left/*.png"))
    ours = table(hgdata.predict(trained.classifier, paths[0].parent, detector="none"))
    cli("export", trained.classifier, "--out", "m.onnx")
    model = onnxruntime.InferenceSession("m.onnx")
    (theirs,) = model.run(None, {"pixels": np.stack([Image.open(path) for path in paths])})
    classes = json.loads(model.get_modelmeta().custom_metadata_map["classes"])
    assert [classes[place] for place in theirs.argmax(1)] == ours.gesture.tolist()
    assert np.allclose(theirs.max(1), ours.gesture_score, atol=1e-4)
    assert b"site-packages" not in Path("m.onnx").read_bytes()
    assert "--overwrite" in cli("export", trained.classifier, "--out", "m.onnx", code=2).stderr


def test_a_torch_dataset_of_boxes(trained):
    flip = v2.RandomHorizontalFlip(1)
    data = hgdata.torch_dataset(trained.scenes, subset="val", size=128, transform=flip)
    images, targets = next(iter(DataLoader(data, 6, collate_fn=data.collate)))
    assert (data.classes, images[0].shape) == (["hand"], (3, 128, 192))
    for image, target in zip(images, targets, strict=True):
        patch = Image.fromarray((image.amax(0) > 0.67).numpy()).getbbox()
        assert target["boxes"].tolist() == [pytest.approx(patch, abs=1)]
    with pytest.raises(hgdata.UsageError, match="is split"):
        hgdata.torch_dataset(trained.scenes)


def test_a_torch_dataset_of_classes_and_its_scores(trained):
    data = hgdata.torch_dataset(trained.scenes, subset="test", task="classify", size=16)
    images, labels = next(iter(DataLoader(data, 10, collate_fn=data.collate)))
    assert (images.shape, images.dtype) == ((10, 3, 16, 16), torch.float32)
    answers = ["red" if image[0].mean() > image[2].mean() else "blue" for image in images]
    assert answers == [data.classes[label] for label in labels]
    own = pd.DataFrame({"sample_id": data.sample_ids, "label": answers})
    assert hgdata.evaluate(trained.scenes, predictions=own).accuracy == 1


def test_crops_of_namesakes_are_not_refused_unless_their_photos_are_gone(tmp_path):
    for name, seed in (("a", 0), ("b", 900)):
        hgdata.crop(scenes(tmp_path / name / "data", [("train", 6)], seed), out=f"{name}-crops")
    run = hgdata.train("quick", "a-crops", epochs=1, **TINY_CLASSIFIER).out
    assert counts(hgdata.evaluate("b-crops", run=run, subset="all")) == {"seen-names": 6}
    shutil.rmtree(tmp_path / "b")
    assert "trained on 6" in refusal("b-crops", run=run, subset="all")


def test_a_run_keeps_its_held_out_part_when_the_dataset_grows(root):
    photos = sides(root, sizes=[("all", 10)]) / "all"
    result = hgdata.train("quick", photos, split="6,2,2", epochs=1, **TINY_CLASSIFIER)
    Image.new("RGB", (32, 32)).save(photos / "left/new.png")
    assert hgdata.evaluate(photos, run=result.out).confusion == result.scores.confusion


def test_a_leak_through_a_copied_table_or_through_crops_is_refused(trained):
    shutil.copy(hgdata.predict(trained.classifier, trained.scenes).predictions, "copy.parquet")
    with pytest.raises(hgdata.DataError, match="lies apart"):
        hgdata.evaluate(trained.scenes, predictions="copy.parquet")
    crops = hgdata.crop(trained.scenes, detector=trained.detector, min_score=0.1).out
    with pytest.raises(hgdata.UsageError, match="finder was trained on"):
        hgdata.train("quick", crops, split="2-fold", fold=0, dry_run=True)
