import ssl

import pytest
import trustme
from hypothesis import settings

from tests.support.browsing import Agent
from tests.support.origin import Origin
from tests.support.service import LOOPBACK_ONLY, Service

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def service():
    """One service for all tests that need no settings of their own. It reaches loopback only."""
    # With the usual bound, the ids of earlier tests would leave no room for reuse.
    with Service(LOOPBACK_ONLY | {"PORTSIDE_CACHE__MAX_ENTRIES": "2000"}) as running:
        yield running


@pytest.fixture
def agent(own_service):
    """On the service that its folder defines, with empty settings."""
    own_service.config.write_text("")
    return Agent(own_service)


@pytest.fixture
def origin():
    with Origin() as server:
        yield server


@pytest.fixture
def other_origin():
    with Origin() as server:
        yield server


@pytest.fixture
def tls_origin(tmp_path):
    """An https origin for 127.0.0.1, localhost and docs.test. `ca_file` is the throwaway CA that signed it."""
    authority = trustme.CA()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "localhost", "docs.test").configure_cert(context)
    with Origin(context) as server:
        server.tls = context
        server.ca_file = str(tmp_path / "ca.pem")
        authority.cert_pem.write_to_path(server.ca_file)
        yield server
