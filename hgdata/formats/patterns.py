"""Take label, subject, group and subset from paths, by a pattern like `{subject}/{label}/*.jpg`."""

import re
from collections import defaultdict

from hgdata.errors import BadFileError, DataError, UsageError, listing
from hgdata.files import in_natural_order
from hgdata.formats.layout import subset_called, subset_in
from hgdata.formats.scan import Contents
from hgdata.report import Finding, Report

_TOKEN = re.compile(r"(\{\w+\}|\*\*/|\*|\?|#)")
_WILDCARDS = {"**/": "(?:[^/]+/)*", "*": "[^/]*", "?": "[^/]", "#": r"\d+"}

NOT_MATCHED = Finding("warning", "pattern-not-matched", "files that the pattern misses, left out")


def compile_pattern(pattern: str, *, greedy: bool = False) -> re.Pattern[str]:
    """The pattern may match the end of a path, so wrapping folders do not matter."""
    pieces, fields = [], set()
    plain = pattern.replace("\\", "/").removeprefix("./").removesuffix("/")
    for index, piece in enumerate(_TOKEN.split(plain)):
        field = piece[1:-1].lower()
        if index % 2 == 0:
            pieces.append(re.escape(piece))
        elif piece in _WILDCARDS:
            pieces.append(_WILDCARDS[piece])
        else:
            field = {"class": "label", "split": "subset"}.get(field, field)
            pieces.append(
                f"(?P={field})" if field in fields else f"(?P<{field}>[^/]+{'' if greedy else '?'})"
            )
            fields.add(field)
    if not fields or not all(field.isidentifier() for field in fields):
        raise UsageError(f"The pattern {pattern!r} needs fields, as in {{subject}}/{{label}}/*.jpg")
    return re.compile(f"(?:^|/){''.join(pieces)}$", re.IGNORECASE)


def names_frame_folders(pattern: str | None) -> bool:
    """`{label}/*/` makes a clip of each folder that it matches."""
    return (pattern or "").endswith(("/", "\\"))


def matches_nothing(pattern: str, paths: list[str]) -> BadFileError:
    cause = f"matches no file. Some are: {listing(paths, 3)}"
    return BadFileError(f"The pattern {pattern}", cause, "It must match the end of their paths.")


def apply_pattern(contents: Contents, pattern: str, report: Report) -> None:
    """Fill in freshly read samples. Fields that the schema lacks go to `extra`."""
    search, search_greedily = (compile_pattern(pattern, greedy=g).search for g in (False, True))
    matched, missed = [], []
    listed: dict[str, list[str]] = defaultdict(list)
    for sample in contents.samples:
        if not (match := search(sample.path)):
            missed.append(sample.path)
            continue
        if (other := search_greedily(sample.path)) and other.groupdict() != match.groupdict():
            raise DataError(
                f"{sample.path} fits both as {match.groupdict()} and as {other.groupdict()}. "
                "Make the pattern more exact: # stands for digits, and ? for one character."
            )
        matched.append(sample)
        for field, value in match.groupdict().items():
            if field in ("label", "subject", "group"):
                setattr(sample, field, value)
            elif field != "subset":
                sample.extra = {**(sample.extra or {}), field: value}
            elif subset := subset_in(value):
                listed[subset].append(sample.id)
            else:
                raise DataError(f"{sample.path}: {value!r} is not train, val or test.")
    if missed and not matched:
        raise matches_nothing(pattern, missed)
    subjects = {sample.subject for sample in matched if sample.subject}
    if subjects and all(map(subset_called, subjects)):  # a split would only seem free of leaks
        raise UsageError(
            f"The pattern {pattern} takes {listing(sorted(subjects), 3)} for people, but those are "
            "subsets. If no part of the path names the person, leave {subject} out."
        )
    report.count_each(NOT_MATCHED, missed)
    labels = in_natural_order({sample.label for sample in matched if sample.label})
    contents.samples = matched
    contents.classes = list(dict.fromkeys(contents.classes + labels))
    contents.listed = listed or contents.listed
