"""Miniature datasets, written as other tools write them, and ways to look at results."""

import csv
import io
import json
import os
import sys
import tarfile
import zipfile
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image, ImageDraw

import hgdata
from hgdata.manifest import store
from hgdata.manifest.model import Manifest, Object, Sample, Source
from hgdata.manifest.storage import write_manifest

HGDATA = [sys.executable, "-m", "hgdata"]
START_METHOD = os.environ.get("START_METHOD")
if START_METHOD:
    _CHOOSE = f"import multiprocessing as m; m.set_start_method({START_METHOD!r})"
    HGDATA[1:] = "-c", f"{_CHOOSE}; from hgdata.commands.app import main; main()"
SIZE = (200, 100)
BOX = (20, 10, 100, 60)
VOC_BOX = (21, 11, 100, 60)
COCO_BOX = [20, 10, 80, 50]
YOLO_BOX = "0.3 0.35 0.4 0.5"

# How a camera stores a picture that is displayed upright under each EXIF orientation.
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def image(path, size=SIZE, orientation=1, **options):
    """A dark picture that is displayed at `size`, with BOX painted white."""
    picture = Image.new("RGB", size)
    ImageDraw.Draw(picture).rectangle((*BOX[:2], BOX[2] - 1, BOX[3] - 1), "white")
    if orientation != 1:
        picture = picture.transpose(STORED_AS[orientation])
        options["exif"] = Image.Exif()
        options["exif"][0x0112] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path, **options)
    return path


def white_patch(path):
    """The bright box in a file's stored pixels."""
    with Image.open(path) as picture:
        return picture.convert("L").point(lambda value: 255 * (value > 128)).getbbox()


def build(root, files):
    """Write `path: content`. None makes an image, a tuple one of that size, a dict JSON."""
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None or isinstance(content, tuple):
            image(path, content or SIZE)
        elif isinstance(content, bytes):
            path.write_bytes(content)
        else:
            path.write_bytes(
                (content if isinstance(content, str) else json.dumps(content)).encode()
            )
    return Path(root)


def voc(*objects, size=SIZE, filename="a.jpg", more=""):
    """Objects are (name, corners) or (name, corners, further tags)."""
    lines = ["<annotation>", f"<filename>{filename}</filename>", more]
    lines.append(f"<size><width>{size[0]}</width><height>{size[1]}</height></size>")
    for name, corners, *tags in objects:
        pairs = zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=True)
        box = "".join(f"<{tag}>{value}</{tag}>" for tag, value in pairs)
        lines.append(f"<object><name>{name}</name>{''.join(tags)}<bndbox>{box}</bndbox></object>")
    return "\n".join([*lines, "</annotation>\n"])


def coco(images, classes=("palm", "fist"), size=SIZE):
    """`images` maps a file name to its annotations, which need hold only what is unusual."""
    records = [(i, each) for i, listed in enumerate(images.values(), 1) for each in listed]
    return {
        "images": [
            {"id": i, "file_name": name, "width": size[0], "height": size[1]}
            for i, name in enumerate(images, 1)
        ],
        "annotations": [
            {"id": n, "image_id": i, "category_id": 1, "bbox": COCO_BOX, **each}
            for n, (i, each) in enumerate(records, 1)
        ],
        "categories": [{"id": i, "name": name} for i, name in enumerate(classes, 1)],
    }


def small_voc(root):
    files = {"a.jpg": None, "a.xml": voc(("palm", VOC_BOX)), "b.jpg": None, "b.xml": voc()}
    return build(root, files)


def zipped(files):
    """Bytes of a zip of a folder, or of `name: bytes`."""
    if isinstance(files, Path):
        files = contents_of(files)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tar_gz(folder):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path in sorted(folder.iterdir()):
            archive.add(path, path.name)
    return buffer.getvalue()


def contents_of(folder):
    paths = (path for path in sorted(Path(folder).rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def boxes(data):
    """Image path to its (label, x1, y1, x2, y2) rows."""
    data = data if isinstance(data, hgdata.Dataset) else hgdata.load(data)
    paths = dict(zip(data.samples.id, data.samples.path, strict=True))
    found = {path: [] for path in paths.values()}
    for row in data.objects.itertuples():
        found[paths[row.sample_id]].append((row.label, row.x1, row.y1, row.x2, row.y2))
    return found


def subsets(data):
    split = data.splits.get("official")
    return {} if split is None else dict(zip(split.sample_id, split.subset, strict=True))


def counts(result):
    return {note.code: note.count for note in result.notes}


def refusal(path, **options):
    with pytest.raises(hgdata.DataError) as caught:
        hgdata.load(path, **options)
    return str(caught.value)


def written_coco(folder, subset="train"):
    return json.loads(Path(folder, f"annotations/instances_{subset}.json").read_bytes())


def video(path, times=10, *, rate=25, rotation=0, mirrored=False, size=(64, 48), codec=None):
    """Frame i shows i as eight black or white stripes, with a red top-left corner as stored.

    `times` is a number of frames, or each frame's time in milliseconds.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    even = isinstance(times, int)
    with av.open(str(path), "w") as file:
        usual = {".avi": "mpeg4", ".swf": "flv", ".wmv": "wmv2"}.get(path.suffix, "libx264")
        stream = file.add_stream(codec or usual, rate=rate)
        stream.codec_context.width, stream.codec_context.height = size
        stream.codec_context.pix_fmt = "yuv420p"
        stream.codec_context.time_base = tick = Fraction(1, rate if even else 1000)
        if rotation or mirrored:
            stream.set_display_rotation(rotation, mirrored)
        for index, time in enumerate(range(times) if even else times):
            frame = av.VideoFrame.from_image(_numbered_picture(index, size))
            frame.pts, frame.time_base = time, tick
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def frame_folder(folder, numbers=3, name="{:05d}.jpg", size=(64, 48)):
    """Pictures like `video`'s, under the given numbers or counted from 1."""
    folder.mkdir(parents=True, exist_ok=True)
    for index, number in enumerate(range(1, numbers + 1) if isinstance(numbers, int) else numbers):
        _numbered_picture(index, size).save(folder / name.format(number))
    return folder


def frame_indices(data, sample_id, turns=0):
    """Which of its source's frames a clip shows, told from their pixels."""
    rows = (np.rot90(frame, -turns)[-8, 4::8, 1] for frame in data.frames(sample_id))
    return [sum(1 << bit for bit in range(8) if row[bit] > 128) for row in rows]


def _numbered_picture(index, size):
    picture = Image.new("RGB", size)
    for bit in range(8):
        picture.paste("white" if index >> bit & 1 else "black", (8 * bit, 16, 8 * bit + 8, size[1]))
    picture.paste("red", (0, 0, 8, 8))
    return picture


def photo(path, seed, size=(96, 72), **options):
    """Coloured patches, unlike those of any other seed."""
    patches = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(patches).resize(size, Image.Resampling.BICUBIC).save(path, **options)
    return Path(path)


def write_frames(path_pattern, scene, frame_count, first_number=0):
    """Write synthetic video frames, in which the camera pans and a square moves."""
    patches = np.random.default_rng(1000 + scene).integers(0, 256, (6, 8 + frame_count // 8, 3))
    panorama = Image.fromarray(patches.astype(np.uint8))
    panorama = panorama.resize((96 + 2 * frame_count, 72), Image.Resampling.BICUBIC)
    paths = []
    for index in range(frame_count):
        frame = panorama.crop((2 * index, 0, 2 * index + 96, 72))
        ImageDraw.Draw(frame).rectangle((index % 80, 30, index % 80 + 12, 42), "white")
        paths.append(Path(str(path_pattern).format(first_number + index)))
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        frame.save(paths[-1])
    return paths


def labelled(rows, official=None):
    """A dataset without media. Rows are (label, subject, group, classes of boxes), or fewer."""
    samples = []
    for number, row in enumerate(rows):
        label, subject, group, names = (*row, *(None, None, None, ())[len(row) :])
        objects = [Object(name, (5.0 * i, 0.0, 5.0 * i + 4, 9.0)) for i, name in enumerate(names)]
        id_ = f"{number:06d}"
        samples.append(
            Sample(id_, "s", f"{id_}.jpg", *SIZE, objects, None, None, label, subject, group)
        )
    names = [name for s in samples for name in (s.label, *(each.label for each in s.objects))]
    splits = (
        {"official": [dict(zip((s.id for s in samples), official, strict=True))]}
        if official
        else {}
    )
    classes = list(dict.fromkeys(filter(None, names)))
    return hgdata.Dataset(
        Manifest("set", classes, samples, {"s": Source(None)}, splits), Path(), []
    )


def in_store(data, name="set"):
    folder = store.dataset_folder(name)
    folder.mkdir(parents=True)
    write_manifest(replace(data._manifest, name=name), folder, folder)
    return folder


def split_rows(data, name):
    """The split's table, joined with the samples."""
    data = data if isinstance(data, hgdata.Dataset) else hgdata.load(data)
    return data.splits[name].merge(data.samples, left_on="sample_id", right_on="id")


def extras(table):
    return [json.loads(text) if isinstance(text, str) else {} for text in table.extra]


def missed(result):
    """Path to reason, from the list that `crop`, `clips` and `degrade` write."""
    with open(result.out / "missed.csv", encoding="utf-8", newline="") as file:
        return {row["path"]: row["reason"] for row in csv.DictReader(file)}
