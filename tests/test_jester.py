"""On synthetic miniatures: the real files may not be passed on."""

import shutil

import pytest
from builders import build, counts, frame_folder, frame_indices, subsets, tar_gz, zipped
from miniatures import prepared
from miniatures.jester import LABELS, sliced, write_frames

import hgdata

EXPECTED = [
    ["1", "Swiping Right", 3, "train"],
    ["2", "Thumb Up", 5, "val"],
    ["3", "", 2, "test"],
    ["10", "Doing other things", 4, "train"],
]


def fetched(source, **options):
    hgdata.fetch("jester", source=source, accept_terms=True, **options)
    data = hgdata.load("jester")
    table = data.samples.assign(subset=data.samples.id.map(subsets(data))).fillna({"label": ""})
    return table[["id", "label", "end", "subset"]].values.tolist()


def refused(cli, source, code=1):
    return cli("fetch", "jester", "--from", source, "--accept-terms", code=code).stderr


@pytest.mark.parametrize("prefix", ["jester-v1-", "labels/"])
def test_both_namings_and_the_unlabelled_test_part(root, prefix):
    build(write_frames(root), {prefix + name: text for name, text in LABELS.items()})
    assert fetched(root) == EXPECTED
    data = hgdata.load("jester")
    assert (len(data.classes), set(data.samples.fps)) == (27, {12})
    assert [data.classes[n] for n in (0, 2, 26)] == [
        "Swiping Left",
        "Swiping Down",
        "Doing other things",
    ]


def test_the_answers_label_the_test_part(root):
    build(write_frames(root), LABELS | {"test-answers.csv": "3;Stop Sign\n"})
    assert fetched(root)[2] == ["3", "Stop Sign", 2, "test"]


@pytest.mark.parametrize("has_test_table", [True, False])
def test_class_list_is_not_read_as_test_table(root, has_test_table):
    names = ["train.csv", "validation.csv", *["test.csv"] * has_test_table]
    tables = {f"jester-v1-{name}": LABELS[name] for name in names} | {
        "jester-v1-labels.csv": "Swiping Left\nSwiping Right\n",
        "jester-v1-labels-quick-testing.csv": "Swiping Left\r\nDoing other things\r\n\r\n",
        "jester-v1-train-quick-testing.csv": "1;Swiping Right\n",
    }
    expected = [row for row in EXPECTED if has_test_table or row[3] != "test"]
    assert fetched(build(write_frames(root), tables)) == expected
    notes = hgdata.fetch("jester", source=root, accept_terms=True, overwrite=True).notes
    ignored = [note.examples for note in notes if note.code == "table-ignored"]
    assert ignored == [["jester-v1-train-quick-testing.csv"]]


def test_the_kaggle_form(root):
    head, tail = "label,frames,label_id,shape,format\n", ',"(100, 176)",JPEG\n'
    tables = {
        "Train.csv": f"video_id,{head}1,Swiping Right,3,17{tail}10,Doing other things,4,0{tail}",
        "Validation.csv": f"video_id,{head}2,Thumb Up,5,20{tail}",
        "Test.csv": f"id,{head}3,,2,{tail}",
    }
    for folder, frames in {"Train/1": 3, "Train/10": 4, "Validation/2": 5, "Test/3": 2}.items():
        frame_folder(root / folder, frames)
    assert fetched(build(root, tables)) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff1;Swiping Right\r\n\r\n10;Doing other things".encode(),
        "1\tswiping right\n10\tDOING OTHER THINGS\n".encode("utf-16"),
        b'Jester, version 1\n;\n"1","Swiping Right"\n"10","Doing other things"\n,\n',
        b",video_id,label\n0,1,Swiping Right\n1,10,Doing other things\n",
        b"1 ; Swiping Right \r10 ; Doing other things\r",
    ],
)
def test_a_table_as_people_save_it(root, text):
    assert fetched(build(write_frames(root), LABELS | {"train.csv": text})) == EXPECTED


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("4;Waving", "'Waving' is not one of Jester's classes"),
        ("4", "'' is not one of Jester's classes"),
        ("x;Thumb Up", "'x' is not a clip's number"),
        ("1;Thumb Up", "clip 1 is also listed in train"),
    ],
)
def test_a_bad_row_is_named(root, cli, row, cause):
    build(write_frames(root), LABELS | {"validation.csv": f"2;Thumb Up\n{row}\n"})
    assert f"validation.csv:2: {cause}" in refused(cli, root)


def test_irregular_numbering_other_widths_and_gaps(root):
    frame_folder(root / "1", [2, 9, 10, 100], "{}.jpg", size=(132, 100))
    frame_folder(root / "77")
    stored = hgdata.fetch("jester", source=build(root, LABELS), accept_terms=True)
    data = hgdata.load("jester")
    assert (data.samples.width.tolist(), frame_indices(data, "1")) == ([132], [0, 1, 2, 3])
    assert counts(stored) == {"clip-not-listed": 1, "media-missing": 3, "counts-differ": 1}


@pytest.fixture
def parts(tmp_path):
    return sliced(tar_gz(write_frames(tmp_path / "frames")), 12)


@pytest.mark.parametrize("form", ["original", "wrapped", "current", "both"])
def test_a_folder_of_parts_as_downloaded(root, parts, form):
    for number, part in enumerate(parts):
        name = f"20bn{'' if form == 'current' else '-'}jester-v1-{number:02d}"
        wrapped = {f"{name}.zip": zipped({name: part, f"{name}.md5": "0"})}
        build(root, wrapped if form == "wrapped" else {name: part})
    labels = {
        "original": {f"jester-v1-{name}": text for name, text in LABELS.items()},
        "wrapped": {"20bn-jester-download-package-labels.zip": zipped(LABELS)},
        "current": {"jester-labels": zipped(LABELS)},
        "both": {"labels.zip": zipped(LABELS), "labels/train.csv": LABELS["train.csv"]},
    }
    assert fetched(build(root, {**labels[form], "notes-2024-05": "stray"})) == EXPECTED


@pytest.mark.parametrize(
    ("lost", "cause"), [(5, "lacks the parts numbered 05"), (11, "cut short"), (0, "first part")]
)
def test_a_lost_part_is_noticed(root, parts, cli, lost, cause):
    build(root, LABELS | {f"v1-{n:02d}": part for n, part in enumerate(parts) if n != lost})
    assert cause in refused(cli, root)
    assert "one part of an archive" in refused(cli, root / "v1-01", code=2)


def test_the_parts_are_never_joined_on_disk(root, server, store, monkeypatch):
    copy, largest = shutil.copyfileobj, []

    def watched(*arguments):
        largest.append(max(path.stat().st_size for path in store.rglob("*") if path.is_file()))
        copy(*arguments)

    arguments = prepared("jester", root, server)[1]
    monkeypatch.setattr(shutil, "copyfileobj", watched)
    hgdata.fetch(**arguments)
    whole = sum(len(each.body) for name, each in server.files.items() if "-v1-" in name)
    assert max(largest) < whole * 0.9


def test_a_spoilt_part_is_caught_by_gzips_checksum_and_fetched_again(root, server, cli):
    arguments = prepared("jester", root, server)[1]
    labels, _, middle, _ = (server.files[name] for name in sorted(server.files, reverse=True))
    middle.mishaps = [("page", middle.body[:9] + b"xx" + middle.body[11:])]
    assert "damaged" in cli("fetch", arguments["name"], "--accept-terms", code=1).stderr
    assert hgdata.fetch(**arguments).samples == 4
    assert len(labels.ranges) == 1


@pytest.mark.parametrize("number", ["01", "02"])
def test_an_error_text_in_place_of_a_part_costs_only_that_part(root, server, cli, number):
    arguments = prepared("jester", root, server)[1]
    parts = {name[-2:]: each for name, each in server.files.items() if "-v1-" in name}
    parts[number].mishaps = [("page", b"Log in.")]
    said = cli("fetch", arguments["name"], "--accept-terms", code=1).stderr
    assert said.partition("Too short: ")[2].splitlines()[0].endswith(number)
    assert hgdata.fetch(**arguments).samples == 4
    assert {n: len(each.ranges) for n, each in parts.items()} == {
        "00": 1,
        "01": 1,
        "02": 1,
        number: 2,
    }


def test_the_label_zip_beside_unpacked_frames_is_pointed_at(root, cli):
    assert "were not opened" in refused(
        cli, build(write_frames(root), {"jester-labels": zipped(LABELS)})
    )
