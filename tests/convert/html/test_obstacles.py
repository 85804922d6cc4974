import pytest

from tests.convert.html.pages import convert
from tests.support.needs import corpus

APP = '<script src="/app.js"></script>'
ANALYTICS = '<script src="https://stats.test/analytics.js"></script>'


@pytest.mark.parametrize(
    ("markup", "status_code", "obstacle"),
    [
        (f'<div id="root"></div>{APP}', 200, "shell"),
        (f'<nav><a href="/">Home</a></nav><div id="app"></div>{APP}', 200, "shell"),
        (f'<h1>Shop</h1><div id="x">Loading…</div>{APP}', 200, "shell"),
        (f'<div id="main-nav"></div><h1>Index</h1><p>Made by a generator.{APP}', 200, None),
        (f'<div id="main"></div><h1>Index</h1><p>Made by a generator.{APP}', 200, "shell"),
        (f"<body><p>Please enable JavaScript to continue.</p>{APP}", 200, "shell"),
        (f'<div id="root"></div><div class="cookie-bar">{"We use cookies. " * 30}</div>{APP}', 200, "shell"),
        (f"<p>Loading, please wait...</p>{APP}", 200, "shell"),
        ('<p>Redirecting...</p><script>location.href = "/next"</script>', 200, "shell"),
        (f'<div id="app"><h1>{{{{ title }}}}</h1></div>{APP}', 200, "shell"),
        (f'<div id="app">Write <code>{{{{ title }}}}</code></div>{APP}', 200, None),
        (f'<main><h1>Tides</h1><p>Here are the times.</p><div id="results"></div></main>{APP}', 200, "shell"),
        (
            f'<div class="with-footer"><main><p>{"High water. " * 99}<div id="results"></div></main></div>{APP}',
            200,
            None,
        ),
        ("<title>Just a moment...</title><p>Checking your browser before accessing the site.", 200, "wall"),
        ("<p>Please verify you are human.", 403, "wall"),
        (f'<div id="px-captcha"></div>{APP}', 403, "wall"),
        (f"<p>Closed today.</p>{ANALYTICS}", 200, None),
        (f'<p>Closed today.</p><div class="clear"></div>{APP}', 200, None),
        (f'<img src="comic.png" alt="A comic">{APP}', 200, None),
        (f'<div id="root"></div>{APP}', 404, None),
        ("<h1>403 Forbidden</h1>", 403, None),
        ("<title>How captchas work</title><p>They ask you to verify you are human.", 200, None),
        ('<form><textarea></textarea>Confirm you are human<div class="g-recaptcha"></div></form>', 200, None),
        (f"<title>Captcha</title><p>{'Sites ask you to verify you are human. ' * 60}", 200, None),
        (f'<p>{"Watch the launch of the new ferry here. " * 3}<iframe src="/video"></iframe>', 200, None),
        ('<meta http-equiv="refresh" content="300; url=/next"><p>Scores', 200, None),
    ],
)
def test_what_a_page_is(markup, status_code, obstacle):
    document = convert(markup, status_code=status_code)
    assert document.notices.obstacle == obstacle
    assert bool(document.notices.uncertainty) == bool(obstacle or not document.text)


@pytest.mark.parametrize(
    "markup",
    [
        '<frameset><frame src="menu"><frame name="main" src="/report"><frame src="foot"></frameset>',
        '<iframe src="/report">No frames</iframe>',
        '<embed src="/report" type="application/pdf">',
        '<object data="/report"><embed src="/report"></object>',
        '<meta http-equiv="refresh" content="0; url=/report"><p>Redirecting',
    ],
)
def test_a_frame_names_its_target(markup):
    document = convert(markup, "main")
    assert (document.notices.obstacle, document.metadata.alternate_url) == ("frame", "https://site.test/report")
    assert "https://site.test/report" in document.notices.uncertainty[0]


@pytest.mark.parametrize("name", ["baidu_challenge", "duckduckgo_lite_challenge", "mojeek_challenge", "bing_challenge"])
def test_saved_challenges_are_walls(name):
    assert convert((corpus("serp") / f"{name}.html").read_text(encoding="utf-8")).notices.obstacle == "wall"
