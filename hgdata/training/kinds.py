"""The inputs that each recipe sees."""

from hgdata.runs.recipes import Sees
from hgdata.runs.record import Run
from hgdata.training.clip_inputs import Footage, Tracks
from hgdata.training.hand_inputs import Features, Keypoints, Rows
from hgdata.training.inputs import Inputs
from hgdata.training.picture_inputs import Crops, Fitted, Scenes, Squares

KINDS: dict[Sees, type[Inputs]] = {
    "scenes": Scenes,
    "fitted": Fitted,
    "squares": Squares,
    "crops": Crops,
    "keypoints": Keypoints,
    "features": Features,
    "clips": Footage,
}


def inputs_for(run: Run) -> Inputs:
    inputs = KINDS[run.kind.sees](run)
    return Tracks(run, inputs) if run.settings.frames and isinstance(inputs, Rows) else inputs
