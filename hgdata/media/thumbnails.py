"""Small upright copies of images, decoded at no more than the size they need."""

from typing import TYPE_CHECKING, cast

from hgdata.media.headers import ImageHeader, opened

if TYPE_CHECKING:
    from PIL.Image import Image

SIDE = 16
_DEEP_MODES = ("I", "I;16", "I;16B", "I;16L", "F")
_MAX_14_BIT, _MAX_16_BIT = 2**14 - 1, 2**16 - 1


def grey_thumbnail(path: str, where: str, header: ImageHeader) -> bytes:
    """SIDE by SIDE, whatever the image's shape."""
    return shrunk(path, where, header, "L", (SIDE, SIDE)).tobytes()


def shrunk(path: str, where: str, header: ImageHeader, mode: str, size: tuple[int, int]) -> Image:
    """`size` is that before the EXIF rotation."""
    from PIL import Image, ImageOps

    with opened(path, where) as image:
        if image.format == "TIFF" and header[2] >= 5:  # Pillow rotates it while decoding
            size = size[::-1]
        # A HEIF draft is an embedded thumbnail, which would hide a corrupt main image.
        drafted = None if image.format == "HEIF" else image.draft(mode, (size[0] * 3, size[1] * 3))
        small = in_mode(image, mode).resize(
            size, Image.Resampling.BILINEAR, drafted and drafted[1], reducing_gap=6
        )
        return small if header[2] == 1 else ImageOps.exif_transpose(small)


def in_mode(image: Image, mode: str) -> Image:
    """Convert `image` to the 8-bit `mode`, scaling deeper values instead of clipping them.

    Values that need more than 14 bits are on the 16-bit scale. Smaller ones, such as depth or raw
    sensor data, have no known scale, so their maximum becomes 255.
    """
    if image.mode == "LAB":  # Pillow makes no grey of it
        image = image.getchannel("L")
    if image.mode in _DEEP_MODES:
        image = image.convert("F")
        maximum = cast(float, image.getextrema()[1])
        scale = 255 / max(maximum, _MAX_16_BIT if maximum > _MAX_14_BIT else 1)
        image = image.point(lambda value: value * scale + 0.5)  # `convert` truncates
    return image if image.mode == mode else image.convert(mode)
