"""The stage behind `hgdata clips`."""

from collections import defaultdict

import msgspec

from hgdata.derive import missed
from hgdata.derive.finding import Finder
from hgdata.derive.jobs.task import Desk, Item, Outcome
from hgdata.derive.lineage import child_of
from hgdata.derive.spans import Span, Timing
from hgdata.derive.tracks import follow
from hgdata.derive.windows import Window, cut
from hgdata.detectors.interface import Model
from hgdata.manifest.model import Object
from hgdata.media.pictures import as_jpeg
from hgdata.media.sampling import Frames
from hgdata.report import Finding

PADDED = Finding("repair", "clip-padded", "short clips, padded with their last frame")
TRIMMED = Finding("loss", "clip-trimmed", "long clips, cut to their middle (--stride keeps all)")


class Clips(msgspec.Struct, frozen=True):
    model: Model | None  # to follow the hand with
    size: int
    frames: int
    stride: int | None
    pad: float
    min_score: float
    timing: Timing
    folders: dict[str, str]
    only_class: str | None

    def derive(self, item: Item, desk: Desk) -> Outcome:
        sample = item.sample
        if sample.kind == "image":
            return Outcome(missed=missed.NO_CLIP)
        frames, spans = self.timing.sample(item, self.only_class, desk.report)
        if not spans:
            return Outcome(missed=missed.NO_LABEL)
        clips = [clip for span in spans for clip in self._clips_in(span, item, desk)]
        wanted = sorted({frame for clip in clips for frame in clip.frames})
        outcome = Outcome()
        hands = self._hands(item, desk, frames, wanted, outcome)
        centre = Window.amid(sample.width, sample.height)
        targets: dict[int, dict[Window, list[str]]] = defaultdict(lambda: defaultdict(list))
        for number, (label, taken) in enumerate(clips):
            track = follow([hands.get(frame, []) for frame in taken], self.timing.fps, self.pad)
            if self.model and not track:
                outcome.missed = missed.CENTRED
            path = f"{item.subset}/{self.folders[label]}/{item.name}_{number}"
            places = [min(place, len(taken) - 1) for place in range(self.frames)]
            for count, place in enumerate(places, 1):
                window = track[place] if track else centre
                targets[taken[place]][window].append(f"{path}/{count:05d}.jpg")
            shown = [taken[place] for place in places]
            clip = child_of(sample, str(number), path, self.size, label, parent_frames=shown)
            clip.kind, clip.start, clip.end = "frames", 0, self.frames
            clip.fps = self.timing.rate_of(sample)
            outcome.samples.append(clip)
        for frame, picture in zip(wanted, frames.pictures(wanted), strict=True):
            for window, paths in targets[frame].items():
                shrink = picture.shrink_up_to(window.side / self.size)
                content = as_jpeg(cut(picture, window, self.size, shrink))
                for path in paths:
                    desk.write(path, content)
        return outcome

    def _clips_in(self, span: Span, item: Item, desk: Desk) -> list[Span]:
        spare = len(span.frames) - self.frames
        desk.report.count(PADDED, item.sample.path, times=spare < 0)
        desk.report.count(TRIMMED, item.sample.path, times=spare > 0 and not self.stride)
        starts = [max(spare, 0) // 2]
        if self.stride and spare > 0:
            starts = [*range(0, spare, self.stride), spare]
        return [Span(span.label, span.frames[start : start + self.frames]) for start in starts]

    def _hands(
        self, item: Item, desk: Desk, frames: Frames, wanted: list[int], outcome: Outcome
    ) -> dict[int | None, list[Object]]:
        """A pass of its own, since where to cut a frame depends on the frames after it."""
        if not self.model:
            return {}
        finder = Finder(self.model, desk.weights, item, wanted)
        finder.look_through(frames, wanted)
        outcome.seen = finder.news()
        return {
            frame: [hand for hand in hands if (hand.score or 0) >= self.min_score]
            for frame, hands in finder.by_frame.items()
        }
