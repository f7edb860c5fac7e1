"""Read a table with one row per box, such as TensorFlow's, Roboflow's or RetinaNet's."""

import csv
from collections import defaultdict
from itertools import islice

from hgdata.errors import BadFileError
from hgdata.formats.box_orders import XYWH, XYXY
from hgdata.formats.claims import Table
from hgdata.formats.class_lists import ordered_classes
from hgdata.formats.csv.cells import unescaped
from hgdata.formats.csv.columns import Header, find_header, rows_of
from hgdata.formats.csv.numbers import NumberParser
from hgdata.formats.csv.sheets import HEAD_LENGTH, TABLE_SUFFIXES, Sheet, read_sheets
from hgdata.formats.detection import box_tables
from hgdata.formats.fitting import are_fractions
from hgdata.formats.layout import subset_called, subset_in, subsets_of_files
from hgdata.formats.scan import Contents, Scan
from hgdata.formats.tabulated import TableReading
from hgdata.formats.unread_files import FILES_NOT_READ
from hgdata.formats.values import is_true, parse_number, parse_size
from hgdata.manifest.model import Box, Object, Sample, envelope, pack_floats
from hgdata.report import Finding

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_CORNER_AND_SIZE = ("xmin", "ymin", "box_width", "box_height")
_QUADRILATERAL = (*_CORNERS, "x3", "y3", "x4", "y4")
_FIX_ROW = "Correct or remove the row."
UNNAMED_CLASS = "object"

FRACTIONS = Finding(
    "repair", "csv-fractions", "tables whose boxes were read as fractions of the image"
)
NO_CLASS = Finding(
    "warning", "csv-no-class", f"tables with no class column, read as {UNNAMED_CLASS!r}"
)


def read(scan: Scan) -> Contents:
    reading = TableReading(scan)
    files = box_tables(scan) or scan.annotation_paths(*TABLE_SUFFIXES)
    scan.used_paths.update(files)
    subsets = subsets_of_files(files)
    tables = []
    for path in files:
        try:
            tables += _read_file(scan, path, subsets[path])
        except BadFileError as error:
            scan.report.refuse(*error.problems)
    contents = reading.finish(tables, [])
    used = {each.label for sample in contents.samples for each in sample.objects}
    used.update(sample.label for sample in contents.samples if sample.label)
    contents.classes = ordered_classes(scan.tree, used)
    return contents


def _read_file(scan: Scan, where: str, file_subset: str | None) -> list[Table]:
    """Return the tables of a text file, or of each sheet of a workbook that has boxes."""
    sheets = read_sheets(scan.tree.prefix, where)
    headers = [find_header(sheet.text[:HEAD_LENGTH]) for sheet in sheets]
    if not any(headers):
        raise BadFileError(
            where,
            "has no header that names an image and a box (bare x and y could be corner or centre)",
            "Name the columns filename, class, xmin, ymin, xmax, ymax.",
        )
    tables = []
    for sheet, header in zip(sheets, headers, strict=True):
        if header:
            tables += _read_sheet(scan, sheet, header, subset_called(sheet.name) or file_subset)
        else:
            scan.report.count(FILES_NOT_READ, sheet.location)
    # Images are looked up relative to the file, so a table is named by its path alone.
    return [table._replace(where=where) for table in tables]


def _read_sheet(scan: Scan, sheet: Sheet, header: Header, file_subset: str | None) -> list[Table]:
    """Return a table for each subset in `sheet`. `file_subset` is that of rows that name none."""
    where, text = sheet.location, sheet.text
    numbers = NumberParser(text, header)
    if "class" not in header.columns:
        scan.report.count(NO_CLASS, where)
    samples: dict[tuple[str | None, str], Sample] = {}
    bad = set()
    rows = rows_of(text, header.delimiter)
    try:
        for row in islice(rows, header.rows_before_data, None):
            cells = [cell.strip() for cell in row]
            if (
                not any(cells)
                or cells == header.titles
                or (cells[0][:1] == "#" and not any(cells[1:]))
            ):
                continue
            named = {
                meaning: unescaped(cells[i])
                for meaning, i in header.columns.items()
                if i < len(cells)
            }
            try:
                _read_row(
                    cells,
                    named,
                    header,
                    numbers,
                    f"{where}:{rows.line_num}",
                    file_subset,
                    samples,
                    scan.name,
                )
            except BadFileError as error:
                scan.report.refuse(*error.problems)
                bad.add(named.get("filename"))
    except csv.Error as error:
        raise BadFileError(
            f"{where}:{rows.line_num}", f"is not valid CSV ({error})", _FIX_ROW
        ) from None
    by_subset: dict[str | None, list[Sample]] = defaultdict(list)
    for (subset, name), sample in samples.items():
        if name not in bad:
            by_subset[subset].append(sample)
    in_fractions = are_fractions(samples.values())  # as TensorFlow and Open Images write them
    scan.report.count(FRACTIONS, where, times=in_fractions)
    order = None if "x3" in header.columns else XYXY if "xmax" in header.columns else XYWH
    if in_fractions and order is None:
        raise BadFileError(where, "has quadrilaterals from 0 to 1", "Write them in pixels.")
    return [
        Table(where, subset, members, in_fractions, order) for subset, members in by_subset.items()
    ]


def _read_row(
    cells: list[str],
    named: dict[str, str],
    header: Header,
    numbers: NumberParser,
    where: str,
    subset: str | None,
    samples: dict[tuple[str | None, str], Sample],
    source: str,
) -> None:
    if any(cells[len(header.titles) :]):
        raise BadFileError(
            where, f"has {len(cells)} cells under {len(header.titles)} titles", _FIX_ROW
        )
    if not (name := named.get("filename")):
        raise BadFileError(where, "names no image", _FIX_ROW)
    if named.get("subset") and not (subset := subset_in(named["subset"])):
        raise BadFileError(where, f"has the subset {named['subset']!r}", "Use train, val or test.")
    size = (
        parse_size(numbers.normalize(named.get("width"), where, "width"), where),
        parse_size(numbers.normalize(named.get("height"), where, "height"), where),
    )
    sample = samples.get((subset, name))
    if sample is None:
        sample = samples[subset, name] = Sample("", source, name, *size, [])
        sample.subject, sample.group = named.get("subject") or None, named.get("group") or None
        sample.label = named.get("image_label") or None
    elif any(size) and size != (sample.width, sample.height):
        cause = f"gives {name} another size than an earlier row does"
        raise BadFileError(where, cause, "Width and height must be the image's, in every row.")
    box, polygon = _read_geometry(named, header, numbers, where)
    label = named.get("class", UNNAMED_CLASS if "class" not in header.columns else "")
    if box is None:
        sample.label = sample.label or named.get("class") or None
    elif not label:
        raise BadFileError(where, "has a box but no class", _FIX_ROW)
    else:
        known = header.columns.values()
        pairs = enumerate(zip(header.titles, cells, strict=False))
        extra = {
            title: unescaped(cell)
            for i, (title, cell) in pairs
            if title and cell and i not in known
        }
        item = Object(label, box, extra=extra or None, ignore=is_true(named.get("ignore")))
        item.outlines = [pack_floats(polygon)] if polygon else None
        if named.get("score"):
            item.score = parse_number(named["score"], where, "score", decimal_comma=True)
        sample.objects.append(item)


def _read_geometry(
    fields: dict[str, str], header: Header, numbers: NumberParser, location: str
) -> tuple[Box | None, list[float] | None]:
    """Return the row's box, and its polygon if the table has four vertices. Both may be None."""
    columns: tuple[str, ...] = _CORNERS if "xmax" in header.columns else _CORNER_AND_SIZE
    if "x3" in header.columns:
        columns = _QUADRILATERAL
    if not any(map(fields.get, columns)):
        return None, None
    values = [numbers.parse(fields.get(column), location, column) for column in columns]
    if columns is _QUADRILATERAL:
        return envelope(values), values
    if fields.get("angle") and parse_number(
        fields["angle"], location, "the angle", decimal_comma=True
    ):
        raise BadFileError(
            location,
            f"has the angle {fields['angle']}, whose unit, direction and pivot are unknown",
            "Give a rotated box as four vertices, x1, y1 to x4, y4. If the angle does not rotate "
            "the box, rename its column.",
        )
    return (XYXY if columns is _CORNERS else XYWH).to_xyxy(*values), None
