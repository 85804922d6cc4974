import hashlib

import pytest

from tests.support.service import LOOPBACK_ONLY, Service, run_cli
from tests.support.sites import page

NOHUP = "The nohup command makes a program ignore the hangup signal."


class Site:
    """A manual whose pages can be changed, and which answers conditional requests."""

    def __init__(self, origin):
        self.origin, self.url, self.statuses = origin, f"{origin.url}/v2/", []

    def put(self, name, body, content_type="text/html; charset=utf-8"):
        tag = f'"{hashlib.sha256(body.encode()).hexdigest()[:8]}"'

        def answer(exchange):
            self.statuses.append(304 if exchange.headers["If-None-Match"] == tag else 200)
            exchange.reply(body * (self.statuses[-1] == 200), content_type, self.statuses[-1], {"ETag": tag})

        self.origin.on(f"/v2/{name}", answer)


@pytest.fixture
def site(origin):
    site = Site(origin)
    site.put("", page("Manual", ("jobs", "Jobs"), ("keys", "Keys"), ("logs", "Logs")))
    site.put("jobs", page("Background jobs", text=NOHUP))
    site.put("keys", page("Keys", "deep", text="To rotate the signing key, run keyctl roll."))
    site.put("logs", page("Logs", text="A full log stops the writer until it is rotated out."))
    site.put("deep", page("Vault", text="The vault opens at dawn."))
    return site


class Library:
    """One folder, with a service on it and the command line beside it."""

    def __init__(self, service, folder):
        self.service, self.folder = service, folder

    def __call__(self, settings=None, **args):
        return self.service.call("library", settings, **args)

    def configure(self, text=""):
        self.service.config.write_text(f"{text}\n[library]\ndir = '{self.folder}'\nmax_bytes = {self.max_bytes}\n")

    @property
    def environment(self):
        return LOOPBACK_ONLY | {"PORTSIDE_LIBRARY__DIR": str(self.folder)}

    def cli(self, *words, **options):
        return run_cli("library", *words, env=self.environment, **options)


@pytest.fixture(scope="session")
def own_service():
    with Service() as service:
        yield service


@pytest.fixture
def library(own_service, tmp_path):
    library = Library(own_service, tmp_path / "library")
    library.max_bytes = 10**8
    library.configure()
    return library
