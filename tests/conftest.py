import multiprocessing
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import patches
import pytest
import requests
import shapes
from builders import START_METHOD
from hypothesis import settings
from playwright.sync_api import sync_playwright
from server import Server
from typer.testing import CliRunner

import hgdata
from hgdata.browsing.connecting import as_only_user, connect
from hgdata.commands.app import app
from hgdata.detectors import weights
from hgdata.download import transfer, videos
from hgdata.runs.recipes import RECIPES
from hgdata.workers import main_is_guarded

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
MONGODB = Path(sys.prefix, "mongodb")  # where `make test` installs it

# A shell has background jobs ignore Ctrl-C, which several tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)
# The hub's client fails on a timeout that is too long for epoll, which takes up to 24 days.
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT", 0)) > 86_400:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = "86400"
if START_METHOD:  # as on Windows and macOS
    multiprocessing.set_start_method(START_METHOD, force=True)
    main_is_guarded.set(True)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """An empty store and working folder, and no network but loopback."""
    monkeypatch.setenv("HGDATA_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(transfer, "BACK_OFF_SECONDS", (0.01, 0.02, 0.04))
    monkeypatch.setattr(videos, "SITE_PAUSE_SECONDS", 0)
    resolve = socket.getaddrinfo

    def only_loopback(host, *arguments, **keywords):
        assert host == "127.0.0.1", f"a test tried to reach {host}"
        return resolve(host, *arguments, **keywords)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)


@pytest.fixture
def root(tmp_path):
    """Where a test builds its dataset."""
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.fixture
def store(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def cli():
    def run(*arguments, code=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def drive(server, monkeypatch):
    """gdown has Drive's address built in, so its requests are led to loopback."""
    send = requests.adapters.HTTPAdapter.send

    def to_loopback(adapter, request, **options):
        request.url = request.url.replace("https://", server.url(""), 1)
        return send(adapter, request, **{**options, "proxies": {}})

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", to_loopback)


@pytest.fixture(scope="session")
def real_data():
    if "HGDATA_REAL_DATA" not in os.environ:
        pytest.skip("HGDATA_REAL_DATA does not name the folder of real datasets")
    folder = Path(os.environ["HGDATA_REAL_DATA"])
    assert (folder / "egohands").is_dir(), f"HGDATA_REAL_DATA is set, but {folder} has no data"
    return folder


@pytest.fixture(scope="session")
def patch_detector(tmp_path_factory):
    """The options that find `patches` of colour through the adapter for HaGRID's detector."""
    model = patches.write_model(tmp_path_factory.mktemp("model") / "patches.onnx")
    return {"detector": "hagrid", "weights": model}


@pytest.fixture(scope="session")
def mediapipe_wheel(tmp_path_factory):
    """Google's own, from pip's index."""
    folder = tmp_path_factory.mktemp("wheel")
    pip = [sys.executable, "-m", "pip", "download", "--retries=1", *weights.WHEEL, "-d", folder]
    if (done := subprocess.run(pip, capture_output=True, text=True)).returncode:
        lacking(f"pip could not download the mediapipe wheel: {done.stderr[-300:]}")
    return next(folder.glob("*.whl"))


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        lacking("Chromium is not on PATH. On Debian: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="session")
def mongod():
    if not (program := shutil.which("mongod") or shutil.which("mongod", path=MONGODB / "bin")):
        lacking(f"MongoDB is missing: micromamba create -y -p {MONGODB} -c conda-forge mongodb")
    return Path(program)


@pytest.fixture(scope="session")
def database(mongod, tmp_path_factory):
    """A server of the tests' own, which this process's FiftyOne uses."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [mongod, "--dbpath", tmp_path_factory.mktemp("db"), "--port", str(port)]
    command += ["--bind_ip", "127.0.0.1", "--nounixsocket"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        os.environ["FIFTYONE_DATABASE_URI"] = f"mongodb://127.0.0.1:{port}"
        with as_only_user():
            yield os.environ["FIFTYONE_DATABASE_URI"]
        process.kill()


@pytest.fixture
def fo(database):
    """FiftyOne, with no datasets."""
    fiftyone = connect()
    assert fiftyone.config.database_uri == database
    fiftyone.config.show_progress_bars = False
    fiftyone.delete_datasets("*")
    return fiftyone


@pytest.fixture(scope="session")
def colours(tmp_path_factory):
    """`scenes`, and the run `classifier`, which names the colour of their patches."""
    folder = tmp_path_factory.mktemp("trained")
    made = SimpleNamespace(scenes=shapes.scenes(folder / "scenes"), classifier=folder / "namer")
    options = {"epochs": 15, "lr": 0.01, **shapes.TINY_CLASSIFIER}
    made.named = hgdata.train("quick", made.scenes, out=made.classifier, **options)
    return made


@pytest.fixture(scope="session")
def hub_cache():
    """Hugging Face's cache holds the weights of the recipe quick, whose file this is."""
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(f"timm/{RECIPES['quick'].settings.model}", "model.safetensors")
    except Exception as error:
        lacking(f"timm's weights could not be downloaded: {error}")
