"""What split is wanted: a protocol file, or the options that stand for one."""

import os
import re
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from math import lcm
from pathlib import Path
from typing import Literal, cast

import msgspec

from hgdata.choices import GroupBy, check_choice
from hgdata.errors import BadFileError, UsageError, listing
from hgdata.formats.layout import subset_called
from hgdata.manifest.model import SUBSETS
from hgdata.yaml_files import NOTHING, read_named, shipped_names

Ratios = str | Sequence[float]

_NUMBER = r"(?:\d{1,9}(?:\.\d{0,20})?|\.\d{1,20})"
_RATIOS = re.compile(rf"{_NUMBER}%?(?:(?:\s*[,;:/-]\s*|\s+){_NUMBER}%?){{1,2}}")
_FINEST = 10_000


class Protocol(msgspec.Struct, forbid_unknown_fields=True):
    """A file of `splits/`."""

    description: str = ""
    paper: str = ""
    leaves_open: str | list[str] = []
    ratios: str | list[str] | dict[str, str] = ""
    folds: str = ""
    count: str = "samples"
    group_by: str = ""


class Plan(msgspec.Struct):
    """First `shares` or `folds` divide the samples. Then `carve` divides each train part."""

    name: str
    shares: dict[str, int] = {}
    folds: int | Literal["subjects"] | None = None
    carve: dict[str, int] = {}
    counts_subjects: bool = False
    group_by: GroupBy | None = None
    keep: tuple[str, ...] | None = None  # subsets of the official split; None: as suits the data
    seed: int = 0
    protocol: str | None = None


def plan_for(
    protocol: str | os.PathLike[str] | None = None,
    ratios: Ratios | None = None,
    folds: int | None = None,
    carve_val: float | None = None,
    keep_test: bool | None = None,
    group_by: GroupBy | None = None,
    name: str | None = None,
    seed: int = 0,
) -> Plan:
    check_choice("group_by", group_by, GroupBy)
    if sum(each is not None for each in (protocol, ratios, folds)) > 1:
        raise UsageError("Give only one of --protocol, --ratios and --folds.")
    if protocol is not None:
        plan = _from_file(os.fspath(protocol))
    elif ratios is not None:
        text = ratios if isinstance(ratios, str) else ",".join(f"{each:f}" for each in ratios)
        try:
            numbers = _numbers(text)
            plan = Plan("-".join(f"{float(each):g}" for each in numbers), _in_order(numbers))
        except ValueError as error:
            raise UsageError(f"--ratios {text}: {error}.") from None
    elif folds is not None:
        if folds < 2:
            raise UsageError("--folds takes 2 or more.")
        plan = Plan(f"{folds}-fold", folds=folds)
    elif carve_val is not None:
        if keep_test is False:
            raise UsageError("--carve-val alone leaves the test part as it is. Use --ratios.")
        plan = Plan("official-val", _carving(carve_val), keep=("val", "test"))
        carve_val = keep_test = None
    else:
        raise UsageError(
            "Say how to split: --ratios 70,15,15, --folds 5, --carve-val 10, "
            f"or a --protocol: {listing(shipped_names('splits'), 30)}."
        )
    if carve_val is not None:
        if plan.carve or "val" in plan.shares:
            raise UsageError(f"{plan.name} has a val part already, so it takes no --carve-val.")
        plan.carve = _carving(carve_val)
    if plan.counts_subjects and group_by not in (None, "subject"):
        raise UsageError(f"{plan.name} divides subjects, so it takes no --group-by {group_by}.")
    plan.keep = plan.keep if keep_test is None else ("test",) * keep_test
    plan.name = plan.name if name is None else name
    plan.group_by, plan.seed = group_by or plan.group_by, seed
    return plan


def plan_called(text: str, seed: int, group_by: GroupBy | None) -> Plan | None:
    """What a `--split` means that the dataset lacks: a protocol, its file, folds or ratios."""
    plan = partial(plan_for, group_by=group_by, name=text, seed=seed)
    if text.lower() in shipped_names("splits") or os.path.isfile(os.path.expanduser(text)):
        return plan(text)
    if folds := re.fullmatch(r"(\d{1,9})-fold", text):
        return plan(folds=int(folds[1]))
    return plan(ratios=text) if _RATIOS.fullmatch(text) else None


def _from_file(name_or_path: str) -> Plan:
    protocol = read_named("splits", name_or_path, Protocol, "protocol")
    is_shipped = name_or_path.lower() in shipped_names("splits")
    name = name_or_path.lower() if is_shipped else Path(name_or_path).stem
    try:
        return _from_protocol(protocol, name)
    except ValueError as error:
        cure = "A protocol has `ratios: {train: 70, val: 15, test: 15}`, `folds: 5`, or both."
        raise BadFileError(name_or_path, str(error), cure) from None


def _from_protocol(protocol: Protocol, name: str) -> Plan:
    plan = Plan(name, protocol=name)
    folds, count, group_by = (
        each.strip().lower() for each in (protocol.folds, protocol.count, protocol.group_by)
    )
    if count not in ("samples", "subjects"):
        raise ValueError(f"count must be samples or subjects, not {count!r}")
    if group_by in ("subject", "group", "none"):
        plan.group_by = cast(GroupBy, group_by)
    elif group_by:
        raise ValueError(f"group_by must be subject, group or none, not {group_by!r}")
    plan.counts_subjects = "subjects" in (count, folds)
    if plan.counts_subjects:
        if group_by not in ("", "subject"):
            raise ValueError(f"it counts subjects, so group_by cannot be {group_by}")
        plan.group_by = "subject"
    if not folds:
        plan.shares = _shares_in(protocol.ratios)
        return plan
    if folds != "subjects" and not (folds.isdecimal() and int(folds) >= 2):
        raise ValueError(f"folds must be 2 or more, or `subjects`, not {folds!r}")
    plan.folds = "subjects" if folds == "subjects" else int(folds)
    if protocol.ratios:
        shares = _shares_in(protocol.ratios)
        total, tested = sum(shares.values()), shares.pop("test", 0)
        if plan.folds == "subjects" or abs(tested / total - 1 / plan.folds) > 0.01:
            raise ValueError(f"each of its folds tests 1/{folds}, which its ratios do not say")
        plan.carve = shares if "val" in shares else {}
    return plan


def _shares_in(ratios: str | list[str] | dict[str, str]) -> dict[str, int]:
    if isinstance(ratios, dict):
        by_subset = {subset_called(key): value for key, value in ratios.items()}
        if len(by_subset) < len(ratios) or not by_subset.keys() <= set(SUBSETS):
            raise ValueError(f"its ratios are for {listing(ratios)}, not train, val and test")
        ratios = ["0" if by_subset.get(s, "") in NOTHING else by_subset[s] for s in SUBSETS]
    return _in_order(_numbers(ratios if isinstance(ratios, str) else ",".join(ratios)))


def _numbers(text: str) -> list[Fraction]:
    if not _RATIOS.fullmatch(text.replace(" %", "%").strip()):
        raise ValueError("the ratios must be two or three numbers, for train, val and test")
    return [Fraction(each).limit_denominator(_FINEST) for each in re.findall(_NUMBER, text)]


def _in_order(numbers: list[Fraction]) -> dict[str, int]:
    total = sum(numbers, Fraction())
    for whole in (1, 100) if max(numbers) < 1 else (100,):
        if 0.5 < total / whole < 1.5 and abs(total / whole - 1) > Fraction(1, 100):
            raise ValueError(f"the ratios add up to {float(total):g}, not {whole}")
    if not numbers[0] or not any(numbers[1:]):
        raise ValueError("the ratios must give a share to train, and to val or test")
    fractions = [(each / total).limit_denominator(_FINEST) for each in numbers]
    scale = min(lcm(*(each.denominator for each in fractions)), _FINEST)
    pairs = zip(SUBSETS, numbers, strict=False)
    return {subset: max(round(number / total * scale), 1) for subset, number in pairs if number}


def _carving(percent: float) -> dict[str, int]:
    if not 1 <= percent < 100:
        raise UsageError("--carve-val takes a percentage from 1 to 99, such as 10 for a tenth.")
    share = Fraction(percent).limit_denominator(_FINEST)
    return _in_order([100 - share, share])
