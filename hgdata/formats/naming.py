"""File and folder names for an export: the source's own, unless unsafe or taken."""

import hashlib
import re
from collections import Counter

from hgdata.formats.layout import fold_name
from hgdata.formats.tree import joined_stems
from hgdata.report import Finding, Report

_MAX_STEM_BYTES = 200
_UNSAFE_CHARACTER = re.compile(r'[\x00-\x1f\x7f\x85\u2028\u2029<>:"/\\|?*]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)
_DEVICE_START = re.compile(r"/(?:con|prn|aux|nul|com\d|lpt\d)[./]")
_PLAIN_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789_-./"

EXTENDED = Finding("repair", "name-extended", "image names extended by their folder, as they clash")
MADE_SAFE = Finding("repair", "name-made-safe", "image names changed to be valid on every system")


def export_names(paths: list[str], report: Report) -> list[str]:
    """A file name for each path. Stems differ even without case, as labels are found by stem."""
    names = [path.rpartition("/")[2] for path in paths]
    joined = joined_stems(names)
    if not names or _are_plain_and_distinct(f"/{joined.lower()}/"):
        return names

    stems = joined.split("/")
    suffixes = [name[len(stem) :] for name, stem in zip(names, stems, strict=True)]
    safe = list(map(safe_name, stems))
    report.count_each(MADE_SAFE, [n for n, a, b in zip(names, stems, safe, strict=True) if a != b])
    unique = _extend_clashes(paths, safe)
    results = [stem + suffix for stem, suffix in zip(unique, suffixes, strict=True)]
    report.count_each(
        EXTENDED, [r for r, a, b in zip(results, safe, unique, strict=True) if a != b]
    )
    return results


def class_folders(classes: list[str]) -> dict[str, str]:
    """Class name to a folder name that no other class has."""
    folders: dict[str, str] = {}
    used: set[str] = set()
    for name in sorted(classes, key=lambda each: safe_name(each) != each):
        folders[name] = numbered(safe_name(name), used)
    return {name: folders[name] for name in classes}


def safe_name(text: str) -> str:
    """One path component that Windows accepts, that is not hidden, and that a list can hold."""
    name = _UNSAFE_CHARACTER.sub("_", text).strip().rstrip(". ")
    if not name or name.startswith((".", "# ")) or _DEVICE.match(name):
        name = f"_{name}"
    if len(encoded := name.encode()) > _MAX_STEM_BYTES:
        digest = hashlib.sha256(encoded).hexdigest()[:8]
        name = f"{encoded[: _MAX_STEM_BYTES - 9].decode(errors='ignore')}-{digest}"
    return name


def _are_plain_and_distinct(joined: str) -> bool:
    """One check of all stems at once, which nearly every dataset passes."""
    stems = joined[1:-1].split("/")
    return (
        not joined.encode().translate(None, _PLAIN_BYTES)
        and not ("/." in joined or "./" in joined or _DEVICE_START.search(joined))
        and max(map(len, stems)) <= _MAX_STEM_BYTES
        and len(set(stems)) == len(stems)
    )


def _extend_clashes(paths: list[str], stems: list[str]) -> list[str]:
    """Put the nearest folders that tell them apart before clashing stems, else a number after."""
    clashes: dict[str, list[int]] = {}
    for index, stem in enumerate(stems):
        clashes.setdefault(fold_name(stem), []).append(index)
    used = {key for key, members in clashes.items() if len(members) == 1}
    results = list(stems)
    for members in clashes.values():
        if len(members) == 1:
            continue
        folders = [paths[index].split("/")[:-1] for index in members]
        distinct = len(set(map(tuple, folders)))
        depth = 0
        while len({tuple(each[-depth:] if depth else ()) for each in folders}) < distinct:
            depth += 1
        tails = [each[-depth:] if depth else [] for each in folders]
        counts = Counter(part for tail in tails for part in set(tail))
        for index, tail in zip(members, tails, strict=True):
            telling = [part for part in tail if counts[part] < len(members)]
            results[index] = numbered(safe_name("_".join([*telling, stems[index]])), used)
    return results


def numbered(name: str, used: set[str]) -> str:
    """The name, with a number after it if it is used. It is then used too."""
    candidate, number = name, 1
    while fold_name(candidate) in used:
        number += 1
        candidate = f"{name}_{number}"
    used.add(fold_name(candidate))
    return candidate
