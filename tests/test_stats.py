import json
import os
from pathlib import Path

import numpy as np
import pytest
from builders import build, coco, image, in_store, labelled, photo, video
from PIL import Image

import hgdata


@pytest.fixture
def shown(browser):
    """Opens a dataset's page, which may ask for nothing else and log no complaint."""
    page, requests, complaints = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))

    def show(dataset, **options):
        page.goto(hgdata.stats(dataset, html="page.html", **options).html.absolute().as_uri())
        return page

    yield show
    page.close()
    assert [url.rpartition("/")[2] for url in requests if not url.startswith("data:")] == [
        "page.html"
    ]
    assert complaints == []


def test_counts(cli):
    rows = [("a", "anna", "g", ["a", "x"]), ("a", "bo", "g", ["a"]), ("b", "bo"), (None, "cy")]
    in_store(data := labelled(rows, ["train", "test", "test", "train"]))
    result = json.loads(cli("stats", "--json").stdout)
    assert result["subsets"] == {
        "train": {"samples": 2, "objects": 2, "subjects": 2, "groups": 1},
        "test": {"samples": 2, "objects": 1, "subjects": 1, "groups": 1},
    }
    assert result["classes"]["x"]["objects"] == {"total": 1, "train": 1, "test": 0}
    assert result["classes"]["a"]["samples"] == {"total": 2, "train": 1, "test": 1}
    assert result["subjects"]["bo"] == {"total": 2, "train": 0, "test": 2}
    assert ["bo", "2", "0", "2"] in [line.split() for line in cli("stats").stdout.splitlines()]
    assert hgdata.stats(data) == hgdata.stats("set")


def test_folds_and_several_splits(cli):
    in_store(labelled([("a", f"p{n}") for n in range(3) for _ in range(n + 1)]))
    hgdata.split("set", protocol="leave-one-subject-out", name="loso")
    assert [hgdata.stats("set", fold=k).subsets["test"].samples for k in (None, 2)] == [1, 3]
    hgdata.split("set", folds=2)
    assert "Other splits, for --split: loso\n\nSplit 2-fold, fold 0" in cli("stats").stdout
    assert "--fold from 0 to 1" in cli("stats", "--split", "2-fold", "--fold", 2, code=2).stderr


def test_the_correlation_is_that_of_the_yolo_rows():
    hgdata.fetch("demo", limit=12)
    hgdata.convert("demo", to="yolo", media="none", out="out")
    rows = np.array([np.loadtxt(path) for path in Path("out/labels").rglob("*.txt")])
    assert np.array(hgdata.stats("demo").correlation) == pytest.approx(
        np.corrcoef(rows.T), abs=1e-4
    )


def test_boxes_are_drawn_on_what_they_mark(root, shown):
    image(root / "a.jpg", orientation=6)
    page = shown(build(root, {"a.json": coco({"a.jpg": [{}]})}))
    assert page.locator("#boxes .cell").count() == 2
    box = page.locator("#pictures .box")
    box.screenshot(path="box.png")
    inside = np.array(Image.open("box.png").convert("L"))[18:-4, 4:-4]
    assert inside.min() > 200
    assert box.bounding_box()["width"] / page.locator("img").bounding_box()[
        "width"
    ] == pytest.approx(0.4, abs=0.01)


def test_names_stay_text_and_no_path_is_told(root, shown, tmp_path):
    name = '</title></style><script>document.title="x"</script><img src=//x onerror=1>"'
    for subset in ("train", "test"):
        photo(root / f"{subset}/<b>.jpg", 1, (200, 100))
        document = coco({"<b>.jpg": [{}]}, [name])
        document["images"][0]["subject"] = name
        document["images"].append({"id": 2, "file_name": str(tmp_path / "my photos/gone.jpg")})
        build(root, {f"{subset}/a.json": document})
    page = shown(root)
    assert (page.title(), page.locator("script").count()) == ("data: dataset summary", 0)
    assert name in page.locator("#classes").inner_text()
    assert page.locator(".badge.error").all_inner_texts() == ["error", "leak", "leak"]
    assert page.locator(".pairs img").count() == 2
    assert str(tmp_path) not in page.content()
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_clip_lengths(root, shown):
    for number, frames in enumerate((5, 5, 30)):
        video(root / f"wave/{number}.mp4", frames, size=(64, 48 + 2 * number))
    page = shown(root)
    bars = page.locator("#lengths .plot").first.locator("title").all_text_contents()
    assert [bar for bar in bars if not bar.endswith(": 0")] == [
        "5 to under 6: 2",
        "30 to under 31: 1",
    ]
    assert page.evaluate("[...document.images].map(each => each.naturalWidth)") == [64] * 3


def test_a_page_replaces_only_a_page(root, cli):
    photo(root / "a/1.jpg", 1)
    photo(root / "b/1.jpg", 2)
    Path("mine.html").write_text("<p>mine")
    assert (
        "not a page that hgdata wrote"
        in cli("stats", root, "--html", "mine.html", "--overwrite", code=2).stderr
    )
    cli("stats", root, "--html", "new/page.html")
    cli("stats", root, "--html", "new/page.html", code=2)
    cli("stats", root, "--html", "new/page.html", "--overwrite", "--pictures", 0)
    assert "<img" not in Path("new/page.html").read_text()
    assert os.listdir("new") == ["page.html"]
