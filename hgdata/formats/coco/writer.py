"""Write COCO's layout."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any, BinaryIO

import msgspec

from hgdata.formats.coco.document import Record
from hgdata.formats.coco.encoding import Batch, encode_batch
from hgdata.formats.export import Export, WriteOptions
from hgdata.formats.losses import Holds
from hgdata.hand_points import get_skeleton
from hgdata.manifest.model import Manifest, Sample
from hgdata.parallel import Job, Run
from hgdata.report import Finding, Report

_SAMPLES_PER_BATCH = 1000
_Encoder = Callable[[Batch, Report], tuple[bytes, bytes]]

RENUMBERED = Finding(
    "repair", "ids-renumbered", "COCO id lists renumbered to be unique and start at 1"
)


def holds(_: WriteOptions) -> Holds:
    return ~Holds(0)


def write(export: Export) -> None:
    manifest, report = export.manifest, export.report
    categories = _categories(manifest, report)
    category_ids = {each["name"]: each["id"] for each in categories}
    encode = partial(encode_batch, category_ids, len(manifest.keypoint_names))
    headers = manifest.extra.get("coco", {}).get("headers", {})
    for subset, samples in export.subsets.items():
        names = export.name_images(samples)
        export.add_images(f"images/{subset}", samples, names)
        header = headers.get(subset, next(iter(headers.values()), {}))
        head = {"info": _info(manifest), "licenses": [], **header, "categories": categories}
        with open(f"{export.make_folder('annotations')}instances_{subset}.json", "xb") as file:
            _write_document(file, head, _batches(samples, names, report), encode, report)


def _write_document(
    file: BinaryIO, head: Record, batches: list[Batch], encode: _Encoder, report: Report
) -> None:
    """Annotations are written as they come, so that outlines are never all unpacked at once."""
    images: list[bytes] = []
    file.write(msgspec.json.encode(head)[:-1] + b',"annotations":[')
    start = file.tell()

    def take(results: list[tuple[bytes, bytes] | None]) -> None:
        for image_text, annotation_text in filter(None, results):
            images.append(image_text)
            file.write(b"," if annotation_text and file.tell() > start else b"")
            file.write(annotation_text)

    job = Job("Writing COCO", encode, Batch, tuple[bytes, bytes], 1)
    Run(job, batches).feed(take, report)
    file.writelines([b'],"images":[', b",".join(images), b"]}\n"])


def _batches(samples: list[Sample], names: list[str], report: Report) -> list[Batch]:
    image_ids = _ids([sample.coco_id for sample in samples], "images", report)
    parts = [slice(i, i + _SAMPLES_PER_BATCH) for i in range(0, len(samples), _SAMPLES_PER_BATCH)]
    recorded = [[each.coco_id for s in samples[part] for each in s.objects] for part in parts]
    ids = iter(_ids(list(chain.from_iterable(recorded)), "annotations", report))
    return [
        Batch(samples[part], names[part], list(image_ids[part]), list(islice(ids, len(old))))
        for part, old in zip(parts, recorded, strict=True)
    ]


def _info(manifest: Manifest) -> Record:
    sources = manifest.sources.values()
    credit = {
        "citation": "\n".join(source.citation for source in sources if source.citation),
        "terms": "\n".join(source.licence for source in sources if source.licence),
    }
    return {"description": manifest.name, **{key: text for key, text in credit.items() if text}}


def _ids(ids: list[Any], what: str, report: Report) -> Sequence[int]:
    """The source's ids if all are usable. pycocotools scores an annotation with id 0 as missed."""
    kinds = set(map(type, ids))
    if kinds == {int} and min(ids) > 0 and len(set(ids)) == len(ids):
        return ids
    report.count(RENUMBERED, what, times=bool(kinds - {type(None)}))
    return range(1, len(ids) + 1)


def _categories(manifest: Manifest, report: Report) -> list[Record]:
    recorded = manifest.extra.get("coco", {}).get("categories", {})
    extras = [recorded.get(name, {}) for name in manifest.classes]
    ids = _ids([extra.get("id") for extra in extras], "categories", report)
    if list(ids) != sorted(ids):  # loaders order classes by id
        ids = _ids([0] * len(ids), "categories", report)
    samples = manifest.samples if manifest.keypoint_names else []
    posed = {each.label for sample in samples for each in sample.objects if each.keypoints}
    categories = []
    for id_, name, extra in zip(ids, manifest.classes, extras, strict=True):
        own = {"id": id_, "name": name}
        category = {**own, "supercategory": "", **extra, **own}
        if name in posed and category.get("keypoints") != manifest.keypoint_names:
            category |= {"keypoints": manifest.keypoint_names, "skeleton": []}
        if name in posed and not category.get("skeleton"):
            category["skeleton"] = get_skeleton(manifest)
        categories.append(category)
    return categories
