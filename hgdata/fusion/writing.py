"""The folder that `features` writes: a table, and a picture for each sample."""

import csv
import time
from pathlib import Path

import msgspec

from hgdata.derive.plan import spread_stems
from hgdata.errors import Problem
from hgdata.files import write_bytes
from hgdata.formats.csv.cells import escaped
from hgdata.fusion.computing import Shown, features_of, stages_of
from hgdata.fusion.describing import NAMES
from hgdata.fusion.drawing import drawn
from hgdata.media.pictures import as_jpeg
from hgdata.parallel import Job, run_all
from hgdata.report import Note, Report

TABLE = "features.csv"


class Featured(msgspec.Struct):
    """`seconds` went on decoding and on the stages, not on finding hands or on drawing."""

    out: Path
    hands_by: str | None
    samples: int
    dry_run: bool
    hands: int = 0
    without_hand: int = 0
    seconds: float = 0
    drawn: int = 0
    notes: list[Note] = []
    unreadable: list[Problem] = []


def write_features(
    shown: list[Shown], folder: Path, pictures: int, result: Featured, report: Report
) -> None:
    start = time.perf_counter()
    computed = features_of(shown, report)
    result.seconds, done = time.perf_counter() - start, []
    with (folder / TABLE).open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["sample_id", "label", "subject", "frame", *NAMES])
        for each, rows in zip(shown, computed, strict=True):
            if rows is None:
                continue
            done.append(each)
            names = each.sample.id, each.sample.only_class() or "", each.sample.subject or ""
            for hand, row in zip(each.hands, rows.tolist(), strict=True):
                table.writerow([*map(escaped, names), hand.start, *map("{:.6g}".format, row)])
    stems = spread_stems([each.sample for each in done], pictures)
    drawings = [(s, f"{folder}/{stems[s.sample.id]}.jpg") for s in done if s.sample.id in stems]
    run_all(Job("Drawing", _draw, tuple[Shown, str], bool, 4), drawings, report)
    result.hands, result.drawn = sum(len(each.hands) for each in done), len(drawings)


def _draw(drawing: tuple[Shown, str], _: Report) -> bool:
    """Of a clip, the frame in the middle."""
    shown, target = drawing
    middle = shown.hands[len(shown.hands) // 2].start
    hands = [hand for hand in shown.hands if hand.start == middle]
    write_bytes(target, as_jpeg(drawn(stages_of(shown._replace(hands=hands)))))
    return True
