import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from builders import BOX, COCO_BOX, VOC_BOX, boxes, build, coco, counts, refusal, subsets, voc

import hgdata

PALM = ("palm", VOC_BOX)
CLEAN = voc(PALM)
ONE_PALM = {"a.jpg": [("palm", *BOX)]}


def written_corners(out, stem="a"):
    found = ET.parse(Path(out, f"Annotations/{stem}.xml")).iterfind("object/bndbox")
    return [[corner.text for corner in box] for box in found]


@pytest.mark.parametrize(
    "xml",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        '\n\n<?xml version="1.0" encoding="utf-8"?>' + CLEAN,
        CLEAN.replace("<annotation>", '<annotation xmlns="urn:x" verified="yes"><!-- checked -->'),
        CLEAN.replace("object>", "Object>").replace("xmin>", "XMin>").replace("size>", "Size>"),
        CLEAN.replace("palm", "\n  <![CDATA[palm]]> "),
        voc(("palm", ("2.1e+01", "11.0", " 100 ", "60,0")), size=("200.0", "")),
        voc(("palm", (100, 60, 21, 11))),
        voc(PALM, more="<path>D:\\R&D\\手势\\a.jpg</path>").encode("gbk"),
        voc(PALM, size=(0, 0), filename="renamed.png"),
        voc((*PALM, "<part><name>thumb</name><bndbox><xmin>1</xmin></bndbox></part>")),
    ],
)
def test_spellings_of_one_box(root, xml):
    assert boxes(build(root, {"a.xml": xml, "a.jpg": None})) == ONE_PALM


def test_a_declared_legacy_encoding_is_obeyed(root):
    xml = '<?xml version="1.0" encoding="windows-1252"?>' + voc(("poing fermé", VOC_BOX))
    build(root, {"a.xml": xml.encode("cp1252"), "a.jpg": None})
    assert hgdata.load(root).classes == ["poing fermé"]


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        (CLEAN[:-30], "not well-formed"),
        ("", "not well-formed"),
        (voc(("", VOC_BOX)), "no <name>"),
        (CLEAN.replace("<xmax>100</xmax>", ""), "<xmax> is missing"),
        (voc(("palm", (21, "abc", 100, 60))), "'abc', not a number"),
        (voc(("palm", (21, "nan", 100, 60))), "nan"),
        (voc(("palm", (21, 11, "1,100", 60))), "decimals or thousands"),
        (voc(("palm", (300, 11, 400, 60))), "wholly outside"),
        (CLEAN.replace("object>", "item>"), "box under <item>"),
        (voc(PALM, size=(400, 300)), "records 400 x 300"),
        ('<!DOCTYPE annotation [<!ENTITY e "palm">]>' + voc(("&e;", VOC_BOX)), "entities"),
        (voc(PALM, more="<a>" * 5000 + "</a>" * 5000), "not well-formed"),
    ],
)
def test_a_bad_file_is_named_with_its_cause_or_skipped(root, xml, cause):
    build(root, {"a.xml": CLEAN, "a.jpg": None, "bad.xml": xml, "bad.jpg": None})
    message = refusal(root)
    assert "bad.xml" in message
    assert cause in message
    data = hgdata.load(root, skip_bad=True)
    assert boxes(data) == ONE_PALM
    assert counts(data)["skipped-bad"] == 1


def test_all_bad_files_are_listed_at_once_up_to_a_limit(root):
    build(
        root,
        {
            f"{n:02}.{kind}": "<annotation>" if kind == "xml" else None
            for n in range(25)
            for kind in ("xml", "jpg")
        },
    )
    message = refusal(root)
    assert "25 problems" in message
    assert "19.xml" in message
    assert "and 5 more" in message


def test_the_offset_is_the_devkits_and_can_be_turned_off(root):
    build(root, {"a.xml": CLEAN, "a.jpg": None})
    assert boxes(hgdata.load(root, voc_offset=False)) == {"a.jpg": [("palm", *VOC_BOX)]}
    hgdata.load(root).export("plain", "voc", voc_offset=False)
    assert written_corners("plain") == [["20", "10", "100", "60"]]
    assert boxes("plain") == {"JPEGImages/a.jpg": [("palm", *BOX)]}  # the choice was recorded


def test_corners_of_zero_and_size_plus_one_change_once(root):
    build(root, {"a.xml": voc(("palm", (0, 0, 201, 101))), "a.jpg": None})
    first = hgdata.convert(root, to="voc", out="first")
    second = hgdata.convert("first", to="voc", out="second")
    assert written_corners("first") == written_corners("second") == [["1", "1", "200", "100"]]
    assert counts(first) == {"voc-zero-corner": 1, "box-clipped": 1}
    assert counts(second) == {}


def test_decimals_are_kept_and_a_thin_box_is_not_reversed(root):
    annotations = [{"bbox": [20.004, 10.25, 79.999, 50.5]}, {"bbox": [30.5, 10, 0.25, 5]}]
    build(root, {"a.json": coco({"a.jpg": annotations}), "a.jpg": None})
    hgdata.convert(root, to="voc", out="out")
    assert written_corners("out") == [
        ["21", "11.25", "100", "60.75"],
        ["31.5", "11", "30.75", "15"],
    ]
    assert boxes("out")["JPEGImages/a.jpg"][1] == ("palm", 30.5, 10, 30.75, 15)


def test_flags_parts_and_unknown_tags_survive(root):
    tags = "<pose>Left</pose><truncated>1</truncated><difficult>1</difficult><handside>0</handside>"
    parts = "<part><name>thumb</name></part><part><name>index</name></part>"
    build(root, {"a.xml": voc((*PALM, tags, parts)), "a.jpg": None})
    hgdata.convert(root, to="voc", out="out")
    written = ET.parse("out/Annotations/a.xml").find("object")
    kept = [written.findtext(tag) for tag in ("pose", "truncated", "difficult", "handside")]
    assert kept == ["Left", "1", "1", "0"]
    assert [part.findtext("name") for part in written.iterfind("part")] == ["thumb", "index"]


def test_a_crowd_becomes_difficult_and_markup_stays_text(root):
    name = '<b>&"R"'
    build(
        root, {"a.json": coco({"a.jpg": [{"bbox": COCO_BOX, "iscrowd": 1}]}, [name]), "a.jpg": None}
    )
    hgdata.convert(root, to="voc", out="out")
    written = ET.parse("out/Annotations/a.xml").find("object")
    assert (written.findtext("name"), written.findtext("difficult")) == (name, "1")


def test_a_roboflow_polygon_is_an_outline(root):
    polygon = (
        "<polygon><x1>21</x1><y1>11</y1><x2>101</x2><y2>11</y2><x3>21</x3><y3>61</y3></polygon>"
    )
    build(root, {"a.xml": voc((*PALM, polygon)), "a.jpg": None})
    assert list(hgdata.load(root).objects.segmentation[0][0]) == [20, 10, 100, 10, 20, 60]


def test_image_sets_give_the_split_and_unlisted_images_stay_out_of_train(root):
    files = {f"Annotations/{s}.xml": CLEAN for s in "abcd"} | {
        f"JPEGImages/{s}.jpg": None for s in "abcd"
    }
    lists = {
        "trainval": "a\r\nb\r\ngone\r\n",
        "val": "b.jpg\n",
        "test": "c\n",
        "train_test": "a 1\n",
    }
    build(root, files | {f"ImageSets/Main/{name}.txt": text for name, text in lists.items()})
    data = hgdata.load(root)
    assert subsets(data) == {
        "JPEGImages/a.jpg": "train",
        "JPEGImages/b.jpg": "val",
        "JPEGImages/c.jpg": "test",
    }
    assert counts(data) == {"image-absent": 1, "not-in-split": 1}
    for format_name in ("voc", "coco", "yolo", "darknet", "csv"):
        assert data.export(format_name, format_name).subsets == {
            "train": 1,
            "val": 1,
            "test": 1,
            "unassigned": 1,
        }
        again = hgdata.load(format_name)
        assert (len(again), sorted(subsets(again).values())) == (4, ["test", "train", "val"])


def test_two_years_of_a_devkit_keep_their_own_lists(root):
    for year, subset in (("VOC2007", "test"), ("VOC2012", "train")):
        files = {
            "Annotations/a.xml": CLEAN,
            "JPEGImages/a.jpg": None,
            "SegmentationClass/a.png": None,
        }
        build(root / year, files | {f"ImageSets/Main/{subset}.txt": "a"})
    assert subsets(hgdata.load(root)) == {
        "VOC2007/JPEGImages/a.jpg": "test",
        "VOC2012/JPEGImages/a.jpg": "train",
    }


def test_filename_is_asked_only_where_the_stem_finds_no_single_image(root):
    build(
        root,
        {
            "Annotations/1.xml": voc(PALM, filename="C:\\photos\\named.jpg"),
            "Annotations/twin.xml": voc(PALM, filename="twin.png"),
            "Annotations/own.xml": voc(filename="named.jpg"),
            "Annotations/stale.xml": voc(PALM, filename="own.jpg"),
            **dict.fromkeys(
                f"images/{name}" for name in ("named.jpg", "twin.jpg", "twin.png", "own.jpg")
            ),
        },
    )
    data = hgdata.load(root)
    labelled = [path for path, found in boxes(data).items() if found]
    assert labelled == ["images/named.jpg", "images/twin.png"]
    assert counts(data) == {"image-absent": 1, "no-label-file": 1, "paired-by-filename": 2}


def test_annotations_without_images_convert_if_they_record_sizes(root):
    build(root, {"a.xml": CLEAN})
    hgdata.convert(root, to="yolo", out="out")
    assert list(map(float, Path("out/labels/train/a.txt").read_text().split())) == [
        0,
        0.3,
        0.35,
        0.4,
        0.5,
    ]
    build(root, {"b.xml": voc(PALM, size=(0, 0))})
    assert "b.xml: records no size" in refusal(root)


def test_class_order_is_the_label_maps_else_natural(root):
    build(root, {"a.xml": voc(("sign10", VOC_BOX), ("sign2", VOC_BOX)), "a.jpg": None})
    assert hgdata.load(root).classes == ["sign2", "sign10"]
    cvat = "# label:color_rgb:parts:actions\nbackground:0,0,0::\n"
    cvat += "sign10:1,2,3::\nunused:::\nsign2:4,5,6::\n"
    assert hgdata.load(build(root, {"labelmap.txt": cvat})).classes == ["sign10", "unused", "sign2"]


@pytest.mark.parametrize("where", ["splits/{}.txt", "set/{}.txt", "set/ImageSets/Main/hand_{}.txt"])
def test_split_lists_are_found_wherever_they_lie(root, where):
    files = {"set/a.xml": CLEAN, "set/b.xml": CLEAN, "set/a.jpg": None, "set/b.jpg": None}
    build(root, files | {where.format("train"): "a  1\n", where.format("test"): "b -1\n"})
    assert subsets(hgdata.load(root)) == {"set/a.jpg": "train", "set/b.jpg": "test"}


def test_a_cvat_rotation_turns_the_box_once(root):
    turned = (
        "<attributes><attribute><name>rotation</name><value>90</value></attribute></attributes>"
    )
    build(root, {"a.xml": voc(("palm", (36, -4, 85, 75), turned)), "a.jpg": None})
    hgdata.convert(root, to="voc", out="out")
    assert boxes("out") == {"JPEGImages/a.jpg": [("palm", *BOX)]}


def test_an_unlabelled_folder_is_counted(root):
    build(root, {"train/a.xml": CLEAN, "train/a.jpg": None, "test/b.jpg": None})
    assert counts(hgdata.load(root)) == {"image-not-listed": 1}
