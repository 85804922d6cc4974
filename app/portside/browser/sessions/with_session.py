"""Lets another tool read as a session."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from portside.api.errors import DisabledError, InvalidRequestError
from portside.browser.sessions.manager import SessionManager
from portside.call.call import Call, why_browse_is_off
from portside.net.urls import parse_url

ToolArgs = TypeVar("ToolArgs")
Result = TypeVar("Result")

_PROVIDERS = ("crawl4ai", "crw")


def with_session(run: Callable[[ToolArgs, Call], Awaitable[Result]]) -> Callable[[ToolArgs, Call], Awaitable[Result]]:
    """A tool's `run`, extended by a `session` argument. With no `url`, it is given the session's page."""

    async def run_in_session(args: Any, call: Call) -> Result:
        if not args.session or getattr(args, "cache_id", None):
            return await run(args, call)
        from portside.browser.cookies import send_as_session

        if reason := why_browse_is_off(call.settings, call.disabled_tools):
            raise DisabledError(reason)
        if getattr(args, "backend", None) in _PROVIDERS:
            raise InvalidRequestError(f"{args.backend} cannot read as a session. Leave out backend.")
        if getattr(args, "headers", None) and not args.url:
            raise InvalidRequestError("The session's page has been loaded already. To send headers, give a url.")
        async with call.shared.part(SessionManager).resumed(call, args.session) as session:
            url = parse_url(args.url) if args.url else None
            await session.enter(call, url)
            if not url:
                args = args.model_copy(update={"url": session.page_url(), "backend": "browser"})
            wrap_send = partial(send_as_session, session)
            call = replace(_without_providers(call), session=args.session, in_place=not url, wrap_send=wrap_send)
            return await run(args, call)

    return run_in_session


def _without_providers(call: Call) -> Call:
    """They would read signed out, and learn a private page's URL."""
    fetch = call.settings.fetch
    own = {
        "backend": "auto" if fetch.backend in _PROVIDERS else fetch.backend,
        "escalate": tuple(step for step in fetch.escalate if step not in _PROVIDERS),
    }
    return replace(call, settings=call.settings.model_copy(update={"fetch": fetch.model_copy(update=own)}))
