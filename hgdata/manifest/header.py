"""`manifest.json`: everything about a stored dataset but its tables."""

from pathlib import Path
from typing import Any

import msgspec

from hgdata.errors import DataError
from hgdata.files import read_versioned
from hgdata.manifest.model import Source, Unit

SCHEMA_VERSION = 1
HEADER_FILE = "manifest.json"


class Header(msgspec.Struct):
    schema_version: int
    name: str
    classes: list[str]
    keypoint_names: list[str]
    sources: dict[str, Source]
    history: list[dict[str, Any]]
    fingerprint: str
    counts: dict[str, int]
    extra: dict[str, Any] = {}

    @property
    def unit(self) -> Unit:
        return "clip" if self.counts.get("clips") else "image"

    @property
    def stored_by(self) -> dict[str, Any]:
        """The step that stored the samples. Only splits are added after it."""
        return next((step for step in reversed(self.history) if step.get("step") != "split"), {})


class _CocoExtra(msgspec.Struct):
    categories: dict[str, dict[str, Any]] = {}
    headers: dict[str, dict[str, Any]] = {}


class _KnownExtra(msgspec.Struct):
    """The keys of `extra` that writers read."""

    coco: _CocoExtra = msgspec.field(default_factory=_CocoExtra)


def is_manifest(folder: Path) -> bool:
    """Other tools also write a `manifest.json`, so look for our tables or our version key."""
    path = folder / HEADER_FILE
    return path.is_file() and (
        (folder / "samples.parquet").exists() or b'"schema_version"' in path.read_bytes()
    )


def read_header(folder: Path) -> Header:
    try:
        header = read_versioned(folder / HEADER_FILE, Header, SCHEMA_VERSION)
        msgspec.convert(header.extra, _KnownExtra)
    except ValueError as error:
        raise damaged(folder / HEADER_FILE, error) from None
    return header


def write_header(header: Header, folder: Path) -> None:
    (folder / HEADER_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(header)) + b"\n")


def damaged(path: Path, cause: object) -> DataError:
    return DataError(f"{path} is damaged ({cause}). Fetch or import it again with --overwrite.")
