"""What can be fetched, and what is in the store."""

from pathlib import Path

import msgspec

from hgdata.benchmarks.card import Card, benchmark_names, read_card
from hgdata.errors import DataError, UsageError, listing
from hgdata.manifest import store
from hgdata.manifest.header import Header, read_header
from hgdata.manifest.model import Source, Unit
from hgdata.manifest.selection import get_default_split
from hgdata.report import Finding, Note, Report
from hgdata.storing import notes_of

ROOT_ABSENT = Finding(
    "warning", "media-root-absent", "media folders that are gone (see --media-root)"
)


class Entry(msgspec.Struct):
    """A benchmark, a stored dataset, or both. Counts are the stored copy's where there is one."""

    name: str
    title: str
    samples: int | None
    objects: int | None
    path: Path | None
    unit: Unit = "image"


class Catalog(msgspec.Struct):
    store: Path
    benchmarks: list[Entry]
    datasets: list[Entry]


class LocalCopy(msgspec.Struct):
    path: Path
    samples: int
    objects: int
    classes: list[str]
    splits: dict[str, list[dict[str, int]]]  # samples per subset, for each fold
    fingerprint: str
    notes: list[Note]
    unit: Unit
    variant: str | None
    subjects: int
    sample_classes: int  # the classes that label whole samples
    sources: dict[str, Source]
    default_split: str | None


class Info(msgspec.Struct):
    name: str
    card: Card | None
    local: LocalCopy | None


def list_datasets() -> Catalog:
    """The benchmarks that hgdata knows, and the datasets in the store."""
    cards = {name: read_card(name).as_variant() for name in benchmark_names()}
    datasets = [_stored_entry(name) for name in store.dataset_names()]
    paths = {entry.name: entry.path for entry in datasets if entry.title}
    benchmarks = [
        Entry(n, c.title, c.samples, c.objects, paths.get(n), c.unit) for n, c in cards.items()
    ]
    return Catalog(store.home(), benchmarks, datasets)


def info(name: str) -> Info:
    """A benchmark's card, and what the store holds under that name."""
    if store.has_dataset(name):
        folder = store.dataset_folder(name)
        return Info(name, _card_of(read_header(folder)), _local_copy(folder))
    if name.lower() not in benchmark_names() and not Path(name).is_file():
        known = listing(sorted({*benchmark_names(), *store.dataset_names()}), 30)
        raise UsageError(f"There is no benchmark or dataset {name!r}. Choose from {known}.")
    card = read_card(name).as_variant()
    is_stored = store.has_dataset(card.name)
    return Info(
        card.name, card, _local_copy(store.dataset_folder(card.name)) if is_stored else None
    )


def _card_of(header: Header) -> Card | None:
    """A dataset that was merely imported under a benchmark's name is not that benchmark."""
    fetched = header.stored_by.get("benchmark") == header.name
    return (
        read_card(header.name).as_variant()
        if fetched and header.name in benchmark_names()
        else None
    )


def _stored_entry(name: str) -> Entry:
    folder = store.dataset_folder(name)
    try:
        header = read_header(folder)
    except DataError:
        return Entry(name, f"unreadable: see `hgdata info {name}`", None, None, folder)
    card, counts = _card_of(header), header.counts
    return Entry(
        name,
        card.title if card else "",
        counts.get("samples"),
        counts.get("objects"),
        folder,
        header.unit,
    )


def _local_copy(folder: Path) -> LocalCopy:
    """From a few columns, since making a million records takes a quarter of a minute."""
    from hgdata.manifest.columns import NONE, Columns, subset_sizes

    header, columns, report = read_header(folder), Columns.stored_in(folder), Report()
    splits = {name: list(map(subset_sizes, columns.split(name))) for name in columns.split_names}
    roots = [source.root for source in columns.about.sources.values() if source.root]
    report.count_each(ROOT_ABSENT, [root for root in roots if not Path(root).is_dir()])
    return LocalCopy(
        path=folder,
        samples=len(columns),
        objects=len(columns.object_labels),
        classes=header.classes,
        splits=splits,
        fingerprint=header.fingerprint,
        notes=notes_of(header) + list(report.notes.values()),
        unit=header.unit,
        variant=next((step["variant"] for step in header.history if "variant" in step), None),
        subjects=len(columns.subjects.names),
        sample_classes=len(set(columns.labels.tolist()) - {NONE}),
        sources=columns.about.sources,
        default_split=get_default_split(columns.about, splits) if splits else None,
    )
