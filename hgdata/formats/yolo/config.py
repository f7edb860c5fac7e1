"""What `data.yaml`, `obj.data`, class lists and `train.txt` say about a YOLO dataset."""

import os
import re
from dataclasses import dataclass, field
from typing import Any

from hgdata.errors import BadFileError
from hgdata.files import read_lines, read_text
from hgdata.formats.class_lists import class_lists, is_class_list, read_class_list
from hgdata.formats.detection import yolo_configs
from hgdata.formats.layout import folder_key, subset_called
from hgdata.formats.scan import Scan
from hgdata.formats.tree import split_path
from hgdata.limits import MAX_CLASSES, MAX_LIST_BYTES
from hgdata.report import Finding
from hgdata.yaml_files import NOTHING, read_yaml

Names = dict[str, str]
"""Class number, as text, to name; in order of number."""

WRONG_COUNT = Finding("warning", "class-count", "files whose `nc` disagrees with their `names`")
BLANK_LINES = Finding(
    "warning", "class-list-blanks", "class lists whose blank lines were not counted as classes"
)
GAPS = Finding("warning", "class-gaps", "class lists with gaps, which an export numbers without")


@dataclass
class Config:
    """One dataset description, which holds for the folder it lies in and those below."""

    where: str
    names: Names | None = None
    keypoint_shape: tuple[int, int] | None = None
    keypoint_names: list[str] = field(default_factory=list)
    flip_idx: list[int] | None = None
    entries: dict[str, list[str]] = field(default_factory=dict)  # subset to folders and lists
    base: str = ""  # the `path:` that entries are relative to

    @property
    def folder(self) -> str:
        return "" if self.where.startswith("../") else split_path(self.where)[0]


def read_configs(scan: Scan) -> list[Config]:
    """YAML files first, then Darknet's, then bare class lists."""
    yaml_paths = yolo_configs(scan)
    lists = class_lists(scan.tree)
    if not yaml_paths and not lists and subset_called(os.path.basename(scan.tree.root)):
        # One subset of a Roboflow export: its names are one level up.
        above = "../data.yaml"
        if os.path.isfile(scan.tree.prefix + above):
            config = _from_yaml(scan, above)
            config.entries = {}
            return [config]
    yaml_paths.sort(key=lambda path: split_path(path)[1].lower() != "data.yaml")
    configs = [_from_yaml(scan, path) for path in yaml_paths]
    configs += [_from_darknet(scan, path, lists) for path in scan.annotation_paths("data")]
    return configs + [Config(path, _listed_names(scan, path)) for path in lists]


def config_for(folder: str, configs: list[Config]) -> Config | None:
    """The description whose names hold for a label folder.

    A YAML or Darknet file above it rules. Otherwise the nearest class list does, because labelImg
    writes one per folder, each in its own order.
    """
    named = [config for config in configs if config.names]
    described = [c for c in named if c.where.lower().endswith(("yaml", "yml", ".data"))]
    key = folder_key(folder)
    for group in (described, named):
        above = [c for c in group if folder.startswith(c.folder)]
        above = above or [c for c in group if folder_key(c.folder) == key]
        if above:
            nearest = max(len(config.folder) for config in above)
            beside = [c for c in named if folder and c.folder == folder and len(folder) > nearest]
            return _agreed([config for config in above if len(config.folder) == nearest] + beside)
    return _agreed(described or named) if named else None


def _agreed(configs: list[Config]) -> Config:
    first = configs[0]
    for other in configs[1:]:
        if not _compatible(first.names or {}, other.names or {}):
            cure = "Name the YAML file to use, or remove the outdated list."
            raise BadFileError(first.where, f"names other classes than {other.where}", cure)
    return max(configs, key=lambda config: len(config.names or ()))


def _compatible(names: Names, others: Names) -> bool:
    """labelImg's list grows as labelling goes on, so one may be the start of the other."""
    return all(others.get(number, name) == name for number, name in names.items())


def _from_yaml(scan: Scan, where: str) -> Config:
    document = read_yaml(scan.tree.prefix + where, where)
    config = Config(where)
    try:
        listed = document.get("names", "")
        if isinstance(listed, str) and is_class_list(listed):
            listed = ""  # the list is read like any other
        config.names = _names(listed, where)
        if document.get("kpt_shape", "") not in NOTHING:
            count, dimensions = map(int, document["kpt_shape"])
            if dimensions not in (2, 3) or not 0 < count <= MAX_CLASSES:
                raise ValueError
            config.keypoint_shape = count, dimensions
            config.keypoint_names = _keypoint_names(document.get("kpt_names"), count)
        if isinstance(document.get("flip_idx"), list):
            config.flip_idx = list(map(int, document["flip_idx"]))
    except TypeError, ValueError:
        cure = "Write them like `names: [palm, fist]` and `kpt_shape: [21, 3]`."
        raise BadFileError(where, "has bad `names`, `kpt_shape` or `flip_idx`", cure) from None
    names = config.names or {}
    if names and document.get("nc", "") not in (*NOTHING, str(len(names))):
        scan.report.count(WRONG_COUNT, where)
    if names and str(len(names) - 1) != next(reversed(names)):
        scan.report.count(GAPS, where)
    if isinstance(document.get("path"), str):
        config.base = document["path"]
    for key, value in document.items():
        if subset := subset_called(key):
            values = value if isinstance(value, list) else [value]
            entries = [each for each in values if isinstance(each, str) and each not in NOTHING]
            config.entries.setdefault(subset, []).extend(entries)
    return config


def _names(value: Any, where: str) -> Names | None:
    if value in NOTHING:
        return None
    if isinstance(value, str):
        if ":" in value:  # `0:palm`, without the space that would make it a mapping
            raise ValueError
        value = value.split(",")
    numbered = (
        dict(enumerate(value)) if isinstance(value, list) else {int(k): v for k, v in value.items()}
    )
    if len(numbered) < len(value) or not all(
        isinstance(v, str) and v.strip() for v in numbered.values()
    ):
        raise BadFileError(where, "has a class with no name, or two", "Give each number one name.")
    return {str(number): numbered[number].strip() for number in sorted(numbered)}


def _listed_names(scan: Scan, path: str) -> Names:
    if re.search(r"\n[ \t\r]*\n", read_text(scan.tree.prefix + path, path, MAX_LIST_BYTES).strip()):
        scan.report.count(BLANK_LINES, path)
    return {str(n): name for n, name in enumerate(read_class_list(scan.tree.prefix, path))}


def _keypoint_names(value: Any, count: int) -> list[str]:
    lists = value.values() if isinstance(value, dict) else [value]
    fitting = [each for each in lists if isinstance(each, list) and len(each) == count]
    return fitting[0] if fitting and all(isinstance(name, str) for name in fitting[0]) else []


def _from_darknet(scan: Scan, where: str, lists: list[str]) -> Config:
    config = Config(where)
    lines = (line.partition("=") for line in read_lines(scan.tree.prefix + where, where))
    settings = {key.strip().lower(): value.strip() for key, _, value in lines}
    wanted = split_path(settings.get("names", "").replace("\\", "/"))[1].lower()
    candidates = [path for path in lists if split_path(path)[1].lower() == wanted]
    if candidates:
        path = max(candidates, key=lambda each: split_path(each)[0] == config.folder)
        config.names = _listed_names(scan, path)
        # A title line in the list would shift every class.
        if settings.get("classes", str(len(config.names))) != str(len(config.names)):
            cause = f"says classes = {settings['classes']}, but {path} lists {len(config.names)}"
            raise BadFileError(where, cause, "Make the two agree.")
    for key, value in settings.items():
        if value and (subset := subset_called(key)):
            config.entries[subset] = [value]
    return config
