"""Each step, its failures, and what is said of its effects."""

import json
import socket

import pytest

from tests.support.browser import after
from tests.support.browsing import click, number_of, step
from tests.support.service import run_cli

OUT = "<p id=out></p><script>const show = text => out.textContent = text</script>"


def test_a_form_is_filled_and_sent(page, origin):
    origin.on("/sent", after(0.5, "Thank you"))
    form = """<form action=/sent><input name=q placeholder="Search ships" value=old>
    <textarea name=note title=Note></textarea>
    <select name=size aria-label=Size><option value=s>Small<option value=l>Large</select>
    <label>Day: <input type=date name=day></label>
    <label style="position:relative"><input type=checkbox name=gift style="display:none">Gift</label>
    <button>Go</button></form>"""
    texts = {"search ships": "Måke 船", "Note": "a\nb", "Day": "2031-05-06"}
    steps = [*(step("type", on, text) for on, text in texts.items()), step("select", "Size", "large"), click("Gift")]
    entry = page(form, *steps, step("press", "Search", "enter"))
    assert (entry["content"], entry["steps"]) == ("Thank you", [{"ok": True}] * 6)
    sent = next(seen.query for seen in origin.requests if seen.path == "/sent")
    assert sent == {"q": "Måke 船", "note": "a\r\nb", "size": "l", "day": "2031-05-06", "gift": "on"}


def test_widgets_that_hide_their_real_field(page):
    drawn = """<div style="position:relative;cursor:pointer" onclick="list.hidden = false">
    <input role=combobox readonly aria-label=City style="opacity:0;position:absolute">Choose</div>
    <div id=list hidden style="cursor:pointer" onclick="show(event.target.innerText)"><p>Oslo<p>Bergen</div>"""
    unlabelled = "<table><tr><td>Call sign:<td><input name=f7></table>"
    icon = '<button><span style="position:absolute;left:-999px">Next page</span></button>'
    entry = page(drawn + unlabelled + icon + OUT, step("select", "City", "Bergen"), step("type", "Call sign", "LK7"))
    assert entry["content"].endswith('textbox f7 = "LK7"]\n[3 button Next page]\nBergen')


def test_scrolling_skips_no_row_of_a_list_that_draws_only_what_is_in_sight(page, agent):
    draw = """const first = Math.floor(box.scrollTop / 20); rows.style.top = `${first * 20}px`;
    rows.innerHTML = [...Array(11).keys()].map(n => `<div style="height:20px">Row ${first + n}</div>`).join("")"""
    page(f"""<div id=box style="height:200px;overflow:auto"><div style="height:9000px;position:relative">
    <div id=rows style="position:absolute"></div></div></div><script>(box.onscroll = () => {{ {draw} }})()</script>""")
    assert agent.do(step("scroll"))["content"].startswith("Changed:\nRow 11\n")


def test_labels_and_numbers(page, agent):
    rows = "".join(f"<p>{name} <button onclick=\"show('{name} edited')\">Edit</button>" for name in ("Maud", "Fram"))
    entry = page(
        f"{rows}<p><button onclick=\"show('all')\">Save all</button><button onclick=this.remove()>Save</button>{OUT}"
    )
    ambiguous = agent.do(click("Edit"), click("Save all"))
    assert '[1 button Edit] by "Maud", [2 button Edit] by "Fram"' in ambiguous["error"]["message"]
    assert ([each["ok"] for each in ambiguous["steps"]], ambiguous["content"]) == ([False], entry["content"])
    stale = agent.do(click("Save"), click(2), click(number_of(entry, "button Save]")))
    assert (stale["error"]["code"], [each["ok"] for each in stale["steps"]]) == ("not_found", [True, True, False])
    assert stale["content"].endswith("[3 button Save all]\nFram edited")
    assert agent.do(click(1), url=entry["finalUrl"])["error"]["code"] == "not_found"


def test_a_step_that_cannot_work_says_why(page, agent):
    page("""<button disabled>Pay</button><input type=date title=Day><input type=file title=Photo>
    <select title=Size><option>Small</select><button style="position:fixed;top:99px">Under</button>
    <div style="position:fixed;inset:90px 0 0">Cookies</div>""")
    for failing, said in [
        (click("Pay"), "is disabled"),
        (click("Pya"), "The nearest: [1 button Pay"),
        (click("Photo"), "cannot be uploaded"),
        (click("Under"), "Something covers"),
        (step("type", "Day", "6 May"), "like 2031-12-24"),
        (step("type", "Size", "Small"), "Use select"),
        (step("select", "Size", "Huge"), "one of: Small"),
        (step("press", text="Control+Launch"), "is not a key"),
        (step("press", text="ctrl+v"), "Pasting is off"),
        (step("back"), "no page before"),
        (step("dialog"), "No confirm or prompt"),
    ]:
        assert said in agent.do(failing)["steps"][0].get("error", ""), failing


@pytest.mark.parametrize(
    "args",
    [
        {},
        {"session": "a", "steps": [{"do": "evaluate", "text": "1"}]},
        {"session": "a", "steps": [{"do": "click"}]},
        {"session": "a", "steps": [{"do": "close"}, {"do": "back"}]},
    ],
)
def test_a_senseless_call_is_refused(service, args):
    assert service.http.post("/invoke", json={"tool": "browse", "args": args}).status_code == 400


def test_hover_wait_and_a_listener_that_nothing_shows(page, agent):
    page(f"""<style>#menu a {{ display: none }} #menu:hover a {{ display: block }}</style>
    <div id=menu><span>Products</span><a href=/rope>Rope</a></div><div id=plain>Start</div>{OUT}
    <script>plain.addEventListener("click", () => setTimeout(() => show("Finished"), 1500))</script>""")
    assert "link Rope]" in agent.do(step("hover", "Products"))["content"]
    assert "Finished" in agent.do(click("Start"), step("wait", text="finished"))["content"]
    late = agent.do(step("wait", text="Never"), timeoutMs=3000)
    assert (late["error"]["code"], "Finished" in late["content"]) == ("timeout", True)


def test_dialogs_are_said_and_answered(page, agent):
    asks = {"Warn": "alert('Low tide')", "Ask": "confirm('Sure?')", "Name": "prompt('Name?')"}
    page("".join(f'<button onclick="show({code})">{label}</button>' for label, code in asks.items()) + OUT)
    assert 'said "Low tide"' in agent.do(click("Warn"))["content"]
    assert 'asks "Sure?"' in agent.do(click("Ask"))["content"]
    assert "A dialog is open" in agent.do(click("Warn"))["error"]["message"]
    assert agent.do(step("dialog", text="dismiss"))["content"].endswith("\nfalse")
    assert agent.do(click("Ask"), step("dialog", text="accept"))["content"].endswith("\ntrue")
    assert agent.do(click("Name"), step("dialog", text="Maud"))["content"].endswith("\nMaud")


def test_new_pages_tabs_and_downloads_are_said(page, agent, origin):
    origin.serve("/next", "<title>Next</title>Second page <button onclick=window.close()>Done</button>")
    file = origin.serve("/tides.csv", "day,height\n1,4", "text/csv", headers={"Content-Disposition": "attachment"})
    links = "<a href=/next>Here</a> <a href=/next target=_blank>There</a> <a href=/gone>Broken</a>"
    page(f"{links} <a href=/tides.csv>File</a> <a href=/tides.csv target=_blank>Copy</a>")
    assert agent.do(click("Here"))["content"].startswith("A new page.\nSecond page")
    entry = agent.do(step("back"), click("There"))
    assert ("A new tab" in entry["content"], entry["title"]) == (True, "Next")
    assert "link There]" in agent.do(step("back"))["content"]
    assert "The tab closed" in agent.do(click("There"), click("Done"))["content"]
    for label in ("File", "Copy"):
        entry = agent.do(click(label))
        assert (entry["files"][0]["name"], entry["finalUrl"]) == ("tides.csv", f"{origin.url}/")
    entry = agent.do(url=origin.on("/silent", lambda exchange: exchange.connection.shutdown(socket.SHUT_RDWR)))
    assert (entry["error"]["code"], entry["finalUrl"]) == ("unreachable", f"{origin.url}/")
    assert "HTTP 404" in agent.do(click("Broken"))["content"]
    assert agent.open(file)["error"]["code"] == "unsupported_content"


def test_a_forms_errors_are_said(page, agent):
    filler = "<p>Terms and conditions" * 50
    page(f"""<form onsubmit="problem.textContent = 'That name is taken.'; return false">
    <input title=Name required><button>Join</button></form>{filler}<p id=problem role=alert>""")
    assert "The form was not sent. Name: Please fill" in agent.do(click("Join"))["content"]
    entry = agent.do(step("type", "Name", "Ada"), click("Join"), query="terms", limit=50)
    assert "The page says: That name is taken." in entry["content"]


def test_one_command_is_one_session(origin):
    url = origin.serve("/", f"<button onclick=\"show('Pressed')\">Press</button>{OUT}")
    result = run_cli("browse", url, "--steps", json.dumps([click("Press"), click("Missing")]))
    assert (result.returncode, result.stdout) == (1, "[1 button Press]\nPressed\n")
    assert "Step 2 (click) failed" in result.stderr


def test_a_long_poll_is_waited_for_once(page, agent, origin):
    origin.on("/events", lambda exchange: exchange.stall())
    poll = "fetch('/events?' + Math.random())"
    page(f'<button onclick="{poll}">Again</button><script>{poll}</script>')
    assert agent.do(click("Again"))["content"] == "Nothing changed on the page."


def test_an_option_is_found_in_a_list_that_draws_its_rows_after_a_delay(page):
    entry = page(
        f"""<div role=combobox aria-label=Rope onclick="box.hidden = false; draw()">Choose</div>{OUT}
    <div id=box hidden style="height: 90px; overflow: auto" onclick="show(event.target.innerText); box.hidden = true">
    <div id=rows style="height: 1800px; position: relative"></div></div><script>
    const row = n => `<div role=option style="position: absolute; top: ${{n * 30}}px; height: 30px">${{n}} mm</div>`;
    const draw = () => rows.innerHTML = [0, 1, 2, 3].map(n => row(n + Math.floor(box.scrollTop / 30))).join("");
    box.onscroll = () => {{ clearTimeout(box.timer); box.timer = setTimeout(draw, 150) }};
    </script>""",
        step("select", "Rope", "23 mm"),
    )
    assert entry["content"].endswith("\n23 mm")
