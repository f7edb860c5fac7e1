"""Decode COCO's JSON into records that keep every key, known or not."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from hgdata.errors import BadFileError
from hgdata.limits import MAX_RECORD_KEYS


class ImageRecord(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    id: int | float | str
    file_name: str | None = None
    width: Any = 0
    height: Any = 0


class AnnotationRecord(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """Values are checked later, one record at a time, so that --skip-bad can drop just that one."""

    id: Any = None
    image_id: int | float | str | None = None
    category_id: int | float | str | None = None
    bbox: Any = None
    area: Any = None
    iscrowd: Any = None
    segmentation: msgspec.Raw = msgspec.Raw()  # outlines are most of a file: decode them singly


class Records[Record: (ImageRecord, AnnotationRecord)]:
    """A list of records. Structs take half the time and a third of the memory of dicts."""

    def __init__(self, raw: msgspec.Raw | None, shape: type[Record], key: str, where: str) -> None:
        self.other_keys: list[str] = []
        self._known: int = len(shape.__struct_fields__)
        with decoding(where, key):
            try:
                records = msgspec.json.decode(raw or b"null", type=list[shape] | None)  # type: ignore[valid-type]
            except msgspec.ValidationError:
                assert raw
                records = self._with_other_keys(raw, shape)
        self.records: list[Record] = records or []

    def drain(self) -> Iterator[Record]:
        """Each record once. Its memory is then free for what is made from it."""
        self.records.reverse()
        while self.records:
            yield self.records.pop()

    def others(self, record: Record) -> dict[str, Any]:
        values = msgspec.structs.astuple(record)[self._known :]
        return {
            k: v for k, v in zip(self.other_keys, values, strict=True) if v is not msgspec.UNSET
        }

    def _with_other_keys(self, raw: msgspec.Raw | bytes, shape: type[Record]) -> Any:
        keys: dict[str, msgspec.Raw] = {}
        for record in msgspec.json.decode(raw, type=list[msgspec.Raw]):
            keys.update(_KEYS.decode(record))
        self.other_keys = [key for key in keys if key not in shape.__struct_fields__]
        if len(self.other_keys) > MAX_RECORD_KEYS:
            raise ValueError(f"its records use over {MAX_RECORD_KEYS} different keys")
        names = {f"other_{number}": key for number, key in enumerate(self.other_keys)}
        fields = [(name, Any, msgspec.UNSET) for name in names]
        if any(map(_ESCAPED.search, self.other_keys)):  # no struct's field can have such a name
            renamed, names = dict(zip(self.other_keys, names, strict=True)), {}
            pairs = (each.items() for each in msgspec.json.decode(raw, type=list[_Keys]))
            raw = msgspec.json.encode([{renamed.get(k, k): v for k, v in each} for each in pairs])
        widened = msgspec.defstruct("Widened", fields, bases=(shape,), rename=names.get)
        return msgspec.json.decode(raw, type=list[widened])  # type: ignore[valid-type]


_Keys = dict[str, msgspec.Raw]
_KEYS = msgspec.json.Decoder(_Keys)
_ESCAPED = re.compile(r'["\\\x00-\x1f]')


@contextmanager
def decoding(where: str, part: str, data: bytes = b"") -> Iterator[None]:
    """Report a failure to decode as a bad file, with its line where `data` is the whole file."""
    try:
        yield
    except UnicodeDecodeError:
        raise BadFileError(where, "is not UTF-8 text", "Save it as UTF-8.") from None
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        cause = f"is not laid out as COCO ({part}: {error})"
        if type(error) is msgspec.DecodeError:
            position = re.search(r"byte (\d+)", str(error))
            line = data.count(b"\n", 0, int(position[1]) if position else None) + 1
            where, cause = f"{where}:{line}" if data else where, f"is not valid JSON ({error})"
        raise BadFileError(where, cause, "Correct it, or export it again.") from None
