import os
from contextlib import suppress
from pathlib import Path

import pytest
from builders import (
    BOX,
    VOC_BOX,
    YOLO_BOX,
    boxes,
    build,
    coco,
    counts,
    image,
    refusal,
    voc,
    white_patch,
)
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import hgdata
from hgdata.media.headers import read_header

PALM = {"a.jpg": [("palm", *BOX)]}
STORED_SIZE = (100, 200)


def as_voc(box):
    return box[0] + 1, box[1] + 1, box[2], box[3]


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exported_pixels_are_upright_and_untagged(root, orientation, suffix):
    source = image(root / f"a.{suffix}", orientation=orientation)
    build(root, {"a.txt": f"0 {YOLO_BOX}", "classes.txt": "palm"})
    result = hgdata.convert(root, to="coco", out="out")
    exported = Path(f"out/images/train/a.{suffix}")
    assert boxes("out") == {f"images/train/a.{suffix}": [("palm", *white_patch(exported))]}
    assert white_patch(exported) == BOX
    with Image.open(exported) as picture:
        assert 0x0112 not in picture.getexif()
    assert (exported.read_bytes() == source.read_bytes()) == (orientation == 1)
    assert counts(result).get("exif-assumed-displayed") == (None if orientation == 1 else 1)


@pytest.mark.parametrize("orientation", range(2, 9))
def test_labels_drawn_on_stored_pixels_turn_with_them(root, orientation):
    path = image(root / "a.jpg", orientation=orientation)
    x1, y1, x2, y2 = white_patch(path)
    shape = {
        "bbox": [x1, y1, x2 - x1, y2 - y1],
        "segmentation": [[x1, y1, x2, y1, x2, y2]],
        "keypoints": [x1, y1, 2],
    }
    build(
        root,
        {"a.json": coco({"a.jpg": [shape]}, size=STORED_SIZE if orientation > 4 else (200, 100))},
    )
    data = hgdata.load(root, exif_frame="stored")
    assert boxes(data) == PALM
    outline, keypoint = data.objects.segmentation[0][0], data.objects.keypoints[0]
    assert (set(outline[::2]), set(outline[1::2])) == ({20, 100}, {10, 60})
    assert list(keypoint[:2]) == list(outline[:2])


def test_yolo_can_be_told_that_it_was_labelled_on_stored_pixels(root):
    x1, y1, x2, y2 = white_patch(image(root / "a.jpg", orientation=6))
    row = f"0 {(x1 + x2) / 200} {(y1 + y2) / 400} {(x2 - x1) / 100} {(y2 - y1) / 200}"
    assert (
        boxes(hgdata.load(build(root, {"a.txt": row, "classes.txt": "palm"}), exif_frame="stored"))
        == PALM
    )


def test_a_box_that_fits_one_frame_decides(root):
    stored = white_patch(image(root / "a.jpg", orientation=6))
    assert boxes(build(root, {"a.xml": voc(("palm", as_voc(stored)), size=STORED_SIZE)})) == PALM
    wide = voc(("palm", (21, 11, 150, 60)), size=STORED_SIZE)
    assert boxes(build(root, {"a.xml": wide})) == {"a.jpg": [("palm", 20, 10, 150, 60)]}


def test_when_both_frames_fit_voc_assumes_stored_and_coco_asks(root):
    stored = white_patch(image(root / "voc/a.jpg", orientation=8))
    data = hgdata.load(
        build(root / "voc", {"a.xml": voc(("palm", as_voc(stored)), size=STORED_SIZE)})
    )
    assert (boxes(data), counts(data)["exif-assumed-stored"]) == (PALM, 1)
    image(root / "coco/a.jpg", orientation=8)
    build(root / "coco", {"a.json": coco({"a.jpg": [{}]}, size=STORED_SIZE)})
    assert "--exif-frame" in refusal(root / "coco")
    assert boxes(hgdata.load(root / "coco", exif_frame="displayed")) == PALM


def test_a_tag_is_found_beside_a_large_colour_profile(root):
    image(root / "palm/a.jpg", orientation=6, icc_profile=bytes(200_000))
    image(root / "palm/b.jpg", icc_profile=bytes(200_000))
    assert hgdata.load(root).samples[["width", "height"]].values.tolist() == [[200, 100]] * 2


def test_a_size_that_disagrees_needs_an_answer(root):
    build(root, {"a.xml": voc(("palm", (41, 21, 200, 120)), size=(400, 200)), "a.jpg": None})
    assert "--size-mismatch" in refusal(root)
    assert boxes(hgdata.load(root, size_mismatch="rescale")) == PALM
    assert boxes(hgdata.load(root, size_mismatch="keep")) == {"a.jpg": [("palm", 40, 20, 200, 100)]}


def test_small_faults_are_repaired_and_counted(root):
    xml = voc(("palm", VOC_BOX), ("palm", (31, 11, 30, 60)), size=(200, 101))
    data = hgdata.load(build(root, {"a.xml": xml, "a.jpg": None}))
    assert (boxes(data), counts(data)) == (PALM, {"size-corrected": 1, "box-empty": 1})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not an image"),
        (b"<html>404</html>", "not an image"),
        (b"P6 60000 60000 255 ", "outside the limit"),
    ],
)
def test_a_bad_image_is_refused(root, content, cause):
    assert f"a.jpg: is {'60000 x 60000 pixels, ' * ('limit' in cause)}{cause}" in refusal(
        build(root, {"a.xml": voc(), "a.jpg": content})
    )


def test_a_resized_rotated_photo_keeps_its_boxes_upright(root):
    image(root / "a.jpg", orientation=6)
    build(root, {"a.xml": voc(("palm", (11, 6, 50, 30)), size=(100, 50))})
    assert boxes(hgdata.load(root, size_mismatch="rescale")) == PALM


@given(st.integers(0, 700), st.integers(0, 255), st.integers(3, 1500))
def test_a_damaged_jpeg_header_is_read_or_refused_but_never_crashes(position, byte, length):
    data = bytearray(image(Path("a.jpg"), orientation=6).read_bytes())
    data[position] = byte
    Path("a.jpg").write_bytes(data[:length])
    with suppress(hgdata.DataError):
        width, height, orientation = read_header(os.path.abspath("a.jpg"), "a.jpg")
        assert min(width, height) > 0
        assert 1 <= orientation <= 8
