"""Check a sample's annotations against its image: size, EXIF orientation and borders."""

from collections.abc import Callable, Iterable
from functools import partial
from math import isfinite
from typing import Literal

from hgdata.errors import BadFileError
from hgdata.formats.scan import ReadOptions
from hgdata.manifest.model import Object, Sample, envelope, pack_floats, unpack_floats
from hgdata.media.headers import ImageHeader, displayed_size
from hgdata.media.orientation import displayed_point
from hgdata.report import Finding, Report

SizeTells = Literal["frame", "little", "nothing"]
"""What a format's size says of the way up that an image was labelled.

VOC tools record the frame they drew on. Label Studio's COCO records the stored size of a photo that
it showed upright. YOLO records no size at all.
"""

SIZE_SLACK = 1  # pixels by which a resize's rounding, or VOC's size + 1, may be off
MAX_FRACTION = 2.0  # a box may overhang its image, but not by a whole image
_ROUNDING_NOISE = 0.01

SIZE_CORRECTED = Finding("repair", "size-corrected", "missing or wrong sizes taken from the image")
RESCALED = Finding("repair", "boxes-rescaled", "images whose boxes were rescaled to the real size")
TURNED = Finding("repair", "boxes-turned", "images whose boxes were turned by their EXIF tag")
REVERSED = Finding("repair", "corners-reversed", "boxes with reversed corners, put in order")
CLIPPED = Finding("repair", "box-clipped", "boxes clipped to the image")
OUTSIDE = Finding("aside", "box-outside", "boxes that reach over a pixel outside their image")
EMPTY = Finding("loss", "box-empty", "boxes with no area, left out")
MASK_LOST = Finding("loss", "mask-not-moved", "RLE masks left out of turned or rescaled images")
TAKEN_AS_DISPLAYED = Finding(
    "warning",
    "exif-assumed-displayed",
    "images with an EXIF rotation, taken as labelled upright (else pass --exif-frame stored)",
)
TAKEN_AS_STORED = Finding(
    "warning",
    "exif-assumed-stored",
    "images with an EXIF rotation, taken as labelled unrotated (else pass --exif-frame displayed)",
)


def fit_to_image(
    sample: Sample,
    header: ImageHeader | None,
    where: str,
    options: ReadOptions,
    report: Report,
    size_tells: SizeTells = "little",
) -> Sample:
    """Finish a sample that a reader has just made, whose size is the recorded one, or 0."""
    if header is None:
        if sample.width <= 0 or sample.height <= 0:
            cure = "Put the images beside the annotations, or name their folder with --media-root."
            raise BadFileError(where, f"records no size, and {sample.path} is not there", cure)
    elif header[2] != 1:
        _fit_tagged(sample, header, where, options, report, size_tells)
    elif sample.width != header[0] or sample.height != header[1]:
        _fit_size(sample, header[0], header[1], where, options, report)
    width, height = sample.width, sample.height
    for each in sample.objects:
        x1, y1, x2, y2 = each.box  # type: ignore[misc]
        if not (0 <= x1 < x2 <= width and 0 <= y1 < y2 <= height):
            sample.objects = [
                o for o in sample.objects if _repair(o, sample, where, options, report)
            ]
            break
    return sample


def are_fractions(samples: Iterable[Sample]) -> bool:
    """Whether all boxes run from 0 to about 1, which no set of boxes in pixels does."""
    has_decimals = False
    for sample, box in ((s, each.box) for s in samples for each in s.objects if each.box):
        if max(box[:2]) > 1 or max(box) > MAX_FRACTION or 0 < sample.width <= MAX_FRACTION:
            return False
        has_decimals = has_decimals or any(value % 1 for value in box)
    return has_decimals


def _fit_tagged(
    sample: Sample,
    header: ImageHeader,
    where: str,
    options: ReadOptions,
    report: Report,
    size_tells: SizeTells,
) -> None:
    stored, displayed = header[:2], displayed_size(header)
    sideways = size_tells != "nothing" and not _near(stored, displayed)
    recorded = sample.width, sample.height
    # The recorded size may be that of another resolution, so it is its shape that tells.
    is_recorded = sideways and min(recorded) > 0 and recorded[0] != recorded[1]
    shaped_as_stored = is_recorded and (recorded[0] > recorded[1]) == (stored[0] > stored[1])
    width, height = recorded if shaped_as_stored else stored
    fits_stored, fits_displayed = (
        _all_inside(sample, width, height),
        _all_inside(sample, height, width),
    )
    if not sample.objects or (is_recorded and not shaped_as_stored):
        frame = "displayed"
    elif sideways and fits_stored != fits_displayed:
        frame = "stored" if fits_stored else "displayed"
    elif options.exif_frame:
        frame = options.exif_frame
    elif not shaped_as_stored:
        frame = "displayed"
        report.count(TAKEN_AS_DISPLAYED, sample.path)
    elif size_tells == "frame":
        frame = "stored"
        report.count(TAKEN_AS_STORED, sample.path)
    else:
        raise BadFileError(
            where,
            f"{sample.path} has an EXIF rotation, and its boxes fit both ways up",
            "Pass --exif-frame displayed if it was labelled upright (Label Studio), else stored.",
        )
    if frame == "stored":
        _fit_size(sample, *stored, where, options, report)
        _move(sample, partial(displayed_point, header), report)
        report.count(TURNED, sample.path)
    elif shaped_as_stored:
        sample.width, sample.height = recorded[::-1]
        report.count(SIZE_CORRECTED, sample.path, times=sample.width == displayed[0])
        _fit_size(sample, *displayed, where, options, report)
    elif size_tells != "nothing":
        _fit_size(sample, *displayed, where, options, report)
    sample.width, sample.height = displayed


def _fit_size(
    sample: Sample, width: int, height: int, where: str, options: ReadOptions, report: Report
) -> None:
    recorded = sample.width, sample.height
    if recorded == (width, height):
        return
    harmless = min(recorded) <= 0 or _near(recorded, (width, height)) or not sample.objects
    if harmless or options.size_mismatch == "keep":
        report.count(SIZE_CORRECTED, sample.path)
    elif options.size_mismatch == "rescale":
        _move(sample, lambda x, y: (x * width / recorded[0], y * height / recorded[1]), report)
        report.count(RESCALED, sample.path)
    else:
        raise BadFileError(
            where,
            f"records {recorded[0]} x {recorded[1]}, but {sample.path} is {width} x {height}",
            "Pass --size-mismatch rescale if the image was resized after labelling, "
            "or --size-mismatch keep if only the recorded size is wrong.",
        )
    sample.width, sample.height = width, height


def _near(size: tuple[int, int], other: tuple[int, int]) -> bool:
    return abs(size[0] - other[0]) <= SIZE_SLACK and abs(size[1] - other[1]) <= SIZE_SLACK


def _all_inside(sample: Sample, width: int, height: int) -> bool:
    boxes = [each.box for each in sample.objects if each.box]
    return all(
        max(x1, x2) <= width + SIZE_SLACK and max(y1, y2) <= height + SIZE_SLACK
        for x1, y1, x2, y2 in boxes
    )


def _move(
    sample: Sample, to: Callable[[float, float], tuple[float, float]], report: Report
) -> None:
    def moved(flat: list[float]) -> list[float]:
        return [value for point in map(to, flat[::2], flat[1::2], strict=True) for value in point]

    for each in sample.objects:
        if each.box and all(map(isfinite, each.box)):
            each.box = envelope(moved(list(each.box)))
        if each.outlines:
            each.outlines = [pack_floats(moved(unpack_floats(part))) for part in each.outlines]
        if points := unpack_floats(each.keypoints):
            for start in range(0, len(points), 3):
                if points[start + 2]:
                    points[start : start + 2] = to(points[start], points[start + 1])
            each.keypoints = pack_floats(points)
        if each.extra:
            each.extra.pop("area", None)
            if each.extra.pop("segmentation", None):
                report.count(MASK_LOST, sample.path)


def _repair(item: Object, sample: Sample, where: str, options: ReadOptions, report: Report) -> bool:
    """Order and clip the box, and say whether any of it is left."""
    assert item.box
    if not all(map(isfinite, item.box)):
        raise BadFileError(where, f"a {item.label} box has the corners {item.box}", "Correct it.")
    x1, y1, x2, y2 = ordered = envelope(item.box)
    if ordered != item.box:
        report.count(REVERSED, sample.path)
    if not options.clips_boxes:
        item.box = ordered
        return True
    width, height = float(sample.width), float(sample.height)
    if x1 > width + SIZE_SLACK or y1 > height + SIZE_SLACK or min(x2, y2) < -SIZE_SLACK:
        raise BadFileError(
            where,
            f"the {item.label} box ({x1:g}, {y1:g}, {x2:g}, {y2:g}) lies wholly outside "
            f"{sample.path}, which is {sample.width} x {sample.height}",
            "Check that these labels belong to this image, and correct or remove the box.",
        )
    if any(unpack_floats(item.keypoints)[2::3]):  # points in a line still need a box
        x1, x2 = (x1 - 0.5, x2 + 0.5) if x1 == x2 else (x1, x2)
        y1, y2 = (y1 - 0.5, y2 + 0.5) if y1 == y2 else (y1, y2)
    item.box = box = max(x1, 0.0), max(y1, 0.0), min(x2, width), min(y2, height)
    if box[0] >= box[2] or box[1] >= box[3]:
        report.count(EMPTY, sample.path)
        return False
    cut = max(abs(before - after) for before, after in zip(ordered, box, strict=True))
    if cut > _ROUNDING_NOISE:
        report.count(OUTSIDE, sample.path, times=cut > SIZE_SLACK + _ROUNDING_NOISE)
        report.count(CLIPPED, sample.path)
        if item.extra and not item.outlines and "segmentation" not in item.extra:
            item.extra.pop("area", None)
    return True
