"""Choose among the possible layouts of a YOLO row by the evidence of all rows in its dataset."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from hgdata.errors import BadFileError
from hgdata.formats.box_orders import BOX_ORDERS, CXCYWH, BoxOrder, RecordedBox, check_box_order
from hgdata.formats.fitting import MAX_FRACTION
from hgdata.formats.yolo.row_layouts import (
    BOX_LENGTH,
    SCORED_BOX,
    TRACKED_BOX,
    TRIANGLE_LENGTH,
    KeypointShape,
    Row,
    RowLayout,
    list_possible_layouts,
    select_supported_layouts,
    starts_with_valid_box,
)

COMMON_KEYPOINT_COUNTS = (21, 17)
"""Those of a hand, and of a COCO person."""

_MAX_FIRST_TRACK_ID = 10  # trackers count up from 0 or 1, but skip unconfirmed tracks
_MIN_CONFIDENCE_FRACTION = 0.9
_MIN_ROWS_AGAINST_TRIANGLES = 5
_CONFIDENCE_FIRST = BoxOrder(
    f"confidence, {CXCYWH.description}", lambda _, *values: CXCYWH.to_xyxy(*values)
)


class Dialect(NamedTuple):
    """What a sample of a dataset's rows shows about all of them."""

    keypoint_shape: KeypointShape | None  # as declared
    expected_keypoint_counts: tuple[int, ...]  # these break ties
    row_counts: Mapping[RowLayout, int]  # how many rows support each layout
    sixth_value_layout: RowLayout | None  # None if that value is neither confidence nor track id
    allows_triangles: bool

    def choose_layout(self, row: Row, location: str) -> RowLayout:
        """Return the row's layout, or raise BadFileError if none or several fit."""
        layouts = self._list_allowed_layouts(row)
        if self.keypoint_shape:
            layouts = [layout for layout in layouts if layout.keypoint_shape] or layouts
        max_row_count = max((self.row_counts.get(layout, 0) for layout in layouts), default=0)
        layouts = [layout for layout in layouts if self.row_counts.get(layout, 0) == max_row_count]
        if not (max_row_count or self.keypoint_shape):
            layouts = select_supported_layouts(row, layouts)
        if not layouts:
            raise _explain_invalid_row(row, location)
        return layouts[0] if len(layouts) == 1 else self._break_tie(layouts, location)

    def _list_allowed_layouts(self, row: Row) -> list[RowLayout]:
        layouts = list_possible_layouts(row, self.keypoint_shape)
        if len(row.values) == BOX_LENGTH + 1:
            return [layout for layout in layouts if layout == self.sixth_value_layout]
        if self.allows_triangles:
            return layouts
        return [layout for layout in layouts if not layout.is_triangle(row)]

    def _break_tie(self, layouts: list[RowLayout], location: str) -> RowLayout:
        expected = [
            layout
            for layout in layouts
            if layout.keypoint_shape and layout.keypoint_shape[0] in self.expected_keypoint_counts
        ]
        first, *others = expected or layouts
        # A last value that is 1 in every row means the same as a confidence or as a track id.
        as_tracked = first._replace(has_confidence=False, has_track_id=True)
        if others := [layout for layout in others if layout != as_tracked]:
            raise BadFileError(
                location,
                f"could be {first}, or {others[0]}",
                "For keypoints, give kpt_shape in data.yaml. For a polygon, write its last "
                "coordinate with a decimal point, or add a vertex. Else remove the track id.",
            )
        return first


def infer_dialect(
    rows_by_file: list[list[Row]],
    location: str,
    keypoint_shape: KeypointShape | None,
    expected_keypoint_counts: tuple[int, ...],
) -> Dialect:
    """Return the dialect of the sampled rows. Raise BadFileError if their boxes are not YOLO's."""
    rows = [row for file_rows in rows_by_file for row in file_rows]
    _check_boxes([row for row in rows if len(row.values) <= BOX_LENGTH + 1], location)
    row_counts: Counter[RowLayout] = Counter()
    for row in rows:
        layouts = list_possible_layouts(row, keypoint_shape)
        row_counts.update(layouts if keypoint_shape else select_supported_layouts(row, layouts))
    # Nobody labels only triangles, so such rows are boxes with further columns.
    long_rows = [row for row in rows if len(row.values) >= TRIANGLE_LENGTH]
    are_all_boxes = len(long_rows) >= _MIN_ROWS_AGAINST_TRIANGLES and all(
        len(row.values) <= TRIANGLE_LENGTH + 1 and starts_with_valid_box(row) for row in long_rows
    )
    return Dialect(
        keypoint_shape,
        expected_keypoint_counts,
        row_counts,
        _infer_sixth_value_layout(rows_by_file),
        allows_triangles=not are_all_boxes,
    )


def _check_boxes(rows: list[Row], location: str) -> None:
    boxes = [RecordedBox(row.values[:BOX_LENGTH]) for row in rows]
    check_box_order(boxes, CXCYWH, location, BOX_ORDERS)
    confidence_last = BoxOrder(
        f"{CXCYWH.description}, confidence", lambda *values: CXCYWH.to_xyxy(*values[:BOX_LENGTH])
    )
    scored_boxes = [RecordedBox(row.values) for row in rows if len(row.values) > BOX_LENGTH]
    check_box_order(scored_boxes, confidence_last, location, [_CONFIDENCE_FIRST])


def _infer_sixth_value_layout(rows_by_file: list[list[Row]]) -> RowLayout | None:
    """Return the layout of rows with one value after the box, which could also be an angle."""
    values_by_file = [
        [row.values[-1] for row in rows if len(row.values) == BOX_LENGTH + 1]
        for rows in rows_by_file
    ]
    values = [value for file_values in values_by_file for value in file_values]
    are_track_ids = (
        max(values, default=0) > 1
        and all(value >= 0 and value.is_integer() for value in values)
        and min(filter(None, values)) <= _MAX_FIRST_TRACK_ID
        and all(len(set(file_values)) == len(file_values) for file_values in values_by_file)
    )
    if are_track_ids:
        return TRACKED_BOX
    confidence_count = sum(0 <= value <= 1 for value in values)
    return SCORED_BOX if confidence_count >= _MIN_CONFIDENCE_FRACTION * len(values) else None


def _explain_invalid_row(row: Row, location: str) -> BadFileError:
    """Return the error for a row that no layout fits."""
    values = row.values
    largest = max(values[:BOX_LENGTH] if len(values) == BOX_LENGTH + 1 else values, key=abs)
    if abs(largest) > MAX_FRACTION:
        return BadFileError(
            location,
            f"has the value {largest:g}, where YOLO takes fractions of the image size",
            "Write each box as centre x, centre y, width, height from 0 to 1.",
        )
    if len(values) == BOX_LENGTH + 1:
        return BadFileError(
            location,
            f"has the sixth value {values[-1]:g}, in a column that holds neither only confidences "
            "(0 to 1) nor only track ids (integers counted from 1, unique in an image)",
            "If it is an angle, write the box's four corners instead. Else correct or remove it.",
        )
    return BadFileError(
        location,
        f"has {len(values)} numbers, which fit no box, polygon or kpt_shape",
        "Correct the row, or give kpt_shape in data.yaml.",
    )
