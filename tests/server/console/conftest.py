import pytest

from tests.support.console import NO_OUTSIDE_ENGINES, TOKEN, Console, chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def console():
    with Console(PORTSIDE_TOKEN=TOKEN) as running:
        yield running


@pytest.fixture
def page(browser, console):
    """A freshly loaded console. A test fails if the page throws, or if its policy had to block anything."""
    console.config.write_text(NO_OUTSIDE_ENGINES)
    faults = []
    context = browser.new_context(locale="en-US", permissions=["clipboard-read", "clipboard-write"])
    tab = context.new_page()
    tab.on("pageerror", lambda error: faults.append(error.stack))
    tab.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
    tab.set_viewport_size({"width": 1100, "height": 700})
    tab.goto(console.link)
    tab.wait_for_selector("#run")
    yield tab
    context.close()
    assert faults == []
