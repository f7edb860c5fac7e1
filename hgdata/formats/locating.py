"""Find the images that a COCO, CSV or list file names, often by another machine's paths."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import unquote

from hgdata.errors import Problem, listing
from hgdata.files import count_common_prefix
from hgdata.formats.layout import ROLE_FOLDERS, fold_name, folder_key, subset_of_folder
from hgdata.formats.tree import Listing, split_path, stem_of
from hgdata.formats.upload_names import UploadNames
from hgdata.media.headers import IMAGE_SUFFIXES
from hgdata.report import Finding, Report

OTHER_SUBSET = Finding(
    "warning", "image-in-other-subset", "images found in another subset's folder"
)


class Locator:
    """Only files in the listing are ever found, so a recorded path cannot leave the dataset."""

    def __init__(self, images: Listing, files: Iterable[str] = ()) -> None:
        """`files` are all the annotation files; the images beside one are not another's."""
        self._owners = {folder_key(split_path(path)[0]) for path in files} - {()}
        self._images = images
        self._upload_names = UploadNames(images)
        self._names = {folder: set(names) for folder, names in images.items()}
        self._loose_names: dict[str, dict[str, list[str]]] = {}
        self._by_tail: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for folder in images:
            parts = _parts(folder)
            for start in range(len(parts)):
                self._by_tail[parts[start:]].append(folder)

    def find_all(
        self, recorded: list[str], where: str, subset: str | None, report: Report
    ) -> list[str | None]:
        """The image of each path in the file `where`: None if absent, "" if it is ambiguous."""
        found = self._find_recorded(recorded, where, subset, report)
        original_paths = {}
        for index in (index for index, path in enumerate(found) if path is None):
            directory, name = split_path(recorded[index].replace("\\", "/"))
            if original_stem := self._upload_names.find_original_stem(name):
                original_paths[index] = directory + original_stem
        if original_paths:
            originals = self._find_recorded(list(original_paths.values()), where, subset, report)
            for index, path in zip(original_paths, originals, strict=True):
                found[index] = path
        return found

    def _find_recorded(
        self, recorded: list[str], where: str, subset: str | None, report: Report
    ) -> list[str | None]:
        joined = "".join(recorded)
        if "/" not in joined and "\\" not in joined:
            return self._find_group("", recorded, where, subset, set(), report)
        parts = [split_path(path.replace("\\", "/")) for path in recorded]
        groups: dict[str, list[str]] = defaultdict(list)
        for folder, name in parts:
            groups[folder].append(name)
        named = {folder_key(folder)[-1:] for folder in groups} - {()}
        found = {
            folder: iter(self._find_group(folder, names, where, subset, named, report))
            for folder, names in groups.items()
        }
        return [next(found[folder]) for folder, _ in parts]

    def _find_group(
        self,
        recorded: str,
        names: list[str],
        where: str,
        subset: str | None,
        named: set[tuple[str, ...]],
        report: Report,
    ) -> list[str | None]:
        """`named` holds the last parts of all the folders that the file records."""
        base = split_path(where)[0]
        folders = self._usual_folder(recorded, names, base, subset)
        is_outside_subset = bool(folders) and _agreement(folders[0], subset) <= 0
        if not folders or (is_outside_subset and subset in self._subsets):
            holders = [
                folder
                for folder in self._holders(recorded, names)
                if not self._is_anothers(folder, recorded, base, named)
            ]
            folders = self._select_subset_directories(holders, names, subset) or folders or holders
        agreement = {folder: _agreement(folder, subset) for folder in folders}
        # Val images may lie in `train/`, if the split was made later; but then all of them do.
        if -1 in agreement.values():
            has_own = any(_agreement(folder, subset) > 0 for folder in self._images)
            whole = [] if has_own else [f for f in folders if self._names[f].issuperset(names)]
            folders = [folder for folder in folders if agreement[folder] >= 0] or whole
            is_recorded = subset_of_folder(recorded) is not None  # the file itself says so
            if whole and folders is whole and not is_recorded:
                report.count(OTHER_SUBSET, where, times=len(names))
        if len(folders) == 1 and self._names[only := folders[0]].issuperset(names):
            return [only + name for name in names]
        ranks = {folder: (agreement[folder], *_nearness(folder, where)) for folder in folders}
        found: list[str | None] = []
        for name in names:
            best = self._best(name, ranks)
            if len(best) > 1:
                cause = f"{recorded}{name} could be any of {listing(best, 4)}"
                cure = "Record each image's folder too, or name the right one with --media-root."
                report.refuse(Problem(where, cause, cure))
            found.append("" if len(best) > 1 else best[0] if best else None)
        return found

    def _select_subset_directories(
        self, directories: list[str], names: list[str], subset: str | None
    ) -> list[str]:
        """Return the directories of `subset` if they hold at least half of `names`, else none.

        An image of the same name elsewhere is then another one, such as a model's rendered output.
        """
        selected = [directory for directory in directories if _agreement(directory, subset) > 0]
        if len(selected) == len(directories):
            return selected
        found_count = sum(any(self._matches(d, name) for d in selected) for name in names)
        return selected if found_count * 2 >= len(names) else []

    @cached_property
    def _subsets(self) -> set[str]:
        """The subsets that have a directory of images."""
        return set(filter(None, map(subset_of_folder, self._images)))

    def _usual_folder(
        self, recorded: str, names: list[str], base: str, subset: str | None
    ) -> list[str]:
        for folder in (base + recorded, f"{base}images/{recorded}", f"images/{subset}/{recorded}"):
            if folder in self._names and self._names[folder].issuperset(names):
                return [folder]
        return []

    def _is_anothers(
        self, folder: str, recorded: str, base: str, named: set[tuple[str, ...]]
    ) -> bool:
        """Frame numbers repeat, so a folder that another record or file speaks for is its own."""
        key, own = folder_key(folder), folder_key(base)
        if recorded and key[-1:] in named and key[-1:] != folder_key(recorded)[-1:]:
            return True
        owner = next((key[:n] for n in range(len(key), 0, -1) if key[:n] in self._owners), own)
        return bool(own) and owner != own[: len(owner)]

    def _holders(self, recorded: str, names: list[str]) -> list[str]:
        """The folders that hold any of the names, among those that best match the recorded one."""
        parts = _parts(recorded)
        for start in range(len(parts)):
            alike = self._by_tail.get(parts[start:], ())
            if folders := [f for f in alike if any(self._matches(f, name) for name in names)]:
                return folders
        if len(self._images) == 1:
            return list(self._images)
        holders = (self._folders_by_stem.get(_loose(name), ()) for name in names)
        return list(dict.fromkeys(folder for folders in holders for folder in folders))

    def _best(self, name: str, ranks: dict[str, tuple[int, int, int]]) -> list[str]:
        """The paths that fit a name best: by subset, then by exact spelling, then by nearness."""
        holders = ranks if len(ranks) == 1 else self._folders_by_stem.get(_loose(name), {})
        scores = {
            folder + match: (ranks[folder][0], match == name, ranks[folder][1:])
            for folder in (holders if len(holders) < len(ranks) else ranks)
            if folder in holders and folder in ranks
            for match in self._matches(folder, name)
        }
        top = max(scores.values(), default=None)
        return [path for path, score in scores.items() if score == top]

    def _matches(self, folder: str, name: str) -> list[str]:
        """The exact name, else those that differ only in case, URL escapes or suffix."""
        if name in self._names[folder]:
            return [name]
        if folder not in self._loose_names:
            index = self._loose_names[folder] = defaultdict(list)
            for each in self._images[folder]:
                index[_loose(each)].append(each)
        return self._loose_names[folder].get(_loose(name), [])

    @cached_property
    def _folders_by_stem(self) -> dict[str, dict[str, None]]:
        index: dict[str, dict[str, None]] = defaultdict(dict)
        for folder, names in self._images.items():
            for name in names:
                index[_loose(name)][folder] = None
        return index


def safe_path(recorded: str) -> str:
    """A recorded path as a relative one that cannot leave its root."""
    parts = recorded.replace("\\", "/").split("/")
    kept = (part.replace(":", "_") for part in parts if part.strip(".") and part[-1] != ":")
    return "/".join(kept) or "unnamed"


def _parts(folder: str) -> tuple[str, ...]:
    return tuple(fold_name(part) for part in folder.split("/") if part.strip("."))


def _loose(name: str) -> str:
    name = fold_name(unquote(name).strip())
    return stem_of(name) if name.rpartition(".")[2] in IMAGE_SUFFIXES else name


def _agreement(folder: str, subset: str | None) -> int:
    own = subset_of_folder(folder)
    return 0 if not (own and subset) else 1 if own == subset else -1


def _nearness(folder: str, where: str) -> tuple[int, int]:
    """Folders shared with the annotation file, and how little else lies on the way."""
    parts, own = _parts(folder), _parts(split_path(where)[0])
    shared = count_common_prefix([parts, own])
    mentioned = fold_name(split_path(where)[1])
    return shared, -sum(p not in ROLE_FOLDERS and p not in mentioned for p in parts[shared:])
