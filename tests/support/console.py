"""The service as `portside console` starts it, and a real browser for its page."""

import re
import shlex
import sys
from contextlib import contextmanager

from tests.support.needs import program
from tests.support.service import LOOPBACK_ONLY, PORTSIDE, Service, eventually

# The default engines are real hosts, so each test that searches or tries a connection starts from this.
NO_OUTSIDE_ENGINES = '[search]\nengines = ["searxng"]\n'


class Console(Service):
    def __init__(self, **env):
        # In place of the person's browser, a program that does nothing.
        opener = f"{shlex.quote(sys.executable)} -c pass %s"
        super().__init__(LOOPBACK_ONLY | {"BROWSER": opener} | env, (PORTSIDE, "console"))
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
    page.wait_for_selector("[aria-busy=false] :is(.result, .notice)")


def setting(page, key):
    return page.locator(f'[id="set-{key}"]')
