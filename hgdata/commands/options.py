"""Options that several commands share, spelt once."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from hgdata.choices import USUAL_PICTURES, GroupBy
from hgdata.errors import UsageError
from hgdata.formats.registry import ExifFrame, FormatName, SizeMismatch

Command = Callable[..., None]
Shared = dict[str, tuple[Any, Any]]
"""Options by name, each with its annotation and its default."""

Dataset = Annotated[
    str | None,
    Argument(
        help="A stored dataset, folder or annotation file. "
        "Default: this folder or the only stored one.",
        show_default=False,
    ),
]
Fold = Annotated[int | None, Option("--fold", metavar="K", help="The fold, counted from 0.")]
Folds = Annotated[
    str | None, Option("--fold", metavar="K", help="The fold, counted from 0, or all.")
]
Split = Annotated[
    str | None,
    Option(
        "--split",
        metavar="NAME",
        help="A split of the dataset, a protocol such as 80-20, ratios, or none. "
        "Default: the newest split.",
    ),
]
Grouping = Annotated[
    GroupBy | None,
    Option(
        "--group-by", help="What a new split keeps on one side. Default: subjects, else groups."
    ),
]
StoreName = Annotated[str, Option("--name", metavar="NAME", help="What to call it in the store.")]
SplitOfEach = Annotated[
    str | None,
    Option("--split", metavar="NAME", help="For each dataset that has it. Default: its newest."),
]
Quick = Annotated[
    bool, Option("--quick", help="Read only the headers of images, and so find no duplicates.")
]
Weights = Annotated[
    Path | None, Option(metavar="PATH", help="The detector's files. Default: downloaded once.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object on stdout.")]
Seed = Annotated[int, Option("--seed", metavar="N", help="Seed for any step that is random.")]
Workers = Annotated[
    int | None,
    Option("--workers", metavar="N", min=1, help="Processes. Default: the usable cores."),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what hgdata wrote there before.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would be done, and write nothing.")]
SkipBad = Annotated[bool, Option("--skip-bad", help="Go on without broken or ambiguous files.")]

Classes = Annotated[
    str | None, Option("--classes", metavar="MAP", help="A class map such as hand, or a YAML file.")
]
Format = Annotated[
    FormatName | None, Option("--format", help="The input's format. Default: detected.")
]
Pattern = Annotated[
    str | None,
    Option(
        "--pattern", metavar="P", help="Read fields from paths, like '{subject}/{label}/*.jpg'."
    ),
]
MediaRoot = Annotated[
    Path | None, Option("--media-root", metavar="PATH", help="Where the images are, if elsewhere.")
]
VocOffset = Annotated[
    bool | None,
    Option(
        "--voc-offset/--no-voc-offset",
        help="Whether VOC coordinates count from 1 or from 0. "
        "Default: read as the tool that wrote the files counts, and write from 1.",
        show_default=False,
    ),
]
Exif = Annotated[
    ExifFrame | None,
    Option(
        "--exif-frame", help="Which way up rotated photos were labelled, where nothing shows it."
    ),
]
Mismatch = Annotated[
    SizeMismatch | None,
    Option(
        "--size-mismatch", help="What happens to boxes when a recorded size is not the image's."
    ),
]

_DETECTOR = (
    "What finds a classifier's hands: mediapipe, mediapipe-lite, hagrid, a run, truth for the "
    "dataset's boxes, or none for whole pictures."
)
MinScore = Annotated[
    float | None, Option(metavar="SCORE", help="Less certain hands do not count. Default: 0.5.")
]
Device = Annotated[
    str | None, Option(metavar="NAME", help="cpu, cuda, cuda:N or mps. Default: the best there is.")
]
Alarm = Annotated[
    str | None, Option(metavar="CLASS", help="The class that raises an alarm. Default: signal.")
]
HANDS: Shared = {
    "detector": (Annotated[str | None, Option(metavar="NAME", help=_DETECTOR)], None),
    "weights": (Weights, None),
    "min_score": (MinScore, None),
}

_PICTURES = "Draw at most so many images or videos."
PICTURES: Shared = {
    "pictures": (Annotated[int, Option(metavar="N", help=_PICTURES)], USUAL_PICTURES)
}

_READING: Shared = {
    "format": (Format, None),
    "pattern": (Pattern, None),
    "media_root": (MediaRoot, None),
    "voc_offset": (VocOffset, None),
    "exif_frame": (Exif, None),
    "size_mismatch": (Mismatch, None),
    "skip_bad": (SkipBad, False),
    "workers": (Workers, None),
}


def fold_or_all(text: str | None) -> int | Literal["all"] | None:
    if text is None or text.isdecimal():
        return int(text) if text else None
    if text.lower() != "all":
        raise UsageError(f"--fold takes a number from 0, or all, not {text!r}.")
    return "all"


def with_reading(*without: str, also: Shared | None = None) -> Callable[[Command], Command]:
    """Show Typer the reading options, and `also` those, in place of a command's `**reading`."""

    def decorate(command: Command) -> Command:
        *own, _ = signature(command).parameters.values()
        added = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            for name, (annotation, default) in ((also or {}) | _READING).items()
            if name not in without
        ]
        command.__signature__ = Signature([*own, *added])  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in (*own, *added)}
        return command

    return decorate
