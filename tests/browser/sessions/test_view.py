"""What a view holds, and which part of it a call gets."""

import base64
import io
import json
import re

from PIL import Image

from portside.browser.sessions.excerpts import changes
from tests.support.browsing import click, number_of, step

FORM = """<h1>Order</h1><p>Read the <a href="/terms">terms</a>, then [1 button Pay].</p>
<label>Name <input value="Ada [the first]" required></label><br>
<label for=s>Size</label><select id=s><option>Small<option selected>Large</select><br>
<label><input type=checkbox checked> Gift</label><br><input type=password placeholder=PIN value=4711><br>
<button disabled>Send</button> <button aria-label="Close">&times;</button>
<details><summary>More</summary>Folded away</details>
<table><tr><th>Berth<th>Depth<tr><td>North<td><div>4.5 m</div></table><pre>a\n  b</pre>"""
UNSEEN = [
    *("display:none", "visibility:hidden", "opacity:0", "font-size:0", "color:transparent", "color:white"),
    *("position:absolute;left:-9999px", "height:0;overflow:hidden", "text-indent:-9999px", "transform:scale(0)"),
    *("position:absolute;clip:rect(0,0,0,0)", "clip-path:inset(50%)", "color:red;background:red"),
]


def test_controls_stand_in_the_text_with_their_values_and_states(page):
    assert page(FORM)["content"].splitlines() == [
        "# Order",
        r"Read the [1 link terms], then \[1 button Pay].",
        '[2 textbox Name = "Ada [the first]" (required)]',
        '[3 select Size = "Large" (options: Small | Large)]',
        "[4 checkbox Gift (checked)]",
        "[5 password PIN (filled)]",
        "[6 button Send (disabled)] [7 button Close]",
        "[8 button More (closed)]",
        "Berth | Depth",
        "North | 4.5 m",
        "a",
        "  b",
    ]


def test_only_what_a_person_can_see_is_in_it(page):
    hidden = "".join(f'<div style="{style}">planted</div>' for style in UNSEEN)
    seen = """<div style="visibility:hidden"><p style="visibility:visible">One</div><p aria-hidden=true>Two</p>
    <div style="height:0"><p>Three</div><p style="color:white;background:navy">Four</p>
    <p style="margin-top:3000px">Five"""
    entry = page(f"{hidden}<input type=hidden value=planted><button hidden>planted</button>{seen}")
    assert entry["content"].split() == ["One", "Two", "Three", "Four", "Five"]


def test_it_reaches_into_frames_and_shadow_roots(page, agent, other_origin):
    button = "<button onclick=\"this.textContent += ' done'\">{}</button>".format
    frame = other_origin.serve("/", f"<p>Far text</p>{button('Far')}").replace("127.0.0.1", "localhost")
    shadow = f"<div><template shadowrootmode=open>{button('Shade')}<slot></slot></template>Slotted</div>"
    entry = page(f"<p>Before</p><iframe src='{frame}'></iframe>{shadow}<iframe hidden srcdoc=planted></iframe>")
    assert re.sub(r"\d+ ", "", entry["content"]) == "Before\nFar text\n[button Far]\n[button Shade] Slotted"
    changed = agent.do(click("Far"), click("Shade"))["content"]
    assert "Far done]" in changed
    assert "Shade done]" in changed


def test_a_long_menu_is_folded_and_can_still_be_reached(page, agent, origin):
    links = "".join(f'<li><a href="/port/{n}">Port {n}</a>' for n in range(60))
    options = "".join(f"<option>Flag {n}" for n in range(60))
    entry = page(f"<nav><ul>{links}</ul></nav><select aria-label=Flag>{options}</select>")
    assert len(entry["content"]) < 300
    assert "link Port 41]" in agent.do(query="port 41")["content"]
    unfolded = agent.do(click(number_of(entry, "menu 54 more")), click("Flag"))["content"]
    assert "Port 59]" in unfolded
    assert "Flag 59" in unfolded
    assert "Port 59]" in page(f"<main><ul>{links}</ul></main>")["content"]
    assert page(f"<nav>{links}</nav>", click("Port 50"))["finalUrl"] == f"{origin.url}/port/50"


def test_an_open_dialog_comes_first_and_its_labels_win(page, agent):
    dialog = (
        "<dialog id=d><p>Sure?</p><button onclick=\"d.close(); out.textContent = 'Deleted'\">Delete</button></dialog>"
    )
    page(f"<p id=out>Kept</p><button onclick=d.showModal()>Delete</button>{dialog}", click("Delete"))
    assert agent.do()["content"].startswith("Dialog:\nSure?\n[2 button Delete]\nBehind the dialog:\nKept")
    assert agent.do(click("Delete"))["content"].startswith("The dialog closed.\nChanged:\nDeleted")


def test_only_what_changed_comes_back(page, agent):
    more = "setTimeout(() => list.insertAdjacentHTML('beforeend', '<li>Second'), 400)"
    page(f'<h1>List</h1><ul id=list><li>First</ul><button onclick="{more}">More</button><button>Idle</button>')
    assert agent.do(click("More"))["content"] == "Changed:\nSecond"
    assert agent.do(click("Idle"))["content"] == "Nothing changed on the page."


def test_changes_tell_of_removed_and_moved_lines_and_of_a_cut():
    assert changes(["a", "b [7 button Undo]", "c"], ["a", "c"], 99).text == "Gone (1 line(s)): b Undo"
    assert changes(["a", "b", "c"], ["c", "a", "b"], 99).text == "c"
    assert changes(["top"], ["top", "first", "second"], 8) == ("first", len("top\nfirst\n"))


def test_a_long_view_is_paged_without_loss_and_searched(page, agent):
    entry = page("".join(f"<p>Entry {n} \N{ANCHOR}\N{SHIP} <button>Open {n}</button>" for n in range(700)))
    parts = [entry["content"]]
    while entry["warnings"]:
        entry = agent.do(**json.loads(entry["warnings"][-1].partition("Next: browse")[2]))
        parts.append(entry["content"])
    assert [line.split()[1] for line in "\n".join(parts).splitlines()] == [str(n) for n in range(700)]
    found = agent.do(query="open 654")["content"]
    assert "[655 button Open 654]" in found
    assert len(found) < 300


def test_a_screenshot_has_the_pages_pictures(page, origin):
    Image.new("RGB", (8, 8), "red").save(picture := io.BytesIO(), "PNG")
    origin.serve("/red.png", picture.getvalue(), "image/png")
    entry = page("<img src=/red.png width=300 height=300>", step("wait", text="0"), screenshot=True)
    shot = Image.open(io.BytesIO(base64.b64decode(entry["images"][0]["data"])))
    assert shot.convert("RGB").getpixel((100, 100)) == (255, 0, 0)


def test_cells_keep_their_columns(page):
    table = """<table><tr><th>Day<th>In<th>Out<tr><td rowspan=2>Mon<td><td>4<tr><td>5<td>6<tr><td colspan=2>Sum<td>10
    </table><div role=grid><div role=row><div role=gridcell></div><div role=gridcell>b</div></div></div>
    <div style="display: grid; grid-template-columns: repeat(3, 50px)">
    <p>Mo<p>Tu<p>We<p style="grid-column: 3">1<p>2</div>"""
    assert page(table)["content"].splitlines() == [
        *("Day | In | Out", "Mon | | 4", "| 5 | 6", "Sum | | 10", "| b", "Mo | Tu | We", "| | 1", "2")
    ]


def test_it_has_the_labels_values_and_gaps_that_a_person_sees(page):
    entry = page("""<p><span>$29</span><span>$9</span> <s>$5</s> $4<sup>99</sup></p>
    <p><svg role=img aria-label="In stock" width=16 height=16></svg><progress value=3 max=4></progress></p>
    <div style="cursor: pointer"><span>Yes</span><span>No</span></div><p id=plain>Start</p>
    <p><input type=range title=Depth max=9 value=4></p>
    <div style="overflow: hidden; width: 99px; display: flex">
    <p style="flex: 0 0 99px">Now<p style="flex: 0 0 99px">Later</div>
    <script>plain.addEventListener("click", () => {})</script>""")
    assert entry["content"].splitlines() == [
        "$29 $9 ~~$5~~ $4^99",
        "(image: In stock) (progress: 3 of 4)",
        "[1 button Yes] [2 button No]",
        "[3 button Start]",
        '[4 slider Depth = "4" (0 to 9)]',
        "Now",
    ]
