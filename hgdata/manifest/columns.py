"""A manifest's tables as NumPy columns, each read when first used.

Splitting and counting need a few columns of every sample, and making a million records takes ten
times as long as reading those.
"""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hgdata.arrays import Flags, Floats, Ints
from hgdata.errors import DataError
from hgdata.manifest import storage, tables
from hgdata.manifest.checks import check_paths
from hgdata.manifest.header import damaged
from hgdata.manifest.model import SUBSETS, Fold, Kind, Manifest, Sample, Unit

Parts = NDArray[np.int8]
"""For each sample, its subset's place in SUBSETS, or NONE. A split has a row for each fold."""

NONE = -1
TableName = Literal["samples", "objects"]


class Coded(NamedTuple):
    """A text column as places in `names`, with NONE where it is empty."""

    codes: Ints
    names: Any  # in order, as an Arrow array or a list

    def name(self, code: int) -> str:
        return str(self.names[code])


class Columns:
    """The tables are those in `folder`, else the samples and splits of `about`."""

    def __init__(self, about: Manifest, folder: Path | None = None) -> None:
        self.about, self.folder = about, folder
        self.name, self.classes = about.name, about.classes
        self._stamp = self._stamp_now()
        self._splits: dict[str, Parts] = {}

    @classmethod
    def stored_in(cls, folder: Path) -> Columns:
        return cls(storage.read_description(folder), folder)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def ids(self) -> Any:
        if not len(ids := self.column("samples", "id")):
            raise DataError(f"{self.folder or self.name} holds no samples.")
        return ids

    @cached_property
    def id_order(self) -> Ints:
        """The rows by id, which is the same in whatever order the files were listed."""
        order = pc.sort_indices(self.ids)
        in_order = self.ids.take(order)
        if self.ids.null_count or pc.any(pc.equal(in_order[1:], in_order[:-1])).as_py():
            raise self._damaged("two samples have the same id")
        return _ints(order)

    @cached_property
    def subjects(self) -> Coded:
        """Spellings that differ only in case, spacing or Unicode form are one subject."""
        return _merge_spellings(coded(self.column("samples", "subject")))

    @cached_property
    def people(self) -> Coded:
        """The subjects without the dataset prefix that `merge` adds: `a/anna` is `b/anna`."""
        is_merged = any(step.get("step") == "merge" for step in self.about.history)
        if not is_merged and len(self.about.sources) == 1:
            return self.subjects
        bare_names = pc.replace_substring_regex(self.subjects.names, "^.*/(.)", r"\1")
        people = _merge_spellings(coded(bare_names))
        return Coded(np.append(people.codes, NONE)[self.subjects.codes], people.names)

    @cached_property
    def groups(self) -> Coded:
        """Samples that name none are a group too, if they share a parent or a clip's file."""
        groups = self.column("samples", "group")
        if groups.null_count:
            origins = self.column("samples", "parent_id")
            if self.is_clip.any():
                parts = self.column("samples", "source"), self.column("samples", "path")
                origins = pc.coalesce(origins, pc.binary_join_element_wise(*parts, "/"))
            codes = coded(origins).codes + 1
            groups = pc.coalesce(groups, pc.if_else(np.bincount(codes)[codes] > 1, origins, None))
        return coded(groups)

    @cached_property
    def sources(self) -> Ints:
        return self._places(self.column("samples", "source"), list(self.about.sources), "source")

    @cached_property
    def labels(self) -> Ints:
        """Each sample's place in `classes`, or NONE."""
        return self._places(self.column("samples", "label"), self.classes, "class", optional=True)

    @cached_property
    def is_clip(self) -> Flags:
        kinds = list(get_args(Kind))
        places = self._places(self.column("samples", "kind"), kinds, "kind")
        return np.not_equal(places, kinds.index("image"))

    @property
    def unit(self) -> Unit:
        return "clip" if self.is_clip.any() else "image"

    @cached_property
    def object_labels(self) -> Ints:
        return self._places(self.column("objects", "label"), self.classes, "class")

    @cached_property
    def owners(self) -> Ints:
        """Each object's row among the samples."""
        owners = self.column("objects", "sample_id")
        return self._places(owners, self.ids, "sample") if len(owners) else np.zeros(0, np.int64)

    @cached_property
    def class_ranks(self) -> Ints:
        """Each class's place by name, which the order of the files has no say in; then NONE."""
        return np.append(np.argsort(np.argsort(np.array(self.classes, object))), NONE)

    @cached_property
    def main_classes(self) -> Ints:
        """The rank of each sample's label, else the lowest of its objects' classes, else NONE."""
        lowest = np.full(len(self), len(self.classes))
        np.minimum.at(lowest, self.owners, self.class_ranks[self.object_labels])
        lowest[lowest == len(self.classes)] = NONE
        return np.where(self.labels == NONE, lowest, self.class_ranks[self.labels])

    @cached_property
    def boxes(self) -> Floats:
        """x1, y1, x2, y2 for each object, NaN where it has no box."""
        return self.numbers("objects", "x1", "y1", "x2", "y2")

    @cached_property
    def has_valid_box(self) -> Flags:
        """Which objects have a box with an area, inside its image."""
        near, far = self.boxes[:, :2], self.boxes[:, 2:]
        return np.asarray(((near >= 0) & (near < far) & (far <= self.sizes[self.owners])).all(1))

    @cached_property
    def spans(self) -> Floats:
        """Start and end for each object, NaN where it is not timed."""
        return self.numbers("objects", "start", "end")

    @cached_property
    def sizes(self) -> Floats:
        return self.numbers("samples", "width", "height")

    @cached_property
    def split_names(self) -> list[str]:
        return list(storage.split_files(self.folder) if self.folder else self.about.splits)

    def split(self, name: str) -> Parts:
        if name not in self._splits:
            self._splits[name] = self._read_split(name)
        return self._splits[name]

    def id(self, row: int) -> str:
        return str(self.ids[row])

    def ids_of(self, rows: Ints) -> list[str]:
        return self.ids.take(rows).to_pylist()  # type: ignore[no-any-return]

    def numbers(self, table: TableName, *names: str) -> Floats:
        """Side by side, with NaN for what is empty."""
        columns = [self.column(table, name).to_numpy(zero_copy_only=False) for name in names]
        return np.stack(columns, 1, dtype=np.float64)

    def column(self, table: TableName, name: str) -> Any:
        schema = tables.SAMPLES if table == "samples" else tables.OBJECTS
        wanted = pa.schema([schema.field(name)])
        if self.folder:
            batches = storage.read_batches(self.folder / f"{table}.parquet", wanted)
            parts = [batch[0] for batch in batches]
        else:
            parts = [tables.column(self.about.samples, wanted.field(0), table == "objects")]
        return pa.chunked_array(parts, wanted.field(0).type).combine_chunks()

    @cached_property
    def records(self) -> list[Sample]:
        """The samples, for reading their media. They may lack their objects."""
        if not self.folder:
            return self.about.samples
        batches = storage.read_batches(self.folder / "samples.parquet", tables.SAMPLES)
        try:
            samples = tables.samples_from(batches, [])
            check_paths(samples)
        except (ValueError, TypeError) as error:
            raise self._damaged(error) from None
        self.sources, self.is_clip  # noqa: B018 - reading them checks them
        return samples

    def split_table(self, split: Parts) -> Any:
        """As `tables.SPLIT`, but with dictionaries for its text."""
        listed = split != NONE
        rows = np.broadcast_to(np.arange(len(self), dtype=np.int32), split.shape)[listed]
        folds = np.repeat(np.arange(len(split)), np.count_nonzero(listed, axis=1))
        ids = pa.DictionaryArray.from_arrays(rows, self.ids, safe=False)
        subsets = pa.DictionaryArray.from_arrays(split[listed], SUBSETS, safe=False)
        return pa.table([ids, folds, subsets], tables.SPLIT.names)

    def folds(self, split: Parts) -> list[Fold]:
        ids = self.ids.to_pylist()
        pairs = (zip(ids, fold, strict=True) for fold in split.tolist())
        return [{id_: SUBSETS[part] for id_, part in fold if part != NONE} for fold in pairs]

    def is_stale(self) -> bool:
        """Whether the stored samples have been replaced since this was opened."""
        return self._stamp != self._stamp_now()

    def _stamp_now(self) -> int | None:
        path = self.folder and self.folder / "samples.parquet"
        return path.stat().st_mtime_ns if path and path.exists() else None

    def _read_split(self, name: str) -> Parts:
        path = storage.split_files(self.folder)[name] if self.folder else None
        if path:
            table = pa.Table.from_batches(storage.read_batches(path, tables.SPLIT), tables.SPLIT)
        else:
            table = tables.split_table(self.about.splits[name])
        # A row for a sample that was deleted from the table does no harm.
        rows = _ints(pc.index_in(table["sample_id"], self.ids))
        subsets = self._places(table["subset"], list(SUBSETS), "subset", path=path)[rows != NONE]
        numbers = pc.unique(table["fold"]).drop_null().sort()
        folds = self._places(table["fold"], numbers, "fold", path=path)[rows != NONE]
        split = np.full((max(len(numbers), 1), len(self)), NONE, np.int8)
        split[folds, rows[rows != NONE]] = subsets
        if np.count_nonzero(split != NONE) < len(subsets):
            raise self._damaged("a fold lists a sample twice", path)
        return split

    def _places(
        self,
        column: Any,
        known: Any,
        noun: str,
        *,
        optional: bool = False,
        path: Path | None = None,
    ) -> Ints:
        known = pa.array(known, pa.string()) if isinstance(known, list) else known
        places = pc.index_in(column, known)
        if places.null_count > (column.null_count if optional else 0):
            unknown = column.filter(pc.is_null(places)).sort()[0].as_py()
            raise self._damaged(f"it uses the unknown {noun} {unknown!r}", path)
        return _ints(places)

    def _damaged(self, cause: object, path: Path | None = None) -> Exception:
        return damaged(path or self.folder or Path(self.name), cause)


def coded(column: Any) -> Coded:
    encoded = column.dictionary_encode()
    order = _ints(pc.sort_indices(encoded.dictionary))
    if len(order) and encoded.dictionary[int(order[0])].as_py() == "":
        order = order[1:]
    ranks = np.full(len(encoded.dictionary) + 1, NONE)
    ranks[order] = np.arange(len(order))
    return Coded(ranks[_ints(encoded.indices)], encoded.dictionary.take(order))


def _merge_spellings(column: Coded) -> Coded:
    """Merge the names that differ only in case, spacing or Unicode form into the first."""
    keys = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(column.names, "NFKC")))
    encoded = keys.dictionary_encode()
    if len(encoded.dictionary) == len(column.names):
        return column
    merged_codes = _ints(encoded.indices)
    _, first_spellings = np.unique(merged_codes, return_index=True)
    return Coded(np.append(merged_codes, NONE)[column.codes], column.names.take(first_spellings))


def subset_sizes(fold: Parts) -> dict[str, int]:
    sizes = np.bincount(fold[fold != NONE], minlength=len(SUBSETS)).tolist()
    return {subset: size for subset, size in zip(SUBSETS, sizes, strict=True) if size}


def _ints(column: Any) -> Ints:
    return np.asarray(column.fill_null(NONE) if column.null_count else column, np.int64)
