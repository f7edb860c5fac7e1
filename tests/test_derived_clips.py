"""`clips`, and `crop` on video."""

from fractions import Fraction

import av
import numpy as np
import pytest
from builders import counts, extras, frame_folder, frame_indices, missed, split_rows, video
from msgspec.structs import replace
from patches import RED, film, patch_in, pixels

import hgdata
from hgdata.api.opening import open_media
from hgdata.manifest.model import Object
from hgdata.media import packets
from hgdata.media.clips import pictures_of
from hgdata.media.sampling import open_frames

SQUARE = (64, 64)


def shown(result):
    """The frames of the source in each clip, by their pixels, which the manifest must name too."""
    data = hgdata.load(result.out)
    found = [frame_indices(data, id_) for id_ in data.samples.id]
    assert found == [extra["parent_frames"] for extra in extras(data.samples)]
    return found


def test_the_defaults_are_the_papers(root):
    film(root / "signal/a.mp4", [pixels(red=(200, 120, 440, 360))] * 60, rate=30)
    result = hgdata.clips(root)
    clip = hgdata.load(result.out).samples.iloc[0]
    assert (clip.kind, clip.path, clip.label) == ("frames", "train/signal/a_0", "signal")
    assert (clip.width, clip.height, clip.start, clip.end, clip.fps) == (112, 112, 0, 16, 10)
    frames = list(hgdata.load(result.out).frames(clip.id))
    assert [patch_in(frame) for frame in frames] == [(28, 28, 84, 84)] * 16
    assert hgdata.check(result.out, deep=True).ok


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "mpg", "wmv"])
def test_a_long_clip_gives_its_middle(root, suffix):
    codec = "mpeg2video" if suffix == "mpg" else None
    video(root / f"a/v.{suffix}", 90, rate=30, size=SQUARE, codec=codec)
    result = hgdata.clips(root, size=64)
    assert shown(result) == [list(range(21, 69, 3))]
    assert counts(result) == {"clip-trimmed": 1}


def test_a_short_clip_repeats_its_last_frame_and_a_slow_one_each(root):
    video(root / "a/short.mp4", 10, rate=20, size=SQUARE)
    video(root / "a/slow.mp4", 4, rate=5, size=SQUARE)
    video(root / "a/still.mp4", 1, size=SQUARE)
    result = hgdata.clips(root, size=64, frames=8)
    assert shown(result) == [[0, 2, 4, 6, 8, 8, 8, 8], [0, 0, 1, 1, 2, 2, 3, 3], [0] * 8]
    assert counts(result) == {"clip-padded": 2}


def test_frames_are_taken_by_their_times(root):
    video(root / "a/v.mp4", [0, 20, 40, 60, 100, 290, 400, 500, 560], size=SQUARE)
    assert shown(hgdata.clips(root, size=64, frames=6)) == [[0, 4, 5, 5, 6, 7]]


def test_a_stride_covers_the_whole_clip_and_later_splits_keep_it_whole(root):
    for name in "uvwx":
        video(root / f"a/{name}.mp4", 11, rate=10, size=SQUARE)
    result = hgdata.clips(root, size=64, frames=4, stride=3)
    assert shown(result)[:4] == [[0, 1, 2, 3], [3, 4, 5, 6], [6, 7, 8, 9], [7, 8, 9, 10]]
    assert hgdata.split(result.out, ratios="50,0,50", name="half").grouped_by == "group"
    assert split_rows(result.out, "half").groupby("parent_id").subset.nunique().max() == 1


def test_a_turned_video_is_upright(root):
    video(root / "a/v.mp4", 5, rate=10, rotation=90, size=SQUARE)
    data = hgdata.load(hgdata.clips(root, size=64, frames=5).out)
    assert frame_indices(data, data.samples.id[0], turns=1) == [0, 1, 2, 3, 4]


def test_frame_folders_need_their_rate(root):
    frame_folder(root / "a/clip.1", 12, size=SQUARE)
    options = {"pattern": "{label}/*/", "size": 64, "frames": 4}
    whole = hgdata.clips(root, out="whole", **options)
    assert (shown(whole), counts(whole)["fps-unknown"]) == ([[4, 5, 6, 7]], 1)
    assert hgdata.load(whole.out).samples.fps.isna().all()
    assert shown(hgdata.clips(root, source_fps=30, **options)) == [[0, 3, 6, 9]]


def test_a_lost_frame_shifts_no_other_in_time(root):
    frame_folder(root / "a/clip", [1, 2, 3, 6, 7, 8], size=SQUARE)
    result = hgdata.clips(root, pattern="{label}/*/", size=64, frames=8, source_fps=10)
    assert shown(result) == [[0, 1, 2, 2, 3, 3, 4, 5]]


def test_each_timed_gesture_is_a_clip(root):
    video(root / "long.mp4", 100, rate=20, size=SQUARE)
    data = hgdata.load(root, pattern="{subject}.mp4")
    data._manifest.classes = ["up", "down"]
    gestures = [Object("up", start=10, end=18), Object("down", start=70, end=74)]
    data._manifest.samples[0].objects = gestures
    result = hgdata.clips(data, size=64, frames=4)
    assert shown(result) == [[10, 12, 14, 16], [70, 72, 72, 72]]
    made = hgdata.load(result.out).samples[["path", "subject", "parent_id"]].values.tolist()
    assert made == [[f"train/{each}", "long", "long.mp4"] for each in ("up/long_0", "down/long_1")]


def test_clips_cut_from_one_file_stay_a_group(root):
    video(root / "a/v.mp4", 20, rate=10, size=SQUARE)
    data = hgdata.load(root)
    whole = data._manifest.samples[0]
    data._manifest.samples = [replace(whole, id=str(n), start=n, end=n + 4) for n in (3, 12)]
    result = hgdata.clips(data, size=64, frames=4)
    assert shown(result) == [[3, 4, 5, 6], [12, 13, 14, 15]]
    assert hgdata.load(result.out).samples.group.tolist() == ["data/a/v.mp4"] * 2


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("v.mp4", "libx264", {"g": "12", "bf": "3"}),
        ("v.mp4", "libx264", {"x264-params": "keyint=12:open-gop=1:bframes=3:b-adapt=0"}),
        ("v.mp4", "libx264", {"x264-params": "keyint=12:intra-refresh=1"}),
        ("v.mkv", "libx264", {"g": "12"}),
        ("v.mp4", "libx265", {"x265-params": "keyint=12:min-keyint=12:log-level=none"}),
        ("v.webm", "libvpx-vp9", {"g": "12", "deadline": "realtime"}),
        ("v.mp4", "mpeg4", {"g": "12", "bf": "2"}),
        ("v.avi", "mpeg4", {"g": "12", "bf": "2"}),
    ],
)
def test_skipping_gives_the_pixels_of_plain_decoding(root, name, codec, options):
    random = np.random.default_rng(0)
    texture = random.integers(0, 256, (16, 64, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    (path := root / "a" / name).parent.mkdir()
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, Fraction(30), options)
        stream.codec_context.width, stream.codec_context.height = 128, 64
        stream.codec_context.pix_fmt = "yuv420p"
        for shift in range(60):
            moving = np.ascontiguousarray(texture[:, 2 * shift : 2 * shift + 128])
            file.mux(stream.encode(av.VideoFrame.from_ndarray(moving, "rgb24")))
        file.mux(stream.encode())
    clip = hgdata.load(root)._manifest.samples[0]
    assert open_media(root, {})[0]._manifest.samples == [clip]  # by the index, where there is one
    plain, frames = list(pictures_of(str(path), clip)), open_frames(str(path), clip, 1)
    for count in (1, 1, 2, 2, 3, 3, 5, 9, 20, 60):
        wanted = sorted(random.choice(60, count, replace=False).tolist())
        found = [picture.pixels() for picture in frames.pictures(wanted)]
        assert np.array_equal(found, [plain[frame] for frame in wanted]), wanted


def test_skipping_is_what_reads_an_ordinary_video(root, monkeypatch):
    video(root / "a/v.mp4", 90, rate=30, size=SQUARE)
    monkeypatch.setattr("hgdata.media.video.decoded", None)
    assert shown(hgdata.clips(root, size=64, workers=1)) == [list(range(21, 69, 3))]
    assert packets.Packets(str(root / "a/v.mp4")).can_skip


def test_a_video_damaged_since_its_import_is_listed_and_leaves_nothing(root):
    noise = list(np.random.default_rng(0).integers(0, 256, (40, 64, 64, 3), np.uint8))
    film(root / "a/bad.mkv", noise), film(root / "a/good.mkv", noise)
    hgdata.import_dataset(root, "set")
    with open(root / "a/bad.mkv", "r+b") as file:
        file.truncate(file.seek(0, 2) // 2)
    for source in ("set", root):
        result = hgdata.clips(source, stride=16, skip_bad=True)
        assert missed(result) == {"a/bad.mkv": "unreadable"}
        assert sorted(p.name for p in result.out.glob("train/a/*")) == [
            "good_0",
            "good_1",
            "good_2",
        ]


def test_images_make_no_clips(root, cli):
    frame_folder(root / "a"), frame_folder(root / "b")
    assert "'{label}/*/'" in cli("clips", root, code=2).output


class TestWithADetector:
    @pytest.fixture
    def swipe(self, root):
        """A green hand crosses the picture, trembling, unseen in two frames. A red one rests."""
        lefts = [20 + 30 * n + (8 if n % 2 else -8) for n in range(16)]
        hands = [{"green": (x, 300, x + 80, 380)} for x in lefts]
        hands[6] = hands[7] = {}
        film(root / "swipe/v.mp4", [pixels(red=RED, **hand) for hand in hands])
        return root

    def test_follow_hand_keeps_the_moving_hand_in_a_steady_window(self, swipe, patch_detector):
        result = hgdata.clips(swipe, follow_hand=True, **patch_detector)
        data = hgdata.load(result.out)
        frames = list(data.frames(data.samples.id[0]))
        assert not any(map(patch_in, frames))
        boxes = np.array([patch_in(f, "green") for n, f in enumerate(frames) if n not in (6, 7)])
        assert boxes.min() > 4
        assert boxes.max() < 108
        assert np.ptp(boxes[:, 2] - boxes[:, 0]) <= 2
        # The window is smooth, so the tremble stays in the picture, from frame to frame.
        assert np.abs(np.diff(boxes[1:6, 0])).min() > 8
        assert (
            hgdata.clips(swipe, follow_hand=True, size=32, out="b", **patch_detector).detected == 0
        )

    def test_a_jump_costs_neither_the_hand_nor_its_size(self, root, patch_detector):
        lefts = [20] * 4 + [540] * 12
        film(root / "a/v.mp4", [pixels(green=(x, 200, x + 60, 260)) for x in lefts])
        data = hgdata.load(hgdata.clips(root, follow_hand=True, **patch_detector).out)
        boxes = np.array([patch_in(each, "green") for each in data.frames(data.samples.id[0])])
        assert (boxes[:, 2] - boxes[:, 0]).min() > 70

    def test_a_clip_with_no_hand_to_follow_is_centred_and_listed(self, swipe, patch_detector):
        film(swipe / "nothing/w.mp4", [pixels()] * 16)
        result = hgdata.clips(swipe, follow_hand=True, **patch_detector)
        assert (result.samples, result.missed) == (2, {"nothing": 1})

    def test_crop_takes_frames(self, swipe, patch_detector):
        result = hgdata.crop(swipe, fps=2.5, hands="all", **patch_detector)
        crops = hgdata.load(result.out).samples
        assert [extra["parent_frames"][0] for extra in extras(crops)] == [0, 0, 4, 4, 8, 8, 12, 12]
        assert crops.path[3] == "train/swipe/v_f000004-1.jpg"
        assert patch_in(result.out / crops.path[3], "green")
        found = hgdata.load(swipe).predictions["hagrid"]
        assert found[["start", "end"]].values.tolist()[2] == [4, 5]
        assert hgdata.crop(swipe, fps=5, out="more", **patch_detector).samples == 8
