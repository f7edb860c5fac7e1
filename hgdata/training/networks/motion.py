"""How a hand moves through a window, whatever its place and size."""

import torch
from torch import Tensor

MOTIONS = 7
_TINY = 1e-6


def motion(centres: Tensor, sizes: Tensor) -> Tensor:
    """By clip and frame: the hand's place and size against their means, their change, and a 1.

    A size of 0 stands for no hand, and gives zeros.
    """
    is_seen = (sizes > 0)[..., None].float()
    share = is_seen / is_seen.sum(1, keepdim=True).clamp(min=1)
    usual = (sizes[..., None] * share).sum(1, keepdim=True) + _TINY
    offsets = (centres - (centres * share).sum(1, keepdim=True)) / usual
    states = torch.cat([offsets, sizes[..., None] / usual - 1], 2)
    changes = (states[:, 1:] - states[:, :-1]) * is_seen[:, :-1]
    changes = torch.cat([torch.zeros_like(states[:, :1]), changes], 1)
    return torch.cat([states, 4 * changes, is_seen], 2) * is_seen
