"""JSON in and out of the routes."""

import asyncio
import json
from collections.abc import AsyncIterator, Coroutine
from typing import Any, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse

from portside.api.errors import InvalidRequestError
from portside.api.validation import parse_json

MAX_BODY_BYTES = 4 * 1024 * 1024
# The dsh-network host gives up after 70 s without a byte, though it allows a download 110 s.
KEEPALIVE_EVERY_S = 20.0

Result = TypeVar("Result")


def json_reply(value: object, status_code: int = 200) -> Response:
    # A lone surrogate from a provider's JSON becomes "?", which is one UTF-16 unit too, so offsets hold.
    body = json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    return Response(body, status_code, media_type="application/json")


def error_reply(message: str, status_code: int) -> Response:
    return json_reply({"error": message}, status_code)


async def read_json(request: Request) -> dict[str, Any]:
    """The body, which is a JSON object whatever its content type."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise HTTPException(413, "The request is larger than 4 MiB. Send less.")
    example = 'Send an object such as {"tool": "fetch", "args": {"url": "https://example.com"}}.'
    try:
        value = parse_json(bytes(body))
    except ValueError as error:
        raise InvalidRequestError(f"The body is not JSON: {error}. {example}") from None
    if not isinstance(value, dict):
        raise InvalidRequestError(f"The body is not a JSON object. {example}")
    return value


async def cancel_on_disconnect(request: Request, work: Coroutine[Any, Any, Result]) -> Result:
    """The result of `work`, which is cancelled if the caller leaves. The request's body must have been read."""
    job = asyncio.create_task(work)
    disconnect = asyncio.ensure_future(request.receive())
    disconnect.add_done_callback(lambda _: job.cancel())
    try:
        return await job
    except asyncio.CancelledError:
        if disconnect.done():
            raise ClientDisconnect from None
        raise
    finally:
        disconnect.cancel()


async def reply_with_keepalive(request: Request, work: Coroutine[Any, Any, object]) -> Response:
    """The result of `work` as JSON. While a long one runs, spaces go ahead of it, which any JSON parser skips."""
    job = asyncio.create_task(work)

    async def spaces_then_result() -> AsyncIterator[bytes]:
        try:
            while not job.done():
                yield b" "
                await asyncio.wait([job], timeout=KEEPALIVE_EVERY_S)
            yield bytes(json_reply(job.result()).body)
        finally:
            job.cancel()

    try:
        await cancel_on_disconnect(request, asyncio.wait([job], timeout=KEEPALIVE_EVERY_S))
    except BaseException:
        job.cancel()
        raise
    if job.done():
        return json_reply(job.result())
    return StreamingResponse(spaces_then_result(), media_type="application/json")
