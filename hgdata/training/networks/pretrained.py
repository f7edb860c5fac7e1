"""Get pretrained weights, or say what to do instead. No file can run code."""

import os
from collections.abc import Callable

import timm
from huggingface_hub import constants as hub_constants
from torch import Tensor

from hgdata.errors import DataError, UsageError
from hgdata.runs.recipes import COCO, IMAGENET

_OR_ELSE = "or pass --init random to train from scratch"
_MAX_HUB_TIMEOUT_SECONDS = 86_400  # the hub's client overflows on a timeout of over 24 days


def timm_weights(model: str, source: str) -> dict[str, Tensor]:
    """`source` is IMAGENET or a file."""
    if source == COCO:
        raise UsageError(f"{model} has no COCO weights. Pass --init imagenet.")
    if source != IMAGENET:
        return _from_file(source)
    config = timm.get_pretrained_cfg(model)
    if not (config and config.hf_hub_id):
        raise UsageError(f"timm has no weights for {model}. Give a file as --init, {_OR_ELSE}.")
    return downloaded(
        lambda: timm.create_model(model, pretrained=True).state_dict(),
        f"https://huggingface.co/{config.hf_hub_id}/resolve/main/model.safetensors",
    )


def downloaded(
    get: Callable[[], dict[str, Tensor]], address: str, instead: str = ""
) -> dict[str, Tensor]:
    timeout = min(hub_constants.HF_HUB_ETAG_TIMEOUT, _MAX_HUB_TIMEOUT_SECONDS)
    hub_constants.HF_HUB_ETAG_TIMEOUT = timeout
    try:
        return get()
    except Exception as error:  # of several libraries, with no other base
        cause = str(error).strip().partition("\n")[0]
        raise DataError(
            f"The pretrained weights could not be had ({cause}).\nGet {address} on another "
            f"machine and give that file as --init, {instead}{_OR_ELSE}."
        ) from None


def _from_file(path: str) -> dict[str, Tensor]:
    try:
        weights = timm.models.load_state_dict(os.path.expanduser(path), weights_only=True)
        return {name: each for name, each in weights.items() if isinstance(each, Tensor)}
    except Exception:  # as above; torch's own message advises running the file's code
        raise DataError(f"{path} is damaged, or holds more than tensors by name.") from None
