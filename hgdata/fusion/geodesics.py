"""Section 3.5.1, the joint colour cloud: distances within the hand, by fast marching."""

import numpy as np

from hgdata.errors import require_module
from hgdata.fusion.arrays import Floats, Ints, Mask

require_module("eikonalfm", "Feature fusion", "eikonalfm: pip install 'hgdata[train]'")

import eikonalfm  # noqa: E402

_OUTSIDE = 1e-3  # the speed there, which must be above 0


def geodesic_distances(mask: Mask, start: Ints) -> Floats:
    """In pixels, by the shortest way that stays in the mask."""
    speeds = np.where(mask, 1.0, _OUTSIDE)
    return np.asarray(eikonalfm.fast_marching(speeds, (int(start[1]), int(start[0])), (1, 1), 1))
