"""Take from a benchmark's zips only what `--only` and `--limit` need."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from hgdata.benchmarks.reader import Pick, reader_for
from hgdata.benchmarks.request import Request
from hgdata.download.mirrors import public_address
from hgdata.errors import DataError

if TYPE_CHECKING:
    from httpx import Client

    from hgdata.download.open_zip import OpenZip


def picks_for(request: Request) -> Sequence[Pick]:
    return () if request.part.is_whole else reader_for(request.card).picks


def pick_from_zips(
    request: Request, zips: Sequence[tuple[str, Path | list[str]]], media: Path
) -> None:
    """Each zip has a folder under `media`, and a file or the addresses to try."""
    from hgdata.download.open_zip import OpenZip
    from hgdata.download.transfer import MirrorError, connect

    media.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        client = stack.enter_context(connect())
        opened = [
            (
                f"{name}/" if name else "",
                OpenZip(stack.enter_context(source.open("rb")), str(source), media / name)
                if isinstance(source, Path)
                else _remote(client, source, media / name, request.by_hand),
            )
            for name, source in zips
        ]
        paths = [prefix + path for prefix, each in opened for path in each.paths]
        for pick in picks_for(request):
            wanted = set(pick(request.copy_in(media), paths))
            for prefix, each in opened:
                try:
                    each.extract(path for path in each.paths if prefix + path in wanted)
                except MirrorError as error:
                    raise DataError(f"{each.name}: {error}\nRun it again to go on.") from None


def _remote(client: Client, addresses: list[str], folder: Path, advice: str) -> OpenZip:
    from hgdata.download.open_zip import OpenZip
    from hgdata.download.remote_file import RemoteFile
    from hgdata.download.transfer import MirrorError

    failures = []
    for url in addresses:
        try:
            return OpenZip(RemoteFile(client, url), public_address(url), folder)
        except MirrorError as error:
            failures.append(f"  {public_address(url)}: {error}")
    raise DataError("\n".join(["--only and --limit could not read the zip:", *failures, advice]))
