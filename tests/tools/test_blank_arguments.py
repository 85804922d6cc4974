"""Some models fill every optional argument."""

import pytest

from portside.tools import TOOLS
from tests.support.pages import long_article

BLANKS = {"string": "", "integer": 0, "array": [], "object": {}, "boolean": False}


def blanks(tool):
    fields = TOOLS[tool].args.model_json_schema()["properties"]
    kinds = {name: field.get("anyOf", [field])[0].get("type", "string") for name, field in fields.items()}
    return {name: BLANKS[kind] for name, kind in kinds.items() if fields[name].get("default") is not True}


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("fetch", {}),
        ("fetch", {"query": "harbour"}),
        ("fetch", {"outline": True}),
        ("http_request", {}),
    ],
)
def test_blanks_count_as_left_out(service, origin, tool, args):
    args |= {"url": origin.serve("/", long_article(3000))}
    plain, filled = service.call(tool, **args), service.call(tool, **blanks(tool) | args)
    assert filled["status"] == "ok"
    assert [filled.get(name) for name in ("content", "body", "method")] == [
        plain.get(name) for name in ("content", "body", "method")
    ]


def test_blanks_leave_fetch_data_its_rows(service, origin):
    url = origin.serve("/", {"boats": [{"name": "Ada"}]})
    assert (
        "Ada"
        in service.call("fetch_data", **blanks("fetch_data") | {"url": url, "fields": ["boats[].name"]})["content"]
    )


def test_a_false_that_means_something_stays(service, origin):
    url = origin.redirect("/", "/elsewhere")
    assert service.call("http_request", url=url, followRedirects=False)["statusCode"] == 302


@pytest.mark.parametrize(("args", "named"), [({"url": "", "cacheId": ""}, "url"), ({"url": "x", "qeury": ""}, "query")])
def test_a_blank_hides_no_mistake(service, args, named):
    response = service.http.post("/invoke", json={"tool": "fetch", "args": args})
    assert (response.status_code, named in response.json()["error"]) == (400, True)
