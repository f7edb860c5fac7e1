"""Pixel aspect ratio, colour matrix, range and HDR in decoded video, and tags in written video."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc
from builders import extras
from msgspec.structs import replace
from patches import film, patch_in, pixels

import hgdata
from hgdata.browsing.previews import shown_paths
from hgdata.manifest.storage import write_manifest
from hgdata.report import Report

BT709, BT601, YCGCO, BT2020 = 1, 6, 8, 9
PQ, HLG = ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67
SQUARE = (160, 60, 280, 180)


def write_video(path, frame, rotation=0, frame_count=4, **codec_settings):
    """Encode `frame` repeatedly and losslessly, with these attributes on the codec context."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 25, {"preset": "ultrafast", "qp": "0"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = frame.width, frame.height, frame.format.name
        for name, value in codec_settings.items():
            setattr(codec, name, value)
        if rotation:
            stream.set_display_rotation(rotation)
        for index in range(frame_count):
            frame.pts = index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_anamorphic_video(path, rotation=0):
    """Store 320 x 240 pixels that are displayed at 480 x 240, where SQUARE is red."""
    displayed = av.VideoFrame.from_ndarray(pixels((480, 240), red=SQUARE), "rgb24")
    frame = displayed.reformat(320, 240, "yuv420p")
    return write_video(path, frame, rotation, 25, sample_aspect_ratio=Fraction(3, 2))


def make_uniform_frame(yuv, bit_depth=8):
    frame = av.VideoFrame(32, 32, "yuv420p" if bit_depth == 8 else "yuv420p10le")
    for plane, value in zip(frame.planes, yuv, strict=True):
        np.frombuffer(plane, np.uint8 if bit_depth == 8 else np.uint16)[:] = value
    return frame


def write_hdr_video(path, signal, transfer):
    """Encode a non-linear BT.2020 RGB `signal` as 10-bit limited-range YCbCr (BT.2100)."""
    red, _, blue = signal
    luma = np.dot([0.2627, 0.6780, 0.0593], signal)
    yuv = 64 + 876 * luma, 512 + 896 * (blue - luma) / 1.8814, 512 + 896 * (red - luma) / 1.4746
    tags = {"colorspace": BT2020, "color_primaries": ColorPrimaries.BT2020, "color_trc": transfer}
    return write_video(path, make_uniform_frame(np.rint(yuv), 10), **tags)


def encode_hdr_signal(srgb, transfer):
    """Map an SDR colour into HDR as BT.2408 does, with white at 203 nits."""
    to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    nits = 203 * np.dot(to_bt2020, (np.array(srgb) / 255) ** 2.4)
    if transfer == PQ:
        power = (nits / 10_000) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    scene = nits / 1000 * (np.dot([0.2627, 0.6780, 0.0593], nits) / 1000) ** (-0.2 / 1.2)
    logarithmic = 0.17883277 * np.log(np.maximum(12 * scene, 1) - 0.28466892) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), logarithmic)


def read_first_frame(dataset):
    data = hgdata.load(dataset)
    return next(data.frames(data.samples.id[0]))


def store_at_storage_size(root):
    """Store the dataset `set` as version 0.7 did, without the pixel aspect ratio."""
    directory = hgdata.import_dataset(root, "set").path
    manifest = hgdata.load("set")._manifest
    samples = [replace(s, width=320, extra={"file_frames": 25}) for s in manifest.samples]
    (directory / "splits").rmdir()
    write_manifest(replace(manifest, samples=samples), directory, directory)


@pytest.mark.parametrize("suffix", ["mp4", "m2ts", "mkv"])
def test_anamorphic_video_has_display_size(root, suffix, patch_detector):
    write_anamorphic_video(root / f"a/v.{suffix}")
    assert hgdata.load(root).samples[["width", "height"]].values.tolist() == [[480, 240]]
    assert patch_in(read_first_frame(root)) == pytest.approx(SQUARE, abs=2)
    crop = read_first_frame(hgdata.crop(root, size=60, pad=0.5, **patch_detector).out)
    assert patch_in(crop) == pytest.approx((15, 15, 45, 45), abs=1)


def test_anamorphic_video_is_scaled_before_rotation(root):
    write_anamorphic_video(root / "a/v.mp4", rotation=90)
    assert hgdata.load(root).samples[["width", "height"]].values.tolist() == [[240, 480]]
    assert patch_in(read_first_frame(root)) == pytest.approx((60, 200, 180, 320), abs=2)


def test_nearly_square_pixels_are_not_scaled(root):
    frame = av.VideoFrame.from_ndarray(pixels((854, 16)), "rgb24").reformat(format="yuv420p")
    write_video(root / "a/v.mp4", frame, sample_aspect_ratio=Fraction(1280, 1281))
    assert read_first_frame(root).shape == (16, 854, 3)


def test_degraded_anamorphic_video_has_square_pixels(root):
    write_anamorphic_video(root / "a/v.mp4")
    output_directory = hgdata.degrade(root, kind="noise", sigma=0).out
    assert patch_in(read_first_frame(output_directory)) == pytest.approx(SQUARE, abs=2)
    assert extras(hgdata.load(output_directory).samples) == [{"file_frames": 25}]


def test_manifest_with_storage_size_opens_but_gives_no_frames(root, cli):
    write_anamorphic_video(root / "a/v.mp4")
    store_at_storage_size(root)
    assert hgdata.load("set").samples.width.tolist() == [320]
    with pytest.raises(hgdata.DataError, match=r"non-square pixels.*--overwrite"):
        read_first_frame("set")
    assert "non-square pixels" in cli("clips", "set", code=1).stderr
    hgdata.import_dataset(root, "set", overwrite=True)
    assert read_first_frame("set").shape == (240, 480, 3)


def test_predictions_made_at_storage_size_are_not_reused(root, patch_detector, monkeypatch):
    write_anamorphic_video(root / "a/v.mp4")
    with monkeypatch.context() as patch:
        ignore_ratio = classmethod(lambda cls, frame, _, location: cls(frame, 1, location))
        patch.setattr("hgdata.media.video.DecodedFrame.from_stream", ignore_ratio)
        hgdata.crop(root, out="squeezed", workers=1, **patch_detector)
    assert hgdata.load(root).predictions["hagrid"].empty
    assert hgdata.crop(root, **patch_detector).detected == 1
    assert hgdata.load(root).predictions["hagrid"].x2.tolist() == pytest.approx([280] * 5, abs=3)


def test_preview_converts_anamorphic_video(root, tmp_path):
    write_anamorphic_video(root / "a/v.mp4")
    (path,) = shown_paths(hgdata.load(root)._manifest, tmp_path / "previews", Report())
    assert cv2.VideoCapture(path).read()[1].shape == (240, 480, 3)


@pytest.mark.parametrize(
    ("yuv", "matrix", "color_range", "expected"),
    [
        ((63, 102, 240), BT709, ColorRange.MPEG, (255, 0, 0)),
        ((81, 90, 240), BT601, ColorRange.MPEG, (255, 0, 0)),
        ((32, 128, 128), BT709, ColorRange.JPEG, (32, 32, 32)),
    ],
)
def test_decoding_applies_tagged_matrix_and_range(root, yuv, matrix, color_range, expected):
    frame = make_uniform_frame(yuv)
    frame.color_range = color_range
    write_video(root / "a/v.mp4", frame, colorspace=matrix, color_range=color_range)
    assert read_first_frame(root)[9, 9].tolist() == pytest.approx(expected, abs=2)


def test_unsupported_matrix_is_a_data_error(root):
    write_video(root / "a/v.mp4", make_uniform_frame((99, 99, 99)), colorspace=YCGCO)
    with pytest.raises(hgdata.DataError, match="matrix 8"):
        read_first_frame(root)


@pytest.mark.parametrize("transfer", [PQ, HLG])
@pytest.mark.parametrize("color", [(200, 140, 110), (60, 170, 90), (30, 30, 30)])
def test_hdr_video_gives_sdr_colors(root, transfer, color):
    write_hdr_video(root / "a/v.mp4", encode_hdr_signal(color, transfer), transfer)
    for dataset in (root, hgdata.clips(root, frames=1, size=16, workers=1).out):
        assert read_first_frame(dataset)[9, 9].tolist() == pytest.approx(color, abs=4)


@pytest.mark.parametrize(("transfer", "reference_white"), [(PQ, 0.58), (HLG, 0.75)])
def test_hdr_highlights_stay_brighter_than_reference_white(root, transfer, reference_white):
    write_hdr_video(root / "white/a/v.mp4", [reference_white] * 3, transfer)
    write_hdr_video(root / "peak/a/v.mp4", [1.0] * 3, transfer)
    white, peak = (int(read_first_frame(root / name)[9, 9, 1]) for name in ("white", "peak"))
    assert 235 < white < 250 < peak


def test_written_video_is_tagged_bt709(root):
    film(root / "a/v.mp4", [np.full((32, 32, 3), (200, 40, 60), np.uint8)] * 2)
    path = hgdata.degrade(root, kind="noise", sigma=0).out / "media/a/v.mp4"
    with av.open(path) as container:
        frame = next(container.decode())
    assert (frame.colorspace, frame.color_primaries, frame.color_trc) == (BT709,) * 3
    assert frame.color_range == ColorRange.MPEG
    expected_luma = 16 + 219 / 255 * np.dot([0.2126, 0.7152, 0.0722], (200, 40, 60))
    assert frame.to_ndarray()[0, 0] == pytest.approx(expected_luma, abs=2)
    assert frame.to_ndarray(format="rgb24")[9, 9].tolist() == pytest.approx((200, 40, 60), abs=4)
