import json

import pytest

from portside.data.embedded_json import find_embedded
from portside.data.extraction import Body, Capture, Limits, extract_datasets


def sources(html, encoding="utf-8"):
    extracted = extract_datasets(
        [Capture([Body("http://shop.test/", f"text/html; charset={encoding}", html.encode(encoding))])],
        Limits(10**6, 10**6),
    )
    return {source.path: json.loads(source.stored(extracted.document.text).pages[0]) for source in extracted.sources}


@pytest.mark.parametrize(
    "text",
    ['{"a": "价"}', '<!-- {"a": "价"} -->', '//<![CDATA[\n{"a": "价"}\n//]]>', '/*<![CDATA[*/{"a": "价"};/*]]>*/'],
)
def test_a_data_script_is_read_however_it_is_wrapped(text):
    assert sources(f'<script type="application/ld+json">{text}</script>', "gbk") == {"ld+json": {"a": "价"}}


def test_scripts_are_named_and_broken_or_empty_ones_passed_over():
    texts = ('{"a": 10}', '{"a": 2}', "{broken", "{}")
    page = "".join(f'<script type="application/ld+json">{text}</script>' for text in texts)
    page += '<script type="application/json" id="cart">[1]</script><script type="importmap">{"imports": {}}</script>'
    assert sources(page) == {"cart": [1], "ld+json": {"a": 10}, "ld+json#2": {"a": 2}}


@pytest.mark.parametrize(
    ("script", "value"),
    [
        ('window.__S__ = {"a": "};", "n": 12345678901234567890}; start()', {"a": "};", "n": 12345678901234567890}),
        ("window['__S__']={a:undefined,'b':[.5,!0,],/* c */7:'it\\'s'}", {"a": None, "b": [0.5, True], "7": "it's"}),
        ('self.__S__ = JSON.parse("{\\"a\\":\\"\\u003cb\\x3e\\ud83d\\ude00\\"}")', {"a": "<b>😀"}),
        ("var __S__ = [1]", [1]),
    ],
)
def test_state_is_read_from_an_assignment_without_running_it(script, value):
    assert sources(f"<script>{script}</script>") == {"window.__S__": value}


@pytest.mark.parametrize(
    "script", ["window.a = {f: go()}", "window.a = {b: 1", "const sizes = [1, 2]", "window.dataLayer = [{a: 1}]"]
)
def test_programs_are_not_data(script):
    assert sources(f"<script>{script}</script>") == {}


def test_only_a_password_field_on_show_counts():
    assert find_embedded("<form><input type=PASSWORD></form>").asks_for_password
    assert not find_embedded('<div style="display:none"><input type=password></div>').asks_for_password
