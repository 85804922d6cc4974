import pytest

from tests.support.browser import require_browser
from tests.support.club import PATIENT, Club
from tests.support.service import Service


@pytest.fixture(scope="package")
def own_service():
    """Its sessions and its logins would get in the way of other tests."""
    require_browser()
    with Service(PATIENT | {"PORTSIDE_SERVER__DISABLED_TOOLS": "[]"}) as running:
        yield running


@pytest.fixture
def club(agent, origin):
    """A site whose login, "work", is stored."""
    site = Club(origin)
    agent.store_login("work", **site.login)
    return site
