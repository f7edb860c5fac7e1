"""The README's commands run, and the manual names only what exists."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from builders import BOX, build, photo, voc, written_coco
from miniatures import CHECKOUT, prepared
from typer.main import get_command

import hgdata
from hgdata.browsing.serving import App
from hgdata.commands.app import app
from hgdata.detectors.weights import model_for

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
README = PAGES[0].read_text("utf-8")


def commands_in(text):
    blocks = "".join(re.findall(r"```(?:sh|console)\n(.*?)```", text, re.DOTALL))
    lines = re.findall(r"^(?:\$ )?hgdata (.*)", blocks, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.fixture
def follow(cli, root, server):
    """Run the commands after a heading. A benchmark comes as its miniature, from loopback."""

    def run(heading):
        part = re.split(r"\n(?:\*\*|## )", README.partition(heading)[2])[0]
        printed = []
        for words in commands_in(part):
            if words[0] == "fetch":
                words[1] = prepared(words[1], root / words[1], server)[1]["name"]
            printed.append(cli(*words).stdout)
        assert printed
        return printed

    return run


def test_egohands_to_yolo_and_python(follow):
    follow("**EgoHands")
    assert hgdata.diff("egohands", "egohands-yolo").equal
    exec(re.search(r"```python\n(.*?)```", README, re.DOTALL)[1])
    assert written_coco("out", "test")["annotations"]


def test_subsets_do_not_pass_for_people(cli):
    for number, subset in enumerate(["train", "Test"]):
        path = photo(f"my-photos/{subset}/{number}.jpg", number, (200, 100))
        build(".", {path.with_suffix(".xml"): voc(("palm", BOX), filename=path.name)})
    command = commands_in(README.partition("**Your labelImg")[2])[0]
    assert "takes Test, train for people" in cli(*command, code=2).stderr


def test_labelimg_to_coco(follow):
    for number in range(20):
        path = photo(f"my-photos/person{number % 5}/{number}.jpg", number, (200, 100))
        signature = f"<path>/{path}</path><source><database>Unknown</database></source>"
        document = voc(("palm", BOX), filename=path.name, more=signature)
        build(".", {path.with_suffix(".xml"): document})
    assert "0 errors" in follow("**Your labelImg")[-1]
    train, val = (written_coco("my-photos-coco", subset) for subset in ("train", "val"))
    assert len({each["subject"] for each in train["images"]}) == 4
    assert [each["bbox"] for each in val["annotations"]] == [[20, 10, 80, 50]] * 4


@pytest.mark.realdata
def test_hagrid_to_a_confusion_matrix(cli, real_data, hub_cache, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    fetch, *rest = commands_in(README.partition("**HaGRID")[2].partition("\n**")[0])
    cli(*fetch, "--from", real_data / "hagrid/release-2023", "--only", "ok,fist,palm")
    for words in rest:
        cli(*words)
    (scores,) = Path("scores").glob("*/scores.json")
    assert json.loads(scores.read_text())["accuracy"] > 0.5
    assert scores.with_name("confusion.png").exists()


def test_videos_to_an_alarm(follow, mediapipe_wheel):
    model_for("mediapipe", mediapipe_wheel, None)
    hgdata.fetch("demo-video", only="signal,swipe_left", limit=10)
    data = hgdata.load("demo-video").map_classes("signal")
    shutil.move(data.export("all", "folders", split="none").out / "train", "my-videos")
    os.symlink(max(Path("my-videos/signal").iterdir(), key=os.path.getsize), "door.mp4")
    events = follow("**Videos")[-1].splitlines()
    assert any(json.loads(line)["alarm"] for line in events)


def test_looking_at_data(follow, root, server, fo, mediapipe_wheel, monkeypatch):
    model_for("mediapipe", mediapipe_wheel, None)
    for name in "egohands", "hagrid":
        hgdata.fetch(**prepared(name, root / name, server)[1])
    monkeypatch.setattr(App, "wait", lambda _: None)
    monkeypatch.setattr("webbrowser.open", lambda _: None)
    assert "Browse at" in follow("## Looking at data")[-1]
    assert Path("egohands.html").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_options_and_links_exist(page):
    text, commands = page.read_text("utf-8"), get_command(app).commands
    for name, *words in commands_in(text):
        known = {flag for each in commands[name].params for flag in each.opts + each.secondary_opts}
        assert {flag for word in words for flag in re.findall(r"--[a-z-]+", word)} <= known
    for target, anchor in re.findall(r"\]\(([^:)#]*)#?([^:)]*)\)", text):
        path = page.parent / (target or page.name)
        assert path.exists()
        titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_reference_is_that_of_the_commands():
    made = subprocess.check_output([sys.executable, CHECKOUT / "docs/make_commands.py"], text=True)
    assert made == (CHECKOUT / "docs/commands.md").read_text("utf-8"), "run make docs"
