"""Download a shared Google Drive folder, with gdown."""

import io
import re
from contextlib import redirect_stderr
from pathlib import Path

from hgdata.errors import DataError

_FOLDER_ADDRESS = re.compile(r"https://drive\.google\.com/drive/(u/\d+/)?folders/")


def is_drive_folder(url: str) -> bool:
    return bool(_FOLDER_ADDRESS.match(url))


def download_drive_folder(url: str, folder: Path, advice: str) -> None:
    """Files that an earlier try left whole are kept."""
    from hgdata.download import transfer
    from hgdata.download.proxies import select_proxy

    try:
        import gdown
    except ImportError:
        raise DataError(
            f"A Drive folder needs gdown: pip install 'hgdata[drive]'. Or:\n{advice}"
        ) from None
    for unfinished in folder.rglob("*.part"):  # gdown fails for good on one that is whole
        unfinished.unlink()
    try:
        with redirect_stderr(io.StringIO()):  # gdown prints the proxy URL, with its password
            gdown.download_folder(
                url=url,
                output=str(folder),
                quiet=True,
                proxy=select_proxy(url),
                use_cookies=False,  # else it reads and writes a cookie file in the user's home
                resume=True,
                timeout=transfer.STALL_SECONDS,
                retries=len(transfer.BACK_OFF_SECONDS),
            )
    # requests raises OSErrors, and ValueError for a proxy URL that it reads itself.
    except (gdown.exceptions.DownloadError, OSError, ValueError) as error:
        raise DataError(f"{url} could not be downloaded: {error}\n{advice}") from None
