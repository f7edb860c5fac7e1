"""Put a dataset in the store, whole or not at all."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from hgdata.manifest import store
from hgdata.manifest.header import Header
from hgdata.manifest.model import OFFICIAL, Manifest, Unit
from hgdata.output import Marker, check_output, staged
from hgdata.report import Note, Report

MEDIA_FOLDER = "media"


class Stored(msgspec.Struct):
    """What `fetch` or `import` did. A dry run is `planned`, and a repeated fetch `present`."""

    name: str
    path: Path
    status: Literal["stored", "present", "planned"]
    samples: int | None
    objects: int | None
    classes: list[str]
    notes: list[Note]
    unit: Unit = "image"
    variant: str | None = None
    matches_card: bool | None = None  # None where nothing was compared
    subsets: dict[str, int] = {}  # of the official split


def check_store(name: str, inputs: Iterable[str], *, overwrite: bool) -> None:
    check_output(store.dataset_folder(name), Marker("manifest"), inputs, overwrite=overwrite)


@contextmanager
def storing(
    name: str, *, overwrite: bool
) -> Iterator[tuple[Path, Callable[[Manifest, Report], Stored]]]:
    """Yield the dataset's folder-to-be, for any media, and the function that saves the manifest."""
    target = store.dataset_folder(name)
    with staged(target, Marker("manifest"), overwrite=overwrite) as folder:

        def save(manifest: Manifest, report: Report) -> Stored:
            from hgdata.manifest.storage import write_manifest
            from hgdata.own_splits import with_own_splits

            roots = [Path(source.root) for source in manifest.sources.values() if source.root]
            if not all(root.is_relative_to(folder.resolve()) for root in roots):
                # Media that is used in place may link into the old copy.
                check_store(name, manifest.real_media_paths(), overwrite=overwrite)
            result = summary(manifest, "stored", report)
            # Kept, so that a later `fetch` or `info` still tells that a copy is incomplete.
            history = [*manifest.history[:-1], {**manifest.history[-1], "notes": result.notes}]
            whole = replace(manifest, history=history)
            whole = with_own_splits(whole, target, folder, about_splits := Report())
            write_manifest(whole, folder, target)
            result.notes = result.notes + about_splits.announce()
            return result

        yield folder, save


def summary(manifest: Manifest, status: Literal["stored", "planned"], report: Report) -> Stored:
    folder = store.dataset_folder(manifest.name)
    counts = len(manifest.samples), manifest.count_objects()
    return Stored(
        manifest.name,
        folder,
        status,
        *counts,
        manifest.classes,
        report.announce(),
        "clip" if manifest.count_clips() else "image",
        *_about_card(manifest.history[-1]),
        dict(Counter(manifest.splits.get(OFFICIAL, [{}])[0].values())),
    )


def stored_as(name: str, header: Header) -> Stored:
    """A dataset that is in the store already, with the notes made when it was stored."""
    report = Report(notes={note.code: note for note in notes_of(header)})
    counts = header.counts.get("samples"), header.counts.get("objects")
    return Stored(
        name,
        store.dataset_folder(name),
        "present",
        *counts,
        header.classes,
        report.announce(),
        header.unit,
        *_about_card(header.stored_by),
    )


def _about_card(step: dict[str, Any]) -> tuple[str | None, bool | None]:
    return step.get("variant"), step.get("matches_card")


def notes_of(header: Header) -> list[Note]:
    notes = []
    for step in header.history:
        with suppress(msgspec.ValidationError):  # people add remarks of their own
            notes += msgspec.convert(step.get("notes", []), list[Note])
    return notes
