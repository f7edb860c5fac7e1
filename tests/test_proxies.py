"""Proxy settings, against a proxy and a web server on loopback."""

import os
import socket
import threading
from collections.abc import Iterator
from pathlib import Path

import pytest
import requests
from builders import small_voc, video, zipped
from miniatures import prepared
from proxy_server import ProxyServer
from server import Server

import hgdata
from hgdata.download import transfer, videos
from hgdata.download.proxies import select_proxy


@pytest.fixture(autouse=True)
def no_proxy_settings(isolated: None, monkeypatch: pytest.MonkeyPatch) -> None:
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def proxy(server: Server) -> Iterator[ProxyServer]:
    with ProxyServer(server.server_port) as running_proxy:
        yield running_proxy


@pytest.fixture
def fetch_command(server: Server, root: Path) -> list[str]:
    """A `fetch` of a VOC archive on loopback."""
    Path("card.yaml").write_text("name: tiny")
    return ["fetch", "card.yaml", "--from", server.add("a.zip", zipped(small_voc(root)))]


@pytest.mark.parametrize(
    ("variable", "prefix", "expected_protocol"),
    [
        ("ALL_PROXY", "socks5://", "socks5"),
        ("ALL_PROXY", "socks5h://", "socks5"),
        ("all_proxy", "socks://", "socks5"),
        ("HTTP_PROXY", "http://user:password@", "http"),
        ("http_proxy", "", "http"),
    ],
)
def test_fetch_uses_proxy(
    cli, fetch_command, proxy, monkeypatch, variable, prefix, expected_protocol
):
    monkeypatch.setenv(variable, prefix + proxy.address)
    monkeypatch.setenv("no_proxy", "::1/128,[::1],fe80::/10,10.0.0.0/8,.example.org")
    monkeypatch.setenv("HTTPS_PROXY", "unsupported://and-unused")
    cli(*fetch_command)
    assert (len(hgdata.load("tiny")), proxy.requests) == (2, [(expected_protocol, "127.0.0.1")])


def test_fetch_connects_directly_to_no_proxy_network(cli, fetch_command, proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy.address}")
    monkeypatch.setenv("no_proxy", "::1/128, 127.0.0.0/8")
    cli(*fetch_command)
    assert (len(hgdata.load("tiny")), proxy.requests) == (2, [])


def test_yt_dlp_uses_same_proxy(server, proxy, root, monkeypatch):
    content = video(root / "source.mp4", 2).read_bytes()
    url = server.add("a.mp4", content, headers={"Content-Type": "video/mp4"})
    monkeypatch.setenv("ALL_PROXY", f"socks://{proxy.address}")
    clip = videos.Wanted(url, root / "clips/a.mp4", is_page=True)
    assert videos.download_videos([clip], root / "scratch", 0) == {}
    assert (clip.file.read_bytes(), set(proxy.requests)) == (content, {("socks5", "127.0.0.1")})


def test_gdown_uses_same_proxy_without_printing_password(cli, server, proxy, monkeypatch):
    send = requests.adapters.HTTPAdapter.send

    def send_to_loopback(adapter, request, **options):
        request.url = request.url.replace("https://", server.url(""), 1)
        return send(adapter, request, **options)

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", send_to_loopback)
    monkeypatch.setenv("ALL_PROXY", f"socks://user:secret@{proxy.address}")
    message = cli("fetch", "finger-count", code=1).stderr
    assert "status code 404" in message
    assert "secret" not in message
    assert set(proxy.requests) == {("socks5", "127.0.0.1")}


@pytest.mark.parametrize(
    ("no_proxy", "host", "is_direct"),
    [
        ("::1/128", "[::1]:8000", True),
        ("::1", "[::1]", True),
        ("[::1]", "[::1]", True),
        ("::1/128", "127.0.0.1", False),
        ("127.0.0.0/8", "127.1.2.3", True),
        ("127.0.0.0/24", "127.1.2.3", False),
        ("example.org", "data.example.org", True),
        ("example.org", "other-example.org", False),
        (".example.org", "data.example.org", True),
        ("*.Example.org", "data.example.org", True),
        ("http://example.org", "example.org", True),
        ("example.org:8000", "example.org:8000", True),
        ("example.org:8000", "example.org:9000", False),
        ("localhost,*", "example.org", True),
    ],
)
def test_select_proxy_applies_no_proxy(monkeypatch, no_proxy, host, is_direct):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:3128")
    monkeypatch.setenv("no_proxy", no_proxy)
    assert select_proxy(f"http://{host}/a") == (None if is_direct else "http://127.0.0.1:3128")


def test_local_zip_ignores_proxy_settings(root, server, monkeypatch):
    prepared("hagrid", root, server)
    Path("hagrid.zip").write_bytes(zipped(root))
    monkeypatch.setenv("ALL_PROXY", "unsupported://[")
    monkeypatch.setenv("no_proxy", "::1/128")
    monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
    assert hgdata.fetch("hagrid", source="hagrid.zip", only="call", limit=1).samples == 1


@pytest.mark.parametrize(
    "value",
    [
        "socks4://user:secret@127.0.0.1:1080",
        "http://user:secret/@127.0.0.1",
        "http://127.0.0.1:99999",
        "http://[::1",
        "http://",
    ],
)
def test_unsupported_proxy_url_is_usage_error(cli, fetch_command, monkeypatch, value):
    monkeypatch.setenv("ALL_PROXY", value)
    message = cli(*fetch_command, code=2).stderr
    assert "ALL_PROXY (or all_proxy) is not a supported proxy URL" in message
    assert "secret" not in message


@pytest.mark.parametrize("behaviour", ["refuses", "is silent", "is not SOCKS"])
def test_failing_proxy_is_named_in_error(cli, fetch_command, monkeypatch, behaviour):
    def answer_with_http(listener: socket.socket) -> None:
        with listener.accept()[0] as connection:
            connection.recv(64)
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    monkeypatch.setattr(transfer, "STALL_SECONDS", 0.1)
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        if behaviour != "refuses":
            listener.listen()
        if behaviour == "is not SOCKS":
            threading.Thread(target=answer_with_http, args=(listener,), daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://user:secret@{address}")
        message = cli(*fetch_command, code=1).stderr
    assert f"(via the proxy {address})" in message
    assert "secret" not in message
