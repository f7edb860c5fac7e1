"""Read VOC, as the devkit, labelImg, CVAT, Roboflow and Label Studio lay it out."""

from collections import Counter
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from hgdata.errors import BadFileError
from hgdata.formats.box_orders import XYWH, XYXY, RecordedBox, check_box_order
from hgdata.formats.class_lists import ordered_classes
from hgdata.formats.fitting import fit_to_image
from hgdata.formats.layout import by_folder_subset
from hgdata.formats.locating import safe_path
from hgdata.formats.paired import read_pairs
from hgdata.formats.pairing import Pairing
from hgdata.formats.scan import IMAGE_ABSENT, NO_IMAGES, Contents, ReadOptions, Scan
from hgdata.formats.tree import sample_evenly, split_path, stem_of
from hgdata.formats.voc.document import parse_document
from hgdata.formats.voc.image_sets import listed_subsets
from hgdata.formats.voc.signatures import detect_offset
from hgdata.manifest.model import Sample
from hgdata.media.headers import IMAGE_SUFFIXES, ImageHeader
from hgdata.parallel import Job, run_all
from hgdata.report import Finding, Report

_MAX_SAMPLED_FILES = 100

BY_FILENAME = Finding(
    "warning", "paired-by-filename", "XML files paired by <filename>, not by their stem"
)


def read(scan: Scan) -> Contents:
    if scan.options.voc_offset is None:
        scan.options = replace(scan.options, voc_offset=detect_offset(scan))
    pairing = Pairing(scan.annotations("xml"), scan.media, scan.report)
    _check_corners(scan)
    orphans = _pair_by_filename(scan, pairing)
    has_images = bool(pairing.pairs or pairing.disputed)
    scan.report.count_each(IMAGE_ABSENT if has_images else NO_IMAGES, orphans)
    if has_images:
        xml_of, samples = _read_with_images(scan, pairing)
    else:
        xml_of, samples = _read_without_images(scan, orphans)
    used = {each.label for sample in samples for each in sample.objects}
    unread = {stem_of(split_path(path)[1]) for path in (*pairing.unpaired, *pairing.disputed)}
    listed = listed_subsets(scan, xml_of, unread)
    if not any(listed.values()):
        listed = by_folder_subset(xml_of)
    classes = ordered_classes(scan.tree, used)
    return Contents(samples, classes, listed, has_images, voc_offset=scan.options.voc_offset)


def _check_corners(scan: Scan) -> None:
    """Raise BadFileError if a sample of the files has a width and height in `xmax` and `ymax`."""
    paths = sample_evenly(scan.annotation_paths("xml"), _MAX_SAMPLED_FILES)
    offset = bool(scan.options.voc_offset)  # without it, a box under a pixel wide looks reversed
    boxes = []
    for path in paths:
        with suppress(BadFileError):  # it is reported when the file is read
            if sample := parse_document(scan.tree.prefix + path, path, offset, Report()):
                size = sample.width, sample.height
                boxes += [RecordedBox(a.box, *size) for a in sample.objects if a.box and all(size)]
    # Boxes that merely leave the recorded size are a matter of EXIF rotation or of resizing.
    if any(x2 < x1 or y2 < y1 for (x1, y1, x2, y2), *_ in boxes):
        location = paths[0] + " and the other XML files" * (len(paths) > 1)
        check_box_order(boxes, XYXY, location, [XYWH])


def _read_with_images(scan: Scan, pairing: Pairing) -> tuple[dict[str, str], list[Sample]]:
    """Each image's XML file, or itself if it has none; and the samples."""
    if scan.is_one_file:
        paths = list(pairing.pairs)
    else:
        paths = scan.media.image_paths(filter(pairing.folders.__contains__, pairing.images))
    if pairing.disputed:
        paths = [path for path in paths if path not in pairing.disputed]
    read_xml = partial(_read_xml, scan.tree.prefix, scan.options)
    samples = read_pairs(scan, paths, pairing.pairs, scan.tree.prefix, read_xml)
    if len(paths) == len(pairing.pairs) and not pairing.disputed:
        return pairing.pairs, samples
    return {image: pairing.pairs.get(image, image) for image in paths}, samples


def _read_xml(
    prefix: str, options: ReadOptions, image: str, xml: str, header: ImageHeader, report: Report
) -> Sample:
    sample = parse_document(prefix + xml, xml, bool(options.voc_offset), report)
    if sample is None:
        raise BadFileError(xml, "has no <annotation> root", "Export it as Pascal VOC.")
    sample.path = image
    return fit_to_image(sample, header, xml, options, report, "frame")


def _pair_by_filename(scan: Scan, pairing: Pairing) -> dict[str, Sample]:
    """Where the stem finds no single image, ask `<filename>`. Returns the files still without."""
    run = partial(_parse, scan.tree.prefix, scan.options)
    files = list(pairing.unpaired)
    parsed = run_all(Job("Reading VOC", run, str, Sample | None), files, scan.report)
    # Renamed files keep stale names, so an image with an XML of its own stem is never claimed.
    taken = set(pairing.pairs) if files else set()
    orphans = {}
    scan.unpaired_paths["xml"] = []
    for xml, sample in zip(files, parsed, strict=True):
        twins = pairing.unpaired[xml]
        if sample is None:
            pairing.disputed.update(twins)
            scan.unpaired_paths["xml"].append(xml)
            continue
        name = split_path(safe_path(sample.path))[1]
        found = twins or [p for p in pairing.search(split_path(xml)[0], name) if p not in taken]
        for ending in (f"/{name}".lower(), f"/{safe_path(sample.path)}".lower()):
            found = [path for path in found if f"/{path}".lower().endswith(ending)] or found
        if len(found) == 1:
            scan.report.count(BY_FILENAME, xml)
            pairing.claim(found[0], xml, scan.report)
        elif found:
            pairing.refuse_ambiguous(xml, found, scan.report)
        else:
            orphans[xml] = sample
    return orphans


def _parse(prefix: str, options: ReadOptions, xml: str, _: Report) -> Sample | None:
    return parse_document(prefix + xml, xml, bool(options.voc_offset), Report())


def _read_without_images(
    scan: Scan, parsed: dict[str, Sample]
) -> tuple[dict[str, str], list[Sample]]:
    """An image is named by `<filename>`, unless that is stale or used by another file too."""
    names = {
        xml: split_path(xml)[0] + split_path(safe_path(s.path))[1] for xml, s in parsed.items()
    }
    uses = Counter(map(stem_of, names.values()))
    uses.update(stem_of(xml) for xml, name in names.items() if stem_of(xml) != stem_of(name))
    xml_of, samples = {}, []
    for xml, sample in parsed.items():
        name, suffix = names[xml], names[xml].rpartition(".")[2]
        if suffix.lower() not in IMAGE_SUFFIXES:
            name = f"{stem_of(xml)}.jpg"
        elif uses[stem_of(name)] > 1:
            name = f"{stem_of(xml)}.{suffix}"
        sample.id = sample.path = name
        sample.source = scan.name
        xml_of[name] = xml
        try:
            samples.append(fit_to_image(sample, None, xml, scan.options, scan.report))
        except BadFileError as error:
            scan.report.refuse(*error.problems)
    return xml_of, samples
