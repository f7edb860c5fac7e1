"""A feature whose library is not available for Python 3.15 says to use Python 3.14."""

import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
from builders import small_voc

from hgdata import errors
from hgdata.runs.record import require_torch


@pytest.fixture(autouse=True)
def python_315(monkeypatch: pytest.MonkeyPatch) -> None:
    """Simulate an installation on Python 3.15."""
    monkeypatch.setattr(errors, "sys", SimpleNamespace(version_info=(3, 15, 0)))
    for module in errors.PYTHON_314_ONLY_MODULES:
        monkeypatch.setitem(sys.modules, module, None)


@pytest.mark.parametrize(
    ("arguments", "module"),
    [
        (["crop", "--detector", "mediapipe"], "ai_edge_litert"),
        (["crop", "--detector", "hagrid"], "onnxruntime"),
        (["browse"], "fiftyone"),
    ],
)
def test_command_says_to_use_python_314(cli, root, arguments, module):
    message = cli(*arguments, small_voc(root), code=2).stderr
    assert module in message
    assert "Use Python 3.14" in message


def test_export_says_to_use_python_314():
    from hgdata.training.exporting import write_onnx

    with pytest.raises(errors.UsageError, match=r"onnxruntime.*Use Python 3\.14"):
        write_onnx(Path("run"), Path("model.onnx"), [32, 32, 3])


def test_feature_fusion_says_to_use_python_314_but_training_is_allowed(monkeypatch):
    require_torch()
    monkeypatch.delitem(sys.modules, "hgdata.fusion.geodesics", raising=False)
    with pytest.raises(errors.UsageError, match=r"eikonalfm.*Use Python 3\.14"):
        import_module("hgdata.fusion.geodesics")
