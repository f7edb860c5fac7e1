"""Take some frames of a clip, decoding as few others as its file allows."""

import os
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Protocol

from hgdata.errors import BadFileError
from hgdata.limits import MAX_SAMPLED_FRAMES
from hgdata.manifest.model import Sample
from hgdata.media import video
from hgdata.media.clips import FILE_FRAMES, frame_files, frame_number
from hgdata.media.packets import Packets
from hgdata.media.pictures import Picture, Pixels, open_picture

_SLACK = 1e-6
_MOSTLY_GAPS = 4


class Frames(Protocol):
    """Frames are numbered as in the manifest: from the start of the file or folder."""

    def time_of(self, frame: int) -> float: ...

    def pictures(self, wanted: Sequence[int]) -> Iterator[Picture]:
        """`wanted` rises."""


def open_frames(path: str, clip: Sample, folder_fps: float | None) -> Frames:
    """`folder_fps` is for a folder that records no rate."""
    if clip.kind == "frames":
        return _Folder(path, clip, clip.fps or folder_fps or 1)
    return _Video(path, clip)


def at_rate(frames: Frames, start: int, end: int, fps: float, where: str) -> list[int]:
    """The frame nearest to each tick, for as long as the range lasts. Slow clips repeat frames."""
    times = [frames.time_of(frame) for frame in range(start, end)]
    count = round((times[-1] - times[0] + _usual_step(times)) * fps)
    if count > MAX_SAMPLED_FRAMES:
        cause = f"would give {count:,} frames, over the limit of {MAX_SAMPLED_FRAMES:,}"
        raise BadFileError(where, cause, "Cut it, or lower --fps.")
    halfway = [(early + late) / 2 for early, late in pairwise(times)]
    ticks = (times[0] + tick / fps for tick in range(max(count, 1)))
    return [start + bisect_left(halfway, tick - _SLACK) for tick in ticks]


def middle_frames(path: str, clip: Sample, fps: float, most: int) -> tuple[Frames, list[int]]:
    """So many at that rate, which a folder without a rate of its own is taken to have."""
    frames = open_frames(path, clip, fps)
    wanted = at_rate(frames, clip.start or 0, clip.end or 0, fps, path)
    start = max(len(wanted) - most, 0) // 2
    return frames, wanted[start : start + most]


def repeated(frames: Frames, wanted: Sequence[int]) -> Iterator[Picture]:
    """`wanted` never falls, but may name a frame several times."""
    times = Counter(wanted)
    for picture, count in zip(frames.pictures(list(times)), times.values(), strict=True):
        yield from [picture] * count


def _usual_step(values: Sequence[float]) -> float:
    steps = sorted(late - early for early, late in pairwise(values))
    return steps[(len(steps) - 1) // 2] if steps else 0


class _Folder:
    def __init__(self, path: str, clip: Sample, fps: float) -> None:
        self._path, self._clip = path, clip
        self._names = frame_files(path, clip)
        # A lost frame shifts no other in time, unless the numbers are no count of frames at all.
        numbers = [frame_number(name) or 0 for name in self._names]
        step = _usual_step(numbers)
        is_count = numbers == sorted(set(numbers)) and step
        if not (is_count and numbers[-1] - numbers[0] < _MOSTLY_GAPS * step * len(numbers)):
            numbers, step = list(range(len(numbers))), 1
        self._times = [(number - numbers[0]) / step / fps for number in numbers]

    def time_of(self, frame: int) -> float:
        return self._times[frame - (self._clip.start or 0)]

    def pictures(self, wanted: Sequence[int]) -> Iterator[Picture]:
        for frame in wanted:
            path = os.path.join(self._path, self._names[frame - (self._clip.start or 0)])
            yield open_picture(path, (self._clip.width, self._clip.height))


class _Video:
    def __init__(self, path: str, clip: Sample) -> None:
        from av.video.reformatter import VideoReformatter

        self._path, self._clip = path, clip
        self._converter = VideoReformatter()
        self._packets = packets = Packets(path)
        # The packets stand for the frames only if decoding once found just as many.
        counts = {len(packets.stamps), len(set(packets.stamps))}
        are_frames = counts == {(clip.extra or {}).get(FILE_FRAMES)}
        self._can_skip = are_frames and packets.can_skip
        self._times = (
            [stamp * packets.tick for stamp in packets.stamps]
            if are_frames
            else video.read_timeline(path, path).times
        )
        if len(self._times) < (clip.end or 0):
            raise video.too_short(path, len(self._times), clip.end or 0)

    def time_of(self, frame: int) -> float:
        return self._times[frame]

    def pictures(self, wanted: Sequence[int]) -> Iterator[Picture]:
        for frame in self._frames(wanted):
            video.require_frame_size(frame, self._clip)
            yield Picture(video.displayed_size(frame), partial(self._pixels, frame), (1,))

    def _frames(self, wanted: Sequence[int]) -> Iterator[video.DecodedFrame]:
        done = 0
        if self._can_skip and wanted:
            stamps = [self._packets.stamps[frame] for frame in wanted]
            # Whatever goes wrong, plain decoding either copes with it or names it.
            with suppress(BadFileError):
                for frame in self._packets.frames(stamps):
                    if frame.stored.pts != stamps[done]:
                        break
                    yield frame
                    if (done := done + 1) == len(wanted):
                        return
        if rest := set(wanted[done:]):
            frames = enumerate(video.first_frames(self._path, wanted[-1] + 1))
            yield from (frame for index, (_, frame) in frames if index in rest)

    def _pixels(self, frame: video.DecodedFrame, _: int) -> Pixels:
        """At full size, since FFmpeg converts colours far quicker than it scales."""
        return video.upright(frame, self._converter)
