"""Decode video. Frames are counted by decoding, since headers and frame rates lie."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from hgdata.errors import REPLACE_MEDIA, BadFileError
from hgdata.limits import MAX_IMAGE_PIXELS
from hgdata.manifest.model import Sample
from hgdata.media.headers import require_size

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.video.reformatter import VideoReformatter
    from numpy import uint8
    from numpy.typing import NDArray

VIDEO_SUFFIXES = (
    *("mp4", "m4v", "mov", "3gp", "mkv", "webm", "avi"),
    *("mpg", "mpeg", "mts", "m2ts", "wmv", "flv", "swf"),
)

# FFmpeg tells formats by content, and a playlist named `a.mp4` could lead it to any file or host.
_OPENING = {
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,asf,flv,swf",
    "protocol_whitelist": "file",
}
_DECODING = {"max_pixels": str(MAX_IMAGE_PIXELS)}
_RATE_IF_UNKNOWN = 25
_SILENT_WHEN_CUT = ("matroska,webm", "asf")  # only the duration in the header tells
_SLACK_SECONDS = 0.5
_MICROSECOND = 1e-6
_SQUARE_TOLERANCE = 0.005  # scalers record their rounding, as 1280:1281 for 854 x 480
_HDR_TRANSFERS = (16, 18)  # PQ and HLG, as ITU-T H.273 numbers them


class DecodedFrame(NamedTuple):
    """A frame as stored, with the pixel aspect ratio, which PyAV reports only for the stream."""

    stored: VideoFrame
    pixel_aspect_ratio: float
    location: str  # of the video, for error messages

    @classmethod
    def from_stream(cls, frame: VideoFrame, stream: VideoStream, location: str) -> DecodedFrame:
        """Pair `frame` with its ratio: the container's, else the bitstream's, else 1."""
        ratio = float(stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1)
        if not frame.height <= frame.width * ratio * frame.height <= MAX_IMAGE_PIXELS:
            raise _damaged(location, f"its pixel aspect ratio is {ratio:g}")
        return cls(frame, 1.0 if abs(ratio - 1) < _SQUARE_TOLERANCE else ratio, location)

    @property
    def display_width(self) -> int:
        """The width in square pixels, before rotation."""
        return round(self.stored.width * self.pixel_aspect_ratio)

    @property
    def is_hdr(self) -> bool:
        return self.stored.color_trc in _HDR_TRANSFERS


class Timeline(NamedTuple):
    """The size as displayed, and each frame's time in seconds after the first."""

    width: int
    height: int
    times: list[float]
    pixel_aspect_ratio: float = 1.0

    @property
    def fps(self) -> float | None:
        """The mean rate; one frame has none."""
        return round((len(self.times) - 1) / self.times[-1], 6) if self.times[-1] else None


def read_timeline(path: str, where: str) -> Timeline:
    times, first = [], None
    for time, frame in decoded(path, where):
        times.append(time)
        first = first or frame
    if not first:
        raise _damaged(where, "it has no frames")
    times.sort()  # some files' times go back
    times = [time - times[0] for time in times]
    return Timeline(*displayed_size(first), times, first.pixel_aspect_ratio)


def displayed_size(frame: DecodedFrame) -> tuple[int, int]:
    size = frame.display_width, frame.stored.height
    return size[::-1] if 45 < frame.stored.rotation % 180 < 135 else size


def require_frame_size(frame: DecodedFrame, sample: Sample) -> None:
    """Raise `BadFileError` unless `frame` is displayed at the size that `sample` records."""
    size, recorded_size = displayed_size(frame), (sample.width, sample.height)
    if size != recorded_size == displayed_size(frame._replace(pixel_aspect_ratio=1)):
        reason = (
            "has non-square pixels and is displayed at {} x {}, but the dataset records its "
            "storage size, {} x {}".format(*size, *recorded_size)
        )
        raise BadFileError(frame.location, reason, "Import or fetch it again with --overwrite.")
    require_size(frame.location, size, recorded_size)


def decoded(path: str, where: str) -> Iterator[tuple[float, DecodedFrame]]:
    """Each frame as stored, with its time in seconds."""
    with opened(path, where) as (container, stream):
        step = 1 / float(stream.guessed_rate or _RATE_IF_UNKNOWN)
        time, reached, format_name = -step, 0.0, container.format.name
        for packet in container.demux():
            if packet.pts is not None:  # the sound may go on after the last frame
                reached = max(reached, (packet.pts + (packet.duration or 0)) * packet.time_base)
            if packet.stream.index != stream.index:
                continue
            if packet.is_corrupt:
                raise _damaged(where, "a frame is incomplete")
            for frame in packet.decode():
                ticks = frame.dts if format_name == "avi" else frame.pts  # AVI has no true pts
                time = time + step if ticks is None else float(ticks * stream.time_base)
                yield time, DecodedFrame.from_stream(frame, stream, where)
        promised = (container.duration or 0) * _MICROSECOND
        if format_name in _SILENT_WHEN_CUT and reached < promised - step - _SLACK_SECONDS:
            raise _damaged(where, f"it ends after {float(reached):.1f} of {promised:.1f} seconds")


def first_frames(path: str, wanted: int) -> Iterator[tuple[float, DecodedFrame]]:
    count = 0
    for count, timed in enumerate(decoded(path, path), 1):
        yield timed
        if count == wanted:
            return
    raise too_short(path, count, wanted)


def too_short(path: str, count: int, wanted: int) -> BadFileError:
    cause = f"now has {count} frames, but its labels reach frame {wanted}"
    return BadFileError(path, cause, "Restore the video, or fetch the dataset again.")


def upright(frame: DecodedFrame, reformatter: VideoReformatter | None = None) -> NDArray[uint8]:
    """RGB pixels as a player shows them. A `reformatter` saves set-up time over many frames."""
    import numpy as np

    pixels = _convert_to_rgb(frame, reformatter)
    # The matrix, since `frame.rotation` takes a mirrored video for one that is upside down.
    if matrix := frame.stored.side_data.get("DISPLAYMATRIX"):
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        if abs(b) > abs(a):
            pixels, a, d = pixels.swapaxes(0, 1), c, b
        pixels = pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
    return np.ascontiguousarray(pixels, np.uint8)


def _convert_to_rgb(frame: DecodedFrame, reformatter: VideoReformatter | None) -> NDArray[Any]:
    """Return 8-bit SDR RGB with square pixels. FFmpeg applies the tagged matrix and range."""
    from av.video.reformatter import VideoReformatter

    stored, pixel_format = frame.stored, "rgb48le" if frame.is_hdr else "rgb24"
    reformatter = reformatter or VideoReformatter()
    try:
        converted = reformatter.reformat(
            stored, frame.display_width, stored.height, pixel_format, threads=1
        )
    except OSError:
        reason = (
            f"has a colour format that FFmpeg cannot convert ({stored.format.name}, matrix "
            f"{stored.colorspace}, transfer {stored.color_trc})"
        )
        raise BadFileError(frame.location, reason, REPLACE_MEDIA) from None
    pixels: NDArray[Any] = converted.to_ndarray()
    if not frame.is_hdr:
        return pixels
    from hgdata.media.tone_mapping import tone_map

    return tone_map(pixels, stored.color_trc, stored.color_primaries)


def check_jpeg(content: bytes, where: str) -> None:
    """FFmpeg can be told to refuse damage that libjpeg paints over."""
    import av

    codec: Any = av.CodecContext.create("mjpeg", "r")
    codec.options = {"err_detect": "explode", **_DECODING}
    codec.thread_count = 1
    try:
        codec.decode(av.Packet(content))
    except av.InvalidDataError:
        raise BadFileError(where, "has corrupt picture data", REPLACE_MEDIA) from None
    except av.FFmpegError:  # a kind of JPEG that it does not know
        pass


@contextmanager
def opened(path: str, where: str, *, probe: bool = True) -> Iterator[tuple[Any, Any]]:
    """The file and its video stream. Damage met in the block is reported as a bad file."""
    import av

    gc.collect(0)  # a closed video's buffers lie in a cycle, and bulk work pauses the collector
    try:
        probing = _DECODING if probe else {"skip_frame": "all"}  # a trial frame takes 2 ms
        with av.open(path, options=probing, container_options=_OPENING) as container:
            if not (stream := container.streams.best("video")) or not stream.codec_context:
                raise _damaged(where, "it has no video that can be decoded")
            stream.codec_context.options = dict(_DECODING)
            yield container, stream
    except av.FFmpegError as error:
        raise _damaged(where, error.strerror) from None


def _damaged(where: str, cause: object) -> BadFileError:
    return BadFileError(
        where, f"is not a video, or is cut short or damaged ({cause})", REPLACE_MEDIA
    )
