"""Give a new network its first weights."""

from torch import Tensor

from hgdata.errors import DataError, UsageError
from hgdata.runs.recipes import RANDOM
from hgdata.runs.record import BEST, Run, is_run, read_run, trained_folder
from hgdata.training.checkpoints import read_tensors
from hgdata.training.networks.base import Network


def start(network: Network, run: Run) -> None:
    """The last layer stays fresh, unless the source had the same classes."""
    if (source := run.settings.init) == RANDOM:
        return
    last = next(name for name, each in network.named_modules() if each is network.last_layer())
    fresh = network.last_layer().state_dict(prefix=f"{last}.")
    if is_run(source):
        weights, _ = read_tensors((folder := trained_folder(source)) / BEST)
        fresh = {} if read_run(folder).classes == run.classes else fresh
    else:
        weights = network.pretrained(source)
        fresh = {} if network.keeps_last_layer(weights) else fresh
        _check_frozen(network, weights, last, run)
    try:
        fits = not network.load_state_dict(weights | fresh, strict=False).missing_keys
    except RuntimeError:  # other shapes
        fits = False
    if not fits:
        raise DataError(f"The weights in {source} are not those of {run.settings.model}.")


def _check_frozen(network: Network, weights: dict[str, Tensor], last: str, run: Run) -> None:
    """Where a source lacks a layer, the network has put its own random one among the weights."""
    given = {each.data_ptr() for each in weights.values()}
    frozen = (each for name, each in network.named_parameters() if not name.startswith(f"{last}."))
    if run.settings.freeze and any(each.data_ptr() in given for each in frozen):
        raise UsageError(
            f"{run.settings.init} lacks layers that --freeze would keep untrained. Leave it out."
        )
