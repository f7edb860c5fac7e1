"""VOC's pixel origin is chosen from the signature of the tool that wrote the files."""

import shutil
from pathlib import Path

import pytest
from builders import BOX, VOC_BOX, boxes, build, counts, voc

import hgdata
from hgdata.parents import parents_of

LABELIMG = "<path>C:\\a.jpg</path>\n<source>\n<database>Unknown</database>\n</source>"
LABEL_STUDIO = (
    "<folder>images</folder><source><database>MyDatabase</database></source>"
    "<owner><flickrid>NULL</flickrid><name>Label Studio</name></owner>"
)
ZERO_BASED = {
    "labelImg": LABELIMG,
    "CVAT": "<source><database>Unknown</database><annotation>Unknown</annotation>"
    "<image>Unknown</image></source>",
    "FiftyOne": "<path>/a.jpg</path>\n<source>\n  <database></database>\n</source>",
    "Label Studio": LABEL_STUDIO,
}
ONE_BASED = [
    "",
    "<source><database>The VOC2007 Database</database></source>",
    "<path>a.jpg</path><source><database>roboflow.ai</database></source>",
]


def write_voc(root, corners, *signatures):
    for index, signature in enumerate(signatures):
        build(root, {f"{index}.jpg": None, f"{index}.xml": voc(("palm", corners), more=signature)})
    return root


def get_corners(data):
    return {row[1:] for rows in boxes(data).values() for row in rows}


@pytest.mark.parametrize("writer", ZERO_BASED)
def test_zero_based_writer_is_printed_recorded_and_keeps_its_boxes(root, cli, writer):
    result = cli("import", write_voc(root, BOX, ZERO_BASED[writer]), "--name", "set")
    assert f"counted from 0, as {writer} writes them" in result.stderr
    data = hgdata.load("set")
    assert (get_corners(data), data._manifest.history[0]["voc_offset"]) == ({BOX}, False)


@pytest.mark.parametrize("signature", ONE_BASED)
def test_other_writers_get_the_devkit_rule(root, caplog, signature):
    assert get_corners(write_voc(root, VOC_BOX, signature)) == {BOX}
    assert "counted from 1" in caplog.text


def test_option_overrides_the_signature(root, cli):
    cli("convert", write_voc(root, VOC_BOX, LABELIMG), "--to=coco", "--out=out", "--voc-offset")
    assert get_corners("out") == {BOX}


def test_majority_decides_for_all_files(root):
    data = hgdata.load(write_voc(root, BOX, LABELIMG, "", LABELIMG))
    assert (get_corners(data), counts(data)) == ({BOX}, {"voc-mixed-writers": 1})


@pytest.mark.parametrize("signature", [LABELIMG, LABEL_STUDIO])
def test_export_counts_from_1_and_reads_back_without_its_marker(root, signature):
    hgdata.convert(write_voc(root, BOX, signature), to="voc", out="out")
    assert "<xmin>21</xmin>" in Path("out/Annotations/0.xml").read_text()
    shutil.copytree("out", "copy", ignore=shutil.ignore_patterns(".*"))
    assert get_corners("out") == get_corners("copy") == {BOX}


@pytest.mark.parametrize(("corners", "voc_offset"), [(BOX, None), (VOC_BOX, True)])
def test_parents_are_reread_with_the_recorded_rule(root, corners, voc_offset):
    hgdata.crop(write_voc(root, corners, LABELIMG), out="crops", voc_offset=voc_offset)
    parents = parents_of(hgdata.load("crops")._manifest, {"0.jpg"})
    assert parents.samples[0].objects[0].box == BOX
