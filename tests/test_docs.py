"""The docs' examples run, and their links and lists match the product."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from portside.api.errors import PortsideError
from portside.cli import flags
from portside.cli.main import build_parser
from portside.runtime.runtime import parse_call
from portside.settings import Settings
from tests.support.needs import program
from tests.support.pages import long_article
from tests.support.service import LOOPBACK_ONLY, PORTSIDE, clean_environment

ROOT = Path(__file__).parents[1]
PAGES = {page: page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))}


def examples(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(("language", "number"), [("python", 0), ("python", 1), ("js", 0)])
def test_the_hosts_examples_run(language, number, origin, tmp_path):
    script = tmp_path / ("host.mjs" if language == "js" else "host.py")
    script.write_text(examples(language, PAGES[ROOT / "docs/hosts.md"])[number], encoding="utf-8")
    command = [program("node") if language == "js" else sys.executable, script, origin.serve("/", long_article(30_000))]
    env = clean_environment(tmp_path, PATH=str(Path(PORTSIDE).parent), **LOOPBACK_ONLY)
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stdout.startswith("Harbour notes")) == (0, True), result.stderr


def test_every_command_shown_is_accepted():
    blocks = "".join(block for text in PAGES.values() for block in examples("sh", text)).replace("\\\n", " ")
    commands = re.findall(r"^(?:portside|scripts/run) (?!server \[)([^>\n]+)", blocks, re.MULTILINE)
    assert len(commands) > 10
    for command in commands:
        words = flags.join_dash_values(flags.command_first(shlex.split(command, comments=True) or ["server"]))
        options = build_parser(words).parse_args(words)
        if "tool" in options:
            parse_call(flags.invoke_body(options.tool, options, {}), Settings())


def test_every_link_leads_somewhere():
    for page, text in PAGES.items():
        prose = re.sub(r"^(`{3,}).*?^\1|`[^`\n]*`", "", text, flags=re.DOTALL | re.MULTILINE)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), f"{page.name}: {path}"
            titles = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
            slugs = [re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) for title in titles]
            assert not anchor or anchor in slugs, f"{page.name}: {path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES if page.parent != ROOT and page.name not in PAGES[ROOT / "README.md"]] == []


def test_every_json_call_shown_is_accepted():
    lines = [line for text in PAGES.values() for block in examples("json", text) for line in block.splitlines()]
    calls = [json.loads(line) for line in lines if line.startswith('{"tool"')]
    assert len(calls) > 5
    for call in calls:
        parse_call(call, Settings())


def test_troubleshooting_covers_every_error():
    for error in (PortsideError, *(each for each in PortsideError.__subclasses__() if each.code != "internal")):
        assert f"`{error.code}` | `{error.__name__}`" in PAGES[ROOT / "docs/troubleshooting.md"]
