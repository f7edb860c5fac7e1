"""`crop` on images: geometry, labels, lineage and options."""

import json
import shutil
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pytest
from builders import (
    build,
    coco,
    contents_of,
    counts,
    extras,
    missed,
    photo,
    split_rows,
    written_coco,
)
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from patches import BLUE, GREEN, RED, SIZE, patch_in, picture, pixels, xywh
from PIL import Image

import hgdata
from hgdata.derive.windows import Window, cut, moved
from hgdata.manifest.model import Object
from hgdata.media.pictures import open_picture
from hgdata.media.resizing import resized

CLASSES = ("palm", "fist", "idle")


def boxed(root, images, size=SIZE):
    """`images` maps a path to its patches, each a box with a class, or with None for no label."""
    listed = {}
    for path, patches in images.items():
        picture(root / path, size, **{colour: box for colour, (box, _) in patches.items()})
        listed[path] = [
            {"bbox": xywh(box), "category_id": CLASSES.index(name) + 1}
            for box, name in patches.values()
            if name
        ]
    return build(root, {"labels.json": coco(listed, CLASSES, size)})


def crops_of(result):
    return sorted(p.relative_to(result.out).as_posix() for p in result.out.glob("*/*/*.jpg"))


def test_a_crop_is_square_padded_and_not_distorted(root):
    result = hgdata.crop(boxed(root, {"a.jpg": {"red": (RED, "palm")}}), size=72, pad=0.1)
    assert (result.detector, crops_of(result)) == ("truth", ["train/palm/a_0.jpg"])
    # 100 x 120 with 12 on each side of the longer one is 144, which halves to 72.
    assert patch_in(result.out / "train/palm/a_0.jpg") == (11, 6, 61, 66)
    data = hgdata.load(result.out)
    assert data.objects[["x1", "y1", "x2", "y2"]].values.tolist() == [[11, 6, 61, 66]]
    assert extras(data.samples) == [{"parent_window": [78, 88, 222, 232]}]
    assert hgdata.check(result.out).ok


def test_what_lies_outside_the_image_is_black(root):
    source = boxed(root, {"a.png": {"red": ((0, 0, 40, 80), "palm")}})
    crop = np.asarray(Image.open(hgdata.crop(source, size=80, pad=0).out / "train/palm/a_0.jpg"))
    assert patch_in(crop) == (20, 0, 60, 80)
    assert crop[:, :16].max() < 8
    assert np.abs(crop[:, 64:].astype(int) - 60).max() < 8


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_labels_lie_on_the_pixels_at_any_size_shrink_and_orientation(tmp_path, data):
    size = [data.draw(st.integers(150, 420)) for _ in range(2)]
    x, y = (data.draw(st.integers(0, side - 100)) for side in size)
    box = x, y, x + data.draw(st.integers(60, 100)), y + data.draw(st.integers(60, 100))
    name, turn = data.draw(st.sampled_from(["a.jpg", "a.png"])), data.draw(st.integers(1, 8))
    shown = open_picture(str(picture(tmp_path / name, size, turn, red=box)), tuple(size))
    window, side = Window.around(box, data.draw(st.floats(0, 1))), data.draw(st.integers(16, 90))
    shrink = shown.shrink_up_to(window.side / side)
    expected = moved(Object("a", box), window.corners(shrink), (side, side)).box
    assert patch_in(cut(shown, window, side, shrink)) == pytest.approx(expected, abs=1.01)


@pytest.mark.parametrize("side", [83, 110, 128, 159, 191, 255, 480, 1001])
def test_shrinking_averages_fine_stripes_away(side):
    stripes = np.zeros((side, side, 3), np.uint8)
    stripes[:, ::2] = 255
    ideal = cv2.resize(stripes, (64, 64), interpolation=cv2.INTER_AREA)
    assert resized(stripes, 64, 64).std() <= ideal.std() + 25


@pytest.mark.parametrize(("mode", "suffix"), [("L", "jpg"), ("CMYK", "jpg"), ("P", "gif")])
def test_any_colour_mode_gives_rgb(root, mode, suffix):
    boxed(root, {f"a.{suffix}": {"red": (RED, "palm")}})
    white = Image.fromarray(pixels(red=RED).max(2)).convert("RGB")
    white.convert(mode, dither=Image.Dither.NONE).save(root / f"a.{suffix}")
    crop = hgdata.crop(root, size=72).out / "train/palm/a_0.jpg"
    assert patch_in(crop, "red") == patch_in(crop, "blue") == (11, 6, 61, 66)


def test_outlines_and_keypoints_move_with_the_crop(root):
    hand = {"bbox": xywh(RED), "segmentation": [[100, 100, 200, 100, 150, 220]], "area": 6000}
    hand["keypoints"] = [150, 160, 2, 0, 0, 0, 600, 160, 2]
    picture(root / "a.jpg", red=RED)
    build(root, {"labels.json": coco({"a.jpg": [hand]}, size=SIZE)})
    objects = hgdata.load(hgdata.crop(root, size=72).out).objects
    assert objects.segmentation[0][0].tolist() == [11, 6, 61, 6, 36, 66]
    assert objects.keypoints[0].tolist() == [36, 36, 2, 0, 0, 0, 261, 36, 1]
    assert extras(objects) == [{"area": 1500}]


def test_crops_inherit_subject_group_licence_and_every_split():
    hgdata.fetch("demo")
    hgdata.split("demo", protocol="subject-4fold")
    result, parent = hgdata.crop("demo", size=16, split="official"), hgdata.load("demo")
    crops = hgdata.load(result.out)
    assert crops.samples.parent_id.tolist() == parent.samples.id.tolist()
    assert crops.samples.subject.tolist() == parent.samples.subject.tolist()
    for name in ("official", "subject-4fold"):
        theirs = split_rows(parent, name)[["id", "fold", "subset"]].values.tolist()
        assert split_rows(crops, name)[["parent_id", "fold", "subset"]].values.tolist() == theirs
    official = split_rows(crops, "official")
    assert (official.path.str.split("/").str[0] == official.subset).all()
    header = json.loads((result.out / "manifest.json").read_bytes())
    assert header["sources"]["demo"]["root"] == "."
    assert header["sources"]["demo"]["licence"].startswith("Apache-2.0")
    assert (header["history"][-1]["step"], header["history"][-1]["dataset"]) == ("crop", "demo")

    by_fold = hgdata.crop("demo", size=16, split="subject-4fold", fold=2, out="fold")
    rows = split_rows(by_fold.out, "subject-4fold").query("fold == 2")
    assert (rows.path.str.split("/").str[0] == rows.subset).all()
    test = hgdata.load(by_fold.out).select(subset="test")
    assert test.samples.path.str.startswith("test/").all()
    assert len(test.select(subset="test")) == by_fold.subsets["test"]
    assert hgdata.convert(by_fold.out, to="coco", dry_run=True).subsets == by_fold.subsets


def test_a_later_split_keeps_the_hands_of_one_photo_together(root):
    two = {"red": (RED, "palm"), "green": (GREEN, "fist")}
    crops = hgdata.crop(boxed(root, {f"{n}.jpg": two for n in range(20)})).out
    for number, path in enumerate(sorted(crops.glob("*/*/*.jpg"))):  # so that no two look alike
        noise = np.random.default_rng(number).integers(0, 256, (8, 8, 3), np.uint8)
        Image.fromarray(noise).resize((64, 64)).save(path)
    hgdata.split(crops, ratios="50,0,50", name="half")
    assert split_rows(crops, "half").groupby("parent_id").subset.nunique().max() == 1


@pytest.mark.parametrize("is_stored", [True, False])
def test_a_later_split_keeps_the_crops_of_copies_together(root, store, is_stored):
    """Each photo is there twice, with another part of it labelled."""
    listed = {}
    for number, side in product(range(16), (0, 1)):
        photo(root / f"{number}-{side}.jpg", number, (200, 100), quality=90 + side)
        listed[f"{number}-{side}.jpg"] = [{"bbox": [100 * side, 0, 90, 90]}]
    build(root, {"labels.json": coco(listed)})
    crops = hgdata.crop(hgdata.import_dataset(root, "set").name if is_stored else root).out
    hgdata.split(crops, ratios="50,0,50", name="half")
    rows = split_rows(crops, "half")
    assert rows.groupby(rows.parent_id.str.split("-").str[0]).subset.nunique().max() == 1
    (root / "labels.json").unlink(), shutil.rmtree(store, ignore_errors=True)
    assert counts(hgdata.split(crops, folds=2))["parents-gone"] == 1


def test_every_subset_has_the_same_class_folders(root):
    for path in ("train/palm/a", "train/fist/b", "test/palm/c"):
        picture(root / f"{path}.jpg", red=RED)
    listed = {f"{p.relative_to(root)}": [{"bbox": xywh(RED)}] for p in root.rglob("*.jpg")}
    listed["train/fist/b.jpg"][0]["category_id"] = 2
    for subset in ("train", "test"):
        part = {path: each for path, each in listed.items() if path.startswith(subset)}
        build(root, {f"{subset}.json": coco(part, CLASSES, SIZE)})
    result = hgdata.crop(root)
    folders = sorted(p.relative_to(result.out).as_posix() for p in result.out.glob("t*/*"))
    assert folders == ["test/fist", "test/palm", "train/fist", "train/palm"]
    assert counts(result)["empty-class-folder"] == 1


class TestLabels:
    @pytest.fixture
    def gestures(self, root):
        """As in HaGRID. The idle hand is red, which the detector is surest of."""
        images = {
            "palm/both.jpg": {"red": (RED, "idle"), "green": (GREEN, "palm")},
            "palm/stray.jpg": {"red": (RED, None), "green": (GREEN, "palm")},
            "fist/idle.jpg": {"red": (RED, "idle"), "blue": (BLUE, "fist")},
            "fist/none.jpg": {"blue": (BLUE, "fist")},
        }
        return hgdata.load(boxed(root, images), pattern="{label}/*.jpg")

    def test_truth_takes_the_hand_of_the_images_class(self, gestures):
        names = ["fist/idle_0", "fist/none_0", "palm/both_0", "palm/stray_0"]
        result = hgdata.crop(gestures)
        assert crops_of(result) == [f"train/{name}.jpg" for name in names]
        assert patch_in(result.out / "train/fist/idle_0.jpg", "blue")
        assert hgdata.crop(gestures, hands="all", out="all").samples == 6

    def test_the_idle_hand_is_never_filed_under_the_gesture(self, gestures, patch_detector):
        best = hgdata.crop(gestures, **patch_detector)
        assert crops_of(best) == ["train/palm/both_0.jpg", "train/palm/stray_0.jpg"]
        assert all(patch_in(best.out / path, "green") for path in crops_of(best))
        assert missed(best) == {"fist/idle.jpg": "other-hand-only", "fist/none.jpg": "no-hand"}
        assert (best.missed, best.boxes, best.recall) == ({"fist": 2}, 6, 4 / 6)
        assert counts(best)["hands-unmatched"] == 1

        every = hgdata.crop(gestures, hands="all", out="all", **patch_detector)
        idle = [path for path in crops_of(every) if patch_in(every.out / path, "red")]
        assert idle == ["train/idle/both_0.jpg", "train/idle/idle_0.jpg"]

    @pytest.mark.parametrize(("least", "found"), [(0.3, 6), (None, 4), (0.8, 2)])
    def test_min_score(self, gestures, patch_detector, least, found):
        result = hgdata.crop(gestures, hands="all", min_score=least, **patch_detector)
        assert (result.samples, result.recall) == (found, found / 6)

    def test_without_boxes_the_surest_hand_takes_the_images_label(self, root, patch_detector):
        picture(root / "palm/a.jpg", orientation=6, red=RED, green=GREEN)
        picture(root / "fist/b.jpg", green=GREEN)
        result = hgdata.crop(root, size=72, **patch_detector)
        assert crops_of(result) == ["train/fist/b_0.jpg", "train/palm/a_0.jpg"]
        assert patch_in(result.out / "train/palm/a_0.jpg") == (11, 6, 61, 66)
        assert result.recall is None
        assert hgdata.crop(root, hands="all", out="all", **patch_detector).samples == 3

    def test_boxes_that_only_say_hand_leave_the_class_to_the_image(self, root):
        boxed(root, {"up/a.jpg": {"red": (RED, "palm")}, "down/b.jpg": {"red": (RED, "palm")}})
        result = hgdata.crop(root, pattern="{label}/*.jpg")
        assert crops_of(result) == ["train/down/b_0.jpg", "train/up/a_0.jpg"]

        (
            picture(Path("other/a.jpg")),
            build("other", {"l.json": coco({"a.jpg": [{"category_id": 2}]}, size=SIZE)}),
        )
        hgdata.merge([hgdata.load(root, pattern="{label}/*.jpg"), "other"], "both")
        assert hgdata.crop("both").classes == ["fist", "down", "up"]

    def test_one_class_for_all_takes_every_hand(self, gestures):
        assert hgdata.crop(gestures, classes="hand").samples == 6
        assert counts(hgdata.crop(gestures, out="best"))["not-best"] == 2

    def test_a_source_without_boxes_is_not_dropped_unasked(self, gestures):
        picture(Path("other/one/a.jpg")), picture(Path("other/two/b.jpg"))
        hgdata.merge([gestures, "other"], "both")
        with pytest.raises(hgdata.UsageError, match="other has no boxes"):
            hgdata.crop("both")

    def test_photos_without_labels_give_the_class_hand(self, root, patch_detector):
        picture(root / "a.jpg", red=RED, green=GREEN), picture(root / "b.png")
        result = hgdata.crop(root, **patch_detector)
        assert crops_of(result) == ["train/hand/a_0.jpg", "train/hand/a_1.jpg"]
        assert result.missed == {"(no class)": 1}
        assert hgdata.crop(root / "a.jpg", **patch_detector).out == Path("a-crops")

    def test_crowd_boxes_are_neither_cropped_nor_missed(self, root, patch_detector):
        picture(root / "a.jpg", red=RED, green=GREEN)
        hands = [{"bbox": xywh(RED), "iscrowd": 1}, {"bbox": xywh(GREEN)}]
        build(root, {"labels.json": coco({"a.jpg": hands}, size=SIZE)})
        assert (hgdata.crop(root).samples, hgdata.crop(root, out="b", **patch_detector).recall) == (
            1,
            1,
        )


class TestPredictions:
    @pytest.fixture
    def stored(self, root):
        boxed(root, {"a.jpg": {"red": (RED, "palm")}, "b.jpg": {}, "c.jpg": {"red": (RED, "fist")}})
        return hgdata.import_dataset(root, "set").path

    def test_another_size_runs_no_detector(self, stored, patch_detector, monkeypatch):
        first = hgdata.crop("set", out="first", **patch_detector)
        assert (first.detected, first.predictions) == (3, stored / "predictions/hagrid.parquet")
        table = hgdata.load("set").predictions["hagrid"]
        assert list(table.columns) == list(hgdata.load("set").objects.columns)
        assert table.sample_id.tolist() == ["a.jpg", "c.jpg"]
        assert table.loc[0, ["x1", "y1", "x2", "y2", "score"]].tolist() == pytest.approx(
            [*RED, 0.9]
        )

        monkeypatch.setattr("hgdata.derive.finding.loaded", None)
        assert hgdata.crop("set", size=32, min_score=0.6, workers=1, **patch_detector).detected == 0
        again = hgdata.crop("set", out="again", workers=1, **patch_detector)
        assert contents_of(again.out) == contents_of(first.out)

    def test_a_changed_image_is_detected_again(self, stored, root, patch_detector):
        hgdata.crop("set", **patch_detector)
        picture(root / "a.jpg")
        assert hgdata.load("set").predictions["hagrid"].sample_id.tolist() == ["c.jpg"]
        result = hgdata.crop("set", overwrite=True, **patch_detector)
        assert (result.detected, crops_of(result)) == (1, ["train/fist/c_0.jpg"])
        assert hgdata.load("set").predictions["hagrid"].sample_id.tolist() == ["c.jpg"]

    @pytest.mark.parametrize("change", ["model", "hagrid.parquet", "seen/hagrid.parquet"])
    def test_other_weights_or_a_damaged_file_are_not_trusted(self, stored, patch_detector, change):
        hgdata.crop("set", **patch_detector)
        model = Path("other.onnx")
        model.write_bytes(patch_detector["weights"].read_bytes())
        if change == "model":
            model.write_bytes(model.read_bytes().replace(b"patches", b"PATCHES"))
        else:
            (stored / "predictions" / change).write_bytes(b"PAR1")
        assert hgdata.crop("set", detector="hagrid", weights=model, overwrite=True).detected == 3

    def test_raw_files_are_not_written_to(self, stored, root, store, patch_detector):
        before = contents_of(root)
        assert hgdata.crop(root, **patch_detector).predictions.is_relative_to(store / "predictions")
        assert hgdata.crop(root, overwrite=True, **patch_detector).detected == 0
        assert contents_of(root) == before


def test_names_stay_text(root, patch_detector):
    picture(root / "=a.jpg"), picture(root / "b.jpg", red=RED), picture(root / "x/b.jpg", red=RED)
    listed = {name: [{"bbox": xywh(RED)}] for name in ("=a.jpg", "b.jpg", "x/b.jpg")}
    build(root, {"labels.json": coco(listed, ["../up"], SIZE)})
    result = hgdata.crop(root, **patch_detector)
    assert crops_of(result) == ["train/_.._up/b_0.jpg", "train/_.._up/x_b_0.jpg"]
    assert (missed(result), hgdata.load(result.out).classes) == ({"'=a.jpg": "no-hand"}, ["../up"])


def test_crops_convert_like_any_dataset(root):
    crops = hgdata.crop(boxed(root, {"a.jpg": {"red": (RED, "palm")}}), size=72).out
    written = written_coco(hgdata.convert(crops, to="coco").out)
    assert written["annotations"][0]["bbox"] == [11, 6, 50, 60]


def test_overwriting_spares_stored_datasets_the_source_and_your_splits(root):
    boxed(root, {f"{n}.jpg": {"red": ((40 * n, 9, 40 * n + 30, 50), "palm")} for n in range(6)})
    stored, crops = hgdata.import_dataset(root, "set").path, hgdata.crop("set").out
    for source, out in ((root, stored), ("set", root), (crops, crops)):
        with pytest.raises(hgdata.UsageError):
            hgdata.crop(source, out=out, overwrite=True)
    with pytest.raises(hgdata.UsageError, match="--overwrite"):
        hgdata.crop("set")
    hgdata.split(crops, ratios="50,0,50", name="mine", group_by="none")
    assert list(hgdata.load(hgdata.crop("set", size=32, overwrite=True).out).splits) == ["mine"]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--size", "0"], "--size takes a whole number from 1 to 4096"),
        (["--pad", "nan"], "--pad takes"),
        (["--min-score", "50"], "--min-score takes"),
        (["--detector", "yolo"], "Choose truth, mediapipe, mediapipe-lite, hagrid"),
        (["--detector", "truth"], "has no boxes"),
        (["--weights", "absent"], "no such file"),
        (["--scheduler", "http://127.0.0.1"], "tcp://HOST:8786"),
    ],
)
def test_bad_usage(root, cli, flags, said):
    picture(root / "palm/a.jpg"), picture(root / "fist/b.jpg")
    assert said in cli("crop", root, *flags, code=2).output
    assert not list(Path().iterdir())


def test_a_job_that_makes_nothing_is_an_error(root, patch_detector):
    picture(root / "a.jpg")
    with pytest.raises(hgdata.DataError, match="no hand found: 1"):
        hgdata.crop(root, **patch_detector)
    assert not list(Path().iterdir())


def test_the_command(root, cli, store, patch_detector):
    boxed(root, {"a.jpg": {"red": (RED, "palm")}, "b.jpg": {"blue": (BLUE, "fist")}})
    assert "Would write" in cli("crop", root, "--detector", "mediapipe", "--dry-run").stdout
    assert not list(Path().iterdir())
    assert not store.exists()
    flags = ["crop", root, "--detector", "hagrid", "--weights", patch_detector["weights"]]
    said = cli(*flags).stdout
    assert "Recall: 0.500 of 2 labelled boxes" in said
    assert "No hand: fist (1)" in said
    printed = json.loads(cli(*flags, "--overwrite", "--json").stdout)
    assert (printed["samples"], printed["recall"], printed["missed"]) == (1, 0.5, {"fist": 1})
