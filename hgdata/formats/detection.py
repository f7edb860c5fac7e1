"""Tell a dataset's format from the files in it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from hgdata.errors import DataError, listing
from hgdata.files import peek_text
from hgdata.formats.csv.columns import find_header
from hgdata.formats.csv.sheets import TABLE_SUFFIXES, peek_sheets
from hgdata.formats.layout import is_documentation
from hgdata.formats.scan import Scan
from hgdata.formats.subset_lists import read_subset_lists
from hgdata.formats.tree import Listing, stem_of
from hgdata.formats.unread_files import LABEL_SUFFIXES, UnreadFiles, find_unsupported_media
from hgdata.report import Finding, Report

_FILES_SAMPLED_PER_FOLDER = 10
_COCO_KEY = re.compile(r'"(images|annotations)"\s*:\s*\[')
_COCO_NAME = re.compile(r"instances_.*|.*\.coco\.json|_?annotations\.json", re.IGNORECASE)
_VOC_ROOT = re.compile(r"<annotation[\s>/]", re.IGNORECASE)
_YOLO_ROW = re.compile(r"^[ \t]*\d[\d.]*([ \t,;]+[-+\d.eE]+){4}", re.MULTILINE)
_YOLO_KEY = re.compile(r"(^|[{,])[ \t\"']*(names|nc)[\"']?\s*:", re.MULTILINE | re.IGNORECASE)
_LOOKS_LIKE_LABELS = re.compile(r"/|annot|\.(xml|mat|tfrecord)$", re.IGNORECASE)
_MAX_MISNAMED_FILES = 50  # more files with one suffix are a label file per image

CSV_PASSED_OVER = Finding(
    "warning", "csv-not-read", "box tables beside the annotations, not read (see --format csv)"
)


def coco_files(scan: Scan) -> list[str]:
    """By name too, so that a file that was emptied or cut short is reported rather than missed."""

    def is_coco(path: str) -> bool:
        head = peek_text(scan.tree.prefix + path, 1 << 20).lstrip()
        return head[:1] != "[" and bool(_COCO_KEY.search(head))

    def is_emptied(path: str) -> bool:
        return not peek_text(scan.tree.prefix + path, 64).strip("\0 \r\n")

    found = []
    for folder, names in scan.annotations("json").items():
        # Other tools write a JSON file per image, which are too many to open.
        has_coco = any(map(is_coco, _sample({folder: names})))
        for name in names:
            path, is_named = folder + name, _COCO_NAME.fullmatch(name)
            if (has_coco or is_named) and (is_coco(path) or (is_named and is_emptied(path))):
                found.append(path)
    misnamed = _list_few_files(scan, "txt", "csv", "xml", "")
    return found + [p for p in misnamed if _starts_as_json_object(scan, p) and is_coco(p)]


def box_tables(scan: Scan) -> list[str]:
    paths = scan.annotation_paths(*TABLE_SUFFIXES) + _list_few_files(scan, "txt", "")
    return [path for path in paths if any(map(find_header, peek_sheets(scan.tree.prefix, path)))]


def _list_few_files(scan: Scan, *suffixes: str) -> list[str]:
    """Return the files with these suffixes, where they are few enough to go by their content."""
    paths = []
    for suffix in suffixes:
        if sum(map(len, scan.annotations(suffix).values())) <= _MAX_MISNAMED_FILES:
            paths += scan.annotation_paths(suffix)
    return [path for path in paths if not is_documentation(path)]


def _starts_as_json_object(scan: Scan, path: str) -> bool:
    return peek_text(scan.tree.prefix + path, 64).lstrip().startswith("{")


def yolo_configs(scan: Scan) -> list[str]:
    """YAML files that name classes. A named file is the only one; a named folder hides none."""
    paths = (
        scan.annotation_paths("yaml", "yml") if scan.is_one_file else scan.tree.paths("yaml", "yml")
    )
    return [p for p in paths if _YOLO_KEY.search(peek_text(scan.tree.prefix + p, 1 << 20))]


def annotated_formats(scan: Scan) -> dict[str, str]:
    """Each format of which there is evidence, with a file that shows it."""
    evidence = {
        "coco": next(iter(coco_files(scan)), None),
        "voc": _first(scan, scan.annotations("xml"), _VOC_ROOT.search),
        "yolo": _first(scan, scan.annotations("txt"), _YOLO_ROW.search, _image_stems(scan)),
    }
    found = {name: path for name, path in evidence.items() if path}
    if not found and (hint := [*yolo_configs(scan), *scan.annotation_paths("data", "names")]):
        found["yolo"] = hint[0]
    if tables := box_tables(scan):
        if found:  # such a table is nearly always made from the annotations beside it
            scan.report.count_each(CSV_PASSED_OVER, tables)
            scan.used_paths.update(tables)
        else:
            found["csv"] = tables[0]
    return found


def detect_format(scan: Scan) -> str:
    found = annotated_formats(scan)
    if len(found) > 1:
        shown = " and ".join(f"{name} ({path})" for name, path in found.items())
        raise DataError(f"{scan.tree.root} holds both {shown}. Choose one with --format.")
    if found:
        return next(iter(found))
    unread = UnreadFiles(scan)
    label_paths = list(filter(unread.looks_like_labels, unread.list_paths(*LABEL_SUFFIXES)))
    if scan.scope:
        raise no_dataset(scan, label_paths or scan.annotation_paths(*LABEL_SUFFIXES))
    # Annotations of another kind must not be dropped in silence for folder names.
    annotation_paths = set(filter(_LOOKS_LIKE_LABELS.search, label_paths))
    if annotation_paths and not scan.options.pattern:
        list_scan = replace(scan, report=Report(skip_bad=True))
        list_paths = {subset_list.path for subset_list in read_subset_lists(list_scan)}
        if not annotation_paths <= list_paths:
            raise no_dataset(scan, label_paths)
    return "folders"


def no_dataset(scan: Scan, unread: list[str]) -> DataError:
    lines = [
        f"Found no VOC, COCO, YOLO, CSV or class-folder data in {scan.tree.prefix}{scan.scope}"
    ]
    if empty := [
        path for path in unread[:100] if not peek_text(scan.tree.prefix + path, 64).strip()
    ]:
        lines.append(f"These files are empty: {listing(empty, 3)}.")
    elif bare := box_tables(scan):
        lines.append(f"These tables have a header, but no rows: {listing(bare, 3)}.")
    elif unread:
        lines.append(
            f"These files are in none of those formats: {listing(unread, 3)}. Export from your "
            "labelling tool as COCO, VOC or YOLO; for a benchmark, use `fetch --from`; "
            "name the format with --format to see what is wrong with them; or pass --format "
            "folders to take folder names as classes."
        )
    if media := list(find_unsupported_media(scan)):
        lines.append(
            f"Convert or rename these files, whose suffix is not read: {listing(media, 3)}."
        )
    if inner := scan.tree.passed_over:
        lines.append(f"To read a folder that hgdata wrote, name it: {listing(inner, 3)}.")
    return DataError("\n".join(lines))


def _image_stems(scan: Scan) -> Callable[[str], bool]:
    """Whether a text file could be a label: under a label folder, or named like an image."""
    stems: set[str] = set()

    def is_label(path: str) -> bool:
        if "label" in path.rpartition("/")[0].lower() or not scan.media.images:
            return True
        if not stems:
            stems.update(stem_of(n).lower() for names in scan.media.images.values() for n in names)
        stem = stem_of(path.rpartition("/")[2]).lower()
        return stem in stems or stem_of(stem) in stems

    return is_label


def _first(
    scan: Scan,
    files: Listing,
    looks_right: Callable[[str], object],
    could_be: Callable[[str], bool] = bool,
) -> str | None:
    for path in _sample(files):
        if looks_right(peek_text(scan.tree.prefix + path, 4096)) and could_be(path):
            return path
    return None


def _sample(files: Listing) -> Iterator[str]:
    """A few files from all over each folder, since the first ones may all be empty."""
    for folder, names in files.items():
        step = len(names) // _FILES_SAMPLED_PER_FOLDER or 1
        yield from (folder + name for name in islice(names, 0, None, step))
