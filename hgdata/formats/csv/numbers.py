"""Parse a table's numbers, in which `.` and `,` may each mark decimals or thousands."""

import csv
import re
from contextlib import suppress
from functools import cached_property
from itertools import islice

from hgdata.errors import BadFileError
from hgdata.formats.csv.columns import Header, rows_of
from hgdata.formats.values import parse_number

_SIZE_COLUMNS = ("width", "height")
_BOX_COLUMNS = ("xmin", "ymin", "xmax", "ymax", "box_width", "box_height")
_AMBIGUOUS_NUMBER = re.compile(r"-?([1-9]\d{0,2})([.,])(\d{3})")
_DECIMAL_NUMBER = re.compile(r"-?[\d.,]*([.,])\d+")
_GROUPED_DECIMAL_NUMBER = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}(?!\1)[.,]\d+")
_MAX_THOUSANDS = 65  # no image is wider than JPEG's limit of 65,535 pixels
_OTHER_MARK = {".": ",", ",": "."}


class NumberParser:
    """Reads `1.100` and `1,100` by the decimal mark that the table's other numbers show."""

    def __init__(self, text: str, header: Header) -> None:
        self._text, self._header = text, header

    def parse(self, field: str | None, location: str, column: str) -> float:
        """Return the field's value, or raise BadFileError if it is invalid or ambiguous."""
        return parse_number(self.normalize(field, location, column), location, column)

    def normalize(self, field: str | None, location: str, column: str) -> str | None:
        """Return `field` without a thousands separator, and with any decimal mark unambiguous."""
        if field is None or field.isdecimal():
            return field
        if grouped := _GROUPED_DECIMAL_NUMBER.fullmatch(field):
            return field.replace(grouped[1], "").replace(",", ".")
        if not (ambiguous := _AMBIGUOUS_NUMBER.fullmatch(field)):
            return field
        mark, delimiter = ambiguous[2], self._header.delimiter
        if mark == "." and delimiter == ",":
            return field
        # Semicolons are the delimiter of locales that write a decimal comma, but also of scripts.
        decimal_mark = self._decimal_mark or ("." if mark == "." and delimiter != ";" else None)
        if decimal_mark is None:
            raise BadFileError(
                location,
                f"{column} is {field}, whose {mark!r} may mark decimals or thousands",
                "Save the table with commas between fields, decimal points and no thousands "
                "separator.",
            )
        return field.replace(mark, "." if mark == decimal_mark else "")

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The one mark that the table's numbers show, or None if they show neither or both."""
        header = self._header
        marks: set[str | None] = set()
        columns = [(name, header.columns.get(name)) for name in (*_SIZE_COLUMNS, *_BOX_COLUMNS)]
        rows = islice(rows_of(self._text, header.delimiter), header.rows_before_data, None)
        with suppress(csv.Error):  # the reader reports it on reaching that row
            for row in rows:
                marks.update(
                    _infer_decimal_mark(row[index].strip(), is_size=name in _SIZE_COLUMNS)
                    for name, index in columns
                    if index is not None and index < len(row)
                )
        marks.discard(None)
        return marks.pop() if len(marks) == 1 else None


def _infer_decimal_mark(field: str, *, is_size: bool) -> str | None:
    """Return the decimal mark that one field proves, if any. An image's size is an integer."""
    if ambiguous := _AMBIGUOUS_NUMBER.fullmatch(field):
        thousands, mark, rest = ambiguous.groups()
        if int(thousands) > _MAX_THOUSANDS:
            return mark
        return _OTHER_MARK[mark] if is_size and int(rest) else None
    decimal = _DECIMAL_NUMBER.fullmatch(field)
    return decimal[1] if decimal else None
