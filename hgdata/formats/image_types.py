"""The image types that the tools behind each export format load."""

from typing import NamedTuple

from hgdata.formats.tree import stem_of

_FORMATS_BY_SUFFIX = {
    "jpg": "jpeg",
    "jpeg": "jpeg",
    "jpe": "jpeg",
    "jfif": "jpeg",
    "mpo": "jpeg",
    "png": "png",
    "bmp": "bmp",
    "webp": "webp",
    "tif": "tiff",
    "tiff": "tiff",
    "gif": "gif",
    "avif": "avif",
    "ppm": "ppm",
    "pgm": "ppm",
}
_LOSSLESS_SUFFIXES = frozenset(["gif", "ppm", "pgm", "tif", "tiff"])


class ImageTypes(NamedTuple):
    """The file suffixes that a loader lists. An export transcodes the images of other types."""

    suffixes: frozenset[str]

    @property
    def formats(self) -> frozenset[str]:
        """The content that the loader decodes, named as by `detect_image_format`."""
        return frozenset(_FORMATS_BY_SUFFIX[suffix] for suffix in self.suffixes)

    def replace_suffix(self, file_name: str) -> str:
        """Return `file_name` if the loader lists it, else the name as a PNG or JPEG file."""
        suffix = file_name.rpartition(".")[2].lower()
        if suffix in self.suffixes:
            return file_name
        return f"{stem_of(file_name)}.{'png' if suffix in _LOSSLESS_SUFFIXES else 'jpg'}"


PILLOW = ImageTypes(frozenset(_FORMATS_BY_SUFFIX))
DARKNET = ImageTypes(frozenset(["jpg", "jpeg", "png", "bmp"]))
ULTRALYTICS = ImageTypes(DARKNET.suffixes | {"mpo", "tif", "tiff", "webp"})
IMAGE_FOLDER = ImageTypes(DARKNET.suffixes | {"ppm", "pgm", "tif", "tiff", "webp"})
