"""An export never costs anyone a file, and is whole or absent."""

import os
import shutil
import subprocess
import time
from itertools import count
from pathlib import Path

import pytest
from builders import HGDATA, VOC_BOX, build, coco, contents_of, counts, image, small_voc, voc
from hypothesis import given
from hypothesis import strategies as st

import hgdata
from hgdata.formats.naming import export_names
from hgdata.output import Marker, staged
from hgdata.report import Report


def test_only_our_own_files_are_replaced_and_only_when_asked(root):
    hgdata.convert(small_voc(root), to="voc", out="out")
    build("out", {"runs/best.pt": "weights"})
    with pytest.raises(hgdata.UsageError, match="--overwrite"):
        hgdata.convert(root, to="yolo", out="out")
    hgdata.convert(root, to="yolo", out="out", overwrite=True)
    assert sorted(os.listdir("out")) == [".hgdata.json", "data.yaml", "images", "labels", "runs"]
    assert Path("out/runs/best.pt").read_text() == "weights"


def test_a_users_file_in_the_way_stops_the_overwrite(root):
    hgdata.convert(small_voc(root), to="yolo", out="out")
    before = contents_of(build("out", {"classes.txt": "mine"}))
    with pytest.raises(hgdata.UsageError, match=r"your own classes\.txt"):
        hgdata.convert(root, to="voc", out="out", overwrite=True)
    assert contents_of("out") == before


def test_foreign_folders_inputs_and_stored_datasets_are_never_replaced(root, store):
    hgdata.convert(small_voc(root), to="yolo", out="first")
    hgdata.convert("first", to="coco", out="linked", media="link")
    hgdata.import_dataset("first", "stored")
    build("theirs", {"notes.txt": "x"})
    before = contents_of(root.parent)
    for source, out, cause in (
        (root, "theirs", "did not write"),
        (root, root, "did not write"),
        (root, "theirs/notes.txt", "not a folder"),
        (root, store / "datasets/stored", "manifest files"),
        ("first", "first", "holds the input"),
        ("linked", "first", "holds the input"),
        ("stored", "first", "holds the input"),
    ):
        with pytest.raises(hgdata.UsageError, match=cause):
            hgdata.convert(source, to="voc", out=out, overwrite=True)
    assert contents_of(root.parent) == before


def test_the_empty_working_folder_can_be_the_output(root):
    hgdata.convert(small_voc(root), to="yolo", out=".")
    assert sorted(os.listdir()) == [".hgdata.json", "data.yaml", "images", "labels"]


def test_a_failure_midway_leaves_the_earlier_output_and_nothing_else(root):
    data = hgdata.load(small_voc(root))
    data.export("out", "yolo")
    before = contents_of(".")
    image(root / "b.jpg", (50, 50))
    for out in ("out", "new"):
        with pytest.raises(hgdata.DataError, match="is now 50 x 50"):
            data.export(out, "voc", overwrite=True)
    assert (contents_of("."), os.listdir()) == (before, ["out"])


def test_a_killed_export_leaves_no_output_and_the_next_one_finishes(root):
    names = {f"{number}.jpg": [{}] for number in range(20_000)}
    command = [
        *HGDATA,
        "convert",
        build(root, {"a.json": coco(names)}),
        "--to",
        "voc",
        "--out",
        "out",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while not Path(".out.hgdata-partial/new/Annotations/0.xml").exists():
            assert process.poll() is None
            time.sleep(0.002)
        process.kill()
        process.communicate(timeout=20)  # returns only once the helpers have gone too
    assert not Path("out").exists()
    subprocess.run(command, check=True, capture_output=True)
    assert (os.listdir(), len(os.listdir("out/Annotations"))) == (["out"], 20_000)


def test_a_second_writer_is_turned_away(root):
    with staged(Path("out").resolve(), Marker("voc"), overwrite=False) as folder:
        (folder / "first").touch()
        with pytest.raises(hgdata.UsageError, match="Another hgdata process"):
            hgdata.convert(small_voc(root), to="yolo", out="out")
    assert sorted(os.listdir("out")) == [".hgdata.json", "first"]


def test_copies_are_independent_and_links_are_not_copies(root):
    data = hgdata.load(small_voc(root))
    (root / "a.jpg").chmod(0o444)
    for media in ("copy", "link", "none"):
        data.export(media, "yolo", media=media)
    copy = Path("copy/images/train/a.jpg")
    assert not copy.samefile(root / "a.jpg")
    assert copy.stat().st_mode & 0o200
    assert Path("link/images/train/a.jpg").samefile(root / "a.jpg")
    assert os.listdir("none/images/train") == []


def test_a_dry_run_reports_and_writes_nothing(root):
    build(
        root,
        {
            "a.jpg": None,
            "a.xml": voc(("palm", VOC_BOX, "<difficult>1</difficult><pose>Left</pose>")),
        },
    )
    result = hgdata.convert(root, to="darknet", dry_run=True)
    assert counts(result) == {"ignore-flags": 1, "object-attributes": 1, "val-is-train": 1}
    assert (result.out, os.listdir()) == (Path("data-darknet"), [])


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["x/a.jpg", "y/b c.PNG"], ["a.jpg", "b c.PNG"]),
        (["s1/rgb/1.jpg", "s2/rgb/1.jpg", "s2/rgb/2.jpg"], ["s1_1.jpg", "s2_1.jpg", "2.jpg"]),
        (["a.jpg", "A.png"], ["a.jpg", "A_2.png"]),
        (["x/a.jpg", "y/a.jpg", "x_a.jpg"], ["x_a_2.jpg", "y_a.jpg", "x_a.jpg"]),
        (["CON.jpg", "a:b?.jpg", " c .jpg"], ["_CON.jpg", "a_b_.jpg", "c.jpg"]),
    ],
)
def test_names_change_only_where_they_must(paths, names):
    assert export_names(paths, Report()) == names


@given(
    st.lists(st.text(st.sampled_from("aA/._ \\\n:é"), max_size=6) | st.just("x" * 300), max_size=8)
)
def test_any_names_become_distinct_visible_file_names(stems):
    names = export_names([f"{stem}x.jpg" for stem in stems], Report())
    assert len({name.lower() for name in names}) == len(stems)
    for name in names:
        assert name[0] not in ". "
        assert len(name.encode()) < 255
        assert not set(name) & set("/\\\n:")


def test_a_folder_that_a_stored_dataset_uses_is_never_replaced(root):
    hgdata.convert(small_voc(root), to="yolo", out="out")
    hgdata.import_dataset("out", "user")
    with pytest.raises(hgdata.UsageError, match="images of the stored dataset user"):
        hgdata.convert(root, to="voc", out="out", overwrite=True)


@pytest.mark.parametrize("failing", range(9))
def test_an_interrupted_swap_puts_the_earlier_output_back(root, monkeypatch, failing):
    hgdata.convert(small_voc(root), to="yolo", out="out")
    before, rename, calls = contents_of("out"), Path.replace, count()

    def interrupted(path, destination):
        rename(path, destination)
        if next(calls) == failing:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        hgdata.convert(root, to="voc", out="out", overwrite=True)
    assert contents_of("out") == before


@pytest.mark.parametrize("change", ["add", "edit", "move_in_old_file", "move_in_old_directory"])
def test_overwrite_rejects_output_with_user_changes(root, change):
    old_file = build("mine", {"a.txt": "1 0.5 0.5 0.1 0.1"}) / "a.txt"
    hgdata.convert(small_voc(root), to="yolo", out="out")
    label = Path("out/labels/train/a.txt")
    if change == "add":
        image(Path("out/images/train/mine.jpg"))
    elif change == "edit":
        label.write_text(label.read_text().replace("3", "4"))
    elif change == "move_in_old_file":
        old_file.replace(label)
    else:
        old_file.parent.rename("out/labels/mine")
    before = contents_of("out")
    with pytest.raises(hgdata.UsageError, match="1 file that you added or edited"):
        hgdata.convert(root, to="yolo", out="out", overwrite=True)
    assert contents_of("out") == before


@pytest.mark.parametrize("media", ["copy", "link"])
def test_overwrite_accepts_caches_deletions_and_a_moved_output(root, media):
    hgdata.convert(small_voc(root), to="yolo", out="first", media=media)
    expected = contents_of("first")
    build("first", {"labels/train.cache": b"cache", "images/.DS_Store": b""})
    Path("first/labels/train/b.txt").unlink()
    shutil.copytree("first", "second", symlinks=True)
    for out in "first", "second":
        hgdata.convert(root, to="yolo", out=out, media=media, overwrite=True)
        assert contents_of(out) == expected
