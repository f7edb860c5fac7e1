"""`hgdata browse` as a process, with a real database and a real browser."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import closing, contextmanager

import psutil
import pytest
import requests
from builders import HGDATA, small_voc, video
from playwright.sync_api import expect

import hgdata

expect.set_options(timeout=60_000)


@pytest.fixture
def alone(tmp_path):
    """An environment with no server named, and with none of the user's FiftyOne settings."""
    own = {"HOME": str(tmp_path), "FIFTYONE_DATABASE_NAME": "hgdata-tests"}
    return {k: v for k, v in os.environ.items() if not k.startswith("FIFTYONE_")} | own


@contextmanager
def browsing(environment, *arguments):
    """Yields what it printed. Ctrl-C must then end it, and all that it started."""
    command = [*HGDATA, "browse", *map(str, arguments), "--no-browser", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment, start_new_session=True, **pipes) as process:
        try:
            lines = []
            while (line := process.stdout.readline()) and line != "}\n":
                lines.append(line)
            assert line, process.stderr.read()
            started = psutil.Process(process.pid).children(recursive=True)
            listening = [c for p in started for c in p.net_connections() if c.status == "LISTEN"]
            assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
            yield json.loads("".join(lines) + line)
            os.killpg(process.pid, signal.SIGINT)
            assert process.wait(60) == 0
            # What has ended stays a zombie until the system collects it.
            running = psutil.process_iter(["status"])
            assert not [p for p in running if p in started and p.info["status"] != "zombie"]
            assert process.communicate() == ("", "")
        finally:
            process.kill()


def opened(browser, url):
    page, outside = browser.new_page(viewport={"width": 1400, "height": 900}), []

    def only_the_app(route):
        if route.request.url.startswith(url):
            return route.continue_()
        outside.append(route.request.url)
        return route.abort()

    page.route("**/*", only_the_app)
    page.add_locator_handler(page.get_by_text("Dismiss"), lambda advert: advert.click())
    page.goto(url, wait_until="domcontentloaded")
    page.wait_for_selector("[data-cy=fo-grid] canvas", timeout=90_000)
    return page, outside


def test_the_grid_filters_by_split_and_tags_come_back(browser, mongod, alone):
    hgdata.fetch("demo")
    alone["PATH"] += f"{os.pathsep}{mongod.parent}"
    with browsing(alone, "demo") as app:
        assert (app["samples"], app["loaded"]) == (1200, True)
        page, outside = opened(browser, app["url"])
        counts = page.locator("[data-cy=entry-counts]")
        expect(counts).to_have_text("1,200 samples")
        page.locator("[data-cy=sidebar-field-arrow-enabled-split_official]").click()
        page.locator("[data-cy=checkbox-test]").click()
        expect(counts).to_contain_text("180 ")
        page.locator("[data-cy=action-tag-sample-labels]").click()
        page.locator("[data-cy=sample-tag-input]").fill("held")
        page.keyboard.press("Enter")
        with page.expect_response(lambda response: response.url.endswith("/tag")):
            page.get_by_text("Apply", exact=True).click()
        assert all("fonts.g" in url for url in outside), outside
        page.close()

    curate = [*HGDATA, "curate", "demo", "--drop", "held", "--name", "rest", "--json"]
    assert json.loads(subprocess.check_output(curate, env=alone))["subsets"] == {
        "train": 840,
        "val": 180,
    }


def test_a_clip_plays_and_a_second_browse_loads_nothing(browser, fo, root):
    video(root / "a/v.avi", 50)
    hgdata.load(root).to_fiftyone()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with browsing(os.environ, root, "--port", port) as app:
        assert (app["url"], app["loaded"]) == (f"http://127.0.0.1:{port}", False)
        page, _ = opened(browser, app["url"])
        play = """async source => {
            const video = document.createElement("video");
            Object.assign(video, {src: source, muted: true});
            await video.play();
            return [video.videoWidth, video.duration];
        }"""
        path = fo.load_dataset(app["name"]).first().filepath
        assert page.evaluate(play, f"/media?filepath={path}") == [64, pytest.approx(2, abs=0.05)]
        page.close()


def test_a_slow_server_is_waited_for(fo, root, monkeypatch, capsys):
    # FiftyOne's client gives a starting server ten seconds; here it gives it none.
    monkeypatch.setattr("fiftyone.core.session.client._ping", requests.get)
    with closing(hgdata.browse(small_voc(root), browser=False)) as app:
        app.session.view = app.dataset.limit(1)  # which raises unless it is connected
        assert len(app.session.view) == 1
    assert capsys.readouterr().out == ""


def test_a_taken_port_is_refused(root, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        said = cli("browse", small_voc(root), "--port", taken.getsockname()[1], code=2).output
    assert "is taken" in said


def test_a_missing_extra_names_its_install_line(root, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "fiftyone", None)
    assert "pip install 'hgdata[browse]'" in cli("browse", small_voc(root), code=2).output


def test_a_missing_mongodb_names_the_command(root, alone, store):
    script = "import fiftyone.constants as c; c.FIFTYONE_DB_BIN_DIR = 'absent'\n"
    script += "from hgdata.commands.app import main; main()"
    command = [sys.executable, "-c", script, "browse", small_voc(root)]
    done = subprocess.run(command, env=alone | {"PATH": ""}, capture_output=True, text=True)
    assert done.returncode == 1
    assert f"conda create -y -p {store / 'mongodb'} -c conda-forge mongodb" in done.stderr
