"""Try mirrors in order until one gives an archive that its user accepts."""

import hashlib
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from hgdata.errors import DataError
from hgdata.output import require_space
from hgdata.report import log
from hgdata.yaml_files import NOTHING

_OUR_FILE = re.compile(r"[0-9a-f]{16}(\.part|\.version)?")
_SECRETS = re.compile(r"(?<=//)[^/]*@|[?#].*")


class Mirror(msgspec.Struct, forbid_unknown_fields=True):
    url: str
    sha256: str | None = None


def from_first_mirror[Result](
    mirrors: Sequence[Mirror],
    cache: Path,
    expected_bytes: int,
    use: Callable[[Path], Result],
    advice: str,
) -> Result:
    """Pass a downloaded archive to `use`, which refuses it by raising DataError.

    Partial downloads stay in `cache`, each under its own address, since mirrors differ in bytes.
    """
    from hgdata.download.transfer import MirrorError, bytes_so_far

    cache.mkdir(parents=True, exist_ok=True)
    failures = []
    for mirror in mirrors:
        archive = cache / hashlib.sha256(mirror.url.encode()).hexdigest()[:16]
        require_space(cache, expected_bytes - bytes_so_far(archive), "Downloading and unpacking")
        try:
            return _use_mirror(mirror, archive, use)
        except (MirrorError, DataError) as error:
            cause = str(error).replace(str(archive), "the download")
            kept = (
                f"\nThe download is kept as {archive}.part"
                if getattr(error, "problems", ())
                else ""
            )
            failures.append(f"  {public_address(mirror.url)}: {cause}{kept}")
            if mirror is not mirrors[-1]:
                log.warning("%s\nTrying the next mirror.", failures[-1].lstrip())
    raise DataError("\n".join(["No address gave a usable archive:", *failures, advice]).rstrip())


def clear_downloads(cache: Path) -> None:
    """Only our own files: people put their hand-downloaded copy here too."""
    for path in cache.glob("*"):
        if _OUR_FILE.fullmatch(path.name):
            path.unlink()
    with suppress(OSError):
        cache.rmdir()


def public_address(url: str) -> str:
    """Without the password or query, which may hold a key."""
    return _SECRETS.sub("", url)


def _use_mirror[Result](
    mirror: Mirror, archive: Path, use: Callable[[Path], Result], retry: bool = True
) -> Result:
    from hgdata.download.transfer import download, keep_as_partial
    from hgdata.download.unpacking import DamagedArchiveError

    if not archive.exists():
        download(mirror.url, archive)
    try:
        _verify(archive, mirror.sha256)
        return use(archive)
    except DataError as error:
        if error.problems:  # whole, but with bad labels: --skip-bad need not download it again
            keep_as_partial(archive)
        archive.unlink(missing_ok=True)
        if not (retry and isinstance(error, DamagedArchiveError)):
            raise
    # A server that gives no length or version lets a cut or spliced file pass for whole.
    return _use_mirror(mirror, archive, use, retry=False)


def _verify(archive: Path, sha256: str | None) -> None:
    if sha256 is None or sha256 in NOTHING:
        return
    with archive.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if found != sha256.lower():
        raise DataError(f"its SHA-256 checksum is {found}, where the card has {sha256}")
