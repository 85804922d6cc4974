"""A step is ok only if the page shows its result, and an error says what was sent."""

import socket

import pytest

from portside.browser.sessions.comparison import holds
from tests.support.browser import after
from tests.support.browsing import Agent, click, step
from tests.support.service import LOOPBACK_ONLY, Service

OUT = "<p id=out></p><script>const show = text => out.textContent = text</script>"
SENDERS = """<form method=post action=/save><button>Form</button></form>
<button onclick="fetch('/save', {method: 'POST', body: 'x'})">Script</button>"""


def posts(origin):
    return [seen.body.decode() for seen in origin.requests if seen.method == "POST"]


def hang_up(exchange):
    exchange.connection.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize(
    ("typed", "held"),
    [
        *(("5550142", "555-0142"), ("555 0142", "(555) 014-2"), ("4111 1111", "41111111"), ("1250", "$1,250.00")),
        *(("12.5", "12,50 €"), ("24122031", "24.12.2031"), ("ab12", "ab-12__"), ("555-0142", "5550142")),
        *(("2031-12-24", "20311224"), ("2031-12-24", "2031/12/24"), ("9:30", "930")),
    ],
)
def test_a_mask_may_change_punctuation(typed, held):
    assert holds(held, typed)


@pytest.mark.parametrize(
    ("typed", "held"),
    [
        *(("12.5", "125"), ("1250", "12.50"), ("-5", "5"), ("5", "-5"), ("007", "7"), ("a.b@c", "abc")),
        *(("Ada King", "AdaKing"), ("PLOT-7", "PLOT-"), ("abc", ""), ("", "0"), ("12.5", "12-5")),
        *(("2031-12-24", "20/31/1224"), ("1/12/2031", "11/22/031_"), ("9:30", "93:0")),
    ],
)
def test_a_mask_may_not_change_the_meaning(typed, held):
    assert not holds(held, typed)


def test_what_a_mask_made_of_a_text_is_said_though_the_field_is_gone(page, agent):
    mask = "oninput=\"this.value = this.value.replaceAll('-', '')\""
    page(f"""<input title=Day {mask}><input title=PIN type=password {mask}><input title=Boat {mask}>
    <button onclick="document.body.textContent = 'Booked'">Book</button>""")
    typed = step("type", "Day", "2031-12-24"), step("type", "PIN", "4711-0815"), step("type", "Boat", "Maud", find="")
    entry = agent.do(*typed, click("Book"))
    day, pin = (line for line in entry["content"].splitlines() if "reformatted" in line)
    assert (entry["status"], 'It holds "20311224"' in day, "PIN" in pin) == ("ok", True, True)
    assert "4711" not in entry["content"]


def test_notes_beyond_the_limit_are_not_dropped_in_silence(page, agent):
    page("""<button onclick="for (let n = 0; n < 14; n++) alert(n)">Nag</button>""")
    assert "More notes were left out" in agent.do(click("Nag"))["content"]


def test_a_step_whose_result_does_not_show_fails_and_stops_the_rest(page, agent, origin):
    page(
        """<input title=Code maxlength=4><input title=Price oninput="this.value = this.value.replace('.', '')">
    <label><input type=checkbox onclick="return false">Locked</label>
    <select title=Size onchange="this.selectedIndex = 1"><option>Tiny<option>Small<option>Large</select>
    <p>Anchor</p><p>Buoy</p><span role=slider tabindex=0 aria-label=Stuck aria-valuenow=3>o</span>"""
        + SENDERS
    )
    for failing, said in [
        (step("type", "Code", "ABCDEF"), 'It now holds "ABCD"'),
        (step("type", "Price", "12.5"), 'It now holds "125"'),
        (step("type", "Code", "x", find="Z"), "is not in the field"),
        (click("Locked"), "is still unchecked"),
        (step("type", text="Lost"), "No field has the focus"),
        (step("select", "Size", "Large"), 'It shows "Small"'),
        (step("drag", "Anchor", "Buoy"), "moved nothing"),
        (step("type", "Stuck", "9"), "The slider is at 3"),
        (click("@5000,10"), "outside the screenshot"),
    ]:
        assert said in agent.do(failing, click("Form")).get("error", {}).get("message", ""), failing
    assert posts(origin) == []


def test_keys_go_where_a_person_would_expect(page, agent):
    page(f"""<input title=Name value=old><select title=Size><option>Small<option>Large</select>
    <div style="cursor: pointer">Row</div><textarea title=Note>One fish. Two fish.</textarea>{OUT}""")
    agent.do(click("Name"), step("type", text="new"), click("Size"), step("press", text="ArrowDown"))
    agent.do(step("type", "Note", "Three", find="Two"), step("press", "Row", "x"))
    view = agent.do()["content"]
    assert ['Name = "new"' in view, 'Size = "Large"' in view, '"One fish. Three fish."' in view] == [True] * 3


def test_a_value_that_a_limit_cut_is_not_replaced_until_it_was_read(page, agent):
    page(f"<textarea title=Log>{'Calm sea. ' * 100}End.</textarea>", limit=300)
    assert '"find"' in agent.do(step("type", "Log", "Calm sea."), limit=300)["error"]["message"]
    agent.do()
    assert agent.do(step("type", "Log", "Storm."))["status"] == "ok"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_one_click_sends_one_post_though_the_server_hangs_up(origin, tls_origin, scheme):
    site = tls_origin if scheme == "https" else origin
    site.on("/save", hang_up)
    url = site.serve("/", f"<link rel=preconnect href=/>{SENDERS}")
    with Service(LOOPBACK_ONLY | {"SSL_CERT_FILE": tls_origin.ca_file}) as service:
        for count, label in enumerate(("Script", "Form"), 1):
            error = (entry := Agent(service).open(url, click(label)))["error"]
            assert "No form" not in error["message"]
            assert scheme == "https" or "button Form]" in entry["content"]
            assert (len(posts(site)), "may have taken effect" in error["message"]) == (count, True), error


def test_an_error_says_what_was_sent(page, agent, origin):
    origin.serve("/save", "No", status=500)
    page(SENDERS)
    assert "was sent and was answered with HTTP 500" in agent.do(click("Script"))["error"]["message"]
    origin.on("/save", after(20, "Late"))
    message = agent.do(click("Form"), timeoutMs=8000)["error"]["message"]
    assert ("may have taken effect" in message, "timeoutMs" in message) == (True, False)
    assert len(posts(origin)) == 2


def test_points_and_quoted_texts(page, agent):
    page(f"""<canvas style="position: fixed; left: 0; top: 200px" onclick="show('at ' + event.offsetX)"
    onmousedown="this.from = event.offsetX" onmouseup="out.title = this.from + ' to ' + event.offsetX"></canvas>
    <button onclick="show('wrong')">Delete Seeds</button><button onclick="show(out.title)">Tell</button>
    <p onclick="show('page ' + event.target.textContent)"><b>1</b> <i>2</i></p><p>Seeds</p>{OUT}""")
    assert agent.do(click("@120,245"))["content"].endswith("at 120")
    assert agent.do(step("drag", "@10,245", "@90,250"), click("Tell"))["content"].endswith("10 to 90")
    assert agent.do(click('"2"'), click("Seeds"))["content"].endswith("page 2")


def test_a_file_is_uploaded_from_the_one_folder(page, agent, origin, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (folder / "tides.csv").write_text("day,height")
    (tmp_path / "private.txt").write_text("private")
    (folder / "link.txt").symlink_to(tmp_path / "private.txt")
    origin.serve("/save", "Saved")
    page("""<form method=post action=/save enctype=multipart/form-data><label>Table <input type=file name=a></label>
    <input type=file name=b hidden id=b><button type=button onclick=b.click()>Attach</button><button>Send</button>""")
    assert "browse.upload_dir" in agent.do(step("upload", "Table", "tides.csv"))["error"]["message"]
    agent.service.config.write_text(f"[browse]\nupload_dir = '{folder}'")
    for name in ("../private.txt", "link.txt", str(tmp_path / "private.txt"), "../missing"):
        assert agent.do(step("upload", "Table", name))["error"]["code"] == "not_allowed", name
    assert agent.do(step("upload", "Table", "missing.csv"))["error"]["code"] == "not_found"
    entry = agent.do(step("upload", "Table", "tides.csv"), step("upload", "Attach", "tides.csv"), click("Send"))
    assert (entry["status"], posts(origin)[0].count("day,height")) == ("ok", 2)


def test_downloads_can_be_read_by_their_ids(page, agent, origin):
    table = "day,height\n1,4"
    origin.serve("/plain.csv", table, "text/plain")
    origin.serve("/export", table, "text/csv", headers={"Content-Disposition": "attachment; filename=posted.csv"})
    page("""<a href=/plain.csv download>Link</a><form method=post action=/export><button>Form</button></form>
    <a href="data:text/csv,day,height%0A1,4" download=data.csv>Data</a><button onclick="save()">Blob</button><script>
    function save() {
      const href = URL.createObjectURL(new Blob(["day,height\\n1,4"]));
      Object.assign(document.createElement("a"), {href, download: "blob.csv"}).click();
      URL.revokeObjectURL(href);
    }</script>""")
    files = agent.do(*map(click, ("Link", "Form", "Data", "Blob")))["files"]
    assert [file["name"] for file in files] == ["plain.csv", "posted.csv", "data.csv", "blob.csv"]
    for file in files:
        assert "height" in agent.service.call("fetch", cacheId=file["cacheId"])["content"]
        rows = agent.service.call("fetch_data", cacheId=file["cacheId"], fields=["[].height"])["tables"][0]["rows"]
        assert [str(cell) for (cell,) in rows] == ["4"]


def test_logs_tell_of_errors_since_the_last_call(page, agent):
    broken = "console.error('No tide table'); fetch('/missing'); sound()"
    assert "Logs" not in page(f'<button onclick="{broken}">Go</button><script>console.error("Old")</script>')["content"]
    logs = agent.do(click("Go"), logs=True)["content"].partition("Logs:")[2]
    assert [each in logs for each in ("No tide table", "sound is not defined", "HTTP 404", "Old")] == [True] * 3 + [
        False
    ]
    assert "blank after an uncaught exception. ReferenceError: draw" in page("<script>draw()</script>")["content"]


def test_fields_that_only_a_screen_reader_meets_are_used_and_committed(page, agent):
    unseen = "<span style='position: absolute; clip: rect(0 0 0 0)'>{}</span>".format
    slider = unseen("<input type=range aria-label=Depth onkeyup='show(`kept ${this.value}`)'>")
    page(f"<label>{unseen('<input type=checkbox>')}Power</label><div style='height: 9px'>{slider}</div>{OUT}")
    assert agent.do(click("Power"), step("type", "Depth", "63"))["content"].splitlines()[1:] == [
        "[1 checkbox Power (checked)]",
        '[2 slider Depth = "63" (0 to 100)]',
        "kept 63",
    ]


def test_a_label_that_lets_clicks_through_stands_for_its_shape(page):
    node = """<svg><g><rect width=99 height=40 ondblclick="show('Opened')" />
    <text y=20 style="pointer-events: none">Pump</text></g></svg>"""
    assert page(node + OUT, step("double_click", "Pump"))["content"].endswith("Opened")
