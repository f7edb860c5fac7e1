"""Tell of each gesture in a stream as soon as it is seen."""

import json
from collections.abc import Callable, Generator, Iterable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict

from hgdata.predicting.result import Event, Predicted
from hgdata.predicting.streams import Frame

EVENTS = "events.jsonl"


class Listener(NamedTuple):
    """`alarm` is the class whose events are alarms."""

    alarm: str | None
    on_event: Callable[[Event], object] | None

    def heard(self, sample_id: str, frames: Iterable[Frame], result: Predicted) -> Generator[Frame]:
        """It passes the frames on."""
        for frame in frames:
            result.classified += frame.is_classified
            if frame.raised:
                label, score, start = frame.raised
                times = round(start, 3), round(frame.time, 3), frame.number
                event = Event(sample_id, label, round(score, 4), *times, label == self.alarm)
                result.events.append(event)
                if self.on_event:
                    self.on_event(event)
            yield frame


def as_line(event: Event) -> str:
    return json.dumps(asdict(event))


def write_events(events: list[Event], folder: Path) -> None:
    (folder / EVENTS).write_bytes("".join(f"{as_line(each)}\n" for each in events).encode())
