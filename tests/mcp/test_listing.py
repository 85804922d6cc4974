"""The tool list, which a model pays for on every turn."""

import json

from mcp import Client

from tests.release.offer import EVERYTHING_ON
from tests.support.service import Service


async def listed(service):
    async with Client(f"{service.url}/mcp") as client:
        return {tool.name: tool for tool in (await client.list_tools()).tools}


def fields_of(schema, place):
    for name, field in schema.get("properties", {}).items():
        yield f"{place}.{name}", field
        yield from fields_of(field.get("items", field), f"{place}.{name}")


async def test_the_default_list_is_small(service):
    tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in (await listed(service)).values()]
    assert len(json.dumps(tools, separators=(",", ":"))) < 12_000


async def test_a_strict_host_finds_a_type_and_a_description_for_everything():
    with Service(EVERYTHING_ON) as service:
        tools = await listed(service)
    assert "download" in tools
    fields = dict(field for name, tool in tools.items() for field in fields_of(tool.input_schema, name))
    assert [place for place, field in fields.items() if not (field.get("type") and field.get("description"))] == []
    assert [place for place, field in fields.items() if field["type"] == "array" and "type" not in field["items"]] == []


async def test_only_what_can_work_is_offered():
    def choices(tools):
        engines = tools["search"].input_schema["properties"]["engine"]["enum"]
        return {*engines, *tools["fetch"].input_schema["properties"]["backend"]["enum"]}

    with Service({"PORTSIDE_BROWSER__EXECUTABLE": "no-such-browser"}) as bare, Service(EVERYTHING_ON) as full:
        few, many = choices(await listed(bare)), choices(await listed(full))
    assert {"auto", "direct", "bing", "wikipedia"} <= few
    assert many - few == {"browser", "crawl4ai", "crw", "searxng", "brave"}
