"""Find the header of a table of boxes, and tell what its columns mean."""

import csv
import io
import re
from itertools import islice
from typing import NamedTuple

DELIMITERS = ",;\t|"
_TITLE_ROWS = 20
_ALIASES = {
    "filename": "filename file filepath imagepath imagename imagefile image img path imageid frame",
    "class": "class classname label labelname category categoryname name classid",
    "width": "width imagewidth imgwidth",
    "height": "height imageheight imgheight",
    "xmin": "xmin x1 left bboxx bboxleft",
    "ymin": "ymin y1 top bboxy bboxtop",
    "xmax": "xmax x2 right",
    "ymax": "ymax y2 bottom",
    "box_width": "bboxwidth boxwidth bboxw w",
    "box_height": "bboxheight boxheight bboxh h",
    **{name: name for name in ("x3", "y3", "x4", "y4")},  # with x1 to y2, a quadrilateral
    "angle": "angle rotation theta",
    "subset": "subset split set",
    "ignore": "ignore iscrowd difficult",
    "score": "score confidence",
    "image_label": "imagelabel",
    "subject": "subject",
    "group": "group",
}
_RETINANET_ROW = re.compile(r".+\.[A-Za-z]{3,4}(\0-?[\d.]+){4}\0.+|.+\.[A-Za-z]{3,4}\0{5}")
_RETINANET_COLUMNS = ["filename", "xmin", "ymin", "xmax", "ymax", "class"]


class Header(NamedTuple):
    delimiter: str
    rows_before_data: int
    titles: list[str]
    columns: dict[str, int]  # meaning to position


def rows_of(text: str, delimiter: str) -> csv._reader:  # type: ignore[name-defined]
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )


def find_header(text: str) -> Header | None:
    """The first row, under any usual separator, that names an image column and a box."""
    for delimiter in DELIMITERS:
        try:
            for number, row in enumerate(islice(rows_of(text, delimiter), _TITLE_ROWS)):
                if columns := _meanings(row):
                    return Header(delimiter, number + 1, [title.strip() for title in row], columns)
                if number == 0 and _RETINANET_ROW.fullmatch("\0".join(row)):  # it has no header
                    return Header(delimiter, 0, _RETINANET_COLUMNS, _meanings(_RETINANET_COLUMNS))
        except csv.Error:
            continue
    return None


def _meanings(row: list[str]) -> dict[str, int]:
    titles = [re.sub(r"[\W_]", "", title.lower()) for title in row]
    columns = {}
    for meaning, aliases in _ALIASES.items():
        if alias := next((each for each in aliases.split() if each in titles), None):
            columns[meaning] = titles.index(alias)
    if {"x0", "y0", "x1", "y1"} <= set(titles) and "xmax" not in columns:
        corners = {"xmin": "x0", "ymin": "y0", "xmax": "x1", "ymax": "y1"}
        columns.update({meaning: titles.index(title) for meaning, title in corners.items()})
    if not {"x3", "y3", "x4", "y4"} <= columns.keys():
        columns = {k: index for k, index in columns.items() if k not in ("x3", "y3", "x4", "y4")}
    has_far_corner = {"xmax", "ymax"} <= columns.keys()
    if not has_far_corner and "box_width" not in columns and {"width", "height"} <= columns.keys():
        columns["box_width"], columns["box_height"] = columns.pop("width"), columns.pop("height")
    has_extent = has_far_corner or {"box_width", "box_height"} <= columns.keys()
    return columns if has_extent and {"filename", "xmin", "ymin"} <= columns.keys() else {}
