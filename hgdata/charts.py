"""Draw a chart into a PNG file, with no window and no change to the caller's Matplotlib."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LONGEST_NAME = 32


@contextmanager
def chart(path: Path, width: float, height: float) -> Iterator[Figure]:
    """The size is in hundreds of pixels."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # A class may be called $x$.
    with rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a script that the font lacks
        yield (figure := Figure((width, height), 100, layout="constrained"))
        figure.savefig(path, format="png")


def warm_up() -> None:
    """A helper that will draw can spend the half second of imports while others work."""
    import_module("matplotlib.figure")
    import_module("matplotlib.backends.backend_agg")


def shortened(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
