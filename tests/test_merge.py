import shutil
from pathlib import Path

import pytest
from builders import BOX, boxes, build, coco, counts, in_store, labelled, photo, split_rows, subsets
from miniatures import prepared
from pycocotools.coco import COCO

import hgdata


def coco_set(folder, seeds, classes=("palm",), annotation=None, **more):
    """`seeds` has the pictures of each subset."""
    for subset, numbers in seeds.items():
        names = [
            photo(folder / f"{subset}/{i}.jpg", n, (200, 100)).name for i, n in enumerate(numbers)
        ]
        document = coco({name: [annotation or {}] for name in names}, classes)
        document["categories"][0] |= more.get("category", {})
        build(folder, {f"{subset}/labels.json": document | more.get("header", {})})
    return folder


def test_the_composite_papers_set(root, server, cli):
    for name in ("egohands", "oxford-hand"):
        (root / name).mkdir()
        hgdata.fetch(**prepared(name, root / name, server)[1] | {"source": root / name})
    cli("merge", "egohands", "oxford-hand", "--classes", "hand", "--name", "hands")
    merged, parts = hgdata.load("hands"), [hgdata.load(n) for n in ("egohands", "oxford-hand")]
    assert merged.classes == ["hand"]
    assert merged.media_paths() == [path for part in parts for path in part.media_paths()]
    assert (merged.objects.id.is_unique, len(merged.objects)) == (
        True,
        sum(len(p.objects) for p in parts),
    )
    official = {f"{p.name}/{id_}": subset for p in parts for id_, subset in subsets(p).items()}
    assert subsets(merged) == official
    for part in parts:
        assert merged._manifest.sources[part.name] == part._manifest.sources[part.name]
        assert merged._manifest.sources[part.name].licence
    assert "Source      oxford-hand: " in cli("info", "hands").stdout
    tested = {id_ for id_, subset in official.items() if subset == "test"}
    hgdata.split("hands", protocol="80-20")
    assert set(split_rows("hands", "80-20").query("subset == 'test'").id) == tested
    assert hgdata.convert("hands", to="yolo", split="70,30").subsets["test"] == len(tested)
    assert (
        "test" not in hgdata.split("hands", ratios="60,40", keep_test=False, dry_run=True).folds[0]
    )


def test_equal_names_and_ids_stay_apart(root):
    first = coco_set(root / "x/set", {"train": [1, 2], "test": [3]}, ["palm", "fist"])
    second = coco_set(root / "y/set", {"train": [4, 5], "test": [6]}, ["fist", "ok"])
    assert hgdata.merge([first, second], "both").classes == ["palm", "fist", "ok"]
    assert list(hgdata.load("both").samples.id)[::3] == ["set/test/0.jpg", "set_2/test/0.jpg"]
    hgdata.convert("both", to="coco", out="out")
    written = COCO("out/annotations/instances_train.json")
    assert [written.cats[each["category_id"]]["name"] for each in written.anns.values()] == [
        *["palm"] * 2,
        *["fist"] * 2,
    ]
    assert len({path.read_bytes() for path in Path("out/images/train").iterdir()}) == 4
    assert hgdata.diff("both", "out", pictures=True).equal


def test_a_copy_of_anothers_test_image_is_not_trained_on(root):
    first = coco_set(root / "a", {"train": [1, 2], "test": [3, 4], "val": [7]})
    second = coco_set(root / "b", {"train": [3, 5, 6, 7]})
    assert counts(hgdata.merge([first, second], "both")) == {"held-out-copies": 2}
    assert "b/train/0.jpg" not in subsets(hgdata.load("both"))
    hgdata.split("both", ratios="50,50")
    assert hgdata.check("both").ok


def test_subjects_of_one_name_are_two_people_who_stay_together():
    for name in "ab":
        in_store(labelled([("c", f"p{n}") for n in range(10)]), name)
    assert counts(hgdata.merge(["a", "b"], "two")) == {"namesakes": 20}
    assert len(hgdata.split("two", protocol="leave-one-subject-out").folds) == 10
    assert len(hgdata.stats("two").subjects) == 20
    hgdata.split("two", folds=5)
    table = split_rows("two", "5-fold")
    assert table.groupby(["fold", table.subject.str[2:]]).subset.nunique().max() == 1
    hgdata.merge(["a", "b"], "one", same_subjects=True)
    assert len(hgdata.stats("one").subjects) == 10


def test_one_datasets_test_people_are_not_trained_on_through_another():
    rows = [("c", f"p{n}") for n in range(4)]
    in_store(labelled(rows, ["train", "train", "train", "test"]), "a")
    in_store(labelled(rows * 2, ["train"] * 8), "b")
    merged = hgdata.merge(["a", "b"], "both", same_subjects=True)
    assert (merged.subsets, counts(merged)) == ({"train": 9, "test": 1}, {"test-subjects": 2})
    assert counts(hgdata.split("both", protocol="8-1-1"))["test-enlarged"] == 3


def test_which_split_each_brings():
    official_subsets = ["train"] * 7 + ["test"] * 3
    for name, assigned in ("official", official_subsets), ("own", None), ("bare", None):
        in_store(labelled([("c", f"{name}{n}") for n in range(10)], assigned), name)
    hgdata.split("own", ratios="80,0,20")
    assert hgdata.merge(["official", "own"], "two").subsets == {"train": 15, "test": 5}
    hgdata.split("official", folds=2)
    merged = hgdata.merge(["official", "own", "bare"], "all")
    assert merged.subsets == {"train": 23, "test": 7}
    assert counts(merged).items() >= {"splits-not-merged": 2, "all-train": 1}.items()
    chosen = hgdata.merge(["official", "own"], "other", split="2-fold", fold=1, dry_run=True)
    assert chosen.subsets == {"train": 13, "test": 7}
    only_official = hgdata.merge(["official", "own"], "other", split="official")
    assert only_official.subsets == {"train": 17, "test": 3}


def test_keypoints_keep_their_names_and_images_their_licence(root):
    header = {"licenses": [{"id": 1, "name": "CC BY 4.0"}]}
    folders = [
        coco_set(
            root / name,
            {"train": [seed]},
            annotation={"keypoints": points},
            category={"keypoints": names},
            header=header,
        )
        for name, seed, names, points in (
            ("a", 1, ["wrist", "tip"], [30, 20, 2, 40, 20, 2]),
            ("b", 2, ["tip", "palm"], [50, 20, 2, 60, 20, 1]),
        )
    ]
    hgdata.merge(folders, "both")
    data = hgdata.load("both")
    assert data.keypoint_names == ["wrist", "tip", "palm"]
    assert data.objects.keypoints[1].tolist() == [0, 0, 0, 50, 20, 2, 60, 20, 1]
    assert [source.licence for source in data._manifest.sources.values()] == ["CC BY 4.0"] * 2
    assert list(boxes(data).values()) == [[("palm", *BOX)] * 2]


def test_it_never_costs_an_input(root, cli):
    for name, seed in (("a", 1), ("b", 2)):
        archive = shutil.make_archive(name, "zip", coco_set(root / name, {"train": [seed]}))
        hgdata.import_dataset(archive, name)
    assert "two or more" in cli("merge", "a", "a", "--name", "x", code=2).stderr
    assert "holds the input" in cli("merge", "a", "b", "--name", "a", "--overwrite", code=2).stderr
    cli("merge", "a", "b", "--name", "both")
    with pytest.raises(hgdata.UsageError, match="holds the images of the stored dataset both"):
        hgdata.import_dataset(root / "b", "a", overwrite=True)
