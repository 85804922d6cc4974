"""`portside doctor`: the tool's checks, the online ones, and an answer even when the settings do not load."""

import asyncio
import time
from argparse import Namespace
from collections.abc import Mapping
from contextlib import aclosing

from portside.api.entries import Check, DoctorEntry, Entry
from portside.api.errors import InvalidRequestError
from portside.call.arguments import Args
from portside.cli import flags
from portside.cli.run import print_entry
from portside.cli.terminal import progress_display
from portside.doctor import engines_in_use, providers_in_use
from portside.runtime.online_checks import check_engine, check_provider, check_readers
from portside.runtime.runtime import Runtime, parse_call
from portside.settings.model import Settings
from portside.settings.store import SettingsStore
from portside.tools.doctor import TOOL, render, report


async def run_doctor(options: Namespace, environ: Mapping[str, str]) -> int:
    """Prints the checks, and returns the exit status."""
    started = time.monotonic()
    try:
        store = SettingsStore(options.config, environ)
        _, args, settings = parse_call(flags.invoke_body(TOOL, options, environ), store.current())
    except InvalidRequestError as error:
        entry: Entry = report([Check(name="settings", ok=False, detail=f"{error}\nThe other checks need them.")])
    else:
        entry = await _run_checks(store, args, settings, online=options.online)
    assert isinstance(entry, DoctorEntry)
    print_entry(entry, "" if entry.error else render(entry), started if options.json else None)
    return 1 if entry.error or not all(check.ok for check in entry.checks) else 0


async def _run_checks(store: SettingsStore, args: Args, settings: Settings, *, online: bool) -> Entry:
    async with aclosing(Runtime.start(store)) as runtime, progress_display() as progress:
        progress("Checking")
        entry = await runtime.invoke(TOOL, args, settings, disabled_tools=())
        if not (online and isinstance(entry, DoctorEntry)) or entry.error:
            return entry
        progress("Asking engines, providers and sites")
        engines = [check_engine(runtime, settings, name) for name in engines_in_use(settings)]
        providers = [check_provider(runtime, settings, name) for name in providers_in_use(settings)]
        return report([*entry.checks, *await asyncio.gather(*engines, *providers, *check_readers(runtime, settings))])
