"""The store: `$HGDATA_HOME/datasets/NAME`, with downloads and locks beside it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hgdata.errors import DataError, UsageError
from hgdata.manifest.header import HEADER_FILE, read_header

_NAME = re.compile(r"\w([\w.+-]{0,98}\w)?")


def home() -> Path:
    if chosen := os.environ.get("HGDATA_HOME"):
        return Path(os.path.expanduser(chosen)).resolve()
    from platformdirs import user_data_path

    return user_data_path("hgdata", appauthor=False).resolve()


def is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text))


def check_name(name: str, noun: str) -> None:
    if not is_name(name):
        raise UsageError(
            f"{name!r} cannot name a {noun}. Use up to 100 letters, digits and underscores, "
            "with any '-', '.' or '+' between them, as its --name."
        )


def dataset_folder(name: str) -> Path:
    check_name(name, "dataset")
    return home() / "datasets" / name


def has_dataset(name: str) -> bool:
    return is_name(name) and (dataset_folder(name) / HEADER_FILE).is_file()


def media_roots() -> Iterator[tuple[str, str]]:
    """Each stored dataset's name, with each real folder that it takes media from."""
    for name in dataset_names():
        with suppress(DataError):
            for source in read_header(dataset_folder(name)).sources.values():
                if source.root is not None:
                    yield name, os.path.realpath(dataset_folder(name) / source.root)


def dataset_names() -> list[str]:
    return sorted(path.name for path in home().glob("datasets/*") if has_dataset(path.name))
