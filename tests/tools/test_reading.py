"""The ways to read, through the running service."""

import pytest

from tests.support.documents import pdf_bytes
from tests.support.pages import SENTENCE, utf16
from tests.support.service import next_args

CODE = "const w = new Widget();\nw.resizeTo(640, 480);\n\nw.show();"


def units(text, start, end):
    return text.encode("utf-16-le")[start * 2 : end * 2].decode("utf-16-le")


@pytest.fixture
def manual(origin):
    sections = [
        f"<h3 id='m{n}'>Widget.method{n}</h3><p>😀 Method {n} changes the widget. {SENTENCE}</p>" for n in range(200)
    ]
    sections[150] = f"<h3 id=resize>Widget.resizeTo</h3><p>Sets the size.</p><pre><code>{CODE}</code></pre>"
    body = f"<h1>API</h1><h2>Widget</h2>{''.join(sections)}<h2>Licence</h2><p>{SENTENCE}</p>"
    return origin.serve("/api", f"<title>API</title><main>{body}</main>")


def whole_text(service, url):
    entry = service.call("fetch", url=url)
    return entry["content"] + service.call("fetch", **next_args(entry))["content"]


def test_a_query_finds_the_section_with_its_path_and_code_in_one_call(service, manual):
    entry = service.call("fetch", url=manual, query="Widget.resizeTo", limit=600)
    [found] = [passage for passage in entry["passages"] if CODE in passage["text"]]
    assert found["headings"] == ["API", "Widget", "Widget.resizeTo"]
    assert CODE in entry["content"]
    assert sum(utf16(passage["text"]) for passage in entry["passages"]) <= 600
    text = whole_text(service, manual)
    assert all(units(text, each["offset"], each["end"]) == each["text"] for each in entry["passages"])


def test_no_match_says_so_and_offers_the_outline(service, manual):
    entry = service.call("fetch", url=manual, query="zeppelin")
    assert entry["passages"] == []
    assert "No passage matches" in entry["warnings"][0]
    assert {"API", "Widget", "Licence"} <= {heading["title"] for heading in entry["outline"]}
    assert len(entry["content"]) <= 4000


def test_the_first_reply_of_a_long_text_names_the_ways(service, manual):
    assert all(way in service.call("fetch", url=manual)["warnings"][-1] for way in ("query", "outline", "section"))


def test_the_outline_gives_offsets_and_a_section_is_that_range(service, manual):
    outline = service.call("fetch", url=manual, outline=True)
    assert len(outline["outline"]) == 203
    heading = outline["outline"][152]
    for name in ("widget.resizeto", "#resize"):
        section = service.call("fetch", cacheId=outline["cacheId"], section=name)
        assert section["content"] == units(whole_text(service, manual), heading["offset"], heading["end"])
        assert CODE in section["content"]


def test_an_outline_that_is_too_long_leaves_out_its_deepest_level(service, manual):
    entry = service.call("fetch", url=manual, outline=True, limit=500)
    assert [heading["title"] for heading in entry["outline"]] == ["API", "Widget", "Licence"]
    assert "200 deeper headings" in entry["warnings"][0]


def test_a_flat_outline_that_is_too_long_goes_on(service, origin):
    entry = service.call(
        "fetch",
        url=origin.serve("/", "".join(f"# H{n}\n\n" for n in range(9)), "text/markdown"),
        outline=True,
        limit=100,
    )
    titles = [heading["title"] for heading in entry["outline"]]
    while entry["warnings"]:
        entry = service.call("fetch", **next_args(entry))
        titles += [heading["title"] for heading in entry["outline"]]
    assert titles == [f"H{n}" for n in range(9)]


def test_a_long_section_goes_on_to_its_end_and_no_further(service, manual):
    entry = service.call("fetch", url=manual, section="Widget")
    text = entry["content"]
    while entry["warnings"]:
        entry = service.call("fetch", **next_args(entry))
        text += entry["content"]
    whole = whole_text(service, manual)
    assert text.strip() == whole[whole.index("## Widget") : whole.index("## Licence")].strip()


def test_an_unknown_section_lists_the_nearest_titles(service, origin, manual):
    error = service.call("fetch", url=manual, section="Widget.resizing")["error"]
    assert (error["code"], "Widget.resizeTo" in error["message"]) == ("not_found", True)
    assert service.call("fetch", url=manual, section="Licence")["cached"]


def test_a_fragment_is_reported_with_its_offset(service, manual):
    offset = int(service.call("fetch", url=f"{manual}#resize")["warnings"][0].rstrip(".").split()[-1])
    assert service.call("fetch", url=manual, offset=offset, limit=19)["content"] == "### Widget.resizeTo"


def test_pages(service, origin):
    url = origin.serve("/", pdf_bytes(*(f"This is the text of leaf {name}." for name in "ABCDE")))
    content = service.call("fetch", url=url, pages="2-3,5")["content"]
    assert [name for name in "ABCDE" if f"leaf {name}" in content] == ["B", "C", "E"]
    assert "leaf D" in service.call("fetch", url=url, pages=4)["content"]
    assert service.call("fetch", url=url, pages="9")["error"]["code"] == "not_found"
    assert service.call("fetch", url=url, query="leaf D", limit=40)["passages"][0]["page"] == 4


def test_an_index_counts_in_the_cache(service, origin):
    entry = service.call("fetch", url=origin.serve("/", f"{SENTENCE}\n\n" * 300, "text/plain"))
    before = service.http.get("/health").json()["cache"]["totalChars"]
    service.call("fetch", cacheId=entry["cacheId"], query="cargo")
    assert service.http.get("/health").json()["cache"]["totalChars"] > before
