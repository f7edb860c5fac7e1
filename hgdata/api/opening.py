"""Open what a caller names, under the reading options that every function takes."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from msgspec.structs import replace

from hgdata.api.dataset import Dataset
from hgdata.choices import check_choice
from hgdata.errors import DataError, listing
from hgdata.formats.loose import read_loose
from hgdata.formats.registry import ExifFrame, FormatName, SizeMismatch
from hgdata.formats.scan import ReadOptions
from hgdata.loading import find_dataset, find_wrapped_manifest, load_description, load_manifest
from hgdata.manifest.header import is_manifest
from hgdata.manifest.model import Manifest
from hgdata.output import read_marker
from hgdata.report import Finding, Report
from hgdata.workers import bulk_work

if TYPE_CHECKING:
    from hgdata.manifest.columns import Columns

PathLike = str | os.PathLike[str]
DatasetLike = PathLike | Dataset

UNREADABLE = Finding("warning", "unreadable", "files that are damaged, left out")
MEDIA_NOT_IN_ARCHIVE = Finding(
    "warning",
    "media-not-in-archive",
    "sources whose media the archive does not hold (name its directory with --media-root)",
)


class Reading(TypedDict, total=False):
    """How to read a dataset. Each key is the command-line option of the same name."""

    format: FormatName | None
    pattern: str | None
    media_root: PathLike | None
    voc_offset: bool | None
    exif_frame: ExifFrame | None
    size_mismatch: SizeMismatch | None
    skip_bad: bool
    workers: int | None


def read(
    path: Path,
    name: str | None,
    reading: Reading,
    report: Report | None = None,
    options: ReadOptions | None = None,
) -> tuple[Manifest, Report]:
    options = options or read_options(reading)
    report = report or Report(skip_bad=reading.get("skip_bad", False))
    format_name, media_root = reading.get("format"), reading.get("media_root")
    with bulk_work(reading.get("workers")):
        manifest = load_manifest(path, name, format_name, media_root, options, report)
    return manifest, report


def read_unpacked(directory: Path, name: str, reading: Reading) -> tuple[Manifest, Report]:
    """Read an unpacked archive of raw files or of a manifest directory.

    A manifest's media root is relative to where it was written. One that leads out of the archive
    therefore means nothing here, and is dropped unless `media_root` replaces it.
    """
    manifest_directory = find_wrapped_manifest(directory)
    manifest, report = read(manifest_directory or directory, name, reading)
    if manifest_directory:
        recorded_sources = load_description(manifest_directory, None, None, ReadOptions()).sources
        for key, source in manifest.sources.items():
            is_recorded = source.root == recorded_sources[key].root
            if (
                is_recorded
                and source.root
                and not Path(source.root).is_relative_to(directory.resolve())
            ):
                source.root = None
                report.count(MEDIA_NOT_IN_ARCHIVE, key)
    return manifest, report


def read_columns(dataset: DatasetLike | None, reading: Reading) -> tuple[Columns, Report]:
    """Of a stored dataset, only the columns that get used are read."""
    if isinstance(dataset, Dataset):
        manifest, report = dataset._manifest, Report()
    elif is_manifest(path := find_dataset(dataset)):
        from hgdata.manifest.columns import Columns

        options = reading.get("format"), reading.get("media_root"), read_options(reading)
        return Columns(load_description(path, *options), path), Report()
    else:
        manifest, report = read(path, None, reading)
    from hgdata.manifest.columns import Columns  # only now: helpers are best forked early

    return Columns(manifest), report


def read_several(datasets: list[DatasetLike], reading: Reading) -> tuple[list[Manifest], Report]:
    """The options apply to raw files only, and an export needs no format or pattern."""
    read_options(reading)
    manifests, report = [], Report()
    for dataset in datasets:
        if isinstance(dataset, Dataset):
            manifests.append(dataset._manifest)
            continue
        path = find_dataset(dataset)
        fitting = reading.copy()
        if is_manifest(path):
            fitting = {}
        elif read_marker(path):
            fitting.update({"format": None, "pattern": None})
        manifest, own = read(path, None, fitting)
        manifests.append(manifest)
        report.merge(own)
    return manifests, report


def open_dataset(
    dataset: DatasetLike | None, reading: Reading, *, clips_boxes: bool = True
) -> Dataset:
    """Without `clips_boxes`, boxes that overhang their image stay as raw files have them."""
    options = replace(read_options(reading), clips_boxes=clips_boxes)
    if isinstance(dataset, Dataset):
        return Dataset(dataset._manifest, dataset._origin, [])
    manifest, report = read(path := find_dataset(dataset), None, reading, options=options)
    return Dataset(manifest, path, report.announce())


def open_media(dataset: DatasetLike | None, reading: Reading) -> tuple[Dataset, Report]:
    """Also takes media without labels. Damaged media does not stop it, but is in `skipped`."""
    read_options(reading)
    report = Report(skip_bad=reading.get("skip_bad", False), skip_damaged_media=True)
    if isinstance(dataset, Dataset):
        return Dataset(dataset._manifest, dataset._origin, []), report
    path = find_dataset(dataset)
    is_plain = not (reading.get("format") or reading.get("pattern"))
    manifest = (is_plain and read_loose(path, report)) or read(path, None, reading, report)[0]
    return Dataset(manifest, path, report.announce()), replace(report, notes={})


def with_damage_counted(report: Report) -> Report:
    """For a report of `open_media`."""
    report.count_each(
        UNREADABLE, [each.where for each in filter(report.is_excused, report.skipped)]
    )
    return report


def require_media(manifest: Manifest) -> None:
    paths = filter(None, map(manifest.media_path, manifest.samples))
    if not any(map(os.path.exists, paths)):
        roots = [source.root for source in manifest.sources.values() if source.root]
        where = f"is not under {listing(roots)}" if roots else "was not found"
        raise DataError(f"The media of {manifest.name} {where}. Name its folder with --media-root.")


def read_options(reading: Reading) -> ReadOptions:
    if unknown := reading.keys() - Reading.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    options = ReadOptions(
        reading.get("voc_offset"),
        reading.get("exif_frame"),
        reading.get("size_mismatch"),
        reading.get("pattern"),
    )
    check_choice("format", reading.get("format"), FormatName)
    check_choice("exif_frame", options.exif_frame, ExifFrame)
    check_choice("size_mismatch", options.size_mismatch, SizeMismatch)
    return options
