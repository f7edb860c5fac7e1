"""Read a text table, or each sheet of a workbook, as CSV text. The file's content decides which."""

import csv
import io
from typing import NamedTuple

from hgdata.errors import BadFileError
from hgdata.files import peek_text, read_bytes, read_head, read_text
from hgdata.limits import MAX_TABLE_BYTES

WORKBOOK_SUFFIXES = ("xlsx", "xlsm", "xlsb", "xls", "ods")
TABLE_SUFFIXES = ("csv", "tsv", *WORKBOOK_SUFFIXES)
HEAD_LENGTH = 1 << 16
"""How much of a table's text is searched for its header."""

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # zip, and OLE's compound file
_HEAD_ROWS = 50


class Sheet(NamedTuple):
    """`location` names the table in messages. A text file's `name` is empty."""

    location: str
    name: str
    text: str


def read_sheets(prefix: str, path: str) -> list[Sheet]:
    """Return the tables in the file at `prefix + path`, without a workbook's empty sheets."""
    if _is_workbook(prefix, path):
        return _read_workbook(prefix, path, None)
    return [Sheet(path, "", read_text(prefix + path, path, MAX_TABLE_BYTES))]


def peek_sheets(prefix: str, path: str) -> list[str]:
    """Return the start of each table's text. An unreadable file has none."""
    try:
        if _is_workbook(prefix, path):
            return [sheet.text for sheet in _read_workbook(prefix, path, _HEAD_ROWS)]
    except BadFileError:
        return []
    return [peek_text(prefix + path, HEAD_LENGTH)]


def _is_workbook(prefix: str, path: str) -> bool:
    return read_head(prefix + path, path, 4) in _WORKBOOK_SIGNATURES


def _read_workbook(prefix: str, path: str, max_rows: int | None) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    content = io.BytesIO(read_bytes(prefix + path, path, MAX_TABLE_BYTES))
    sheets = []
    try:
        workbook = CalamineWorkbook.from_filelike(content)
        for metadata in workbook.sheets_metadata:
            if metadata.typ != SheetTypeEnum.WorkSheet:
                continue
            # Empty leading rows are kept so that line numbers are the sheet's row numbers, and
            # errors such as #REF! so that they do not pass for an image without boxes.
            sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False, nrows=max_rows, preserve_errors=True)
            text = io.StringIO()
            csv.writer(text).writerows(map(_format_cell, row) for row in rows)
            if rows:
                sheets.append(Sheet(f"{path}[{metadata.name}]", metadata.name, text.getvalue()))
    except (CalamineError, OSError) as error:
        hint = "Save it again as .xlsx without a password, or as CSV."
        raise BadFileError(path, f"cannot be read as a workbook ({error})", hint) from None
    return sheets


def _format_cell(cell: object) -> str:
    """Return a cell's text. Workbooks store the class or file name `7` as the float 7.0."""
    if isinstance(cell, float):
        return str(int(cell) if cell.is_integer() else cell)
    return str(getattr(cell, "value", cell))  # an error has its text as `value`
