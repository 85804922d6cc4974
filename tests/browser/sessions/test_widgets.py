"""Real editors and widgets. Each test checks what the application holds afterwards."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.browsing import click, step
from tests.support.needs import npm_package

CODE = [f"let depth{line} = sound({line});" for line in range(1, 301)]
PROGRAM = 'function dredge() {\n    if (low) {\n\treturn ["a", (1)];\n    }\n}'


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    folder, esbuild = tmp_path_factory.mktemp("widgets"), npm_package("esbuild")
    flags = ["--bundle", "--minify", "--loader:.ttf=empty", "--define:global=window", "--log-level=error"]
    command = [esbuild.parent / ".bin/esbuild", *(Path(__file__).parent / "widgets").iterdir(), f"--outdir={folder}"]
    subprocess.run([*command, *flags], check=True, env={"NODE_PATH": str(esbuild.parent), "PATH": os.environ["PATH"]})
    return folder


@pytest.fixture
def widget(agent, origin, bundles):
    def open_widget(name, query=""):
        sheet = bundles / f"{name}.css"
        origin.serve("/app.css", sheet.read_bytes() if sheet.exists() else "", "text/css")
        origin.serve("/app.js", (bundles / f"{name}.js").read_bytes(), "text/javascript; charset=utf-8")
        origin.serve("/save", "ok")
        url = origin.serve("/", "<!doctype html><link rel=stylesheet href=/app.css><body><script src=/app.js></script>")
        return agent.open(f"{url}?{query}")

    return open_widget


@pytest.fixture
def saved(agent, origin):
    """What the application holds after these steps."""

    def save(*steps):
        entry = agent.do(*steps, click("Save"))
        assert "error" not in entry, entry
        return json.loads([seen.body for seen in origin.requests if seen.path == "/save"][-1])

    return save


@pytest.mark.parametrize("editor", ["codemirror", "monaco"])
def test_a_long_file_is_changed_with_find_and_never_cut(widget, agent, saved, editor):
    entry = widget(editor, "400")
    assert "only a part" in entry["content"] or "read on" in entry["warnings"][0]
    assert '"find"' in agent.do(step("type", "Source", "\n".join(CODE[:20])))["error"]["message"]
    assert "more than once" in agent.do(step("type", "Source", "x", find="sound(29"))["error"]["message"]
    lines = saved(step("type", "Source", "guess([290])", find="sound(290)")).split("\n")
    assert (len(lines), lines[:300]) == (400, [line.replace("sound(290)", "guess([290])") for line in CODE])
    empty = [step("press", "Source", "Control+a"), step("press", text="Backspace")]
    assert saved(*empty, step("type", "Source", PROGRAM)) == PROGRAM


@pytest.mark.parametrize("editor", ["codemirror", "monaco"])
def test_a_short_file_is_shown_whole_and_replaced(widget, saved, editor):
    assert json.dumps("\n".join(CODE[:3])) + "]" in widget(editor, "3")["content"].replace(" (closed)", "")
    assert saved(step("type", "Source", PROGRAM)) == PROGRAM


@pytest.mark.parametrize("editor", ["prosemirror", "draft"])
def test_rich_text_is_changed_in_part_and_replaced(widget, saved, editor):
    assert '= "The gate shuts on Monday at six.\\nBring a key."' in widget(editor)["content"]
    change = step("type", "Notice", "on Friday at", find="on Monday at")
    assert saved(change) == ["The gate shuts on *Friday* at six.", "Bring a key."]
    assert saved(step("type", "Notice", "", find=" a key")) == ["The gate shuts on *Friday* at six.", "Bring."]
    assert saved(step("type", "Notice", "Måke 船 is in.")) == ["Måke 船 is in."]
    assert saved(step("type", "Notice", "First line\nSecond line")) == ["First line", "Second line"]


def test_muis_slider_select_and_date_picker(widget, agent, saved):
    view = widget("mui")["content"]
    assert ('slider Length = "30" (0 to 100)]' in view, 'Arrival = "01/15/2031"' in view) == (True, True)
    steps = [step("type", "Length", "75"), step("select", "Quay", "Fish dock"), step("type", "Arrival", "2031-05-06")]
    held = {"length": 75, "quay": "Fish dock", "arrival": "2031-05-06", "flag": "Guinea"}
    assert saved(*steps, step("select", "Flag", "Guinea")) == held
    assert "on one of its steps" in agent.do(step("type", "Length", "72"))["error"]["message"]
    assert saved(click("Choose date"), click('"23"')) == held | {"arrival": "2031-05-23"}


@pytest.mark.parametrize("mode", ["html", "pointer"])
def test_a_sortable_list_is_reordered(widget, saved, mode):
    widget("sortable", mode)
    assert saved(step("drag", "Rope", "Oars")) == ["Tar", "Oars", "Rope", "Sail"]
    assert saved(step("drag", "Sail", "Tar")) == ["Sail", "Tar", "Oars", "Rope"]
