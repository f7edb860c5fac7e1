"""Find the files that look like labels, subset lists or media, but that no reader has used."""

import re
from collections.abc import Iterator
from functools import cached_property

from hgdata.errors import BadFileError
from hgdata.files import peek_text, read_head
from hgdata.formats.class_lists import is_class_list
from hgdata.formats.csv.sheets import TABLE_SUFFIXES, WORKBOOK_SUFFIXES
from hgdata.formats.layout import ANNOTATION_FOLDERS, fold_name, is_documentation, subset_called
from hgdata.formats.scan import Scan
from hgdata.formats.tree import sample_evenly, split_path, stem_of
from hgdata.media.headers import HEAD_BYTES, IMAGE_SUFFIXES
from hgdata.media.video import VIDEO_SUFFIXES
from hgdata.report import Finding

_BINARY_LABEL_SUFFIXES = ("mat", "tfrecord", "record", "parquet", *WORKBOOK_SUFFIXES)
LABEL_SUFFIXES = tuple(
    dict.fromkeys(("json", "jsonl", "xml", "txt", "lst", *TABLE_SUFFIXES, *_BINARY_LABEL_SUFFIXES))
)
_UNSUPPORTED_MEDIA_SUFFIXES = frozenset(
    [
        *("arw", "cr2", "cr3", "dng", "nef", "orf", "raf", "rw2"),
        *("dcm", "exr", "j2k", "jp2", "jxl", "pbm", "pnm", "psd", "tga"),
        *("3g2", "asf", "h264", "mxf", "ogv", "vob"),
    ]
)
_MEDIA_NAME = re.compile(
    rf"\w\.({'|'.join(sorted([*IMAGE_SUFFIXES, *VIDEO_SUFFIXES]))})\b", re.IGNORECASE
)
_LABEL_FILE_NAME = re.compile(r"annot|label", re.IGNORECASE)
_HEAD_BYTES = 1 << 14
_IMAGE_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|BM.{4}\0{4}|.{4}ftypavi[fs]", re.DOTALL
)
_MAX_SAMPLED_FILES = 20

FILES_NOT_READ = Finding(
    "warning", "files-not-read", "files that look like labels or subset lists, not read"
)
MEDIA_NOT_READ = Finding(
    "warning",
    "media-not-read",
    "images or videos with an unsupported suffix, left out (convert or rename them)",
)


class UnreadFiles:
    """The files in a scan's scope that have a label file's suffix, and that were not read."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan

    def list_paths(self, *suffixes: str) -> list[str]:
        """Return those with these suffixes, without class lists and documentation."""
        scan = self._scan
        return [
            path
            for suffix in suffixes
            for path in self._list_candidates(suffix)
            if path not in scan.used_paths and not (is_class_list(path) or is_documentation(path))
        ]

    def is_sidecar(self, path: str) -> bool:
        """Return whether the file is named after an image or a video, as `a.txt` or `a.jpg.txt`."""
        stem = fold_name(stem_of(split_path(path)[1]))
        return stem in self._media_stems or stem_of(stem) in self._media_stems

    def looks_like_labels(self, path: str) -> bool:
        """Return whether the file's name, directory or content suggests labels or a subset list."""
        directory, name = split_path(path)
        return bool(
            name.rpartition(".")[2].lower() in _BINARY_LABEL_SUFFIXES
            or _LABEL_FILE_NAME.search(name)
            or not ANNOTATION_FOLDERS.isdisjoint(directory.lower().split("/"))
            or subset_called(stem_of(name))
            or self.is_sidecar(path)
            or _MEDIA_NAME.search(peek_text(self._scan.tree.prefix + path, _HEAD_BYTES))
        )

    def _list_candidates(self, suffix: str) -> list[str]:
        if suffix in self._scan.unpaired_paths:
            return self._scan.unpaired_paths[suffix]
        return self._scan.annotation_paths(suffix)

    @cached_property
    def _media_stems(self) -> set[str]:
        media = self._scan.media
        listings = media.images, media.listing(*VIDEO_SUFFIXES)
        names = (name for listing in listings for names in listing.values() for name in names)
        return set(map(fold_name, map(stem_of, names)))


def report_unread_files(scan: Scan) -> None:
    """Count the unread files that look like labels, and media that no reader lists."""
    unread = UnreadFiles(scan)
    label_paths = filter(unread.looks_like_labels, unread.list_paths(*LABEL_SUFFIXES))
    scan.report.count_each(FILES_NOT_READ, list(label_paths))
    if not scan.scope:
        scan.report.count_each(MEDIA_NOT_READ, list(find_unsupported_media(scan)))


def find_unsupported_media(scan: Scan) -> Iterator[str]:
    """Yield files with an unsupported media suffix, and images with an unknown suffix or none."""
    for suffix in scan.media.list_suffixes():
        if suffix in LABEL_SUFFIXES or suffix in VIDEO_SUFFIXES:
            continue
        paths = list(scan.media.paths(suffix))
        if suffix in _UNSUPPORTED_MEDIA_SUFFIXES:
            yield from paths
        elif any(_is_image(scan, path) for path in sample_evenly(paths, _MAX_SAMPLED_FILES)):
            yield from (path for path in paths if _is_image(scan, path))


def _is_image(scan: Scan, path: str) -> bool:
    try:
        head = read_head(scan.media.prefix + path, path, HEAD_BYTES)
    except BadFileError:
        return False
    return bool(_IMAGE_SIGNATURE.match(head))
