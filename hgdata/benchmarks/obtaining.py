"""Bring a benchmark's files into one folder, from wherever they are, and read them."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hgdata.benchmarks.card_downloads import (
    check_space,
    download_all,
    estimate_unpacked_bytes,
    work_folder,
)
from hgdata.benchmarks.copy import Copy
from hgdata.benchmarks.normalizing import normalized
from hgdata.benchmarks.picking import pick_from_zips, picks_for
from hgdata.benchmarks.request import Request
from hgdata.download.drive import is_drive_folder
from hgdata.download.mirrors import Mirror, clear_downloads, from_first_mirror, public_address
from hgdata.download.packed_folder import (
    LABEL_SUFFIXES,
    Packed,
    copy_loose_labels,
    is_archive,
    packed_in,
    refuse_lone_part,
    unpack_each,
)
from hgdata.download.unpacking import ARCHIVE_SUFFIXES, named_after, unpacked
from hgdata.errors import DataError, Problem
from hgdata.manifest.model import Manifest
from hgdata.report import log
from hgdata.storing import MEDIA_FOLDER

Obtained = tuple[Copy, Manifest, bool | None]
"""The copy, its manifest, and whether that has the card's counts."""

_TAR_SUFFIXES = tuple(suffix for suffix in ARCHIVE_SUFFIXES if suffix != ".zip")


@contextmanager
def obtained(request: Request, media: Path) -> Iterator[Obtained]:
    """When the block ends, media that is not the user's own is in `media`, and nowhere else."""
    if request.card.is_generated:
        media.mkdir()
        yield _read(request, media)
    elif request.local:
        yield _from_disk(request, request.local, media)
    elif _is_one_archive(request):
        yield _from_mirrors(request, media)
    else:
        # Gathered outside the dataset, where what is done survives a kill or a bad label.
        gathered = work_folder(request) / MEDIA_FOLDER
        check_space(request)
        download_all(request, gathered)
        try:
            result = _read(request, gathered)
        except DataError as error:
            kept = f"The download is kept in {gathered.parent}. Delete that to start over."
            raise DataError(f"{error}\n{kept}", error.problems) from None
        for source in result[1].sources.values():
            if source.root:
                source.root = str(
                    media.resolve() / Path(source.root).relative_to(gathered.resolve())
                )
        yield result
        shutil.move(gathered, media)
    # Before the dataset is in place, since after that no fetch would come here again.
    work = work_folder(request)
    shutil.rmtree(work, ignore_errors=True)
    clear_downloads(work.parent)
    for other in work.parent.glob("*.work"):
        log.warning("%s holds an unfinished fetch with other options. Finish or delete it.", other)


def _is_one_archive(request: Request) -> bool:
    if request.origin:
        is_tar = public_address(request.origin).lower().endswith(_TAR_SUFFIXES)
        return is_tar or not (is_drive_folder(request.origin) or picks_for(request))
    return bool(request.card.download.mirrors)


def _read(request: Request, folder: Path, file: str | None = None) -> Obtained:
    copy = request.copy_in(folder, file)
    return copy, *normalized(copy)


def _from_mirrors(request: Request, media: Path) -> Obtained:
    def use(archive: Path) -> Obtained:
        shutil.rmtree(media, ignore_errors=True)  # what a refused mirror left
        with unpacked(archive, media):
            try:
                return _read(request, media)
            except DataError as error:
                if error.problems or not request.origin:
                    raise
                # With a problem it is kept: the user chose it, and it may only lack its labels.
                lacking = Problem(public_address(request.origin), str(error), request.by_hand)
                raise DataError(str(error), [lacking]) from None

    download, cache = request.card.download, work_folder(request).parent
    if request.origin:
        return from_first_mirror([Mirror(request.origin)], cache, 0, use, request.by_hand)
    needed = download.bytes + estimate_unpacked_bytes(request.card)
    return from_first_mirror(download.mirrors, cache, needed, use, request.by_hand)


def _from_disk(request: Request, path: Path, media: Path) -> Obtained:
    if path.is_file() and path.suffix.lower() in LABEL_SUFFIXES:
        return _read(request, path.parent, path.name)
    if path.is_file():
        refuse_lone_part(path)
        archives = [Packed("", [path])]
    elif archives := packed_in(path):
        copy_loose_labels(path, media)
    else:
        with _pointing_at_archives(path):
            return _read(request, path)
    with named_after(str(path), media):
        if picks_for(request) and all(zipfile.is_zipfile(each.files[0]) for each in archives):
            pick_from_zips(request, [(name, files[0]) for name, files in archives], media)
        else:
            unpack_each(archives, media)
        return _read(request, media)


@contextmanager
def _pointing_at_archives(folder: Path) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        if error.problems or not any(map(is_archive, folder.iterdir())):
            raise
        raise DataError(
            f"{error}\nThe archives in {folder} were not opened, because it holds media too. "
            "Unpack them there, or put them in a folder of their own."
        ) from None
