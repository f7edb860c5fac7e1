"""Read the samples of formats that have one label file per image: VOC and YOLO."""

from collections.abc import Callable
from functools import partial

from hgdata.formats.scan import Scan
from hgdata.manifest.model import Sample
from hgdata.media.headers import ImageHeader, displayed_size, read_header
from hgdata.parallel import Job, run_all
from hgdata.report import Finding, Report

LabelReader = Callable[[str, str, ImageHeader, Report], Sample]
"""Takes an image's path, its label file's path and its header. It must be picklable."""

NO_LABEL_FILE = Finding("warning", "no-label-file", "images with no label file, kept without boxes")


def read_pairs(
    scan: Scan, images: list[str], labels: dict[str, str], label_prefix: str, read: LabelReader
) -> list[Sample]:
    run = partial(_read_pair, scan.media.prefix, read)
    files = partial(_files, scan.media.prefix, label_prefix)
    job = Job("Reading labels", run, tuple[str, str | None], Sample, 800, files)
    pairs = list(zip(images, map(labels.get, images), strict=True))
    samples = []
    for image, sample in zip(images, run_all(job, pairs, scan.report), strict=True):
        if sample:
            sample.id = sample.path = image
            sample.source = scan.name
            samples.append(sample)
    return samples


def _files(image_prefix: str, label_prefix: str, pair: tuple[str, str | None]) -> list[str]:
    return [image_prefix + pair[0], *([label_prefix + pair[1]] if pair[1] else [])]


def _read_pair(
    prefix: str, read: LabelReader, pair: tuple[str, str | None], report: Report
) -> Sample:
    image, label = pair
    header = read_header(prefix + image, image)
    if label is None:
        report.count(NO_LABEL_FILE, image)
        return Sample("", "", "", *displayed_size(header), [])
    sample = read(image, label, header, report)
    sample.path = ""  # the parent has these strings already
    return sample
