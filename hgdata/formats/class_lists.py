"""Files that list class names, one to a line."""

import re

from hgdata.errors import BadFileError
from hgdata.files import in_natural_order, read_lines
from hgdata.formats.tree import Tree, split_path

CLASSES_FILE = "classes.txt"
_LIST_NAMES = (CLASSES_FILE, "labels.txt", "names.txt", "predefined_classes.txt", "labelmap.txt")
_LIST_NAME = re.compile(f"/({'|'.join(map(re.escape, _LIST_NAMES))})(?=/)", re.IGNORECASE)
_NUMBERED = re.compile(r"(\d+)\s*[:,;\t]\s*(\S.*)")
_TITLE = re.compile(r"(?i).*:|(class|label)?[ _]?(class(es)?|labels?|names?|list)")
_COLOUR_AND_PARTS = re.compile(r":(\d+,\d+,\d+)?:[^:]*:[^:]*$")  # CVAT's `name:r,g,b:parts:actions`


def is_class_list(path: str) -> bool:
    name = split_path(path)[1].lower()
    return name in _LIST_NAMES or name.endswith((".names", ".labels"))


def class_lists(tree: Tree) -> list[str]:
    """Their paths, shallowest first."""
    paths = list(tree.paths("names", "labels"))
    for folder, names in tree.listing("txt").items():
        paths += [folder + name for name in _LIST_NAME.findall("/".join(["", *names, ""]))]
    return sorted(paths, key=lambda path: (path.count("/"), path))


def read_class_list(prefix: str, path: str) -> list[str]:
    """Lines like `0: palm` carry their own numbers, maybe under a header; `0 fingers` is a name."""
    names = read_lines(prefix + path, path)
    if path.lower().endswith("labelmap.txt"):
        names = list(filter(None, (_COLOUR_AND_PARTS.sub("", name).strip() for name in names)))
    for lines in names, names[1:]:
        matches = map(_NUMBERED.fullmatch, lines)
        bare = [match[2] for n, match in enumerate(matches) if match and match[1] == str(n)]
        if len(bare) == len(lines) > 1:
            return bare
    return names


def refuse_title(names: list[str], used: set[str], where: str) -> None:
    """For a list that numbers go by. A title would shift each, and leave the last one unused."""
    if names and _TITLE.fullmatch(names[0]) and names[-1] not in used:
        cause = f"{names[0]!r} could be a title or class 0"
        raise BadFileError(where, cause, "Remove that line, or number each as in `0: palm`.")


def ordered_classes(tree: Tree, used: set[str]) -> list[str]:
    """For formats that label by name: the dataset's own list, then any others in sorted order."""
    for path in class_lists(tree):
        listed = read_class_list(tree.prefix, path)
        if used.isdisjoint(listed) and used:
            continue  # labelImg's sample list of dogs and cats, say
        if path.lower().endswith("labelmap.txt"):
            listed = [
                name for name in listed if name in used or name not in ("background", "ignored")
            ]
        return list(dict.fromkeys([*listed, *in_natural_order(used)]))
    return in_natural_order(used)
