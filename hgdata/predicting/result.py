"""What `predict` returns."""

from pathlib import Path

import msgspec

from hgdata.errors import Problem
from hgdata.report import Note


class Event(msgspec.Struct):
    """A gesture in a window that begins at `start`, raised at `time` (seconds) and `frame`."""

    sample: str
    label: str
    score: float
    start: float
    time: float
    frame: int
    alarm: bool


class Predicted(msgspec.Struct):
    """`seconds` went on decoding and on the models, not on loading them or on drawing."""

    out: Path
    model: str
    hands_by: str | None
    samples: int
    dry_run: bool
    frames: int = 0
    hands: int = 0
    gestures: dict[str, int] = {}  # the frames in which each was seen
    streams: bool = False  # the model classifies clips, and has the next two
    classified: int = 0  # how often it ran
    events: list[Event] = []
    seconds: float = 0
    fps: float = 0
    drawn: int = 0
    predictions: Path | None = None
    notes: list[Note] = []
    split: str | None = None  # with the next two, None where every sample was taken
    fold: int | None = None
    subset: str | None = None
    unreadable: list[Problem] = []
