"""Seeded property tests: no chain of formats may move, lose or relabel a box."""

import tempfile
from itertools import permutations
from pathlib import Path

import pytest
from builders import boxes, build, coco, small_voc, subsets
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

import hgdata

BOX_FORMATS = ("coco", "voc", "yolo", "darknet", "csv")
NAMES = st.text(st.characters(exclude_categories=["C", "Z"]) | st.just(" "), min_size=1, max_size=8)


@st.composite
def spans(draw, limit):
    """Whole, nearly whole and arbitrary coordinates, at least a tenth of a pixel apart."""
    nudges = st.sampled_from([0, 0.004, 0.0098, 0.01, 0.0101, 0.5, 0.99, 0.9902]) | st.floats(
        0, 0.99
    )
    start = min(draw(st.integers(0, limit - 1)) + draw(nudges), limit - 0.1)
    end = draw(st.integers(int(start), limit)) + draw(nudges)
    return start, min(max(end, start + 0.1), limit)


@st.composite
def datasets(draw):
    # One long side gives the worst rounding without a large picture.
    size = draw(st.permutations([draw(st.integers(2, 16384)), draw(st.integers(2, 64))]))
    names = NAMES.map(str.strip).filter(lambda name: name and not name.startswith("# "))
    classes = draw(st.lists(names, min_size=1, max_size=4, unique=True))
    rows = st.tuples(st.sampled_from(classes), spans(size[0]), spans(size[1]))
    return tuple(size), classes, draw(st.lists(rows, max_size=5))


def through(formats, dataset):
    size, classes, rows = dataset
    rows = [(classes[0], (0, size[0]), (0, size[1])), *rows]
    annotations = [
        {"category_id": classes.index(label) + 1, "bbox": [x1, y1, x2 - x1, y2 - y1]}
        for label, (x1, x2), (y1, y2) in rows
    ]
    with tempfile.TemporaryDirectory() as scratch:
        path = build(Path(scratch, "in"), {"a.json": coco({"a.png": annotations}, classes, size)})
        Image.new("1", size).save(path / "a.png")
        for step, format_name in enumerate(formats):
            path = hgdata.convert(path, to=format_name, out=Path(scratch, str(step))).out
        data = hgdata.load(path)
    assert data.classes == classes
    [found] = boxes(data).values()
    assert [row[0] for row in found] == [row[0] for row in rows]
    wanted = [(x1, y1, x2, y2) for _, (x1, x2), (y1, y2) in rows]
    return max(
        abs(a - b)
        for row, box in zip(found, wanted, strict=True)
        for a, b in zip(row[1:], box, strict=True)
    )


@settings(max_examples=150)
@given(datasets())
@example(((16384, 8), ["palm"], [("palm", (10.01, 9000.99), (0.0098, 7.9902))]))
def test_coco_voc_yolo_coco_moves_no_box(dataset):
    assert through(["voc", "yolo", "coco"], dataset) <= 0.01


@settings(max_examples=60)
@given(st.lists(st.sampled_from(BOX_FORMATS), min_size=1, max_size=4), datasets())
def test_no_chain_moves_a_box(formats, dataset):
    assert through(formats, dataset) <= 0.01


@pytest.mark.parametrize(("source", "target"), list(permutations((*BOX_FORMATS, "folders"), 2)))
def test_any_format_converts_to_any_other_and_is_detected(root, source, target):
    small_voc(root / "train")
    small_voc(root / "test")
    hgdata.convert(root, to=source, out="first")
    Path("first/.hgdata.json").unlink()  # so that the format must be told from the files
    hgdata.convert("first", to=target, out="second")
    Path("second/.hgdata.json").unlink()
    data = hgdata.load("second")
    has_boxes = "folders" not in (source, target)
    assert data.classes == ["palm"]
    assert sorted(subsets(data).values()) == sorted(["train", "test"] * (2 if has_boxes else 1))
    assert (
        data.objects[["x1", "y1", "x2", "y2"]].values.tolist()
        == [[20, 10, 100, 60]] * 2 * has_boxes
    )
