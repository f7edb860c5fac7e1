"""Carry out a plan: do what earlier runs left undone, then make a dataset of the outcomes."""

import os
import shutil
from array import array
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec.structs import replace

from hgdata.derive.assembling import NothingMadeError, assemble
from hgdata.derive.jobs.dispatch import Dispatch
from hgdata.derive.jobs.journal import Journal, open_journal
from hgdata.derive.jobs.runners import local_runner
from hgdata.derive.jobs.task import Item, Work, stamp_of
from hgdata.derive.known_hands import KnownHands, known_hands
from hgdata.derive.plan import Plan
from hgdata.derive.result import Derived
from hgdata.errors import HgdataError
from hgdata.media.stamps import media_stamp
from hgdata.output import Marker, staged
from hgdata.progress import progress
from hgdata.report import Report, log

_STOPPED = "Stopped. The work so far is kept in %s, and the same command goes on from there."


def run_plan(
    plan: Plan,
    target: Path,
    marker: Marker,
    result: Derived,
    report: Report,
    *,
    predictions: Path,
    workers: int | None,
    scheduler: str | None,
    overwrite: bool,
) -> None:
    with staged(target, marker, overwrite=overwrite, job=plan.key) as folder, ExitStack() as stack:
        is_first_run = not os.path.exists(record := folder.with_name("journal.sqlite"))
        journal = stack.enter_context(open_journal(record))
        try:
            known = None
            if plan.model:
                known = stack.enter_context(known_hands(plan.model, plan.weights, predictions))
            result.resumed = work_through(plan, folder, journal, known, report, workers, scheduler)
            assemble(plan, journal, known, folder, target, result, report, is_first_run)
        except (KeyboardInterrupt, HgdataError, OSError) as error:
            if isinstance(error, NothingMadeError) or (is_first_run and journal.is_empty()):
                stack.close()
                shutil.rmtree(folder.parent, ignore_errors=True)
            else:
                log.warning(_STOPPED, folder.parent)
            raise


def _undone(plan: Plan, journal: Journal, folder: Path) -> array[int]:
    is_done, prefix = bytearray(len(plan.names)), str(folder)
    for index, stamp, outcome in journal.outcomes(len(plan.names)):
        with suppress(OSError):
            item = plan.item(index)
            media = media_stamp(item.path, item.sample)
            is_done[index] = stamp == stamp_of(item, media, outcome.samples, prefix)
    return array("q", (index for index, done in enumerate(is_done) if not done))


def work_through(
    plan: Plan,
    folder: Path,
    journal: Journal,
    known: KnownHands | None,
    report: Report,
    workers: int | None,
    scheduler: str | None,
) -> int:
    """Returns the number of items that an earlier run had done."""
    waiting = _undone(plan, journal, folder)

    def item_at(index: int) -> Item:
        item = plan.item(index)
        return replace(item, cached_passes=known.get_passes(item.sample.id)) if known else item

    work = Work(plan.stage, str(folder), [str(path.absolute()) for path in plan.weights])
    if scheduler:
        from hgdata.derive.jobs.cluster import cluster_runner

        # The workers need share no store: only this folder.
        shared = [shutil.copyfile(path, folder.with_name(path.name)) for path in plan.weights]
        running = cluster_runner(work._replace(weights=list(map(str, shared))), scheduler)
    else:
        # torch uses every core itself, and a GPU cannot be forked.
        is_alone = len(waiting) < 2 or (plan.model and plan.model.runs)
        running = local_runner(work, 1 if is_alone else workers)
    total = len(plan.names)
    with running as runner, progress(plan.about.name, total, done=total - len(waiting)) as advance:
        Dispatch(item_at, waiting, runner).run(journal, advance, report)
    return total - len(waiting)
