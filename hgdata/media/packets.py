"""Reach some frames of a video through its packets, which are read without being decoded."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from hgdata.media.video import DecodedFrame, Timeline, displayed_size, opened

if TYPE_CHECKING:
    from av import Packet

# Key frames of these are whole pictures, and their packets carry the times of their frames.
_CODECS = ("h264", "hevc", "vp8", "vp9", "mpeg4", "mjpeg")
_FORMATS = ("mov", "matroska")


class Packets:
    """`stamps` are the frames' times in ticks, in the order in which they are shown."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._places: dict[int, int] = {}
        self._keys: list[int] = []
        with opened(path, path, probe=False) as (container, stream):
            self.codec, format_name = stream.codec_context.name, container.format.name
            self.can_skip = self.codec in _CODECS and format_name.startswith(_FORMATS)
            self.tick = float(stream.time_base)
            self.stamps: list[int] = []
            self._promised = stream.frames if format_name.startswith("mov") else 0
            for place, packet in enumerate(container.demux(stream)):
                stamp = packet.dts if format_name == "avi" else packet.pts  # AVI has no true pts
                if stamp is not None:
                    self._places[stamp] = place
                    self._keys += [stamp] if packet.is_keyframe else []
                    self.stamps += [] if packet.is_discard or packet.is_corrupt else [stamp]
        self.stamps.sort()
        self._keys.sort()

    def timeline(self) -> Timeline | None:
        """Of a plain MP4, whose index can be trusted: every packet is there, and is one frame."""
        count, start = len(set(self.stamps)), self.stamps[:1]
        is_plain = self.codec in ("h264", "hevc") and 0 < count == self._promised == len(
            self._places
        )
        if not (is_plain and start == self._keys[:1] and self._places[start[0]] == 0):
            return None
        first = next(self.frames(start), None)
        if first is None or first.stored.interlaced_frame:
            return None
        times = [(at - start[0]) * self.tick for at in self.stamps]
        return Timeline(*displayed_size(first), times, first.pixel_aspect_ratio)

    def frames(self, wanted: list[int]) -> Iterator[DecodedFrame]:
        """The frames with these rising stamps. A decoder may still leave some out."""
        asked = set(wanted)
        with opened(self._path, self._path, probe=False) as (container, stream):
            codec, packets = stream.codec_context, enumerate(container.demux(stream))
            codec.thread_count = 1

            def decode_packet(packet: Packet[Any] | None) -> Iterator[DecodedFrame]:
                for frame in codec.decode(packet):
                    if frame.pts in asked:
                        yield DecodedFrame.from_stream(frame, stream, self._path)

            for run in self._runs(wanted):
                for place, packet in packets:
                    if place >= run.start:
                        if self.codec == "h264":  # it marks frames that no other depends on
                            codec.skip_frame = "DEFAULT" if packet.pts in asked else "NONREF"
                        yield from decode_packet(packet)
                    if place == run[-1]:
                        break
                yield from decode_packet(None)
                codec.flush_buffers()

    def _runs(self, wanted: list[int]) -> list[range]:
        """The runs of packets, each from a key frame, that lead to these frames."""
        runs: list[range] = []
        for stamp in wanted:
            before = bisect_right(self._keys, stamp)
            first, end = (
                self._places[self._keys[before - 1]] if before else 0,
                self._places[stamp] + 1,
            )
            if runs and first <= runs[-1].stop:
                runs[-1] = range(runs[-1].start, max(end, runs[-1].stop))
            else:
                runs.append(range(first, end))
        return runs
