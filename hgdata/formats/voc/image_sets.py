"""The subsets that VOC's `ImageSets` lists."""

from collections import defaultdict

from hgdata.files import read_lines
from hgdata.formats.layout import ROLE_FOLDERS, fold_name, subset_called, subset_in
from hgdata.formats.scan import IMAGE_ABSENT, Scan
from hgdata.formats.tree import split_path, stem_of


def listed_subsets(scan: Scan, paths: dict[str, str], unread: set[str]) -> dict[str, list[str]]:
    """Subset to sample ids. `paths` maps each id to its XML file, or to its image if it has none.

    `unread` holds the stems already counted as absent or bad.
    """
    listed: dict[str, list[str]] = defaultdict(list)
    # The devkit's lists for single classes and for other tasks are passed over on purpose.
    scan.used_paths.update(p for p in scan.tree.paths("txt") if "imagesets/" in p.lower())
    for base, lists in _lists_by_dataset(scan).items():
        index = _Index(paths, base)
        absent: dict[str, None] = {}
        both: list[str] = []
        for path, subset in lists:
            scan.used_paths.add(path)
            lines = read_lines(scan.tree.prefix + path, path)
            ids = list(map(index.exact.get, lines))
            if None in ids:
                ids = [id_ or index.loose(line) for id_, line in zip(ids, lines, strict=True)]
                absent.update((line, None) for id_, line in zip(ids, lines, strict=True) if not id_)
            is_both = "trainval" in path.rpartition("/")[2].lower()
            (both if is_both else listed[subset]).extend(filter(None, ids))
        in_val = set(listed.get("val", ()))
        listed["train"] += [id_ for id_ in both if id_ not in in_val]
        if not scan.is_one_file:
            scan.report.count_each(IMAGE_ABSENT, [line for line in absent if line not in unread])
    return listed


def _lists_by_dataset(scan: Scan) -> dict[str, list[tuple[str, str]]]:
    """For each `VOC2007/`-like folder, its list files with their subsets. `Main` goes first."""
    found: dict[str, list[tuple[str, str]]] = {}
    files = scan.tree.listing("txt")
    for folder in sorted(
        files,
        key=lambda each: (not each.lower().endswith("/main/"), "imagesets/" not in each.lower()),
    ):
        present = set(files[folder])
        # `train_val.txt` belongs to the class "train", like `cat_val.txt`.
        names = [name for name in files[folder] if name.partition("_")[2] not in present]
        named = [(folder + name, subset_called(stem_of(name))) for name in names]
        if not any(subset for _, subset in named):
            named = [(folder + name, subset_in(stem_of(name))) for name in names]
        if lists := [(path, subset) for path, subset in named if subset]:
            found.setdefault(_dataset_folder(folder, scan), lists)
    return found


def _dataset_folder(folder: str, scan: Scan) -> str:
    """The nearest folder at or above a list's own that has XML files in it or below."""
    xml_folders = scan.tree.listing("xml")
    while folder and not any(each.startswith(folder) for each in xml_folders):
        folder = split_path(folder[:-1])[0]
    return folder


class _Index:
    """Samples by the name that lists use: their path inside `Annotations`, without suffix."""

    def __init__(self, paths: dict[str, str], base: str) -> None:
        inner: dict[str, str | None] = {}
        self.exact: dict[str, str] = {}
        for id_, path in paths.items():
            folder, _, name = path.rpartition("/")
            if folder not in inner:
                parts = [
                    p for p in folder[len(base) :].split("/") if p and p.lower() not in ROLE_FOLDERS
                ]
                inner[folder] = "/".join([*parts, ""]) if path.startswith(base) else None
            if (start := inner[folder]) is not None:
                self.exact[start + name.rpartition(".")[0]] = id_
        self._by_stem: dict[str, str | None] = {}

    def loose(self, line: str) -> str | None:
        """For a line with a folder, a suffix, a flag or other capitals: the one such sample."""
        if not self._by_stem:
            for key, id_ in self.exact.items():
                stem = fold_name(split_path(key)[1])
                self._by_stem[stem] = None if stem in self._by_stem else id_
        name = fold_name(split_path(line.replace("\\", "/"))[1]).strip("\"'")
        spellings = (name, stem_of(name), name.rpartition(" ")[0].strip(), name.partition(" ")[0])
        return next(filter(None, map(self._by_stem.get, spellings)), None)
