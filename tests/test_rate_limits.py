"""HTTP 429 and `Retry-After`, on every request path."""

import hashlib
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from builders import video, zipped
from server import Server

from hgdata.detectors import weights
from hgdata.download import transfer, videos
from hgdata.download.open_zip import OpenZip
from hgdata.download.remote_file import RemoteFile

SERVER_DATE = "Sun, 06 Nov 1994 08:49:37 GMT"
SUCCESS = (None, None)


def make_rate_limit(retry_after: str | None, status_code: int = 429) -> tuple:
    """Return an entry of `Served.mishaps`."""
    headers = {"Date": SERVER_DATE} | ({"Retry-After": retry_after} if retry_after else {})
    return "error", (status_code, headers)


def serve_clips(server: Server, directory: Path, clip_count: int) -> list[videos.Wanted]:
    content = video(directory / "source.mp4", 2).read_bytes()
    names = [f"{index}.mp4" for index in range(clip_count)]
    return [videos.Wanted(server.add(name, content), directory / "clips" / name) for name in names]


@pytest.fixture
def delays(monkeypatch: pytest.MonkeyPatch) -> list[float]:
    """The main thread's waits, which are recorded instead of slept."""
    recorded: list[float] = []
    monkeypatch.setattr(transfer, "time", SimpleNamespace(sleep=recorded.append))
    return recorded


@pytest.mark.parametrize(
    ("status_code", "retry_after", "expected_delay"),
    [
        (429, "5", 5),
        (503, "120", 120),
        (429, "1.5", 1.5),
        (429, "Sun, 06 Nov 1994 08:50:07 GMT", 30),
        (429, "Sunday, 06-Nov-94 08:50:07 GMT", 30),
        (429, "Sun Nov  6 08:50:07 1994", 30),
        (429, "Sun, 06 Nov 1994 08:00:00 GMT", 0.01),
        (429, "Sun, 06 Nov 99999999999 08:00:00 GMT", 0.01),
        (429, "-5", 0.01),
        (429, "nan", 0.01),
    ],
)
def test_download_waits_for_retry_after(server, delays, status_code, retry_after, expected_delay):
    url = server.add("a", b"data", mishaps=[make_rate_limit(retry_after, status_code)])
    transfer.download(url, Path("a"))
    assert (delays, Path("a").read_bytes()) == ([expected_delay], b"data")


def test_429_without_retry_after_backs_off_and_uses_no_retry(server, delays):
    transfer.download(server.add("a", b"data", mishaps=[429] * 6 + [500] * 3), Path("a"))
    assert delays == [0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.01, 0.02, 0.04]


@pytest.mark.parametrize(("retry_after", "min_wait"), [("3600", 0), ("250", 500), ("0", 540)])
def test_total_wait_is_at_most_600_seconds(server, delays, retry_after, min_wait):
    url = server.add("a", b"data", mishaps=[make_rate_limit(retry_after)] * 100)
    with pytest.raises(transfer.MirrorError, match=r"HTTP 429.*limit of 600 s"):
        transfer.download(url, Path("a"))
    assert min_wait <= sum(delays) <= 600


def test_received_data_resets_total_wait(server, delays):
    mishaps = [make_rate_limit("500"), ("cut", 2), make_rate_limit("500")]
    transfer.download(server.add("a", b"data", mishaps=mishaps), Path("a"))
    assert (delays, Path("a").read_bytes()) == ([500, 0.01, 500], b"data")


def test_range_read_waits_for_retry_after_of_redirect_target(server, delays):
    target_url = server.add("signed", b"data", mishaps=[SUCCESS, make_rate_limit("5")])
    with transfer.connect() as client:
        file = RemoteFile(client, server.add("a", b"", headers={"Location": target_url}))
        assert file.fetch(1, 4) == b"ata"
    assert (delays, len(server.files["a"].ranges)) == ([5], 1)


def test_weights_download_waits_for_retry_after(server, delays, monkeypatch):
    url = server.add("model.onnx", b"weights", mishaps=[make_rate_limit("5")] * 3)
    pinned = weights.Pinned(url, hashlib.sha256(b"weights").hexdigest())
    monkeypatch.setitem(weights.PINNED, "model.onnx", pinned)
    (path,) = weights.obtain(("model.onnx",), None)
    assert (delays, path.read_bytes()) == ([5, 5, 5], b"weights")


def test_rate_limited_site_loses_no_clip(server, root):
    clips = serve_clips(server, root, 8)
    for index in range(6):  # more consecutive clips than mark a site as unreachable
        server.files[f"{index}.mp4"].mishaps = [429, make_rate_limit("0.03")]
    assert videos.download_videos(clips, root / "scratch", 0) == {}
    assert all(clip.file.is_file() for clip in clips)


def test_site_gets_no_request_during_rate_limit_over_600_seconds(server, root):
    clips = serve_clips(server, root, 3)
    server.files["1.mp4"].mishaps = [make_rate_limit("3600")]
    (reasons,) = videos.download_videos(clips, root / "scratch", 0).values()
    assert ["3,600 s" in reason for reason in reasons] == [True, True]
    assert [len(served.ranges) for served in server.files.values()] == [1, 1, 0]


@pytest.mark.parametrize("limited_file", ["watch", "0.mp4"])
def test_yt_dlp_download_waits_for_retry_after(server, root, limited_file):
    (clip,) = serve_clips(server, root, 1)
    page_url = server.add("watch", f'<title>a</title><video src="{clip.url}"></video>'.encode())
    server.files[limited_file].mishaps = [make_rate_limit("0.01"), make_rate_limit("3600")]
    page = clip._replace(url=page_url, is_page=True)
    assert "3,600 s" in videos.download_videos([page], root / "scratch", 0)["YouTube"][0]
    assert videos.download_videos([page], root / "scratch", 0) == {}


def test_failed_zip_extraction_cancels_waiting_range_reads(server, root, monkeypatch):
    url = server.add("a.zip", zipped({"a": "1", "skipped": "2", "c": "3"}))
    fetch = RemoteFile.fetch

    def fail_first_member(file, start, *arguments):
        if start == 0:
            raise KeyboardInterrupt
        return fetch(file, start, *arguments)

    with transfer.connect() as client:
        archive = OpenZip(RemoteFile(client, url), url, root)
        server.files["a.zip"].mishaps = [make_rate_limit("30")]
        monkeypatch.setattr(RemoteFile, "fetch", fail_first_member)
        start_time = time.monotonic()
        with pytest.raises(KeyboardInterrupt):
            archive.extract(["a", "c"])
    assert time.monotonic() - start_time < 20


def test_ctrl_c_ends_rate_limit_wait_of_clip_download(server):
    url = server.add("a.mp4", b"", mishaps=[make_rate_limit("100")])
    script = (
        "from pathlib import Path; from hgdata.download.videos import Wanted, download_videos; "
        f"download_videos([Wanted({url!r}, Path('clips/a.mp4'))], Path('scratch'), 0)"
    )
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert "trying again in 100 s" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=30)[1]
