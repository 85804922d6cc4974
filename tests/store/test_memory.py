from types import SimpleNamespace

import pytest
from httpx2 import Headers
from hypothesis import given
from hypothesis import strategies as st

from portside.api.errors import CacheMissError
from portside.document.model import Document
from portside.net.response import Response
from portside.settings.model import CacheSettings
from portside.store.item import Item
from portside.store.memory import MemoryStore


def make(**bounds):
    clock = SimpleNamespace(now=0)
    return MemoryStore(CacheSettings(**bounds), lambda: clock.now), clock


async def put(cache, text="text", key=None, handed_out=True):
    item = Item(Document(text), Response())
    if key is not None:
        await cache.set_reusable(key, item)
    await cache.keep(item, handed_out=handed_out)
    return item


async def test_the_least_recently_read_goes_first():
    cache, _ = make(max_entries=2)
    first, second = await put(cache), await put(cache)
    await cache.get(first.id)
    await put(cache)
    assert await cache.get(first.id) is first
    with pytest.raises(CacheMissError):
        await cache.get(second.id)


async def test_texts_kept_for_reuse_push_out_no_id():
    cache, _ = make(max_entries=2)
    held = await put(cache)
    for key in "abc":
        await put(cache, key=key, handed_out=False)
    assert await cache.get(held.id) is held
    assert [await cache.reusable(key) is not None for key in "abc"] == [False, True, True]


async def test_an_id_lives_from_its_last_read():
    cache, clock = make(id_ttl_s=300)
    item = await put(cache, key="page")
    for clock.now in (299, 598):
        assert await cache.get(item.id) is item
    clock.now = 900
    with pytest.raises(CacheMissError):
        await cache.get(item.id)
    assert cache.stats() == {"size": 0, "totalChars": 0, "hits": 2}


async def test_a_stale_text_is_kept_only_if_a_304_can_confirm_it():
    cache, clock = make()
    for key, headers in {"plain": {}, "tagged": {"etag": '"1"'}}.items():
        await cache.set_reusable(key, Item(Document(key), Response(headers=Headers(headers))))
    clock.now = 301
    assert [bool(await cache.reusable(key)) for key in ("plain", "tagged")] == [False, True]


async def test_ids_that_fill_the_characters_leave_room_for_reuse():
    cache, _ = make(max_chars=100)
    _, newer = await put(cache, "x" * 50), await put(cache, "x" * 50)
    await put(cache, "x" * 60, "large", handed_out=False)
    assert await cache.get(newer.id) is newer
    small = await put(cache, "x" * 10, "page", handed_out=False)
    assert await cache.reusable("page") is small


async def test_an_index_counts_toward_the_bounds():
    cache, _ = make(max_chars=100)
    older, indexed = await put(cache, "x" * 40), await put(cache, "x" * 40)
    indexed.parts["index"] = SimpleNamespace(weight=60)
    await cache.keep(indexed, handed_out=True)
    assert cache.stats()["totalChars"] == 70
    with pytest.raises(CacheMissError):
        await cache.get(older.id)


@given(st.lists(st.tuples(st.text(max_size=50), st.booleans(), st.integers(0, 400))))
async def test_the_bounds_always_hold_and_a_new_id_can_be_read(puts):
    cache, _ = make(max_entries=4, max_chars=100)
    for text, handed_out, weight in puts:
        item = await put(cache, text, text, handed_out)
        item.parts["index"] = SimpleNamespace(weight=weight)
        await cache.keep(item, handed_out=handed_out)
        assert cache.stats()["size"] <= 2 * 4
        assert cache.stats()["totalChars"] <= 100
        assert not handed_out or (await cache.get(item.id)).document.text == text


@pytest.mark.parametrize(
    ("settings", "lifetime"), [({}, 3600), ({"ttl_s": 300}, 3600), ({"ttl_s": 5, "id_ttl_s": 900}, 900)]
)
async def test_an_id_has_its_own_lifetime(settings, lifetime):
    cache, clock = make(**settings)
    read, unread = await put(cache, key="page"), await put(cache)
    clock.now = lifetime - 1
    assert await cache.get(read.id) is read
    clock.now = lifetime + 1
    with pytest.raises(CacheMissError):
        await cache.get(unread.id)


@pytest.mark.parametrize("is_personal", [False, True])
async def test_a_miss_names_the_url_unless_the_call_had_headers(is_personal):
    cache, clock = make()
    item = Item(Document("text"), Response("https://docs.test/tides", is_personal=is_personal))
    await cache.keep(item, handed_out=True)
    clock.now = 4000
    with pytest.raises(CacheMissError) as raised:
        await cache.get(item.id)
    assert ("https://docs.test/tides" in str(raised.value)) != is_personal


async def test_old_ids_make_room_for_reuse_and_recent_ones_do_not():
    cache, clock = make(max_chars=13)
    old, recent = await put(cache), await put(cache)
    clock.now = 301
    await cache.get(recent.id)
    for key in ("first", "second"):
        item = Item(Document(key), Response())
        await cache.set_reusable(key, item)
        assert await cache.reusable(key) is item
    assert await cache.get(recent.id) is recent
    with pytest.raises(CacheMissError):
        await cache.get(old.id)
