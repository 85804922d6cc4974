"""Stand-ins for the sites, on one TLS server that an injected resolver and connector lead to."""

import ssl

import pytest
import trustme

from tests.support.inprocess import FakeInternet, tools
from tests.support.needs import corpus
from tests.support.origin import Origin

HOSTS = [
    "github.com",
    "api.github.com",
    "raw.githubusercontent.com",
    "gist.github.com",
    "stackoverflow.com",
    "api.stackexchange.com",
    "arxiv.org",
    "export.arxiv.org",
    "pubmed.ncbi.nlm.nih.gov",
    "pmc.ncbi.nlm.nih.gov",
    "eutils.ncbi.nlm.nih.gov",
    "docs.google.com",
    "drive.google.com",
    "drive.usercontent.google.com",
    "accounts.google.com",
    "news.ycombinator.com",
    "hn.algolia.com",
    "forum.test",
    "archive.org",
    "web.archive.org",
    "www.reddit.com",
]
PLAIN = "<title>Plain</title><p>The plain page.</p>"


class Sites:
    def __init__(self, server, call):
        self.server, self.call, self._routes = server, call, {}

    def serve(self, url, body, content_type="application/json", status=200, headers=(), accept=""):
        """A request gets the latest route whose query it holds, and whose `accept` is in its own."""
        address, _, query = url.removeprefix("https://").partition("?")
        route = set(filter(None, query.split("&"))), accept, (body, content_type, status, headers)
        self._routes.setdefault(address, []).insert(0, route)
        self.server.on("/" + address.partition("/")[2], self._answer)

    def recorded(self, url, name, content_type="application/json", **options):
        self.serve(url, (corpus("replies/sites") / name).read_bytes(), content_type, **options)

    def _answer(self, exchange):
        seen = exchange.seen
        asked = set(seen.target.partition("?")[2].split("&"))
        for query, accept, reply in self._routes.get(seen.headers["host"] + seen.path, ()):
            if query <= asked and accept in seen.headers["accept"]:
                return exchange.reply(*reply)
        return exchange.reply("Not found", status=404)

    def asked(self, host):
        return [seen for seen in self.server.requests if seen.headers["host"] == host]

    async def fetch(self, url, settings=None, **args):
        return await self.call("fetch", settings, url=url, **args)


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*HOSTS).configure_cert(context)
    authority.cert_pem.write_to_path(path := tmp_path_factory.mktemp("ca") / "ca.pem")
    return context, str(path)


@pytest.fixture
def environment():
    return {}


@pytest.fixture
async def sites(certificate, environment):
    with Origin(certificate[0]) as server:
        internet = FakeInternet(dict.fromkeys(HOSTS, ("93.184.216.34",)), {443: server.port})
        env = {"PORTSIDE_NETWORK__CA_FILE": certificate[1], "PORTSIDE_FETCH__ESCALATE": "[]", **environment}
        async with tools(internet, **env) as call:
            yield Sites(server, call)
