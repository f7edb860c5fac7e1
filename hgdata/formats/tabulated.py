"""Finish the samples of formats that list many images in one file: COCO and CSV."""

from collections import defaultdict
from collections.abc import Mapping

from hgdata.errors import BadFileError
from hgdata.formats.box_orders import XYWH, RecordedBox, check_box_order
from hgdata.formats.claims import Table, settle_claims
from hgdata.formats.fitting import fit_to_image
from hgdata.formats.layout import by_folder_subset
from hgdata.formats.locating import safe_path
from hgdata.formats.measuring import header_job
from hgdata.formats.pairing import sample_images
from hgdata.formats.scan import IMAGE_ABSENT, NO_IMAGES, Contents, Scan
from hgdata.formats.tree import sample_evenly
from hgdata.manifest.model import Object, Sample
from hgdata.media.headers import ImageHeader, displayed_size
from hgdata.parallel import Run, run_all
from hgdata.report import Finding, Report

_MAX_SAMPLED_IMAGES = 200

LISTED_TWICE = Finding("repair", "image-listed-twice", "images listed twice, read as one")


class TableReading:
    """Create it before parsing the tables, so that helpers read the image headers meanwhile."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self._images = sample_images(scan.media.images)
        self._paths = scan.media.image_paths(self._images)
        self._job = header_job(scan.media)
        self._early = Run(self._job, self._paths, ahead=True)

    def finish(self, tables: list[Table], classes: list[str]) -> Contents:
        """Find each sample's image, fit the sample to it, and join the samples that share one."""
        report = self._scan.report
        located, absent = settle_claims(tables, self._images, report)
        paths = [sample.path for table in located for sample in table.samples]
        if paths or not absent:
            report.count_each(IMAGE_ABSENT, absent)
            headers: dict[str, ImageHeader | None] | None = self._headers(paths)
        else:
            located, headers = _named_without_images(tables), None
            report.count_each(NO_IMAGES, absent)
        samples = self._fitted(located, headers)
        return Contents(samples, classes, _subsets(located), has_images=headers is not None)

    def _headers(self, paths: list[str]) -> dict[str, ImageHeader | None]:
        headers: dict[str, ImageHeader | None] = {}
        if len(paths) * 2 > len(self._paths):
            # A bad image matters only if it is listed, and then it is read again below.
            headers.update(zip(self._paths, self._early.finish(Report(skip_bad=True)), strict=True))
        else:
            self._early.abandon()
        rest = list(dict.fromkeys(path for path in paths if not headers.get(path)))
        headers.update(zip(rest, run_all(self._job, rest, self._scan.report), strict=True))
        return headers

    def _fitted(
        self, tables: list[Table], headers: dict[str, ImageHeader | None] | None
    ) -> list[Sample]:
        options, report = self._scan.options, self._scan.report
        samples: dict[str, Sample] = {}
        origins: dict[str, str] = {}
        bad: set[str] = set()
        for table in tables:
            where = table.where
            try:
                _check_table_box_order(table, headers or {})
            except BadFileError as error:
                report.refuse(*error.problems)
                continue
            for sample in table.samples:
                header = None if headers is None else headers[sample.path]
                if header is None and headers is not None:
                    continue
                try:
                    if table.in_fractions:
                        _to_pixels(sample, header)
                    fit_to_image(sample, header, where, options, report)
                    if (first := samples.setdefault(sample.id, sample)) is not sample:
                        origins = origins or _first_files(tables)
                        _join(first, origins[first.id], sample, where, report)
                except BadFileError as error:
                    report.refuse(*error.problems)
                    bad.add(sample.id)
        for id_ in bad:
            samples.pop(id_, None)
        return list(samples.values())


def _check_table_box_order(table: Table, headers: Mapping[str, ImageHeader | None]) -> None:
    """Raise BadFileError if a sample of the table's boxes fits only another column order."""
    if table.assumed_order is None:
        return
    boxes = []
    for sample in sample_evenly(table.samples, _MAX_SAMPLED_IMAGES):
        size = recorded_size = sample.width, sample.height
        if header := headers.get(sample.path):
            size = header[:2]
            if header[2] != 1 or (all(recorded_size) and recorded_size != size):
                continue  # the boxes may refer to a rotated or resized image
        if table.in_fractions:
            size = 1, 1
        for x1, y1, x2, y2 in (a.box for a in sample.objects if a.box and all(size)):
            values = (x1, y1, x2 - x1, y2 - y1) if table.assumed_order == XYWH else (x1, y1, x2, y2)
            boxes.append(RecordedBox(values, *size))
    check_box_order(boxes, table.assumed_order, table.where)


def _to_pixels(sample: Sample, header: ImageHeader | None) -> None:
    if header:
        sample.width, sample.height = displayed_size(header)
    for each in sample.objects:
        x1, y1, x2, y2 = each.box  # type: ignore[misc]
        each.box = x1 * sample.width, y1 * sample.height, x2 * sample.width, y2 * sample.height


def _named_without_images(tables: list[Table]) -> list[Table]:
    """Equal names in two subsets are different images, as far as anyone can tell."""
    subsets: dict[str, set[str | None]] = defaultdict(set)
    for _, subset, samples, *_ in tables:
        for sample in samples:
            sample.id = sample.path = safe_path(sample.path)
            subsets[sample.path].add(subset)
    for _, subset, samples, *_ in tables:
        for sample in samples:
            if subset and len(subsets[sample.path] - {None}) > 1:
                sample.id = sample.path = f"{subset}/{sample.path}"
    return tables


def _first_files(tables: list[Table]) -> dict[str, str]:
    return {sample.id: table.where for table in reversed(tables) for sample in table.samples}


def _join(first: Sample, first_file: str, second: Sample, second_file: str, report: Report) -> None:
    """Files may add classes or keypoints to an image, but must agree on the boxes they share."""
    known = {_identity(each): each for each in first.objects}
    new = {_identity(each): each for each in second.objects}
    shared = {label for label, _ in known} & {label for label, _ in new}
    if first_file != second_file and any(label in shared for label, _ in known.keys() ^ new.keys()):
        cause = f"{first_file} gives {first.path} other boxes"
        raise BadFileError(second_file, cause, "Name the one annotation file to read.")
    for identity, each in new.items():
        if twin := known.get(identity):
            twin.outlines = twin.outlines or each.outlines
            twin.keypoints = twin.keypoints or each.keypoints
        else:
            first.objects.append(each)
    report.count(LISTED_TWICE, first.path)


def _identity(item: Object) -> tuple[str, tuple[float, ...]]:
    return item.label, tuple(round(value, 2) for value in item.box or ())


def _subsets(tables: list[Table]) -> dict[str, list[str]]:
    """A file's subset, or where no file names one, the image folder's."""
    listed: dict[str, list[str]] = defaultdict(list)
    for _, subset, samples, *_ in tables:
        if subset:
            listed[subset] += [sample.id for sample in samples]
    return listed or by_folder_subset({s.id: s.id for table in tables for s in table.samples})
