"""Downloads of more than one file. Each step that is done stays done when a fetch is run again."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from hgdata.benchmarks.card import Archive, Card
from hgdata.benchmarks.picking import pick_from_zips, picks_for
from hgdata.benchmarks.reader import reader_for
from hgdata.benchmarks.request import Request, digest
from hgdata.download.disk_usage import estimate_disk_usage
from hgdata.download.drive import download_drive_folder, is_drive_folder
from hgdata.download.mirrors import Mirror, from_first_mirror, public_address
from hgdata.download.packed_folder import copy_loose_labels, packed_in, unpack_each
from hgdata.download.unpacking import unpack
from hgdata.errors import BadFileError, DataError
from hgdata.formats.naming import safe_name
from hgdata.manifest import store
from hgdata.output import require_space
from hgdata.storing import MEDIA_FOLDER


def work_folder(request: Request) -> Path:
    part = request.part if request.part.limit else request.part.only
    key = msgspec.json.encode(
        [request.origin, request.card.variant, request.card.download.archives, part]
    )
    return store.home() / "downloads" / request.card.name / f"{digest(key)}.work"


def check_space(request: Request) -> None:
    """Each archive is deleted once unpacked, so only the largest is on disk twice."""
    if request.origin or picks_for(request):  # these learn sizes from the server
        return
    work, download = work_folder(request), request.card.download
    archives = _wanted_archives(request).items()
    sizes = [each.bytes for name, each in archives if not (work / MEDIA_FOLDER / name).exists()]
    begun = sum(path.stat().st_size for path in work.glob("archives/*"))
    has_archive_sizes = any(each.bytes for each in download.archives)
    remaining_fraction = sum(sizes) / download.total_bytes if has_archive_sizes else 1
    needed = round(estimate_unpacked_bytes(request.card) * remaining_fraction)
    needed += max(sizes, default=0) if has_archive_sizes else download.bytes
    require_space(store.home(), needed - begun, "Downloading and unpacking")


def estimate_unpacked_bytes(card: Card) -> int:
    """Return the card's `unpacked_bytes`, or else assume an incompressible file per sample."""
    download = card.download
    if download.unpacked_bytes or not download.total_bytes:
        return download.unpacked_bytes
    return estimate_disk_usage(download.total_bytes, card.samples or 0)


def download_all(request: Request, media: Path) -> None:
    card = request.card
    if is_drive_folder(url := request.origin or "") or (not url and card.download.drive_folder):
        _once(media, partial(_from_drive, url or card.download.drive_folder, request.by_hand))
    elif url:
        pick_from_zips(request, [("", [url])], media)
    elif card.download.lists:
        if not (download := reader_for(card).download):
            raise BadFileError(
                request.asked, "has `lists`, but its reader uses none", "Remove them."
            )
        media.mkdir(parents=True, exist_ok=True)
        download(request.copy_in(media), store.dataset_folder(card.name) / MEDIA_FOLDER)
    elif picks_for(request):
        addresses = [(name, each.addresses) for name, each in _wanted_archives(request).items()]
        pick_from_zips(request, addresses, media)
    else:
        for name, archive in _wanted_archives(request).items():
            _once(media / name, partial(_from_archive, archive, request.by_hand), media.parent)


def _wanted_archives(request: Request) -> dict[str, Archive]:
    """By the name of the folder that each fills."""
    archives = []
    for listed in request.card.download.archives:
        if not listed.addresses:
            raise BadFileError(request.asked, "has an archive without `url`", "Add its address.")
        archives += [] if listed.classes else [listed]
        for name in filter(request.part.wants, listed.classes):
            archives.append(replace(listed, url=listed.url.replace("{class}", name)))
    named: dict[str, Archive] = {}
    for archive in archives:
        name = safe_name(public_address(archive.addresses[0]).rpartition("/")[2].partition(".")[0])
        named[f"{name}-{len(named)}" if name in named else name] = archive
    return named


def _once(folder: Path, fill: Callable[[Path], None], work: Path | None = None) -> None:
    """`fill` makes a folder in `work`, which becomes `folder` only when whole."""
    if not folder.exists():
        unfinished = (work or folder.parent) / "unfinished"
        fill(unfinished)
        folder.parent.mkdir(exist_ok=True)
        unfinished.rename(folder)
        shutil.rmtree(unfinished.with_name("archives"), ignore_errors=True)


def _from_archive(archive: Archive, advice: str, folder: Path) -> None:
    def use(first: Path, *further: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        unpack(first, folder, further)

    cache = folder.with_name("archives")
    if not archive.parts:
        return from_first_mirror(list(map(Mirror, archive.addresses)), cache, 0, use, advice)
    parts = [from_first_mirror([Mirror(url)], cache, 0, Path, advice) for url in archive.parts]
    try:
        return use(*parts)
    except DataError as error:
        short = _short_parts([part.stat().st_size for part in parts], archive.bytes)
        for number in short or range(len(parts)):  # else nothing tells which is at fault
            parts[number].unlink()
        lines = [str(error).replace(str(parts[0]), public_address(archive.parts[0]))]
        lines += [f"Too short: {public_address(archive.parts[number])}" for number in short]
        raise DataError("\n".join([*lines, advice])) from None


def _short_parts(sizes: list[int], total: int) -> list[int]:
    """Slices are equal but for the last, and an error message is far smaller than that."""
    least = [max(sizes)] * (len(sizes) - 1) + [max(sizes) // 20]
    return [] if sum(sizes) == total else [n for n, size in enumerate(sizes) if size < least[n]]


def _from_drive(url: str, advice: str, folder: Path) -> None:
    files = folder.with_name("archives")
    download_drive_folder(url, files, advice)
    shutil.rmtree(folder, ignore_errors=True)
    if archives := packed_in(files):
        copy_loose_labels(files, folder)
        unpack_each(archives, folder)
    else:
        files.rename(folder)
