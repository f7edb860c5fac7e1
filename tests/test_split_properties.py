"""What holds for every split, and its class balance beside scikit-learn's."""

import hashlib
import json
from random import Random

import numpy as np
import pandas as pd
import pytest
from builders import counts, in_store, labelled, split_rows
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from sklearn.model_selection import StratifiedGroupKFold

import hgdata

CLASSES = st.sampled_from("abcde")
ROWS = st.lists(
    st.tuples(
        st.none() | CLASSES,
        st.none() | st.integers(0, 11).map(str),
        st.none() | st.integers(0, 19).map(str),
        st.lists(CLASSES, max_size=3),
    ),
    min_size=12,
    max_size=60,
)
REQUESTS = st.sampled_from(
    [
        {"ratios": "80,20"},
        {"ratios": "6,2,2"},
        {"ratios": "6,2,2", "group_by": "none"},
        {"folds": 3},
        {"folds": 2, "carve_val": 25},
    ]
)


def rows_of(seed, count, subjects, classes=6):
    """Subjects of very different sizes, each with a favourite class."""
    random = Random(seed)
    people = [int(subjects * random.random() ** 2) for _ in range(count)]
    labels = [
        (p if random.random() < 0.4 else int(99 * random.random() ** 2)) % classes for p in people
    ]
    return [(f"c{label}", f"p{person}") for label, person in zip(labels, people, strict=True)]


def shuffled(data, seed):
    manifest, random = data._manifest, Random(seed)
    samples, classes = (
        random.sample(each, len(each)) for each in (manifest.samples, manifest.classes)
    )
    return hgdata.Dataset(replace(manifest, samples=samples, classes=classes), data._origin, [])


def as_set(data, name="s"):
    return set(data.splits[name].itertuples(index=False, name=None))


@settings(max_examples=30)
@given(ROWS, REQUESTS, st.integers(-5, 2**70))
def test_disjoint_complete_whole_and_repeatable(rows, request, seed):
    rows = rows + [("a", f"own{n}", f"own{n}") for n in range(12)]  # so that it is possible
    data = labelled(rows)
    try:
        result = hgdata.split(data, seed=seed, dry_run=True, **request)
    except hgdata.DataError as error:
        assert "Train is left with one" in str(error)  # noqa: PT017
        return
    made = data.with_split(name="s", seed=seed, **request)
    table = split_rows(made, "s")
    for _, fold in table.groupby("fold"):
        assert sorted(fold.id) == sorted(data.samples.id)
        assert fold.subset.nunique() == len(result.folds[0]) >= 2
        for field in ("subject", "group"):
            on_both_sides = (fold.groupby(field).subset.nunique() > 1).any()
            assert not (on_both_sides and f"{field}s" in result.kept_whole)
            assert not on_both_sides or field in [leak.shared for leak in result.leaks]
    assert result.kept_whole or request.get("group_by") == "none"
    if "folds" in request:
        assert sorted(table[table.subset == "test"].id) == sorted(data.samples.id)
    assert as_set(shuffled(data, 1).with_split(name="s", seed=seed, **request)) == as_set(made)


@settings(max_examples=40)
@given(st.lists(st.integers(1, 60), min_size=1, max_size=8), st.sampled_from([10, 20, 35]))
def test_without_groups_sizes_are_exact_and_each_class_is_within_one(class_sizes, percent):
    rows = [(f"c{c}",) for c, size in enumerate([20, *class_sizes]) for _ in range(size)]
    table = split_rows(labelled(rows).with_split(ratios=(100 - percent, percent), name="s"), "s")
    assert abs((table.subset == "val").sum() - len(rows) * percent / 100) <= 0.5
    by_class = (table.subset == "val").groupby(table.label)
    assert (by_class.sum() - by_class.size() * percent / 100).abs().max() <= 1


@pytest.mark.parametrize(
    ("request_", "digest"),
    [
        ({"protocol": "8-1-1"}, "4169f8b1fe6f"),
        ({"folds": 5}, "73fd6ba9f3a7"),
        ({"protocol": "lared-holdout"}, "fa3d1213eb98"),
    ],
)
def test_every_machine_makes_the_same_split(request_, digest):
    """A change here changes users' splits, so it belongs in the changelog."""
    in_store(data := labelled(rows_of(0, 6000, 1500)))
    hgdata.split("set", name="s", seed=7, **request_)
    made = as_set(hgdata.load("set"))
    assert hashlib.sha256(json.dumps(sorted(made)).encode()).hexdigest()[:12] == digest
    assert as_set(shuffled(data, 2).with_split(name="s", seed=7, **request_)) == made
    assert as_set(data.with_split(name="s", seed=8, **request_)) != made


def test_the_classes_of_boxes_are_balanced():
    random = Random(0)
    odds = {"common": 0.9, "rare": 0.05, "rarest": 0.01}
    rows = [
        (
            None,
            f"p{n // 4}",
            None,
            [c for c, p in odds.items() for _ in range(2) if random.random() < p],
        )
        for n in range(2000)
    ]
    counted = hgdata.stats(labelled(rows).with_split("8-1-1")).classes
    for each in counted.values():
        for subset in ("val", "test"):
            assert abs(each.objects[subset] - each.objects["total"] / 10) <= 1.5


@pytest.mark.parametrize(
    ("rows", "by", "whole"),
    [
        # Subjects fit. Then they do not, and groups do. Then nothing does: no leak all the same.
        (
            [("a", f"p{n % 10}", f"g{n % 20}") for n in range(200)],
            "subject",
            ["subjects", "groups"],
        ),
        ([("a", f"p{n % 3}", f"g{n % 20}") for n in range(240)], "group", ["groups"]),
        ([("a", f"p{n % 3}") for n in range(210)], "subject", ["subjects"]),
        # Whole subjects keep the groups whole too, which is worth missing the ratios.
        (
            [("a", f"p{n % 4}", f"g{n % 20}") for n in range(200)],
            "subject",
            ["subjects", "groups"],
        ),
        # Each recording has two people, so they go in pairs.
        (
            [("a", f"p{n % 20}", f"g{n % 10}") for n in range(200)],
            "subject",
            ["subjects", "groups"],
        ),
        # Everyone has played everyone.
        ([("a", f"p{n % 5}", f"g{n % 7}") for n in range(210)], "subject", ["subjects"]),
        ([("a",)] * 50, "none", []),
    ],
)
def test_what_stays_on_one_side(rows, by, whole):
    result = hgdata.split(labelled(rows), protocol="80-20", dry_run=True)
    assert (result.grouped_by, result.kept_whole) == (by, whole)
    assert ("by-group" in counts(result)) == (by == "group")


def test_ratios_within_reach_are_met_before_the_classes():
    rows = (
        [("rare", "big")] * 2
        + [("a", "big")] * 48
        + [("rare", "other")] * 8
        + [("a", "other")] * 22
    )
    result = hgdata.split(labelled(rows + [("a", "small")] * 20), ratios="80,20", dry_run=True)
    assert result.folds == [{"train": 80, "val": 20}]


def spread(labels, folds):
    """What StratifiedGroupKFold lowers: the deviation of a class's share, over the folds."""
    return pd.crosstab(np.array(folds), np.array(labels), normalize="columns").std(ddof=0).mean()


def assert_as_balanced_as_scikit_learn(rows, count=5):
    labels, subjects = zip(*rows, strict=True)
    theirs = np.zeros(len(rows))
    for number, (_, test) in enumerate(StratifiedGroupKFold(count).split(labels, labels, subjects)):
        theirs[test] = number
    ours = split_rows(labelled(rows).with_split(folds=count, name="s"), "s").query(
        "subset == 'test'"
    )
    assert spread(ours.label, ours.fold) <= spread(labels, theirs) + 1e-12


@pytest.mark.parametrize(("count", "subjects"), [(300, 12), (2000, 40), (900, 300), (20_000, 1500)])
def test_balance_beside_scikit_learn(count, subjects):
    assert_as_balanced_as_scikit_learn(rows_of(1, count, subjects))


@pytest.mark.realdata
def test_balance_of_real_labels_beside_scikit_learn(real_data):
    glosses = json.loads((real_data / "wlasl/WLASL100.json").read_bytes())
    assert_as_balanced_as_scikit_learn(
        [(each["gloss"], str(clip["signer_id"])) for each in glosses for clip in each["instances"]]
    )


@pytest.mark.parametrize("protocol", ["80-20", "8-1-1", "subject-4fold"])
def test_seeds_give_other_splits_of_few_people(protocol):
    random = Random(0)
    data = labelled([(random.choice("abcdefg"), f"p{n % 10}") for n in range(2000)])
    made = [data.with_split(protocol, seed=seed, name="s") for seed in range(6)]
    assert len({frozenset(as_set(each)) for each in made}) >= 4
    assert (
        len({str(sorted(each.splits["s"].groupby(["fold", "subset"]).size())) for each in made})
        == 1
    )
