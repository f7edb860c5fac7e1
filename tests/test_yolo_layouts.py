"""Every row layout that Ultralytics' `Results.save_txt` writes, and rows that only resemble one."""

from itertools import product
from math import cos, sin, tau

import pytest
from builders import BOX, YOLO_BOX, boxes, build, refusal

import hgdata

# Centre x, centre y, width and height. The second is large and on the image's diagonal, where its
# values resemble two vertices of a polygon.
HANDS = (0.3, 0.35, 0.4, 0.5), (0.55, 0.55, 0.7, 0.7)
EXPECTED_BOXES = BOX, (40, 20, 180, 90)
GEOMETRIES = "box", "polygon", "obb", "pose2", "pose3"


def format_row(hand, geometry, confidence=None, track_id=None):
    """Return a row as `save_txt` formats it."""
    x, y, width, height = hand

    def list_ellipse_points(count, scale):
        angles = [tau * index / count for index in range(count)]
        return [(x + cos(a) * width * scale, y + sin(a) * height * scale) for a in angles]

    parts = {
        "box": [hand],
        "polygon": list_ellipse_points(12, 0.5),
        "obb": list_ellipse_points(4, 0.5),
        "pose2": [hand, *list_ellipse_points(21, 0.4)],
        "pose3": [hand, *((*point, 0.93) for point in list_ellipse_points(21, 0.4))],
    }[geometry]
    values = [0, *(value for part in parts for value in part), confidence, track_id]
    return " ".join(f"{value:g}" for value in values if value is not None)


def write_dataset(root, *label_texts, config=""):
    files = {"data.yaml": f"names: [palm]\n{config}"}
    for index, text in enumerate(label_texts):
        files |= {f"images/{index}.jpg": None, f"labels/{index}.txt": text}
    return build(root, files)


def assert_boxes(data, expected):
    actual = [row[1:] for rows in boxes(data).values() for row in rows]
    assert actual == [pytest.approx(box, abs=0.01) for box in expected]


@pytest.mark.parametrize(
    ("geometry", "confidence", "is_tracked"), list(product(GEOMETRIES, [None, 0.87], [False, True]))
)
def test_save_txt_rows_load_and_give_ap_1(root, geometry, confidence, is_tracked):
    rows = [
        format_row(hand, geometry, confidence, track_id if is_tracked else None)
        for track_id, hand in enumerate(HANDS, 1)
    ]
    data = hgdata.load(write_dataset(root / "predicted", "\n".join(rows), rows[0]))
    assert_boxes(data, [*EXPECTED_BOXES, BOX])
    annotations = [a for sample in data._manifest.samples for a in sample.objects]
    assert {annotation.score for annotation in annotations} == {confidence}
    track_ids = [(annotation.extra or {}).get("track_id") for annotation in annotations]
    assert track_ids == ([1, 2, 1] if is_tracked else [None] * 3)
    assert len(data._manifest.keypoint_names) == (21 if "pose" in geometry else 0)

    box_rows = [format_row(hand, "box") for hand in HANDS]
    ground_truth = write_dataset(root / "truth", "\n".join(box_rows), box_rows[0])
    metrics = hgdata.evaluate(ground_truth, predictions=root / "predicted/labels", save=False)
    assert metrics.ap == pytest.approx(1)


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_single_row_with_track_id_1_is_no_polygon_vertex(root, geometry):
    data = hgdata.load(write_dataset(root, format_row(HANDS[0], geometry, 0.87, 1)))
    assert_boxes(data, [BOX])
    assert list(data.objects.score) == [0.87]


@pytest.mark.parametrize("dimensions", [2, 3])
def test_declared_keypoint_shape_allows_confidence_and_track_id(root, dimensions):
    suffixes = (None, None), (0.87, None), (None, 2), (0.87, 1)
    rows = [format_row(HANDS[1], f"pose{dimensions}", *suffix) for suffix in suffixes]
    data = hgdata.load(write_dataset(root, *rows, config=f"kpt_shape: [21, {dimensions}]"))
    assert_boxes(data, [EXPECTED_BOXES[1]] * 4)


def test_frames_without_confirmed_tracks_mix_with_tracked_ones(root):
    data = hgdata.load(write_dataset(root, f"0 {YOLO_BOX} 0.8", f"0 {YOLO_BOX} 0.9 1"))
    assert_boxes(data, [BOX, BOX])


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("0 0.1 0.1 0.5 0.1 0.5 1 0.1 1", (20, 10, 100, 100)),
        ("0 0 0.2 0.5 0.2 0.5 0.5 0 0.5", (0, 20, 100, 50)),
        ("0 0 0 1 0 1 1 0 1", (0, 0, 200, 100)),
        ("0 0.1 0.1 0.5 0.1 0.3 1", (20, 10, 100, 100)),
    ],
)
def test_polygon_on_the_border_keeps_its_vertices(root, row, expected):
    assert_boxes(hgdata.load(write_dataset(root, row)), [expected])


def test_vertex_or_track_id_is_rejected_where_both_fit(root):
    message = refusal(write_dataset(root, "0 0.1 0.6 0.3 0.2 0.7 0.2 0.9 0.6 0.5 1"))
    assert "could be a polygon, or a polygon + confidence + track id" in message


@pytest.mark.parametrize(
    "angles_by_file",
    [[["89.5"]], [["-30"]], [["90"]], [["0"], ["45"]], [["5", "5"]], [["0.3"], ["1.2"]]],
)
def test_angle_column_is_rejected_even_under_skip_bad(root, angles_by_file):
    texts = ["\n".join(f"0 {YOLO_BOX} {angle}" for angle in angles) for angles in angles_by_file]
    assert "labels/0.txt:1: has the sixth value" in refusal(
        write_dataset(root, *texts), skip_bad=True
    )


def test_boxes_with_angle_and_confidence_are_not_triangles(root):
    assert "fit no box" in refusal(write_dataset(root, *[f"0 {YOLO_BOX} 0.78 0.9"] * 5))


@pytest.mark.parametrize(
    ("rows", "order"),
    [
        ("0 0.1 0.1 0.5 0.6\n0 0.7 0.5 0.9 0.9", "(x1, y1, x2, y2)"),
        ("0 0.05 0.1 0.4 0.3\n0 0.5 0.05 0.3 0.4", "(x, y, width, height)"),
        (f"0 0.95 {YOLO_BOX}\n0 0.9 {YOLO_BOX}", "(confidence, centre x"),
    ],
)
def test_other_column_order_is_rejected(root, rows, order):
    assert f"valid as {order}" in refusal(write_dataset(root, rows))
