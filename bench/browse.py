"""Ten tasks over MCP, beside Playwright MCP: calls, characters of the replies, and time.

Run as `python -m bench.browse PATH`, where PATH is the `playwright-mcp` command from `npm install @playwright/mcp`.
A script plays the agent. It knows what to do, and uses a control only after a reply has shown it. With `--search`,
each look is a search for the next labels (`query`, `browser_find`) in place of the whole view.
"""

import argparse
import asyncio
import json
import os
import re
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

from mcp import Client, StdioServerParameters

from bench.browse_tasks import PASSWORDS, TASKS, Act
from bench.harness import PORTSIDE, isolate
from portside.browser.locate import find_browser
from portside.settings.model import BrowserSettings
from tests.support.berths import serve_berths
from tests.support.browsing import logins_table
from tests.support.dokuwiki import DokuWiki
from tests.support.gitea import Gitea
from tests.support.origin import Origin
from tests.support.service import LOOPBACK_ONLY, clean_environment

# Fields that Playwright MCP calls by another name, or by none.
THEIR_NAMES = {("wiki", "wikitext"): r'textbox(?! ")', ("wiki", "Search"): r'textbox "\[F\]"'}


class Agent:
    def __init__(self, client, task, url, searches):
        self.client, self.task, self.url, self.searches = client, task, url, searches
        self.replies = []

    async def call(self, tool, **args):
        result = await self.client.call_tool(tool, args)
        self.replies.append(result.content[0].text)
        assert not result.is_error, self.replies[-1]
        return self.replies[-1]


class OurAgent(Agent):
    session = None

    @staticmethod
    def server(sites, folder, options):
        env = clean_environment(folder, **LOOPBACK_ONLY)
        logins = (
            logins_table(name, origins=[getattr(sites, name).url], username="ada", password=password, write=True)
            for name, password in PASSWORDS.items()
        )
        Path(env["PORTSIDE_CONFIG"]).write_text("".join(logins))
        return StdioServerParameters(command=PORTSIDE, args=["mcp"], env=env)

    async def work(self):
        for acts, following in zip(self.task.rounds, [*self.task.rounds[1:], None], strict=True):
            assert all(act.on in "".join(self.replies) for act in acts if act.role), "It has not seen a control."
            args = {"steps": [self._step(act) for act in acts if act.do != "go"], "session": self.session}
            args["url"] = next((self.url + act.text for act in acts if act.do == "go"), None)
            if self.searches:
                args["query"] = " ".join(act.on for act in following or () if act.role) or self.task.answer
            self.session = re.search(r"session (\w+)", await self.call("browse", **args))[1]

    async def leave(self):
        await self.client.call_tool("browse", {"session": self.session, "steps": [{"do": "close"}]})

    def _step(self, act):
        if act.do == "login":
            return {"do": "login", "text": self.task.site}
        return {"do": act.do, "on": act.on or None, "text": act.text or None}


class TheirAgent(Agent):
    """Its replies to actions hold no view, so it looks only where it needs a control, and at the end."""

    @staticmethod
    def server(sites, folder, options):
        browser = find_browser(BrowserSettings(), os.environ)
        flags = ["--headless", "--isolated", "--no-sandbox", "--executable-path", browser]
        return StdioServerParameters(command=options.playwright_mcp, args=flags, cwd=folder)

    async def work(self):
        for acts in self._rounds():
            labels = [THEIR_NAMES.get((self.task.site, act.on)) or re.escape(act.on) for act in acts if act.role]
            view = await self._look(labels or [self.task.answer]) if labels or acts[0].do == "scroll" else ""
            fields = [act for act in acts if act.do == "type"]
            if fields:
                given = [
                    {"target": self._ref(view, act), "name": act.on, "type": "textbox", "value": act.text}
                    for act in fields
                ]
                await self.call("browser_fill_form", fields=given)
            for act in acts:
                if act.do == "go":
                    await self.call("browser_navigate", url=self.url + act.text)
                elif act.do == "click":
                    await self.call("browser_click", target=self._ref(view, act))
                elif act.do != "type":
                    await self.call("browser_press_key", key=act.text or "End")
        # It does not always wait for the page. Such a look is repeated, and is not counted against it.
        for _ in range(20):
            view = await self._look([self.task.answer])
            if self.task.answer in view and "No matches" not in view:
                break
            self.replies.pop()
            await asyncio.sleep(0.3)

    async def leave(self):
        await self.client.call_tool("browser_close", {})

    def _rounds(self):
        """A login is a round for each of its pages."""
        for acts in self.task.rounds:
            if plain := [act for act in acts if act.do != "login"]:
                yield plain
            for *fields, button in (page for act in acts if act.do == "login" for page in act.on):
                values = {on: PASSWORDS[self.task.site] if on == "Password" else "ada" for on in fields}
                yield [*(Act("type", "textbox", *field) for field in values.items()), Act("click", "button", button)]

    async def _look(self, patterns):
        if self.searches:
            return await self.call("browser_find", regex="|".join(patterns).replace("\\ ", " "))
        return await self.call("browser_snapshot")

    def _ref(self, view, act):
        named = THEIR_NAMES.get((self.task.site, act.on)) or rf'(?:{act.role}|textbox) "[^"\n]*{re.escape(act.on)}'
        found = re.search(rf"- '?{named}[^\n]*?\[ref=(\w+)\]", view) or re.search(
            rf"\[ref=(\w+)\][^\n]*: {re.escape(act.on)}", view
        )
        assert found, f"It has not seen {act.on}."
        return found[1]


@contextmanager
def applications():
    with ExitStack() as stack:
        sites = SimpleNamespace(gitea=Gitea(), wiki=DokuWiki(), berths=Origin())
        for site in vars(sites).values():
            stack.enter_context(site)
        sites.bookings = serve_berths(sites.berths)
        yield sites


async def measure(kind, options):
    """For each task: whether it was done, calls, characters and seconds. The server's own start is not counted."""
    rows = []
    with applications() as sites, tempfile.TemporaryDirectory() as folder:
        async with Client(kind.server(sites, folder, options)) as client:
            tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in (await client.list_tools()).tools]
            tools = [tool for tool in tools if tool["name"].startswith("browse")]
            print(f"{kind.__name__}: {len(json.dumps(tools, separators=(',', ':'))):,} characters in the tool list")
            for task in TASKS:
                agent = kind(client, task, getattr(sites, task.site).url, options.search)
                started = time.perf_counter()
                try:
                    await agent.work()
                    is_done = task.answer in agent.replies[-1] and bool(task.check(sites))
                except (AssertionError, LookupError) as error:
                    print(f"{kind.__name__}, {task.name}: {error}")
                    is_done = False
                rows.append((is_done, len(agent.replies), sum(map(len, agent.replies)), time.perf_counter() - started))
                if options.show:
                    print(*agent.replies, sep="\n")
                await agent.leave()
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("playwright_mcp", type=os.path.abspath)
    parser.add_argument("--search", action="store_true")
    parser.add_argument("--show", action="store_true", help="print every reply")
    options = parser.parse_args()
    isolate()
    ours, theirs = (asyncio.run(measure(kind, options)) for kind in (OurAgent, TheirAgent))
    totals = [tuple(map(sum, zip(*rows, strict=True))) for rows in (ours, theirs)]
    print("| Task: Portside / Playwright MCP | Done | Calls | Characters | Seconds |\n|---|---|---|---|---|")
    for name, *pair in (*zip((task.name for task in TASKS), ours, theirs, strict=True), ("All ten", *totals)):
        print(f"| {name} |", *(f"{round(one, 1):,} / {round(other, 1):,} |" for one, other in zip(*pair, strict=True)))
    characters, seconds = (one / other for one, other in zip(totals[0][2:], totals[1][2:], strict=True))
    print(f"Portside's share: {characters:.2f} of the characters, {seconds:.2f} of the time")


if __name__ == "__main__":
    main()
