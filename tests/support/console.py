"""The service as `portside console` starts it, and a real browser for its page."""

import re
import shlex
import sys
from contextlib import contextmanager

from tests.support.needs import program
from tests.support.service import LOOPBACK_ONLY, PORTSIDE, Service, eventually

# The default engines are real hosts, so each test that searches or tries a connection starts from this.
NO_OUTSIDE_ENGINES = '[search]\nengines = ["searxng"]\n'

TOKEN = "the-hosts-token"
NARROW = {"width": 360, "height": 640}


class Console(Service):
    def __init__(self, **env):
        # In place of the person's browser, a program that does nothing.
        opener = f"{shlex.quote(sys.executable)} -c pass %s"
        super().__init__(LOOPBACK_ONLY | {"BROWSER": opener} | env, (PORTSIDE, "console"))
        if token := env.get("PORTSIDE_TOKEN"):
            self.http.headers["Authorization"] = f"Bearer {token}"
        self.link, self.key = eventually(lambda: re.search(r"Console: (\S+#(\S+))\n", self.log())).groups()

    def ask(self, action, **body):
        return self.http.post(f"/console/{action}", json=body, headers={"Authorization": f"Bearer {self.key}"})


@contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    executable = program("chromium")
    loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=[loopback_only, "--no-proxy-server"])


def run_tool(page, tool, **args):
    """Fills in a tool's form, runs it, and waits for its result."""
    page.click(f"#tool-{tool}")
    page.locator("form details").evaluate_all("all => all.forEach(each => each.open = true)")
    for name, value in args.items():
        page.fill(f"#arg-{name}", str(value))
    page.click("#run")
    settled(page)


def settled(page):
    page.wait_for_selector(".output[aria-busy=false] :is(.result, .notice)")


def tab_to(page, name):
    """Returns how many presses it took."""
    for presses in range(60):
        if page.evaluate("document.activeElement.id") == name:
            return presses
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {name}")


def is_in_sight(locator):
    """Whether its middle is on the screen, with nothing over it."""
    return locator.evaluate("""node => {
        const {x, y, width, height} = node.getBoundingClientRect();
        return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }""")


def open_settings(page, name):
    page.click("#view-settings")
    page.click(f"#page-{name}")


def save(page):
    page.click("#save")
    page.wait_for_selector(".savebar .notice.good")


def setting(page, key):
    return page.locator(f'[id="set-{key}"]')


def row(page, key):
    return page.locator(f'[id="row-{key}"]')
