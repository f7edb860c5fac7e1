import csv

import pytest
from builders import BOX, boxes, build, coco, counts, refusal, subsets

import hgdata

HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax\n"
ROW = "a.jpg,200,100,palm,20,10,100,60\n"


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROW,
        "\ufeffBoxes of March\r\n\r\n" + (HEADER.upper() + ",,,,,,,\n" + ROW).replace("\n", "\r\n"),
        "sep=;\n" + (HEADER + ROW).replace(",", ";").replace(";20;", ";20,0;"),
        (HEADER + ROW).replace(",", "\t").encode("utf-16"),
        HEADER + ROW + HEADER,
        'Image Name, Label, x1, y1, x2, y2\n"a.jpg", " palm ", 20, 10, 100, 60',
        "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name\npalm,20,10,80,50,a.jpg",
        "path,x0,y0,x1,y1,label\na.jpg,20,10,100,60,palm",
        "a.jpg,20,10,100,60,palm\n",
        HEADER + "a.jpg,200,100,palm,0.1,0.1,0.5,0.6",
    ],
)
def test_spellings_of_one_box(root, text):
    assert boxes(build(root, {"boxes.csv": text, "a.jpg": None})) == {"a.jpg": [("palm", *BOX)]}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.jpg,200,100,palm,20,10,100", "ymax is missing"),
        ("a.jpg,200,100,,20,10,100,60", "no class"),
        ("a.jpg,200,100,palm,20,5,10,100,60", "9 cells"),
        ('a.jpg,200,100,palm,20,10,"1,100",60', "decimals or thousands"),
        ("a.jpg,80,50,palm,20,10,100,60", "another size"),
        ("a.jpg,200,100,fermé,20,10,100,60", "not UTF-8"),
    ],
)
def test_a_bad_row_is_named_by_its_line(root, row, cause):
    message = refusal(
        build(root, {"boxes.csv": (HEADER + ROW + row).encode("cp1252"), "a.jpg": None})
    )
    assert "boxes.csv:3" in message
    assert cause in message


def test_a_bare_x_and_y_are_ambiguous(root):
    build(root, {"boxes.csv": "file,label,x,y,w,h\na.jpg,palm,20,10,80,50", "a.jpg": None})
    assert "corner or centre" in refusal(root, format="csv")


def test_subsets_come_from_file_names(root):
    build(
        root,
        {
            "train_labels.csv": HEADER + ROW,
            "test_labels.csv": HEADER + ROW,
            "images/train/a.jpg": None,
            "images/test/a.jpg": None,
        },
    )
    assert subsets(hgdata.load(root)) == {
        "images/train/a.jpg": "train",
        "images/test/a.jpg": "test",
    }


def test_names_never_become_formulas_and_come_back_whole(root):
    names = ["=1+1", "'@x", "-", "a,b", "unused"]
    annotations = [{"category_id": number, "iscrowd": number == 1} for number in range(1, 5)]
    build(
        root,
        {"a.json": coco({"a.jpg": annotations, "b.jpg": []}, names), "a.jpg": None, "b.jpg": None},
    )
    assert counts(hgdata.convert(root, to="csv", out="out")) == {}
    with open("out/annotations.csv", newline="") as file:
        assert [row["class"] for row in csv.DictReader(file)] == ["'=1+1", "''@x", "'-", "a,b", ""]
    again = hgdata.load("out")
    assert (again.classes, list(again.objects.label), len(again)) == (names, names[:4], 2)
    assert list(again.objects.ignore) == [True, False, False, False]


def test_fractions_may_overhang_and_take_their_size_from_the_image(root):
    table = "ImageID,LabelName,XMin,XMax,YMin,YMax\na,palm,0.1,1.03,0.1,0.6"
    assert boxes(build(root, {"boxes.csv": table, "a.jpg": None})) == {
        "a.jpg": [("palm", 20, 10, 200, 60)]
    }


def test_a_header_alone_is_named(root):
    assert "no rows: a.csv" in refusal(build(root, {"a.csv": "file,class,x1,y1,x2,y2\n"}))
