"""Parse the rows of one YOLO label file."""

import re
from collections.abc import Sequence
from contextlib import suppress
from math import isfinite
from typing import NamedTuple

from hgdata.errors import BadFileError
from hgdata.files import read_text
from hgdata.formats.tree import sample_evenly
from hgdata.formats.values import parse_number
from hgdata.formats.yolo.dialect import COMMON_KEYPOINT_COUNTS, Dialect, infer_dialect
from hgdata.formats.yolo.row_layouts import BOX_LENGTH, SCORED_BOX, KeypointShape, Row
from hgdata.limits import MAX_CLASSES
from hgdata.manifest.model import Box, Object, envelope, pack_floats

_SIX_DECIMALS = 1e-6
_MAX_SNAP = 0.008
_MAX_SAMPLED_FILES = 100
_MAX_SAMPLED_ROWS_PER_FILE = 10
_DECIMAL_COMMA_ROW = re.compile(r"\S+([\s;]+-?\d+(,\d+)?([eE]-?\d+)?)+")


class Schema(NamedTuple):
    """What rows mean. With no `names`, a class is called by its number."""

    names: dict[str, str] | None
    dialect: Dialect


def read_dialect(
    prefix: str,
    paths: Sequence[str],
    keypoint_shape: KeypointShape | None = None,
    expected_keypoint_counts: tuple[int, ...] = COMMON_KEYPOINT_COUNTS,
) -> Dialect:
    """Infer the dialect from a sample of the label files at `paths`, relative to `prefix`.

    Invalid files and rows are skipped here, since `parse_rows` reports them.
    """
    rows_by_path: dict[str, list[Row]] = {}
    for path in sample_evenly(paths, _MAX_SAMPLED_FILES):
        with suppress(BadFileError):
            for line in read_text(prefix + path, path).splitlines()[:_MAX_SAMPLED_ROWS_PER_FILE]:
                with suppress(BadFileError):
                    _, row = _split_row(line, path)
                    rows_by_path.setdefault(path, []).append(row)
    location = next(iter(rows_by_path), "") + " and the other label files" * (len(paths) > 1)
    rows_by_file = list(rows_by_path.values())
    return infer_dialect(rows_by_file, location, keypoint_shape, expected_keypoint_counts)


def parse_rows(text: str, where: str, schema: Schema, width: int, height: int) -> list[Object]:
    objects = []
    names = schema.names or {}
    has_confidences = schema.dialect.sixth_value_layout == SCORED_BOX
    # Whole pixels come back from six decimals this far off.
    snap_x = min(width * _SIX_DECIMALS, _MAX_SNAP)
    snap_y = min(height * _SIX_DECIMALS, _MAX_SNAP)
    lines = text.splitlines()
    for number, line in enumerate(lines, 1):
        try:
            index, *fractions = line.split()
            item = Object(names[index])
            if len(fractions) == 5 and has_confidences:
                item.score = score = float(fractions.pop())
                if not 0 <= score <= 1:
                    raise ValueError
            x, y, w, h = map(float, fractions)
            if not (0 <= x <= 1 and 0 <= y <= 1 and 0 <= w <= 1 and 0 <= h <= 1):
                raise ValueError
        except KeyError, ValueError:
            if _is_not_a_row(line, number, lines):
                continue
            item, (x, y, w, h) = _any_row(line, f"{where}:{number}", schema, width, height)
        if item.box is None:
            x1, x2 = (x - w / 2) * width, (x + w / 2) * width
            y1, y2 = (y - h / 2) * height, (y + h / 2) * height
            item.box = (
                whole if -snap_x < x1 - (whole := (x1 + 0.5) // 1) < snap_x else x1,
                whole if -snap_y < y1 - (whole := (y1 + 0.5) // 1) < snap_y else y1,
                whole if -snap_x < x2 - (whole := (x2 + 0.5) // 1) < snap_x else x2,
                whole if -snap_y < y2 - (whole := (y2 + 0.5) // 1) < snap_y else y2,
            )
        objects.append(item)
    return objects


def _is_not_a_row(line: str, number: int, lines: list[str]) -> bool:
    """A blank line, a comment, or a title or header above the rows."""
    line = line.strip(" \t,;\x1a")
    if not line or line[0] == "#":
        return True
    is_words = (
        len(re.findall(r"(?<![^\s,;])[-\d.]+(?![^\s,;])", line)) < 2 and not line[0].isdigit()
    )
    return is_words and number <= 3 and any(rest.lstrip()[:1].isdigit() for rest in lines[number:])


def _any_row(line: str, where: str, schema: Schema, width: int, height: int) -> tuple[Object, Box]:
    """A row of any kind or spelling, with its first four fractions. Only an outline has its box."""
    class_field, row = _split_row(line, where)
    annotation = Object(_class_name(class_field, where, schema))
    layout = schema.dialect.choose_layout(row, where)
    values = layout.get_coordinates(row)
    if layout.keypoint_shape:
        keypoints = _keypoints(values[BOX_LENGTH:], layout.keypoint_shape[1], width, height)
        annotation.keypoints = pack_floats(keypoints)
    elif layout.geometry == "polygon":
        polygon = [value * (height if i % 2 else width) for i, value in enumerate(values)]
        annotation.box, annotation.outlines = envelope(polygon), [pack_floats(polygon)]
    if layout.has_confidence:
        annotation.score = row.values[len(values)]
    if layout.has_track_id:
        annotation.extra = {"track_id": int(row.values[-1])}
    return annotation, (values[0], values[1], values[2], values[3])


def _split_row(line: str, location: str) -> tuple[str, Row]:
    """Return the class field and the numbers of a line with any usual separator."""
    line = line.partition("#")[0].strip(" \t,;")
    separators = r"[\s;]+" if _DECIMAL_COMMA_ROW.fullmatch(line) else r"[\s,;]+"
    class_field, *fields = re.split(separators, line)
    if len(fields) < BOX_LENGTH:
        reason = f"has {len(fields) + 1} values, where a box has a class and four numbers"
        raise BadFileError(location, reason, "Correct or remove the row.")
    try:
        values = list(map(float, fields))
        if not isfinite(sum(values)):
            raise ValueError
    except ValueError:
        values = [parse_number(field, location, "a value", decimal_comma=True) for field in fields]
    return class_field, Row(values, fields[-1].isdecimal())


def _class_name(index: str, where: str, schema: Schema) -> str:
    if schema.names and index in schema.names.values() and not index.isdecimal():
        return index
    number = parse_number(index, where, "the class")
    key = str(int(number))
    if number == int(number):
        if schema.names is None and 0 <= number < MAX_CLASSES:
            return key
        if schema.names and key in schema.names:
            return schema.names[key]
    known = f"among the {len(schema.names)} named ones" if schema.names else "a class number"
    raise BadFileError(where, f"class {index} is not {known}", "Correct the row or the class list.")


def _keypoints(values: list[float], dimensions: int, width: int, height: int) -> list[float]:
    points: list[float] = []
    for start in range(0, len(values), dimensions):
        x, y = values[start : start + 2]
        visibility = (
            values[start + 2] if dimensions == 3 else 0.0 if min(x, y) < 0 or x == y == 0 else 2.0
        )
        points += (x * width, y * height, visibility)
    return points
