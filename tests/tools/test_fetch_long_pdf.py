import pytest

from tests.support.documents import converted, drawn_pdf, saved, text_at
from tests.support.inprocess import tools
from tests.support.origin import Origin
from tests.support.service import LOOPBACK_ONLY

pytestmark = pytest.mark.anyio


def page(number):
    text = text_at(72, 770, "Harbour report") + text_at(72, 700, f"Part {number}", size=16, font="Bold")
    return text + text_at(72, 670, f"The pilot took ship{number} to its berth.")


REPORT = saved(drawn_pdf(*map(page, range(1, 231))).write)


@pytest.fixture
def url():
    with Origin() as origin:
        origin.serve("/report.pdf", REPORT, "application/pdf")
        yield f"{origin.url}/report.pdf"


async def test_pages_that_workers_share_give_the_same_text(url):
    async with tools(PORTSIDE_SERVER__WORKERS="2", **LOOPBACK_ONLY) as call:
        entry = await call("fetch", url=url, limit=20_000)
        cut = await call("fetch", {"fetch": {"max_chars": 1_000}}, url=url)
    assert (entry["content"], entry["truncated"]) == (converted(REPORT).text, False)
    assert cut["truncated"] and entry["content"].startswith(cut["content"])


async def test_only_the_pages_that_are_asked_for_are_read_and_their_id_leads_to_the_rest(url):
    async with tools(**LOOPBACK_ONLY) as call:
        part = await call("fetch", url=url, pages="60-61")
        other = await call("fetch", cacheId=part["cacheId"], pages="7")
        found = await call("fetch", cacheId=part["cacheId"], find="ship200")
        again = await call("fetch", cacheId=found["cacheId"], pages="60-61")
        missing = await call("fetch", url=f"{url}?again", pages="231")
    assert (part["content"].strip(), part["truncated"]) == (again["content"].strip(), False)
    assert part["warnings"] == ['Of 230 pages, this text has only 60-61. For the whole text, leave out "pages".']
    assert not again.get("warnings")
    assert "ship7 " in other["content"]
    assert [passage["page"] for passage in found["passages"]] == [200]
    assert "the last is page 230" in str(missing)


async def test_a_file_that_needs_headers_is_read_whole(url):
    async with tools(**LOOPBACK_ONLY) as call:
        part = await call("fetch", url=url, pages="2", headers={"Authorization": "Bearer ticket"})
        other = await call("fetch", cacheId=part["cacheId"], pages="200")
    assert other["cached"] and "ship200" in other["content"]
