"""HEIC, rotated TIFF and 16-bit images, and files whose suffix names another format."""

import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import pytest
from builders import BOX, SIZE, STORED_AS, YOLO_BOX, boxes, build, image, white_patch
from PIL import Image

import hgdata
from hgdata.browsing.previews import shown_paths
from hgdata.media.headers import detect_image_format, read_header
from hgdata.media.pictures import open_picture
from hgdata.media.thumbnails import shrunk
from hgdata.media.transfer import transcode_image
from hgdata.report import Report

ORIENTATION_TAG = 0x0112


def write_heic(path, orientation=1):
    """Write `builders.image` as a phone does, with both a HEIF rotation and an EXIF tag."""
    with Image.open(image(Path("upright.png"))) as upright:
        stored = upright.transpose(STORED_AS[orientation]) if orientation != 1 else upright.copy()
    exif = Image.Exif()
    exif[ORIENTATION_TAG] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    pillow_heif.from_bytes("RGB", stored.size, stored.tobytes()).save(path, exif=exif.tobytes())
    return path


def write_16_bit_image(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.array([values], np.uint16).repeat(16, 0).repeat(16, 1)).save(path)
    return path


def find_white_box(pixels):
    return Image.fromarray(np.asarray(pixels)[..., 1] > 128).getbbox()


def assert_every_decoder_gives_box(root, path):
    data = hgdata.load(root)
    assert data.samples[["width", "height"]].values.tolist() == [list(SIZE)]
    assert find_white_box(next(data.frames(data.samples.id[0]))) == BOX
    assert find_white_box(open_picture(str(path), SIZE).pixels()) == BOX
    header = read_header(str(path), path.name)
    assert find_white_box(shrunk(str(path), path.name, header, "RGB", header[:2])) == BOX
    transcode_image(str(path), "transcoded.jpg")
    with Image.open("transcoded.jpg") as transcoded:
        assert (transcoded.format, dict(transcoded.getexif())) == ("JPEG", {})
        assert find_white_box(transcoded) == BOX


@pytest.mark.parametrize("orientation", range(1, 9))
def test_heic_is_decoded_upright(root, orientation):
    assert_every_decoder_gives_box(root, write_heic(root / "palm/a.HEIC", orientation))


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_tiff_is_decoded_upright(root, orientation, compression):
    path = image(root / "palm/a.tif", orientation=orientation, compression=compression)
    assert_every_decoder_gives_box(root, path)


@pytest.mark.parametrize("orientation", range(2, 9))
def test_exported_tiff_is_upright_and_untagged(root, orientation):
    image(root / "a.tif", orientation=orientation)
    build(root, {"a.txt": f"0 {YOLO_BOX}", "classes.txt": "palm"})
    hgdata.convert(root, to="coco", out="out")
    assert boxes("out") == {"images/train/a.tif": [("palm", *BOX)]}
    with Image.open("out/images/train/a.tif") as exported:
        assert ORIENTATION_TAG not in exported.tag_v2
    assert white_patch("out/images/train/a.tif") == BOX


def test_format_is_detected_by_content(root, tmp_path):
    write_heic(root / "palm/heif.jpg", 6)
    for name in ("jpeg", "png", "tiff"):
        image(root / f"palm/{name}.jpg", orientation=6, format=name)
    data = hgdata.load(root)
    assert [detect_image_format(str(path)) for path in data.media_paths()] == [
        path.stem for path in data.media_paths()
    ]
    previews = shown_paths(data._manifest, tmp_path / "previews", Report())
    assert list(map(detect_image_format, previews)) == ["png", "jpeg", "png", "png"]
    degraded = hgdata.load(hgdata.degrade(root, kind="gray").out)
    assert [path.suffix for path in degraded.media_paths()] == [".jpg", ".jpg", ".png", ".png"]
    assert [white_patch(path) for path in degraded.media_paths()] == [BOX] * 4


@pytest.mark.parametrize("remaining_bytes", [40, -100])
def test_truncated_heic_is_a_data_error(root, remaining_bytes):
    path = write_heic(root / "a.heic")
    path.write_bytes(path.read_bytes()[:remaining_bytes])
    with pytest.raises(hgdata.DataError, match="cut short"):
        transcode_image(str(path), "out.png")


def test_pillow_heif_is_imported_only_for_heif(root):
    shutil.copy(write_heic(Path("a.heic")), "heif.jpg")
    script = (
        "import sys; from hgdata.media.headers import read_header\n"
        "for path in sys.argv[1:]: read_header(path, path); print('pillow_heif' in sys.modules)"
    )
    command = [sys.executable, "-c", script, image(root / "a.bmp"), "heif.jpg"]
    assert subprocess.check_output(command, text=True).split() == ["False", "True"]


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_16_bit_image_is_scaled_as_opencv_does(root, suffix):
    path = write_16_bit_image(root / f"palm/a.{suffix}", [0, 2570, 16448, 32896])
    expected = cv2.imread(str(path))
    assert expected[0, ::16, 0].tolist() == [0, 10, 64, 128]
    assert np.array_equal(next(hgdata.load(root).frames(f"palm/a.{suffix}")), expected)
    assert np.array_equal(open_picture(str(path), (64, 16)).pixels(), expected)
    transcode_image(str(path), "out.png")
    assert np.array_equal(cv2.imread("out.png", cv2.IMREAD_UNCHANGED), expected)


def test_depth_frames_are_scaled_by_their_maximum(root):
    for index in (1, 2):
        write_16_bit_image(root / f"wave/clip/{index}.png", [0, 1000, 4000])
    frames = hgdata.load(root, pattern="{label}/*/").frames("wave/clip")
    assert [frame[0, ::16, 0].tolist() for frame in frames] == [[0, 64, 255]] * 2
