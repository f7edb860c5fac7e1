"""The papers' protocols at their benchmarks' sizes, and protocol files as people save them."""

import json
from pathlib import Path

import pytest
import yaml
from builders import build, counts, in_store, labelled, split_rows

import hgdata

PROTOCOLS = sorted(Path(__file__).parents[1].glob("splits/*.yaml"))


def people(count, each=7):
    return labelled([(f"c{k % 7}", f"p{p}") for p in range(count) for k in range(each)])


def sizes(data, **options):
    return hgdata.split(data, dry_run=True, **options).folds


@pytest.mark.parametrize("path", PROTOCOLS, ids=lambda path: path.stem)
def test_each_names_its_paper_and_is_in_the_help(path, cli):
    protocol = yaml.safe_load(path.read_text())
    assert protocol["paper"]
    assert all(isinstance(line, str) for line in protocol["leaves_open"])
    assert path.stem in "".join(cli("split", "--help").stdout.split())


def test_80_20_on_the_size_of_the_combined_set():
    data = labelled([(None, None, None, ["hand"] * (n % 4)) for n in range(24_535)])
    assert sizes(data, protocol="80-20") == [{"train": 19_628, "val": 4_907}]


def test_8_1_1_on_the_size_of_jester():
    data = labelled([(f"c{n * n % 53}",) for n in range(148_092)])
    assert sizes(data, protocol="8-1-1") == [{"train": 118_474, "val": 14_809, "test": 14_809}]


@pytest.mark.parametrize(
    ("count", "wanted"), [(40, (25, 5, 10)), (80, (50, 10, 20)), (8, (5, 1, 2)), (4, (2, 1, 1))]
)
def test_subject_4fold(count, wanted):
    rows = [(f"c{k % 7}", f"p{p}") for p in range(count) for k in range(5 + p * p % 23)]
    table = split_rows(labelled(rows).with_split("subject-4fold"), "subject-4fold")
    for _, fold in table.groupby("fold"):
        assert tuple(fold.groupby("subset").subject.nunique()[["train", "val", "test"]]) == wanted
    tested = table[table.subset == "test"].groupby("subject").fold.nunique()
    assert tested.tolist() == [1] * count


def test_subject_4fold_with_a_remainder():
    result = hgdata.split(people(42), protocol="subject-4fold", dry_run=True)
    assert (
        sorted(tuple(fold.values()) for fold in result.subjects)
        == [(26, 5, 11)] * 2 + [(27, 5, 10)] * 2
    )


def test_lared_holdout(cli):
    in_store(labelled([(f"c{c}", f"p{p}") for c in range(81) for p in range(10)] * 300), "lared")
    said = cli("split", "lared", "--protocol", "lared-holdout").stdout
    assert "train 218,700, test 24,300" in said
    assert "On both sides, in train and test: 10 subjects" in said
    classes = hgdata.stats("lared").classes.values()
    assert {each.samples["test"] for each in classes} == {300}
    strict = hgdata.split("lared", protocol="lared-holdout", group_by="subject", name="strict")
    assert strict.folds == [{"train": 218_700, "test": 24_300}]
    assert (strict.subjects, strict.leaks) == ([{"train": 9, "test": 1}], [])


def test_leave_one_subject_out():
    data = people(6).with_split("leave-one-subject-out", carve_val=20, name="loso")
    table = split_rows(data, "loso")
    tested = table[table.subset == "test"].groupby("fold").subject.unique()
    assert tested.map(list).tolist() == [[f"p{p}"] for p in range(6)]
    assert table[table.subset == "val"].groupby("fold").subject.nunique().tolist() == [1] * 6


def test_samples_without_a_subject_are_in_no_subject_fold():
    data = labelled([("a", f"p{n}") for n in range(8)] + [("a",)])
    result = hgdata.split(data, protocol="subject-4fold", dry_run=True)
    assert (sum(result.folds[0].values()), counts(result)) == (8, {"no-subject": 1})


@pytest.mark.parametrize(
    "ratios",
    ["70,15,15", "70/15/15", "0.7, 0.15, 0.15", "14:3:3", "70% 15% 15%", (0.7, 0.15, 0.15)],
)
def test_ratios_as_people_type_them(ratios):
    assert sizes(people(20), ratios=ratios) == [{"train": 98, "val": 21, "test": 21}]


def test_two_ratios_are_train_and_val_and_a_zero_skips_one():
    assert sizes(people(10), ratios="80,20") == [{"train": 56, "val": 14}]
    assert sizes(people(10), ratios="80,0,20") == [{"train": 56, "test": 14}]


@pytest.mark.parametrize(
    "content",
    [
        b"ratios: {train: 70, val: 15, test: 15}",
        b"\xef\xbb\xbf# mine\r\n\r\nRatios:\r\n  Test: 15%\r\n  Valid: 15%\r\n  Train: 70%\r\n",
        "ratios: [0.7, 0.15, 0.15]\ngroup-by: Subject\n".encode("utf-16"),
        b"ratios: 70,15,15\nleaves_open: nothing\n",
    ],
)
def test_protocol_files_as_people_save_them(content):
    result = hgdata.split(people(20), protocol=build(".", {"mine.yaml": content}) / "mine.yaml")
    assert (result.name, result.folds) == ("mine", [{"train": 98, "val": 21, "test": 21}])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("ratio: 80,20", "unknown field `ratio`"),
        ("paper: mine", "two or three numbers"),
        ("ratios: {train: 80, holdout: 20}", "not train, val and test"),
        ("ratios: {train: '0,8', val: '0,2'}", "two or three numbers"),
        ("folds: 1", "2 or more"),
        ("folds: 5\nratios: 70,15,15", "tests 1/5"),
        ("folds: subjects\ngroup_by: none", "counts subjects"),
    ],
)
def test_a_bad_protocol_file_says_why(content, cause):
    Path("mine.yaml").write_text(content)
    with pytest.raises(hgdata.DataError, match=cause):
        sizes(people(20), protocol="mine.yaml")


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("few", 2, "subject-4fold"),
        ("few --ratios 70,15,10", 2, "add up to 95"),
        ("few --ratios 70,-15,15", 2, "two or three numbers"),
        ("few --ratios 100,0", 2, "a share to train, and to val or test"),
        ("few --ratios 80,20 --folds 5", 2, "only one of"),
        ("few --folds 1", 2, "2 or more"),
        ("few --folds 5000", 2, "over the limit"),
        ("few --protocol 80-20 --carve-val 10", 2, "has a val part already"),
        ("few --protocol subject-4fold --group-by none", 2, "divides subjects"),
        ("few --carve-val 10", 2, "came with no split"),
        ("few --folds 2 --name Official", 2, "reserved"),
        ("few --folds 2 --name ../x", 2, "cannot name a split"),
        ("few --protocol subject-4fold", 1, "3 subjects to divide, too few for 4 folds"),
        (
            "few --folds 5",
            1,
            "too few for 5 folds. Choose a split that needs fewer, or accept a leak",
        ),
        ("few --folds 2 --group-by group", 1, "names no groups"),
        ("nobody --protocol subject-4fold", 1, "names no subjects"),
        ("nobody --folds 3", 1, "2 samples to divide"),
    ],
)
def test_an_impossible_request_says_why(cli, store, arguments, code, cause):
    in_store(people(3), "few")
    in_store(labelled([("a",), ("b",)]), "nobody")
    assert (
        cause in json.loads(cli("split", *arguments.split(), "--json", code=code).stdout)["error"]
    )
    assert not list(store.glob("datasets/*/splits/*"))
