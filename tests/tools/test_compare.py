import json
import random
import textwrap

import pytest

from portside.document.parse import parse
from portside.reading.diff import differences
from tests.support.documents import docx_bytes, pdf_bytes

WORDS = [
    "the",
    "tide",
    "harbour",
    "fee",
    "ship",
    "berth",
    "pilot",
    "quay",
    "must",
    "pay",
    "before",
    "leaving",
    "each",
    "night",
    "master",
    "cargo",
    "crane",
]


def prose(seed, words):
    return " ".join(random.Random(seed).choices(WORDS, k=words)) + "."


def terms(fee):
    parts = (
        f"<h2>Rule {n}</h2><p>{prose(n, 130)} It costs {fee if n == 17 else n} euros, {prose(-n, 130)}"
        for n in range(24)
    )
    return f"<title>Terms</title><main><h1>Terms</h1>{''.join(parts)}</main>"


def changed(old, new):
    return differences(parse(old), parse(new)).text


def test_one_changed_number_in_a_long_page(service, origin):
    first = service.call("fetch", url=(url := origin.serve("/terms", terms("1,250.50"))))
    assert first["contentLength"] > 30_000
    assert service.call("fetch", url=url, compare=first["cacheId"])["content"] == "Nothing differs."
    origin.serve("/terms", terms("1,350.50"))
    entry = service.call("fetch", url=url, compare=first["cacheId"])
    assert "## Terms > Rule 17\n" in entry["content"] and "costs [-1,250.50-]{+1,350.50+} euros" in entry["content"]
    assert len(entry["content"]) < 400 and not entry["links"]
    assert service.call("fetch", cacheId=entry["cacheId"], compare=first["cacheId"])["content"] == entry["content"]
    origin.serve("/terms", terms("9"))
    assert "[-1,350.50-]{+9+}" in service.call("fetch", url=url, compare=url)["content"]


def test_two_versions_of_a_manual_do_not_differ_by_their_own_links(service, origin):
    manual = '<h1>Ropes</h1><p>See <a href="knots.html#a">knots</a> and <a href="https://{}.test/">the shop</a>.</p>'
    old, new = (origin.serve(f"/{name}/ropes.html", manual.format(name)) for name in ("v1", "v2"))
    content = service.call("fetch", url=new, compare=old)["content"]
    assert content.endswith("See [knots](knots.html#a) and [the shop](https://[-v1-]{+v2+}.test/).")
    assert service.call("fetch", url=new, compare=old, links=False)["content"] == "Nothing differs."


def test_any_format(service, origin):
    old = origin.serve("/a.docx", docx_bytes("Ships pay 5 euros.", "Boats are free."), "application/octet-stream")
    new = origin.serve("/a.pdf", pdf_bytes("Ships pay 5 euros.", "Boats are not free."), "application/pdf")
    assert service.call("fetch", url=new, compare=old)["content"].endswith("## (page 2)\n\nBoats are {+not+} free.")


def test_long_differences_are_paged(service, origin):
    old, new = (
        origin.serve(f"/{n}", "\n\n".join(f"Row {at} is {n}." for at in range(50)), "text/plain") for n in (1, 2)
    )
    first = service.call("fetch", url=new, compare=old, limit=700)
    rest = service.call("fetch", **json.loads(first["warnings"][-1].split("Next: fetch ")[1]))
    assert (first["content"] + rest["content"]).count("[-1-]{+2+}") == 50


def test_what_is_not_the_whole_content_is_not_called_unchanged(service, origin):
    url = origin.serve("/a", "x " * 500, "text/plain")
    assert "HTTP 404" in service.call("fetch", url=origin.url + "/gone", compare=url)["error"]["message"]
    assert service.call("fetch", url=url, compare="0" * 16)["error"]["code"] == "cache_miss"
    longer = origin.serve("/b", "x " * 600, "text/plain")
    entry = service.call("fetch", {"fetch": {"max_chars": 100}}, url=longer, compare=url)
    assert entry["truncated"] and "not compared" in " ".join(entry["warnings"])


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "| Ship | Fee |\n|---|---|\n| Auk | 1 |\n| Tern | 5 |\n| Skua | 6 |",
            "| Ship | Fee |\n|---|---|\n| Auk | 1 |\n| Skua | 7 |",
            "| Ship | Fee |\n[-| Tern | 5 |-]\n| Skua | [-6-]{+7+} |",
        ),
        ("```\nif a:\n    b()\n    c()\n```", "```\nif a:\n    b()\nc()\n```", "[-    -]c()"),
        ("# A\n\nOne.\n\n# B\n\nTwo.", "# A\n\nOne.", "[-# B-]\n\n## B\n\n[-Two.-]"),
        ("船舶每晚支付五元。", "船舶每晚支付六元。", "船舶每晚支付[-五-]{+六+}元。"),
        (textwrap.fill(prose(1, 300), 60), textwrap.fill(prose(1, 300), 80), ""),
    ],
)
def test_kinds_of_change(old, new, expected):
    assert changed(old, new) == expected


def test_every_changed_word_is_marked_and_no_other():
    chance = random.Random(1)
    for _ in range(40):
        lines = [[f"w{row}x{at}" for at in range(chance.randint(3, 40))] for row in range(30)]
        edited = [
            [f"new{word}" if chance.random() < 0.03 else word for word in line]
            for line in lines
            if chance.random() > 0.1
        ]
        old, new = ({word for line in each for word in line} for each in (lines, edited))
        text = changed(*("\n\n".join(map(" ".join, each)) for each in (lines, edited)))
        for opening, closing, words in (("[-", "-]", old - new), ("{+", "+}", new - old)):
            marked = {word for part in text.split(opening)[1:] for word in part.partition(closing)[0].split()}
            assert words <= marked and len(marked - words) < 5
