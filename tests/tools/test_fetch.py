import json

import pytest

from bench.corpora import read_samples
from tests.support.documents import docx_bytes, pdf_bytes
from tests.support.inprocess import tools
from tests.support.needs import corpus
from tests.support.pages import SENTENCE, article, long_article, utf16
from tests.support.service import LOOPBACK_ONLY, Service, next_args

PNG = b"\x89PNG\r\n\x1a\n" + bytes(100)


def test_html_becomes_markdown_with_its_title_and_absolute_links(service, origin):
    page = article(SENTENCE, f"{SENTENCE} See <a href='../tides'>the tides</a>.")
    entry = service.call("fetch", url=origin.serve("/notes/today", page))
    assert entry["title"] == "Harbour notes"
    assert f"See [the tides]({origin.url}/tides)." in entry["content"]
    assert entry["links"] == [{"text": "the tides", "url": f"{origin.url}/tides"}]
    assert (entry["engine"], entry["truncated"], entry["cached"], "cacheId" in entry) == ("direct", False, False, False)
    assert service.call("fetch", url=origin.url + "/notes/today", format="raw")["content"] == page


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("def f():\n\treturn  1\r\n\n\n", "text/x-python"),
        ('{\n  "id": 12345678901234567890\n}', "application/json"),
        ("# A\n\n*b*\n", "text/markdown"),
    ],
)
def test_text_passes_unchanged(service, origin, text, kind):
    assert service.call("fetch", url=origin.serve("/", text, kind))["content"] == text


@pytest.mark.parametrize(
    ("header", "meta"),
    [("text/html; charset=gbk", ""), ("text/html", "<meta charset=gbk>"), ("text/html; charset=gb2312", "")],
)
def test_gbk(service, origin, header, meta):
    url = origin.serve("/", f"{meta}<p>今日价格 朱镕基</p>".encode("gbk"), header)
    assert service.call("fetch", url=url)["content"].strip() == "今日价格 朱镕基"
    assert "今日价格 朱镕基" in service.call("http_request", url=url)["body"]


@pytest.mark.parametrize("kind", ["application/octet-stream", "image/png", "text/html"])
@pytest.mark.parametrize("build", [pdf_bytes, docx_bytes])
def test_documents_are_known_by_their_bytes(service, origin, build, kind):
    origin.serve("/dl", build("Quarterly tonnage rose."), kind)
    assert "Quarterly tonnage rose." in service.call("fetch", url=origin.url + "/dl?id=4")["content"]


@pytest.mark.parametrize(
    ("body", "code"), [(PNG, "unsupported_content"), (b"%PDF-1.7\n" + bytes(500), "unreadable_document")]
)
def test_what_cannot_be_read_is_refused(service, origin, body, code):
    assert service.call("fetch", url=origin.serve("/", body))["error"]["code"] == code


def test_a_404_is_a_result_and_is_not_reused(service, origin):
    entries = [service.call("fetch", url=origin.url + "/absent") for _ in range(2)]
    assert [(entry["status"], entry["statusCode"], entry["cached"]) for entry in entries] == [("ok", 404, False)] * 2


@pytest.mark.parametrize(
    "sentence", [SENTENCE, "港务长记录每一艘靠岸的船只😀，以及它的货物、船员和下一个港口。" * 3], ids=["en", "zh"]
)
def test_a_long_page_is_asked_for_once_and_its_slices_join(service, origin, sentence):
    entry = first = service.call("fetch", url=origin.serve("/", long_article(400_000, sentence, f"{sentence} 4711")))
    assert not first["truncated"]
    text = entry["content"]
    while entry["cacheSlice"]["more"]:
        entry = service.call("fetch", **next_args(entry))
        assert utf16(entry["content"]) <= 20_000
        text += entry["content"]
    assert utf16(text) == first["contentLength"] > 400_000
    assert text.rstrip().endswith("4711")
    assert len(origin.requests) == 1
    kept = ("finalUrl", "title", "statusCode", "contentType")
    assert [entry[name] for name in kept] == [first[name] for name in kept]
    assert utf16(service.call("fetch", cacheId=first["cacheId"])["content"]) in (3999, 4000)


def test_a_body_over_the_limit_on_characters_is_cut_not_refused(service, origin):
    entry = service.call("fetch", url=origin.serve("/", "word " * 700_000, "text/plain"))
    assert (entry["truncated"], entry["contentLength"]) == (True, 3_000_000)
    assert "fetch.max_chars" in entry["warnings"][0]


def test_a_text_larger_than_the_cache_is_cut_to_fit(origin):
    with Service(LOOPBACK_ONLY | {"PORTSIDE_CACHE__MAX_CHARS": "30000"}) as service:
        entry = service.call("fetch", url=origin.serve("/", "😀" * 40_000, "text/plain; charset=utf-8"))
        assert (entry["truncated"], entry["contentLength"]) == (True, 30_000)
        assert service.call("fetch", cacheId=entry["cacheId"], offset=29_998)["content"] == "😀"


def test_an_unknown_id_is_a_cache_miss(service):
    assert service.call("fetch", cacheId="gone")["error"]["code"] == "cache_miss"


@pytest.mark.parametrize(
    ("change", "reused"),
    [
        ({"timeoutMs": 9000, "offset": 5}, True),
        ({"settings": {"fetch": {"backend": "auto"}}}, True),
        ({"fresh": True}, False),
        ({"scope": "page"}, False),
        ({"format": "raw"}, False),
        ({"backend": "direct"}, False),
        ({"headers": {"Authorization": "Bearer other"}}, False),
        ({"settings": {"network": {"user_agent": "other"}}}, False),
    ],
)
def test_a_fetch_is_reused_only_when_all_is_equal(service, origin, change, reused):
    url = origin.serve("/", article())
    service.call("fetch", url=url)
    assert service.call("fetch", url=url, **change)["cached"] == reused
    assert len(origin.requests) == (1 if reused else 2)


async def test_a_pdf_that_the_deadline_cut_is_converted_again(origin, monkeypatch):
    url = origin.serve("/", pdf_bytes("One", "Two", "Three"), "application/pdf")
    async with tools(**LOOPBACK_ONLY) as call:
        with monkeypatch.context() as hurried:
            hurried.setattr("portside.call.call._CONVERSION_SHARE", 0)
            assert "truncated after page 1 of 3" in (await call("fetch", url=url))["warnings"][0]
        entry = await call("fetch", url=url)
    assert (len(origin.requests), entry["truncated"], "Three" in entry["content"]) == (1, False, True)


def test_no_store_is_not_reused(service, origin):
    url = origin.serve("/", article(), headers={"Cache-Control": "private, No-Store"})
    assert [service.call("fetch", url=url)["cached"] for _ in range(2)] == [False, False]


def test_a_fresh_fetch_is_the_one_reused_and_an_old_id_keeps_its_text(service, origin):
    old = service.call("fetch", url=origin.serve("/", "old text", "text/plain"), limit=3)
    url = origin.serve("/", "new text", "text/plain")
    service.call("fetch", url=url, fresh=True)
    assert service.call("fetch", cacheId=old["cacheId"])["content"] == "old text"
    assert service.call("fetch", url=url)["content"] == "new text"


def test_a_feeds_first_slice_ends_on_a_whole_item(service, origin):
    items = "".join(
        f"<item><title>Item {n}</title><description>{SENTENCE * 20}</description></item>" for n in range(30)
    )
    entry = service.call(
        "fetch", url=origin.serve("/", f"<rss><channel><title>Log</title>{items}</channel></rss>", "text/xml")
    )
    assert 8000 < len(entry["content"]) <= 20_000
    assert service.call("fetch", **next_args(entry))["content"].startswith("## ")


def test_a_site_that_negotiates_markdown_gives_it(service, origin):
    def negotiate(exchange):
        wanted = "text/markdown" in exchange.seen.headers["Accept"]
        exchange.reply("# Native\n", "text/markdown") if wanted else exchange.reply(article())

    url = origin.on("/", negotiate)
    entry = service.call("fetch", url=url)
    assert (entry["content"], entry["title"]) == ("# Native\n", "Native")
    assert service.call("fetch", url=url, format="raw")["content"] == article()


def test_a_site_that_refuses_markdown_is_asked_again(service, origin):
    url = origin.on(
        "/", lambda each: each.reply(article(), status=406 if "markdown" in each.seen.headers["Accept"] else 200)
    )
    assert service.call("fetch", url=url)["statusCode"] == 200


@pytest.mark.parametrize("where", ["same", "other", "absent", "html"])
def test_an_alternate_link_is_taken_only_when_it_is_markdown_on_the_same_origin(service, origin, other_origin, where):
    href = {
        "same": origin.serve("/a.md", "# Native\n", "text/plain"),
        "other": other_origin.serve("/a.md", "# Native\n", "text/markdown"),
        "absent": "/absent.md",
        "html": origin.serve("/b.md", article("A catch-all page.")),
    }[where]
    page = article().replace("<main>", f"<link rel=alternate type=text/markdown href='{href}'><main>")
    entry = service.call("fetch", url=origin.serve("/", page))
    assert entry["content"] == "# Native\n" if where == "same" else SENTENCE in entry["content"]
    assert (entry["title"], entry["finalUrl"], other_origin.requests) == ("Harbour notes", origin.url + "/", [])


def test_a_frame_is_followed_on_its_own_origin_and_named_otherwise(service, origin, other_origin):
    def framing(server):
        inner = server.serve("/report.pdf", pdf_bytes("Quarterly tonnage rose."))
        return service.call(
            "fetch", url=origin.serve("/", f"<title>Viewer</title><iframe src='{inner}'></iframe>"), fresh=True
        )

    assert "Quarterly tonnage rose." in framing(origin)["content"]
    assert f"{other_origin.url}/report.pdf" in " ".join(framing(other_origin)["warnings"])
    assert not other_origin.requests


def test_every_news_page_gives_markdown(service, origin):
    for sample in read_samples(corpus("news")):
        entry = service.call("fetch", url=origin.serve(f"/{sample.id}", sample.html), backend="direct")
        assert entry["status"] == "ok", sample.id
        assert len(entry["content"]) > 100, sample.id


def test_every_document_gives_markdown_or_its_expected_error(service, origin):
    folder = corpus("documents")
    for name, truth in json.loads((folder / "facts.json").read_text(encoding="utf-8")).items():
        entry = service.call(
            "fetch", url=origin.serve(f"/{name}", (folder / name).read_bytes(), "application/octet-stream")
        )
        expected = truth.get("expect", "")
        if expected.startswith("error"):
            assert (entry["error"]["code"], "password" in entry["error"]["message"]) == ("unreadable_document", True)
        else:
            assert entry["content"], name
            assert ("scanned" in " ".join(entry["warnings"] + entry["uncertainty"])) == bool(expected), name
