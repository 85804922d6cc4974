"""The one way from a URL to a Response: a file that was downloaded lately, or else the backends in turn."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from typing import NamedTuple

from cachetools import TTLCache

from portside.api.errors import UnsupportedContentError
from portside.call.call import Call, Target
from portside.call.shared import Shared
from portside.convert.sniff import document_format
from portside.document.model import Document
from portside.fetch.direct import accept_for
from portside.fetch.escalation import DIRECT_STEPS, STEPS, Page, escalate
from portside.fetch.signed_in import signed_in
from portside.net.response import Response
from portside.store.freshness import State
from portside.store.item import Key, Provenance

# A bot wall is a short page, so a longer one is not converted just to look for one.
_MAX_WALL_BYTES = 200_000
# What an entry costs beside its body, which also bounds their number.
_ENTRY_BYTES = 16_384

# Converts the response of the step of that name.
Convert = Callable[[Call, Target, Response, str], Awaitable[Page]]


class NotModified(Exception):
    """The server confirmed a target's `validators`."""

    def __init__(self, response: Response) -> None:
        self.response = response


class _File(NamedTuple):
    response: Response
    accept: str
    provenance: Provenance


class FileCache:
    """The bodies of recent downloads, so that a file's text, rows and pictures cost one request. Local memory only."""

    def __init__(self, shared: Shared) -> None:
        self.files: TTLCache[Key, _File] = TTLCache(
            shared.initial.fetch.max_bytes + _ENTRY_BYTES,
            shared.initial.cache.ttl_s,
            time.monotonic,
            lambda file: len(file.response.body) + _ENTRY_BYTES,
        )


async def download(call: Call, target: Target, backend: str = "auto", *, fresh: bool = False) -> Response:
    """The URL as it is served. A caller that needs the page's scripts to run goes on to the browser by itself."""
    target = replace(target, wait_for=None, fresh=fresh or target.fresh)
    return (await download_page(call, target, backend, _detect_wall, direct_only=True)).response


async def download_page(
    call: Call, target: Target, backend: str, convert: Convert, *, direct_only: bool = False
) -> Page:
    """Escalation judges the converted page. Raises NotModified only for a target that has validators."""
    file = _cached_file(call, target, backend)
    state = await call.shared.freshness.state(target.url, file.response, file.provenance) if file else State.INVALID
    asked = conditional(target, file.response) if file and state is State.STALE else target

    async def run_step(call: Call, step: str) -> Page:
        requested_at = time.time()
        async with STEPS[step].open(asked, call) as response:
            response = replace(response, requested_at=requested_at, ready_at=time.time())
            if response.status_code == HTTPStatus.NOT_MODIFIED and asked.validators and step in DIRECT_STEPS:
                raise NotModified(response)
            page = await convert(call, target, response, step)
        keep_file(call, target, replace(response, ready_at=time.time()))
        return page._replace(response=replace(page.response, ready_at=time.time()))

    if file and state is State.FRESH:
        response = replace(file.response, is_reused=True)
    else:
        try:
            read = partial(escalate, call, target, backend, run_step, direct_only=direct_only)
            return await signed_in(call, target, read, lambda page: page.response)
        except NotModified as answer:
            if not file or asked.validators != file.response.validators or state is State.INVALID:
                raise
            response = file.response.confirmed_by(answer.response)
            keep_file(call, target, response)
    call.provenance.include(file.provenance)
    if target.validators and target.validators == response.validators:
        raise NotModified(response)
    return await convert(call, target, response, response.engine)


def conditional(target: Target, stale: Response) -> Target:
    """The target as a request to confirm a stale response, unless the caller has conditions of its own."""
    if target.validators or any(name.startswith("if-") for name in target.headers):
        return target
    return replace(target, validators=stale.validators, validated_url=stale.url)


def keep_file(call: Call, target: Target, response: Response) -> None:
    """Pages are not kept: sites negotiate them without saying so, and rows and pictures need them rendered."""
    files, kind = call.shared.part(FileCache).files, response.content_type.lower()
    is_page = not kind or "html" in kind or "markdown" in kind
    is_file = not (response.document or response.is_rendered) and (not is_page or document_format(response.body))
    fits = len(response.body) + _ENTRY_BYTES <= files.maxsize
    if is_file and fits and response.is_storable and not (response.is_challenge or call.session or target.max_bytes):
        files[_file_key(call, target)] = _File(response, accept_for(target), deepcopy(call.provenance))
    elif files:
        files.pop(_file_key(call, target), None)


def _cached_file(call: Call, target: Target, backend: str) -> _File | None:
    files = call.shared.part(FileCache).files
    file = files.get(_file_key(call, target)) if files and not target.fresh else None
    if not file or backend not in ("auto", file.response.engine):
        return None
    return file if file.accept == accept_for(target) or "accept" not in file.response.vary else None


def _file_key(call: Call, target: Target) -> Key:
    return call.cache_key(target.request_identity)


async def _detect_wall(call: Call, target: Target, response: Response, step: str) -> Page:
    """The document says only whether the response is a bot wall."""
    is_wall, is_small = response.is_challenge, len(response.body) < _MAX_WALL_BYTES
    if (
        not (is_wall or target.max_bytes)
        and is_small
        and "html" in response.content_type
        and not document_format(response.body)
    ):
        with suppress(UnsupportedContentError):
            is_wall = (await call.convert(Target(target.url), response)).notices.obstacle == "wall"
    return Page(response, Document("").with_notices(obstacle="wall" if is_wall else None))
