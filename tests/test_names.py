"""Names from a dataset stay text in every path, table and page that is written."""

import csv
import os
import re
from pathlib import Path

import pytest
from builders import build, coco, contents_of, photo
from lxml import html
from shapes import TINY_CLASSIFIER

import hgdata

NAMES = ["../x", "=1+1", "<script>", "CON", "a/b", "a_b", "A_B", "..", "-rf", "$(id)", "@a", "é"]
NAMES += ["nul.txt", "x.", "a: b", "no", "'", '"a", b', "{0}%s", "$x^$", "C:\\x", "0", "x" * 240]
UNSAFE = re.compile(r"""[<>:"\\|?*]|[. ]$|^(con|nul)(\.|$)""", re.IGNORECASE)


@pytest.fixture
def data(root):
    """Each name is a class, a subject, and as far as Linux allows a folder and a file."""
    stems = [name.replace("/", "_").lstrip(".") or "dots" for name in NAMES]
    paths = [f"{stem}/{stem}{n}.jpg" for n in range(3) for stem in dict.fromkeys(stems)]
    paths += [f"{number}.jpg" for number in range(3 * len(NAMES) - len(paths))]
    rows = {path: [{"category_id": 1 + n % len(NAMES)}] for n, path in enumerate(paths)}
    document = coco(rows, NAMES)
    for number, image in enumerate(document["images"]):
        photo(root / image["file_name"], number, (200, 100))
        image["subject"] = NAMES[number // 3]
    before = contents_of(build(root, {"a.json": document}))
    yield hgdata.load(root)
    assert contents_of(root) == before
    assert set(os.listdir()) == {"out"}
    assert set(os.listdir(root.parent)) <= {"data", "home", "work"}
    for path in Path("out").rglob("*"):
        assert not UNSAFE.search(path.name)
        assert [each.lower() for each in os.listdir(path.parent)].count(path.name.lower()) == 1
        if path.suffix == ".csv":
            cells = (cell for row in csv.reader(path.read_text().splitlines()) for cell in row)
            assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


@pytest.mark.parametrize("format_name", ["yolo", "darknet", "coco", "voc", "csv", "folders"])
def test_exports_give_them_back(data, format_name):
    data.export("out", format_name)
    assert hgdata.load("out").classes == NAMES
    assert hgdata.diff(data, "out", pictures=True).differences == {}


def test_crops_and_copies(data):
    assert hgdata.crop(data, out="out/crops").classes == NAMES
    assert hgdata.degrade(data, kind="gray", out="out/gray").samples == len(data)
    assert hgdata.load("out/gray").samples.subject.tolist() == data.samples.subject.tolist()


def test_the_page_and_id_lists(data):
    hgdata.stats(data, html="out/page.html")
    page = html.parse("out/page.html").getroot()
    assert not page.xpath("//script")
    assert "<script>" in page.text_content()
    hgdata.split(data, protocol="80-20", out="out/lists")
    listed = [
        id_ for path in Path("out/lists").glob("*.txt") for id_ in path.read_text().split("\n")
    ]
    assert sorted(filter(None, listed)) == sorted(data.samples.id)


def test_a_run_and_its_answers(data):
    run = hgdata.train("quick", data, out="out/run", epochs=1, **TINY_CLASSIFIER)
    assert run.classes == NAMES
    assert hgdata.predict(run.out, data, out="out/seen").drawn == len(data)
