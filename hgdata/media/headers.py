"""Read an image's size and EXIF orientation without decoding it."""

import os
import struct
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from hgdata.errors import REPLACE_MEDIA, BadFileError
from hgdata.files import read_head
from hgdata.limits import MAX_IMAGE_BYTES, MAX_IMAGE_PIXELS

if TYPE_CHECKING:
    from PIL.Image import Image

if sys.version_info < (3, 15):
    from imgsize import get_size
else:

    def get_size(head: bytes) -> None:
        """imgsize has no wheel for Python 3.15, so imagesize and Pillow read every header."""


ImageHeader = tuple[int, int, int]
"""Stored width, stored height, and EXIF orientation from 1 (upright) to 8."""

IMAGE_SUFFIXES = frozenset(
    [
        "jpg",
        "jpeg",
        "jpe",
        "jfif",
        "mpo",
        "png",
        "bmp",
        "webp",
        "tif",
        "tiff",
        "gif",
        "avif",
        "heic",
        "heif",
        "hif",
        "ppm",
        "pgm",
    ]
)
_DECODERS = ("JPEG", "PNG", "BMP", "WEBP", "GIF", "PPM", "TIFF", "AVIF")
HEAD_BYTES = 1024
_SIGNATURE_BYTES = 8
_JPEG_SIGNATURE, _PNG_SIGNATURE = b"\xff\xd8", b"\x89PNG"
_WIDTH_TAG, _HEIGHT_TAG, _ORIENTATION_TAG = 0x0100, 0x0101, 0x0112


def read_header(path: str, where: str, head: bytes = b"") -> ImageHeader:
    head = head or read_head(path, where, HEAD_BYTES)
    is_jpeg = head[:2] == _JPEG_SIGNATURE
    is_plain_png = head[:4] == _PNG_SIGNATURE and b"IDAT" in head and b"eXIf" not in head
    # Per file, imgsize takes 1 µs but knows no EXIF, imagesize 15 µs, and Pillow 100 µs.
    if (is_plain_png or (is_jpeg and b"Exif\0" not in head)) and (size := get_size(head)):
        header = size.width, size.height, 1
    else:
        header = _jpeg_header(path, where) if is_jpeg else _any_header(path, where)
    if not 0 < header[0] * header[1] <= MAX_IMAGE_PIXELS:
        cause = f"is {header[0]} x {header[1]} pixels, outside the limit of {MAX_IMAGE_PIXELS:,}"
        raise BadFileError(where, cause, "Resize or remove it.")
    return header


def detect_image_format(path: str) -> str:
    """Return Pillow's name for the format of the file's content, in lower case.

    A multi-picture JPEG (MPO) is "jpeg". Raises `BadFileError` if `path` is no supported image.
    """
    signature = read_head(path, path, _SIGNATURE_BYTES)
    if signature.startswith(_JPEG_SIGNATURE):
        return "jpeg"
    if signature.startswith(_PNG_SIGNATURE):
        return "png"
    with opened(path, path) as image:
        return str(image.format).lower()


def image_bytes(path: str) -> bytes:
    if os.path.getsize(path) > MAX_IMAGE_BYTES:
        raise BadFileError(path, f"is over the limit of {MAX_IMAGE_BYTES >> 30} GiB", REPLACE_MEDIA)
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def displayed_size(header: ImageHeader) -> tuple[int, int]:
    width, height, orientation = header
    return (height, width) if orientation >= 5 else (width, height)


def require_size(path: str, found: tuple[int, int], labelled: tuple[int, int]) -> None:
    if found != labelled:
        cause = "is now {} x {}, but its labels are for {} x {}".format(*found, *labelled)
        raise BadFileError(path, cause, "Restore the image, or import the dataset again.")


@contextmanager
def opened(path: str, where: str) -> Iterator[Image]:
    """Open an image with Pillow, and report damage met in the block as a bad file."""
    from PIL import Image

    decoders = _load_decoders(path)
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None  # read_header applies our own
    try:
        # Pillow warns of odd EXIF blocks, which cameras write all the time.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=decoders) as image:
            yield image
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        if getattr(error, "errno", None):  # the disk's fault, not the image's
            raise
        raise _damaged(where) from None
    finally:
        Image.MAX_IMAGE_PIXELS = limit


def _load_decoders(path: str) -> tuple[str, ...]:
    """Return the Pillow formats to try. pillow-heif is imported only for an ISO media file."""
    with open(path, "rb", buffering=0) as file:
        if not file.read(_SIGNATURE_BYTES).endswith(b"ftyp"):
            return _DECODERS
    from pillow_heif import register_heif_opener

    register_heif_opener()  # it applies the file's rotation, and resets the EXIF orientation to 1
    return (*_DECODERS, "HEIF")


def _jpeg_header(path: str, where: str) -> ImageHeader:
    from imagesize import get_info

    try:
        found = get_info(path, dpi=False, colors=False, channels=False, exif_rotation=False)
    except ValueError, struct.error:
        raise _damaged(where) from None
    if found.width < 0:
        raise _damaged(where)
    return found.width, found.height, found.rotation if 1 <= found.rotation <= 8 else 1


def _any_header(path: str, where: str) -> ImageHeader:
    with opened(path, where) as image:
        if image.format == "TIFF":  # Pillow reports its displayed size, not the stored one
            tags = image.getexif()
            return tags[_WIDTH_TAG], tags[_HEIGHT_TAG], _orientation(image)
        return image.width, image.height, _orientation(image)


def _damaged(where: str) -> BadFileError:
    return BadFileError(where, "is not an image, or is cut short or damaged", REPLACE_MEDIA)


def _orientation(image: Image) -> int:
    from PIL.Image import Exif

    # Not getexif(): that decodes a whole PNG, and obeys XMP, which OpenCV and browsers do not.
    exif = Exif()
    try:
        if image.format == "TIFF":  # the orientation is one of the file's own tags
            exif = image.getexif()
        else:
            exif.load(image.info.get("exif", b""))
        orientation = exif.get(_ORIENTATION_TAG, 1)
    except Exception:  # Pillow lets any out of a damaged block, which viewers pass over
        return 1
    return int(orientation) if orientation in range(1, 9) else 1
