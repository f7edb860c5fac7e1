"""Write a run as ONNX, and check that file against the run."""

import json
import logging
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch

from hgdata.errors import DataError, require_module
from hgdata.output import write_whole
from hgdata.training.backend_settings import use_exportable_precision
from hgdata.training.inference import Predictor
from hgdata.training.memory_errors import translate_memory_errors
from hgdata.training.result import Exported

_TOLERANCE = 1e-3
_TRIED_AT_ONCE = 3


@translate_memory_errors("Free some memory, or pass a smaller --shape.")
def write_onnx(folder: Path, target: Path, shape: list[int]) -> Exported:
    require_module("onnxruntime", "Exporting", "ONNX Runtime: pip install 'hgdata[train]'")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    predictor = Predictor.of(folder, "cpu")
    run, network = predictor.run, predictor.network.to(memory_format=torch.contiguous_format)
    finds = run.kind.task == "detect"
    name = run.kind.sees if run.kind.needs_points else "pixels"
    outputs = ["boxes", "scores", "labels"] if finds else ["probabilities"]
    traced, tried = (_made_up([1 if finds else n, *shape], name, n) for n in (2, _TRIED_AT_ONCE))
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    with warnings.catch_warnings(action="ignore"), use_exportable_precision():
        logger.setLevel(logging.ERROR)
        try:
            program = torch.onnx.export(
                network,
                (traced,),
                input_names=[name],
                output_names=outputs,
                dynamic_shapes=None if finds else ({0: "batch"},),
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            raise DataError(f"PyTorch cannot export {run.settings.model} ({cause}).") from None
        finally:
            logger.setLevel(level)
    assert program
    program.model.metadata_props["classes"] = json.dumps(run.classes)
    for node in program.model.graph.all_nodes():  # these hold the paths of source files
        node.metadata_props.clear()
    content = program.model_proto.SerializeToString()
    loaded = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    with torch.no_grad():
        difference = _difference(network(tried), loaded.run(None, {name: tried.numpy()}), shape)
    if not difference <= _TOLERANCE:
        raise DataError(
            f"The ONNX model differs from the run by {difference:.1e}, and is not kept."
        )
    write_whole(target, content)
    sides = " x ".join(map(str, [1 if finds else "N", *shape]))
    return Exported(
        target, f"{name}: {sides}, {tried.numpy().dtype}", outputs, run.classes, difference
    )


def _made_up(shape: list[int], name: str, seed: int) -> torch.Tensor:
    values = torch.rand(shape, generator=torch.Generator().manual_seed(seed)) * 255
    return values.byte() if name == "pixels" else values


def _difference(ours: Any, theirs: list[Any], shape: list[int]) -> float:
    """For a detector, that of its surest box, as a share of the picture: near ties may swap."""
    if isinstance(ours, torch.Tensor):
        return float(np.abs(ours.numpy() - theirs[0]).max())
    rows, others = (
        np.column_stack([np.divide(boxes, max(shape)), scores, labels])
        for boxes, scores, labels in ([each.numpy() for each in ours], theirs)
    )
    return float(np.abs(others - rows[0]).max(1).min())
