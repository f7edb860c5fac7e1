"""`hgdata stats`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import hgdata
from hgdata.commands import options
from hgdata.commands.printing import reported, say, say_json
from hgdata.errors import counted, listing

if TYPE_CHECKING:
    from hgdata.audit.statistics import Stats

_CLASSES_SHOWN, _SUBJECTS_SHOWN = 100, 50  # more subjects than that, and only the largest are shown
_NAME_WIDTH = 32


@options.with_reading()
def stats(
    dataset: options.Dataset = None,
    split: Annotated[str | None, Option(metavar="NAME", help="Default: the newest.")] = None,
    fold: options.Fold = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write a page with charts, checks and pictures.")
    ] = None,
    pictures: Annotated[int, Option(metavar="N", help="How many the page shows; 0 for none.")] = 36,
    quick: options.Quick = False,
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Count a dataset by class, subset and subject."""
    with reported(as_json):
        result = hgdata.stats(
            dataset,
            split=split,
            fold=fold,
            html=html,
            pictures=pictures,
            quick=quick,
            seed=seed,
            overwrite=overwrite,
            **reading,
        )
    (say_json if as_json else _say_stats)(result)


def _say_stats(result: Stats) -> None:
    totals = {result.unit: result.samples, "object": result.objects, "class": len(result.classes)}
    totals |= {"subject": len(result.subjects), "group": result.groups}
    say(f"{result.dataset}: {', '.join(counted(n, noun) for noun, n in totals.items() if n)}")
    if others := [name for name in result.splits if name != result.split]:
        say(f"Other splits, for --split: {listing(others)}")
    subsets = {
        name: {
            f"{result.unit}s": s.samples,
            "objects": s.objects,
            "subjects": s.subjects,
            "groups": s.groups,
        }
        for name, s in result.subsets.items()
    }
    _say_table(
        f"Split {result.split}{'' if result.fold is None else f', fold {result.fold}'}", subsets
    )
    classes = result.classes.items()
    _say_table(f"{result.unit.title()}s by class", {name: each.samples for name, each in classes})
    _say_table("Objects by class", {name: each.objects for name, each in classes})
    _say_table("By source", result.sources if len(result.sources) > 1 else {})
    subjects = sorted(result.subjects.items(), key=lambda pair: -pair[1]["total"])
    _say_table(
        "By subject", dict(subjects), _SUBJECTS_SHOWN if len(subjects) <= _SUBJECTS_SHOWN else 10
    )
    spreads = {
        name.replace("_", " "): {"min": each.min, "median": each.median, "max": each.max}
        for name, each in result.spreads.items()
    }
    _say_table("Sizes", spreads)
    if result.html:
        say(f"\nWrote {result.html}")


def _say_table(title: str, rows: dict[str, dict[str, Any]], most: int = _CLASSES_SHOWN) -> None:
    """Without the columns that are all zero."""
    heads = [head for head in next(iter(rows.values()), ()) if any(r[head] for r in rows.values())]
    if not heads:
        return
    lines = [[title, *heads]]
    for name, row in list(rows.items())[:most]:
        short = name if len(name) <= _NAME_WIDTH else f"{name[: _NAME_WIDTH - 3]}..."
        lines.append([f"  {short}", *(f"{row[head]:,}".removesuffix(".0") for head in heads)])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    say("")
    for name, *cells in lines:
        say("  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=True)]))
    if len(rows) > most:
        say(f"  ... and {len(rows) - most:,} more, which --json lists")
