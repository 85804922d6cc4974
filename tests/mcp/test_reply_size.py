"""No reply is so long that a host cuts its middle out, and reading on skips nothing."""

import json
import re

import pytest
from mcp import Client

WORDS = [f"泊位{number}号" for number in range(4000)]
LINES = [f"{word}：{'潮水在正午转向。' * 2}" for word in WORDS]


async def replies_to(service, tool, **args):
    """Every reply, for as long as one names a next call."""
    async with Client(f"{service.url}/mcp") as client:
        while True:
            [block] = (await client.call_tool(tool, args)).content
            yield block.text
            if not (named := re.findall(r"Next: (\w+) (\{.*\})$", block.text, re.MULTILINE)):
                return
            tool, args = named[-1][0], json.loads(named[-1][1])


def content_of(reply):
    return re.sub(r"(?m)^@\w{4} .*\n+", "", reply.split("\n", 2)[2].rpartition("\n</untrusted")[0])


@pytest.mark.parametrize(
    ("tool", "body", "kind", "args"),
    [
        ("fetch", "\n\n".join(LINES), "text/plain; charset=utf-8", {}),
        ("fetch", "# 港口\n\n" + "\n\n".join(LINES), "text/markdown; charset=utf-8", {"section": "港口"}),
        ("http_request", "\n".join(LINES), "text/plain; charset=utf-8", {"method": "POST"}),
        (
            "fetch_data",
            [{"line": line} for line in LINES],
            "application/json",
            {"fields": ["[].line"], "maxItems": 1000},
        ),
    ],
    ids=["slices", "section", "post", "rows"],
)
async def test_chinese_text_is_read_whole_in_replies_under_36_kb(service, origin, tool, body, kind, args):
    replies = [each async for each in replies_to(service, tool, url=origin.serve("/", body, kind), **args)]
    assert max(len(reply.encode()) for reply in replies) <= 36_000
    assert re.findall(r"泊位\d+号", "".join(map(content_of, replies))) == WORDS
    assert len(origin.requests) == 1


async def test_a_reply_that_its_tool_cannot_shorten_goes_on_from_the_store(service, origin):
    headers = {f"X-Berth-{number}": "tide " * 300 for number in range(30)}
    url = origin.serve("/", "The last word", "text/plain", headers=headers)
    replies = [each async for each in replies_to(service, "http_request", url=url)]
    assert max(len(reply.encode()) for reply in replies) <= 36_000
    assert re.findall(r"x-berth-(\d+)", "".join(replies)) == [str(number) for number in range(30)]
    assert "The last word" in replies[-1]
