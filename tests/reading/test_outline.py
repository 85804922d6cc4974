import contextlib
import pickle
import subprocess
import sys

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from portside.api.errors import InvalidRequestError, NotFoundError
from portside.document.parse import parse
from portside.reading.outline import build_outline, find_pages, find_section

MANUAL = """# Manual

Welcome.

## 2.1 Getting  Started

Install it.

### Example

One.

## Café & C++

Plus.

## C

Plain.

### Example

Two.

## `Widget.resizeTo(width, height)`

Resizes.

## 第三章 安装

步骤。
"""
PAGES = "".join(f"<!-- page {number} -->\n\nText {number}.\n\n" for number in range(1, 11))


def titles(text):
    return [(heading.level, heading.title) for heading in build_outline(parse(text)).headings]


def section(name, anchors=None):
    return MANUAL[slice(*find_section(build_outline(parse(MANUAL)), name, anchors or {}))]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_heading_ends_where_the_next_of_its_rank_starts(newline):
    text = "\ufeffOne\n===\n\n<!-- page 2 -->\n## Two ##\nbody\n\nThree\n---\n<!-- slide 3 -->\n# Four".replace(
        "\n", newline
    )
    two, three, four = text.index("## Two"), text.index("Three"), text.index("# Four")
    assert pickle.loads(pickle.dumps(build_outline(parse(text)))).headings == (
        (1, "One", 1, four, None),
        (2, "Two", two, three, 2),
        (2, "Three", three, four, 2),
        (1, "Four", four, len(text), 3),
    )


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        "```sh\n# comment\n```",
        "~~~\n```\n# comment\n~~~",
        "````md\n```\n# comment\n```\n````",
        "```\n    ```\n# comment\n```",
        "1. ```\n   # comment\n   ```",
        "> ```\n> # comment\n> ```",
        "```inline``` code",
        "---\ntitle: Notes\n# comment\n---",
        "---\n# comment\ntitle: Notes\n---",
        "+++\ntitle = 'Notes'\n# comment\n+++",
        "    # indented",
        "#hashtag",
        "####### seven",
        "- item\n---",
        "text\n\n---",
        "a | b\n--- | ---\n1 | 2\n---",
    ],
)
def test_what_only_looks_like_a_heading(text, newline):
    assert titles(f"{text}\n\n# Real\n".replace("\n", newline)) == [(1, "Real")]


def test_a_rule_at_the_top_is_not_front_matter():
    assert titles("---\n\n# Real\n\n---\n") == [(1, "Real")]


@pytest.mark.parametrize(
    ("source", "title"),
    [
        ("**Bold _and_ more** ~~old~~", "Bold and more old"),
        ("[Docs](https://x.test/a_(b)) and [![logo](a.png)](b)", "Docs and logo"),
        ("`__init__` of snake_case_name", "__init__ of snake_case_name"),
        (r"\_\_init\_\_ 2 * 3 * 4", "__init__ 2 * 3 * 4"),
        ('Setup[¶](#setup "Permalink")', "Setup"),
        (r"[\#](#setup) Setup {#setup}", "Setup"),
        ("C#", "C#"),
        ("Vec<T> &amp; <em>co</em>", "Vec<T> & co"),
    ],
)
def test_titles_are_plain_text(source, title):
    assert titles(f"## {source}") == [(2, title)]


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("2.1 Getting Started", "Install it."),
        ("  getting   STARTED ", "Install it."),
        ("3. Getting started", "Install it."),
        ("2.1", "Install it."),
        ("Section 2.1", "Install it."),
        ("## Getting Started", "Install it."),
        ("#21-getting-started", "Install it."),
        ("Example", "One."),
        ("example-1", "Two."),
        ("cafe & c++", "Plus."),
        ("#caf%C3%A9--c", "Plus."),
        ("c", "Plain."),
        ("`Widget.resizeTo()`", "Resizes."),
        ("widget.resizeto", "Resizes."),
        ("安装", "步骤。"),
    ],
)
def test_a_section_is_found_however_its_name_is_typed(name, body):
    assert section(name).split("\n")[2] == body


@pytest.mark.parametrize(
    ("headings", "name"),
    [
        (["3.1.1", "3.2"], "3.11"),
        (["Version 3.1.1"], "version 3.11"),
        (["Step 1", "Step 2"], "Step 4"),
        (["Step 1: Test", "Step 2: Test"], "Step 4: Test"),
        (["1. Step", "2. Step"], "4. Step"),
    ],
)
def test_another_number_is_another_section(headings, name):
    with pytest.raises(NotFoundError):
        find_section(build_outline(parse("".join(f"# {title}\n\nText.\n\n" for title in headings))), name, {})


def test_a_section_has_its_subsections():
    assert section("C") == "## C\n\nPlain.\n\n### Example\n\nTwo.\n\n"


@pytest.mark.parametrize("shift", [-1, 0, 4])
@pytest.mark.parametrize("name", ["s3", "#s3"])
def test_an_anchor_at_a_heading_names_its_section(name, shift):
    assert section(name, {"s3": MANUAL.index("## C\n") + shift}) == section("C")


def test_an_anchor_further_down_names_the_rest_of_its_section():
    assert section("#two", {"two": MANUAL.index("Two.")}) == "Two.\n\n"
    assert find_section(build_outline(parse("No headings.")), "x", {"x": 3}) == (3, 12)


def test_an_unknown_section_lists_the_nearest_titles_even_among_thousands():
    text = "".join(f"## Option {number}\n" for number in range(5000)) + "## Troubleshooting\n"
    with pytest.raises(NotFoundError, match='nearest titles are "Troubleshooting", "Option'):
        find_section(build_outline(parse(text)), "Trubleshoting", {})
    with pytest.raises(NotFoundError, match="has no headings"):
        find_section(build_outline(parse("Plain.")), "Intro", {})


@pytest.mark.parametrize(
    ("pages", "runs"),
    [
        ("3-5,9", [(3, 5), (9, 9)]),
        (" 9 , 3 – 5, ", [(3, 5), (9, 9)]),
        ("2 3，4-6,5", [(2, 6)]),
        ("8-", [(8, 10)]),
        ("1-999999999", [(1, 10)]),
    ],
)
def test_pages_are_merged_and_in_order(pages, runs):
    assert [PAGES[start:end] for start, end in find_pages(build_outline(parse(PAGES)), pages)] == [
        "".join(f"<!-- page {number} -->\n\nText {number}.\n\n" for number in range(first, last + 1))
        for first, last in runs
    ]


@pytest.mark.parametrize("pages", ["", ",", "-", "-1", "0", "5-3", "1-2-3", "two", "1.5", "²", "9" * 50, "1," * 2000])
def test_nonsense_is_no_page_range(pages):
    with pytest.raises(InvalidRequestError, match="3-5,9"):
        find_pages(build_outline(parse(PAGES)), pages)


def test_a_missing_page_says_what_there_is():
    with pytest.raises(NotFoundError, match="no page 11: the text has 10 pages"):
        find_pages(build_outline(parse(PAGES)), "2,11-12")
    with pytest.raises(NotFoundError, match="no pages or slides"):
        find_pages(build_outline(parse("```\n<!-- page 1 -->\n```")), "1")


def test_a_fence_left_open_ends_with_its_page():
    outline = build_outline(parse("<!-- page 1 -->\n```\ncode\n<!-- page 2 -->\n# Next\n"))
    assert [(heading.title, heading.page) for heading in outline.headings] == [("Next", 2)]


def test_importing_it_does_not_import_numpy():
    check = "import sys, portside.reading.outline; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@seed(6)
@settings(deadline=None, database=None, max_examples=300)
@given(st.text("0123456789-–, ") | st.text())
def test_any_page_range_gives_whole_pages_or_a_coded_error(pages):
    try:
        ranges = find_pages(build_outline(parse(PAGES)), pages)
    except (InvalidRequestError, NotFoundError):
        return
    bounds = [bound for span in ranges for bound in span]
    assert bounds and bounds == sorted(set(bounds))
    assert all(bound == len(PAGES) or PAGES.startswith("<!-- page", bound) for bound in bounds)


@seed(6)
@settings(deadline=None, database=None, max_examples=200)
@given(st.lists(st.text(max_size=20), max_size=6), st.text(max_size=10))
def test_every_listed_title_finds_a_section_and_any_other_name_may(lines, name):
    outline = build_outline(parse("".join(f"## {line}\n" for line in lines)))
    sections = {(heading.start, heading.end): heading.title for heading in outline.headings}
    for title in filter(None, sections.values()):
        assert sections[find_section(outline, title, {})] == title
    with contextlib.suppress(NotFoundError):
        assert find_section(outline, name, {}) in sections
