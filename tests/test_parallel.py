import os
import subprocess
import sys

import pytest
from builders import VOC_BOX, build, contents_of, image, voc

import hgdata
from hgdata.parallel import Job, run_all
from hgdata.report import Report
from hgdata.workers import bulk_work

IMAGES = 9000


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Enough files for helpers to start, with a repair and a bad file far apart."""
    root = tmp_path_factory.mktemp("large")
    picture = image(root / ".picture.jpg")
    for number in range(IMAGES):
        os.link(picture, root / f"{number}.jpg")
    labels = {f"{n}.xml": voc((f"c{n % 7}", (n % 50, 11, 100.5, 60))) for n in range(IMAGES)}
    return build(root, labels | {"77.xml": "<annotation>", "8888.xml": voc(("", VOC_BOX))})


def chain(source, folder, workers):
    results = []
    for format_name in ("coco", "yolo", "voc"):
        results.append(
            hgdata.convert(
                source,
                to=format_name,
                out=f"{folder}/{format_name}",
                media="link",
                skip_bad=True,
                workers=workers,
            )
        )
        source = results[-1].out
    return [(result.samples, result.notes) for result in results]


def test_results_do_not_depend_on_the_workers(large):
    alone, shared = chain(large, "1", 1), chain(large, "3", 3)
    assert alone == shared
    assert [samples for samples, _ in shared] == [IMAGES - 2] * 3
    assert contents_of("1") == contents_of("3")


@pytest.mark.parametrize("guarded", [True, False])
def test_nothing_depends_on_fork(large, guarded):
    """Unless asked for workers, the library must not re-run a script that has no main guard."""
    call = (
        f"print(len(hgdata.load({str(large)!r}, skip_bad=True, workers={2 if guarded else None})))"
    )
    guard = "if __name__ == '__main__': " if guarded else ""
    body = f"multiprocessing.set_start_method('spawn'); {call}"
    build(".", {"script.py": f"import hgdata, multiprocessing\n{guard}{body}\n"})
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == f"{IMAGES - 2}\n"


def die_in_a_helper(parent, _):
    if os.getpid() != parent:
        os._exit(1)


def test_a_dead_helper_is_an_error_not_a_hang():
    with bulk_work(2), pytest.raises(hgdata.HgdataError, match="worker process died"):
        run_all(Job("", die_in_a_helper, int, int, 1), [os.getpid()] * 20, Report())


def test_a_library_that_fixes_the_start_method_costs_no_helpers():
    script = "from hgdata.workers import *; import multiprocessing as m; m.Lock(); "
    script += "print(process_context(False).get_start_method())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "fork\n"
