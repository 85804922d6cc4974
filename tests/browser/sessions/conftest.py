import pytest

from tests.support.service import Service


@pytest.fixture(scope="module")
def own_service():
    """Its sessions and its logins would get in the way of other tests."""
    with Service() as running:
        yield running


@pytest.fixture
def page(agent, origin):
    """Opens a session on a page with this body."""
    return lambda body, *steps, **args: agent.open(origin.serve("/", f"<!doctype html><body>{body}"), *steps, **args)
