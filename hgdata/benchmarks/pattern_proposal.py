"""Guess a `--pattern` from a copy's paths, for the user to confirm."""

import re
import shlex
from collections import Counter
from typing import NamedTuple

from hgdata.benchmarks.card import Card
from hgdata.errors import listing
from hgdata.files import count_common_prefix, in_natural_order
from hgdata.formats.layout import subset_called

_BETWEEN_PIECES = re.compile(r"([_-])")
_NAMED_LIKE = {
    "background": re.compile(r".*(simple|complex).*", re.IGNORECASE),
    "subject": re.compile(
        r"(subj\w*|user|person|participant|signer|[spu])[ _-]?\d+", re.IGNORECASE
    ),
    "label": re.compile(r"(gesture|class|sign|pose|[gc])[ _-]?\d+.*", re.IGNORECASE),
}
_COLOUR = re.compile(r"rgb|colou?r", re.IGNORECASE)
_NOT_COLOUR = re.compile(r"(?<![a-z])(depth|mask)(s|maps?)?(?![a-z])", re.IGNORECASE)
_MOST_CLASSES_OR_SUBJECTS = 100  # more values than this are frame numbers


class Proposal(NamedTuple):
    option: str
    fields: list[str]  # a line on the values of each


def without_depth_and_masks(paths: list[str]) -> list[str]:
    """All of them, if none is colour. The folders that they share say nothing."""
    shared = min(paths, default="")[: count_common_prefix(paths)].rfind("/") + 1
    return [path for path in paths if not _NOT_COLOUR.search(path, shared)] or paths


def propose_pattern(paths: list[str], card: Card) -> Proposal | None:
    colour = without_depth_and_masks(paths)
    depth, suffix = Counter(map(_shape, colour)).most_common(1)[0][0]
    alike = [
        path.rpartition(".")[0].split("/") for path in colour if _shape(path) == (depth, suffix)
    ]
    *levels, stems = map(set, zip(*alike, strict=True))
    # Fields in the file's name count only if the folders do not give both.
    for columns in (levels, [*levels, *_pieces(stems)]):
        fields = _assign(columns, card)
        if {"subject", "label"} <= set(fields.values()):
            break
    else:
        if "label" not in (fields := _assign(columns := levels, card)).values():
            return None

    def text(index: int) -> str:
        first = min(columns[index])
        is_fixed = len(columns[index]) == 1 and (index >= len(levels) or _COLOUR.search(first))
        return f"{{{fields[index]}}}" if index in fields else first if is_fixed else "*"

    name = "".join(map(text, range(len(levels), len(columns))))
    if not name:
        words = {match[0] if (match := _COLOUR.search(stem)) else "" for stem in stems}
        name = f"*{words.pop()}*".replace("**", "*") if len(words) == 1 else "*"
    folders = map(text, range(min(*fields, len(levels)), len(levels)))
    described = [
        f"{{{field}}} has {len(columns[index]):,}: {listing(in_natural_order(columns[index]), 5)}"
        for index, field in sorted(fields.items())
    ]
    return Proposal(shlex.join(["--pattern", "/".join([*folders, f"{name}.{suffix}"])]), described)


def _shape(path: str) -> tuple[int, str]:
    return path.count("/"), path.rpartition(".")[2].lower()


def _pieces(stems: set[str]) -> list[set[str]]:
    """The values of each piece and separator of the names, if all have equally many."""
    cut = list(map(_BETWEEN_PIECES.split, stems))
    if len(set(map(len, cut))) > 1 or len(cut[0]) == 1:
        return []
    return list(map(set, zip(*cut, strict=True)))


def _assign(columns: list[set[str]], card: Card) -> dict[int, str]:
    """A field for some columns: by their names, then by the card's counts, then by their order."""
    fields: dict[int, str] = {}

    def give(field: str, indices: list[int]) -> None:
        if (free := [i for i in indices if i not in fields]) and field not in fields.values():
            fields[free[0]] = field

    few = [i for i, values in enumerate(columns) if len(values) <= _MOST_CLASSES_OR_SUBJECTS]
    varying = [index for index in few if len(columns[index]) > 1]
    give("subset", [i for i in varying if all(map(subset_called, columns[i]))])
    for field, shape in _NAMED_LIKE.items():
        give(field, [i for i in few if all(map(shape.fullmatch, columns[i]))])
    give("label", [i for i in varying if len(columns[i]) == card.class_count])
    if "label" in fields.values() or len(set(varying) - fields.keys()) > 1:
        give("subject", [i for i in varying if len(columns[i]) == card.subjects] or varying)
    give("label", varying)
    return fields
