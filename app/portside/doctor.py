"""The doctor's checks. Each returns what it found, or raises an error that says how to mend it."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from httpx2 import URL

from portside.api.entries import Check
from portside.api.errors import DisabledError, InvalidRequestError, NotConfiguredError, PortsideError, UnreachableError
from portside.browser.locate import find_browser
from portside.call.call import Call
from portside.convert.ocr.locate import find_tesseract
from portside.convert.samples import SAMPLES, check_ocr, converts
from portside.providers import crawl4ai, crw
from portside.reading.embeddings import EmbeddingModel
from portside.search.engines import ENGINES
from portside.search.health import EngineHealth
from portside.settings.display import masked, masked_url, restart_notes, values_of
from portside.settings.layers import flatten
from portside.settings.model import Settings
from portside.settings.secrets import scrub

PROVIDERS = {"crawl4ai": crawl4ai, "crw": crw}


async def offline_checks(call: Call) -> list[Check]:
    checks: dict[str, Callable[[Call], Awaitable[str]]] = {
        "settings": _settings,
        "browser": _browser,
        "converters": _converters,
        "ocr": _ocr,
        "semantic": _semantic,
        "proxy": _proxy,
        "certificates": _certificates,
        "guard": _guard,
        "cache": _cache,
        **{f"engine {name}": partial(_engine, name) for name in engines_in_use(call.settings)},
        **{f"provider {name}": partial(_provider, name) for name in PROVIDERS},
    }
    return [await run_check(name, check(call), call.settings) for name, check in checks.items()]


async def run_check(name: str, result: Awaitable[str], settings: Settings) -> Check:
    try:
        ok, detail = True, await result
    except PortsideError as error:
        ok, detail = False, str(error)
    return Check(name=name, ok=ok, detail=scrub(detail, settings))


def engines_in_use(settings: Settings) -> list[str]:
    """The engines in the chain, and those with an endpoint or a key, which a call can name."""
    named = [name for name, own in settings.engines if own.endpoint or own.api_key]
    return list(dict.fromkeys((*settings.search.engines, *named)))


def providers_in_use(settings: Settings) -> list[str]:
    set_up = {
        "crawl4ai": settings.crawl4ai.url,
        "crw": settings.crw.fetch and (settings.crw.api_key or settings.crw.base_url != Settings().crw.base_url),
    }
    return [name for name in PROVIDERS if set_up[name] or _fetch_relies_on(name, settings)]


def _fetch_relies_on(backend: str, settings: Settings) -> bool:
    return backend in (settings.fetch.escalate if settings.fetch.backend == "auto" else (settings.fetch.backend,))


async def _settings(call: Call) -> str:
    store = call.shared.settings_store
    stored = store.current()
    if store.problem:
        raise InvalidRequestError(store.problem)
    sources = {key: "the file" if source == str(store.path) else source for key, source in store.sources().items()}
    stored_values = values_of(stored)
    sources |= {key: "this call" for key, value in values_of(call.settings).items() if value != stored_values.get(key)}
    lines = [
        f"{key} = {json.dumps(value, ensure_ascii=False)} (from {sources[key]})"
        for key, value in flatten(masked(call.settings))
        if key in sources and key != "server.allow_config_edit"
    ]
    file = f"The file is {store.path}" + ("." if store.path.exists() else ", which does not exist yet.")
    rest = f"Every {'other ' if lines else ''}setting is at its default."
    return "\n".join((file, *lines, rest, *restart_notes(call.shared.initial, stored)))


async def _browser(call: Call) -> str:
    settings = call.shared.initial.browser
    try:
        path = find_browser(settings, call.shared.settings_store.environ)
    except NotConfiguredError as error:
        if settings.executable or _fetch_relies_on("browser", call.settings):
            raise
        return f"fetch is set not to use one, but browse, fetch_data, screenshots and waitFor need it. {error}"
    from portside.browser.launch import Chromium

    chromium = Chromium(images=False)
    try:
        await chromium.start(settings, call.shared.settings_store.environ, call.network.ca_file)
    finally:
        await chromium.stop()
    return f"Found {path}, and it starts." + ("" if settings.sandbox else " Its sandbox is off (browser.sandbox).")


async def _converters(call: Call) -> str:
    async def works(kind: str) -> bool:
        try:
            return await call.workers.run(converts, kind)
        except PortsideError:
            return False

    if broken := [kind for kind in SAMPLES if not await works(kind)]:
        raise NotConfiguredError(
            f"A sample did not convert: {', '.join(broken)}. Install Portside again, with pip's --force-reinstall."
        )
    return f"A sample of each converted: {', '.join(SAMPLES)}."


async def _ocr(call: Call) -> str:
    if not call.ocr.enabled:
        return "Switched off (ocr.enabled), so scans are not read."
    try:
        find_tesseract(call.ocr.executable, call.shared.settings_store.environ)
    except NotConfiguredError as error:
        if call.ocr.executable or call.ocr.languages:
            raise
        return f"Scans are not read; it is optional. {error}"
    return await call.workers.run(check_ocr, call.ocr)


async def _semantic(call: Call) -> str:
    if not (model := call.settings.semantic.model):
        return 'Passages are ranked by words. To add meaning, install the extra "semantic" and run portside model.'
    await asyncio.shield(call.shared.part(EmbeddingModel).start(model))
    return f"Passages are ranked by words and by meaning, with {model}."


def _proxies(call: Call) -> dict[str, URL]:
    # A host that no NO_PROXY list matches.
    found = {scheme: call.network.proxies.for_url(URL(f"{scheme}://any.invalid")) for scheme in ("http", "https")}
    return {scheme: proxy for scheme, proxy in found.items() if proxy}


async def _proxy(call: Call) -> str:
    routes = [f"{scheme} goes through {masked_url(str(proxy))}" for scheme, proxy in _proxies(call).items()]
    source = "network.proxy" if call.shared.initial.network.proxy else "the proxy variables or the system"
    return f"From {source}: {'; '.join(routes)}. NO_PROXY applies." if routes else "None: connections are direct."


async def _certificates(call: Call) -> str:
    await asyncio.to_thread(lambda: call.network.tls)
    if call.network.ca_file:
        return f"Trusts the system's store and {call.network.ca_file}."
    named = call.shared.settings_store.environ.get("SSL_CERT_FILE")
    stale = f" SSL_CERT_FILE names no file ({named}) and is passed over." if named and not Path(named).is_file() else ""
    return f"Trusts the system's store.{stale}"


async def _guard(call: Call) -> str:
    network = call.settings.network
    lines = [
        "Private addresses are open (network.allow_private), but for link-local and cloud metadata ones."
        if network.allow_private
        else "Private addresses are refused."
    ]
    if network.private_hosts:
        lines.append(f"Open to calls that start at a private address: {', '.join(network.private_hosts)}.")
    if network.allowlist:
        lines.append(f"Only these hosts may be fetched: {', '.join(network.allowlist)}.")
    others = [f"through {name}" for name in providers_in_use(call.settings)]
    try:
        others += ["through the proxy"] if _proxies(call) else []
    except NotConfiguredError:
        lines.append("Requests that would take the unusable proxy are refused.")
    if network.fake_ip:
        others.append("if your DNS answers with fake IPs (network.fake_ip)")
    if others:
        lines.append(
            f"The guard is partial {', and '.join(others)}: something else resolves or connects there, so only the "
            "URLs are checked."
        )
    return "\n".join(lines)


async def _cache(call: Call) -> str:
    if not (fleet := call.shared.fleet):
        return "Texts stay in this process. To share them between services, set cache.url."
    url = masked_url(call.shared.initial.cache.url)
    problems, nodes = await fleet.check()
    if problems:
        raise UnreachableError(
            f"The shared cache at {url} is passed over: {'; '.join(problems)}. Calls go on from local memory. "
            "Check the server and cache.url; it is used again as soon as it answers."
        )
    return f"Shared through {url}" + (f", a cluster of {nodes} nodes." if nodes else ".")


async def _engine(name: str, call: Call) -> str:
    order = call.settings.search.engines
    try:
        ENGINES[name].check_ready(call.settings)
    except (NotConfiguredError, DisabledError) as error:
        raise type(error)(f"{error} Or take it out of search.engines." if name in order else str(error)) from None
    place = f"Number {order.index(name) + 1} of search.engines." if name in order else "Asked only by name."
    return f"{place} {call.shared.part(EngineHealth).states().get(name, '')}".strip()


async def _provider(name: str, call: Call) -> str:
    settings = call.settings
    if name not in providers_in_use(settings):
        return "Not in use; it is optional."
    PROVIDERS[name].check_ready(settings)
    url = masked_url(settings.crawl4ai.url if name == "crawl4ai" else settings.crw.base_url)
    return f"At {url}, " + ("tried by fetch unasked." if _fetch_relies_on(name, settings) else "asked only by name.")
