"""COCO and table dialects: followed where the data shows them, else rejected with the fix."""

import json
from html import escape
from math import inf, nan

import pytest
from builders import (
    BOX,
    VOC_BOX,
    YOLO_BOX,
    boxes,
    build,
    coco,
    counts,
    refusal,
    subsets,
    voc,
    written_coco,
    zipped,
)
from pycocotools.coco import COCO

import hgdata

PALM = [("palm", *BOX)]
HEADER = ["filename", "class", "xmin", "ymin", "xmax", "ymax"]
TABLE = "filename,class,xmin,ymin,xmax,ymax\n"
RIGHT_CORNERS = [120, 30, 190, 90]
POLYGON = [[20, 10, 100, 10, 20, 60]]


def write_coco(root, *annotations, **top_level):
    return build(root, {"a.json": coco({"a.jpg": list(annotations)}) | top_level, "a.jpg": None})


def make_workbook(**rows_by_sheet):
    """Return the bytes of an .xlsx file. A string that starts with # is an error cell."""

    def format_cell(value):
        if not isinstance(value, str):
            return f"<c><v>{value}</v></c>"
        if value.startswith("#"):
            return f'<c t="e"><v>{value}</v></c>'
        return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'

    schemas = "http://schemas.openxmlformats.org"
    relationships = f"{schemas}/officeDocument/2006/relationships"
    files, sheets, links = {}, "", ""
    for index, (name, rows) in enumerate(rows_by_sheet.items(), 1):
        cells = "".join(f"<row>{''.join(map(format_cell, row))}</row>" for row in rows)
        files[f"xl/worksheets/{index}.xml"] = (
            f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
        )
        sheets += f'<sheet name="{name}" sheetId="{index}" r:id="r{index}"/>'
        links += (
            f'<Relationship Id="r{index}" Type="{relationships}/worksheet" '
            f'Target="worksheets/{index}.xml"/>'
        )
    files["xl/workbook.xml"] = (
        f'<workbook xmlns:r="{relationships}"><sheets>{sheets}</sheets></workbook>'
    )
    files["xl/_rels/workbook.xml.rels"] = f"<Relationships>{links}</Relationships>"
    files["_rels/.rels"] = (
        f'<Relationships><Relationship Id="r" Type="{relationships}/officeDocument" '
        'Target="xl/workbook.xml"/></Relationships>'
    )
    return zipped(files)


@pytest.mark.parametrize(
    "annotation",
    [
        {"bbox": BOX, "bbox_mode": 0},
        {"bbox": BOX, "bbox_mode": "BoxMode.XYXY_ABS"},
        {"bbox": BOX, "bbox_format": "xyxy"},
        {"bbox_mode": 1.0},
        {"bbox": [0.1, 0.1, 0.5, 0.6], "bbox_mode": 2},
        {"bbox": [0.1, 0.1, 0.4, 0.5], "bbox_mode": 3},
        {"bbox": [60, 35, 50, 80, 90], "bbox_mode": 4},
        {"bbox": BOX, "area": 4000},
        {"bbox": BOX, "segmentation": POLYGON},
        {"bbox": [60, 35, 80, 50], "segmentation": POLYGON},
        {"bbox": [10, 20, 60, 100], "segmentation": POLYGON},
    ],
)
def test_coco_box_order_is_followed_and_exported_as_xywh(root, annotation):
    hgdata.convert(write_coco(root, annotation), to="coco", out="out")
    [exported] = written_coco("out")["annotations"]
    assert exported["bbox"] == pytest.approx([20, 10, 80, 50])
    assert not exported.keys() & {"bbox_mode", "bbox_format"}


def test_coco_box_mode_of_the_whole_file_is_followed(root):
    assert boxes(write_coco(root, {"bbox": BOX}, bbox_format="xyxy")) == {"a.jpg": PALM}


def test_coco_rotated_box_turns_counterclockwise(root):
    data = hgdata.load(write_coco(root, {"bbox": [100, 50, 60, 2, 30], "bbox_mode": 4}))
    left_y, right_y, _, _ = data.objects.segmentation[0][0][1::2]
    assert right_y == pytest.approx(left_y - 30)


@pytest.mark.parametrize(
    ("annotations", "reason"),
    [
        ([{"bbox_mode": 9}], "box mode 9"),
        ([{"bbox": RIGHT_CORNERS}] * 2 + [{"bbox": BOX}], "valid as (x1, y1, x2, y2)"),
        ([{"segmentation": [[0.1, 0.1, 0.5, 0.1, 0.1, 0.6]]}] * 3, "match their own polygons"),
    ],
)
def test_coco_boxes_that_contradict_the_file_are_rejected(root, annotations, reason):
    assert reason in refusal(write_coco(root, *annotations))


def test_boxes_that_overhang_in_every_order_are_clipped(root):
    data = hgdata.load(write_coco(root, *[{"bbox": [-20, -20, 240, 140]}] * 3))
    assert counts(data) == {"box-clipped": 3}


@pytest.mark.parametrize(
    ("files", "order"),
    [
        ({"a.csv": TABLE + "a.jpg,palm,120,30,70,60\n" * 2}, "x, y, width, height"),
        ({"a.csv": "file,left,top,w,h\n" + "a.jpg,120,30,190,90\n" * 2}, "x1, y1, x2, y2"),
        ({"a.csv": "a.jpg,30,120,90,190,palm\n" * 2}, "y1, x1, y2, x2"),
        ({"a.xml": voc(*[("palm", (120, 30, 70, 60))] * 2)}, "x, y, width, height"),
    ],
)
def test_other_column_order_is_rejected(root, files, order):
    assert f"valid as ({order})" in refusal(build(root, files | {"a.jpg": None}))


def test_coco_with_nan_is_read_like_pycocotools(root):
    annotations = [
        {"area": nan, "score": nan, "depth": -inf, "note": "NaN"},
        {"keypoints": [30, 20, 2, nan, nan, 0]},
        {"segmentation": [[20, 10, nan, 10, 20, 60]]},
        {"bbox": [nan] * 4, "segmentation": POLYGON},
    ]
    data = hgdata.load(write_coco(root, *annotations, info={"mean": nan}))
    assert boxes(data) == {"a.jpg": PALM * len(COCO(root / "a.json").anns)}
    assert counts(data) == {"not-a-number": 11, "polygon-not-a-number": 1}
    assert list(data.objects.keypoints[1]) == [30, 20, 2, 0, 0, 0]
    data.export("out", "coco")
    assert written_coco("out")["annotations"][0]["note"] == "NaN"


def test_coco_box_of_nan_rejects_only_its_image(root):
    document = coco({"a.jpg": [{}], "b.jpg": [{"bbox": [nan, 1, 2, 3]}]})
    build(root, {"a.json": document, "a.jpg": None, "b.jpg": None})
    assert "annotation 2 is bad" in refusal(root)
    assert boxes(hgdata.load(root, skip_bad=True)) == {"a.jpg": PALM}


@pytest.mark.parametrize(
    ("delimiter", "fields", "expected"),
    [
        (";", ["", "20,5", "10", "1.100", "1.050"], (20.5, 10, 1100, 1050)),
        (";", ["1.920", "20", "10", "1.100", "1.050"], (20, 10, 1100, 1050)),
        (";", ["", "20", "10", "1.100,5", "1.050"], (20, 10, 1100.5, 1050)),
        (";", ["", "20.5", "10", "1,100", "50.125"], (20.5, 10, 1100, 50.125)),
        (";", ["", "20.125", "10.500", "100.250", "60.000"], (20.125, 10.5, 100.25, 60)),
        (";", ["", "20,125", "10,500", "100,250", "60,000"], (20.125, 10.5, 100.25, 60)),
        ("\t", ["", "20,5", "10", "1.100", "1.050"], (20.5, 10, 1100, 1050)),
        ("\t", ["", "20.125", "10", "100", "60"], (20.125, 10, 100, 60)),
        (";", ["", "20", "10", "1.100", "1.050"], None),
        (";", ["", "20", "10", "1,100", "1,050"], None),
    ],
)
def test_decimal_mark_is_inferred_or_the_table_is_rejected(root, delimiter, fields, expected):
    rows = [["filename", "class", "width", *HEADER[2:]], ["a.png", "palm", *fields]]
    build(root, {"a.csv": "\n".join(map(delimiter.join, rows)), "a.png": (1920, 1080)})
    if expected:
        assert boxes(root) == {"a.png": [("palm", *expected)]}
    else:
        assert f"a.csv:2: xmax is {fields[3]}" in refusal(root)


def test_table_of_quadrilaterals_gives_their_bounding_boxes(root):
    text = "file,class,x1,y1,x2,y2,x3,y3,x4,y4\na.jpg,palm,60,10,100,35,60,60,20,35"
    assert boxes(build(root, {"a.csv": text, "a.jpg": None})) == {"a.jpg": PALM}


def test_table_with_an_angle_is_rejected(root):
    text = "file,x1,y1,x2,y2,angle\na.jpg,20,10,100,60,0\na.jpg,20,10,100,60,30"
    assert "a.csv:3: has the angle 30" in refusal(build(root, {"a.csv": text, "a.jpg": None}))


@pytest.mark.parametrize("outside", ["", "images/", "output/"])
@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_subset_table_takes_no_image_from_outside_its_directory(root, outside, suffix):
    names = ["a.jpg", "b.jpg", "c.jpg"]
    content = {
        "csv": TABLE + "".join(f"{name},palm,20,10,100,60\n" for name in names),
        "json": coco({name: [{}] for name in names}),
    }[suffix]
    paths = ["test/a.jpg", "test/b.jpg", *(outside + name for name in names)]
    data = hgdata.load(build(root, {f"test_labels.{suffix}": content, **dict.fromkeys(paths)}))
    assert boxes(data) == {"test/a.jpg": PALM, "test/b.jpg": PALM}
    assert counts(data).items() >= {"image-absent": 1, "image-not-listed": 3}.items()


@pytest.mark.parametrize("stem", ["3fa8c21d-my_hand_1", "77b0e9aa__my hand (1)"])
@pytest.mark.parametrize("format_name", ["yolo", "voc", "coco", "csv"])
def test_label_studio_upload_prefix_finds_the_original_image(root, stem, format_name):
    files = {
        "yolo": {f"labels/{stem}.txt": f"0 {YOLO_BOX}", "classes.txt": "palm"},
        "voc": {f"Annotations/{stem}.xml": voc(("palm", VOC_BOX), filename=f"{stem}.jpg")},
        "coco": {"result.json": coco({f"/data/upload/18/{stem}.jpg": [{}]})},
        "csv": {"a.csv": f"{TABLE}{stem}.jpg,palm,20,10,100,60"},
    }[format_name]
    path = "images/My hand (1).jpg"
    assert boxes(build(root, files | {path: None})) == {path: PALM}


def test_yolo_labels_that_match_no_image_are_rejected(root):
    build(root, {"labels/20240131-a.txt": f"0 {YOLO_BOX}", "images/a.jpg": None})
    assert "No label file is named like an image" in refusal(root)


def test_workbook_sheets_are_read_as_subsets(root, cli):
    workbook = make_workbook(
        Train=[["Boxes of March"], [], HEADER, ["a.jpg", 7, 20, 10, 100, 60]],
        Test=[HEADER, ["b.jpg", "palm", 20.125, "10,5", 100, 60]],
        About=[["Labelled in March"]],
        Empty=[],
    )
    build(root, {"labels.xlsx": workbook, "~$labels.xlsx": b"lock", "a.jpg": None, "b.jpg": None})
    assert counts(hgdata.load(root))["files-not-read"] == 1
    cli("import", root / "labels.xlsx", "--name", "set")
    assert boxes("set") == {"a.jpg": [("7", *BOX)], "b.jpg": [("palm", 20.125, 10.5, 100, 60)]}
    assert subsets(hgdata.load("set")) == {"a.jpg": "train", "b.jpg": "test"}


def test_workbook_error_cell_is_rejected_by_sheet_and_row(root):
    workbook = make_workbook(Boxes=[HEADER, ["a.jpg", "palm", *["#REF!"] * 4]])
    build(root, {"a.xlsx": workbook, "a.jpg": None})
    assert "a.xlsx[Boxes]:2: xmin is '#REF!'" in refusal(root)


def test_corrupt_workbook_is_named(root):
    build(root, {"a.xlsx": make_workbook(Boxes=[HEADER])[:-60], "a.jpg": None})
    assert "a.xlsx" in refusal(root)
    assert "cannot be read as a workbook" in refusal(root, format="csv")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("boxes.csv", make_workbook(Boxes=[HEADER, ["a.jpg", "palm", *BOX]])),
        ("boxes.xls", TABLE + "a.jpg,palm,20,10,100,60"),
        ("boxes.txt", (TABLE + "a.jpg,palm,20,10,100,60").replace(",", "\t").encode("utf-16")),
        ("boxes.json.txt", json.dumps(coco({"a.jpg": [{}]}))),
        ("boxes", json.dumps(coco({"a.jpg": [{}]}))),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_label_file_is_read_by_its_content(root, name, content):
    data = hgdata.load(build(root, {name: content, "a.jpg": None}))
    assert boxes(data) == {"a.jpg": PALM}
    assert "files-not-read" not in counts(data)
