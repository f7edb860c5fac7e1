"""Tell which scored sample a file's name stands for."""

import re
from collections import Counter
from collections.abc import Iterable

from hgdata.formats.layout import fold_name
from hgdata.formats.naming import export_names
from hgdata.formats.tree import stem_of
from hgdata.manifest.model import Manifest
from hgdata.report import Report

ELSEWHERE = -1
"""The place of a sample that the dataset has, but that is not being scored."""

_NUMERIC_NAME = re.compile(r"/\d+[.\0]")


def could_be_names(keys: Iterable[str | float], manifest: Manifest) -> bool:
    """Return False if none of `keys` can name an image, which is cheaper than building `Names`."""
    if any(isinstance(key, str) for key in keys):
        return True
    paths = "\0/".join([sample.path for sample in manifest.samples])
    return _NUMERIC_NAME.search(f"/{paths}\0") is not None


class Names:
    """An image goes by its own name, unless another has it too, or by that of an export."""

    def __init__(self, scored: Manifest, whole: Manifest) -> None:
        paths = [sample.path for sample in scored.samples]
        stems = list(map(_stem, paths))
        self._places = {_stem(sample.path): ELSEWHERE for sample in whole.samples}
        self._places |= {stem: place for place, stem in enumerate(stems)}
        counts = Counter(stems)
        self.shared = {stem: self._places[stem] for stem in counts if counts[stem] > 1}
        """The stems of several scored samples, each with the index of the last of them."""
        for stem in self.shared:
            del self._places[stem]
        exported = enumerate(map(_stem, export_names(paths, Report())))
        self._places |= {stem: place for place, stem in exported if stem not in self.shared}
        self._numbers: dict[float, int | None] = {}
        for stem, place in self._places.items():
            if stem.isdecimal() and len(stem) < 20:
                number = int(stem)
                self._numbers[number] = None if number in self._numbers else place

    def place_of(self, name: str | float) -> int | None:
        """A name may have a suffix and folders, or have become a number."""
        if not isinstance(name, str):
            return self._numbers.get(name)
        bare = fold_name(name.replace("\\", "/").rpartition("/")[2])
        return self._places.get(bare, self._places.get(stem_of(bare)))


def _stem(path: str) -> str:
    return fold_name(stem_of(path.rpartition("/")[2]))
