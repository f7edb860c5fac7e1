"""Apply subset lists, such as `train.txt` or `splits.csv`, to the samples of any format."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from hgdata.errors import BadFileError, Problem, listing
from hgdata.files import count_common_prefix
from hgdata.formats.csv.columns import DELIMITERS, rows_of
from hgdata.formats.csv.sheets import TABLE_SUFFIXES, WORKBOOK_SUFFIXES, peek_sheets, read_sheets
from hgdata.formats.layout import fold_name, subset_called, subset_in
from hgdata.formats.scan import IMAGE_ABSENT, Contents, Scan
from hgdata.formats.tree import split_path, stem_of
from hgdata.formats.unread_files import UnreadFiles
from hgdata.manifest.model import Sample
from hgdata.media.headers import IMAGE_SUFFIXES
from hgdata.media.video import VIDEO_SUFFIXES

_MEDIA_SUFFIXES = IMAGE_SUFFIXES.union(VIDEO_SUFFIXES)
_LIST_WORD = re.compile("list", re.IGNORECASE)  # as in UCF101's `trainlist01.txt`
_SUBSET_HEADER = re.compile(r"\b(subset|split|set)\b", re.IGNORECASE)
_TRAILING_NUMBERS = re.compile(r"(\s+-?\d+)+$")  # a class id, or a frame count and a class id
_BOX_VALUES = re.compile(r"([\s,;|]+-?[\d.]+(?![^\s,;|])){4}")
_MAX_TITLE_ROWS = 20
_HEAD_LENGTH = 4096


class SubsetList(NamedTuple):
    """One subset's entries in one file. `columns` holds each way to take names from the rows."""

    path: str
    subset: str
    columns: list[list[str]]


def apply_subset_lists(contents: Contents, scan: Scan, *, override: bool) -> None:
    """Set `contents.listed` from the lists that the format's reader has not used.

    With `override`, the lists win over the subsets that the reader found. Otherwise, if the reader
    found any, a list counts as used only if it agrees with them.
    """
    subset_lists = list(read_subset_lists(scan))
    if not subset_lists:
        return
    index = _SampleIndex(contents.samples, contents.listed)
    may_assign = override or not any(contents.listed.values())
    ids_by_subset: dict[str, dict[str, str]] = defaultdict(dict)  # sample id to its list's path
    for subset_list in subset_lists:
        matches = index.match_entries(subset_list)
        ids = [found[0] for found in matches.values() if len(found) == 1]
        if not any(matches.values()):
            continue
        if may_assign:
            _report_unmatched_entries(subset_list.path, matches, scan)
            for sample_id in ids:
                ids_by_subset[subset_list.subset].setdefault(sample_id, subset_list.path)
        if may_assign or index.is_in_subset(ids, subset_list.subset):
            scan.used_paths.add(subset_list.path)
    if ids_by_subset and _check_single_split(ids_by_subset, scan):
        contents.listed = _merge_subsets(contents.listed, ids_by_subset)


def read_subset_lists(scan: Scan) -> Iterator[SubsetList]:
    """Yield the unread files that are named after a subset, or that have a subset column."""
    unread = UnreadFiles(scan)
    for path in unread.list_paths("txt", "lst", *TABLE_SUFFIXES):
        stem = _LIST_WORD.sub(" ", stem_of(split_path(path)[1]))
        is_table = path.rpartition(".")[2].lower() in TABLE_SUFFIXES
        if not subset_called(stem) and (
            not (is_table or subset_in(stem)) or unread.is_sidecar(path)
        ):
            continue
        heads = [head[:_HEAD_LENGTH] for head in peek_sheets(scan.tree.prefix, path)]
        is_named = subset_in(stem) or path.rpartition(".")[2].lower() in WORKBOOK_SUFFIXES
        if any(map(_BOX_VALUES.search, heads)) or not (
            is_named or any(map(_SUBSET_HEADER.search, heads))
        ):
            continue
        try:
            for sheet in read_sheets(scan.tree.prefix, path):
                yield from _parse_lists(path, sheet.text, sheet.name, stem)
        except BadFileError as error:
            if subset_called(stem):  # other files may be anything, and are counted as unread
                scan.report.refuse(*error.problems)
        except csv.Error:
            continue


def _parse_lists(path: str, text: str, sheet_name: str, stem: str) -> Iterator[SubsetList]:
    """Yield a list for each subset that a subset column names, else for the file's own subset."""
    lines = [line.strip() for line in text.splitlines()]
    lines = [line for line in lines if line and not line.startswith("# ")]
    delimiter = max(DELIMITERS, key=text.count)
    rows = [[field.strip() for field in row] for row in rows_of("\n".join(lines), delimiter)]
    for row_index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        column = next((i for i, field in enumerate(row) if _SUBSET_HEADER.fullmatch(field)), None)
        if column is not None and len(row) > 1:
            rows_by_subset = defaultdict(list)
            for data_row in rows[row_index + 1 :]:
                if column < len(data_row) and (subset := subset_in(data_row[column])):
                    rows_by_subset[subset].append(data_row)
            for subset, subset_rows in rows_by_subset.items():
                yield SubsetList(path, subset, _transpose(subset_rows))
            return
    if subset := subset_called(sheet_name) or subset_in(stem):
        columns = _transpose(rows)
        if any(len(row) == 1 for row in rows):  # then a delimiter may be part of a name
            columns += [lines, [_TRAILING_NUMBERS.sub("", line) for line in lines]]
        if not (subset_called(stem) or subset_called(sheet_name)):
            # The epochs in `train_log.csv` are not the images 1.jpg, 2.jpg and so on.
            columns = [[entry for entry in column if not entry.isdecimal()] for column in columns]
        yield SubsetList(path, subset, columns)


def _transpose(rows: list[list[str]]) -> list[list[str]]:
    return [list(filter(None, column)) for column in zip_longest(*rows)]


class _SampleIndex:
    """Finds samples by the end of their path, with or without its suffix."""

    def __init__(self, samples: list[Sample], listed: dict[str, list[str]]) -> None:
        self._ids_by_subset = {subset: set(ids) for subset, ids in listed.items()}
        self._by_stem: dict[str, list[tuple[list[str], str]]] = defaultdict(list)
        self._directory_names: set[str] = set()
        for sample in samples:
            parts = _split_reversed(sample.path)
            self._by_stem[parts[0]].append((parts, sample.id))
            self._directory_names.update(parts[1:2])

    def match_entries(self, subset_list: SubsetList) -> dict[str, list[str]]:
        """Return each entry's sample ids, for the column that names the most samples."""
        matches_by_column = (
            {entry: self._find_ids(entry, subset_list.subset) for entry in column}
            for column in subset_list.columns
        )
        return max(matches_by_column, key=_rank_matches, default={})

    def is_in_subset(self, ids: list[str], subset: str) -> bool:
        """Return whether the reader put all of `ids` in `subset`."""
        return self._ids_by_subset.get(subset, set()).issuperset(ids)

    def _find_ids(self, entry: str, subset: str) -> list[str]:
        """Return the samples whose paths share the longest ending with `entry`."""
        parts = _split_reversed(entry)
        names_known_directory = len(parts) > 1 and parts[1] in self._directory_names
        ranks = {
            sample_id: (shared_count, self.is_in_subset([sample_id], subset))
            for sample_parts, sample_id in self._by_stem.get(parts[0], ())
            # `palm/1.jpg` is missing, rather than another name for `fist/1.jpg`.
            if (shared_count := count_common_prefix([parts, sample_parts])) > names_known_directory
        }
        best_rank = max(ranks.values(), default=None)
        ids = [sample_id for sample_id, rank in ranks.items() if rank == best_rank]
        suffix = fold_name(entry.rpartition(".")[2])
        return [i for i in ids if fold_name(i).endswith(f".{suffix}")] or ids


def _rank_matches(matches: dict[str, list[str]]) -> tuple[int, int]:
    """Rank a column by its matched entries, then by their length: `1` is likelier a class id."""
    entries = [entry for entry, ids in matches.items() if ids]
    return len(entries), sum(map(len, entries))


def _split_reversed(path: str) -> list[str]:
    """Return a path's parts from the last to the first, without case and media suffix."""
    parts = fold_name(path).strip('"').replace("\\", "/").rstrip("/").split("/")[::-1]
    if parts[0].rpartition(".")[2] in _MEDIA_SUFFIXES:
        parts[0] = stem_of(parts[0])
    return parts


def _report_unmatched_entries(path: str, matches: dict[str, list[str]], scan: Scan) -> None:
    """Count the missing entries below any header, and reject the ambiguous ones."""
    is_below_header = False
    for entry, ids in matches.items():
        is_below_header = is_below_header or bool(ids) or "." in entry or "/" in entry
        if len(ids) > 1:
            reason = f"{entry} could be any of {listing(ids, 4)}"
            scan.report.refuse(Problem(path, reason, "List each file with its directory."))
        elif is_below_header and not ids:
            scan.report.count(IMAGE_ABSENT, entry)


def _check_single_split(ids_by_subset: dict[str, dict[str, str]], scan: Scan) -> bool:
    """Return whether the lists describe one split. Reject those of several folds."""
    train = ids_by_subset.get("train", {})
    for subset in ("val", "test"):
        held_out = ids_by_subset.get(subset, {})
        paths = sorted(set(held_out.values()))
        if len(paths) > 1 and len(set(train.values())) > 1 and train.keys() & held_out.keys():
            reason = f"these lists and those for train overlap, as folds do: {listing(paths, 3)}"
            hint = "Keep the lists of one fold, and move the others out of the dataset."
            scan.report.refuse(Problem(paths[0], reason, hint))
            return False
    return True


def _merge_subsets(
    listed: dict[str, list[str]], ids_by_subset: dict[str, dict[str, str]]
) -> dict[str, list[str]]:
    """Return the lists' subsets, with those of `listed` for the samples in no list."""
    val, train = ids_by_subset.get("val", {}), ids_by_subset.get("train", {})
    for sample_id in val.keys() & train.keys():
        if "trainval" in train[sample_id].lower():
            del train[sample_id]
    merged = {subset: list(ids) for subset, ids in ids_by_subset.items()}
    assigned = {sample_id for ids in merged.values() for sample_id in ids}
    for subset, ids in listed.items():
        merged.setdefault(subset, []).extend(i for i in ids if i not in assigned)
    return merged
