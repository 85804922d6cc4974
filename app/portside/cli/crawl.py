"""`portside crawl URL --out DIR`: a site as Markdown files. No other edge writes them."""

import math
import time
from argparse import Namespace
from pathlib import Path

from filelock import FileLock, Timeout

from portside.api.entries import CrawledPage, CrawlEntry, Failure
from portside.api.errors import BusyError, InvalidRequestError, ProviderAuthError
from portside.call.arguments import Args
from portside.call.call import Call
from portside.cli.run import print_entry
from portside.cli.terminal import progress_display
from portside.crawl.crawler import Crawler
from portside.crawl.discovery import Discovery
from portside.crawl.export import Folder
from portside.net.urls import parse_url
from portside.runtime.runtime import Runtime
from portside.settings import Settings
from portside.settings.store import SettingsStore
from portside.tools.crawl import CrawlArgs

_LOCK = ".portside-crawl.lock"
_FAILURES_TO_NAME = 20


async def save_site(store: SettingsStore, options: Namespace, args: Args, settings: Settings) -> int:
    """Prints what was saved, and returns the exit status."""
    assert isinstance(args, CrawlArgs)
    if args.query or args.terms or args.map or args.limit or args.session:
        raise InvalidRequestError("--out saves whole pages. Leave out --query, --map, --limit and --session.")
    started, out = time.monotonic(), options.out.expanduser()
    runtime = Runtime.start(store)
    try:
        out.mkdir(parents=True, exist_ok=True)
        with FileLock(out / _LOCK, timeout=0):
            async with progress_display() as progress:
                deadline = started + args.timeout_ms / 1000 if args.timeout_ms else math.inf
                call = Call(settings=settings, shared=runtime, deadline=deadline, progress=progress, whole_text=True)
                entry = await _save(call, args, out)
    except Timeout:
        raise BusyError(f"Another crawl is writing to {out}. Wait for it, or choose another folder.") from None
    except OSError as error:
        raise InvalidRequestError(f"Cannot write to {out}: {error.strerror}. Mend that, and run this again.") from None
    finally:
        await runtime.aclose()
    print_entry(entry, entry.summary, started if options.json else None)
    return 1 if entry.error else 0


async def _save(call: Call, args: CrawlArgs, out: Path) -> CrawlEntry:
    folder = Folder(out, args.plan(call.settings))
    crawler = Crawler(call, *folder.resume(), parse_url(args.url or ""))
    discovery = Discovery(call, crawler)
    try:
        allowed = (args.max_pages or call.settings.crawl.max_saved_pages) - folder.visits
        stopped = await discovery.crawl(folder, allowed)
        if stopped == "exhausted" and not folder.failed:
            folder.remove_stale()
    finally:
        folder.write_index()
    await folder.link_pages(call)
    failures = [f"Could not read {url}. {error}" for url, error in folder.failed.items()]
    warnings = [*crawler.warnings(), *discovery.warnings(), *failures[:_FAILURES_TO_NAME]]
    if folder.cut:
        warnings.append(f'{len(folder.cut):,} files hold only a part of their page, and say "truncated" at their top.')
    if stopped != "exhausted":
        advice = "Raise --max-pages" if stopped == "max_pages" else "Run this again"
        warnings.append(f"{len(crawler.frontier):,} known pages were not read. {advice} to go on.")
    entry = CrawlEntry(
        engine=crawler.downloader.engine,
        url=crawler.plan.start,
        summary=f"{len(folder.saved):,} pages are saved in {out}"
        + (f", and {len(failures):,} failed" if failures else ""),
        pages=[CrawledPage(url=url, title=title or None) for url, title in folder.saved.values()]
        + [CrawledPage(url=url, error=error) for url, error in folder.failed.items()],
        stopped=stopped,
        warnings=warnings,
    )
    if crawler.walled:
        message = (
            f"{entry.summary}. The site asked to sign in for {len(crawler.walled):,} of them, such as "
            f"{crawler.walled[0]}. Store a login for it, or sign in again, and run this again to get them."
        )
        entry.status, entry.error = "degraded", Failure(code=ProviderAuthError.code, message=message)
    return entry
