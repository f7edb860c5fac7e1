"""Read COCO, as the original, CVAT, Roboflow and Label Studio lay it out."""

from hgdata.errors import BadFileError
from hgdata.files import in_natural_order
from hgdata.formats.claims import Table
from hgdata.formats.coco.document import Document, Record, parse_document
from hgdata.formats.detection import coco_files
from hgdata.formats.layout import subsets_of_files
from hgdata.formats.scan import Contents, Scan
from hgdata.formats.tabulated import TableReading
from hgdata.report import Finding, Report

PLACEHOLDER = Finding("repair", "placeholder-class", "unused parent categories left out")


def read(scan: Scan) -> Contents:
    reading = TableReading(scan)
    files = coco_files(scan) or scan.annotation_paths("json")
    scan.used_paths.update(files)
    subsets = subsets_of_files(files)
    documents, tables = [], []
    headers: dict[str, Record] = {}
    for path in files:
        try:
            document = parse_document(scan.tree.prefix + path, path, scan.name, scan.report)
        except BadFileError as error:
            scan.report.refuse(*error.problems)
            continue
        if document:
            subset = subsets[path]
            documents.append(document)
            tables.append(
                Table(path, subset, document.samples, assumed_order=document.assumed_order)
            )
            headers.setdefault(subset or "train", document.rest)
    categories = _categories(documents, scan.report)
    contents = reading.finish(tables, list(categories))
    labels = {sample.label for sample in contents.samples if sample.label}
    contents.classes += in_natural_order(labels.difference(categories))
    contents.keypoint_names = _keypoint_names(categories)
    contents.extra = {"coco": {"headers": headers, "categories": categories}}
    return contents


def _categories(documents: list[Document], report: Report) -> dict[str, Record]:
    """By name, since files may number their categories differently."""
    categories: dict[str, Record] = {}
    placeholders: dict[str, None] = {}
    # The fullest list first: a subset's file may leave out the classes that it does not use.
    for document in sorted(documents, key=lambda each: -len(each.categories)):
        for record in document.categories:
            name = record.pop("name")
            if _is_placeholder(name, record, document):
                placeholders[name] = None
            else:
                categories[name] = {**record, **categories.get(name, {})}
    if placeholders:
        used = {o.label for document in documents for s in document.samples for o in s.objects}
        in_use = {name: {} for name in placeholders if name in used and name not in categories}  # type: ignore[var-annotated]
        report.count_each(PLACEHOLDER, [name for name in placeholders if name not in in_use])
        categories = {**in_use, **categories}
    return categories


def _is_placeholder(name: str, record: Record, document: Document) -> bool:
    """Roboflow adds a category 0 that is only the parent of the real ones."""
    return (
        record["id"] == 0
        and record.get("supercategory") == "none"
        and any(other.get("supercategory") == name for other in document.categories)
    )


def _keypoint_names(categories: dict[str, Record]) -> list[str]:
    lists = [r["keypoints"] for r in categories.values() if isinstance(r.get("keypoints"), list)]
    return [str(name) for name in max(lists, key=len, default=[])]
