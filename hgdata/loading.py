"""Turn whatever names a dataset into a manifest: a store name, a manifest folder, or raw files."""

import os
from itertools import islice
from pathlib import Path

from hgdata.errors import DataError, UsageError, listing
from hgdata.formats.layout import is_documentation
from hgdata.formats.reading import read_dataset
from hgdata.formats.roots import is_dataset
from hgdata.formats.scan import ReadOptions
from hgdata.limits import MAX_FOLDER_DEPTH
from hgdata.manifest import store
from hgdata.manifest.header import HEADER_FILE, is_manifest
from hgdata.manifest.model import Manifest
from hgdata.output import settle
from hgdata.report import Report, log


def find_dataset(dataset: str | os.PathLike[str] | None) -> Path:
    """A bare name means the store's dataset; write `./NAME` for a folder of the same name."""
    if dataset is None:
        return _default_dataset()
    if isinstance(dataset, str) and store.is_name(dataset):
        settle(store.dataset_folder(dataset))
    if isinstance(dataset, str) and store.has_dataset(dataset):
        if os.path.exists(dataset) and not os.path.samefile(dataset, store.dataset_folder(dataset)):
            log.warning(
                "Reading the stored %s. For the one in this folder, write ./%s", dataset, dataset
            )
        return store.dataset_folder(dataset)
    path = Path(os.path.expanduser(dataset))
    if str(dataset) and path.exists():
        settle(path)
        if path.name == HEADER_FILE and is_manifest(path.parent):
            return path.parent
        return find_wrapped_manifest(path) or path
    from hgdata.benchmarks.card import benchmark_names

    if dataset in benchmark_names():
        raise UsageError(f"{dataset} has not been fetched yet. Run: hgdata fetch {dataset}")
    raise UsageError(
        f"{str(dataset)!r} is no file, folder or stored dataset. "
        f"Stored datasets: {listing(store.dataset_names(), 20)}."
    )


def find_wrapped_manifest(path: Path) -> Path | None:
    """Return the manifest directory that `path` is, or that is all it holds, as after unzipping."""
    for _ in range(MAX_FOLDER_DEPTH):
        if not path.is_dir():
            break
        if is_manifest(path):
            return path
        with os.scandir(path) as entries:
            names = (entry.name for entry in entries if entry.name[0] != ".")
            content = list(
                islice((n for n in names if n != "__MACOSX" and not is_documentation(n)), 2)
            )
        if len(content) != 1:
            break
        path /= content[0]
    return None


def load_manifest(
    path: Path,
    name: str | None,
    format_name: str | None,
    media_root: str | os.PathLike[str] | None,
    options: ReadOptions,
    report: Report,
) -> Manifest:
    if not (path.is_dir() and is_manifest(path)):
        root = None if media_root is None else _existing_folder(media_root)
        return read_dataset(path, name, format_name, root, options, report)
    from hgdata.manifest.storage import with_tables

    manifest = with_tables(load_description(path, format_name, media_root, options), path)
    if not manifest.samples:
        raise DataError(f"{path} holds no samples.")
    manifest.name = name or manifest.name
    return manifest


def load_description(
    folder: Path,
    format_name: str | None,
    media_root: str | os.PathLike[str] | None,
    options: ReadOptions,
) -> Manifest:
    """A stored manifest without its samples and splits."""
    if format_name or options.exif_frame or options.size_mismatch or options.pattern:
        raise UsageError(
            f"{folder} is a manifest already. --format, --pattern, --exif-frame and "
            "--size-mismatch apply when raw files are read: import those again."
        )
    from hgdata.manifest.storage import read_description

    manifest = read_description(folder)
    if media_root is not None:
        _repoint(manifest, os.fspath(media_root))
    return manifest


def _default_dataset() -> Path:
    here, names = Path.cwd(), store.dataset_names()
    if is_manifest(here) or is_dataset(here):
        return here
    if len(names) == 1:
        return store.dataset_folder(names[0])
    if names:
        raise UsageError(f"Say which dataset: {listing(names, 20)}, or the path of a folder.")
    raise UsageError(
        "This folder is no dataset, and the store is empty. "
        "Name a folder, or run `hgdata fetch NAME` (see `hgdata list`)."
    )


def _repoint(manifest: Manifest, media_root: str) -> None:
    """`PATH`, or `SOURCE=PATH` where there are several sources."""
    key, equals, path = media_root.partition("=")
    if not (equals and key in manifest.sources):
        if len(manifest.sources) > 1:
            raise UsageError(
                f"Give --media-root as SOURCE=PATH, for one of {listing(manifest.sources)}."
            )
        key, path = next(iter(manifest.sources)), media_root
    manifest.sources[key].root = os.path.realpath(_existing_folder(path))


def _existing_folder(path: str | os.PathLike[str]) -> Path:
    if not (folder := Path(os.path.expanduser(path))).is_dir():
        raise UsageError(f"--media-root {path}: there is no such folder.")
    return folder
