"""What the eight EXIF orientations do to points and to pixels."""

from typing import TYPE_CHECKING

from hgdata.media.headers import ImageHeader, opened, read_header
from hgdata.media.thumbnails import in_mode

if TYPE_CHECKING:
    from PIL.Image import Image

JPEG_QUALITY = 95


def displayed_point(header: ImageHeader, x: float, y: float) -> tuple[float, float]:
    """Where a point of the stored pixels appears on screen."""
    width, height, orientation = header
    if orientation in (2, 3, 7, 8):
        x = width - x
    if orientation in (3, 4, 6, 7):
        y = height - y
    return (y, x) if orientation >= 5 else (x, y)


def read_upright(path: str, where: str) -> Image:
    from PIL import ImageOps

    is_turned = read_header(path, where)[2] != 1
    with opened(path, where) as image:
        return ImageOps.exif_transpose(image) if is_turned else image.copy()


def read_rgb(path: str) -> Image:
    """Decode any supported image to EXIF-transposed 8-bit RGB."""
    return in_mode(read_upright(path, path), "RGB")


def write_upright(source: str, where: str, target: str) -> None:
    """Save the image as displayed, without the tag, so that every loader sees the same pixels."""
    from PIL import ImageOps

    with opened(source, where) as image:
        upright = ImageOps.exif_transpose(image)
        # TIFF rejects a quality for lossless compression, and its default is none at all.
        options = (
            {"compression": "tiff_lzw"} if image.format == "TIFF" else {"quality": JPEG_QUALITY}
        )
        upright.save(
            target,
            "JPEG" if image.format == "MPO" else image.format,
            icc_profile=image.info.get("icc_profile"),
            exif=b"",
            **options,
        )
