"""The folder that `predict` writes: a table, and pictures and videos with the answers drawn."""

import csv
import time
from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TextIO

from hgdata.files import write_bytes
from hgdata.formats.csv.cells import escaped
from hgdata.formats.values import pixel_text
from hgdata.manifest.model import Object
from hgdata.media.encoding import VideoWriter
from hgdata.media.pictures import as_jpeg, open_picture
from hgdata.parallel import Job, run_all
from hgdata.predicting.drawing import drawn
from hgdata.predicting.streams import Frame
from hgdata.report import Report

TABLE = "predictions.csv"
_COLUMNS = "sample_id frame seconds label score x1 y1 x2 y2 gesture gesture_score"

Drawing = tuple[str, tuple[int, int], list[Object], str]
"""An image's path and size, what to draw on it, and where to write that."""


class Table:
    """A row for each hand, and one for a picture without any."""

    def __init__(self, file: TextIO) -> None:
        self._rows = csv.writer(file)
        self._rows.writerow(_COLUMNS.split())
        self.frames = self.hands = 0
        self.gestures: Counter[str] = Counter()

    def add(self, sample_id: str, objects: Sequence[Object], frame: Frame | None = None) -> None:
        start = escaped(sample_id), frame and frame.number, frame and f"{frame.time:.3f}"
        hands = [each for each in objects if each.box]
        self.frames, self.hands = self.frames + 1, self.hands + len(hands)
        rows = {}
        for place, each in enumerate(hands):
            rows[place] = [*_named(each), *map(pixel_text, each.box or ()), None, None]
        if gesture := next((each for each in objects if not each.box), None):
            self.gestures[gesture.label] += 1
            box = tuple((gesture.extra or {}).get("box") or ())
            place = next((n for n, each in enumerate(hands) if each.box == box), -1)
            own = [None, None, *(map(pixel_text, box) if box else [None] * 4), None, None]
            rows.setdefault(place, own)[-2:] = _named(gesture)
        self._rows.writerows([*start, *row] for row in rows.values() or [[None] * 8])


class Recorder:
    """Passes frames on, and writes each to the table and to a video. `seconds` went on that."""

    def __init__(self, table: Table) -> None:
        self._table, self.seconds = table, 0.0

    def recorded(
        self, sample_id: str, frames: Iterable[Frame], video: Path | None
    ) -> Generator[Frame]:
        with ExitStack() as stack:
            writer = None
            for frame in frames:
                start = time.perf_counter()
                self._table.add(sample_id, frame.objects, frame)
                if video:
                    writer = writer or stack.enter_context(closing(VideoWriter(str(video))))
                    writer.add(frame.time, drawn(frame.picture, frame.objects))
                self.seconds += time.perf_counter() - start
                yield frame
            start = time.perf_counter()
        self.seconds += time.perf_counter() - start


def draw_pictures(drawings: list[Drawing], report: Report) -> None:
    run_all(Job("Drawing", _draw, Drawing, bool, 8), drawings, report)


def _draw(drawing: Drawing, _: Report) -> bool:
    path, size, objects, target = drawing
    write_bytes(target, as_jpeg(drawn(open_picture(path, size), objects)))
    return True


def _named(each: Object) -> list[str | None]:
    return [escaped(each.label), f"{each.score or 0:.6f}"]
