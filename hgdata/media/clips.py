"""A clip is a range of frames in a video file, or in a folder that has an image for each frame."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from hgdata.errors import BadFileError
from hgdata.files import in_natural_order
from hgdata.manifest.model import Sample
from hgdata.media.headers import IMAGE_SUFFIXES, displayed_size, read_header
from hgdata.media.video import Timeline, first_frames, require_frame_size, upright

if TYPE_CHECKING:
    from numpy import uint8
    from numpy.typing import NDArray

FILE_FRAMES = "file_frames"
"""The key in a video sample's `extra` for the frames in its whole file."""

PIXEL_ASPECT_RATIO = "pixel_aspect_ratio"
"""The key in a video sample's `extra` for its pixels' width over height, unless that is 1."""

_DIGITS = re.compile(r"\d+")


def frames_among(images: list[str]) -> list[str]:
    """Of sorted names, those with a number: `cover.jpg` is no frame."""
    if images and images[0][0].isdecimal() and images[-1][0].isdecimal():
        return images
    return [name for name in images if frame_number(name) is not None]


def frame_number(name: str) -> int | None:
    """The last number in a frame's name."""
    numbers = _DIGITS.findall(name.rpartition(".")[0])
    return int(numbers[-1]) if numbers else None


def video_sample(id_: str, source: str, path: str, timeline: Timeline) -> Sample:
    count = len(timeline.times)
    sample = Sample(id_, source, path, timeline.width, timeline.height, [], kind="video")
    sample.start, sample.end, sample.fps = 0, count, timeline.fps
    sample.extra = {FILE_FRAMES: count}
    if timeline.pixel_aspect_ratio != 1:
        sample.extra[PIXEL_ASPECT_RATIO] = timeline.pixel_aspect_ratio
    return sample


def is_part_of_video(sample: Sample) -> bool:
    whole = 0, (sample.extra or {}).get(FILE_FRAMES)
    return sample.kind == "video" and (sample.start, sample.end) != whole


def frames_sample(source: str, prefix: str, frame: str, count: int) -> Sample:
    """The clip in the folder of `frame`, which stands for the size of all its frames."""
    size = displayed_size(read_header(prefix + frame, frame))
    folder = frame.rpartition("/")[0]
    return Sample(folder, source, folder, *size, [], kind="frames", start=0, end=count)


def frame_files(folder: str, clip: Sample) -> list[str]:
    """The names of a frame-folder clip's images, in order."""
    with os.scandir(folder) as entries:
        names = frames_among(sorted(e.name for e in entries if _is_image(e.name) and e.is_file()))
    if len(names) < (clip.end or 0):
        cause = f"now has {len(names)} frames, but its labels reach frame {clip.end}"
        raise BadFileError(folder, cause, "Restore the frames, or fetch the dataset again.")
    return in_natural_order(names)[clip.start : clip.end]


def pictures_of(path: str, sample: Sample) -> Iterator[NDArray[uint8]]:
    """RGB pixels as displayed: each frame of a clip, or an image's one picture."""
    import numpy as np

    from hgdata.media.orientation import read_rgb

    if sample.kind == "video":
        return _decode_video(path, sample)
    files = [path]
    if sample.kind == "frames":
        files = [os.path.join(path, name) for name in frame_files(path, sample)]
    return (np.array(read_rgb(file)) for file in files)


def _decode_video(path: str, sample: Sample) -> Iterator[NDArray[uint8]]:
    """Yield the RGB frames from `sample.start` to `sample.end`."""
    for _, frame in islice(first_frames(path, sample.end or 0), sample.start, None):
        require_frame_size(frame, sample)
        yield upright(frame)


def _is_image(name: str) -> bool:
    stem, _, suffix = name.rpartition(".")
    return bool(stem) and name[0] != "." and suffix.lower() in IMAGE_SUFFIXES
