"""The folder that an archive fills: regular files only, inside it, within the limits."""

import os
import posixpath
import re
import shutil
from pathlib import Path
from typing import IO

from hgdata import limits
from hgdata.download.disk_usage import estimate_disk_usage
from hgdata.errors import DataError
from hgdata.output import require_space, size_text

BLOCK_BYTES = 1 << 20
_MEMBER_BYTES = 512  # what an empty file is charged
_MAX_NAME_BYTES = 255
# From the top, upward, or on a Windows drive.
_LEAVES = re.compile(r"^/|(^|/)(\.\.(/|$)|[^/]:)")


class Target:
    """It never holds a link, so no write can be led out of it. Paths are relative to it."""

    def __init__(self, archive: str, archive_bytes: int, folder: Path) -> None:
        self._archive, self._folder = archive, folder
        self.prefix = os.path.join(folder, "")
        allowed = max(archive_bytes * limits.MAX_UNPACK_RATIO, limits.UNPACK_RATIO_FREE_BYTES)
        self._allowed_bytes = min(allowed, limits.MAX_UNPACKED_BYTES)
        self._bytes = self._members = 0
        self._links: list[tuple[str, str]] = []
        self._last_folder: str | None = None

    def reserve(self, size: int, members: int = 1) -> None:
        self._bytes += size + members * _MEMBER_BYTES
        self._members += members
        if self._bytes > self._allowed_bytes or self._members > limits.MAX_FILES:
            raise DataError(
                f"{self._archive} unpacks to over its limit of {size_text(self._allowed_bytes)} "
                f"or {limits.MAX_FILES:,} files, like a decompression bomb. If you trust it, "
                "unpack it yourself and name the folder."
            )
        if (required_bytes := estimate_disk_usage(size, members)) > BLOCK_BYTES:
            require_space(self._folder, required_bytes, "Unpacking")

    def path_of(self, name: str) -> str:
        path = name.replace("\\", "/")
        if _LEAVES.search(path):
            raise self.unsafe(f"the path {name!r}, which leaves the folder")
        parts = [part for part in path.split("/") if part not in ("", ".")]
        longest = max(map(len, path.encode().split(b"/")))
        if len(parts) > limits.MAX_FOLDER_DEPTH or longest > _MAX_NAME_BYTES:
            raise self.unsafe(f"the path {name[:80]!r}, which is too long")
        return "/".join(parts)

    def write(self, path: str, content: IO[bytes]) -> None:
        try:
            if (folder := path.rpartition("/")[0]) != self._last_folder:
                os.makedirs(self.prefix + folder, exist_ok=True)
                self._last_folder = folder
            with open(self.prefix + path, "xb") as file:
                shutil.copyfileobj(content, file, BLOCK_BYTES)
        except FileExistsError, NotADirectoryError, IsADirectoryError:
            raise self.unsafe(f"{path!r} twice") from None

    def add_link(self, name: str, points_to: str) -> None:
        """`points_to` is relative to the archive's top."""
        destination = posixpath.normpath(points_to.replace("\\", "/"))
        if _LEAVES.search(destination):
            raise self.unsafe(f"the link {name!r}, which leaves the folder")
        self._links.append((self.path_of(name), self.path_of(destination)))

    def copy_links(self) -> None:
        for path, destination in self._links:
            if not os.path.isfile(self.prefix + destination):
                raise self.unsafe(f"the link {path!r}, which points to no file")
            self.reserve(os.path.getsize(self.prefix + destination))
            with open(self.prefix + destination, "rb") as content:
                self.write(path, content)

    def unsafe(self, what: str) -> DataError:
        return DataError(
            f"{self._archive} is unsafe to unpack: it holds {what}. "
            "If you trust it, unpack it yourself."
        )
