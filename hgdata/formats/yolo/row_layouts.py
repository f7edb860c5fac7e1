"""The layouts that the values of a YOLO row can have, and the evidence for each in one row.

After the class, Ultralytics writes a box, a polygon (an oriented box is one of four vertices) or a
box with keypoints. It appends the confidence under `save_conf`, and the track id when tracking.
"""

from math import dist
from typing import Literal, NamedTuple

from hgdata.formats.box_orders import CXCYWH, RecordedBox, is_inside_image
from hgdata.formats.fitting import MAX_FRACTION
from hgdata.manifest.model import envelope

KeypointShape = tuple[int, int]
"""The number of keypoints, and of values per keypoint (2 or 3)."""

BOX_LENGTH = 4
TRIANGLE_LENGTH = 6
_MIN_CONCLUSIVE_KEYPOINTS = 4
_BORDER_TOLERANCE = 0.02
# Keypoints fill a box if their extent and their centre's offset are within these, relative to the
# box's side and to their own extent.
_MIN_KEYPOINT_EXTENT, _MAX_KEYPOINT_EXTENT = 0.4, 1.25
_MAX_KEYPOINT_OFFSET = 0.25
_MAX_KEYPOINT_DISTANCE = 0.6  # from the box's centre, relative to its side


class Row(NamedTuple):
    """The numbers after the class. `ends_with_integer` is true of `1`, but not of `1.0`."""

    values: list[float]
    ends_with_integer: bool


class RowLayout(NamedTuple):
    """What a row's values mean."""

    geometry: Literal["box", "polygon", "pose"]
    has_confidence: bool = False
    has_track_id: bool = False
    keypoint_shape: KeypointShape | None = None

    def get_coordinates(self, row: Row) -> list[float]:
        """Return the row's values without the confidence and the track id."""
        return row.values[: len(row.values) - self.has_confidence - self.has_track_id]

    def is_triangle(self, row: Row) -> bool:
        """Return whether this layout reads the row as a polygon of three vertices."""
        return self.geometry == "polygon" and len(self.get_coordinates(row)) == TRIANGLE_LENGTH

    def __str__(self) -> str:
        geometry = f"a {self.geometry}"
        if self.keypoint_shape:
            geometry = f"a box with keypoints of shape {list(self.keypoint_shape)}"
        return geometry + " + confidence" * self.has_confidence + " + track id" * self.has_track_id


SCORED_BOX = RowLayout("box", has_confidence=True)
TRACKED_BOX = RowLayout("box", has_track_id=True)
_SCORED_AND_TRACKED = RowLayout("box", True, True), RowLayout("polygon", True, True)


def list_possible_layouts(row: Row, keypoint_shape: KeypointShape | None) -> list[RowLayout]:
    """Return the layouts that the number and the ranges of the row's values allow.

    A declared `keypoint_shape` rules out polygons and other shapes.
    """
    layouts = []
    for has_confidence, has_track_id in _list_possible_suffixes(row):
        box = RowLayout("box", has_confidence, has_track_id)
        values = box.get_coordinates(row)
        if len(values) < BOX_LENGTH or max(map(abs, values[:BOX_LENGTH])) > MAX_FRACTION:
            continue
        if len(values) == BOX_LENGTH:
            layouts.append(box)
            continue
        if not keypoint_shape and len(values) % 2 == 0 and _are_fractions(values):
            layouts.append(box._replace(geometry="polygon"))
        for dimensions in (2, 3):
            count, remainder = divmod(len(values) - BOX_LENGTH, dimensions)
            if remainder or keypoint_shape not in (None, (count, dimensions)):
                continue
            if _are_fractions(values[4::dimensions] + values[5::dimensions]):
                layouts.append(box._replace(geometry="pose", keypoint_shape=(count, dimensions)))
    return layouts


def select_supported_layouts(row: Row, layouts: list[RowLayout]) -> list[RowLayout]:
    """Return those of the possible `layouts` that the row's geometry supports."""
    poses = [layout for layout in layouts if layout.geometry == "pose"]
    for is_conclusive in (_has_visibility_flags, _keypoints_fill_box):
        if conclusive := [layout for layout in poses if is_conclusive(row, layout)]:
            return conclusive
    supported = [
        layout
        for layout in layouts
        if layout.geometry != "pose" or _keypoints_are_inside_box(row, layout)
    ]
    if starts_with_valid_box(
        row
    ):  # a box and unknown columns is likelier than a predicted triangle
        supported = [
            layout
            for layout in supported
            if not (layout.is_triangle(row) and (layout.has_confidence or layout.has_track_id))
        ]
    tracked = next((layout for layout in supported if layout in _SCORED_AND_TRACKED), None)
    if tracked and (polygon := RowLayout("polygon")) in supported:
        ends_with_vertex = _ends_with_vertex(row, tracked)
        if ends_with_vertex is not None:
            supported.remove(tracked if ends_with_vertex else polygon)
    return supported


def starts_with_valid_box(row: Row) -> bool:
    """Return whether the first four values are a box inside the image."""
    return is_inside_image(RecordedBox(row.values[:BOX_LENGTH]), CXCYWH)


def _list_possible_suffixes(row: Row) -> list[tuple[bool, bool]]:
    """Return each (has_confidence, has_track_id) that the last two values allow."""
    previous, last = row.values[-2:]
    suffixes = [(False, False)]
    if 0 <= last <= 1:
        suffixes.append((True, False))
    if last >= 0 and last.is_integer() and (row.ends_with_integer or last > 1):
        suffixes.append((False, True))
        if 0 < previous <= 1 and last >= 1:
            suffixes.append((True, True))
    return suffixes


def _are_fractions(values: list[float]) -> bool:
    return min(values) > -MAX_FRACTION and max(values) < MAX_FRACTION


def _ends_with_vertex(row: Row, tracked: RowLayout) -> bool | None:
    """Return whether a row that ends in `x 1` ends with a vertex on the image's bottom border.

    The alternative is `tracked`: a confidence and track id 1. None means that both are plausible.
    """
    others = tracked.get_coordinates(row)
    neighbours = others[:2], others[-2:]
    if any(y >= 1 - _BORDER_TOLERANCE for _, y in neighbours):
        return True
    if tracked.geometry == "box":
        return not starts_with_valid_box(row)
    x1, y1, x2, y2 = envelope(others)
    edge_length = max(dist(vertex, row.values[-2:]) for vertex in neighbours)
    return False if edge_length > dist((x1, y1), (x2, y2)) else None


def _has_visibility_flags(row: Row, layout: RowLayout) -> bool:
    """Return whether every third value is 0, 1 or 2, beyond what vertices on a border explain."""
    assert layout.keypoint_shape
    count, dimensions = layout.keypoint_shape
    values = layout.get_coordinates(row)
    flags = set(values[6::3])
    if dimensions != 3 or not flags <= {0, 1, 2}:
        return False
    is_whole_odd_row = len(values) == len(row.values) and len(values) % 2 == 1
    return 2 in flags or count >= _MIN_CONCLUSIVE_KEYPOINTS or is_whole_odd_row


def _keypoints_fill_box(row: Row, layout: RowLayout) -> bool:
    """Return whether the keypoints surround the box's centre, at about the box's size.

    In a polygon, that centre would be the first vertex, which the others do not surround.
    """
    coordinates = _get_keypoint_coordinates(row, layout)
    if len(coordinates) < 2 * _MIN_CONCLUSIVE_KEYPOINTS:
        return False
    x1, y1, x2, y2 = envelope(coordinates)
    x, y, width, height = row.values[:BOX_LENGTH]
    return all(
        _MIN_KEYPOINT_EXTENT * side <= high - low <= _MAX_KEYPOINT_EXTENT * side
        and abs((low + high) / 2 - centre) <= _MAX_KEYPOINT_OFFSET * (high - low)
        for low, high, centre, side in ((x1, x2, x, width), (y1, y2, y, height))
    )


def _keypoints_are_inside_box(row: Row, layout: RowLayout) -> bool:
    """Return whether the keypoints are inside a valid box, which a polygon may be by chance."""
    x, y, width, height = row.values[:BOX_LENGTH]
    if abs(width - x) < width / 2 and abs(height - y) < height / 2:
        return False  # as with the first two vertices of any small polygon
    coordinates = _get_keypoint_coordinates(row, layout)
    if not (coordinates and starts_with_valid_box(row)):
        return False
    x1, y1, x2, y2 = envelope(coordinates)
    return (
        max(x - x1, x2 - x) <= _MAX_KEYPOINT_DISTANCE * width
        and max(y - y1, y2 - y) <= _MAX_KEYPOINT_DISTANCE * height
    )


def _get_keypoint_coordinates(row: Row, layout: RowLayout) -> list[float]:
    """Return x, y, x, y, ... without the keypoints at (0, 0), which marks a missing one."""
    assert layout.keypoint_shape
    values, step = layout.get_coordinates(row), layout.keypoint_shape[1]
    points = zip(values[4::step], values[5::step], strict=True)
    return [value for point in points if any(point) for value in point]
