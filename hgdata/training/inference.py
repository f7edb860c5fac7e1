"""Ask a network about examples or about single pictures, always in full precision."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import torch

from hgdata.boxes import clipped
from hgdata.detectors.interface import LOWEST_SCORE
from hgdata.errors import Problem
from hgdata.manifest.ground_truth import TWO_HANDED
from hgdata.manifest.model import Object
from hgdata.media.pictures import Picture
from hgdata.progress import progress
from hgdata.runs.record import BEST, Run, read_run
from hgdata.training.backend_settings import use_deterministic_cudnn, use_fp32_precision
from hgdata.training.checkpoints import load_weights
from hgdata.training.devices import Machine, choose_device
from hgdata.training.inputs import Array
from hgdata.training.kinds import inputs_for
from hgdata.training.loading import Loader, stacked
from hgdata.training.memory_errors import translate_memory_errors
from hgdata.training.networks.base import Network, network_for

_CLASSIFIED_AT_ONCE = 64
_MEMORY_HINT = "Free some memory, or use another --device or a run with a smaller --size."


class Predictor:
    def __init__(self, run: Run, network: Network, machine: Machine) -> None:
        self.run, self.network, self.machine = run, network, machine
        self.inputs = inputs_for(run)

    @classmethod
    @translate_memory_errors(_MEMORY_HINT)
    def of(cls, folder: Path, device: str | None = None, workers: int | None = None) -> Predictor:
        """With a run's best weights."""
        run, machine = read_run(folder), Machine(choose_device(device), workers)
        with torch.random.fork_rng([]):
            network = network_for(run)
        load_weights(network, folder / BEST)
        return cls(run, network.placed(machine.device).eval(), machine)

    @translate_memory_errors(_MEMORY_HINT)
    def on_examples(self, loader: Loader) -> tuple[dict[str, list[Object]], list[Problem]]:
        """By sample, its boxes or the class of its surest hand. Also what could not be read."""
        self.network.eval()
        rows: list[tuple[int, list[Object]]] = []
        problems = []
        # A detector takes one picture at a time, since filling it up would change what it finds.
        size = 1 if self.run.kind.task == "detect" else _CLASSIFIED_AT_ONCE
        with progress(
            "Predicting", len(loader.examples), is_shown=not self.machine.rank
        ) as advance:
            for batch in loader.in_order(size):
                problems += batch.problems
                examples = [loader.examples[place] for place in batch.places]
                seen = [((e.sample.width, e.sample.height), e.hand) for e in examples]
                rows += zip(batch.places, self._answers(batch.inputs, seen), strict=True)
                advance(len(examples) * self.machine.processes)
        shares = self.machine.gathered((rows, problems))
        found: dict[str, list[Object]] = defaultdict(list)
        for place, objects in sorted(row for share, _ in shares for row in share):
            found[loader.examples[place].sample.id] += objects
        problems = [problem for _, share in shares for problem in share]
        return {id_: self._chosen(objects) for id_, objects in found.items()}, problems

    def on_picture(
        self, picture: Picture, hands: Sequence[Object | None] = (None,)
    ) -> list[Object]:
        inputs = stacked([self.inputs.of(lambda: picture, hand) for hand in hands])
        answers = self._answers(inputs, [(picture.size, hand) for hand in hands])
        return self._chosen([each for objects in answers for each in objects])

    def on_window(self, window: Array) -> Object:
        """The class of a clip's frames."""
        return self._answers(stacked([window]), [((0, 0), None)])[0][0]

    def _make_classification(self, label: str, score: float, hand: Object | None) -> list[Object]:
        """Return the prediction for `hand`, or none for a one-handed class in a pair of hands."""
        is_pair = hand and TWO_HANDED in (hand.extra or ())
        if is_pair and label not in self.run.hands.two_handed_classes:
            return []
        return [Object(label, score=score, extra={"box": hand.box} if hand else None)]

    def _chosen(self, objects: list[Object]) -> list[Object]:
        if self.run.kind.task == "detect":
            return objects
        return sorted(objects, key=lambda each: -(each.score or 0))[:1]

    @torch.inference_mode()
    @translate_memory_errors(_MEMORY_HINT)
    @use_deterministic_cudnn()
    @use_fp32_precision("ieee")  # TF32 has 10 bits
    def _answers(
        self, inputs: torch.Tensor, seen: list[tuple[tuple[int, int], Object | None]]
    ) -> list[list[Object]]:
        """`seen` has the picture's size and the hand, for each input."""
        if not seen:
            return []
        outputs, classes = self.network(inputs.to(self.machine.device)), self.run.classes
        if self.run.kind.task == "classify":
            scores, labels = (each.tolist() for each in outputs.max(1))
            return [
                self._make_classification(classes[label], score, hand)
                for score, label, (_, hand) in zip(scores, labels, seen, strict=True)
            ]
        ((size, _),), (boxes, scores, labels) = seen, (each.cpu() for each in outputs)
        scale = torch.tensor([size[0] / inputs.shape[2], size[1] / inputs.shape[1]] * 2)
        rows = zip((boxes * scale).tolist(), scores.tolist(), labels.tolist(), strict=True)
        found = [Object(classes[n], clipped(box, *size), score=score) for box, score, n in rows]
        return [[each for each in found if each.box and (each.score or 0) >= LOWEST_SCORE]]
