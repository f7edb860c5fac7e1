"""Write a manifest to a folder, and read it back."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec.structs import replace

from hgdata.manifest import tables
from hgdata.manifest.checks import check_manifest
from hgdata.manifest.header import SCHEMA_VERSION, Header, damaged, read_header, write_header
from hgdata.manifest.model import Fold, Manifest, Sample


class Totals(NamedTuple):
    fingerprint: str
    counts: dict[str, int]


def write_manifest(manifest: Manifest, folder: Path, final_folder: Path) -> None:
    """Write into `folder`, with roots that are right once it is renamed to `final_folder`."""
    totals = write_tables(manifest, tables.parts(manifest.samples), folder)
    write_description(manifest, totals, folder, final_folder)


def write_tables(about: Manifest, parts: Iterable[list[Sample]], folder: Path) -> Totals:
    """A part at a time, since a whole table would take as much memory as its records."""
    digest, counts = _digest_of(about), Counter(samples=0, objects=0)
    with (
        table_writer(folder / "samples.parquet", tables.SAMPLES) as add_samples,
        table_writer(folder / "objects.parquet", tables.OBJECTS) as add_objects,
    ):
        for part in parts:
            add_samples(tables.samples_batch(part))
            add_objects(tables.objects_batch(part))
            _add_content(digest, part)
            counts["samples"] += len(part)
            counts["objects"] += sum([len(sample.objects) for sample in part])
            if clips := replace(about, samples=part).count_clips():
                counts["clips"] += clips
    return Totals(f"sha256:{digest.hexdigest()}", dict(counts))


def write_description(manifest: Manifest, totals: Totals, folder: Path, final_folder: Path) -> None:
    """All but the samples."""
    (folder / "splits").mkdir()
    for name, folds in manifest.splits.items():
        write_split(tables.split_table(folds), folder / "splits" / f"{name}.parquet")
    sources = {
        key: replace(source, root=_relative(source.root, folder, final_folder))
        for key, source in manifest.sources.items()
    }
    header = Header(
        schema_version=SCHEMA_VERSION,
        name=manifest.name,
        classes=manifest.classes,
        keypoint_names=manifest.keypoint_names,
        sources=sources,
        history=manifest.history,
        fingerprint=totals.fingerprint,
        counts=totals.counts,
        extra=manifest.extra,
    )
    write_header(header, folder)


def write_split(table: Any, path: Path) -> None:
    """As one row group with one dictionary, so that the folds share each id."""
    has_folds = len(table) and table["fold"][-1].as_py()
    pq.write_table(
        table,
        path,
        row_group_size=max(len(table), 1),
        dictionary_pagesize_limit=1 << 30,
        compression="none" if has_folds else "snappy",  # places in a dictionary do not shrink
        write_statistics=False,
        store_schema=False,  # or pandas would read categories where a table had dictionaries
    )


def read_description(folder: Path) -> Manifest:
    """All but the samples and splits."""
    header = read_header(folder)
    for source in header.sources.values():
        if source.root is not None:
            source.root = os.path.realpath(folder / source.root)
    return Manifest(
        header.name,
        header.classes,
        [],
        header.sources,
        {},
        header.keypoint_names,
        header.history,
        header.extra,
    )


def with_tables(description: Manifest, folder: Path) -> Manifest:
    manifest = replace(description)
    try:
        manifest.samples = tables.samples_from(
            read_batches(folder / "samples.parquet", tables.SAMPLES),
            read_batches(folder / "objects.parquet", tables.OBJECTS),
        )
        files = split_files(folder).items()
        manifest.splits = {name: read_split(path, manifest.samples) for name, path in files}
        check_manifest(manifest)
    except KeyError as error:
        raise damaged(folder, f"an object belongs to the unknown sample {error}") from None
    except (ValueError, TypeError) as error:
        raise damaged(folder, error) from None
    return manifest


def split_files(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("splits/[!.]*.parquet"))}


def read_split(path: Path, samples: Sequence[Sample] = ()) -> list[Fold]:
    try:
        return tables.folds_from(read_batches(path, tables.SPLIT), samples)
    except (ValueError, TypeError) as error:
        raise damaged(path, error) from None


def fingerprint_of(manifest: Manifest) -> str:
    """The one that storing it would give."""
    _add_content(digest := _digest_of(manifest), manifest.samples)
    return f"sha256:{digest.hexdigest()}"


def _digest_of(about: Manifest) -> hashlib._Hash:
    """The fingerprint is of classes, samples and objects, the same wherever the dataset lies."""
    return hashlib.sha256(msgspec.json.encode([about.classes, about.keypoint_names]))


def _add_content(digest: hashlib._Hash, samples: list[Sample]) -> None:
    """The source key and the object ids are names that storing gives, not content."""
    encode = msgspec.json.Encoder(order="deterministic").encode
    for sample in samples:
        objects = [replace(each, id="") if each.id else each for each in sample.objects]
        digest.update(encode(replace(sample, source="", objects=objects)))


@contextmanager
def table_writer(path: Path, schema: Any) -> Iterator[Callable[[Any], None]]:
    """Yields the function that adds a batch."""
    repeating = [name for name in schema.names if name in (*tables.REPEATING, "extra")]
    with (
        pq.ParquetWriter(path, schema, use_dictionary=repeating) as file,
        ThreadPoolExecutor(1) as writer,  # Arrow compresses one batch while Python makes the next
    ):
        writing: Future[None] = writer.submit(lambda: None)

        def add(batch: Any) -> None:
            nonlocal writing
            writing.result()
            writing = writer.submit(file.write_batch, batch)

        yield add
        writing.result()


def read_batches(path: Path, schema: Any) -> Iterator[Any]:
    try:
        with pq.ParquetFile(path) as file:
            for whole in file.iter_batches(columns=schema.names, use_threads=False):
                batch = whole.select(schema.names)
                # pandas and polars write wider text types. Casting imports pyarrow.compute: slow.
                yield batch if batch.schema == schema else batch.cast(schema)
    except (OSError, KeyError, pa.ArrowException) as error:
        raise damaged(path, error) from None


def _relative(root: str | None, folder: Path, final_folder: Path) -> str | None:
    if root is None:
        return None
    moves_along = Path(root).is_relative_to(folder.resolve())
    try:
        return Path(
            os.path.relpath(root, (folder if moves_along else final_folder).resolve())
        ).as_posix()
    except ValueError:  # another Windows drive
        return Path(root).as_posix()
