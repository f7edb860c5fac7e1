"""Find the original of an image that Label Studio renamed when it was uploaded or cached."""

import re
from functools import cached_property

from hgdata.formats.layout import fold_name
from hgdata.formats.tree import Listing, stem_of
from hgdata.media.headers import IMAGE_SUFFIXES

# Eight hex digits, unless they are a date such as 20240131.
_UPLOAD_PREFIX = re.compile(r"(?!(19|20)\d\d[01]\d[0-3]\d)[0-9a-f]{8}(-|__)")
_REMOVED_ON_UPLOAD = re.compile(r"[^-\w.]")


class UploadNames:
    """Maps a name such as `3fa8c21d-my_hand` to the stem of the image `my hand.jpg`."""

    def __init__(self, images: Listing) -> None:
        self._images = images

    def find_original_stem(self, name: str) -> str | None:
        """Return None if `name` has no upload prefix, or if no image has the rest as its name."""
        if not (prefix := _UPLOAD_PREFIX.match(name)):
            return None
        rest = name[prefix.end() :]
        has_suffix = rest.rpartition(".")[2].lower() in IMAGE_SUFFIXES
        stems = self._stems_by_upload_name.get(_sanitize(stem_of(rest) if has_suffix else rest), ())
        return next(iter(stems)) if len(stems) == 1 else None

    @cached_property
    def _stems_by_upload_name(self) -> dict[str, set[str]]:
        index: dict[str, set[str]] = {}
        for names in self._images.values():
            for stem in map(stem_of, names):
                index.setdefault(_sanitize(stem), set()).add(fold_name(stem))
        return index


def _sanitize(stem: str) -> str:
    """Return `stem` as Django stores an uploaded file's name, without case."""
    return _REMOVED_ON_UPLOAD.sub("", fold_name(stem).strip().replace(" ", "_"))
