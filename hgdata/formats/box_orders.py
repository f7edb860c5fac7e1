"""The orders in which files list a box's coordinates, and the check for a wrongly assumed one."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from hgdata.errors import BadFileError
from hgdata.manifest.model import Box

_OVERHANG_TOLERANCE = 0.02  # of the image's side
_MIN_INVALID_BOXES = 2
# Corners read as a corner and a size leave the image only if their centre is right of or below
# the image's, so a wrong order need not invalidate the majority.
_MIN_INVALID_FRACTION = 1 / 3
_MIN_ALTERNATIVE_FRACTION = 0.98


class BoxOrder(NamedTuple):
    """One meaning of a box's values. `to_xyxy` takes them as positional arguments."""

    description: str
    to_xyxy: Callable[..., Box]


class RecordedBox(NamedTuple):
    """A box's values as a file lists them, with the image's size in the same unit."""

    values: Sequence[float]
    image_width: float = 1
    image_height: float = 1


XYXY = BoxOrder("x1, y1, x2, y2", lambda x1, y1, x2, y2: (x1, y1, x2, y2))
XYWH = BoxOrder("x, y, width, height", lambda x, y, w, h: (x, y, x + w, y + h))
CXCYWH = BoxOrder(
    "centre x, centre y, width, height",
    lambda x, y, w, h: (x - w / 2, y - h / 2, x + w / 2, y + h / 2),
)
YXYX = BoxOrder("y1, x1, y2, x2", lambda y1, x1, y2, x2: (x1, y1, x2, y2))
XXYY = BoxOrder("x1, x2, y1, y2", lambda x1, x2, y1, y2: (x1, y1, x2, y2))
BOX_ORDERS = (XYXY, XYWH, CXCYWH, YXYX, XXYY)


def check_box_order(
    boxes: Sequence[RecordedBox],
    assumed: BoxOrder,
    location: str,
    alternatives: Iterable[BoxOrder] = BOX_ORDERS,
) -> None:
    """Raise BadFileError if many boxes are invalid in the `assumed` order, but valid in another.

    Boxes that no order puts inside the image simply overhang it, and are left to be clipped.
    """
    invalid_count = sum(not is_inside_image(box, assumed) for box in boxes)
    if invalid_count < max(_MIN_INVALID_BOXES, _MIN_INVALID_FRACTION * len(boxes)):
        return
    for order in alternatives:
        valid_count = sum(is_inside_image(box, order) for box in boxes)
        if valid_count >= _MIN_ALTERNATIVE_FRACTION * len(boxes):
            raise BadFileError(
                location,
                f"{invalid_count} of {len(boxes)} sampled boxes leave the image or are reversed "
                f"as ({assumed.description}), but {valid_count} are valid as ({order.description})",
                f"Rewrite the boxes as ({assumed.description}). If they are in that order already, "
                "clip them to the image.",
            )


def is_inside_image(box: RecordedBox, order: BoxOrder) -> bool:
    """Return whether the box, read in `order`, has ordered corners inside its image."""
    x1, y1, x2, y2 = order.to_xyxy(*box.values)
    margin_x = _OVERHANG_TOLERANCE * box.image_width
    margin_y = _OVERHANG_TOLERANCE * box.image_height
    return (
        -margin_x <= x1 <= x2 <= box.image_width + margin_x
        and -margin_y <= y1 <= y2 <= box.image_height + margin_y
    )
