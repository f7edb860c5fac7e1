"""Which images a YOLO dataset's description puts in each subset."""

from collections import defaultdict

from hgdata.files import peek_text, read_lines
from hgdata.formats.layout import fold_name, subset_in, subset_of_folder
from hgdata.formats.locating import Locator
from hgdata.formats.scan import IMAGE_ABSENT, Scan
from hgdata.formats.tree import Listing, Tree, split_path, stem_of
from hgdata.formats.yolo.config import Config
from hgdata.media.headers import IMAGE_SUFFIXES
from hgdata.report import Finding

ENTRY_ABSENT = Finding("warning", "subset-absent", "subsets that are described but not there")
SAME_PLACE = Finding("aside", "subsets-same", "subsets that are described as another's images")


def listed_subsets(
    scan: Scan, tree: Tree, configs: list[Config], images: Listing, loose_text_files: list[str]
) -> dict[str, list[str]]:
    """Subset to image paths. Without a description, lists like `train.txt` speak for themselves."""
    places = {_spelling(path): path for path in (*scan.media.folders, *loose_text_files)}
    chosen: dict[str, list[str]] = {}  # place to the subsets that name it
    described_folders = set()
    for config in configs:
        if not config.entries or config.folder in described_folders:
            continue
        described_folders.add(config.folder)
        for subset, entries in config.entries.items():
            for entry in entries:
                place = _resolve(config, entry, places)
                if place is None:
                    scan.report.count(ENTRY_ABSENT, f"{subset}: {entry}")
                else:
                    chosen.setdefault(place, []).append(subset)
    named = {subset for subsets in chosen.values() for subset in subsets}
    for path in loose_text_files:
        own = subset_in(stem_of(split_path(path)[1]))
        if own and own not in named and not scan.is_one_file and is_image_list(tree, path):
            chosen.setdefault(path, [own])

    listed: dict[str, list[str]] = defaultdict(list)
    locator = None  # it indexes every image, so it is made once, and only for lists
    for place, subsets in chosen.items():
        # `val: images/train` only satisfies the trainer; the place's own name tells what it is.
        own = subset_in(place)
        subset = own if own in subsets else min(subsets, key=lambda each: each != "train")
        scan.report.count_each(SAME_PLACE, [f"{s} = {subset}" for s in subsets if s != subset])
        if place.lower().endswith(".txt"):
            locator = locator or Locator(images)
            listed[subset] += _listed_images(scan, tree, place, subset, locator)
        else:
            listed[subset] += scan.media.image_paths(f for f in images if f.startswith(place))
    return listed


def is_image_list(tree: Tree, path: str) -> bool:
    if not subset_in(split_path(path)[1]):
        return False
    lines = peek_text(tree.prefix + path, 4096).lower().split()
    return any(line.strip('"').rpartition(".")[2] in IMAGE_SUFFIXES for line in lines)


def _spelling(path: str) -> tuple[str, ...]:
    """A path without what differs between machines and tools: slashes, capitals, `valid`/`val`."""
    parts = [fold_name(part) for part in path.replace("\\", "/").split("/") if part.strip(".")]
    return tuple("val" if part in ("valid", "validation") else part for part in parts)


def _resolve(config: Config, entry: str, places: dict[tuple[str, ...], str]) -> str | None:
    """Paths come from other machines, so drop leading folders until what is left exists here."""
    own = _spelling(entry)
    parts = _spelling(config.base) + own
    for base in (_spelling(config.folder), ()):
        for start in range(len(parts) if own else len(parts) + 1):
            place = places.get(base + parts[start:])
            # `../test/images` must not become `images` when that subset was never made.
            dropped = subset_of_folder(
                "/".join(parts[max(start - 1, len(parts) - len(own)) : start])
            )
            if place is not None and not dropped:
                return place
    return None


def _listed_images(scan: Scan, tree: Tree, where: str, subset: str, locator: Locator) -> list[str]:
    scan.used_paths.add(where)
    lines = [line.strip('"') for line in read_lines(tree.prefix + where, where)]
    found = locator.find_all(lines, where, subset, scan.report)
    absent = [line for line, path in zip(lines, found, strict=True) if path is None]
    scan.report.count_each(IMAGE_ABSENT, absent)
    return list(filter(None, found))
