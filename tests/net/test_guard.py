"""The guard, against an injected resolver and connector: no address here is ever really dialled."""

from ipaddress import IPv4Address, ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from portside.api.errors import BlockedAddressError, InvalidUrlError
from portside.net.guard import Guard
from portside.net.urls import host_of, literal_address, parse_url
from tests.support.inprocess import FakeInternet, tools

PUBLIC = "93.184.216.34"
PRIVATE_V4 = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16 198.18.0.0/15"
PRIVATE_HOSTS = """
127.0.0.1 localhost LOCALHOST. app.localhost 0.0.0.0 0 2130706433 0x7f.1 0177.0.0.1 127.1 10.1.2.3 172.16.0.1
192.168.1.1 100.64.0.1 169.254.169.254 168.63.129.16 192.0.0.8 224.0.0.1 255.255.255.255 198.18.0.1 [::1] [::]
[::ffff:127.0.0.1] [::7f00:1] [64:ff9b::a00:1] [2002:7f00:1::] [2001::1] [fec0::1] [febf::1] [fd00::1] [ff02::1]
wiki.corp.test public.test@127.0.0.1
"""


def network(**keys):
    return {"network": keys}


def code(entry):
    return entry.get("error", {}).get("code")


@pytest.fixture
def internet(origin):
    origin.serve("/")
    names = {
        "public.test": [PUBLIC],
        "other.test": [PUBLIC],
        "wiki.corp.test": ["10.0.0.5"],
        "db.corp.test": ["10.0.0.6"],
    }
    return FakeInternet(names, {80: origin.port, 8080: origin.port})


@pytest.mark.parametrize(
    "host",
    PRIVATE_HOSTS.split(),
)
async def test_a_private_address_is_refused_before_any_connection(internet, host):
    async with tools(internet) as call:
        entry = await call("http_request", url=f"http://{host}/")
    assert code(entry) == "blocked_address"
    assert "network.private_hosts" in entry["error"]["message"]
    assert not internet.connections


@st.composite
def private_spellings(draw):
    block = ip_network(draw(st.sampled_from(PRIVATE_V4.split())))
    address = block[draw(st.integers(0, block.num_addresses - 1))]
    high, low = divmod(int(address), 65536)
    in_ipv6 = [f"[{prefix}{address}]" for prefix in ("::ffff:", "::", "64:ff9b::", "0:0:0:0:0:FFFF:", "::ffff:0:")]
    in_ipv6 += [f"[2002:{high:x}:{low:x}::1]", f"[::ffff:{high:X}:{low:x}]"]
    octets = draw(st.integers(0, 3))
    parts = [*address.packed[:octets], int.from_bytes(address.packed[octets:])]
    forms = st.sampled_from(["{:d}", "0{:o}", "000{:o}", "0x{:x}", "0X{:X}"])
    dotted = ".".join(draw(forms).format(part) for part in parts) + draw(st.sampled_from(["", "."]))
    disguised = [dotted.replace(".", "。"), dotted.replace("1", "１"), dotted.replace("1", "%31")]
    return draw(st.sampled_from([dotted] * 9 + in_ipv6 + disguised))


@given(
    private_spellings(), st.sampled_from(["http://{}/", "HTTPS://{}:8443", " http://a.test@{}?x", "http://{}#@a.test"])
)
def test_no_spelling_of_a_private_address_passes(host, form):
    with pytest.raises((BlockedAddressError, InvalidUrlError)):
        name = host_of(parse_url(form.format(host)))
        Guard().admit(name, 80, [literal_address(name) or IPv4Address(PUBLIC)])


@pytest.mark.parametrize(
    "url",
    [
        "example.com",
        "file:///etc/passwd",
        "ftp://a.test",
        "http://",
        "http://a b/",
        "http://a.test:0",
        "http://a.test:70000",
        "http://[::1",
    ],
)
async def test_only_http_urls_are_taken(url):
    async with tools() as call:
        assert code(await call("fetch", url=url)) == "invalid_url"


async def test_public_names_and_literals_connect_to_the_checked_address(internet, origin):
    async with tools(internet) as call:
        for host in ("public.test", "[2606:4700::1111]", "[64:ff9b::808:808]"):
            assert (await call("http_request", url=f"http://{host}/"))["finalUrl"] == f"http://{host}/"
    assert [address for address, _ in internet.connections] == [PUBLIC, "2606:4700::1111", "64:ff9b::808:808"]
    assert [seen.headers["Host"] for seen in origin.requests[:2]] == ["public.test", "[2606:4700::1111]"]


async def test_one_private_answer_among_public_ones_refuses_the_name(internet):
    internet.names["mixed.test"] = [PUBLIC, "127.0.0.1"]
    async with tools(internet) as call:
        assert code(await call("http_request", url="http://mixed.test/")) == "blocked_address"


@pytest.mark.parametrize("answers", [[PUBLIC, "10.0.0.5"], ["10.0.0.5", PUBLIC]])
async def test_a_name_that_changes_its_answer_gains_nothing(internet, answers):
    internet.names["rebind.test"] = lambda: [answers.pop(0)]
    async with tools(internet) as call:
        entry = await call("http_request", network(private_hosts=["10.0.0.0/8"]), url="http://rebind.test/")
    assert code(entry) == "blocked_address"
    assert not internet.connections


async def test_every_hop_is_checked_and_the_refusal_names_it(internet, origin):
    origin.redirect("/go", "http://10.0.0.5/admin")
    async with tools(internet) as call:
        entry = await call("fetch", url="http://public.test/go")
    assert code(entry) == "blocked_address"
    assert "http://10.0.0.5/admin" in entry["error"]["message"]
    assert internet.connections == [(PUBLIC, 80)]


@pytest.mark.parametrize(
    ("entry", "opened"),
    [
        ("wiki.corp.test", True),
        ("WIKI.corp.test:80", True),
        ("*.corp.test", True),
        ("10.0.0.0/8", True),
        ("10.0.0.5:80", True),
        ("wiki.corp.test:8080", False),
        ("db.corp.test", False),
        ("10.0.1.0/24", False),
    ],
)
async def test_private_hosts(internet, entry, opened):
    async with tools(internet) as call:
        result = await call("http_request", network(private_hosts=[entry]), url="http://wiki.corp.test/")
    assert code(result) == (None if opened else "blocked_address")


async def test_private_hosts_open_only_to_a_call_that_starts_at_one(internet, origin):
    origin.redirect("/go", "http://db.corp.test/")
    settings = network(private_hosts=["*.corp.test"])
    async with tools(internet) as call:
        assert code(await call("http_request", settings, url="http://wiki.corp.test/go")) is None
        assert code(await call("http_request", settings, url="http://public.test/go")) == "blocked_address"


async def test_allow_private_leaves_link_local_and_metadata_closed(internet):
    async with tools(internet) as call:
        for host in (
            "169.254.169.254",
            "169.254.1.1",
            "168.63.129.16",
            "[fe80::1]",
            "[fd00:ec2::254]",
            "[::ffff:169.254.169.254]",
        ):
            assert (
                code(await call("http_request", network(allow_private=True), url=f"http://{host}/"))
                == "blocked_address"
            )
        assert not internet.connections
        assert code(await call("http_request", network(allow_private=True), url="http://10.0.0.5/")) is None


async def test_a_connection_or_a_page_from_a_looser_call_does_not_serve_a_stricter_one(internet):
    async with tools(internet) as call:
        assert code(await call("fetch", network(allow_private=True), url="http://wiki.corp.test/")) is None
        assert code(await call("fetch", url="http://wiki.corp.test/")) == "blocked_address"


async def test_connections_are_pooled_across_calls_and_hops(internet, origin):
    async with tools(internet) as call:
        for _ in range(3):
            await call("http_request", url="http://public.test/")
    assert len(internet.connections) == 1


async def test_fake_ips_pass_for_names_alone(internet):
    internet.names["proxied.test"] = ["198.18.0.7"]
    async with tools(internet) as call:
        assert code(await call("http_request", url="http://proxied.test/")) is None
        assert code(await call("http_request", url="http://198.18.0.7/")) == "blocked_address"
        refused = await call("http_request", network(fake_ip=False), url="http://proxied.test/")
    assert "network.fake_ip" in refused["error"]["message"]


@pytest.mark.parametrize(
    ("allowlist", "host", "expected"),
    [
        (["PUBLIC.test:8443"], "public.test.", None),
        (["*"], "public.test", None),
        (["*.test"], "public.test", None),
        (["*.public.test"], "public.test", "not_allowed"),
        (["lic.test"], "public.test", "not_allowed"),
        (["wiki.corp.test"], "wiki.corp.test", "blocked_address"),
    ],
)
async def test_the_allowlist_only_narrows(internet, allowlist, host, expected):
    async with tools(internet) as call:
        assert code(await call("http_request", network(allowlist=allowlist), url=f"http://{host}/")) == expected


async def test_the_allowlist_binds_every_hop(internet, origin):
    origin.redirect("/go", "http://other.test/")
    async with tools(internet) as call:
        entry = await call("http_request", network(allowlist=["public.test"]), url="http://public.test/go")
    assert code(entry) == "not_allowed"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433"])
def test_the_service_never_connects_to_its_own_port(service, host):
    entry = service.call("http_request", url=f"http://{host}:{service.port}/shutdown", method="POST")
    assert code(entry) == "blocked_address"


async def test_an_international_name_on_the_allowlist_is_the_one_in_the_url(internet):
    internet.names |= {"xn--fa-hia.test": [PUBLIC], "fass.test": [PUBLIC]}
    async with tools(internet) as call:
        entries = [
            await call("http_request", network(allowlist=["Faß.test"]), url=f"http://{host}.test/")
            for host in ("faß", "fass")
        ]
    assert [code(entry) for entry in entries] == [None, "not_allowed"]
