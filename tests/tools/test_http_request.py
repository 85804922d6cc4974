import json
from email import message_from_bytes
from urllib.parse import parse_qsl

import pytest


@pytest.mark.parametrize("method", ["GET", "post", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"])
def test_every_method(service, origin, method):
    url = origin.serve("/", "<p>as  it came</p>", status=201, headers={"X-Id": "7"})
    entry = service.call("http_request", url=url, method=method, headers={"X-Name": "Zoë"})
    assert (entry["statusCode"], entry["statusText"], entry["method"]) == (201, "Created", method.upper())
    assert entry["body"] == ("" if method == "HEAD" else "<p>as  it came</p>")
    assert {"name": "x-id", "value": "7"} in entry["headers"]
    assert origin.requests[0].method == method.upper()
    assert origin.requests[0].headers["X-Name"].encode("latin-1").decode() == "Zoë"


@pytest.mark.parametrize(
    ("args", "sent", "kind"),
    [
        ({"body": {"name": "港"}}, '{"name": "港"}', "application/json"),
        ({"body": "[1]"}, "[1]", "application/json"),
        ({"body": "hello"}, "hello", "text/plain; charset=utf-8"),
        ({"body": "a,b", "contentType": "text/csv"}, "a,b", "text/csv"),
        ({"body": "a,b", "headers": {"Content-Type": "text/csv"}}, "a,b", "text/csv"),
    ],
)
def test_a_body_is_posted_with_its_type(service, origin, args, sent, kind):
    service.call("http_request", url=origin.serve("/"), **args)
    seen = origin.requests[0]
    assert (seen.method, seen.body.decode(), seen.headers.get_all("Content-Type")) == ("POST", sent, [kind])


def test_a_closed_method_is_not_sent(service, origin):
    entry = service.call("http_request", {"http": {"methods": ["get"]}}, url=origin.serve("/"), method="DELETE")
    assert (entry["error"]["code"], origin.requests) == ("not_allowed", [])


def test_a_long_reply_is_paged_but_never_reused(service, origin):
    url = origin.on("/", lambda exchange: exchange.reply(exchange.seen.body * 30_000, "text/plain"))
    first, second = (service.call("http_request", url=url, body=letter) for letter in "ab")
    assert (first["body"], second["body"]) == ("a" * 20_000, "b" * 20_000)
    assert service.call("http_request", cacheId=first["cacheId"], offset=29_990)["body"] == "a" * 10
    assert service.call("fetch", cacheId=second["cacheId"], limit=3)["content"] == "bbb"


def test_a_binary_keeps_its_status_and_headers(service, origin):
    entry = service.call("http_request", url=origin.serve("/", b"%PDF-1.7\n\x00\xff", "application/pdf"))
    assert (entry["status"], entry["body"], entry["contentType"]) == ("ok", "", "application/pdf")
    assert "fetch" in entry["warnings"][0] and "download" in entry["warnings"][0]


def test_a_schema_mismatch_is_a_warning_that_names_the_path(service, origin):
    url = origin.serve("/", {"items": [{"id": 1}, {"id": "two"}]})

    def warnings(kind):
        schema = {"properties": {"items": {"items": {"properties": {"id": {"type": kind}}}}}}
        return service.call("http_request", url=url, jsonSchema=schema)["warnings"]

    assert warnings(["integer", "string"]) == []
    assert "$.items[1].id" in warnings("integer")[0]
    assert "jsonSchema is not valid" in warnings("whole number")[0]


def test_a_schema_cannot_reach_a_file_or_a_url(service, origin, other_origin, tmp_path):
    (tmp_path / "schema.json").write_text("{}")
    for target in (other_origin.serve("/", {}), (tmp_path / "schema.json").as_uri()):
        entry = service.call("http_request", url=origin.serve("/", {"a": 1}), jsonSchema={"$ref": target})
        assert "$ref that points outside" in entry["warnings"][0]
    assert not other_origin.requests


def test_a_schema_that_takes_for_ever_does_not_lose_the_reply(service, origin):
    url = origin.serve("/", json.dumps("a" * 60 + "!"), "application/json")
    service.call("http_request", url=url)
    entry = service.call("http_request", url=url, jsonSchema={"pattern": "^(a+)+$"}, timeoutMs=3000)
    assert (entry["statusCode"], "not checked" in entry["warnings"][0]) == (200, True)


def test_a_schema_that_cannot_be_applied_does_not_lose_the_reply(service, origin):
    schema = {"$schema": "http://json-schema.org/draft-04/schema#", "patternProperties": {"(": {}}}
    for body in ('{"a": 1}', "[" * 5000 + "]" * 5000):
        entry = service.call("http_request", url=origin.serve("/", body, "application/json"), jsonSchema=schema)
        assert (entry["body"], "not checked" in entry["warnings"][0]) == (body, True)


def test_an_object_is_sent_as_the_form_that_is_named(service, origin):
    url, body = origin.serve("/", "ok"), {"name": "Zoë & co", "tag": ["a", "b"], "crew": 3, "note": None}
    service.call("http_request", url=url, body=body, contentType="application/x-www-form-urlencoded")
    service.call("http_request", url=url, body=body, headers={"Content-Type": "multipart/form-data"})
    encoded, multipart = origin.requests
    fields = [("name", "Zoë & co"), ("tag", "a"), ("tag", "b"), ("crew", "3"), ("note", "")]
    assert parse_qsl(encoded.body.decode(), keep_blank_values=True) == fields
    message = message_from_bytes(f"Content-Type: {multipart.headers['Content-Type']}\r\n\r\n".encode() + multipart.body)
    assert [
        (part.get_param("name", header="content-disposition"), part.get_payload(decode=True).decode())
        for part in message.get_payload()
    ] == fields


def test_a_list_is_no_form(service, origin):
    entry = service.call("http_request", url=origin.url, body=[1], contentType="application/x-www-form-urlencoded")
    assert (entry["error"]["code"], origin.requests) == ("invalid_request", [])
