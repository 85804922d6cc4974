"""Small pages with a menu and a footer, through every step, against their exact text."""

import pytest

from tests.convert.html.pages import convert

MENU = '<nav><a href="/">Home</a> <a href="/docs">Docs</a> <a href="/blog">Blog</a></nav>'
FOOTER = '<footer><p>© 2024 Acme. All rights reserved.</p><a href="/terms">Terms</a></footer>'
OPENING = "This guide explains how the library works, and why each of the steps below matters on a real server."
CLOSING = "Once that is done, restart the service and check the log to confirm that everything has been picked up."
POSTS = {
    "alice": "I upgraded to version 3 and now the server refuses to start. Has anyone seen this error before?",
    "bob": "Yes, you need to delete the old lock file first, then run the migration again. It worked for me.",
    "carol": "Same here.",
    "dave": "Thanks, that fixed it!",
    "erin": "For anyone finding this later: the lock file lives in the data directory.",
}


def main_text(markup):
    return convert(f"<title>Guide</title>{MENU}{markup}{FOOTER}", "main").text


def assert_written(markup, markdown):
    text = main_text(f"<main><h1>Guide</h1><p>{OPENING}</p>{markup}<p>{CLOSING}</p></main>")
    assert text == f"# Guide\n\n{OPENING}\n\n{markdown}\n\n{CLOSING}"


@pytest.mark.parametrize(
    "markup",
    [
        '<pre><span class="copy">Copy</span><code>if a:\n  b</code></pre>',
        '<pre><code>if a:\n  b<span class="copy-code">Copy code</span></code></pre>',
        '<pre><span aria-hidden="true">1</span>if a:\n<span aria-hidden="true">2</span>  b</pre>',
        '<table class="code"><tr><td>1<td><code>if a:</code><tr><td>2<td><code>  b</code></table>',
        '<table><tr><td class="lineno">1<td><pre>if a:</pre><tr><td class="lineno">2<td><pre>  b</pre></table>',
    ],
)
def test_code_has_no_numbers_or_buttons(markup):
    assert_written(markup, "```\nif a:\n  b\n```")


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ('<div class="math">\\[a\n=\nb\n+\nc\\]</div>', "$$\na\n= b\n+ c\n$$"),
        ('<div class="math"><span class="eqno">(1)</span>\\[b^2\\]</div>', "$$\nb^2\n$$\n\n(1)"),
        ("<p>42.</p><ul><li>7.</ul>", "42.\n\n- 7."),
        ("<ol reversed><li>b<li>a</ol>", "2. b\n1. a"),
        ('<p>Look!<a href="/z">Here</a></p>', "Look! [Here](https://site.test/z)"),
        ("<blockquote><p>Less is more.</p><footer>Ann</footer></blockquote>", "> Less is more.\n>\n> Ann"),
        (
            '<div class="section" id="setup"><h2>Setup</h2><p>Make a session before the first request.</p></div>'
            '<div class="section" id="cookies"><h2>Cookies</h2><p>The session keeps them.</p></div>',
            "## Setup\n\nMake a session before the first request.\n\n## Cookies\n\nThe session keeps them.",
        ),
    ],
)
def test_text_is_neither_lost_nor_changed(markup, markdown):
    assert_written(markup, markdown)


@pytest.mark.parametrize(
    ("rows", "markdown"),
    [
        ('<tr><td style="visibility:hidden">x<td>1', "| | 1 |"),
        ("<tbody><tr><td rowspan=5>x<td>1<tbody><tr><td>y<td>2", "| x | 1 |\n| y | 2 |"),
        ('<tr><td><svg><title>Yes</title></svg><td><i class="fa" title="No"></i>', "| Yes | No |"),
        ('<tr><td>1 <i title="Help"></i><td><input type="checkbox" checked disabled>', "| 1 | [x] |"),
        ('<tr><td>1<td><span class="math">\\(\\|x\\|\\)</span>', "| 1 | $\\Vert x\\Vert$ |"),
    ],
)
@pytest.mark.parametrize("name", ["data", "menu"])
def test_cells_keep_their_column_and_meaning(name, rows, markdown):
    assert_written(f'<table class="{name}"><tr><th>A<th>B{rows}</table>', f"| A | B |\n| --- | --- |\n{markdown}")


@pytest.mark.parametrize(
    "style",
    [
        "position:absolute;left:9999px",
        "margin-top:-9999px",
        "transform:translateX(-9999px)",
        "transform:scale(0)",
        "max-height:0;overflow-y:hidden",
        "height:0;padding:0;overflow:hidden",
        "color:white;background-color:#ffffff",
        "color:rgb(0, 0, 0);background:#000",
        "color:rgba(0,0,0,0)",
        "clip-path:circle(0)",
        "opacity:0.01",
        "content-visibility:hidden",
    ],
)
def test_unseen_text_is_removed(style):
    assert_written(f'<p>Seen.</p><p style="{style}">Unseen.</p>', "Seen.")


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        (
            '<ul class="nav-tabs"><li><a href="#a">Linux</a><li><a href="#b">Mac</a></ul><div class="tab-content">'
            '<div id="a"><pre>apt</pre></div><div id="b" hidden><pre>brew</pre></div></div>',
            "**Linux**\n\n```\napt\n```\n\n**Mac**\n\n```\nbrew\n```",
        ),
        ("<div><pre>apt</pre><pre hidden>brew</pre></div>", "```\napt\n```\n\n```\nbrew\n```"),
        ('<div class="faq"><div><div>Shipping</div><div hidden>Two days.</div></div></div>', "Shipping\n\nTwo days."),
        ('<div class="faq-item"><h3>Returns</h3><p hidden>Thirty days.</p></div>', "### Returns\n\nThirty days."),
    ],
)
def test_tabs_and_answers_stay_without_roles(markup, markdown):
    assert_written(markup, markdown)


@pytest.mark.parametrize(
    "post",
    [
        '<article class="message"><aside>{author}</aside><div>{text}</div></article>',
        '<article class="message"><footer>{author}</footer><div>{text}</div></article>',
        # Left open, so that each is a reply to the one before.
        '<div class="comment"><p class="tagline">{author}</p><div class="md"><p>{text}</p></div><div class="child">',
    ],
)
def test_a_thread_keeps_every_post_with_its_author(post):
    posts = (post.format(author=f'<a href="/u/{name}">{name}</a>', text=text) for name, text in POSTS.items())
    written = (f"[{name}](https://site.test/u/{name})\n\n{text}" for name, text in POSTS.items())
    assert main_text(f"<main><h1>Guide</h1>{''.join(posts)}</main>") == "\n\n".join(["# Guide", *written])


def test_the_heading_of_dropped_links_goes_with_them():
    side = '<div class="side"><h3>Hot</h3><a href="/1">One</a> <a href="/2">Two</a></div>'
    assert main_text(f"<div><h1>Guide</h1><p>{OPENING}</p></div>{side}") == f"# Guide\n\n{OPENING}"


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        (
            '<h2>FAQ</h2><button aria-controls="a">Refunds?</button><div id="a" hidden><p>Within 30 days.</p></div>',
            "## FAQ\n\nRefunds?\n\nWithin 30 days.",
        ),
        ('<div><div class="bar">src/a.js</div><div><pre>run()</pre></div></div>', "src/a.js\n\n```\nrun()\n```"),
        ('<div class="alert alert-danger" role="alert">Careful now.</div>', "> **Danger**\n>\n> Careful now."),
    ],
)
def test_labels_stay_on_a_page_of_many_styles(markup, markdown):
    links = "".join(f'<div class="{"x" * length}"><a href="/{length}">Part</a></div>' for length in range(1, 36))
    text = main_text(f"<nav>{links}</nav><main><h1>Guide</h1><p>{OPENING}</p>{markup}<p>{CLOSING}</p></main>")
    assert text == f"# Guide\n\n{OPENING}\n\n{markdown}\n\n{CLOSING}"


def test_a_post_is_signed_with_its_authors_name_and_not_the_initial_in_their_portrait():
    posts = "".join(
        f'<article class="post"><aside class="user"><div><a class="avatar" href="/u/{name}">{name[0].upper()}</a></div>'
        f'<div><a class="username" href="/u/{name}">{name}</a></div></aside><div class="body">{text}</div></article>'
        for name, text in POSTS.items()
    )
    text = main_text(f"<main><h1>Guide</h1>{posts}</main>")
    assert all(f"[{name}]" in text for name in POSTS)
