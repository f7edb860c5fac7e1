import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from builders import HGDATA, build, coco, small_voc

import hgdata

CHECKOUT = Path(__file__).parents[1]


def test_the_launcher_gives_the_version():
    said = subprocess.check_output([sys.executable, CHECKOUT / "cli.py", "--version"], text=True)
    assert said == f"hgdata {hgdata.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["--help"], {"msgspec", "rich", "yaml"}),
        (
            ["convert", "../data", "--to", "coco"],
            {"PIL", "httpx", "tqdm", "multiprocessing", "rich"},
        ),
    ],
)
def test_heavy_libraries_load_only_when_needed(root, arguments, absent):
    small_voc(root)
    command = [sys.executable, "-X", "importtime", "-m", "hgdata", *arguments]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "typer" in loaded
    assert not loaded & {*absent, "numpy", "pandas", "pyarrow", "scipy"}


def test_shell_completion():
    asked = {
        "_HGDATA_COMPLETE": "complete_bash",
        "COMP_WORDS": "hgdata convert --to c",
        "COMP_CWORD": "3",
    }
    assert subprocess.check_output(HGDATA, env=os.environ | asked, text=True).split() == [
        "coco",
        "csv",
    ]


def test_json_is_one_object_on_stdout(root, cli):
    def printed(*arguments, code=0):
        return json.loads(cli(*arguments, "--json", code=code).stdout)

    assert printed("import", small_voc(root), "--name", "mine", "--seed", 1)["samples"] == 2
    converted = printed("convert", "--to", "yolo", "--workers", 1)
    assert (converted["out"], converted["notes"][0]["code"]) == ("mine-yolo", "val-is-train")
    listed = printed("list")
    assert [[each["name"] for each in listed[key]] for key in ("benchmarks", "datasets")] == [
        sorted(path.stem for path in CHECKOUT.glob("manifests/*.yaml")),
        ["mine"],
    ]
    assert printed("info", "egohands")["card"]["objects"] == 15053
    assert printed("info", "mine")["local"]["classes"] == ["palm"]
    failed = printed("convert", build(root, {"a.xml": "<annotation>"}), "--to", "coco", code=1)
    assert failed["problems"][0]["where"] == "a.xml:1"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("convert --to yolo", "store is empty"),
        ("convert nowhere --to yolo", "no file, folder or stored dataset"),
        ("convert egohands --to yolo", "hgdata fetch egohands"),
        ("convert ../data --to pdf", "pdf"),
        ("convert ../data --to voc --task pose", "needs --to yolo"),
        ("convert ../data --to voc --classes feet", "hand, jester-7, sides"),
        ("convert ../data --to voc --split mine", "no split"),
        ("convert ../data/a.jpg --to voc", "not a dataset"),
        ("fetch nothing", "egogesture, egohands"),
        ("fetch egohands --from nowhere.zip", "no such file"),
        ("info nothing", "egogesture, egohands"),
    ],
)
def test_bad_usage_exits_2_with_advice(root, cli, arguments, advice):
    small_voc(root)
    assert advice in cli(*arguments.split(), code=2).stderr
    assert os.listdir() == []


def test_a_system_error_is_a_message(root, cli):
    assert (
        "Not a directory"
        in cli("convert", small_voc(root), "--to", "voc", "--out", root / "a.jpg/x", code=1).stderr
    )


def test_the_default_dataset(root, cli, monkeypatch):
    hgdata.import_dataset(small_voc(root), "first")
    build(small_voc("some/project"), {"../../Pictures/a.jpg": None})  # below here, not here
    assert "first-coco" in cli("convert", "--to", "coco").stdout
    hgdata.import_dataset(root, "second")
    assert "first, second" in cli("convert", "--to", "coco", code=2).stderr
    monkeypatch.chdir(root)
    assert "data-coco" in cli("convert", "--to", "coco").stdout


def test_names_cannot_drive_the_terminal(root, cli):
    build(root, {"a.json": coco({"a.jpg": [{}]}, ["\x1b[2Jpalm"]), "a.jpg": None})
    assert "(\\x1b[2Jpalm)" in cli("convert", root, "--to", "coco").stdout
    assert "Rename them" in cli("convert", root, "--to", "voc", code=1).stderr


def test_what_a_library_prints_stays_out_of_the_json(cli, monkeypatch):
    listed = hgdata.list_datasets
    monkeypatch.setattr(hgdata, "list_datasets", lambda: print("Hello!") or listed())
    assert json.loads(cli("list", "--json").stdout)["benchmarks"]
