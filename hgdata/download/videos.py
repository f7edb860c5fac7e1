"""Download many videos from sites that are often dead: one at a time from each, all at once."""

import shutil
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from hgdata.download import transfer
from hgdata.download.proxies import select_proxy
from hgdata.download.transfer import Manner, MirrorError, RateLimitTimeoutError, UnreachableError
from hgdata.errors import BadFileError
from hgdata.media.video import read_timeline
from hgdata.progress import progress
from hgdata.report import log

SITE_PAUSE_SECONDS = 1.0  # as WLASL's own script does
_SITES_AT_ONCE = 16
_FAILURES_OF_A_DEAD_SITE = 5
_NEEDS_EXTRA = "YouTube needs yt-dlp: pip install 'hgdata[youtube]'"


class Wanted(NamedTuple):
    url: str
    file: Path
    referer: str | None = None
    is_page: bool = False  # a page that plays the video


def download_videos(videos: list[Wanted], scratch: Path, pause: float) -> dict[str, list[str]]:
    """A file appears only if it decodes. Returns, for each site, why the others did not."""
    if any(video.is_page for video in videos) and not find_spec("yt_dlp"):
        log.warning("%s. Going on without its videos.", _NEEDS_EXTRA)
    by_site = defaultdict(list)
    for video in videos:
        site = video.url.partition("//")[2].partition("/")[0].rpartition("@")[2]
        by_site["YouTube" if video.is_page else site].append(video)
    stop = threading.Event()
    take = partial(_from_site, scratch=scratch, pause=pause, stop=stop)
    with (
        progress("Downloading clips", len(videos)) as advance,
        ThreadPoolExecutor(_SITES_AT_ONCE) as pool,
    ):
        try:
            runs = {s: pool.submit(take, own, advance) for s, own in by_site.items()}
            return {site: causes for site, run in runs.items() if (causes := run.result())}
        finally:
            stop.set()


def _from_site(
    videos: list[Wanted],
    advance: Callable[[int], object],
    *,
    scratch: Path,
    pause: float,
    stop: threading.Event,
) -> list[str]:
    causes: list[str] = []
    unanswered, is_rate_limited = 0, False
    for number, video in enumerate(videos):
        if is_rate_limited or unanswered == _FAILURES_OF_A_DEAD_SITE:
            causes.append(causes[-1])
        elif stop.wait(pause if number else 0):
            break
        else:
            try:
                _download(video, scratch / video.file.name, stop)
                unanswered = 0
            except MirrorError as error:
                causes.append(str(error))
                unanswered = unanswered + 1 if isinstance(error, UnreachableError) else 0
                is_rate_limited = isinstance(error, RateLimitTimeoutError)
        advance(1)
    return causes


def _download(video: Wanted, scratch: Path, cancel_event: threading.Event) -> None:
    video.file.parent.mkdir(exist_ok=True)
    scratch.mkdir(parents=True, exist_ok=True)
    arrived = scratch / "video"
    options = Manner(one_of_many=True, referer=video.referer, cancel_event=cancel_event)
    try:
        if video.is_page:
            attempt = partial(_download_from_page, video.url, arrived)
            transfer.retried(video.url, attempt, lambda: 0, options)
        else:
            transfer.download(video.url, arrived, options)
        read_timeline(str(arrived), video.url)
        arrived.replace(video.file)
    except BadFileError:
        raise MirrorError("answered with something that is not a whole video") from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _download_from_page(url: str, file: Path) -> None:
    if not find_spec("yt_dlp"):
        raise UnreachableError(_NEEDS_EXTRA)
    import yt_dlp

    settings = {
        "format": "bestvideo[ext=mp4][height<=?1080]/best",  # one stream: merging needs ffmpeg
        "outtmpl": str(file).replace("%", "%%"),
        "noplaylist": True,
        "cachedir": False,
        "fixup": "never",
        "socket_timeout": transfer.STALL_SECONDS,
        "proxy": select_proxy(url) or "",  # an empty string means a direct connection
        "logger": _Silence(),
    }
    try:
        with yt_dlp.YoutubeDL(settings) as downloader:
            downloader.download([url])
    except yt_dlp.utils.DownloadError as error:
        original_error = error.exc_info[1] if error.exc_info else None
        if isinstance(original_error, yt_dlp.networking.exceptions.HTTPError):
            response = original_error.response
            transfer.raise_for_rate_limit(response.status, response.reason, response.headers)
        is_network = "Transport" in str(error)
        raise (UnreachableError if is_network else MirrorError)(str(error)[:200]) from None


class _Silence:
    """yt-dlp's failures are raised as well as logged."""

    def debug(self, _: str) -> None: ...

    warning = error = debug
