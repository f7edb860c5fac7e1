"""A detector finds hands, and a classifier names the best one, or the last frames' gesture."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from hgdata.derive.detecting import found_by
from hgdata.derive.finding import Tracker
from hgdata.derive.known_hands import known_hands
from hgdata.derive.passes import make_partial_stamp
from hgdata.detectors.interface import KINDS, TRUTH, USUAL_DETECTOR, USUAL_SCORE, Model, loaded
from hgdata.detectors.trained import run_model
from hgdata.detectors.weights import model_for
from hgdata.errors import BadFileError, UsageError, listing
from hgdata.manifest.ancestry import following
from hgdata.manifest.model import Manifest, Object, Sample, Seen
from hgdata.media.stamps import media_stamp
from hgdata.predicting.queueing import Queue
from hgdata.predicting.streams import Frame, frames_of, summed_up
from hgdata.report import Report
from hgdata.runs.record import Hands, is_run, read_run, trained_folder
from hgdata.training.examples import Examples
from hgdata.training.hands import hands_to_read

if TYPE_CHECKING:
    from hgdata.training.inference import Predictor

_WINDOW_PASS = "window"  # a classifier of clips on each clip's middle window alone


class System:
    """`manifest` is what it will be shown, whose `predictions` folder keeps what it finds."""

    def __init__(
        self,
        model: str,
        manifest: Manifest,
        predictions: Path,
        *,
        detector: str | None = None,
        weights: str | os.PathLike[str] | None = None,
        min_score: float | None = None,
        device: str | None = None,
        workers: int | None = None,
    ) -> None:
        if model not in KINDS and not is_run(model):
            raise UsageError(f"{model} is no run's folder, and none of {listing(KINDS)}.")
        self._predictions, self._workers = predictions, workers
        self._weights, self._device = weights, device
        self._classifier: Predictor | None = None
        run = None if model in KINDS else read_run(trained_folder(model))
        self.clip_fps = run.settings.fps if run else 0  # 0 unless it classifies clips
        self._only_gates = bool(
            run and run.kind.sees == "clips" and (following(manifest) or not run.hands.detector)
        )
        if run and run.kind.task == "classify":
            detector = detector or USUAL_DETECTOR if self._only_gates else detector
            self.hands = hands_to_read(run.kind, manifest, detector, min_score, run.hands)
        elif detector:
            raise UsageError(f"{model} is a detector itself. --detector is for a classifier.")
        else:
            self.hands, run = Hands(model, min_score or USUAL_SCORE), None
        if weights and self.hands.detector in (None, TRUTH):
            raise UsageError("--weights needs a --detector.")
        self._finder, self._finder_files = (None, []) if self._only_gates else self._detector
        if run:
            self._add_classifier(model, device)
        else:
            assert self._finder
            self.model, self.files = self._finder, self._finder_files

    @cached_property
    def _detector(self) -> tuple[Model | None, list[Path]]:
        """A mere gate is fetched only once there is a stream."""
        if self.hands.detector in (None, TRUTH):
            return None, []
        model, files = model_for(self.hands.detector or "", self._weights, self.hands.min_score)
        return replace(model, device=self._device if model.runs else None), files

    def _add_classifier(self, path: str, device: str | None) -> None:
        own, files = run_model(path)
        from hgdata.training.inference import Predictor

        self._classifier = Predictor.of(files[0].parent, device, self._workers)
        hands = Hands() if self._only_gates else self.hands
        finder = self._finder or Model(hands.detector or "", (), 0)
        self.files = files + self._finder_files
        self.model = replace(
            own,
            sha256=own.sha256 + finder.sha256,
            runs=own.runs + finder.runs,
            min_score=hands.min_score or 0,
            hands_by=finder.detector or None,
        )

    def load(self) -> None:
        """Ahead of time, so that a clock sees only the work."""
        model, files = self._detector
        if model and (model.runs or self.clip_fps):
            loaded(model, list(map(str, files)))

    def on_dataset(
        self, manifest: Manifest, report: Report, *, afresh: bool = False
    ) -> dict[str, list[Object]]:
        """By sample, and stored. Unless `afresh`, a detector's stored hands serve."""
        if not self._classifier:
            return self._hands_in(manifest, report, afresh)
        found = self.classified(manifest, report, afresh=afresh)
        for clip in (s for s in manifest.samples if s.kind != "image" and not self.clip_fps):
            try:
                found[clip.id] = summed_up(self.watch_clip(manifest, clip))
            except BadFileError as error:
                report.refuse(*error.problems)
        self.store(manifest, found, _WINDOW_PASS if self.clip_fps else None)
        return found

    def classified(
        self, manifest: Manifest, report: Report, *, afresh: bool = False
    ) -> dict[str, list[Object]]:
        """The samples of the kind that it learnt from, each with its hands and its class."""
        from hgdata.training.loading import Loader

        assert self._classifier
        own = [s for s in manifest.samples if (s.kind != "image") == bool(self.clip_fps)]
        manifest = replace(manifest, samples=own)
        hands = self._hands_in(manifest, report, afresh)
        questions = self._examples(hands).questions(manifest)
        loader = Loader(questions, self._classifier.inputs, self._classifier.machine)
        gestures, problems = self._classifier.on_examples(loader)
        report.refuse(*problems)
        bad = {problem.where for problem in problems}
        return {
            sample.id: self.sure(hands.get(sample.id, [])) + gestures.get(sample.id, [])
            for sample in own
            if (sample.id in hands or not self._finder) and manifest.media_path(sample) not in bad
        }

    def watch_clip(self, manifest: Manifest, clip: Sample) -> Iterator[Frame]:
        return self.watch(frames_of(manifest, clip, self.clip_fps))

    def watch(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Each frame with its hands, and then its gesture."""
        if self.hands.detector == TRUTH:
            raise UsageError("Video has no boxes to take hands from. Pass a --detector.")
        (model, files), queue = self._detector, None
        tracker = model and Tracker(model, list(map(str, files)))
        if self._classifier and self.clip_fps:
            queue = Queue(self._classifier, is_gated=bool(model), follows=bool(self._finder))
        for frame in frames:
            found = tracker.hands_in(frame.picture, frame.number, frame.time) if tracker else None
            objects = self.sure(found or [])
            if not self._classifier:  # its table serves every --min-score
                frame = frame._replace(
                    rejected=[each for each in found or [] if each not in objects]
                )
            if queue:
                yield queue.passed(frame._replace(objects=objects))
                continue
            if self._classifier and (hands := self._examples({}).asked(found)):
                objects += self._classifier.on_picture(frame.picture, hands)
            yield frame._replace(objects=objects)

    def sure(self, found: list[Object]) -> list[Object]:
        """Less the boxes that score under --min-score."""
        least = self.hands.min_score or 0
        return [each for each in found if not each.box or (each.score or 0) >= least]

    def store(
        self, manifest: Manifest, found: dict[str, list[Object]], pass_key: str | None = None
    ) -> None:
        """Store `found` by sample. `pass_key` names a pass that did not read every frame."""
        with known_hands(self.model, self.files, self._predictions) as known:
            for sample in (each for each in manifest.samples if each.id in found):
                stamp = self._stamp(manifest, sample)
                stamp = make_partial_stamp(stamp, pass_key) if pass_key else stamp
                known.add(sample.id, Seen(stamp, found[sample.id]))
            known.save()

    def _hands_in(
        self, manifest: Manifest, report: Report, afresh: bool
    ) -> dict[str, list[Object]]:
        if not self._finder:
            return {}
        given = self._finder, self._finder_files, manifest, self._predictions, report, self._workers
        return found_by(*given, afresh=afresh, fps=self.clip_fps)

    def _examples(self, hands: dict[str, list[Object]]) -> Examples:
        assert self._classifier
        return Examples(self._classifier.run.kind, self.hands, hands)

    def _stamp(self, manifest: Manifest, sample: Sample) -> str:
        try:
            return media_stamp(manifest.media_path(sample) or "", sample)
        except OSError:  # keypoints were classified without their picture
            return "0@0"
