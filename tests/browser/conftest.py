import pytest

from tests.support.browser import require_browser


@pytest.fixture(autouse=True)
def _browser():
    require_browser()


@pytest.fixture
def render(service):
    return lambda url, settings=None, **args: service.call("fetch", settings, url=url, backend="browser", **args)
