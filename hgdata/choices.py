"""What options may be, and their usual values. Light enough for `--help`."""

import math
from typing import Any, Literal, get_args

from hgdata.errors import UsageError, listing

GroupBy = Literal["subject", "group", "none"]
Degradation = Literal["low-res", "gray", "low-res-gray", "noise"]
Hands = Literal["best", "all"]
Shown = Literal["images", "clips"]
Goal = Literal["detect", "classify"]
Subset = Literal["train", "val", "test", "all"]

ALL = "all"
USUAL_ALARM = "signal"
USUAL_IOU = 0.5
USUAL_PAD = 0.1
USUAL_PICTURES = 1000


def check_choice(option: str, value: str | None, choices: Any) -> None:
    """Give Python callers the check that the command line makes."""
    if value is not None and value not in get_args(choices):
        raise UsageError(f"{option} must be one of {listing(get_args(choices))}, not {value!r}.")


def check_range(option: str, value: float | None, least: float, most: float = math.inf) -> None:
    """Whole bounds ask for a whole number."""
    is_whole = isinstance(least, int)
    if value is not None and not (least <= value <= most and (value % 1 == 0 or not is_whole)):
        upto = "up" if most == math.inf else f"to {most:g}"
        kind = "whole number" if is_whole else "number"
        raise UsageError(f"--{option} takes a {kind} from {least:g} {upto}, not {value}.")
