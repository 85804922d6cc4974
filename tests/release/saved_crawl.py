"""A site, and a way to record a save of it that was killed half-way.

To record one, run this with that release's Python: python -m tests.release.saved_crawl tests/release/COMMIT-crawl
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.origin import Origin
from tests.support.service import LOOPBACK_ONLY, PORTSIDE, clean_environment, eventually
from tests.support.sites import page

# It stands for the origin in the recorded files, since a test's port differs.
ORIGIN = "http://127.0.0.1:1"
EARLY = ["guide/setup.html", "guide/Setup", "list?b=2&a=1", "caf%C3%A9%20menu", "moved", "broken"]
LATE = [f"late{number}" for number in range(6)]


def serve_site(origin, *, is_whole):
    """Until it is whole, one page fails and the late ones never answer."""

    def late(exchange):
        links = ["/docs/" + link for link in (*EARLY, "list?a=1&b=2", "guide/new-home", "deep", "bye")]
        return exchange.reply(page(exchange.path, *links)) if is_whole else exchange.stall()

    for link in [*EARLY, "guide/new-home", "deep", "bye"]:
        origin.serve("/docs/" + link.partition("?")[0], page(link, "/docs/", "/docs/late0"))
    origin.redirect("/docs/moved", "/docs/guide/new-home")
    if not is_whole:
        origin.on("/docs/broken", lambda exchange: exchange.reply("Oops", status=500))
    for link in LATE:
        origin.on(f"/docs/{link}", late)
    return origin.serve("/docs/", page("Manual", *EARLY, ("bye", "Log out"), *LATE))


def record(out):
    with Origin() as origin, tempfile.TemporaryDirectory() as home:
        command = [PORTSIDE, "crawl", serve_site(origin, is_whole=False), "--out", out]
        with subprocess.Popen(command, env=clean_environment(home, **LOOPBACK_ONLY)) as process:
            eventually(lambda: sum("late" in seen.path for seen in origin.requests) == 4)
            process.kill()
    for file in filter(Path.is_file, out.rglob("*")):
        file.write_bytes(file.read_bytes().replace(origin.url[7:].encode(), ORIGIN[7:].encode()))


if __name__ == "__main__":
    record(Path(sys.argv[1]))
