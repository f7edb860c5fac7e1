"""Jobs that are killed, lose workers, meet bad files, or run on a cluster."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest
from builders import HGDATA, START_METHOD, build, contents_of, counts, missed, photo, voc
from patches import RED, picture

import hgdata
from hgdata.derive import crops
from hgdata.derive.jobs import cluster

IMAGES = 300
SLOW = ["--size", "900"]  # long enough to be interrupted
needs_fork = pytest.mark.skipif(
    sys.platform != "linux" or START_METHOD == "spawn", reason="the fault is passed on by forking"
)


@pytest.fixture
def many(root):
    for number in range(IMAGES):
        photo(root / f"{number:03d}.jpg", number, (200, 100))
        build(root, {f"{number:03d}.xml": voc((f"c{number % 3}", (21, 11, 100, 60)), filename="")})
    hgdata.import_dataset(root, "set")
    return root


@pytest.fixture
def few(root):
    files = {f"{name}.jpg": None for name in "abcdef"}
    return build(root, files | {f"{n}.xml": voc(("palm", (21, 11, 100, 60))) for n in "abcdef"})


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


@contextmanager
def midway(*flags):
    """The command, once it has written a third of its crops."""
    command = [*HGDATA, "crop", "set", *SLOW, "--out", "out", "--json", *flags]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as job:
        try:
            wait_for(lambda: len(list(Path().glob(".out*/*/new/*/*/*.jpg"))) > IMAGES // 3)
            yield job
        finally:
            job.kill()


def workers_of(job):
    children = psutil.Process(job.pid).children()
    return [each for each in children if "resource_tracker" not in " ".join(each.cmdline())]


def is_as_in_one_go():
    return contents_of("out") == contents_of(hgdata.crop("set", size=900, out="one", workers=1).out)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_job_resumes_and_gives_the_same_output(many, stop):
    with midway("--workers", "2") as job:
        workers = workers_of(job)
        job.send_signal(stop)
        said = job.communicate(timeout=30)[1]
    assert not Path("out").exists()
    assert ("the same command goes on" in said, "Traceback" in said) == (
        stop == signal.SIGINT,
        False,
    )
    assert len(workers) == 2
    wait_for(lambda: all(not w.is_running() or w.status() == "zombie" for w in workers))

    # Meanwhile one crop is cut short, as by a power failure, and one photo is replaced.
    next(Path().glob(".out*/*/new/*/*/001_0.jpg")).write_bytes(b"")
    photo(many / "002.jpg", 9999, (200, 100))
    assert 10 < hgdata.crop("set", size=900, out="out").resumed < IMAGES - 2
    assert is_as_in_one_go()
    assert sorted(os.listdir()) == ["one", "out"]


def test_other_settings_or_labels_take_nothing_from_a_stopped_job(many):
    with midway():
        pass
    assert hgdata.crop("set", size=32, out="out").resumed == 0
    assert os.listdir() == ["out"]
    shutil.rmtree("out")
    with midway():
        pass
    for path in many.glob("*.xml"):
        path.write_text(voc((f"c{(int(path.stem) + 1) % 3}", (21, 11, 100, 60)), filename=""))
    hgdata.import_dataset(many, "set", overwrite=True)
    assert hgdata.crop("set", size=900, out="out").resumed == 0
    assert is_as_in_one_go()


def test_a_killed_worker_costs_nothing(many):
    with midway("--workers", "2") as job:
        workers_of(job)[0].kill()
        printed = json.loads(job.communicate(timeout=60)[0])
    assert [note["code"] for note in printed["notes"]] == ["worker-died"]
    assert is_as_in_one_go()


def test_two_jobs_cannot_share_an_output(many):
    with midway() as job:
        job.send_signal(signal.SIGSTOP)
        with pytest.raises(hgdata.UsageError, match="Another hgdata process"):
            hgdata.crop("set", size=900, out="out")


@pytest.fixture
def dying_on(monkeypatch):
    """Forked workers then die after writing the crops of such files."""
    derive = crops.Crops.derive

    def arrange(*names):
        def deadly(stage, item, desk):
            outcome = derive(stage, item, desk)
            return os._exit(1) if item.name.startswith(names) else outcome

        monkeypatch.setattr(crops.Crops, "derive", deadly)

    return arrange


@needs_fork
def test_a_file_that_kills_its_worker_is_named(many, dying_on):
    dying_on("150")
    result = hgdata.crop("set", workers=2, skip_bad=True)
    assert missed(result) == {"150.jpg": "unreadable"}
    assert len(list(result.out.glob("*/*/*.jpg"))) == result.samples == IMAGES - 1
    dying_on("")
    with pytest.raises(hgdata.HgdataError, match="Every worker dies"):
        hgdata.crop("set", workers=2, out="other")


@pytest.mark.parametrize("is_stored", [True, False])
def test_bad_files_are_listed_and_do_not_end_the_job(few, cli, is_stored):
    photo(few / "b.jpg", 0, (200, 100), quality=95)
    whole = (few / "b.jpg").read_bytes()
    if is_stored:
        hgdata.import_dataset(few, "set")
    build(few, {"a.jpg": b"", "b.jpg": whole[: len(whole) // 2], "c.jpg": b"<html>"})
    build(few, {"d.jpg": whole[:-1500] + bytes(700) + whole[-800:]})
    done = cli("crop", "set" if is_stored else few, "--out", "out", "--json", code=1)
    printed = json.loads(done.stdout)
    assert sorted(where for where, *_ in printed["unreadable"]) == [f"{n}.jpg" for n in "abcd"]
    assert printed["samples"] == 2
    assert "absent or damaged, left out: 4" in done.stderr
    assert str(few) not in Path("out/missed.csv").read_text()


def test_absent_and_resized_files_are_listed_but_bad_labels_stop_it(few):
    hgdata.import_dataset(few, "set")
    (few / "a.jpg").unlink()
    build(few, {"b.jpg": (50, 50), "c.xml": "<annotation>"})
    assert missed(hgdata.crop("set", skip_bad=True)) == {
        "a.jpg": "unreadable",
        "b.jpg": "unreadable",
    }
    with pytest.raises(hgdata.DataError, match="--skip-bad"):
        hgdata.crop(few)


@needs_fork
def test_a_file_that_only_the_worker_lacks_stops_the_job(few, monkeypatch):
    """As where a shared folder is not mounted."""

    def blind(path, _):
        raise FileNotFoundError(2, "No such file or directory", path)

    monkeypatch.setattr("hgdata.derive.jobs.task.media_stamp", blind)
    with pytest.raises(hgdata.HgdataError, match="A worker cannot read"):
        hgdata.crop(few, workers=2)


def test_a_full_disk_stops_the_job_and_keeps_its_work(many):
    """A limit on the size of files stands for it."""
    limited = ["prlimit", "--fsize=150000", *HGDATA, "crop", "set", "--out", "out", *SLOW]
    done = subprocess.run(limited, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert not Path("out").exists()
    assert not hgdata.crop("set", size=900, out="out").unreadable
    assert is_as_in_one_go()


def test_spawned_workers_give_the_same(few):
    script = "import multiprocessing as m; from hgdata.commands.app import main\n"
    script += "if __name__ == '__main__': m.set_start_method('spawn'); main()\n"
    build(".", {"script.py": script})
    subprocess.run([sys.executable, "script.py", "crop", few, "--out", "out"], check=True)
    assert contents_of("out") == contents_of(hgdata.crop(few, workers=1).out)


class TestCluster:
    @pytest.fixture
    def dask(self, tmp_path):
        """Starts a real scheduler and workers on loopback, in another folder and with no store."""
        (elsewhere := tmp_path / "elsewhere").mkdir()
        shared = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", "scheduler.json"]
        environment = os.environ | {"HGDATA_HOME": str(elsewhere / "absent")}

        def start(role, *flags):
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *shared, *flags]
            command += ["--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen(command, cwd=elsewhere, env=environment)
            stack.enter_context(process), stack.callback(process.kill)
            return process

        def with_workers(count):
            from distributed import Client

            scheduler = start("scheduler", "--port", "0")
            workers = [start("worker", "--no-nanny", "--nthreads", "2") for _ in range(count)]
            with Client(
                scheduler_file=elsewhere / "scheduler.json", set_as_default=False
            ) as client:
                wait_for(lambda: len(client.nthreads()) == count)
                return client.scheduler.address, scheduler, workers

        with ExitStack() as stack:
            yield with_workers

    def test_it_equals_the_local_output_though_a_worker_is_killed(self, many, dask):
        address, _, workers = dask(2)
        with midway("--scheduler", address) as job:
            assert not psutil.Process(job.pid).children()
            workers[0].kill()
            printed, said = job.communicate(timeout=90)
        assert (job.returncode, json.loads(printed)["samples"]) == (0, IMAGES), said
        assert is_as_in_one_go()

    def test_a_detector_runs_there_too(self, root, dask, patch_detector):
        for number in range(12):
            picture(root / f"c{number % 2}/{number}.jpg", red=[edge + 8 * number for edge in RED])
        build(root, {"c0/bad.jpg": (root / "c0/0.jpg").read_bytes()[:2000]})
        options = patch_detector | {"skip_bad": True}
        result = hgdata.crop(root, scheduler=dask(1)[0], out="out", **options)
        assert (result.detected, counts(result)) == (12, {"unreadable": 1})
        result.predictions.unlink()
        assert contents_of("out") == contents_of(hgdata.crop(root, **options).out)

    def test_losing_the_scheduler_is_an_error_and_the_job_goes_on_locally(self, many, dask):
        address, scheduler, workers = dask(1)
        with midway("--scheduler", address) as job:
            scheduler.kill(), workers[0].kill()
            said = job.communicate(timeout=90)[1]
        assert (job.returncode, "Traceback" in said) == (1, False), said
        assert hgdata.crop("set", size=900, out="out").resumed
        assert is_as_in_one_go()

    def test_no_workers_or_no_scheduler_is_an_error_not_a_hang(self, few, dask, monkeypatch):
        monkeypatch.setattr(cluster, "NO_WORKER_SECONDS", 0.5)
        address, scheduler, _ = dask(0)
        with pytest.raises(hgdata.HgdataError, match="has no workers"):
            hgdata.crop(few, scheduler=address)
        scheduler.kill(), scheduler.wait()
        monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
        with pytest.raises(hgdata.HgdataError, match="does not answer"):
            hgdata.crop(few, scheduler=address)
        assert not os.listdir()
