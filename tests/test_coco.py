import json

import pytest
from builders import BOX, boxes, build, coco, counts, refusal, subsets, written_coco
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import hgdata

PALM = [("palm", *BOX)]
TRIANGLE = [20, 10, 100, 10, 20, 60]


def score_against_itself(path, kind="bbox"):
    truth = COCO(str(path))
    found = [{**each, "score": 1} for each in json.loads(json.dumps(truth.dataset["annotations"]))]
    if kind == "keypoints":
        found = [{key: value for key, value in each.items() if key != "bbox"} for each in found]
    scoring = COCOeval(truth, truth.loadRes(found), kind)
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    return scoring.stats[0]


@pytest.mark.parametrize(
    "annotation",
    [
        {"bbox": ["20", "10", "80.0", "50"]},
        {"bbox": [100, 60, -80, -50]},
        {"image_id": "1", "category_id": "1", "id": "first"},
        {"image_id": 1.0, "segmentation": None, "area": None, "iscrowd": False},
        {"bbox": [], "segmentation": [TRIANGLE]},
        {"bbox": [0, 0, 0, 0], "segmentation": TRIANGLE},
        {"bbox": None, "keypoints": [20, 10, 2, 0, 0, 0, 100, 60, 1]},
    ],
)
def test_spellings_of_one_box(root, annotation):
    assert boxes(build(root, {"a.json": coco({"a.jpg": [annotation]}), "a.jpg": None})) == {
        "a.jpg": PALM
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_encodings(root, encoding):
    text = json.dumps(coco({"ü.jpg": [{}]}), indent=1, ensure_ascii=False).replace("\n", "\r\n")
    assert boxes(build(root, {"a.json": text.encode(encoding), "ü.jpg": None})) == {"ü.jpg": PALM}


@pytest.mark.parametrize(
    ("annotation", "cause"),
    [
        ({"category_id": 9}, "category 9 is not defined"),
        ({"bbox": [1, 2, 3]}, "not four numbers"),
        ({"bbox": [1, 2, "x", 4]}, "'x'"),
        ({"bbox": None}, "no bbox"),
        ({"segmentation": [[1, 2, 3, 4, 5, 6, 7]]}, "odd count"),
        ({"keypoints": [1, 2]}, "triples"),
    ],
)
def test_a_bad_annotation_refuses_its_whole_image(root, annotation, cause):
    build(
        root,
        {"a.json": coco({"a.jpg": [{}], "b.jpg": [{}, annotation]}), "a.jpg": None, "b.jpg": None},
    )
    assert "a.json: annotation 3 is bad" in refusal(root)
    assert cause in refusal(root)
    assert boxes(hgdata.load(root, skip_bad=True)) == {"a.jpg": PALM}


@pytest.mark.parametrize("text", ["", json.dumps(coco({"b.jpg": [{}]}), indent=1)[:-40]])
def test_a_subset_file_that_was_cut_short_is_not_missed(root, text):
    build(
        root,
        {"instances_train.json": coco({"a.jpg": [{}]}), "instances_val.json": text, "a.jpg": None},
    )
    assert "instances_val.json" in refusal(root)


def test_boxes_given_as_fractions_are_refused(root):
    build(root, {"a.json": coco({"a.jpg": [{"bbox": [0.1, 0.1, 0.4, 0.5]}]}), "a.jpg": None})
    assert "fractions" in refusal(root)


@pytest.mark.parametrize(
    "recorded", ["a b.jpg", "D:\\x\\images\\a b.jpg", "../../up/A%20B.JPG", "a b", "a b.png"]
)
def test_paths_from_other_machines(root, recorded):
    assert boxes(build(root, {"result.json": coco({recorded: [{}]}), "images/a b.jpg": None})) == {
        "images/a b.jpg": PALM
    }


def test_a_recorded_path_never_leaves_the_dataset(root):
    build(root.parent, {"secret.jpg": None})
    document = coco({"a.jpg": [{}], "../secret.jpg": [], str(root.parent / "secret.jpg"): []})
    data = hgdata.load(build(root, {"a.json": document, "a.jpg": None}))
    assert (boxes(data), counts(data)) == ({"a.jpg": PALM}, {"image-absent": 2})


def test_an_absent_image_never_borrows_its_namesake(root):
    build(
        root,
        {
            "annotations/instances_train2017.json": coco({"1.jpg": [{}], "2.jpg": []}),
            "annotations/instances_val2017.json": coco({"1.jpg": []}),
            "annotations/test.json": coco({"s1/3.jpg": [], "s2/3.jpg": [{}]}),
            "annotations/captions_val2017.json": {"images": [], "annotations": [{"caption": "x"}]},
            **dict.fromkeys(["train2017/2.jpg", "val2017/1.jpg", "test/s1/3.jpg"]),
        },
    )
    data = hgdata.load(root)
    assert subsets(data) == {
        "train2017/2.jpg": "train",
        "val2017/1.jpg": "val",
        "test/s1/3.jpg": "test",
    }
    assert data.objects.empty
    assert counts(data) == {"image-absent": 2}


def test_a_name_that_fits_two_images_is_refused(root):
    build(root, {"a.json": coco({"1.jpg": [{}]}), "s1/1.jpg": None, "s2/1.jpg": None})
    assert "could be any of s1/1.jpg, s2/1.jpg" in refusal(root)
    assert boxes(hgdata.load(root, media_root=root / "s2")) == {"1.jpg": PALM}


def test_keypoint_files_join_instances_but_rival_versions_are_refused(root):
    posed = coco({"a.jpg": [{"keypoints": [30, 20, 2]}]})
    build(
        root,
        {
            "annotations/instances_val.json": coco({"a.jpg": [{}]}),
            "annotations/keypoints_val.json": posed,
            "images/a.jpg": None,
        },
    )
    assert [list(points) for points in hgdata.load(root).objects.keypoints] == [[30, 20, 2]]
    build(root, {"annotations/old_val.json": coco({"a.jpg": [{"bbox": [1, 1, 5, 5]}]})})
    assert "gives images/a.jpg other boxes" in refusal(root)
    assert boxes(root / "annotations/instances_val.json") == {"images/a.jpg": PALM}


def test_through_the_store_ids_masks_and_unknown_keys_are_kept(root):
    rle = {"size": [100, 200], "counts": [2010, 50, 17940]}
    document = coco(
        {
            "a.jpg": [
                {
                    "id": 70,
                    "bbox": [20.1, 10.2, 30.7, 40.3],
                    "segmentation": [TRIANGLE],
                    "area": 1234.5,
                    "iscrowd": 0,
                    "attributes": {"a": [1]},
                },
                {
                    "id": 9,
                    "segmentation": rle,
                    "area": 50,
                    "iscrowd": 1,
                    "category_id": 7,
                    "score": 0.5,
                },
            ]
        }
    )
    document["images"][0] |= {"license": 3, "camera": None}
    document["categories"] = [
        {"id": 1, "name": "palm", "supercategory": "hand"},
        {"id": 7, "name": "fist", "supercategory": "", "colour": "red"},
    ]
    document |= {"info": {"year": 2020}, "licenses": [{"id": 3, "name": "CC0"}], "ours": [1, 2]}
    hgdata.import_dataset(build(root, {"a.json": document, "a.jpg": None}), "mine")
    assert hgdata.convert("mine", to="coco", out="out").notes == []
    assert written_coco("out") == document


def test_roboflow_ids_start_at_one_so_the_truth_scores_one(root):
    document = coco({"a.jpg": [{"id": 0, "image_id": 0, "segmentation": [TRIANGLE]}]})
    document["images"][0]["id"] = 0
    document["categories"] = [
        {"id": 0, "name": "hands", "supercategory": "none"},
        {"id": 1, "name": "palm", "supercategory": "hands"},
    ]
    build(root, {"valid/_annotations.coco.json": document, "valid/a.jpg": None})
    assert hgdata.convert(root, to="coco", out="out").classes == ["palm"]
    [annotation] = written_coco("out", "val")["annotations"]
    assert (annotation["id"], annotation["image_id"], annotation["area"]) == (1, 1, 2000)
    assert mask.area(mask.frPyObjects(annotation["segmentation"], 100, 200))[0] == pytest.approx(
        2000, rel=0.02
    )
    for kind in ("bbox", "segm"):
        assert score_against_itself("out/annotations/instances_val.json", kind) == pytest.approx(1)


def test_class_order_follows_ids_and_holds_in_every_subset(root):
    train = coco({"a.jpg": [{"category_id": 12}]})
    train["categories"] = [
        {"id": 12, "name": "fist"},
        {"id": 3, "name": "palm"},
        {"id": 5, "name": "idle"},
    ]
    build(
        root,
        {
            "train.json": train,
            "val.json": coco({"b.jpg": [{}]}, ["fist"]),
            "a.jpg": None,
            "b.jpg": None,
        },
    )
    hgdata.convert(root, to="coco", out="out")
    for subset in ("train", "val"):
        written = written_coco("out", subset)
        assert [(each["id"], each["name"]) for each in written["categories"]] == [
            (3, "palm"),
            (5, "idle"),
            (12, "fist"),
        ]
        assert written["annotations"][0]["category_id"] == 12


@pytest.mark.parametrize(
    "files",
    [
        {
            "train/a.json": coco({"1.jpg": []}),
            "valid/a.json": coco({"2.jpg": [{}]}),
            "train/1.jpg": None,
            "train/2.jpg": None,
        },
        {
            "a.json": coco({"s1/1.jpg": [], "s2/2.jpg": [{}]}),
            "images/s1/1.jpg": None,
            "images/s1/2.jpg": None,
        },
        {
            "s1/a.json": coco({"2.jpg": []}),
            "s2/a.json": coco({"2.jpg": [{}]}),
            "s1/images/2.jpg": None,
        },
    ],
)
def test_boxes_of_an_absent_image_never_land_in_another_folder(root, files):
    data = hgdata.load(build(root, files))
    assert (len(data), len(data.objects), counts(data)["image-absent"]) == (1, 0, 1)


def test_a_split_made_later_may_use_the_train_folder(root):
    files = {"train.json": coco({"1.jpg": []}), "val.json": coco({"2.jpg": []})}
    data = hgdata.load(build(root, files | {"train/1.jpg": None, "train/2.jpg": None}))
    assert subsets(data) == {"train/1.jpg": "train", "train/2.jpg": "val"}


def test_a_folder_says_more_than_a_word_in_a_file_name(root):
    build(root, {"train/test_project.json": coco({"a.jpg": []}), "train/a.jpg": None})
    assert subsets(hgdata.load(root)) == {"train/a.jpg": "train"}


def test_a_cvat_rotation_turns_the_box_once(root):
    turned = {"bbox": [35, -5, 50, 80], "attributes": {"rotation": 90.0}}
    hgdata.convert(
        build(root, {"a.json": coco({"a.jpg": [turned]}), "a.jpg": None}), to="coco", out="out"
    )
    assert boxes("out") == {"images/train/a.jpg": PALM}


def test_keypoints_in_a_line_keep_their_object(root):
    level = {"bbox": [20, 24, 10, 0], "keypoints": [20, 24, 2, 30, 24, 2]}
    assert boxes(build(root, {"a.json": coco({"a.jpg": [level]}), "a.jpg": None})) == {
        "a.jpg": [("palm", 20, 23.5, 30, 24.5)]
    }
