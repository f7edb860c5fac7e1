"""Numbers and flags as annotation files spell them."""

import re
from math import isfinite

from hgdata.errors import BadFileError

_THOUSANDS_OR_DECIMALS = re.compile(r"\s*[1-9]\d{0,2},\d{3}\s*")
_NO_SIZE = ("", "none", "null", "nan", "unknown")
MAX_SIDE = 1 << 31


def parse_number(text: object, where: str, what: str, *, decimal_comma: bool = False) -> float:
    """Read a finite number. `decimal_comma` says that `1,234` cannot mean thousands."""
    spelled = str(text)
    if not decimal_comma and _THOUSANDS_OR_DECIMALS.fullmatch(spelled):
        cause = f"{what} is {spelled.strip()}, whose comma may mark decimals or thousands"
        raise BadFileError(where, cause, "Use a decimal point and no thousands separator.")
    try:
        if isfinite(number := float(spelled.replace(",", "."))):
            return number
    except ValueError:
        pass
    found = "missing" if text is None or not spelled.strip() else f"{spelled[:40]!r}, not a number"
    raise BadFileError(where, f"{what} is {found}", "Correct it.")


def parse_size(value: object, where: str) -> int:
    """A recorded width or height, or 0 where there is none."""
    try:
        size = int(value)  # type: ignore[call-overload]
    except TypeError, ValueError:
        unknown = str(value).strip().lower() in _NO_SIZE
        size = 0 if unknown else round(parse_number(value, where, "the image size"))
    return size if 0 < size < MAX_SIDE else 0


def is_true(value: object) -> bool:
    return str(value).strip().lower() in ("1", "1.0", "true", "yes")


def pixel_text(value: float) -> str:
    """A coordinate without a needless `.0` or float noise."""
    return f"{value:.6f}".rstrip("0").rstrip(".")
