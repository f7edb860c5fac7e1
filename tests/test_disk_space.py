"""The free-space check counts unpacked files, with the blocks that they occupy."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from builders import build, tar_gz, zipped

from hgdata.download.unpacking import unpack
from hgdata.errors import HgdataError


def set_free_bytes(monkeypatch: pytest.MonkeyPatch, free_bytes: float) -> None:
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=free_bytes))


def test_fetch_jester_needs_61_gb(cli, monkeypatch):
    command = ["fetch", "jester", "--accept-terms", "--dry-run"]
    set_free_bytes(monkeypatch, 50e9)
    assert "needs 60.9 GB" in cli(*command, code=1).stderr
    set_free_bytes(monkeypatch, 61e9)
    cli(*command)


@pytest.mark.parametrize("key", ["mirrors", "archives"])
def test_fetch_estimates_missing_unpacked_bytes(cli, server, monkeypatch, key):
    download = {"bytes": 10**9, key: [{"url": server.url("a.zip")}]}
    card = {"name": "tiny", "samples": 10**6, "download": download}
    Path("card.yaml").write_text(json.dumps(card))
    set_free_bytes(monkeypatch, 3e9)
    assert "needs 4.0 GB" in cli("fetch", "card.yaml", code=1).stderr


def test_unpack_zip_counts_blocks_of_small_files(monkeypatch):
    Path("a.zip").write_bytes(zipped({f"{index}.txt": "x" for index in range(1000)}))
    set_free_bytes(monkeypatch, 1e6)
    with pytest.raises(HgdataError, match=r"needs 2\.0 MB"):
        unpack(Path("a.zip"), Path("output"))


def test_unpack_tar_of_small_files_checks_free_space(root, monkeypatch):
    Path("a.tgz").write_bytes(tar_gz(build(root, {"a.txt": "x"})))
    set_free_bytes(monkeypatch, 10)
    with pytest.raises(HgdataError, match="Unpacking needs"):
        unpack(Path("a.tgz"), Path("output"))
    assert list(Path("output").iterdir()) == []
