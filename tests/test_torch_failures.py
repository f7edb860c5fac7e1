"""Running out of memory is a plain error, and the caller's backend settings cause none."""

import os
import signal
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from builders import START_METHOD
from huggingface_hub import hf_hub_download
from shapes import TINY_CLASSIFIER, sides

import hgdata
from hgdata.training import loading
from hgdata.training.backend_settings import use_exportable_precision, use_fp32_precision
from hgdata.training.networks.base import Classifier
from hgdata.training.networks.pretrained import downloaded

FLAGS = [f"--{name}={value}" for name, value in TINY_CLASSIFIER.items()]
OVERSIZED_ALLOCATIONS = {
    "torch": lambda *_: torch.empty(1 << 55),
    "numpy": lambda *_: np.empty(1 << 55),
    "opencv": lambda *_: cv2.resize(np.zeros((1, 1)), (1 << 27, 1 << 27)),
}


@pytest.fixture
def dataset(root):
    return sides(root, sizes=[("train", 4), ("val", 1)])


@pytest.fixture
def backend_state():
    """Yield the function that reads the precision settings before inheritance is resolved."""
    original_state = torch.backends._get_fp32_precision_state()
    yield torch.backends._get_fp32_precision_state
    torch.backends._set_fp32_precision_state(original_state)


@pytest.mark.parametrize("library", OVERSIZED_ALLOCATIONS)
def test_train_reports_failed_allocation(dataset, cli, monkeypatch, library):
    monkeypatch.setattr(Classifier, "forward", OVERSIZED_ALLOCATIONS[library])
    error = cli("train", "quick", dataset, *FLAGS, code=2).stderr
    assert "Out of memory. Lower --batch or --size." in error


@pytest.mark.skipif(START_METHOD == "spawn", reason="a spawned worker does not inherit the patch")
@pytest.mark.parametrize(
    ("failure", "expected"),
    [
        (lambda *_: os.kill(os.getpid(), signal.SIGKILL), "loading process was killed"),
        (OVERSIZED_ALLOCATIONS["numpy"], "Out of memory"),
    ],
)
def test_train_reports_loader_worker_out_of_memory(dataset, cli, monkeypatch, failure, expected):
    monkeypatch.setattr(loading._Batches, "__getitem__", failure)
    assert expected in cli("train", "quick", dataset, *FLAGS, "--workers=2", code=2).stderr


def test_train_predict_and_evaluate_accept_and_keep_fp32_precision(dataset, backend_state):
    torch.backends.cudnn.conv.fp32_precision = "ieee"
    expected_state = backend_state()
    result = hgdata.train("quick", dataset, epochs=1, **TINY_CLASSIFIER)
    assert Path(hgdata.predict(result.out, dataset).predictions).exists()
    assert hgdata.evaluate(dataset, run=result.out, subset="val").figures == result.scores.figures
    assert backend_state() == expected_state
    assert not torch.backends.cudnn.deterministic


@pytest.mark.parametrize("allow_tf32", [None, False])
@pytest.mark.parametrize("conv_precision", [None, "ieee", "tf32"])
def test_precision_overrides_restore_settings(backend_state, allow_tf32, conv_precision):
    if allow_tf32 is not None:
        torch.backends.cudnn.allow_tf32 = allow_tf32
    if conv_precision:
        torch.backends.cudnn.conv.fp32_precision = conv_precision
    expected_state = backend_state()
    with use_fp32_precision("ieee"):
        assert torch.backends.cudnn.conv.fp32_precision == "ieee"
    with use_exportable_precision():
        program = torch.export.export(torch.nn.ReLU(), (torch.ones(1),))
    assert program.module()(-torch.ones(1)) == 0
    assert backend_state() == expected_state


def test_download_works_with_a_huge_hub_timeout(server, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    options = {"endpoint": server.url("").rstrip("/"), "cache_dir": tmp_path}
    with pytest.raises(hgdata.DataError, match="locate the file"):  # not "timeout is too large"
        downloaded(lambda: hf_hub_download("owner/model", "weights", **options), "address")
