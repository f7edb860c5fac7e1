"""Put a benchmark in the store, once."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from hgdata.benchmarks.normalizing import MISSING_FILE
from hgdata.benchmarks.request import Request
from hgdata.errors import DataError, UsageError
from hgdata.files import write_lines
from hgdata.manifest import store
from hgdata.manifest.header import read_header
from hgdata.report import log
from hgdata.storing import MEDIA_FOLDER, Stored, stored_as, storing


def fetch_benchmark(request: Request, *, dry_run: bool) -> Stored:
    card = request.card
    if request.origin is not None and card.is_generated:
        raise UsageError(f"{card.name} is drawn on this machine, so it takes no --from.")
    if found := _already_there(request):
        return found
    request.check()
    if dry_run:
        return _planned(request)
    from hgdata.benchmarks.obtaining import obtained

    with _fetch_lock(card.name):
        if found := _already_there(request):  # the process that we waited for fetched it
            return found
        with (
            storing(card.name, overwrite=request.overwrite) as (folder, save),
            obtained(request, folder / MEDIA_FOLDER) as (copy, manifest, matches_card),
        ):
            if copy.missing:
                write_lines(str(folder / MISSING_FILE), copy.missing)
            outcome = {"variant": copy.card.variant, "matches_card": matches_card}
            settings = {k: v for k, v in (request.settings() | outcome).items() if v is not None}
            if card.flip_invariant:  # a user's own card cannot be found again by its name
                settings["flip_invariant"] = card.flip_invariant
            return save(manifest.after("fetch", benchmark=card.name, **settings), copy.report)


def _planned(request: Request) -> Stored:
    from hgdata.benchmarks.card_downloads import check_space

    card = request.card
    check_space(request)
    # What a part or the user's own copy holds is known only once it is read.
    is_known = request.part.is_whole and request.origin is None
    counts = (card.samples, card.objects) if is_known else (None, None)
    variant = card.variant if request.variant or request.origin is None else None
    folder = store.dataset_folder(card.name)
    return Stored(card.name, folder, "planned", *counts, card.classes, [], card.unit, variant)


def _already_there(request: Request) -> Stored | None:
    name = request.card.name
    if request.overwrite or not store.has_dataset(name):
        return None
    folder = store.dataset_folder(name)
    header = read_header(folder)
    step = next((each for each in header.history if each.get("step") == "fetch"), None)
    if step is None or any(step.get(key) != value for key, value in request.settings().items()):
        raise UsageError(f"The store has another copy of {name}. Pass --overwrite to replace it.")
    for source in header.sources.values():
        if source.root is not None and not (folder / source.root).is_dir():
            raise DataError(
                f"The {header.unit}s of {name} are no longer in "
                f"{os.path.normpath(folder / source.root)}. Fetch it again with --overwrite."
            )
    return stored_as(name, header)


@contextmanager
def _fetch_lock(name: str) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(store.home() / "locks" / f"{name}.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.warning("Another process is fetching %s; waiting for it.", name)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
