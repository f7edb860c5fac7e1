"""Oxford Hand: photos and film stills, with a rotated rectangle around each hand."""

import re
from functools import partial
from math import dist, isfinite
from typing import Any

from hgdata.benchmarks.copy import Copy
from hgdata.errors import BadFileError, DataError, Problem
from hgdata.formats.fitting import fit_to_image
from hgdata.formats.layout import subset_of_folder
from hgdata.formats.scan import ReadOptions
from hgdata.formats.tree import stem_of
from hgdata.manifest.ground_truth import IGNORE_IN_EVAL, apply_ignore_rule
from hgdata.manifest.model import SUBSETS, Manifest, Object, Sample, envelope, pack_floats
from hgdata.media.headers import read_header
from hgdata.parallel import Job, run_all
from hgdata.report import Finding, Report

CLASSES = ["left", "right", "hand"]
_SIDES = {"L": "left", "R": "right"}
_LARGEST_SMALL_HAND = 1500  # square pixels of the rotated rectangle, by the official evaluation
_FILM_STILL = re.compile(r"(Buffy|Movie_.+)_\d+", re.IGNORECASE)
_AS_MATLAB_SHOWS = ReadOptions(exif_frame="stored")

NO_LABELS = Finding("warning", "image-not-listed", "images without a .mat file, left out")

_Photo = tuple[str, str, str]
"""Its id, its image and its labels."""


def read(copy: Copy) -> Manifest:
    photos = _find_photos(copy)
    run = partial(_read_photo, copy.tree.prefix, copy.name)
    job = Job("Reading Oxford Hand", run, _Photo, Sample, 50)
    samples = list(filter(None, run_all(job, photos, copy.report)))
    official = {sample.id: sample.id.partition("/")[0] for sample in samples}
    return apply_ignore_rule(copy.manifest(CLASSES, samples, official), official)


def _find_photos(copy: Copy) -> list[_Photo]:
    """`evaluation_code` repeats test images, but has no .mat files beside them."""
    tree = copy.tree
    places: dict[str, str] = {}
    images_in = {folder.lower(): folder for folder in tree.images}
    for folder in sorted(tree.listing("mat")):
        parent, _, name = f"/{folder[:-1]}".rpartition("/")
        subset = subset_of_folder(f"{copy.folder.name}{parent}")
        if name.lower() != "annotations" or not subset or subset not in SUBSETS:
            continue
        if subset in places:
            cause = f"holds the {subset} part, as {places[subset]} does"
            copy.report.refuse(Problem(folder, cause, "Name the folder of one copy."))
        places.setdefault(subset, folder)
    if not places:
        raise DataError(
            f"{tree.root} holds no Oxford Hand labels. Expected folders like "
            "test_dataset/test_data, with images/*.jpg and annotations/*.mat."
        )
    photos = []
    for subset in filter(places.__contains__, SUBSETS):
        folder = places[subset]
        beside = images_in.get(folder.lower().removesuffix("annotations/") + "images/")
        images = {stem_of(n).lower(): beside + n for n in tree.images[beside]} if beside else {}
        for name in tree.listing("mat")[folder]:
            id_ = f"{subset}/{stem_of(name)}"  # every test name is also a train name
            if image := images.pop(stem_of(name).lower(), None):
                photos.append((id_, image, folder + name))
            else:
                copy.missing.append(id_)
        copy.report.count_each(NO_LABELS, images.values())
    return photos


def _read_photo(prefix: str, source: str, photo: _Photo, report: Report) -> Sample:
    from scipy.io import loadmat

    id_, image, labels = photo
    try:
        cells = loadmat(prefix + labels, variable_names=["boxes"])["boxes"].ravel()
        hands = [_hand(cell.ravel()[0]) for cell in cells]
    except Exception as error:  # scipy lets all kinds of errors out of a damaged file
        cause = f"is not an Oxford Hand label file ({error})"
        raise BadFileError(labels, cause, "Restore it from the original archive.") from None
    header = read_header(prefix + image, image)
    sample = Sample(id_, source, image, header[0], header[1], hands)
    if film := _FILM_STILL.fullmatch(id_.partition("/")[2]):
        sample.group = film[1]
    return fit_to_image(sample, header, labels, _AS_MATLAB_SHOWS, report)


def _hand(record: Any) -> Object:
    # Stored as (y, x), with the first pixel's centre at 1. The side a-b is the wrist.
    corners = [(float(x), float(y)) for y, x in (record[name].ravel() for name in "abcd")]
    flat = [value for corner in corners for value in corner]
    if not all(map(isfinite, flat)):
        raise ValueError("a corner is not a number")
    x1, y1, x2, y2 = envelope(flat)
    a, b, _, d = corners
    attributes = {"truncated": 1} if _field(record, "truncated") else {}
    if dist(a, b) * dist(a, d) <= _LARGEST_SMALL_HAND:
        attributes[IGNORE_IN_EVAL] = 1
    return Object(
        _SIDES.get(str(_field(record, "handtype")).upper(), "hand"),
        (x1 - 1, y1 - 1, x2, y2),  # the official box includes both end pixels, as VOC's does
        extra=attributes or None,
        outlines=[pack_floats(value - 0.5 for value in flat)],
    )


def _field(record: Any, name: str) -> Any:
    """None where the field is empty or, as for the Buffy stills, absent."""
    return record[name].ravel()[0] if name in record.dtype.names and record[name].size else None
