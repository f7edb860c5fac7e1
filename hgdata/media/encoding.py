"""Write upright H.264 video, tagged as limited-range BT.709."""

from fractions import Fraction
from typing import TYPE_CHECKING, Any

from hgdata.media.video import first_frames, upright

if TYPE_CHECKING:
    from numpy import uint8
    from numpy.typing import NDArray

_ENCODING = {"crf": "18", "preset": "veryfast"}
_TICK = Fraction(1, 90_000)
_BT709_MATRIX = 1  # as ITU-T H.273 numbers it


class VideoWriter:
    def __init__(self, path: str) -> None:
        import av
        from av.video.reformatter import VideoReformatter

        self._reformatter = VideoReformatter()
        self._file = av.open(path, "w", "mp4")
        self._stream: Any = self._file.add_stream("libx264", options=dict(_ENCODING))
        self._stream.codec_context.thread_count = 1  # or the bytes would depend on the cores
        self._first: float | None = None
        self._tick = -1

    def add(self, time: float, pixels: NDArray[uint8]) -> None:
        from av import VideoFrame
        from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc

        frame = VideoFrame.from_ndarray(pixels, format="rgb24")
        codec = self._stream.codec_context
        if self._first is None:
            self._first = time
            codec.width, codec.height, codec.time_base = frame.width, frame.height, _TICK
            codec.pix_fmt = "yuv444p" if frame.width % 2 or frame.height % 2 else "yuv420p"
            codec.colorspace, codec.color_range = _BT709_MATRIX, ColorRange.MPEG
            codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        frame = self._reformatter.reformat(
            frame,
            codec.width,
            codec.height,
            codec.pix_fmt,
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        self._tick = max(round((time - self._first) / _TICK), self._tick + 1)
        frame.pts, frame.time_base = self._tick, _TICK
        self._file.mux(self._stream.encode(frame))

    def close(self) -> None:
        self._file.mux(self._stream.encode())
        self._file.close()


def write_parts(path: str, parts: list[tuple[int, int, str]]) -> None:
    """Encode each range of frames to its own upright MP4 file, in one pass over the video."""
    writers: dict[str, VideoWriter] = {}
    for index, (time, frame) in enumerate(first_frames(path, max(end for _, end, _ in parts))):
        for start, end, target in parts:
            if index == start:
                writers[target] = VideoWriter(target)
            if start <= index < end:
                writers[target].add(time, upright(frame))
            if index == end - 1:
                writers.pop(target).close()
