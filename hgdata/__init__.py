"""Fetch, normalize and convert hand-detection and gesture datasets."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hgdata.errors import DataError, HgdataError, UsageError
from hgdata.version import VERSION

if TYPE_CHECKING:
    from hgdata.api.audits import check, diff, stats
    from hgdata.api.browsing import browse, curate
    from hgdata.api.catalog import info, list_datasets
    from hgdata.api.dataset import Dataset
    from hgdata.api.datasets import convert, fetch, import_dataset, load, merge
    from hgdata.api.derived import clips, crop, degrade
    from hgdata.api.evaluating import evaluate
    from hgdata.api.features import features
    from hgdata.api.predicting import predict
    from hgdata.api.pytorch import export, torch_dataset
    from hgdata.api.splits import split
    from hgdata.api.training import train

__version__ = VERSION
__all__ = [
    "DataError",
    "Dataset",
    "HgdataError",
    "UsageError",
    "browse",
    "check",
    "clips",
    "convert",
    "crop",
    "curate",
    "degrade",
    "diff",
    "evaluate",
    "export",
    "features",
    "fetch",
    "import_dataset",
    "info",
    "list_datasets",
    "load",
    "merge",
    "predict",
    "split",
    "stats",
    "torch_dataset",
    "train",
]
_MODULES = {
    "Dataset": "api.dataset",
    "split": "api.splits",
    "features": "api.features",
    "train": "api.training",
    "predict": "api.predicting",
    "evaluate": "api.evaluating",
    **dict.fromkeys(("export", "torch_dataset"), "api.pytorch"),
    **dict.fromkeys(("check", "diff", "stats"), "api.audits"),
    **dict.fromkeys(("browse", "curate"), "api.browsing"),
    **dict.fromkeys(("clips", "crop", "degrade"), "api.derived"),
    **dict.fromkeys(("info", "list_datasets"), "api.catalog"),
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `hgdata --help` does not pay for the library.
    if name not in __all__:
        raise AttributeError(f"module 'hgdata' has no attribute {name!r}")
    return getattr(import_module(f"hgdata.{_MODULES.get(name, 'api.datasets')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
