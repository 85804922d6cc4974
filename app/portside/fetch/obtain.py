"""A target's stored text: one that is recent enough, or else a new one."""

import hashlib
import json
from dataclasses import replace

from pydantic import SecretStr

from portside.call.call import Call, Target
from portside.document import edit
from portside.fetch.escalation import read_with
from portside.fetch.sharing import Flights
from portside.store.item import Item, Key


async def obtain(call: Call, target: Target, backend: str, *, fresh: bool = False) -> tuple[Item, bool]:
    """The item, and whether it was reused."""
    key = _key(call, target, backend)
    if not fresh and (item := await _reusable(call, target, key)):
        return item, True

    async def download(call: Call) -> Item:
        if fresh or target.headers or call.session:
            return await _download(call, target, backend, key)
        async with call.texts.downloading(key):
            # Another service may have fetched it since we looked.
            return await _reusable(call, target, key) or await _download(call, target, backend, key)

    manner = (key, target.pages, call.before_request, call.holds_slots)
    return await call.shared.part(Flights).share(manner, call, download, fresh=fresh), False


async def recent(call: Call, target: Target, backend: str) -> Item | None:
    """What `obtain` would reuse, for a caller that must wait its turn before a download."""
    return await _reusable(call, target, _key(call, target, backend))


async def _reusable(call: Call, target: Target, key: Key) -> Item | None:
    item = await call.texts.reusable(key)
    return None if item and item.document.lacks(target.pages) else item


async def _download(call: Call, target: Target, backend: str, key: Key) -> Item:
    document, engine = await read_with(call, target, backend)
    if target.headers or target.url.userinfo:
        document = replace(document, is_personal=True)
    item = Item(
        edit.truncate(call.fit_to_store(document), call.shared.initial.cache.max_chars, "cache.max_chars"), engine
    )
    is_reusable = document.status_code < 400 and not (document.no_store or document.notices.obstacle or call.session)
    await call.texts.set_reusable(key, item if is_reusable else None)
    return item


def _key(call: Call, target: Target, backend: str) -> Key:
    """The settings are part of it, so that no call reuses what its own guard would refuse.

    The pages are not: a text answers for all that it has.
    A call in a session has keys of its own, since any step may change what the session sees.
    """
    page = vars(target) | {"url": str(target.url), "pages": None}
    return Key(_digest((page, backend, call.session and id(call.wrap_send))), _digest(call.settings.model_dump()))


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=SecretStr.get_secret_value).encode()).hexdigest()
