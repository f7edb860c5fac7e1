"""Read one photo or video, or a folder that holds nothing else, as a dataset without labels."""

import os
from pathlib import Path

from hgdata.formats.layout import is_documentation
from hgdata.formats.measuring import measured
from hgdata.formats.trainer_output import is_trainer_output
from hgdata.formats.tree import Tree
from hgdata.manifest.model import Kind, Manifest, Source
from hgdata.media.headers import IMAGE_SUFFIXES
from hgdata.media.video import VIDEO_SUFFIXES
from hgdata.output import MARKER
from hgdata.report import Report

LOOSE = "loose"

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(IMAGE_SUFFIXES, "image"),
    **dict.fromkeys(VIDEO_SUFFIXES, "video"),
}
_LITTER = {"thumbs.db", "desktop.ini", "__macosx"}


def read_loose(path: Path, report: Report) -> Manifest | None:
    """None for anything else: other files could be labels, which must not pass unread."""
    path = Path(os.path.abspath(path))
    root, names = (path.parent, [path.name]) if path.is_file() else (path, _media_only(path))
    if not (names and all(map(_kind_of, names))):
        return None
    name, tree = path.stem or "dataset", Tree(str(root), report, only=frozenset())
    samples = [
        sample
        for kind in dict.fromkeys(_KINDS.values())
        for sample in measured(kind, [n for n in names if _kind_of(n) == kind], name, tree, report)
    ]
    report.stop_on_problems(anything_left=bool(samples))
    return Manifest(name, [], samples, {name: Source(tree.root)}).after("read", format=LOOSE)


def _media_only(folder: Path) -> list[str]:
    names = []
    with os.scandir(folder) as entries:
        for entry in entries:
            if _kind_of(entry.name) and entry.name[0] != "." and entry.is_file():
                names.append(entry.name)
            elif not _is_passed_over(entry):
                return []
    return sorted(names)


def _is_passed_over(entry: os.DirEntry[str]) -> bool:
    is_litter = entry.name[0] == "." or entry.name.lower() in _LITTER
    is_litter = is_litter or (is_documentation(entry.name) and entry.is_file())
    return (
        is_litter or os.path.exists(os.path.join(entry, MARKER)) or is_trainer_output(Path(entry))
    )


def _kind_of(name: str) -> Kind | None:
    return _KINDS.get(name.rpartition(".")[2].lower())
