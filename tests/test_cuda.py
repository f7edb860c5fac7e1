"""What only a GPU can show. With one, every other training test uses it too."""

import pytest
import shapes
import torch

import hgdata
from hgdata.runs.record import read_run
from hgdata.training.inference import Predictor

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def test_a_run_answers_on_the_cpu_as_on_the_gpu(colours):
    assert colours.named.device.startswith("cuda")
    pixels = torch.randint(256, (8, *read_run(colours.classifier).input_shape), dtype=torch.uint8)
    cpu, gpu = (
        [each.score for (each,) in Predictor.of(colours.classifier, device)._answers(pixels, seen)]
        for seen in [[((0, 0), None)] * 8]
        for device in ("cpu", "cuda")
    )
    assert gpu == pytest.approx(cpu, abs=1e-5)


def test_a_run_begun_on_the_gpu_goes_on_without_it(root):
    data, options = shapes.sides(root), {"out": "run", "lr": 0.01, **shapes.TINY_CLASSIFIER}
    hgdata.train("quick", data, epochs=2, **options)
    result = hgdata.train("quick", data, epochs=12, resume=True, device="cpu", out="run")
    assert (result.runs[0].epochs, result.scores.accuracy) == (12, 1)


def test_a_full_gpu_is_a_plain_error(root):
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(0.001)
    try:
        with pytest.raises(hgdata.UsageError, match="Lower --batch"):
            hgdata.train("small-cnn", shapes.sides(root), size=1024, epochs=1)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
