"""Add a split to a stored dataset, or write it as lists of ids."""

import os
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from hgdata.errors import DataError, UsageError
from hgdata.files import BREAKS_A_LIST, write_lines
from hgdata.manifest import store
from hgdata.manifest.columns import Columns, Parts
from hgdata.manifest.header import HEADER_FILE, read_header, write_header
from hgdata.manifest.model import OFFICIAL, SUBSETS
from hgdata.manifest.selection import NO_SPLIT
from hgdata.manifest.storage import split_files, write_split
from hgdata.output import Marker, check_output, scratch_in, staged

LISTS = "id-lists"
_WAIT_SECONDS = 60


def check_split_name(name: str) -> None:
    store.check_name(name, "split")
    if name.lower() in (OFFICIAL, NO_SPLIT):
        raise UsageError(f"The split name {name!r} is reserved. Choose another with --name.")


def add_split(
    columns: Columns, split: Parts, step: dict[str, Any], *, overwrite: bool, dry_run: bool
) -> Path:
    """The split becomes the default. Making the same split again does only that."""
    folder, name = columns.folder, step["name"]
    assert folder
    path = folder / "splits" / f"{name}.parquet"

    def is_there() -> bool:
        taken = next((each for each in split_files(folder) if each.lower() == name.lower()), None)
        if taken is None or (overwrite and taken == name):
            return False
        if taken == name and np.array_equal(columns.split(name), split):
            return True
        cure = "Pass --overwrite to replace it, or" if taken == name else "Give"
        raise UsageError(f"{columns.name} has another split called {taken}. {cure} a new --name.")

    if dry_run:
        is_there()
        return path
    with scratch_in(folder, wait=_WAIT_SECONDS) as scratch:
        header = read_header(folder)
        if columns.is_stale():
            raise DataError(f"{columns.name} was replaced meanwhile. Split it again.")
        others = [s for s in header.history if (s.get("step"), s.get("name")) != ("split", name)]
        write_header(msgspec.structs.replace(header, history=[*others, step]), scratch)
        if not is_there():
            write_split(columns.split_table(split), scratch / path.name)
            path.parent.mkdir(exist_ok=True)
            (scratch / path.name).replace(path)
        (scratch / HEADER_FILE).replace(folder / HEADER_FILE)
    return path


def check_lists(out: Path, *, overwrite: bool) -> None:
    check_output(Path(os.path.realpath(out)), Marker(LISTS), (), overwrite=overwrite)


def write_lists(columns: Columns, split: Parts, out: Path, *, overwrite: bool) -> None:
    """`SUBSET.txt`, under `foldK/` where there are several, with the ids in order."""
    order = columns.id_order
    with staged(Path(os.path.realpath(out)), Marker(LISTS), overwrite=overwrite) as folder:
        for number, fold in enumerate(split):
            (inner := folder / f"fold{number}" if len(split) > 1 else folder).mkdir(exist_ok=True)
            for index, subset in enumerate(SUBSETS):
                ids = columns.ids_of(order[fold[order] == index])
                if BREAKS_A_LIST.search("/".join(["", *ids])):
                    broken = next(filter(BREAKS_A_LIST.search, ids))
                    raise DataError(f"A list cannot hold the id {broken!r}. Rename that file.")
                if ids:
                    write_lines(str(inner / f"{subset}.txt"), ids)
