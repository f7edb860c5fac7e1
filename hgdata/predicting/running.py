"""Take a dataset or a camera through a system, into a folder."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from hgdata.derive.plan import spread_stems
from hgdata.errors import BadFileError
from hgdata.manifest.model import Manifest
from hgdata.predicting.events import Listener, write_events
from hgdata.predicting.result import Predicted
from hgdata.predicting.streams import Frame, camera_frames, summed_up
from hgdata.predicting.system import System
from hgdata.predicting.writing import TABLE, Recorder, Table, draw_pictures
from hgdata.progress import progress
from hgdata.report import Report, log

CAMERA = "camera"
_STEADY_FRAMES = 3


def predict_dataset(
    system: System,
    manifest: Manifest,
    folder: Path,
    pictures: int,
    listener: Listener,
    result: Predicted,
    report: Report,
) -> None:
    """So many `pictures` or videos are drawn, from all over the dataset."""
    stems = spread_stems(manifest.samples, pictures)
    images = replace(manifest, samples=[s for s in manifest.samples if s.kind == "image"])
    clips = [sample for sample in manifest.samples if sample.kind != "image"]
    with _timed(folder, result) as (table, recorder):
        found = system.on_dataset(images, report, afresh=True) if images.samples else {}
        for sample in (each for each in images.samples if each.id in found):
            table.add(sample.id, system.sure(found[sample.id]))
        watched = {}
        with progress("Predicting", sum((c.end or 0) - (c.start or 0) for c in clips)) as advance:
            for clip in clips:
                video = folder / f"{stems[clip.id]}.mp4" if clip.id in stems else None
                frames = listener.heard(clip.id, system.watch_clip(manifest, clip), result)
                frames = recorder.recorded(clip.id, frames, video)
                try:
                    watched[clip.id] = summed_up(_counted(frames, advance))
                except BadFileError as error:
                    report.refuse(*error.problems)
    if system.clip_fps:  # a whole clip's class is the one that `eval` gives it
        whole = replace(manifest, samples=[clip for clip in clips if clip.id in watched])
        for id_, objects in system.classified(whole, report).items():
            timed = [each for each in watched[id_] if each.end is not None]
            watched[id_] = timed + [each for each in objects if each.end is None]
    system.store(manifest, watched)
    drawings = [
        (
            manifest.media_path(s) or "",
            (s.width, s.height),
            system.sure(found[s.id]),
            f"{folder}/{stems[s.id]}.jpg",
        )
        for s in images.samples
        if s.id in found and s.id in stems
    ]
    draw_pictures(drawings, report)
    result.samples = len(found) + len(watched)
    result.drawn = len(drawings) + len(watched.keys() & stems)


def predict_camera(
    system: System,
    number: int,
    seconds: float | None,
    folder: Path,
    pictures: int,
    listener: Listener,
    result: Predicted,
) -> None:
    """Ctrl-C ends it, and keeps what was recorded."""
    video, result.drawn = (folder / f"{CAMERA}.mp4", 1) if pictures else (None, 0)
    with _timed(folder, result) as (_, recorder), suppress(KeyboardInterrupt):
        heard = listener.heard(CAMERA, system.watch(camera_frames(number, seconds)), result)
        with closing(frames := recorder.recorded(CAMERA, heard, video)):
            _tell_changes(frames)


@contextmanager
def _timed(folder: Path, result: Predicted) -> Iterator[tuple[Table, Recorder]]:
    with (folder / TABLE).open("w", encoding="utf-8", newline="") as file:
        table, start = Table(file), time.perf_counter()
        yield table, (recorder := Recorder(table))
    result.seconds = time.perf_counter() - start - recorder.seconds
    result.frames, result.hands = table.frames, table.hands
    result.fps = table.frames / result.seconds
    result.gestures = dict(table.gestures.most_common())
    if result.streams:
        write_events(result.events, folder)


def _counted(frames: Iterable[Frame], advance: Callable[[int], object]) -> Iterator[Frame]:
    for frame in frames:
        advance(1)
        yield frame


def _tell_changes(frames: Iterable[Frame]) -> None:
    told, last, times = None, None, 0
    for frame in frames:
        now = frame.gesture.label if frame.gesture else "a hand" if frame.objects else "no hand"
        last, times = now, times + 1 if now == last else 1
        if times >= _STEADY_FRAMES and now != told:
            log.warning("%6.1f s  %s", frame.time, told := now)
