"""Read a COCO results file: a list of `image_id`, `category_id`, `bbox` and `score`."""

from collections.abc import Hashable, Sequence
from itertools import chain
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from hgdata.arrays import Floats, Ints
from hgdata.errors import BadFileError, listing
from hgdata.files import read_json
from hgdata.limits import MAX_TABLE_BYTES
from hgdata.manifest.model import Manifest, Sample
from hgdata.report import Finding, Report
from hgdata.scoring.files.names import ELSEWHERE, Names, could_be_names
from hgdata.scoring.files.numbering import classes_of
from hgdata.scoring.found import Found
from hgdata.scoring.part import Part
from hgdata.workers import bulk_work

_Side = Annotated[float, msgspec.Meta(ge=0)]
_SHAPE = 'Each item of its list needs "image_id", "category_id", "bbox" (x, y, w, h) and "score".'
_WHOSE = "Name the dataset, --split and --subset that the model was given, or that very export."


class _Result(msgspec.Struct, gc=False):
    image_id: int | float | str
    category_id: int | float | str
    bbox: tuple[float, float, _Side, _Side]
    score: float
    file_name: str = ""  # Ultralytics adds it


class Keys(NamedTuple):
    """A column of ids, as places among its distinct values."""

    distinct: list[Any]
    places: Ints

    @classmethod
    def of(cls, column: list[Any]) -> Keys:
        places = {key: place for place, key in enumerate(dict.fromkeys(column))}
        return cls(
            list(places), np.fromiter(map(places.__getitem__, column), np.int64, len(column))
        )


class Results(NamedTuple):
    path: str
    images: Keys
    categories: Keys
    corners: Floats
    scores: Floats


def parse_results(path: str) -> Results:
    """It needs no dataset, so a helper can do it while that is read."""
    with bulk_work(1):
        rows = read_json(
            path,
            path,
            list[_Result],
            noun="list of COCO results",
            cure=_SHAPE,
            limit=MAX_TABLE_BYTES,
        )
        boxes = np.fromiter(chain.from_iterable([row.bbox for row in rows]), float).reshape(-1, 4)
        boxes[:, 2:] += boxes[:, :2]
        scores = np.array([row.score for row in rows], float)
        if not (np.isfinite(boxes).all() and np.isfinite(scores).all()):
            raise BadFileError(path, "has a box or score that is not a number", _SHAPE)
        images = Keys.of([row.file_name or row.image_id for row in rows])
        return Results(path, images, Keys.of([row.category_id for row in rows]), boxes, scores)


def found_in(results: Results, part: Part, report: Report) -> Found:
    path, images, categories, corners, scores = results
    indices = _resolve_images(results, part, report)
    if unknown := [str(key) for key in images.distinct if key not in indices]:
        cause = f"has image ids that the {part.subset} part lacks: {listing(unknown, 5)}"
        raise BadFileError(path, cause, _WHOSE)
    samples = np.array(list(indices.values()), np.int64)[images.places]
    numbers = list(map(_as_number, categories.distinct))
    names = classes_of(numbers, _categories, part.whole, part.unmapped, path)
    found = Found(samples, categories.places, corners, scores, list(map(str, numbers)))
    return found.named(part.whole.classes, {str(key): name for key, name in names.items()})


def locate_results(results: Results, part: Part) -> dict[Hashable, int]:
    """Map the image ids that name a scored sample to its index. Empty if any id is unknown."""
    indices = _resolve_images(results, part, Report())
    if len(indices) < len(results.images.distinct):
        return {}
    return {key: index for key, index in indices.items() if index != ELSEWHERE}


def _resolve_images(results: Results, part: Part, report: Report) -> dict[Hashable, int]:
    """Map each known image id of `results` to an index among the scored samples, or ELSEWHERE."""
    keys = results.images.distinct
    known = _image_places(keys, part, results.path, report)
    indices = ((key, known.get(key if key in known else _as_number(key))) for key in keys)
    return {key: index for key, index in indices if index is not None}


def _image_places(used: list[Any], part: Part, path: str, report: Report) -> dict[Any, int]:
    """By the dataset's own ids, else by those that `convert` gives, or by the files' names."""
    scored, whole = part.scored.samples, part.whole.samples
    if own := _own_ids(scored):
        numbered = {sample.coco_id: ELSEWHERE for sample in whole} | own
    else:
        numbered = {number: number - 1 for number in range(1, len(scored) + 1)}
    by_number = {key: numbered.get(_as_number(key)) for key in used}
    are_numbers = None not in by_number.values()
    if not (own and are_numbers) and could_be_names(used, part.whole):
        names = Names(part.scored, part.whole)
        named = {key: place for key in used if (place := names.place_of(key)) is not None}
        if len(named) == len(used) and are_numbers and by_number != named:
            cause = "has image ids that could be the files' names, or their numbers in an export"
            raise BadFileError(path, cause, 'Add a "file_name" to each, or score on that export.')
        numbered = named | numbered if len(named) < len(used) else named
    if are_numbers and len(scored) < len(whole) and not (own and len(numbered) == len(whole)):
        if part.is_one_of_several:
            raise BadFileError(path, "has image ids that fit every fold", "Name its own --fold.")
        text = f"every subset has these image ids, which are taken as those of {part.subset}"
        report.count(Finding("info", "ids-per-subset", text))
    return numbered


def _own_ids(samples: Sequence[Sample]) -> dict[Any, int]:
    places = {sample.coco_id: place for place, sample in enumerate(samples)}
    return places if len(places) == len(samples) and None not in places else {}


def _categories(manifest: Manifest) -> dict[Any, str]:
    recorded = manifest.extra.get("coco", {}).get("categories", {})
    ids = [_as_number(recorded.get(name, {}).get("id")) for name in manifest.classes]
    if None in ids or len(set(ids)) < len(ids):
        ids = list(range(1, len(ids) + 1))
    names = {name: name for name in manifest.classes}
    return dict(zip(ids, manifest.classes, strict=True)) | names


def _as_number(key: Any) -> Any:
    return int(key) if isinstance(key, str) and key.isdecimal() and len(key) < 20 else key
