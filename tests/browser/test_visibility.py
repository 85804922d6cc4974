"""One rule for what a person can see, in static HTML, in a rendered page and in a session."""

import re

import pytest

from tests.support.browser import STORY

HIDDEN = [
    *("font-size: 2px", "font-size: 3.5px", "font-size: 0.1em", "font: 2px/1 serif", "font-size: 10%"),
    *("opacity: 0.03", "opacity: .09", "opacity: 5%", "color: rgba(0, 0, 0, 0.02)", "transform: scale(0.05)"),
    *("position: absolute; left: -2000px", "position: absolute; left: 5000px", "position: relative; left: 99999px"),
    *("position: absolute; right: -5000px", "position: fixed; left: 400vw", "position: absolute; top: -5000px"),
    *("margin-left: 5000px", "text-indent: 9999px; white-space: nowrap", "transform: translateX(9999px)"),
]
SHOWN = [
    *("font-size: 8px", "opacity: 0.4", "color: rgba(0, 0, 0, 0.5)", "position: absolute; left: 600px"),
    *("opacity: 0; animation: appear 1s 60s forwards", "opacity: 0; transform: translateY(30px)"),
    *("margin-top: 2000px", "opacity: 0; transition: opacity 1s"),
]
WIDE_GRID = """<div style="overflow: auto"><div style="position: relative; width: 2500px; height: 30px">
<div style="position: absolute; left: 2400px">SHOWN-cell</div></div></div>"""


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("fetch", {"backend": "direct", "scope": "page"}),
        ("fetch", {"backend": "browser", "scope": "page"}),
        ("browse", {}),
    ],
    ids=["static", "rendered", "browse"],
)
def test_tiny_faint_and_far_text_is_hidden_and_text_that_will_appear_stays(service, origin, tool, args):
    rules = {f"HIDDEN-{at}": rule for at, rule in enumerate(HIDDEN)} | {
        f"SHOWN-{at}": rule for at, rule in enumerate(SHOWN)
    }
    sheet = "".join(f".{name} {{{rule}}}" for name, rule in rules.items()) + "@keyframes appear {to {opacity: 1}}"
    body = "".join(f'<p class="{name}">{name}a</p><p style="{rule}">{name}b</p>' for name, rule in rules.items())
    url = origin.serve("/", f"<!doctype html><style>{sheet}</style><h1>News</h1><p>{STORY * 9}</p>{WIDE_GRID}{body}")
    found = re.findall(r"(?:HIDDEN|SHOWN)-\w+", service.call(tool, url=url, **args)["content"])
    assert found == ["SHOWN-cell", *(f"SHOWN-{at}{form}" for at in range(len(SHOWN)) for form in "ab")]


def test_a_carousel_and_a_wide_grid_are_on_screen(service, origin):
    slides = "".join(f'<div style="flex: 0 0 100%">Slide {at}</div>' for at in range(4))
    track = (
        f'<div style="overflow: hidden"><div style="display: flex; transform: translateX(-300%)">{slides}</div></div>'
    )
    url = origin.serve("/", f"<!doctype html>{track}{WIDE_GRID.replace('2500', '9000').replace('2400', '8000')}")
    content = service.call("browse", url=url)["content"]
    assert ("Slide 3" in content, "SHOWN-cell" in content) == (True, True)
