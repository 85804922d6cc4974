"""`nextUrl` from a header or a JSON reply. Pagers in HTML are tested with the converter."""

import pytest


@pytest.mark.parametrize("tool", ["fetch", "http_request", "fetch_data"])
@pytest.mark.parametrize(
    ("link", "following"),
    [
        ('</boats?page=1>; rel="prev", </boats?page=3>; rel="next"', "/boats?page=3"),
        ('<?a=1,2>; title="a, b"; REL=next', "/boats?a=1,2"),
        ('</more>; rel="next last"', "/more"),
        ('</more>; rel="nextish", </last>; rel="last"', None),
        ("<javascript:more()>; rel=next", None),
        ("</boats#more>; rel=next", None),
    ],
)
def test_a_link_header(service, origin, tool, link, following):
    url = origin.serve("/boats", [{"name": "Ada"}], headers={"Link": link})
    assert service.call(tool, url=url).get("nextUrl") == (following and origin.url + following)


@pytest.mark.parametrize("tool", ["fetch", "http_request", "fetch_data"])
@pytest.mark.parametrize(
    ("fields", "following"),
    [
        ({"next": "/boats?page=2"}, "/boats?page=2"),
        ({"@odata.nextLink": "?skip=20"}, "/boats?skip=20"),
        ({"_links": {"next": {"href": "/2"}}}, "/2"),
        ({"links": [{"rel": "self", "href": "/1"}, {"rel": "next", "href": "/2"}]}, "/2"),
        ({"meta": {"pagination": {"next_page_url": "/2"}}}, "/2"),
        ({"next": None}, None),
        ({"next": "b2Zmc2V0=="}, None),
        ({"next": 2}, None),
        ({"song": {"next": "/songs/2"}}, None),
    ],
)
def test_a_field_of_json(service, origin, tool, fields, following):
    url = origin.serve("/boats", {"rows": [{"name": "Ada"}], **fields})
    assert service.call(tool, url=url).get("nextUrl") == (following and origin.url + following)
