"""Put one file into an export."""

import os
import shutil
import stat
from collections.abc import Callable, Set
from contextlib import suppress
from typing import Literal

from reflink_copy import reflink

from hgdata.media.headers import detect_image_format, displayed_size, read_header, require_size
from hgdata.media.orientation import JPEG_QUALITY, read_upright, write_upright
from hgdata.media.thumbnails import in_mode
from hgdata.report import Finding, Report

Method = Literal["copy", "reflink", "link"]
Transfer = tuple[str, str, int, int]
"""Source, target, and the width and height that the labels assume."""

TURNED = Finding("repair", "image-turned", "images saved upright, without their EXIF rotation")
TRANSCODED = Finding(
    "repair",
    "image-transcoded",
    "images saved as JPEG or PNG, since loaders skip their type",
)
NOT_LINKED = Finding("repair", "media-copied", "files copied, as no link could be made")


def can_reflink(source: str, folder: str) -> bool:
    """Try once, because a failed reflink costs more than a copy."""
    trial = os.path.join(folder, ".reflink-trial")
    try:
        _reflink(source, trial)
    except OSError:
        return False
    os.remove(trial)
    return True


def place_image(method: Method, formats: Set[str], transfer: Transfer, report: Report) -> None:
    """Copy or link an image, unless it is rotated or its content is not one of `formats`."""
    source, target, width, height = transfer
    header = read_header(source, source)
    require_size(source, displayed_size(header), (width, height))
    if detect_image_format(source) not in formats:
        transcode_image(source, target)
        report.count(TRANSCODED, os.path.basename(source))
    elif header[2] != 1:
        write_upright(source, source, target)
        report.count(TURNED, os.path.basename(target))
    else:
        place_file(method, source, target, report)


def transcode_image(source_path: str, destination_path: str) -> None:
    """Write any supported image as EXIF-transposed 8-bit RGB, without an orientation tag.

    The suffix of `destination_path` selects JPEG (quality 95) or PNG. Raises `BadFileError` if
    `source_path` is missing or corrupt.
    """
    image = read_upright(source_path, source_path)
    # The profile of a CMYK or grayscale image does not describe its RGB conversion.
    profile = image.info.get("icc_profile") if image.mode in ("RGB", "RGBA") else None
    rgb_image = in_mode(image, "RGB")
    rgb_image.info.clear()
    rgb_image.save(destination_path, quality=JPEG_QUALITY, icc_profile=profile)


def place_file(method: Method, source: str, target: str, report: Report) -> None:
    """Windows restricts symbolic links, FAT has no links, and a source may be on another disk."""
    for way in _WAYS[method]:
        with suppress(OSError):
            way(os.path.realpath(source) if way is os.symlink else source, target)
            return
    report.count(NOT_LINKED, os.path.basename(target), times=method == "link")
    shutil.copyfile(source, target)


def _reflink(source: str, target: str) -> None:
    reflink(source, target)
    os.chmod(target, stat.S_IMODE(os.stat(target).st_mode) | stat.S_IWUSR)


_WAYS: dict[Method, tuple[Callable[[str, str], None], ...]] = {
    "link": (os.symlink, os.link),
    "reflink": (_reflink,),
    "copy": (),
}
