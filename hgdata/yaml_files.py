"""Read YAML that people wrote, and find the YAML files that ship with hgdata."""

import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any, Literal

import msgspec
import yaml

from hgdata.errors import BadFileError, UsageError, listing
from hgdata.files import read_text
from hgdata.limits import MAX_YAML_BYTES

Shelf = Literal["manifests", "converters", "splits", "splits/official"]

NOTHING = ("", "null", "Null", "NULL", "~")


class _TextLoader(yaml.BaseLoader):
    """Keeps every value as text, since `no`, `on` and `01` are class names. Refuses double keys."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        mapping = super().construct_mapping(node, deep)
        first_values: dict[str, Any] = {}
        for key, value_node in node.value:
            value = self.construct_object(value_node)
            earlier = first_values.setdefault(key.value, value)
            if earlier is not value and (not isinstance(value, str) or earlier != value):
                problem = f"the key {key.value!r} appears twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return mapping


def read_yaml(path: str, where: str) -> dict[str, Any]:
    """Read a mapping. Its keys are put in lower case, and its values stay text."""
    try:
        document = yaml.load(read_text(path, where, MAX_YAML_BYTES), _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = f"is not valid YAML ({error.problem})"
        raise BadFileError(where + line, cause, "Correct that line.") from None
    except yaml.YAMLError, RecursionError:
        cause = "holds control characters or is nested too deeply"
        raise BadFileError(where, cause, "Save it as plain YAML.") from None
    if not isinstance(document, dict):
        raise BadFileError(where, "holds no `key: value` lines", "Write it as a YAML mapping.")
    return {key.lower(): value for key, value in document.items()}


def shipped_names(shelf: Shelf) -> list[str]:
    return sorted(_shipped(shelf))


def read_named[Shape](shelf: Shelf, name_or_path: str, shape: type[Shape], noun: str) -> Shape:
    """Read a shipped file by its name, or the user's own by its path."""
    shipped = _shipped(shelf)
    path = shipped.get(name_or_path.lower(), os.path.expanduser(name_or_path))
    if not os.path.isfile(path):
        raise UsageError(
            f"There is no {noun} called {name_or_path!r}. "
            f"Choose from {listing(sorted(shipped), 30)}, or give the path of a YAML file."
        )
    try:
        pairs = read_yaml(path, name_or_path).items()
        given = {key.replace("-", "_"): value for key, value in pairs if value not in NOTHING}
        return msgspec.convert(given, shape, strict=False)
    except msgspec.ValidationError as error:
        cure = f"The keys of a {noun} are {listing(shape.__annotations__, 30)}."
        raise BadFileError(name_or_path, f"is not a valid {noun} ({error})", cure) from None


def _shipped(shelf: Shelf) -> dict[str, str]:
    from importlib import resources

    # A wheel has the folders inside the package. A checkout, editable or not, has them beside it.
    package = Path(str(resources.files("hgdata")))
    base = package / "shipped" if (package / "shipped").is_dir() else package.parent
    return {file.stem: str(file) for file in (base / shelf).glob("*.yaml")}
