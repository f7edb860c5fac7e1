"""Variants, parts and terms, which work alike for every benchmark."""

import os
import pty
import subprocess
from collections import Counter

import pytest
from builders import HGDATA, build, coco, counts, image, zipped
from hypothesis import given
from hypothesis import strategies as st
from miniatures import prepared

import hgdata
from hgdata.benchmarks.part import Part


@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from(["train", "test", None]))),
    st.integers(1, 9),
)
def test_a_limit_is_met_in_any_order_and_a_higher_one_keeps_it(kinds, limit):
    candidates = [(str(number), *kind) for number, kind in enumerate(kinds)]
    chosen = Part(limit=limit).choose(candidates)
    sizes = Counter(label for label, _ in kinds)
    assert Counter(kinds[int(id_)][0] for id_ in chosen) == {
        k: min(n, limit) for k, n in sizes.items()
    }
    assert chosen == Part(limit=limit).choose(reversed(candidates))
    assert chosen <= Part(limit=limit + 1).choose(candidates)


def test_the_seed_draws_another_part():
    candidates = [(str(number), "a", None) for number in range(100)]
    assert Part((), 5, 0).choose(candidates) != Part((), 5, 1).choose(candidates)


def test_only_leaves_no_hand_unlabelled(root):
    images = {"a.jpg": [{}, {"category_id": 2}], "b.jpg": [{"category_id": 3}], "c.jpg": []}
    build(root, {"a.json": coco(images, ["palm", "fist", "ok"]), **dict.fromkeys(images)})
    stored = hgdata.fetch("icd", source=root, only="Palm")
    assert (stored.samples, stored.objects, stored.classes) == (1, 2, ["palm", "fist"])
    assert (counts(stored), stored.matches_card) == ({"part-only": 1}, False)


def test_a_part_never_passes_for_the_whole_nor_one_variant_for_another(root, server, cli):
    card = prepared("hagrid", root, server)[1]["name"]
    cli("fetch", card, "--only", "ok,call", "--limit", 1)
    assert "Already have" in cli("fetch", card, "--only", "call,OK", "--limit", 1).stdout
    for other in ([], ["--limit", 1], ["--only", "ok,call", "--limit", 1, "--seed", 1]):
        assert "--overwrite" in cli("fetch", card, *other, code=2).stderr
    assert "The counts are those of its card" in cli("fetch", card, "--overwrite").stdout
    assert (
        "Already have hagrid (variant sample)" in cli("fetch", card, "--variant", "SAMPLE").stdout
    )
    assert "--overwrite" in cli("fetch", card, "--variant", "2023", code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("hagrid --variant 2025", "It has: sample, sample-120k"),
        ("jester --variant 1", "It has: none"),
        ("hagrid --only call,cal", "--only cal: there is no such class"),
        ("hagrid --only holy", "no such class"),  # new in 2024
        ("hagrid --only ,", "takes class names"),
        ("hagrid --limit 0", "--limit"),
        ("hagrid --pattern {label}/*", "takes no --pattern"),
    ],
)
def test_bad_requests_are_refused_before_any_download(cli, store, arguments, advice):
    assert advice in cli("fetch", *arguments.split(), "--dry-run", code=2).stderr
    assert not store.exists()


def test_the_full_set_is_refused_on_a_small_disk_but_a_part_is_not(cli, monkeypatch):
    usage = type("Usage", (), {"free": 100 * 10**9})
    monkeypatch.setattr("shutil.disk_usage", lambda _: usage)
    assert (
        "needs 761.1 GB" in cli("fetch", "hagrid", "--variant", "2023", "--dry-run", code=1).stderr
    )
    cli("fetch", "hagrid", "--variant", "2023", "--limit", 9, "--dry-run")


def test_a_dry_run_claims_nothing_about_the_users_copy(root, cli):
    planned = hgdata.fetch("hagrid", source=root, dry_run=True)
    assert (planned.samples, planned.variant) == (None, None)
    assert "All of egohands" in cli("fetch", "egohands", "--limit", 1, "--dry-run").stderr


@pytest.mark.parametrize("name", ["oxford-hand", "jester", "wlasl"])
def test_restrictive_terms_are_shown_and_stop_a_script(name, root, server, cli):
    card, terms = prepared(name, root, server)[1]["name"], hgdata.info(name).card.terms
    assert f"{terms}\nPass --accept-terms" in cli("fetch", card, code=2).stderr
    assert not any(each.ranges for each in server.files.values())
    assert terms in cli("fetch", card, "--accept-terms").stderr


@pytest.mark.parametrize(("answer", "code"), [(b"y\n", 0), (b"\n", 2)])
def test_a_terminal_is_asked_for_a_yes(root, server, answer, code):
    card = prepared("oxford-hand", root, server)[1]["name"]
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    run = subprocess.run([*HGDATA, "fetch", card], stdin=terminal, capture_output=True, text=True)
    for end in (keyboard, terminal):
        os.close(end)
    assert "Non-commercial" in run.stderr.partition("Do you accept")[0]
    assert (run.returncode, len(hgdata.list_datasets().datasets)) == (code, 0 if code else 1)


@pytest.mark.parametrize("name", ["hagrid", "jester", "egogesture"])
def test_the_seven_class_maps_name_real_classes(name, root, server):
    hgdata.fetch(**prepared(name, root, server)[1])
    seven = hgdata.load(name).map_classes(f"{name}-7")
    assert len(seven.classes) == 7
    assert set(seven.classes) < set(hgdata.info(name).card.classes)


def test_a_mirror_must_match_its_digests_for_a_part_too(root, server, cli):
    card = prepared("egohands", root, server)[1]["name"]
    assert hgdata.fetch(card, limit=1).samples < 100
    image(next(root.rglob("*.jpg")), (1280, 720), quality=20)
    for each in server.files.values():
        each.body = zipped(root)
    assert "digests do not match" in cli("fetch", card, "--limit", 1, "--overwrite", code=1).stderr
